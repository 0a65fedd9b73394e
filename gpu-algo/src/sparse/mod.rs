//! Sparse matrices in compressed rows, and their product with a vector.

mod product;
mod triplets;

use std::fmt;

use gpu_core::{Buffer, Slice};

use product::Tiles;
pub use product::spmv;

/// A sparse matrix of `f32` or `f64` on a device, in compressed sparse rows.
///
/// The entries of row `r` are `offsets[r]..offsets[r + 1]` of its columns and its values, with the
/// columns rising. Its rows, its columns and its triplets each number less than 2^32. [`spmv`]
/// multiplies it by a vector.
///
/// ```
/// # use gpu_algo::{Csr, spmv};
/// # use gpu_core::{GpuBackend, Result, Stream};
/// fn differences<B: GpuBackend>(stream: &Stream<B>) -> Result<Vec<f64>> {
///     let triplets = [(0, 0, -1.0), (0, 1, 1.0), (1, 1, -1.0), (1, 2, 1.0)];
///     let matrix = Csr::upload(stream, [2, 3], &triplets)?;
///     let mut y = stream.zeros(2)?;
///     spmv(stream, &mut y, &matrix, &stream.upload(&[1.0, 4.0, 9.0])?)?;
///     stream.download(&y)
/// }
/// ```
pub struct Csr<T, B> {
    shape: [usize; 2],
    // The product trusts these two and the tiles, so nothing may write them.
    offsets: Buffer<u32, B>,
    columns: Buffer<u32, B>,
    tiles: Tiles<B>,
    values: Buffer<T, B>,
}

impl<T, B> Csr<T, B> {
    /// The number of rows, and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Where each row's entries start, and then the number of entries.
    pub fn offsets(&self) -> &Slice<u32, B> {
        &self.offsets
    }

    /// The column of each entry.
    pub fn columns(&self) -> &Slice<u32, B> {
        &self.columns
    }

    /// The value of each entry. An entry that adds up to zero is kept.
    pub fn values(&self) -> &Slice<T, B> {
        &self.values
    }

    /// The values, to change while the pattern stays.
    pub fn values_mut(&mut self) -> &mut Slice<T, B> {
        &mut self.values
    }
}

impl<T, B> fmt::Debug for Csr<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Csr({:?} with {:?})", self.shape, self.values)
    }
}

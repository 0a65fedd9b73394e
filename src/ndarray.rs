//! Copies between grids and the arrays of the `ndarray` crate, version 0.17.
//!
//! ```
//! use ndarray::array;
//!
//! let device = anygpu::open()?;
//! let matrix = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
//! let grid = anygpu::ndarray::upload(device.stream(), &matrix.t())?;
//! assert_eq!(grid.shape(), [3, 2]);
//! assert_eq!(anygpu::ndarray::download(device.stream(), &grid)?, matrix.t());
//! # Ok::<(), anygpu::Error>(())
//! ```

use ::ndarray::{Array, ArrayRef, ArrayView, ArrayViewMut, Axis, Dim, Dimension};
use gpu_core::{OuterCall, host_memory};

use crate::{Error, ErrorKind, GpuBackend, Grid, GridView, Pod, Result, Stream};

/// A box of at most this many items is reordered whole, as both its layouts stay in the cache.
const CACHED_ITEMS: usize = 1 << 12;

/// Copies an array of one to four axes to a new grid of the same shape.
///
/// It may have any layout: transposed, reversed, stepped or broadcast. One that is not row-major is
/// first reordered on the host.
///
/// # Errors
/// `OutOfMemory`, on the device or the host; `InvalidArgument` in a capture.
#[track_caller]
pub fn upload<T: Pod, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    array: &ArrayRef<T, Dim<[usize; N]>>,
) -> Result<Grid<T, N, B>>
where
    Dim<[usize; N]>: Dimension,
{
    let _outer = OuterCall::enter("ndarray::upload");
    let shape = std::array::from_fn(|axis| array.shape()[axis]);
    match array.as_slice() {
        Some(cells) => Grid::upload(stream, shape, cells),
        None => {
            let mut cells = zeros(array.len())?;
            reorder(&mut cells, array.view());
            Grid::upload(stream, shape, &cells)
        }
    }
}

/// Waits for the stream, and copies a grid, a view of one or a buffer to a row-major array.
///
/// # Errors
/// As for [`Stream::download`]; `InvalidArgument` for a shape that `ndarray` cannot count.
#[track_caller]
pub fn download<'a, T: Pod, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    cells: impl Into<GridView<'a, T, N, B>>,
) -> Result<Array<T, Dim<[usize; N]>>>
where
    Dim<[usize; N]>: Dimension,
{
    const CALL: &str = "ndarray::download";
    let (_outer, cells) = (OuterCall::enter(CALL), cells.into());
    let mut shape = Dim::<[usize; N]>::zeros(N);
    shape.as_array_view_mut().assign(&ArrayView::from(&cells.shape()[..]));
    match Array::from_shape_vec(shape, cells.download(stream)?) {
        Ok(array) => Ok(array),
        Err(cause) => {
            let message = format!("no array has the shape {:?}: {cause}", cells.shape());
            Err(Error::new(ErrorKind::InvalidArgument, CALL, message))
        }
    }
}

/// `len` items on the host, for a function that has entered an [`OuterCall`].
#[track_caller]
pub(crate) fn zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    match bytemuck::try_zeroed_vec(len) {
        Ok(items) => Ok(items),
        Err(()) => Err(Error::from_status(host_memory::shortage::<T>(len), "zeros")),
    }
}

/// Fills `cells` with as many items of `array`, in row-major order.
pub(crate) fn reorder<T: Copy, D: Dimension>(cells: &mut [T], array: ArrayView<'_, T, D>) {
    let cells = ArrayViewMut::from_shape(array.raw_dim(), cells);
    assign_by_halves(cells.expect("there is a cell for each item"), array);
}

/// Walking a whole transposed array would miss the cache at every item.
fn assign_by_halves<T: Copy, D: Dimension>(
    mut to: ArrayViewMut<'_, T, D>,
    from: ArrayView<'_, T, D>,
) {
    match (0..from.ndim()).map(Axis).max_by_key(|axis| from.len_of(*axis)) {
        Some(longest) if from.len() > CACHED_ITEMS => {
            let middle = from.len_of(longest) / 2;
            let (to, from) = (to.split_at(longest, middle), from.split_at(longest, middle));
            assign_by_halves(to.0, from.0);
            assign_by_halves(to.1, from.1);
        }
        _ => to.assign(&from),
    }
}

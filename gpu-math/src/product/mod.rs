//! Products of matrices and vectors, one at a time or in stacks.

mod cpu;
mod gpu;
mod shapes;

use gpu_core::{GpuBackend, OuterCall, Result, Stream};
use gpu_loops::{Grid, GridView, GridViewMut};
pub(crate) use shapes::{Form, Products};
use shapes::{Number, Stack};

use crate::MatrixElement;
use crate::call::{Call, Processor, checked, invalid};
use crate::cells::Cells;

/// A factor of a product: a matrix, or with three or four axes a stack of them.
///
/// A reference to a grid, or a view, converts to one. [`transposed`] and [`adjoint`] give the others.
#[derive(Debug)]
pub struct Matrix<'a, T, B> {
    cells: Cells<'a, T, B>,
    form: Form,
}

impl<T, B> Clone for Matrix<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, B> Copy for Matrix<'_, T, B> {}

macro_rules! matrices_from {
    ($($grid:ty),*) => {$(
        impl<'a, T, const N: usize, B> From<$grid> for Matrix<'a, T, B> {
            fn from(grid: $grid) -> Self {
                let view: GridView<'a, T, N, B> = grid.into();
                Self { cells: Cells::of(view), form: Form::Plain }
            }
        }
    )*};
}

matrices_from!(
    &'a Grid<T, N, B>,
    GridView<'a, T, N, B>,
    &'a GridView<'_, T, N, B>,
    &'a GridViewMut<'_, T, N, B>
);

/// The matrix with its last two axes swapped, as NumPy's `matrix.mT`. Nothing is copied.
pub fn transposed<'a, T, const N: usize, B>(
    matrix: impl Into<GridView<'a, T, N, B>>,
) -> Matrix<'a, T, B> {
    Matrix { cells: Cells::of(matrix.into()), form: Form::Transposed }
}

/// The conjugate of the [`transposed`] matrix.
pub fn adjoint<'a, T, const N: usize, B>(
    matrix: impl Into<GridView<'a, T, N, B>>,
) -> Matrix<'a, T, B> {
    Matrix { cells: Cells::of(matrix.into()), form: Form::Adjoint }
}

/// Writes the product `a @ b` to `out`, as NumPy's `matmul` does.
///
/// The last two axes of each grid are rows and columns. Any axes before them count the matrices of a
/// stack, and a factor that lacks such an axis, or has one cell along it, is used for all of them.
///
/// ```
/// # use gpu_core::Device;
/// # use gpu_loops::Grid;
/// # use gpu_math as math;
/// # let device = Device::<gpu_host::Host>::open(0)?;
/// # let stream = device.stream();
/// let a = Grid::upload(stream, [2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut gram = Grid::<f64, 2, _>::zeros(stream, [2, 2])?;
/// math::matmul(stream, &mut gram, &a, math::transposed(&a))?;
/// assert_eq!(stream.download(&gram)?, [14.0, 32.0, 32.0, 77.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
///
/// # Errors
/// `InvalidArgument` if the shapes do not fit, if a grid is of another device, or in a capture.
/// `Unsupported` if the vendor's library is not installed, or on a GPU if a side is 2^31 or more.
#[track_caller]
pub fn matmul<'a, T: MatrixElement, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, T, N, B>>,
    a: impl Into<Matrix<'a, T, B>>,
    b: impl Into<Matrix<'a, T, B>>,
) -> Result<()> {
    let _outer = OuterCall::enter("matmul");
    gemm(stream, out, T::unit(), a, b, T::zeroed())
}

/// Sets `out` to `alpha * (a @ b) + beta * out`, and is otherwise [`matmul`].
///
/// As in BLAS, a term whose factor is zero is not read, so a NaN in it is dropped.
///
/// # Errors
/// As for [`matmul`].
#[track_caller]
pub fn gemm<'a, T: MatrixElement, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, T, N, B>>,
    alpha: T,
    a: impl Into<Matrix<'a, T, B>>,
    b: impl Into<Matrix<'a, T, B>>,
    beta: T,
) -> Result<()> {
    let call = Call::begin("gemm", stream)?;
    let (mut out, a, b) = (out.into(), a.into(), b.into());
    let out = Matrix { cells: Cells::of_mut(&mut out), form: Form::Plain };
    let stacks =
        [out.stack("the output")?, a.stack("the left factor")?, b.stack("the right factor")?];
    call.multiply([out, a, b], stacks, [alpha, beta])
}

/// Writes the product of the matrix `a` and the vector `x` to `out`, as NumPy's `matvec` does.
///
/// The last axis of `x` and of `out` is the vector's. Up to two axes before it count the vectors of a
/// stack, and pair with those of `a` as in [`matmul`].
///
/// ```
/// # use gpu_core::Device;
/// # use gpu_loops::Grid;
/// # use gpu_math as math;
/// # let device = Device::<gpu_host::Host>::open(0)?;
/// # let stream = device.stream();
/// let a = Grid::upload(stream, [2, 3], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let (x, mut y) = (stream.upload(&[1.0, 0.0, -1.0])?, stream.zeros(2)?);
/// math::matvec(stream, &mut y, &a, &x)?;
/// assert_eq!(stream.download(&y)?, [-2.0, -2.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
///
/// # Errors
/// As for [`matmul`].
#[track_caller]
pub fn matvec<'a, T: MatrixElement, const N: usize, const M: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, T, N, B>>,
    a: impl Into<Matrix<'a, T, B>>,
    x: impl Into<GridView<'a, T, M, B>>,
) -> Result<()> {
    let _outer = OuterCall::enter("matvec");
    gemv(stream, out, T::unit(), a, x, T::zeroed())
}

/// Sets `out` to `alpha * (a @ x) + beta * out`, and is otherwise [`matvec`]. A factor of zero is
/// treated as in [`gemm`].
///
/// # Errors
/// As for [`matmul`].
#[track_caller]
pub fn gemv<'a, T: MatrixElement, const N: usize, const M: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, T, N, B>>,
    alpha: T,
    a: impl Into<Matrix<'a, T, B>>,
    x: impl Into<GridView<'a, T, M, B>>,
    beta: T,
) -> Result<()> {
    let call = Call::begin("gemv", stream)?;
    let (mut out, a, x) = (out.into(), a.into(), Matrix::from(x.into()));
    let out = Matrix { cells: Cells::of_mut(&mut out), form: Form::Plain };
    let stacks = [out.columns("the output")?, a.stack("the matrix")?, x.columns("the vector")?];
    call.multiply([out, a, x], stacks, [alpha, beta])
}

impl<T, B> Matrix<'_, T, B> {
    #[track_caller]
    fn stack(&self, role: &str) -> Result<Stack> {
        self.cells.require_aligned(role)?;
        if self.cells.axes < 2 {
            let advice = "a matrix has two axes or more, and `matvec` takes vectors";
            return Err(invalid(format!("{role} has the shape {}; {advice}", self.described())));
        }
        Ok(Stack::of_matrices(self.cells.frame, self.form))
    }

    /// Its vectors, as matrices of one column.
    #[track_caller]
    fn columns(&self, role: &str) -> Result<Stack> {
        self.cells.require_aligned(role)?;
        if self.cells.axes > 3 {
            let advice = "a stack of vectors has at most three axes";
            return Err(invalid(format!("{role} has the shape {}; {advice}", self.described())));
        }
        Ok(Stack::of_vectors(self.cells.frame))
    }

    fn described(&self) -> String {
        let suffix = if self.form == Form::Plain { "" } else { " transposed" };
        format!("{:?}{suffix}", self.cells.shape())
    }
}

impl<B: GpuBackend> Call<'_, B> {
    /// `stacks` describe `matrices`, which are the output and the two factors.
    #[track_caller]
    fn multiply<T: MatrixElement>(
        &self,
        matrices: [Matrix<'_, T, B>; 3],
        stacks: [Stack; 3],
        factors: [T; 2],
    ) -> Result<()> {
        let [out, a, b] = matrices;
        if let Some(reason) = shapes::mismatch(&stacks) {
            let [out, a, b] = matrices.map(|matrix| matrix.described());
            return Err(invalid(format!("cannot multiply {a} by {b} into {out}: {reason}")));
        }
        let accesses = [out.cells.writing(), a.cells.reading(), b.cells.reading()];
        if out.cells.count() == 0 {
            return self.stream.order_accesses(&accesses);
        }
        let mut all = shapes::products(T::format(), stacks, factors.map(Number::of));
        match self.processor {
            // SAFETY: the products stay within the cells, and the output is ours alone.
            Processor::Gpu(vendor) => all.try_for_each(|products| unsafe {
                self.multiply_on_gpu(vendor, accesses, &products)
            }),
            Processor::Cpu { threads } => {
                self.wait_for(&accesses)?;
                // SAFETY: as above, and no queued work uses the cells.
                checked(all.try_for_each(|products| unsafe { cpu::multiply(&products, threads) }))
            }
        }
    }
}

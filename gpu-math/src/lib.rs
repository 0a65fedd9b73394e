//! Matrix products and Fourier transforms, on every back end.
//!
//! | Work | Functions | NVIDIA | AMD | CPU |
//! |---|---|---|---|---|
//! | Products | [`matmul`], [`matvec`], [`gemm`], [`gemv`] | cuBLAS | rocBLAS | matrixmultiply |
//! | Transforms | [`fftn`], [`ifftn`], [`rfftn`], [`irfftn`], [`Fft`] | cuFFT | rocFFT | RustFFT |
//!
//! Layout, sign and scaling are NumPy's. Each function takes the stream, then its output, then its
//! inputs. Those are grids, views of grids, or for one axis buffers. No input is changed.
//!
//! On a GPU a call is queued like a launch, and loads the vendor's library at first use. On the CPU
//! it waits for the stream and then computes. It may be made in a batch, but not in a capture or in
//! a loop that the device runs. The manual's page `docs/math.md` says more.

mod call;
mod cells;
mod element;
mod fft;
mod product;
mod recent;
mod threads;
mod vendor;

pub use element::MatrixElement;
pub use fft::{Fft, Norm, fftn, ifftn, irfftn, rfftn};
#[doc(no_inline)]
pub use num_complex::Complex;
pub use product::{Matrix, adjoint, gemm, gemv, matmul, matvec, transposed};
#[doc(hidden)]
pub use vendor::libraries;

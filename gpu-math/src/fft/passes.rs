//! Launches the kernels of `passes.cu`. They are compiled at the first pass that a device needs.

use std::marker::PhantomData;
use std::sync::Arc;

use gpu_core::{
    Arg, CompileOptions, DeviceCopy, GpuBackend, Kernel, KernelArg, Launch, Module, Real, Result,
    Source, Stream,
};
use num_complex::Complex;

use super::Transform;
use crate::cells::{AXES, Cells};

/// As in `copy_dense`.
const BYTES_FOR_A_THREAD: usize = 32;
const DENSE_BLOCK: u32 = 256;

/// A device's kernels for the precision `T`.
struct Kernels<T, B> {
    copy_reals: Kernel<B>,
    copy_pairs: Kernel<B>,
    copy_dense: Kernel<B>,
    mend_ends: Kernel<B>,
    precision: PhantomData<fn() -> T>,
}

/// Cells as a `gpu::Grid`.
struct Lent<'a, I, B, const WRITE: bool>(Cells<'a, I, B>);

impl<I: DeviceCopy, B, const WRITE: bool> KernelArg<B> for Lent<'_, I, B, WRITE> {
    fn arg(&self) -> Arg<'_, B> {
        self.0.frame.arg::<I, WRITE, B>(self.0.memory)
    }
}

/// In each pass, `to` and `from` have one shape and are not empty, and `to` is the caller's to write.
pub struct Passes<'a, T, B> {
    stream: &'a Stream<B>,
    precision: PhantomData<T>,
}

impl<'a, T: Real, B: GpuBackend> Passes<'a, T, B> {
    pub fn on(stream: &'a Stream<B>) -> Self {
        Self { stream, precision: PhantomData }
    }

    pub fn scale(&self, cells: Cells<'_, Complex<T>, B>, factor: f64) -> Result<()> {
        if factor == 1.0 { Ok(()) } else { self.copy_complex(cells, cells, factor) }
    }

    pub fn copy_reals(
        &self,
        to: Cells<'_, T, B>,
        from: Cells<'_, T, B>,
        factor: f64,
    ) -> Result<()> {
        self.copy(&self.kernels()?.copy_reals, Launch::over(to.count()), to, from, factor)
    }

    pub fn copy_complex(
        &self,
        to: Cells<'_, Complex<T>, B>,
        from: Cells<'_, Complex<T>, B>,
        factor: f64,
    ) -> Result<()> {
        let kernels = self.kernels()?;
        if !(to.is_dense() && from.is_dense()) {
            return self.copy(&kernels.copy_pairs, Launch::over(to.count()), to, from, factor);
        }
        let threads = to.count().div_ceil(BYTES_FOR_A_THREAD / size_of::<Complex<T>>());
        self.copy(&kernels.copy_dense, Launch::over(threads).block(DENSE_BLOCK), to, from, factor)
    }

    /// Copies and scales the input of an inverse real transform, less the parts that NumPy ignores.
    pub fn copy_hermitian(
        &self,
        to: Cells<'_, Complex<T>, B>,
        from: Cells<'_, Complex<T>, B>,
        transform: &Transform,
    ) -> Result<()> {
        self.copy_complex(to, from, transform.scale)?;
        let ends = if transform.shape[AXES - 1].is_multiple_of(2) { 2 } else { 1 };
        let launch = Launch::over(to.count() / to.frame.shape[AXES - 1] * ends);
        let (to, from) = (Lent::<_, _, true>(to), Lent::<_, _, false>(from));
        let arguments =
            (to, from, T::from_f64(transform.scale), transform.rank as i32, ends as i32);
        // SAFETY: the kernel stays within the cells, which are apart, and writes each at most once.
        unsafe { self.kernels()?.mend_ends.launch(self.stream, launch, arguments) }
    }

    fn copy<I: DeviceCopy>(
        &self,
        kernel: &Kernel<B>,
        launch: Launch<'_>,
        to: Cells<'_, I, B>,
        from: Cells<'_, I, B>,
        factor: f64,
    ) -> Result<()> {
        let arguments = (Lent::<_, _, true>(to), Lent::<_, _, false>(from), T::from_f64(factor));
        // SAFETY: each kernel stays within the cells, and a cell's one thread reads and writes it.
        unsafe { kernel.launch(self.stream, launch, arguments) }
    }

    fn kernels(&self) -> Result<Arc<Kernels<T, B>>> {
        let device = self.stream.device();
        device.local(|| {
            let source = Source::embedded("gpu-math/passes.cu", include_str!("passes.cu"));
            let options = CompileOptions::new().define("REAL", T::CPP_NAME);
            let module = Module::compile_with(&device, source, &options)?;
            Ok(Kernels {
                copy_reals: module.kernel("copy_reals")?,
                copy_pairs: module.kernel("copy_pairs")?,
                copy_dense: module.kernel("copy_dense")?,
                mend_ends: module.kernel("mend_ends")?,
                precision: PhantomData,
            })
        })
    }
}

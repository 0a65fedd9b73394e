//! The hand-written side: the driver's own calls, on kernels that nvcc built.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaModule, result, sys};

use crate::support::{Result, build_peer};

pub const BLOCK: u32 = 256;

pub struct Raw {
    pub context: Arc<CudaContext>,
    module: Arc<CudaModule>,
}

impl Raw {
    pub fn new(architecture: &str) -> Result<Self> {
        let flags = ["-O3", "-cubin", "-arch", architecture];
        let folder = build_peer("nvcc", &flags, "kernels.cu", include_str!("kernels.cu"))?;
        let context = CudaContext::new(0)?;
        let module =
            context.load_module(cudarc::nvrtc::Ptx::from_file(folder.path().join("peer.out")))?;
        Ok(Self { context, module })
    }

    pub fn function(&self, name: &str) -> Result<CudaFunction> {
        Ok(self.module.load_function(name)?)
    }
}

/// A driver's stream, which lasts until the process ends.
#[derive(Clone, Copy)]
pub struct RawStream(pub sys::CUstream);

impl RawStream {
    pub fn new() -> Result<Self> {
        Ok(Self(result::stream::create(result::stream::StreamKind::NonBlocking)?))
    }

    pub fn synchronize(self) -> Result {
        // SAFETY: the stream is never destroyed.
        Ok(unsafe { result::stream::synchronize(self.0) }?)
    }

    /// Launches a thread for each of `items`.
    ///
    /// # Safety
    /// `arguments` are the kernel's, and running it with them is sound.
    #[inline]
    pub unsafe fn launch(
        self,
        kernel: sys::CUfunction,
        items: usize,
        arguments: &mut [*mut c_void],
    ) -> Result {
        let grid = (items.div_ceil(BLOCK as usize) as u32, 1, 1);
        // SAFETY: passed on to the caller.
        Ok(unsafe { result::launch_kernel(kernel, grid, (BLOCK, 1, 1), 0, self.0, arguments) }?)
    }
}

pub fn argument<T>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

pub fn address<T, B>(memory: &anygpu::Slice<T, B>) -> sys::CUdeviceptr {
    memory.device_ptr().address() as sys::CUdeviceptr
}

//! The kernels that several topics use, and the Rust twins of their types.

use gpu_core::vector::Float4;
use gpu_core::{Device, DeviceCopy, GpuBackend, Launch, Ptr, Result, Slice, Stream};

gpu_core::kernels!(#[allow(deprecated)] pub mod basic, file = "kernels/basic.cu");
gpu_core::kernels!(pub mod variables, file = "kernels/variables.cu");

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[device_copy(crate = gpu_core)]
#[repr(i32)]
pub enum Mode {
    Add,
    Subtract,
}

/// An argument with padding, a `bool`, an enum and pointers.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[device_copy(crate = gpu_core)]
#[repr(C)]
pub struct Blend {
    pub enabled: bool,
    pub weight: f64,
    pub mode: Mode,
    pub input: Ptr<u32>,
    pub output: Ptr<f64>,
}

/// An item of a buffer, aligned to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[device_copy(crate = gpu_core, pod)]
#[repr(C)]
pub struct Particle {
    pub position: Float4,
    pub tags: [u32; 4],
}

/// Kernels on `u32` that are safe for any memory. All their arithmetic wraps.
pub struct Arithmetic<B: GpuBackend>(pub basic::Kernels<B>);

impl<B: GpuBackend> Arithmetic<B> {
    /// Loads each of them now, so that no launch has to.
    pub fn load(device: &Device<B>) -> Result<Self> {
        let kernels = basic::load(device)?;
        kernels.affine_kernel()?;
        kernels.accumulate_kernel()?;
        Ok(Self(kernels))
    }

    /// `item = item * factor + offset`.
    #[track_caller]
    pub fn affine(
        &self,
        stream: &Stream<B>,
        items: &mut Slice<u32, B>,
        factor: u32,
        offset: u32,
    ) -> Result<()> {
        let len = items.len();
        // SAFETY: the kernel touches the first `len` items.
        unsafe { self.0.affine(stream, Launch::over(len), items, factor, offset, len) }
    }

    /// `total += term`, item by item, as far as both go.
    #[track_caller]
    pub fn accumulate(
        &self,
        stream: &Stream<B>,
        totals: &mut Slice<u32, B>,
        terms: &Slice<u32, B>,
    ) -> Result<()> {
        let len = totals.len().min(terms.len());
        // SAFETY: the kernel touches the first `len` items of each.
        unsafe { self.0.accumulate(stream, Launch::over(len), totals, terms, len) }
    }
}

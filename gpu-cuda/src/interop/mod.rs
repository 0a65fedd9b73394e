//! Devices, streams and buffers to and from [`cudarc`], with no copy.
//!
//! | | To cudarc | From cudarc |
//! |---|---|---|
//! | A device | [`context`] | [`device`] |
//! | A stream | [`Bridge::new`] | [`Bridge::from_cudarc`] |
//! | Memory | [`Scope::lend`], [`Scope::lend_mut`] | [`Scope::borrow`], [`Scope::borrow_mut`] |
//!
//! Everything here is generic, so that it takes the device that `anygpu::open` gives. On a back end
//! that is not CUDA it is `Unsupported`.

mod bridge;
mod lent;
mod scope;

use std::sync::{Arc, OnceLock};

pub use bridge::Bridge;
#[doc(no_inline)]
pub use cudarc;
use cudarc::driver::{CudaContext, CudaStream, DriverError};
use gpu_core::{Device, Error, ErrorKind, GpuBackend, Result, VendorStatus, device_check};
pub use lent::{Lent, LentMut};
pub use scope::Scope;

use crate::Cuda;

/// cudarc's context for `device`, which is always the same one.
///
/// # Errors
/// `Unsupported` if the device is not CUDA's; those of the driver.
#[track_caller]
pub fn context<B: GpuBackend>(device: &Device<B>) -> Result<Arc<CudaContext>> {
    /// cudarc orders its slices between streams only while it counts a second stream, and it does
    /// not count a bridge's. So the context has this one from the start, and for good.
    #[derive(Default)]
    struct SecondStream(OnceLock<Arc<CudaStream>>);

    if device.info().backend != "cuda" {
        let message = format!("cudarc needs a CUDA device, and this is {device}");
        return Err(Error::new(ErrorKind::Unsupported, "interop", message));
    }
    let second = device.local(|| Ok(SecondStream::default()))?;
    let stream = match second.0.get() {
        Some(stream) => stream,
        None => {
            let context = checked(device, CudaContext::new(device.info().ordinal))?;
            let fresh = checked(device, context.default_stream().fork())?;
            second.0.get_or_init(|| fresh)
        }
    };
    Ok(Arc::clone(stream.context()))
}

/// The device that cudarc's `context` is on.
///
/// # Errors
/// `InvalidArgument` unless it is that device's primary context, as `CudaContext::new` gives.
#[track_caller]
pub fn device(context: &CudaContext) -> Result<Device<Cuda>> {
    let device = Device::open(context.ordinal())?;
    require_context(&device, &*self::context(&device)?, context)?;
    Ok(device)
}

/// Refuses `theirs` unless it is `ours`, the context of `device`.
#[track_caller]
fn require_context<B: GpuBackend>(
    device: &Device<B>,
    ours: &CudaContext,
    theirs: &CudaContext,
) -> Result<()> {
    if ours.cu_ctx() == theirs.cu_ctx() {
        return Ok(());
    }
    let message = format!(
        "this belongs to a context on cudarc's device {}, which is not the primary one of {device}",
        theirs.ordinal()
    );
    Err(Error::new(ErrorKind::InvalidArgument, "interop", message))
}

/// Turns the failure of one of cudarc's driver calls into an error at the caller's line. If it is a
/// kernel's fault, the error names the launch.
///
/// # Errors
/// That failure.
#[track_caller]
pub fn checked<T, B: GpuBackend>(device: &Device<B>, outcome: Result<T, DriverError>) -> Result<T> {
    match outcome {
        Ok(value) => Ok(value),
        Err(failure) => {
            device_check(device, VendorStatus::Driver(failure.0 as i32))?;
            Err(Error::new(ErrorKind::Driver, "interop", "cudarc failed with no status"))
        }
    }
}

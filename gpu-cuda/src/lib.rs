//! The CUDA back end of anygpu, for drivers of CUDA 12 and later.
//!
//! It builds with no toolkit. The driver is loaded on first use, and NVRTC only when a kernel has
//! to be compiled.

mod codes;
mod device;
mod driver;
#[cfg(test)]
mod evidence;
mod graph;
mod info;
#[cfg(feature = "interop")]
pub mod interop;
mod module;
mod nvrtc;
mod params;
#[doc(hidden)]
pub mod search;
mod sys;
mod texture;

use std::sync::Arc;

use gpu_core::backend::Compiler;
use gpu_vendor::device::VendorDevice;
pub use gpu_vendor::load::LibraryReport;

/// An NVIDIA GPU. It works in the device's primary context, which it shares with the CUDA runtime
/// and with cudarc.
pub type Cuda = VendorDevice<device::Nvidia>;

/// NVRTC, for targets such as `sm_90`. It needs neither a GPU nor a driver.
pub fn compiler() -> Arc<dyn Compiler> {
    Arc::new(nvrtc::Nvrtc)
}

/// Loads the driver, NVRTC and NVTX, and reports on each. It does not start the driver.
pub fn libraries() -> Vec<LibraryReport> {
    vec![driver::report(), nvrtc::report(), driver::profiler_report()]
}

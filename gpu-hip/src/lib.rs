//! The HIP back end of anygpu, for AMD's GPUs under ROCm 6 and 7.
//!
//! It builds with no ROCm. The runtime is loaded on first use, and hipRTC only when a kernel has to
//! be compiled.

mod codes;
mod device;
#[cfg(test)]
mod evidence;
mod graphs;
mod hiprtc;
mod info;
mod params;
mod runtime;
#[doc(hidden)]
pub mod search;
mod sys;

use std::sync::Arc;

use gpu_core::backend::Compiler;
use gpu_vendor::device::VendorDevice;
pub use gpu_vendor::load::LibraryReport;

/// An AMD GPU. Its memory and streams serve other HIP code in the process too.
pub type Hip = VendorDevice<device::Amd>;

/// hipRTC, for targets such as `gfx942` or `gfx90a:xnack-`. It needs no GPU.
pub fn compiler() -> Arc<dyn Compiler> {
    Arc::new(hiprtc::Hiprtc)
}

/// Loads the HIP runtime, hipRTC and ROCTX, and reports on each.
pub fn libraries() -> Vec<LibraryReport> {
    vec![runtime::report(), hiprtc::report(), runtime::profiler_report()]
}

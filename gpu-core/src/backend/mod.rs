//! The bottom layer: the trait that a back end implements, and the plain data that crosses it.
//!
//! A back end makes thin calls and returns a bare [`Status`]. Validation, ordering, pooling and
//! error locations are written once, above it.

mod compiler;
#[macro_use]
mod contract;
mod handle;
mod info;
mod request;
mod status;

pub use compiler::{CompileOptions, CompileRequest, Compiled, Compiler, KernelUsage};
pub use contract::{Call, GpuBackend};
pub(crate) use contract::{Erased, wrappers};
pub use handle::{DevicePtr, EventHandle, GraphHandle, KernelHandle, ModuleHandle, StreamHandle};
pub use info::{DeviceInfo, KernelAttributes, MemoryInfo};
pub use request::{
    Annotation, CachePreference, EventKind, GraphNode, LaunchRequest, MemcpyKind, MemoryType,
    PitchedCopy, Place, Priority, VendorStatus,
};
pub use status::{FaultDetail, Outcome, Status};

pub use crate::blame::report_crash;

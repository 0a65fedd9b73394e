//! What `gpu_core::backend` exports. It imports nothing from the rest of the crate.

mod compiler;
#[macro_use]
mod contract;
mod handle;
mod info;
pub(crate) mod kind;
mod request;
mod status;

pub use compiler::{CompileOptions, CompileRequest, Compiled, Compiler, Inputs, KernelUsage};
pub(crate) use contract::Erased;
pub use contract::{Call, GpuBackend};
pub use handle::{DevicePtr, EventHandle, GraphHandle, KernelHandle, ModuleHandle, StreamHandle};
pub use info::{DeviceInfo, KernelAttributes, MemoryInfo};
pub use request::{
    Annotation, CachePreference, EventKind, GraphLoop, GraphNode, LaunchRequest, MemcpyKind,
    MemoryType, Overlap, PitchedCopy, Place, Priority, VendorStatus,
};
pub use status::{FaultDetail, Outcome, Status};

//! What `gpu_core::backend` exports. It imports nothing from the rest of the crate.

mod attribute;
mod compiler;
#[macro_use]
mod contract;
mod handle;
mod info;
mod inspection;
pub(crate) mod kind;
mod request;
mod status;
mod texture;

pub use attribute::DeviceAttribute;
pub use compiler::{CompileOptions, CompileRequest, Compiled, Compiler, Inputs, KernelUsage};
pub(crate) use contract::Erased;
pub use contract::{Call, GpuBackend};
pub use handle::{
    ArrayHandle, DevicePtr, EventHandle, GraphHandle, KernelHandle, ModuleHandle, StreamHandle,
};
pub use info::{DeviceInfo, KernelAttributes, MemoryInfo};
pub use inspection::Inspection;
pub use request::{
    Advice, Annotation, CachePreference, EventKind, GraphLoop, GraphNode, LaunchRequest,
    MemcpyKind, MemoryType, Overlap, PitchedCopy, Place, Priority, VendorStatus,
};
pub use status::{FaultDetail, Outcome, Status};
pub use texture::{
    AddressMode, ArrayShape, ChannelKind, Sampling, TexelFormat, TextureResource, TextureSource,
    TextureUnits,
};

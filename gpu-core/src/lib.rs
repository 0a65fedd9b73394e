//! The back-end trait of anygpu, and all the policy written once above it.
//!
//! Programs and libraries depend on `anygpu`, which re-exports what they may rely on. The
//! modules that are hidden from these pages serve its other crates, and may change.

#[doc(hidden)]
#[path = "macro_support.rs"]
pub mod __private;
#[macro_use]
pub mod backend;
mod blame;
#[doc(hidden)]
pub mod compile;
mod context;
mod data;
mod device;
mod error;
mod faulty;
mod graph;
mod kernel;
mod kernels_macro;
mod lock;
mod memory;
mod order;
mod placement;
mod raw;
#[doc(hidden)]
pub mod settings;
mod stream;
mod trace;
mod transfer;
#[doc(hidden)]
pub mod units;

pub use backend::wrappers::*;
pub use backend::{
    CachePreference, CompileOptions, DeviceInfo, DevicePtr, GpuBackend, KernelAttributes,
    MemcpyKind, MemoryInfo, MemoryType, Place, Priority, VendorStatus,
};
pub use bytemuck::{Pod, Zeroable};
#[cfg(feature = "half")]
pub use data::float16;
pub use data::{CppType, DeviceCopy, Ptr, Real, TemplateArg, TemplateValue, vector};
pub use device::Device;
pub use error::{During, Error, ErrorKind, Fault, Result, Suspect};
pub use faulty::{Faults, Faulty};
pub use gpu_macros::DeviceCopy;
pub use gpu_source::{Layout, Source, SourceError};
pub use graph::Graph;
pub use kernel::{
    Arg, ConstPointer, ConstSpan, Dimensions, Items, Kernel, KernelArg, KernelArgs, Launch,
    LaunchShape, Module, MutPointer, MutSpan, Symbol, SymbolValue,
};
pub use memory::{
    Access, Alias, Borrowed, Buffer, BufferInfo, Managed, MemoryReport, Pinned, PoolStatistics,
    Slice, Tracked, View, ViewMut,
};
pub use placement::{Distribution, Placement, PlacementOptions, Rank};
pub use raw::{device_id, device_last_error};
pub use stream::{Event, Finished, Stream, StreamPool};
pub use trace::{Profile, ProfileRow, RangeGuard, Recorder};
pub use transfer::Pitch;

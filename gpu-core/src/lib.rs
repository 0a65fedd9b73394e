//! The back-end trait of anygpu, and all the policy written once above it.
//!
//! Programs and libraries depend on `anygpu`, which re-exports what they may rely on. The
//! modules that are hidden from these pages serve its other crates, and may change.

#[doc(hidden)]
#[path = "macro_support.rs"]
pub mod __private;
#[macro_use]
#[path = "backend/mod.rs"]
mod backend_items;
#[doc(hidden)]
pub mod compile;
mod context;
mod data;
mod device;
mod error;
mod faulty;
mod fork;
mod graph;
#[doc(hidden)]
pub mod host_memory;
mod kernel;
mod kernels_macro;
mod lock;
mod memory;
mod order;
mod placement;
mod pool;
mod rank;
mod raw;
#[doc(hidden)]
pub mod settings;
mod state;
#[doc(hidden)]
pub mod steps;
mod stream;
pub mod texture;
mod threads;
mod trace;
mod transfer;
#[doc(hidden)]
pub mod units;

/// The bottom layer: the trait that a back end implements, and the plain data that crosses it.
///
/// A back end makes thin calls and returns a bare [`Status`](backend::Status). Validation, ordering,
/// pooling and error locations are written once, above it.
pub mod backend {
    pub use crate::backend_items::*;
    pub use crate::context::{report_crash, report_finding};
}

pub use backend::kind::ErrorKind;
pub use backend::{
    Advice, CachePreference, CompileOptions, DeviceAttribute, DeviceInfo, DevicePtr, GpuBackend,
    KernelAttributes, MemcpyKind, MemoryInfo, MemoryType, Place, Priority, VendorStatus,
};
pub use bytemuck::{Pod, Zeroable};
pub use context::MemoryReport;
#[doc(hidden)]
pub use context::poll_until;
#[cfg(feature = "half")]
pub use data::float16;
pub use data::{CppType, DeviceCopy, Ptr, Real, TemplateArg, TemplateValue, vector};
pub use device::{Device, Recorder, StreamPool, StreamReport};
#[doc(hidden)]
pub use error::OuterCall;
pub use error::{BufferInfo, During, Error, Fault, Result, Suspect};
pub use faulty::{Faults, Faulty};
pub use gpu_macros::DeviceCopy;
pub use gpu_source::{Layout, Source, SourceError};
pub use graph::Graph;
#[doc(hidden)]
pub use kernel::GridFrame;
pub use kernel::{
    Arg, ConstGrid, ConstPointer, ConstSpan, Dimensions, Items, Kernel, KernelArg, KernelArgs,
    Launch, LaunchShape, Module, MutGrid, MutPointer, MutSpan, Symbol, SymbolValue,
};
pub use memory::{Alias, Borrowed, Buffer, Managed, Pinned, Slice, Tracked, View, ViewMut};
pub use order::Access;
pub use placement::{Distribution, Placement, PlacementOptions};
pub use pool::PoolStatistics;
pub use rank::Rank;
pub use raw::generated::*;
pub use raw::pitched::*;
pub use raw::streams::*;
pub use raw::symbols::*;
pub use raw::{device_id, device_last_error};
pub use stream::{Event, Finished, RangeGuard, Stream};
pub use trace::{Profile, ProfileRow};
pub use transfer::Pitch;

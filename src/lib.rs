//! A vendor-neutral GPU layer: one binary for NVIDIA, AMD and the CPU, with errors that name your
//! line.
//!
//! [`open`] gives a [`Device`], whose [`Stream`] allocates [`Buffer`]s and queues work.
//! [`kernel!`] and [`macro@device`] make kernels of safe Rust, which the [`loops`] run over buffers and
//! [`Grid`]s. [`kernels!`] turns CUDA C++ into typed launchers. Library code is generic over
//! [`GpuBackend`].
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `cuda`, `hip`, `host` | On | The back ends `Cuda`, `Hip` and `Host`, among which [`Auto`] chooses |
//! | `algo` | On | `algo`: reduce, scan, select, sort and parallel loops |
//! | `complex` | Off | `num-complex`'s numbers as items and arguments, and in Rust kernels |
//! | `cudarc` | Off | `interop`: devices, streams and buffers to and from cudarc 0.19 |
//! | `dlpack` | Off | `dlpack`: tensors to and from PyTorch, CuPy and others, with no copy |
//! | `glam` | Off | That crate's vectors and matrices as items and arguments, and in Rust kernels |
//! | `half` | Off | `float16`: the `half` crate's floats as items and arguments |
//! | `mpi` | Off | `mpi`: buffers and halos between ranks |
//! | `ndarray` | Off | `ndarray`: grids to and from that crate's arrays |
//! | `npy` | Off | `npy`: grids to and from NumPy's files |
//!
//! The repository's `docs` folder has the guide and the manual.

mod auto;
mod check;
#[cfg(feature = "dlpack")]
pub mod dlpack;
#[cfg(any(feature = "dlpack", feature = "npy"))]
mod element;
#[cfg(feature = "ndarray")]
pub mod ndarray;
#[cfg(feature = "npy")]
pub mod npy;
mod open;

pub use auto::Auto;
pub use check::{Checked, CheckedKernel, check, check_with};
#[cfg(feature = "algo")]
#[doc(inline)]
pub use gpu_algo as algo;
#[doc(hidden)]
pub use gpu_core::__private;
#[cfg(feature = "half")]
pub use gpu_core::float16;
pub use gpu_core::{
    Access, Advice, Alias, Arg, Borrowed, Buffer, BufferInfo, CachePreference, CompileOptions,
    ConstGrid, ConstPointer, ConstSpan, CppType, Device, DeviceAttribute, DeviceCopy, DeviceInfo,
    DevicePtr, Dimensions, Distribution, During, Error, ErrorKind, Event, Fault, Faults, Faulty,
    Finished, GpuBackend, Graph, Items, Kernel, KernelArg, KernelArgs, KernelAttributes, Launch,
    LaunchShape, Layout, Managed, MemcpyKind, MemoryInfo, MemoryReport, MemoryType, Module,
    MutGrid, MutPointer, MutSpan, Pinned, Pitch, Place, Placement, PlacementOptions, Pod,
    PoolStatistics, Priority, Profile, ProfileRow, Ptr, RangeGuard, Rank, Real, Recorder, Result,
    ReusableEvent, Slice, Source, SourceError, Stream, StreamPool, StreamReport, Suspect, Symbol,
    SymbolValue, TemplateArg, TemplateValue, Tracked, VendorStatus, View, ViewMut, Zeroable,
    backend, device_bind, device_check, device_event_create, device_event_destroy,
    device_event_elapsed_time, device_event_query, device_event_record, device_event_synchronize,
    device_free, device_get_attribute, device_get_count, device_get_symbol_size,
    device_host_get_device_pointer, device_host_register, device_host_unregister, device_id,
    device_info, device_init, device_last_error, device_malloc, device_malloc_host,
    device_malloc_managed, device_malloc_pitch, device_mem_advise, device_mem_prefetch_async,
    device_memcpy, device_memcpy_2d, device_memcpy_2d_async, device_memcpy_async,
    device_memcpy_from_symbol, device_memcpy_from_symbol_async, device_memcpy_to_symbol,
    device_memcpy_to_symbol_async, device_memory_info, device_memory_type, device_memset,
    device_memset_2d, device_memset_2d_async, device_memset_async, device_reset,
    device_stream_create, device_stream_create_with_priority, device_stream_destroy,
    device_stream_query, device_stream_synchronize, device_stream_wait_event, device_synchronize,
    forward_calls, kernels, launch, texture, vector,
};
#[cfg(feature = "cuda")]
pub use gpu_cuda::Cuda;
#[cfg(feature = "cudarc")]
#[doc(inline)]
pub use gpu_cuda::interop;
#[cfg(feature = "hip")]
pub use gpu_hip::Hip;
#[cfg(feature = "host")]
pub use gpu_host::{Host, HostBuilder};
#[doc(hidden)]
pub use gpu_loops::__device;
#[doc(inline)]
pub use gpu_loops::random;
pub use gpu_loops::{Grid, GridView, GridViewMut, device, kernel, kernel_println};
#[cfg(feature = "math")]
#[doc(inline)]
pub use gpu_math as math;
#[cfg(feature = "mpi")]
#[doc(inline)]
pub use gpu_mpi as mpi;
pub use open::open;
#[cfg(feature = "host")]
pub use open::test_device;

#[doc(inline)]
pub use gpu_loops as loops;

/// The trait, the back ends, the main types, the basic `device_*` functions, and the macros and
/// methods of Rust kernels. `Result`, `Error`, `Grid`, the reducers and the other `device_*` functions
/// are left out, so that they clash with none of a program's own names.
pub mod prelude {
    #[cfg(feature = "cuda")]
    pub use crate::Cuda;
    #[cfg(feature = "hip")]
    pub use crate::Hip;
    #[cfg(feature = "host")]
    pub use crate::Host;
    pub use crate::loops::{AsGrid as _, Loops as _};
    pub use crate::{
        Alias, Auto, Buffer, CachePreference, CompileOptions, CppType, Device, DeviceCopy,
        DeviceInfo, DevicePtr, During, ErrorKind, Event, Fault, Faulty, GpuBackend, Graph, Kernel,
        Launch, Managed, MemcpyKind, MemoryType, Module, Pinned, Pitch, Place, Pod, Priority, Ptr,
        Real, Slice, Stream, Symbol, VendorStatus, View, ViewMut,
    };
    pub use crate::{device, kernel};
    pub use crate::{
        device_bind, device_check, device_free, device_get_count, device_id, device_info,
        device_init, device_last_error, device_malloc, device_malloc_host, device_malloc_managed,
        device_mem_prefetch_async, device_memcpy, device_memcpy_async, device_memory_info,
        device_memory_type, device_memset, device_memset_async, device_reset, device_synchronize,
    };
}

/// Runs the manual's listings as tests.
#[cfg(all(doctest, feature = "host"))]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/tutorial.md")]
    mod tutorial {}
    #[cfg(feature = "algo")]
    #[doc = include_str!("../docs/guide.md")]
    mod guide {}
    #[doc = include_str!("../docs/batches.md")]
    mod batches {}
    #[doc = include_str!("../docs/graphs.md")]
    mod graphs {}
    #[doc = include_str!("../docs/cli.md")]
    mod cli {}
    #[doc = include_str!("../docs/cpu.md")]
    mod cpu {}
    #[doc = include_str!("../docs/debugging.md")]
    mod debugging {}
    #[doc = include_str!("../docs/testing.md")]
    mod testing {}
    #[doc = include_str!("../docs/profiling.md")]
    mod profiling {}
    #[doc = include_str!("../docs/internals/backends.md")]
    mod backends {}
    #[cfg(feature = "cudarc")]
    #[doc = include_str!("../docs/interop.md")]
    mod interop {}
    #[cfg(all(feature = "dlpack", feature = "npy"))]
    #[doc = include_str!("../docs/arrays.md")]
    mod arrays {}
    #[cfg(feature = "half")]
    #[doc = include_str!("../docs/half.md")]
    mod half {}
    #[doc = include_str!("../docs/async.md")]
    mod awaiting {}
    #[doc = include_str!("../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../docs/kernel-arguments.md")]
    mod kernel_arguments {}
    #[doc = include_str!("../docs/textures.md")]
    mod textures {}
    #[doc = include_str!("../docs/grid-sync.md")]
    mod grid_sync {}
    #[doc = include_str!("../docs/loops.md")]
    mod loops {}
    #[doc = include_str!("../docs/teams.md")]
    mod teams {}
    #[cfg(feature = "math")]
    #[doc = include_str!("../docs/math.md")]
    mod math {}
    #[doc = include_str!("../docs/rust-kernels.md")]
    mod rust_kernels {}
    #[doc = include_str!("../docs/random.md")]
    mod random {}
    #[cfg(all(feature = "complex", feature = "glam"))]
    #[doc = include_str!("../docs/kernel-types.md")]
    mod kernel_types {}
    #[doc = include_str!("../docs/porting.md")]
    mod porting {}
    #[doc = include_str!("../docs/scaling.md")]
    mod scaling {}
    #[doc = include_str!("../docs/mpi.md")]
    mod mpi {}
    #[cfg(feature = "algo")]
    #[doc = include_str!("../docs/primitives.md")]
    mod primitives {}
    #[cfg(feature = "algo")]
    #[doc = include_str!("../docs/primitives-cpp.md")]
    mod primitives_cpp {}
    #[cfg(feature = "algo")]
    #[doc = include_str!("../docs/sparse.md")]
    mod sparse {}
}

//! A vendor-neutral GPU layer: one binary for NVIDIA, AMD and the CPU, with errors that name your
//! line.
//!
//! You write a *kernel*, which is a small function that a device runs on many items at once, in
//! safe Rust or in CUDA C++. anygpu compiles it for whichever device the program finds when it runs.
//!
//! ```
//! use anygpu::loops::Sum;
//! use anygpu::prelude::*;
//!
//! fn main() -> anygpu::Result<()> {
//!     // A GPU if the machine has one, and the CPU otherwise.
//!     let device = anygpu::open()?;
//!     let stream = device.stream();
//!
//!     let x = stream.upload(&[1.0f32, 2.0, 3.0])?;
//!     let y = stream.upload(&[4.0f32, 5.0, 6.0])?;
//!     let dot = stream.reduce((&x, &y), Sum, kernel!(|(x, y)| x * y))?;
//!     assert_eq!(dot, 32.0);
//!     Ok(())
//! }
//! ```
//!
//! If GPUs are new to you, start with `docs/tutorial.md` in the repository. The rest of the manual
//! is beside it.
//!
//! # Where to find things
//!
//! | To do this | Look at |
//! |---|---|
//! | Import the usual names | [`prelude`] |
//! | Open a device | [`open()`], [`Device`], and [`DeviceInfo`] for its properties |
//! | Queue work, and wait for it | [`Stream`], [`Event`] |
//! | Keep data on the device | [`Buffer`], its [`Slice`] and [`View`]s, and [`Grid`] for several axes |
//! | Share memory with the host | [`Pinned`], [`Managed`] |
//! | Write a kernel in Rust | [`kernel!`], and [`#[device]`](macro@device) for the functions and types that it uses |
//! | Run it as a loop, a reduction, a scan or a selection | [`Loops`](loops::Loops), and the rest of [`loops`] |
//! | Draw random numbers | [`random`] |
//! | Run CUDA C++ | [`kernels!`] and [`launch!`], or [`Module`] for source that is made at run time |
//! | Choose a C++ kernel's threads and options | [`Launch`], [`CompileOptions`] |
//! | Give a C++ kernel structs, variables or textures | [`derive(DeviceCopy)`](macro@DeviceCopy), [`Symbol`], [`texture`] |
//! | Make many short launches cheap | [`Stream::batch`], [`Graph`] |
//! | Handle a failure | [`Error`], [`ErrorKind`], and [`Fault`] for one in a kernel |
//! | Debug and test | [`kernel_println!`], [`test_device`], [`check()`], [`Faulty`] |
//! | Measure where the time goes | [`Recorder`], [`Profile`] |
//! | Give each process of a job its GPU | [`Placement`], [`Rank`] |
//! | Port code that calls CUDA's runtime | The `device_*` functions, such as [`device_malloc`] and [`device_check`] |
//! | Write a library for any device | [`GpuBackend`], which such code is generic over |
//! | Add a back end | [`backend`] |
//!
//! # Features
//!
//! A library should depend on anygpu with `default-features = false`, and leave the choice of back
//! ends to the program. [`Auto`] chooses among those that are built in.
//!
//! | Feature | Default | What it adds |
//! |---|---|---|
//! | `cuda` | On | [`Cuda`], the back end for NVIDIA's GPUs |
//! | `hip` | On | [`Hip`], the back end for AMD's GPUs |
//! | `host` | On | [`Host`], the back end for the CPU, and [`test_device`] |
//! | `algo` | On | [`algo`]: sorts, scans, histograms, sparse matrices and other ready-made algorithms |
//! | `complex` | Off | `num-complex`'s numbers as items and arguments, and in Rust kernels |
//! | `cudarc` | Off | The module `interop`: devices, streams and buffers to and from cudarc 0.19. It turns on `cuda`. |
//! | `dlpack` | Off | The module `dlpack`: tensors to and from PyTorch, CuPy and others, with no copy |
//! | `glam` | Off | `glam`'s vectors and matrices as items and arguments, and in Rust kernels |
//! | `half` | Off | The module `float16`: the `half` crate's floats as items and arguments |
//! | `math` | Off | The module `math`: Fourier transforms and matrix products. It turns on `complex`. |
//! | `mpi` | Off | The module `mpi`: buffers and halos between the processes of a job |
//! | `ndarray` | Off | The module `ndarray`: grids to and from that crate's arrays |
//! | `npy` | Off | The module `npy`: grids to and from NumPy's files. It turns on `ndarray`. |

// The page above links to what the default features add.
#![cfg_attr(
    not(all(feature = "algo", feature = "cuda", feature = "hip", feature = "host")),
    allow(rustdoc::broken_intra_doc_links)
)]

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
    #[doc = include_str!("../gpu-macros/src/derive_example.md")]
    mod derive_example {}
    #[doc = include_str!("../gpu-macros/src/device/example.md")]
    mod device_example {}
}

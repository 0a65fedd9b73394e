//! A vendor-neutral GPU layer: one binary for NVIDIA, AMD and the CPU, with errors that name your
//! line.
//!
//! [`open`] gives a [`Device`], whose [`Stream`] allocates [`Buffer`]s and queues work. [`kernels!`]
//! turns CUDA C++ into typed launchers. Library code is generic over [`GpuBackend`].
//!
//! The features `cuda`, `hip`, `host` and `algo` are on by default, and `mpi` is not. The
//! repository's `docs` folder has the guide and the manual.

mod auto;
mod check;
mod open;

pub use auto::Auto;
pub use check::{Checked, CheckedKernel, check, check_with};
#[cfg(feature = "algo")]
#[doc(inline)]
pub use gpu_algo as algo;
pub use gpu_core::*;
#[cfg(feature = "cuda")]
pub use gpu_cuda::Cuda;
#[cfg(feature = "cudarc")]
#[doc(inline)]
pub use gpu_cuda::interop;
#[cfg(feature = "hip")]
pub use gpu_hip::Hip;
#[cfg(feature = "host")]
pub use gpu_host::{Host, HostBuilder};
#[cfg(feature = "mpi")]
#[doc(inline)]
pub use gpu_mpi as mpi;
pub use open::open;

/// The trait, the back ends, the main types and the `device_*` functions. `Result` and `Error` are
/// left out, so that they shadow nothing.
pub mod prelude {
    #[cfg(feature = "cuda")]
    pub use crate::Cuda;
    #[cfg(feature = "hip")]
    pub use crate::Hip;
    #[cfg(feature = "host")]
    pub use crate::Host;
    pub use crate::{
        Alias, Auto, Buffer, CachePreference, CompileOptions, CppType, Device, DeviceCopy,
        DeviceInfo, DevicePtr, During, ErrorKind, Event, Fault, Faulty, GpuBackend, Graph, Kernel,
        Launch, Managed, MemcpyKind, MemoryType, Module, Pinned, Pitch, Place, Pod, Priority, Ptr,
        Real, Slice, Stream, Symbol, VendorStatus, View, ViewMut,
    };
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
    #[doc = include_str!("../docs/guide.md")]
    mod guide {}
    #[doc = include_str!("../docs/cli.md")]
    mod cli {}
    #[doc = include_str!("../docs/cpu.md")]
    mod cpu {}
    #[doc = include_str!("../docs/debugging.md")]
    mod debugging {}
    #[doc = include_str!("../docs/backends.md")]
    mod backends {}
    #[doc = include_str!("../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../docs/porting.md")]
    mod porting {}
    #[doc = include_str!("../docs/scaling.md")]
    mod scaling {}
    #[cfg(feature = "algo")]
    #[doc = include_str!("../docs/primitives.md")]
    mod primitives {}
}

//! The properties of a device that host code asks for one at a time.

use super::DeviceInfo;

/// One number about a device, under the name that it has after `cudaDevAttr` and
/// `hipDeviceAttribute`. A property that holds or not is 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceAttribute {
    /// The most threads in one block.
    MaxThreadsPerBlock,
    /// The most threads along a block's x axis.
    MaxBlockDimX,
    /// The most threads along a block's y axis.
    MaxBlockDimY,
    /// The most threads along a block's z axis.
    MaxBlockDimZ,
    /// The most blocks along a grid's x axis.
    MaxGridDimX,
    /// The most blocks along a grid's y axis.
    MaxGridDimY,
    /// The most blocks along a grid's z axis.
    MaxGridDimZ,
    /// Bytes of shared memory that a block gets without an opt-in.
    MaxSharedMemoryPerBlock,
    /// The most bytes of shared memory in a block.
    MaxSharedMemoryPerBlockOptin,
    /// Bytes of shared memory in a multiprocessor.
    MaxSharedMemoryPerMultiprocessor,
    /// Bytes of constant memory.
    TotalConstantMemory,
    /// Threads in a warp.
    WarpSize,
    /// The most 32-bit registers of one block.
    MaxRegistersPerBlock,
    /// The 32-bit registers of a multiprocessor.
    MaxRegistersPerMultiprocessor,
    /// Multiprocessors, compute units or worker threads.
    MultiProcessorCount,
    /// The most threads resident on one multiprocessor.
    MaxThreadsPerMultiProcessor,
    /// The first number of the compute capability.
    ComputeCapabilityMajor,
    /// The second number of the compute capability.
    ComputeCapabilityMinor,
    /// The peak clock in kHz, or 0 if unknown.
    ClockRate,
    /// The peak clock of the memory in kHz, or 0 if unknown.
    MemoryClockRate,
    /// The width of the memory bus in bits, or 0 if unknown.
    GlobalMemoryBusWidth,
    /// Bytes of level 2 cache, or 0 if unknown.
    L2CacheSize,
    /// Whether the device shares the host's memory.
    Integrated,
    /// Whether kernels can reach pinned memory.
    CanMapHostMemory,
    /// Whether several kernels can run at once.
    ConcurrentKernels,
    /// Whether kernels can synchronise their grids.
    CooperativeLaunch,
    /// Whether there is managed memory.
    ManagedMemory,
    /// Whether host and device can use managed memory at the same time.
    ConcurrentManagedAccess,
    /// Whether the driver has stream-ordered pools.
    MemoryPoolsSupported,
}

impl DeviceAttribute {
    /// Its value, if `info` has it.
    pub(crate) fn of(self, info: &DeviceInfo) -> Option<usize> {
        Some(match self {
            Self::MaxThreadsPerBlock => info.max_threads_per_block as usize,
            Self::MaxBlockDimX => info.max_block[0] as usize,
            Self::MaxBlockDimY => info.max_block[1] as usize,
            Self::MaxBlockDimZ => info.max_block[2] as usize,
            Self::MaxGridDimX => info.max_grid[0] as usize,
            Self::MaxGridDimY => info.max_grid[1] as usize,
            Self::MaxGridDimZ => info.max_grid[2] as usize,
            Self::MaxSharedMemoryPerBlock => info.default_shared_memory,
            Self::MaxSharedMemoryPerBlockOptin => info.max_shared_memory,
            Self::TotalConstantMemory => info.constant_memory,
            Self::WarpSize => info.warp_size as usize,
            Self::MultiProcessorCount => info.multiprocessors as usize,
            Self::MaxThreadsPerMultiProcessor => info.max_threads_per_multiprocessor as usize,
            Self::ComputeCapabilityMajor => info.capability.0 as usize,
            Self::ComputeCapabilityMinor => info.capability.1 as usize,
            Self::ClockRate => info.clock_khz as usize,
            Self::ManagedMemory | Self::ConcurrentManagedAccess => info.supports_managed.into(),
            Self::MemoryPoolsSupported => info.supports_pools.into(),
            _ => return None,
        })
    }
}

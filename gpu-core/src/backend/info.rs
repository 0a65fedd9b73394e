//! What a back end says about a device and its kernels.

/// The fixed properties of a device.
///
/// A back end starts from [`DeviceInfo::default`] and fills in what it knows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The product name, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// The back end's name: `cuda`, `hip` or `host`.
    pub backend: &'static str,
    /// The device's number within its back end.
    pub ordinal: usize,
    /// The full target that kernels compile for: `sm_90`, `gfx942:sramecc+:xnack-`, `host-w32`.
    pub architecture: String,
    /// The compute capability, major and minor.
    pub capability: (u32, u32),
    /// The driver's version, as its vendor writes it.
    pub driver_version: String,
    /// Multiprocessors, compute units or worker threads.
    pub multiprocessors: u32,
    /// Single-precision lanes in the whole device.
    pub cores: u32,
    /// The peak clock in kHz, or 0 if unknown.
    pub clock_khz: u32,
    /// Threads in a warp.
    pub warp_size: u32,
    /// The most threads in one block.
    pub max_threads_per_block: u32,
    /// The most threads resident on one multiprocessor.
    pub max_threads_per_multiprocessor: u32,
    /// The largest block, on each axis.
    pub max_block: [u32; 3],
    /// The largest grid in blocks, on each axis.
    pub max_grid: [u32; 3],
    /// The most threads along one axis of a grid, where the device limits that product too.
    pub max_threads_per_axis: Option<u64>,
    /// Bytes of shared memory that a block gets without an opt-in.
    pub default_shared_memory: usize,
    /// The most bytes of shared memory in a block, static plus dynamic. Launches opt in as needed.
    pub max_shared_memory: usize,
    /// The most bytes of arguments in one launch.
    pub max_argument_bytes: usize,
    /// Bytes of constant memory.
    pub constant_memory: usize,
    /// Bytes of device memory.
    pub total_memory: usize,
    /// Whether the driver has stream-ordered pools of its own. anygpu's pool does not need them.
    pub supports_pools: bool,
    /// Whether there is managed memory that host and device can use at the same time.
    pub supports_managed: bool,
    /// The PCI address, as `0000:3b:00.0`.
    pub pci_id: Option<String>,
    /// The device's UUID.
    pub uuid: Option<[u8; 16]>,
    /// Whether kernels run on the CPU, in ordinary memory. Launch shapes and copies adapt to it.
    pub is_cpu: bool,
    /// Whether the back end checks each access, so that every buffer must be its own allocation.
    pub is_strict: bool,
    /// Whether it was opened with every check on and findings as faults, as by `ANYGPU_DEBUG=1`.
    pub is_debug: bool,
    /// Whether the vendor's runtime may abort the process when a kernel faults.
    pub aborts_on_fault: bool,
    /// Whether a fault on any device of the back end kills all of them, and stops no other work. A
    /// wait then fails at once, and so does not prove that nothing runs.
    pub faults_are_global: bool,
    /// Whether a thread that waits long for an event sleeps, whatever the kind of event.
    pub event_waits_sleep: bool,
    /// Whether kernels read textures through [`TextureUnits`](super::TextureUnits), not in software.
    pub has_texture_units: bool,
}

/// A device's memory at one moment, as its driver sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Bytes that no process holds.
    pub free: usize,
    /// Bytes in all.
    pub total: usize,
}

impl MemoryInfo {
    /// Pairs the two figures.
    pub fn new(free: usize, total: usize) -> Self {
        Self { free, total }
    }
}

/// The resources of a loaded kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelAttributes {
    /// The largest block that it can run, given its registers and `__launch_bounds__`.
    pub max_threads_per_block: u32,
    /// Registers of each thread.
    pub registers: u32,
    /// Bytes of static shared memory in each block.
    pub static_shared_bytes: usize,
    /// Bytes of local memory of each thread.
    pub local_bytes: usize,
    /// Whether it synchronises its grid, so that each launch of it is cooperative.
    pub syncs_grid: bool,
}

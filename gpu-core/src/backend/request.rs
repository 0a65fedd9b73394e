//! The arguments of back-end calls.

use std::ffi::CStr;

use super::{DevicePtr, KernelHandle};

/// The direction of a copy. Pinned memory counts as host memory, and managed memory as either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemcpyKind {
    /// From host memory to the device.
    HostToDevice,
    /// From the device to host memory.
    DeviceToHost,
    /// Within device memory.
    DeviceToDevice,
    /// Within host memory.
    HostToHost,
    /// Whichever way the two addresses say.
    Default,
}

/// The kind of memory behind an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryType {
    /// Memory that the back end knows nothing of, such as a `Vec`'s, or null.
    Unregistered,
    /// Pinned host memory.
    Host,
    /// Memory that migrates between host and device.
    Managed,
    /// Device memory.
    Device,
}

/// Where managed memory should move to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// The host.
    Host,
    /// The device that the call is made on.
    Device,
}

/// A hint about how managed memory will be used. It changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Advice {
    /// It is seldom written, so each reader may keep a copy.
    SetReadMostly,
    /// Undoes [`SetReadMostly`](Self::SetReadMostly).
    UnsetReadMostly,
    /// It should stay in this place.
    SetPreferredLocation(Place),
    /// Undoes [`SetPreferredLocation`](Self::SetPreferredLocation).
    UnsetPreferredLocation,
    /// This place will use it wherever it is, so it should stay mapped there.
    SetAccessedBy(Place),
    /// Undoes [`SetAccessedBy`](Self::SetAccessedBy).
    UnsetAccessedBy(Place),
}

/// How a stream's work ranks against other streams'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// The device's lowest priority, which on some devices is the normal one.
    Low,
    /// The default.
    #[default]
    Normal,
    /// The device's highest priority.
    High,
}

/// What an event is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// Ordering only, which is the cheapest.
    Ordering,
    /// It also notes the device's clock.
    Timing,
    /// Ordering, and a thread that waits for it sleeps rather than spins.
    Sleeping,
}

/// How a kernel would like on-chip memory split. It is a hint, and some devices ignore it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CachePreference {
    /// The driver chooses.
    #[default]
    None,
    /// More shared memory.
    Shared,
    /// More L1 cache.
    L1,
    /// As much of each.
    Equal,
}

/// The status that a user's own vendor call returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VendorStatus {
    /// A `CUresult` or a `hipError_t`.
    Driver(i32),
    /// A `cudaError_t` or a `hipError_t`.
    Runtime(i32),
}

/// A note for the vendor's profiler, on the calling thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Annotation<'a> {
    /// An instant.
    Mark(&'a CStr),
    /// The start of a range.
    Push(&'a CStr),
    /// The end of the innermost range.
    Pop,
}

/// One launch, already checked against the device's and the kernel's limits. No axis is 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LaunchRequest<'a> {
    /// What to run.
    pub kernel: KernelHandle,
    /// Blocks on each axis.
    pub grid: [u32; 3],
    /// Threads of a block on each axis.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory in each block.
    pub shared_bytes: u32,
    /// The host address of each argument's value, valid until the call returns.
    pub arguments: &'a [*const u8],
    /// A number that names this launch on its stream, for [`FaultDetail`](super::FaultDetail).
    pub tag: u64,
    /// In a new graph, how soon it may start. A back end may always start it later.
    pub overlap: Overlap,
}

/// How soon a kernel of a graph may start after the kernel before it. Any but the default is given
/// only to a kernel that begins by waiting for that one, with NVIDIA's `griddepcontrol.wait`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Overlap {
    /// When that one has finished, and its writes are visible.
    #[default]
    None,
    /// When all its blocks have ended.
    AfterExit,
    /// When all its blocks have started.
    AfterStart,
}

impl<'a> LaunchRequest<'a> {
    /// A launch with no dynamic shared memory and the tag 0.
    #[inline]
    pub fn new(
        kernel: KernelHandle,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &'a [*const u8],
    ) -> Self {
        Self { kernel, grid, block, shared_bytes: 0, arguments, tag: 0, overlap: Overlap::None }
    }
}

/// A copy of a box of bytes between two pitched arrays. No extent is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PitchedCopy {
    /// The first byte to write.
    pub dst: DevicePtr,
    /// Bytes from one row of `dst` to the next, and from one plane to the next. A row's pitch is
    /// at least the row, and a plane's is a whole number of rows' pitches.
    pub dst_pitch: [usize; 2],
    /// The first byte to read.
    pub src: DevicePtr,
    /// As `dst_pitch`, for `src`.
    pub src_pitch: [usize; 2],
    /// Bytes in a row, rows in a plane, and planes.
    pub extent: [usize; 3],
    /// The direction.
    pub kind: MemcpyKind,
}

impl PitchedCopy {
    /// Each row as its destination and its source.
    pub fn rows(&self) -> impl Iterator<Item = (DevicePtr, DevicePtr)> + use<> {
        let copy = *self;
        (0..copy.extent[2]).flat_map(move |plane| {
            (0..copy.extent[1]).map(move |row| {
                let offset = |pitch: [usize; 2]| row * pitch[0] + plane * pitch[1];
                let [to, from] = [copy.dst_pitch, copy.src_pitch].map(offset);
                (copy.dst.byte_add(to), copy.src.byte_add(from))
            })
        })
    }
}

/// One step of a graph. Each step starts when the one before it has finished.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum GraphNode<'a> {
    /// A kernel.
    Launch(LaunchRequest<'a>),
    /// A copy between device, managed or pinned memory; a plain one has a single row.
    Copy(PitchedCopy),
    /// A fill.
    Fill {
        /// The first byte.
        dst: DevicePtr,
        /// The value of each unit.
        value: u32,
        /// Bytes in a unit: 1 or 4. `dst` is aligned to it.
        unit: usize,
        /// The number of units.
        count: usize,
    },
}

/// Makes a graph repeat its steps. Before each round it ends if the flag is set, or if `most` rounds
/// have run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphLoop {
    /// The flag: a byte of device memory, which is set if it is not 0.
    pub done: DevicePtr,
    /// A `u64` of device memory, which ends as the number of rounds. No step uses it.
    pub rounds: DevicePtr,
    /// The most rounds.
    pub most: u64,
    /// The index of a step after which no step of a round writes the flag.
    pub decided_by: usize,
}

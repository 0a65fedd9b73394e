//! The things in which the vendors differ.

use std::ffi::c_int;
use std::fmt::Debug;
use std::mem::MaybeUninit;
use std::sync::Arc;

use gpu_core::ErrorKind;
use gpu_core::backend::{
    CachePreference, CompileOptions, Compiler, DeviceInfo, DevicePtr, GraphHandle, GraphNode,
    KernelHandle, MemoryType, ModuleHandle, Outcome, PitchedCopy, Status, StreamHandle,
    TextureUnits,
};

use super::scope::allow;
use super::{
    AlignedBinary, Calls, GraphNodeHandle, GraphTemplate, LoopCondition, NodePlace, Numbers,
    Profiler,
};
use crate::table::{Answer, Code};

/// One device, as far as its vendor's interface is unlike the other's.
///
/// The methods from [`memory_type`](Self::memory_type) on are called with the device entered.
///
/// # Errors
/// Each fallible method returns the vendor's failure.
///
/// # Safety
/// The table and the numbers are right for the vendor's library, and each method keeps the promises
/// of its namesake in `GpuBackend`. The caller of an `unsafe` method keeps that one's conditions.
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
pub unsafe trait Vendor: Debug + Sized + Send + Sync + 'static {
    /// The numbers that the shared calls take.
    const NUMBERS: Numbers;

    /// Whether a launch either goes to its stream's device or fails, whatever the thread has
    /// current. It then need not ask what that is, which would cost a hundredth of its time.
    const LAUNCH_FOLLOWS_STREAM: bool = false;

    /// Whether an event is waited for by polling, as the vendor's own wait locks other threads out.
    const POLLS_EVENTS: bool = false;

    /// Whether updates make a graph grow, so that it has to be built anew now and then.
    const GRAPH_UPDATES_LEAK: bool = false;

    /// What a thread has current: a context, or a device.
    type Binding;

    /// Loads and starts the driver, once a process.
    fn start() -> Outcome<&'static Started>;

    /// The failure that a status other than 0 stands for. It leaves no trace of it in the library.
    fn failure(code: Code) -> Status;

    /// The failure that a status of the vendor's runtime interface stands for.
    fn runtime_failure(code: Code) -> Status;

    /// The vendor's compiler.
    fn compiler() -> Arc<dyn Compiler>;

    /// The vendor's profiler library, if it is installed.
    fn profiler() -> Option<&'static Profiler>;

    /// Refers to a device that exists, and creates nothing on it.
    fn open(ordinal: usize) -> Outcome<Self>;

    /// The device's properties. It creates nothing on the device.
    fn describe(&self) -> Outcome<DeviceInfo>;

    /// Makes the device current on this thread, and returns what it displaced, if anything.
    fn enter(&self) -> Outcome<Option<Self::Binding>>;

    /// Puts back what [`enter`](Self::enter) displaced, on the same thread.
    unsafe fn leave(&self, displaced: Self::Binding);

    /// Whether nothing has been created on the device yet, so that it cannot have faulted.
    fn is_untouched(&self) -> bool {
        false
    }

    /// Removes any trace of a query that found its work unfinished.
    fn forget_not_ready(&self) {}

    /// Destroys all that the process has on the device.
    unsafe fn reset(&self) -> Outcome<()>;

    /// The device's texture hardware, if the back end uses it.
    fn texture_units(&self) -> Outcome<Arc<dyn TextureUnits>> {
        Err(Status::unsupported("textures in hardware"))
    }

    /// The kind of memory behind an address that is not null.
    fn memory_type(&self, ptr: DevicePtr) -> Outcome<MemoryType>;

    /// Queues a copy in whichever direction the addresses say.
    unsafe fn copy(&self, dst: DevicePtr, src: DevicePtr, bytes: usize, on: StreamHandle) -> Code;

    /// Queues a pitched copy.
    unsafe fn copy_pitched(&self, copy: &PitchedCopy, on: StreamHandle) -> Outcome<Code>;

    /// Queues a copy from the memory of `peer`.
    unsafe fn copy_from_peer(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        peer: &Self,
        bytes: usize,
        on: StreamHandle,
    ) -> Outcome<()>;

    /// Queues a fill with 32-bit words.
    unsafe fn fill32(&self, dst: DevicePtr, value: u32, count: usize, on: StreamHandle) -> Code;

    /// Queues a fill of rows, which start at an address and lie a pitch apart.
    unsafe fn fill_pitched(
        &self,
        rows: (DevicePtr, usize),
        value: u8,
        extent: [usize; 2],
        on: StreamHandle,
    ) -> Outcome<Code>;

    /// Lets kernels reach the memory of another device.
    fn enable_peer_access(&self, peer: &Self) -> Outcome<()>;

    /// Loads an image, having checked that it is whole and of a format that the driver takes.
    unsafe fn module_load(
        &self,
        image: &AlignedBinary,
        options: &CompileOptions,
    ) -> Outcome<ModuleHandle>;

    /// Raises a kernel's limit of dynamic shared memory, where there is such a limit.
    unsafe fn kernel_allow_shared(&self, _kernel: KernelHandle, _bytes: usize) -> Outcome<()> {
        Ok(())
    }

    /// Sets a kernel's cache preference, where that has an effect.
    unsafe fn kernel_prefer(&self, _kernel: KernelHandle, _cache: CachePreference) -> Outcome<()> {
        Ok(())
    }

    /// Gives `Unsupported` for a graph that is better replayed step by step.
    fn admit_graph(&self, _nodes: &[GraphNode<'_>]) -> Outcome<()> {
        Ok(())
    }

    /// Adds a node to a graph.
    unsafe fn add_node(&self, place: NodePlace, node: &GraphNode<'_>) -> Outcome<GraphNodeHandle>;

    /// Changes a node of a ready graph.
    unsafe fn replace_node(
        &self,
        graph: GraphHandle,
        node: GraphNodeHandle,
        new: &GraphNode<'_>,
    ) -> Outcome<Code>;

    /// Creates the condition for a loop in `template`.
    unsafe fn create_condition(&self, _template: GraphTemplate) -> Outcome<LoopCondition> {
        Err(Status::unsupported("loops in graphs"))
    }

    /// Adds a node that repeats a graph while `condition` is set, and returns that graph, empty.
    unsafe fn add_loop(&self, _: NodePlace, _condition: &LoopCondition) -> Outcome<GraphTemplate> {
        Err(Status::unsupported("loops in graphs"))
    }

    /// Runs `body` with the device current, and leaves the thread with what it had.
    #[inline]
    fn entered<T>(&self, body: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let displaced = self.enter()?;
        let outcome = body();
        if let Some(displaced) = displaced {
            // SAFETY: `enter` gave it, above.
            unsafe { self.leave(displaced) };
        }
        outcome
    }

    /// The outcome of destroying something. A driver that is shutting down has already done so.
    fn released(outcome: Outcome<()>) -> Outcome<()> {
        allow(Self::NUMBERS.shutting_down, outcome)
    }

    /// Turns a status into a result.
    #[inline]
    fn check(answer: impl Answer) -> Outcome<()> {
        match answer.code()? {
            0 => Ok(()),
            code => Err(Self::failure(code)),
        }
    }

    /// Makes a call that returns its result through a pointer. All zeros must be a valid `T`.
    #[inline]
    unsafe fn output<T, A: Answer>(call: impl FnOnce(*mut T) -> A) -> Outcome<T> {
        let mut value = MaybeUninit::zeroed();
        Self::check(call(value.as_mut_ptr()))?;
        // SAFETY: it holds zeros, or what the vendor wrote.
        Ok(unsafe { value.assume_init() })
    }
}

/// A driver that has started and shows at least one device.
#[derive(Debug)]
pub struct Started {
    pub(super) calls: &'static Calls,
    devices: Vec<c_int>,
}

impl Started {
    /// Starts the driver whose functions are `calls`.
    ///
    /// # Errors
    /// `NoDevice` if it shows none, or whatever else it says.
    pub fn new<V: Vendor>(calls: &'static Calls) -> Outcome<Self> {
        // SAFETY: these calls take plain numbers, and each writes one.
        let devices = unsafe {
            V::check(calls.init(0))?;
            let ordinals = 0..V::output(|count| calls.device_count(count))?;
            let device = |ordinal| V::output(|device| calls.device_get(device, ordinal));
            ordinals.map(device).collect::<Outcome<Vec<_>>>()?
        };
        if devices.is_empty() {
            return Err(Status::new(ErrorKind::NoDevice, "the driver shows no device"));
        }
        Ok(Self { calls, devices })
    }

    /// The number of devices.
    pub fn count(&self) -> usize {
        self.devices.len()
    }

    /// The vendor's number for a device.
    ///
    /// # Errors
    /// `InvalidArgument` if there is no such device.
    pub fn device(&self, ordinal: usize) -> Outcome<c_int> {
        self.devices.get(ordinal).copied().ok_or_else(|| {
            let message =
                format!("there is no device {ordinal}: the driver shows {}", self.count());
            Status::new(ErrorKind::InvalidArgument, message)
        })
    }
}

/// The narrowest pitch that a vendor's copies refuse.
pub const PITCH_LIMIT: usize = c_int::MAX as usize;

/// Gives `Unsupported` if the copy steps by a pitch that the vendors refuse.
pub(super) fn check_pitches(copy: &PitchedCopy) -> Outcome<()> {
    if copy.extent[1..] != [1, 1] && copy.dst_pitch[0].max(copy.src_pitch[0]) >= PITCH_LIMIT {
        return Err(Status::unsupported("pitches of 2 GiB and more"));
    }
    Ok(())
}

/// One side of a pitched copy, as both vendors describe it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PitchedShape {
    /// Bytes from one row to the next.
    pub row_pitch: usize,
    /// Rows from one plane to the next.
    pub plane_rows: usize,
}

impl PitchedShape {
    /// The shape of an array with these pitches. A pitch that `extent` never steps by may hold
    /// anything, which the vendors would refuse, so it is replaced.
    pub fn new([row_pitch, plane_pitch]: [usize; 2], extent: [usize; 3]) -> Self {
        match extent {
            [width, 1, 1] => Self { row_pitch: width, plane_rows: 1 },
            [_, rows, 1] => Self { row_pitch, plane_rows: rows },
            _ => Self { row_pitch, plane_rows: plane_pitch / row_pitch.max(1) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::PitchedShape;

    #[test]
    fn unused_pitches_are_replaced() {
        let shape = |row_pitch, plane_rows| PitchedShape { row_pitch, plane_rows };
        assert_eq!(PitchedShape::new([0, 0], [40, 1, 1]), shape(40, 1));
        assert_eq!(PitchedShape::new([64, 0], [40, 3, 1]), shape(64, 3));
        assert_eq!(PitchedShape::new([64, 640], [40, 3, 2]), shape(64, 10));
    }
}

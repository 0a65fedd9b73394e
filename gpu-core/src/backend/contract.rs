//! The trait that every back end implements.

use std::sync::Arc;

use super::{
    Annotation, CachePreference, CompileOptions, Compiler, DeviceInfo, DevicePtr, EventHandle,
    EventKind, GraphHandle, GraphNode, KernelAttributes, KernelHandle, LaunchRequest, MemcpyKind,
    MemoryInfo, MemoryType, ModuleHandle, Outcome, PitchedCopy, Place, Priority, Status,
    StreamHandle, VendorStatus,
};

/// One opened device of one vendor. Library code is generic over this trait.
///
/// Programs do not call these methods: they use `Device`, or the `device_*` functions that are
/// generated from the trait. A back end is never handed an ordinal past its count, nor 0 bytes.
///
/// # Errors
/// Every method returns a [`Status`] when its vendor call fails, and never panics. A failure that
/// kills the device is marked [`fatal`](Status::fatal); any other is returned once and forgotten.
/// A call that fails to enqueue has enqueued nothing.
///
/// # Safety
/// The safe layer is sound only if an implementation does what each method says, and:
/// - each call reaches its own device from any thread, whatever the thread had bound;
/// - the work of one stream runs in order, and never waits for another stream's unless told to;
/// - a wait or a query reports success only when the work is finished and its writes are visible;
/// - allocations are aligned to 256 bytes, and live ones never overlap;
/// - one whose [`backend`](DeviceInfo::backend) is `cuda` or `hip` has that vendor's own handles,
///   addresses and ordinals, since foreign libraries are given them.
///
/// The caller of an `unsafe` method promises that each handle is live and came from this value,
/// besides what the method asks.
#[gpu_macros::backend]
pub unsafe trait GpuBackend: Sized + Send + Sync + 'static {
    /// Loads and starts the driver. It may be called any number of times.
    ///
    /// # Errors
    /// [`NoDriver`](crate::ErrorKind::NoDriver) if it is not installed,
    /// [`NoDevice`](crate::ErrorKind::NoDevice) if it shows no device, and another kind if it is
    /// there but broken.
    #[device(device_init, via = registry::init)]
    fn init() -> Outcome<()>;

    /// The number of devices that this process can see. It starts the driver if need be.
    #[device(device_get_count, via = registry::count)]
    fn count() -> Outcome<usize>;

    /// The properties of a device, without opening it.
    #[device(device_info, via = registry::describe)]
    fn describe(ordinal: usize) -> Outcome<DeviceInfo>;

    /// Opens a device, and creates nothing on it until a call needs to. The `device_bind` form
    /// also makes it current on this thread, for foreign libraries.
    #[device(device_bind, via = raw::bind)]
    fn open(ordinal: usize) -> Outcome<Self>;

    /// The properties of this device.
    fn info(&self) -> Outcome<DeviceInfo>;

    /// Makes the device current on this thread, for foreign libraries.
    fn bind(&self) -> Outcome<()> {
        Ok(())
    }

    /// Allocates device memory, and leaves it uninitialised.
    #[device(device_malloc, via = raw::malloc)]
    fn malloc(&self, bytes: usize) -> Outcome<DevicePtr>;

    /// Allocates pinned host memory, and leaves it uninitialised. Kernels reach it at the same
    /// address, and it stays readable after a fault.
    #[device(device_malloc_host, via = raw::malloc_host)]
    fn malloc_host(&self, bytes: usize) -> Outcome<DevicePtr>;

    /// Allocates memory that migrates between host and device, and leaves it uninitialised.
    #[device(device_malloc_managed, via = raw::malloc_managed)]
    fn malloc_managed(&self, bytes: usize) -> Outcome<DevicePtr> {
        let _ = bytes;
        Err(Status::unsupported("managed memory"))
    }

    /// Frees device, pinned or managed memory.
    ///
    /// # Safety
    /// - `ptr` is the start of an allocation of this device, and has not been freed yet.
    /// - Nothing uses the memory any more: no queued work, no graph that will be launched again,
    ///   and no reference on the host.
    #[device(device_free, waits, via = raw::free)]
    unsafe fn free(&self, ptr: DevicePtr) -> Outcome<()>;

    /// Copies bytes, and is done on return.
    ///
    /// # Safety
    /// - `src` and `dst` each point to `bytes` bytes of live memory, on the side that `kind` says.
    /// - The two ranges do not overlap.
    /// - During the call nothing else writes either range, or reads `dst`.
    #[device(device_memcpy, waits)]
    unsafe fn memcpy(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        kind: MemcpyKind,
    ) -> Outcome<()>;

    /// Sets bytes of device, pinned or managed memory, and is done on return.
    ///
    /// # Safety
    /// - `dst` points to `bytes` bytes of live device, pinned or managed memory.
    /// - During the call nothing else reads or writes them.
    #[device(device_memset, waits)]
    unsafe fn memset(&self, dst: DevicePtr, value: u8, bytes: usize) -> Outcome<()>;

    /// Waits for the work of every stream of the device.
    #[device(device_synchronize, via = raw::synchronize)]
    fn sync(&self) -> Outcome<()>;

    /// Returns the fault that has killed the device, if there is one, without waiting.
    fn poll_fault(&self) -> Outcome<()>;

    /// The kind of memory behind any address, inside an allocation or not.
    #[device(device_memory_type)]
    fn memory_type(&self, ptr: DevicePtr) -> Outcome<MemoryType>;

    /// The device's free and total memory, as its driver sees them.
    #[device(device_memory_info, via = raw::memory_info)]
    fn memory_info(&self) -> Outcome<MemoryInfo>;

    /// Destroys all that the process has on the device, and any fault that allows it. The `device_reset`
    /// form refuses while any allocation, stream, event, module or graph of the device is alive.
    ///
    /// # Safety
    /// - No memory, stream, event or module that any library created on the device is used again.
    /// - No other thread uses the device during the call.
    #[device(device_reset, via = raw::reset)]
    unsafe fn reset(&self) -> Outcome<()> {
        Err(Status::unsupported("a reset"))
    }

    /// Turns the status of a user's own vendor call into a result.
    ///
    /// ```
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// // These numbers stand for what calls of your own into CUDA's runtime returned.
    /// device_check(&device, VendorStatus::Runtime(0))?;
    /// assert!(device_check(&device, VendorStatus::Runtime(1)).is_err());
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    #[device(device_check)]
    fn check(&self, status: VendorStatus) -> Outcome<()> {
        match status {
            VendorStatus::Driver(0) | VendorStatus::Runtime(0) => Ok(()),
            VendorStatus::Driver(code) | VendorStatus::Runtime(code) => {
                let failure = Status::new(crate::ErrorKind::Driver, "a vendor call failed");
                Err(failure.with_vendor_code("unknown status", code))
            }
        }
    }

    /// Creates a stream that never synchronises with the vendor's null stream.
    fn stream_create(&self, priority: Priority) -> Outcome<StreamHandle>;

    /// Destroys a stream.
    ///
    /// # Safety
    /// - `stream` came from this device, and has not been destroyed. It is not used again.
    /// - The stream is idle, or the device is dead.
    unsafe fn stream_destroy(&self, stream: StreamHandle) -> Outcome<()>;

    /// Waits for the stream's work so far.
    ///
    /// # Safety
    /// `stream` came from this device, and has not been destroyed.
    unsafe fn stream_sync(&self, stream: StreamHandle) -> Outcome<()>;

    /// Whether the stream's work so far is finished, without waiting.
    ///
    /// # Safety
    /// `stream` came from this device, and has not been destroyed.
    unsafe fn stream_query(&self, stream: StreamHandle) -> Outcome<bool>;

    /// Makes the stream's later work wait for the event as it is recorded now. Recording the event
    /// again, or destroying it, does not change that wait.
    ///
    /// # Safety
    /// - `stream` came from this device, and has not been destroyed.
    /// - `event` has not been destroyed. It may come from any device of this type.
    unsafe fn stream_wait_event(&self, stream: StreamHandle, event: EventHandle) -> Outcome<()>;

    /// Queues a store of `value` to pinned memory.
    ///
    /// # Safety
    /// - `stream` came from this device, and has not been destroyed.
    /// - `dst` is pinned memory that is aligned to 8 bytes, and stays valid until the store is
    ///   done.
    unsafe fn stream_write(&self, stream: StreamHandle, dst: DevicePtr, value: u64) -> Outcome<()> {
        let _ = (stream, dst, value);
        Err(Status::unsupported("stores from a stream"))
    }

    /// Queues a copy on a stream. With plain host memory, the call may wait for the stream.
    ///
    /// # Safety
    /// - `src` and `dst` each point to `bytes` bytes of live memory, on the side that `kind` says.
    /// - The two ranges do not overlap.
    /// - The copy may run after the call has returned. Until it is done both ranges stay valid, and
    ///   nothing else writes either or reads `dst`.
    #[device(device_memcpy_async)]
    unsafe fn memcpy_async(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        kind: MemcpyKind,
        stream: StreamHandle,
    ) -> Outcome<()>;

    /// Queues a copy between pitched arrays. The layer above copies row by row if there is none.
    ///
    /// # Safety
    /// - Every row of the source and of the destination is live memory, and the two do not overlap.
    /// - Until the copy is done the rows stay valid, and nothing else writes any of them or reads
    ///   the destination's.
    /// - `stream` came from this device, and has not been destroyed.
    unsafe fn memcpy_pitched_async(&self, copy: &PitchedCopy, stream: StreamHandle) -> Outcome<()> {
        let _ = (copy, stream);
        Err(Status::unsupported("pitched copies"))
    }

    /// Queues a copy into this device's memory from that of device `peer`. The layer above goes
    /// through the host if there is none.
    ///
    /// # Safety
    /// - `dst` points to `bytes` bytes of this device's memory, and `src` to as many of `peer`'s.
    ///   They do not overlap.
    /// - Until the copy is done both ranges stay valid, and nothing else writes either or reads
    ///   `dst`.
    /// - `stream` came from this device, and has not been destroyed.
    unsafe fn memcpy_peer_async(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        peer: usize,
        bytes: usize,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let _ = (dst, src, peer, bytes, stream);
        Err(Status::unsupported("peer copies"))
    }

    /// Queues a fill of device, pinned or managed memory with one byte.
    ///
    /// # Safety
    /// - `dst` points to `bytes` bytes of live device, pinned or managed memory.
    /// - The fill may run after the call has returned. Until it is done the range stays valid, and
    ///   nothing else reads or writes it.
    #[device(device_memset_async)]
    unsafe fn memset_async(
        &self,
        dst: DevicePtr,
        value: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Outcome<()>;

    /// Queues a fill with `count` 32-bit words.
    ///
    /// # Safety
    /// - `dst` is aligned to 4 bytes, and points to `count` words of live memory.
    /// - Until the fill is done the range stays valid, and nothing else reads or writes it.
    /// - `stream` came from this device, and has not been destroyed.
    unsafe fn memset32_async(
        &self,
        dst: DevicePtr,
        value: u32,
        count: usize,
        stream: StreamHandle,
    ) -> Outcome<()>;

    /// Queues a move of managed memory to the host or to the device.
    ///
    /// # Safety
    /// `ptr` points to `bytes` bytes of managed memory, which is not freed until the move is done.
    #[device(device_mem_prefetch_async)]
    unsafe fn mem_prefetch_async(
        &self,
        ptr: DevicePtr,
        bytes: usize,
        to: Place,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let _ = (ptr, bytes, to, stream);
        Err(Status::unsupported("managed memory"))
    }

    /// Whether this device's kernels could reach the memory of device `peer`.
    fn can_access_peer(&self, peer: usize) -> Outcome<bool> {
        let _ = peer;
        Ok(false)
    }

    /// Lets this device's kernels reach the memory of device `peer`. A second call succeeds too.
    fn enable_peer_access(&self, peer: usize) -> Outcome<()> {
        let _ = peer;
        Err(Status::unsupported("peer access"))
    }

    /// Creates an event.
    fn event_create(&self, kind: EventKind) -> Outcome<EventHandle>;

    /// Destroys an event, without waiting for it.
    ///
    /// # Safety
    /// `event` came from this device, and has not been destroyed. It is not used again.
    unsafe fn event_destroy(&self, event: EventHandle) -> Outcome<()>;

    /// Makes the event stand for the stream's work so far, in place of what it stood for. Other
    /// threads may be waiting for the event or querying it.
    ///
    /// # Safety
    /// `event` and `stream` came from this device, and have not been destroyed.
    unsafe fn event_record(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()>;

    /// Waits for a recorded event.
    ///
    /// # Safety
    /// `event` came from this device, and has not been destroyed.
    unsafe fn event_sync(&self, event: EventHandle) -> Outcome<()>;

    /// Whether a recorded event's work is finished, without waiting.
    ///
    /// # Safety
    /// `event` came from this device, and has not been destroyed.
    unsafe fn event_query(&self, event: EventHandle) -> Outcome<bool>;

    /// Seconds on the device from `start` to `end`; negative if `end` came first.
    ///
    /// # Safety
    /// - `start` and `end` came from this device, and have not been destroyed.
    /// - Both are [`Timing`](EventKind::Timing) events, whose work is finished.
    unsafe fn event_elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<f64>;

    /// The compiler for this device's [`architecture`](DeviceInfo::architecture).
    fn compiler(&self) -> Arc<dyn Compiler>;

    /// Loads a binary, or intermediate code such as PTX, to which `options` then apply. It runs
    /// none of the code, static constructors included, before the first launch.
    ///
    /// # Safety
    /// `image` is what a compiler of this family wrote. It need not end in a NUL.
    unsafe fn module_load(&self, image: &[u8], options: &CompileOptions) -> Outcome<ModuleHandle>;

    /// Unloads a module, and its kernels and symbols with it.
    ///
    /// # Safety
    /// - `module` came from this device, and has not been unloaded.
    /// - No queued work and no graph uses the module, and its kernels and symbols are not used
    ///   again.
    unsafe fn module_unload(&self, module: ModuleHandle) -> Outcome<()>;

    /// Finds a kernel by its name in the binary.
    ///
    /// # Safety
    /// `module` came from this device, and has not been unloaded.
    unsafe fn module_kernel(&self, module: ModuleHandle, name: &str) -> Outcome<KernelHandle>;

    /// Finds a variable by its name in the binary, and gives its address and size. Each load has
    /// its own variables. The address serves this trait's copies and fills, but not kernels.
    ///
    /// # Safety
    /// `module` came from this device, and has not been unloaded.
    unsafe fn module_symbol(&self, module: ModuleHandle, name: &str)
    -> Outcome<(DevicePtr, usize)>;

    /// The resources of a kernel.
    ///
    /// # Safety
    /// `kernel` came from this device, and its module has not been unloaded.
    unsafe fn kernel_attributes(&self, kernel: KernelHandle) -> Outcome<KernelAttributes>;

    /// How many blocks of this size, with this much dynamic shared memory, fit one multiprocessor.
    ///
    /// # Safety
    /// `kernel` came from this device, and its module has not been unloaded.
    unsafe fn kernel_occupancy(
        &self,
        kernel: KernelHandle,
        block_threads: u32,
        shared_bytes: usize,
    ) -> Outcome<u32>;

    /// Opts the kernel in to `shared_bytes` of dynamic shared memory. The amount only ever rises.
    ///
    /// # Safety
    /// `kernel` came from this device, and its module has not been unloaded.
    unsafe fn kernel_allow_shared(&self, kernel: KernelHandle, shared_bytes: usize) -> Outcome<()> {
        let _ = (kernel, shared_bytes);
        Ok(())
    }

    /// Sets the kernel's cache preference.
    ///
    /// # Safety
    /// `kernel` came from this device, and its module has not been unloaded.
    unsafe fn kernel_prefer(&self, kernel: KernelHandle, cache: CachePreference) -> Outcome<()> {
        let _ = (kernel, cache);
        Ok(())
    }

    /// Queues a kernel. It copies the arguments' values before it returns.
    ///
    /// # Safety
    /// - The kernel and `stream` are live, and came from this device.
    /// - The arguments have the types that the kernel declares, and the memory behind them stays
    ///   valid until the kernel has finished.
    /// - The kernel stays within that memory, reads nothing uninitialised, and has no data race,
    ///   among its own threads or with other work.
    unsafe fn launch(&self, request: &LaunchRequest<'_>, stream: StreamHandle) -> Outcome<()>;

    /// Builds a graph that runs `nodes`, of which there is at least one, one after another. The
    /// layer above queues them one by one if there are no graphs.
    ///
    /// # Safety
    /// - Each node's kernel is loaded on this device, and its arguments have the types that it
    ///   declares.
    /// - The ranges of each copy and fill are valid, and those of a copy do not overlap.
    unsafe fn graph_create(&self, nodes: &[GraphNode<'_>]) -> Outcome<GraphHandle> {
        let _ = nodes;
        Err(Status::unsupported("graphs"))
    }

    /// Gives node `index` new arguments. Launches of the graph that are already queued keep the
    /// old ones. After `Unsupported`, the layer above builds a new graph in place of this one.
    ///
    /// # Safety
    /// - `graph` came from this device, and has not been destroyed. No other thread is using the
    ///   graph.
    /// - Node `index` launches the same kernel as `request`, whose arguments have the types that it
    ///   declares.
    unsafe fn graph_update(
        &self,
        graph: GraphHandle,
        index: usize,
        request: &LaunchRequest<'_>,
    ) -> Outcome<()> {
        let _ = (graph, index, request);
        Err(Status::unsupported("graphs"))
    }

    /// Queues a graph.
    ///
    /// # Safety
    /// - `graph` and `stream` came from this device, and have not been destroyed. No other thread
    ///   is using the graph.
    /// - The kernels and the memory of every node stay valid until this launch has finished.
    /// - Each kernel stays within that memory, and no node has a data race with itself or with
    ///   other work.
    unsafe fn graph_launch(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        let _ = (graph, stream);
        Err(Status::unsupported("graphs"))
    }

    /// Destroys a graph.
    ///
    /// # Safety
    /// - `graph` came from this device, and has not been destroyed. It is not used again.
    /// - Its launches have finished.
    unsafe fn graph_destroy(&self, graph: GraphHandle) -> Outcome<()> {
        let _ = graph;
        Err(Status::unsupported("graphs"))
    }

    /// Passes a note to the vendor's profiler, if its library is present.
    fn annotate(&self, note: Annotation<'_>) -> Outcome<()> {
        let _ = note;
        Ok(())
    }

    /// As [`graph_update`](Self::graph_update), and a launch may get another grid, block and amount
    /// of shared memory. A copy or a fill may change in every way.
    ///
    /// # Safety
    /// - `graph` came from this device, and has not been destroyed. No other thread is using the
    ///   graph.
    /// - Node `index` is of the same kind as `node`.
    /// - A launch keeps its kernel, and its arguments have the types that it declares. The ranges
    ///   of a copy or a fill are valid, and those of a copy do not overlap.
    unsafe fn graph_replace(
        &self,
        graph: GraphHandle,
        index: usize,
        node: &GraphNode<'_>,
    ) -> Outcome<()> {
        let _ = (graph, index, node);
        Err(Status::unsupported("replacing a graph's nodes"))
    }

    /// As [`graph_create`](Self::graph_create), for a graph that the device repeats. The layer above
    /// waits for the flag after each round if there are no such graphs.
    ///
    /// # Safety
    /// - Each node's kernel is loaded on this device, and its arguments have the types that it
    ///   declares.
    /// - The ranges of each copy and fill are valid, and those of a copy do not overlap.
    /// - [`done`](super::GraphLoop::done) is a byte of device memory, which no node after `decided_by`
    ///   writes. [`rounds`](super::GraphLoop::rounds) is a `u64` of device memory, which no node uses.
    unsafe fn graph_create_loop(
        &self,
        nodes: &[GraphNode<'_>],
        repetition: &crate::backend::GraphLoop,
    ) -> Outcome<GraphHandle> {
        let _ = (nodes, repetition);
        Err(Status::unsupported("loops in graphs"))
    }

    /// As [`graph_update`](Self::graph_update), for the addresses and the most rounds of a loop.
    ///
    /// # Safety
    /// - `graph` came from this device, and has not been destroyed. No other thread is using the
    ///   graph.
    /// - It is a loop with the same `decided_by`.
    /// - `done` is a byte of device memory, and `rounds` a `u64` of it that no node uses.
    unsafe fn graph_update_loop(
        &self,
        graph: GraphHandle,
        repetition: &crate::backend::GraphLoop,
    ) -> Outcome<()> {
        let _ = (graph, repetition);
        Err(Status::unsupported("loops in graphs"))
    }

    // From here on, types have their whole paths, which `forward_calls!` carries into other crates.

    /// As [`launch`](Self::launch), with all the blocks resident at once, whatever other streams run.
    ///
    /// # Safety
    /// - The kernel and `stream` are live, and came from this device.
    /// - The arguments have the types that the kernel declares, and the memory behind them stays
    ///   valid until the kernel has finished.
    /// - The kernel stays within that memory, reads nothing uninitialised, and has no data race,
    ///   among its own threads or with other work.
    /// - The grid has no more blocks than [`kernel_resident_blocks`](Self::kernel_resident_blocks)
    ///   allows.
    unsafe fn launch_cooperative(
        &self,
        request: &LaunchRequest<'_>,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let _ = (request, stream);
        Err(Status::unsupported("grid-wide synchronisation"))
    }

    /// The most blocks of this size that a cooperative launch may have.
    ///
    /// # Safety
    /// `kernel` came from this device, and its module has not been unloaded.
    unsafe fn kernel_resident_blocks(
        &self,
        kernel: KernelHandle,
        block_threads: u32,
        shared_bytes: usize,
    ) -> Outcome<u32> {
        // SAFETY: passed on to the caller.
        let each = unsafe { self.kernel_occupancy(kernel, block_threads, shared_bytes) }?;
        Ok(each.saturating_mul(self.info()?.multiprocessors))
    }

    /// The texture hardware of a device that [has some](DeviceInfo::has_texture_units).
    fn texture_units(&self) -> Outcome<std::sync::Arc<dyn crate::backend::TextureUnits>> {
        Err(Status::unsupported("textures"))
    }

    /// One number about the device. A back end is asked only for those that its
    /// [`DeviceInfo`] lacks.
    #[device(device_get_attribute, via = raw::attribute)]
    fn attribute(&self, attribute: crate::backend::DeviceAttribute) -> Outcome<usize> {
        Err(Status::unsupported(&format!("the attribute {attribute:?}")))
    }

    /// Queues a fill of `extent[1]` rows of `extent[0]` bytes. The layer above fills row by row if
    /// there is none.
    ///
    /// # Safety
    /// - Every row, at `pitch` bytes from the one before, is live memory.
    /// - Until the fill is done the rows stay valid, and nothing else reads or writes them.
    /// - `stream` came from this device, and has not been destroyed.
    unsafe fn memset_pitched_async(
        &self,
        dst: DevicePtr,
        pitch: usize,
        value: u8,
        extent: [usize; 2],
        stream: StreamHandle,
    ) -> Outcome<()> {
        let _ = (dst, pitch, value, extent, stream);
        Err(Status::unsupported("pitched fills"))
    }

    /// Pins the caller's own memory, so that copies of it need not wait and kernels can reach it.
    ///
    /// # Safety
    /// `ptr` points to `bytes` bytes of writable host memory, which stays allocated until it is
    /// unregistered.
    #[device(device_host_register)]
    unsafe fn host_register(&self, ptr: DevicePtr, bytes: usize) -> Outcome<()> {
        let _ = (ptr, bytes);
        Err(Status::unsupported("registering host memory"))
    }

    /// Unpins the registered range that starts at `ptr`.
    ///
    /// # Safety
    /// No device uses the range any more, whether in queued work or in a graph that will be
    /// launched again.
    #[device(device_host_unregister, waits)]
    unsafe fn host_unregister(&self, ptr: DevicePtr) -> Outcome<()> {
        let _ = ptr;
        Err(Status::unsupported("registering host memory"))
    }

    /// The address at which kernels reach a byte of pinned or registered memory.
    #[device(device_host_get_device_pointer)]
    fn host_device_pointer(&self, ptr: DevicePtr) -> Outcome<DevicePtr> {
        match self.memory_type(ptr)? {
            MemoryType::Host => Ok(ptr),
            _ => Err(Status::new(crate::ErrorKind::InvalidArgument, "the memory is not pinned")),
        }
    }

    /// Gives a hint about managed memory, which a device may ignore.
    ///
    /// # Safety
    /// `ptr` points to `bytes` bytes of managed memory that has not been freed.
    #[device(device_mem_advise)]
    unsafe fn mem_advise(
        &self,
        ptr: DevicePtr,
        bytes: usize,
        advice: crate::backend::Advice,
    ) -> Outcome<()> {
        let _ = (ptr, bytes, advice);
        Ok(())
    }

    /// Queues a check that reads the device's memory from the host, for a device whose memory is
    /// the host's. Each finding goes to [`report_finding`](crate::backend::report_finding), with
    /// the line that last wrote its address if the back end knows that. The layer above waits for
    /// the stream and checks in another way if there is no such call.
    ///
    /// # Safety
    /// `stream` came from this device, and has not been destroyed.
    unsafe fn stream_inspect(
        &self,
        stream: StreamHandle,
        inspection: &crate::backend::Inspection,
    ) -> Outcome<()> {
        let _ = (stream, inspection);
        Err(Status::unsupported("checks from a stream"))
    }

    /// Each stream that is running a launch, with that launch's [`tag`](crate::backend::LaunchRequest::tag).
    /// It must not wait for any work, nor for a thread that does. The layer above asks which kernels
    /// have announced themselves if there is no such call.
    fn running_launches(&self) -> Outcome<Vec<(StreamHandle, u64)>> {
        Err(Status::unsupported("telling which launches it is running"))
    }

    /// Tells a [strict](DeviceInfo::is_strict) back end that, from this point of the stream on,
    /// foreign code may have written the range, which is then no longer unwritten memory.
    ///
    /// # Safety
    /// - `stream` came from this device, and has not been destroyed.
    /// - The range is valid until the stream has reached this point.
    unsafe fn stream_lend(
        &self,
        stream: StreamHandle,
        ptr: DevicePtr,
        bytes: usize,
    ) -> Outcome<()> {
        let _ = (stream, ptr, bytes);
        Ok(())
    }
}

//! The CPU's implementation of the back-end trait.

use std::fmt;
use std::sync::{Arc, Mutex};

use gpu_core::backend::{
    CompileOptions, Compiler, DeviceAttribute, DeviceInfo, DevicePtr, EventHandle, EventKind,
    Inspection, KernelAttributes, KernelHandle, LaunchRequest, MemcpyKind, MemoryInfo, MemoryType,
    ModuleHandle, Outcome, PitchedCopy, Place, Priority, Status, StreamHandle,
};
use gpu_core::{ErrorKind, GpuBackend};

use crate::builder::{HostBuilder, Settings};
use crate::context::Context;
use crate::event::Event;
use crate::memory::{Transfer, registry};
use crate::module::{Kernel, Module};
use crate::run::{MAX_SHARED_BYTES, QueuedLaunch, resident};
use crate::stream::{Operation, Stream};
use crate::strict::order;
use crate::sync::lock;

/// The CPU as a device: asynchronous streams, and CUDA kernels on all cores.
///
/// It needs a C++ compiler to compile kernels: `CXX`, or else `c++`.
pub struct Host {
    settings: Settings,
    context: Mutex<Arc<Context>>,
}

impl Host {
    /// The size of each of a kernel's parameters, for tests that give the CPU graphs.
    ///
    /// # Safety
    /// The handle is a live one of a `Host`.
    #[doc(hidden)]
    pub unsafe fn argument_sizes(kernel: KernelHandle) -> Vec<usize> {
        // SAFETY: a live kernel's handle points into its module.
        let kernel = unsafe { &*kernel.as_raw::<Kernel>() };
        kernel.image.arguments.iter().map(|place| place.len()).collect()
    }

    /// Starts the settings of a device, such as its warp size or strict mode.
    pub fn builder() -> HostBuilder {
        HostBuilder::default()
    }

    pub(crate) fn new(settings: Settings) -> Self {
        if settings.target.checks_accesses() {
            order::keep();
        }
        Self { settings, context: Mutex::new(Context::new(settings)) }
    }

    fn context(&self) -> Arc<Context> {
        Arc::clone(&lock(&self.context))
    }

    fn live_context(&self) -> Outcome<Arc<Context>> {
        let context = self.context();
        context.check_alive()?;
        Ok(context)
    }

    fn is_strict(&self) -> bool {
        self.settings.target.checks_accesses()
    }

    /// # Safety
    /// The stream is live, and the transfer's ranges stay valid until it is done.
    unsafe fn queue(&self, transfer: Outcome<Transfer>, stream: StreamHandle) -> Outcome<()> {
        self.poll_fault()?;
        // SAFETY: the caller promises it.
        unsafe { Stream::from_handle(stream) }.push(Operation::Transfer(transfer?))
    }

    fn check_peer(&self, peer: usize) -> Outcome<()> {
        self.poll_fault()?;
        let devices = self.settings.devices;
        if peer >= devices {
            let message = format!("there is no device {peer}: the CPU shows {devices}");
            return Err(Status::new(ErrorKind::InvalidArgument, message));
        }
        Ok(())
    }
}

/// Passes on the answer to a query, which if it is yes orders later launches behind `point`.
fn learn(is_reached: bool, point: impl Into<order::Point>) -> bool {
    if is_reached {
        order::note(|order| order.host_knows(point));
    }
    is_reached
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Host({}, {})", self.settings.ordinal, self.settings.target)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.context().close();
    }
}

// SAFETY: a device is plain memory and threads, reachable from anywhere. Each stream has a thread
// of its own that runs its queue in order and publishes its progress with release ordering, and
// allocations come from the global allocator, aligned to 256 bytes.
unsafe impl GpuBackend for Host {
    fn init() -> Outcome<()> {
        Self::count().map(drop)
    }

    fn count() -> Outcome<usize> {
        Ok(Self::builder().settings(0)?.devices)
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        Ok(Self::builder().settings(ordinal)?.describe())
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        Self::builder().settings(ordinal).map(Self::new)
    }

    fn info(&self) -> Outcome<DeviceInfo> {
        Ok(self.settings.describe())
    }

    fn malloc(&self, bytes: usize) -> Outcome<DevicePtr> {
        self.live_context()?.heap.allocate(bytes, MemoryType::Device)
    }

    fn malloc_host(&self, bytes: usize) -> Outcome<DevicePtr> {
        self.live_context()?.heap.allocate(bytes, MemoryType::Host)
    }

    fn malloc_managed(&self, bytes: usize) -> Outcome<DevicePtr> {
        self.live_context()?.heap.allocate(bytes, MemoryType::Managed)
    }

    unsafe fn free(&self, ptr: DevicePtr) -> Outcome<()> {
        self.context().free(ptr)
    }

    unsafe fn memcpy(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        kind: MemcpyKind,
    ) -> Outcome<()> {
        self.poll_fault()?;
        Transfer::copy(dst, src, bytes, kind, self.is_strict()).map(Transfer::run)
    }

    unsafe fn memset(&self, dst: DevicePtr, value: u8, bytes: usize) -> Outcome<()> {
        self.poll_fault()?;
        Transfer::fill(dst, [value; 4], bytes, self.is_strict()).map(Transfer::run)
    }

    fn sync(&self) -> Outcome<()> {
        self.context().synchronize()
    }

    fn poll_fault(&self) -> Outcome<()> {
        lock(&self.context).check_alive()
    }

    fn memory_type(&self, ptr: DevicePtr) -> Outcome<MemoryType> {
        self.poll_fault()?;
        Ok(registry::memory_type(ptr.address()))
    }

    fn memory_info(&self) -> Outcome<MemoryInfo> {
        Ok(self.live_context()?.heap.info())
    }

    unsafe fn reset(&self) -> Outcome<()> {
        let old = std::mem::replace(&mut *lock(&self.context), Context::new(self.settings));
        old.kill(Status::new(ErrorKind::InvalidArgument, "the device was reset"));
        old.close();
        Ok(())
    }

    fn stream_create(&self, _priority: Priority) -> Outcome<StreamHandle> {
        self.context().create_stream()
    }

    unsafe fn stream_destroy(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the handle is live.
        let stream = unsafe { Stream::from_handle(stream) };
        self.context().destroy_stream(&stream);
        Ok(())
    }

    unsafe fn stream_sync(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the handle is live.
        unsafe { Stream::from_handle(stream) }.mark().wait()?;
        order::note(|order| order.host_knows(stream));
        self.poll_fault()
    }

    unsafe fn stream_query(&self, stream: StreamHandle) -> Outcome<bool> {
        self.poll_fault()?;
        // SAFETY: the handle is live.
        Ok(learn(unsafe { Stream::from_handle(stream) }.mark().is_reached(), stream))
    }

    unsafe fn stream_wait_event(&self, stream: StreamHandle, event: EventHandle) -> Outcome<()> {
        order::note(|order| order.stream_waits(stream, event));
        // SAFETY: both handles are live.
        let (stream, event) = unsafe { (Stream::from_handle(stream), Event::from_handle(event)) };
        match event.mark() {
            Some(mark) if !mark.is_reached() => stream.push(Operation::Wait(mark)),
            _ => self.poll_fault(),
        }
    }

    unsafe fn stream_write(&self, stream: StreamHandle, dst: DevicePtr, value: u64) -> Outcome<()> {
        // SAFETY: the trait's contract is the same.
        unsafe { self.queue(Ok(Transfer::Store { dst, value }), stream) }
    }

    unsafe fn stream_inspect(&self, stream: StreamHandle, inspection: &Inspection) -> Outcome<()> {
        self.poll_fault()?;
        // SAFETY: the handle is live.
        unsafe { Stream::from_handle(stream) }.push(Operation::Inspect(inspection.clone()))
    }

    unsafe fn stream_lend(
        &self,
        stream: StreamHandle,
        ptr: DevicePtr,
        bytes: usize,
    ) -> Outcome<()> {
        // SAFETY: the handle is live, and the transfer touches no memory but strict mode's.
        unsafe { self.queue(Transfer::lend(ptr, bytes), stream) }
    }

    unsafe fn memcpy_async(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        kind: MemcpyKind,
        stream: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the trait's contract is the same.
        unsafe { self.queue(Transfer::copy(dst, src, bytes, kind, self.is_strict()), stream) }
    }

    unsafe fn memcpy_pitched_async(&self, copy: &PitchedCopy, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the trait's contract is the same.
        unsafe { self.queue(Transfer::pitched(copy, self.is_strict()), stream) }
    }

    unsafe fn memcpy_peer_async(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        _peer: usize,
        bytes: usize,
        stream: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the trait's contract is the same, and all devices share one address space.
        unsafe { self.memcpy_async(dst, src, bytes, MemcpyKind::DeviceToDevice, stream) }
    }

    unsafe fn memset_async(
        &self,
        dst: DevicePtr,
        value: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the trait's contract is the same.
        unsafe { self.queue(Transfer::fill(dst, [value; 4], bytes, self.is_strict()), stream) }
    }

    unsafe fn memset32_async(
        &self,
        dst: DevicePtr,
        value: u32,
        count: usize,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let bytes = count.saturating_mul(size_of::<u32>());
        let fill = Transfer::fill(dst, value.to_ne_bytes(), bytes, self.is_strict());
        // SAFETY: the trait's contract is the same.
        unsafe { self.queue(fill, stream) }
    }

    unsafe fn mem_prefetch_async(
        &self,
        _ptr: DevicePtr,
        _bytes: usize,
        _to: Place,
        _stream: StreamHandle,
    ) -> Outcome<()> {
        // Host and device are one place.
        self.poll_fault()
    }

    fn can_access_peer(&self, peer: usize) -> Outcome<bool> {
        self.check_peer(peer)?;
        Ok(peer != self.settings.ordinal)
    }

    fn enable_peer_access(&self, peer: usize) -> Outcome<()> {
        self.check_peer(peer)
    }

    fn event_create(&self, kind: EventKind) -> Outcome<EventHandle> {
        Ok(self.live_context()?.add_event(Event::new(kind)))
    }

    unsafe fn event_destroy(&self, event: EventHandle) -> Outcome<()> {
        self.context().remove_event(event);
        Ok(())
    }

    unsafe fn event_record(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()> {
        self.poll_fault()?;
        // SAFETY: both handles are live.
        unsafe { Event::from_handle(event).record(&Stream::from_handle(stream)) }?;
        order::note(|order| order.record(event, stream));
        Ok(())
    }

    unsafe fn event_sync(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: the handle is live.
        unsafe { Event::from_handle(event) }.mark().map_or(Ok(()), |mark| mark.wait())?;
        order::note(|order| order.host_knows(event));
        self.poll_fault()
    }

    unsafe fn event_query(&self, event: EventHandle) -> Outcome<bool> {
        self.poll_fault()?;
        // SAFETY: the handle is live.
        let mark = unsafe { Event::from_handle(event) }.mark();
        Ok(learn(mark.is_none_or(|mark| mark.is_reached()), event))
    }

    unsafe fn event_elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<f64> {
        self.poll_fault()?;
        // SAFETY: both handles are live.
        unsafe { Event::from_handle(start).seconds_until(Event::from_handle(end)) }
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        crate::compiler()
    }

    unsafe fn module_load(&self, image: &[u8], _options: &CompileOptions) -> Outcome<ModuleHandle> {
        let context = self.live_context()?;
        Ok(context.add_module(Module::load(image, self.settings.target)?))
    }

    unsafe fn module_unload(&self, module: ModuleHandle) -> Outcome<()> {
        self.context().remove_module(module);
        Ok(())
    }

    unsafe fn module_kernel(&self, module: ModuleHandle, name: &str) -> Outcome<KernelHandle> {
        self.poll_fault()?;
        // SAFETY: a live module's handle points to it.
        let kernel = unsafe { &*module.as_raw::<Module>() }.kernel(name)?;
        Ok(KernelHandle::from_raw(std::ptr::from_ref(kernel).cast_mut()))
    }

    unsafe fn module_symbol(
        &self,
        module: ModuleHandle,
        name: &str,
    ) -> Outcome<(DevicePtr, usize)> {
        self.poll_fault()?;
        // SAFETY: a live module's handle points to it.
        unsafe { &*module.as_raw::<Module>() }.variable(name)
    }

    unsafe fn kernel_attributes(&self, kernel: KernelHandle) -> Outcome<KernelAttributes> {
        self.poll_fault()?;
        // SAFETY: a live kernel's handle points to it.
        Ok(unsafe { &*kernel.as_raw::<Kernel>() }.image.attributes)
    }

    unsafe fn kernel_occupancy(
        &self,
        kernel: KernelHandle,
        block_threads: u32,
        shared_bytes: usize,
    ) -> Outcome<u32> {
        // SAFETY: the handle is live.
        let attributes = unsafe { self.kernel_attributes(kernel) }?;
        let shared = shared_bytes.saturating_add(attributes.static_shared_bytes);
        // A core runs one block at a time.
        Ok(u32::from(
            block_threads <= attributes.max_threads_per_block && shared <= MAX_SHARED_BYTES,
        ))
    }

    unsafe fn launch(&self, request: &LaunchRequest<'_>, stream: StreamHandle) -> Outcome<()> {
        self.poll_fault()?;
        // SAFETY: the trait's contract is the same.
        unsafe {
            Stream::from_handle(stream).push(Operation::Launch(QueuedLaunch::new(request, stream)?))
        }
    }

    unsafe fn launch_cooperative(
        &self,
        request: &LaunchRequest<'_>,
        on: StreamHandle,
    ) -> Outcome<()> {
        self.poll_fault()?;
        // SAFETY: the trait's contract is the same.
        unsafe {
            let launch = QueuedLaunch::new(request, on)?.cooperative()?;
            Stream::from_handle(on).push(Operation::Launch(launch))
        }
    }

    unsafe fn kernel_resident_blocks(
        &self,
        kernel: KernelHandle,
        block_threads: u32,
        shared_bytes: usize,
    ) -> Outcome<u32> {
        // SAFETY: the handle is live.
        let fits = unsafe { self.kernel_occupancy(kernel, block_threads, shared_bytes) }? > 0;
        Ok(if fits { resident::most_blocks(block_threads) } else { 0 })
    }

    fn running_launches(&self) -> Outcome<Vec<(StreamHandle, u64)>> {
        Ok(self.context().running_launches())
    }

    fn attribute(&self, attribute: DeviceAttribute) -> Outcome<usize> {
        self.poll_fault()?;
        crate::builder::attribute(attribute)
    }

    unsafe fn host_register(&self, ptr: DevicePtr, bytes: usize) -> Outcome<()> {
        self.live_context()?.registered.add(ptr, bytes, self.settings.target)
    }

    unsafe fn host_unregister(&self, ptr: DevicePtr) -> Outcome<()> {
        self.context().registered.remove(ptr)
    }
}

//! `GpuBackend` for either vendor. "The caller's promise" is the one that the trait asks for.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Arc;

use gpu_core::backend::{
    Advice, Annotation, CachePreference, CompileOptions, Compiler, DeviceAttribute, DeviceInfo,
    DevicePtr, EventHandle, EventKind, GpuBackend, GraphHandle, GraphLoop, GraphNode,
    KernelAttributes, KernelHandle, LaunchRequest, MemcpyKind, MemoryInfo, MemoryType,
    ModuleHandle, Outcome, PitchedCopy, Place, Priority, Status, StreamHandle, TextureUnits,
    VendorStatus,
};

use super::graph::Chain;
use super::scope::{allow, c_name};
use super::vendor::check_pitches;
use super::{AlignedBinary, Vendor, VendorDevice};

/// The vendor's null stream, which serves the calls that have none. Ours never wait for it.
fn null_stream() -> StreamHandle {
    StreamHandle::from_raw(ptr::null_mut::<c_void>())
}

// SAFETY: every call enters its own device first, streams are non-blocking, and both vendors align
// allocations to 256 bytes or more.
unsafe impl<V: Vendor> GpuBackend for VendorDevice<V> {
    fn init() -> Outcome<()> {
        V::start().map(drop)
    }

    fn count() -> Outcome<usize> {
        Ok(V::start()?.count())
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        Self::new(ordinal)?.info()
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        Self::new(ordinal)
    }

    fn info(&self) -> Outcome<DeviceInfo> {
        let mut info = self.vendor.describe()?;
        info.supports_managed &= self.calls.malloc_managed.is_ok();
        info.event_waits_sleep = V::POLLS_EVENTS;
        Ok(info)
    }

    fn bind(&self) -> Outcome<()> {
        self.vendor.enter().map(drop)
    }

    fn malloc(&self, bytes: usize) -> Outcome<DevicePtr> {
        // SAFETY: the call writes one address.
        unsafe { self.allocate(|ptr| self.calls.malloc(ptr, bytes)) }
    }

    fn malloc_host(&self, bytes: usize) -> Outcome<DevicePtr> {
        let flags = V::NUMBERS.pinned_flags;
        // SAFETY: the call writes one address.
        unsafe { self.allocate(|ptr| self.calls.malloc_host(ptr, bytes, flags)) }
            .map(DevicePtr::from)
    }

    fn malloc_managed(&self, bytes: usize) -> Outcome<DevicePtr> {
        let flags = V::NUMBERS.managed_flags;
        // SAFETY: the call writes one address.
        unsafe { self.allocate(|ptr| self.calls.malloc_managed(ptr, bytes, flags)) }
    }

    unsafe fn free(&self, ptr: DevicePtr) -> Outcome<()> {
        V::released(self.entered(|| {
            V::check(match self.vendor.memory_type(ptr)? {
                // SAFETY: the caller's promise, and the memory is pinned.
                MemoryType::Host => unsafe { self.calls.free_host(ptr.into()) },
                // SAFETY: the caller's promise.
                _ => unsafe { self.calls.free(ptr) },
            })
        }))
    }

    // The vendors' "synchronous" copies and fills may return early, so these two queue and wait.
    unsafe fn memcpy(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        kind: MemcpyKind,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise holds until the wait is over.
        unsafe {
            self.memcpy_async(dst, src, bytes, kind, null_stream())?;
            self.stream_sync(null_stream())
        }
    }

    unsafe fn memset(&self, dst: DevicePtr, value: u8, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller's promise holds until the wait is over.
        unsafe {
            self.memset_async(dst, value, bytes, null_stream())?;
            self.stream_sync(null_stream())
        }
    }

    fn sync(&self) -> Outcome<()> {
        // SAFETY: the call takes nothing.
        self.call(|| unsafe { self.calls.device_sync() })
    }

    fn poll_fault(&self) -> Outcome<()> {
        if self.vendor.is_untouched() {
            return Ok(());
        }
        // SAFETY: the null stream is always live. A query of any stream shows a sticky fault.
        match unsafe { self.stream_query(null_stream()) } {
            Err(status) if status.is_fatal() => Err(status),
            _ => Ok(()),
        }
    }

    fn memory_type(&self, ptr: DevicePtr) -> Outcome<MemoryType> {
        if ptr.is_null() {
            return Ok(MemoryType::Unregistered);
        }
        self.entered(|| self.vendor.memory_type(ptr))
    }

    fn memory_info(&self) -> Outcome<MemoryInfo> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the call writes the two numbers.
        self.call(|| unsafe { self.calls.memory_info(&mut free, &mut total) })?;
        Ok(MemoryInfo::new(free, total))
    }

    unsafe fn reset(&self) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.vendor.reset() }?;
        self.images().clear();
        Ok(())
    }

    fn check(&self, status: VendorStatus) -> Outcome<()> {
        match status {
            VendorStatus::Driver(code) => V::check(code),
            VendorStatus::Runtime(0) => Ok(()),
            VendorStatus::Runtime(code) => Err(V::runtime_failure(code)),
            _ => Err(Status::unsupported("that kind of status")),
        }
    }

    fn stream_create(&self, priority: Priority) -> Outcome<StreamHandle> {
        let (mut lowest, mut highest) = (0, 0);
        if priority != Priority::Normal {
            // SAFETY: the call writes the two numbers.
            self.call(|| unsafe { self.calls.priority_range(&mut lowest, &mut highest) })?;
        }
        let rank = match priority {
            Priority::Low => lowest,
            Priority::High => highest,
            _ => 0,
        };
        let flags = V::NUMBERS.stream_non_blocking;
        // SAFETY: the call writes one handle.
        unsafe { self.output(|stream| self.calls.stream_create(stream, flags, rank)) }
    }

    unsafe fn stream_destroy(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.release(|| unsafe { self.calls.stream_destroy(stream) })
    }

    unsafe fn stream_sync(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.stream_sync(stream) })
    }

    unsafe fn stream_query(&self, stream: StreamHandle) -> Outcome<bool> {
        // SAFETY: the caller's promise.
        self.query(|| unsafe { self.calls.stream_query(stream) })
    }

    unsafe fn stream_wait_event(&self, stream: StreamHandle, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.stream_wait_event(stream, event, 0) })
    }

    unsafe fn stream_write(&self, stream: StreamHandle, dst: DevicePtr, value: u64) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.stream_write(stream, dst, value, 0) })
    }

    // Addresses are unified, so the driver knows the direction better than `kind` can.
    unsafe fn memcpy_async(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        _kind: MemcpyKind,
        stream: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.vendor.copy(dst, src, bytes, stream) })
    }

    unsafe fn memcpy_pitched_async(&self, copy: &PitchedCopy, stream: StreamHandle) -> Outcome<()> {
        check_pitches(copy)?;
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.vendor.copy_pitched(copy, stream) })
    }

    unsafe fn memcpy_peer_async(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        peer: usize,
        bytes: usize,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let peer = V::open(peer)?;
        // SAFETY: the caller's promise.
        self.entered(|| unsafe { self.vendor.copy_from_peer(dst, src, &peer, bytes, stream) })
    }

    unsafe fn memset_async(
        &self,
        dst: DevicePtr,
        value: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.memset_async(dst, value, bytes, stream) })
    }

    unsafe fn memset32_async(
        &self,
        dst: DevicePtr,
        value: u32,
        count: usize,
        stream: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.vendor.fill32(dst, value, count, stream) })
    }

    unsafe fn mem_prefetch_async(
        &self,
        ptr: DevicePtr,
        bytes: usize,
        to: Place,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let to = self.number_of(to);
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.prefetch_async(ptr, bytes, to, stream) })
    }

    fn can_access_peer(&self, peer: usize) -> Outcome<bool> {
        let peer = V::start()?.device(peer)?;
        // SAFETY: the call writes one number.
        let ask = || unsafe { V::output(|can| self.calls.can_access_peer(can, self.device, peer)) };
        Ok(peer == self.device || ask()? != 0)
    }

    fn enable_peer_access(&self, peer: usize) -> Outcome<()> {
        if V::start()?.device(peer)? == self.device {
            return Ok(());
        }
        let outcome = self.entered(|| self.vendor.enable_peer_access(&V::open(peer)?));
        allow(V::NUMBERS.peer_already_enabled, outcome)
    }

    fn event_create(&self, kind: EventKind) -> Outcome<EventHandle> {
        let flags = match kind {
            EventKind::Timing => 0,
            EventKind::Sleeping => V::NUMBERS.event_untimed | V::NUMBERS.event_sleeping,
            _ => V::NUMBERS.event_untimed,
        };
        // SAFETY: the call writes one handle.
        unsafe { self.output(|event| self.calls.event_create(event, flags)) }
    }

    unsafe fn event_destroy(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.release(|| unsafe { self.calls.event_destroy(event) })
    }

    unsafe fn event_record(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.event_record(event, stream) })
    }

    unsafe fn event_sync(&self, event: EventHandle) -> Outcome<()> {
        if V::POLLS_EVENTS {
            // SAFETY: the caller's promise.
            return gpu_core::poll_until(|| unsafe { self.event_query(event) });
        }
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.event_sync(event) })
    }

    unsafe fn event_query(&self, event: EventHandle) -> Outcome<bool> {
        // SAFETY: the caller's promise.
        self.query(|| unsafe { self.calls.event_query(event) })
    }

    unsafe fn event_elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<f64> {
        // SAFETY: the caller's promise; the call writes one number.
        let milliseconds = unsafe { self.output(|out| self.calls.event_elapsed(out, start, end)) }?;
        Ok(f64::from(milliseconds) / 1e3)
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        V::compiler()
    }

    unsafe fn module_load(&self, image: &[u8], options: &CompileOptions) -> Outcome<ModuleHandle> {
        let image = AlignedBinary::new(image);
        // SAFETY: the caller's promise.
        let module = self.entered(|| unsafe { self.vendor.module_load(&image, options) })?;
        self.images().insert(module, image);
        Ok(module)
    }

    unsafe fn module_unload(&self, module: ModuleHandle) -> Outcome<()> {
        // Taken out first: once the module is unloaded, another thread may be given its handle.
        let image = self.images().remove(&module);
        // SAFETY: the caller's promise.
        let unloaded = self.release(|| unsafe { self.calls.module_unload(module) });
        // A module that is still loaded may point into its image.
        unloaded.inspect_err(|_| std::mem::forget(image))
    }

    unsafe fn module_kernel(&self, module: ModuleHandle, name: &str) -> Outcome<KernelHandle> {
        let name = c_name(name)?;
        // SAFETY: the caller's promise; the call writes one handle.
        unsafe { self.output(|kernel| self.calls.module_kernel(kernel, module, name.as_ptr())) }
    }

    unsafe fn module_symbol(
        &self,
        module: ModuleHandle,
        name: &str,
    ) -> Outcome<(DevicePtr, usize)> {
        let name = c_name(name)?;
        let (mut ptr, mut bytes) = (DevicePtr::NULL, 0);
        // SAFETY: the caller's promise; the call writes the address and the size.
        self.call(|| unsafe {
            self.calls.module_symbol(&mut ptr, &mut bytes, module, name.as_ptr())
        })?;
        Ok((ptr, bytes))
    }

    unsafe fn kernel_attributes(&self, kernel: KernelHandle) -> Outcome<KernelAttributes> {
        // SAFETY: the caller's promise.
        unsafe { self.attributes_of(kernel) }
    }

    unsafe fn kernel_occupancy(
        &self,
        kernel: KernelHandle,
        block_threads: u32,
        shared_bytes: usize,
    ) -> Outcome<u32> {
        let threads = c_int::try_from(block_threads).unwrap_or(c_int::MAX);
        // SAFETY: the caller's promise; the call writes one number.
        unsafe {
            self.output(|out| self.calls.kernel_occupancy(out, kernel, threads, shared_bytes))
        }
        .map(c_int::cast_unsigned)
    }

    unsafe fn kernel_allow_shared(&self, kernel: KernelHandle, shared_bytes: usize) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.entered(|| unsafe { self.vendor.kernel_allow_shared(kernel, shared_bytes) })
    }

    unsafe fn kernel_prefer(&self, kernel: KernelHandle, cache: CachePreference) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.entered(|| unsafe { self.vendor.kernel_prefer(kernel, cache) })
    }

    #[inline]
    unsafe fn launch(&self, request: &LaunchRequest<'_>, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue_kernel(request, stream) }
    }

    unsafe fn graph_create(&self, nodes: &[GraphNode<'_>]) -> Outcome<GraphHandle> {
        // SAFETY: the caller's promise.
        unsafe { self.create_chain(nodes, None) }
    }

    unsafe fn graph_create_loop(
        &self,
        nodes: &[GraphNode<'_>],
        repetition: &GraphLoop,
    ) -> Outcome<GraphHandle> {
        // SAFETY: the caller's promise.
        unsafe { self.create_chain(nodes, Some(repetition)) }
    }

    unsafe fn graph_update(
        &self,
        graph: GraphHandle,
        index: usize,
        request: &LaunchRequest<'_>,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.graph_replace(graph, index, &GraphNode::Launch(*request)) }
    }

    unsafe fn graph_replace(
        &self,
        graph: GraphHandle,
        index: usize,
        node: &GraphNode<'_>,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise; a live handle points to a chain, which is this call's alone.
        self.entered(|| unsafe { (*graph.as_raw::<Chain>()).update(&self.vendor, index, node) })
    }

    unsafe fn graph_update_loop(&self, graph: GraphHandle, repetition: &GraphLoop) -> Outcome<()> {
        // SAFETY: as above.
        self.entered(|| unsafe { (*graph.as_raw::<Chain>()).update_loop(&self.vendor, repetition) })
    }

    unsafe fn graph_launch(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller's promise; a live handle points to a chain.
        self.call(|| unsafe { self.calls.graph_launch((*graph.as_raw::<Chain>()).ready, stream) })
    }

    unsafe fn graph_destroy(&self, graph: GraphHandle) -> Outcome<()> {
        // SAFETY: a live handle is the box that `graph_create` made.
        let chain = unsafe { Box::from_raw(graph.as_raw::<Chain>()) };
        // SAFETY: the caller's promise.
        V::released(self.entered(|| unsafe { chain.destroy::<V>(self.calls) }))
    }

    fn annotate(&self, note: Annotation<'_>) -> Outcome<()> {
        if let Some(profiler) = V::profiler() {
            profiler.annotate(note);
        }
        Ok(())
    }

    unsafe fn launch_cooperative(
        &self,
        request: &LaunchRequest<'_>,
        on: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue_resident_kernel(request, on) }
    }

    fn texture_units(&self) -> Outcome<Arc<dyn TextureUnits>> {
        self.vendor.texture_units()
    }

    fn attribute(&self, attribute: DeviceAttribute) -> Outcome<usize> {
        self.ask_for(attribute)
    }

    unsafe fn memset_pitched_async(
        &self,
        dst: DevicePtr,
        pitch: usize,
        value: u8,
        extent: [usize; 2],
        stream: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.vendor.fill_pitched((dst, pitch), value, extent, stream) })
    }

    unsafe fn host_register(&self, ptr: DevicePtr, bytes: usize) -> Outcome<()> {
        let flags = V::NUMBERS.register_flags;
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.host_register(ptr.into(), bytes, flags) })
    }

    unsafe fn host_unregister(&self, ptr: DevicePtr) -> Outcome<()> {
        // SAFETY: the caller's promise.
        V::released(self.call(|| unsafe { self.calls.host_unregister(ptr.into()) }))
    }

    fn host_device_pointer(&self, ptr: DevicePtr) -> Outcome<DevicePtr> {
        // SAFETY: the call takes any address, and writes one.
        unsafe { self.output(|out| self.calls.host_device_pointer(out, ptr.into(), 0)) }
    }

    unsafe fn mem_advise(&self, ptr: DevicePtr, bytes: usize, advice: Advice) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.advise(ptr, bytes, advice) }
    }
}

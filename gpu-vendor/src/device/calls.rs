//! The functions that have one signature in both vendors' libraries, and the numbers they take.

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};

use gpu_core::backend::{
    DeviceAttribute, DevicePtr, EventHandle, GraphHandle, KernelHandle, LaunchRequest,
    ModuleHandle, StreamHandle,
};

use super::AdviceNumbers;
use crate::table::Code;

/// A vendor's graph before it is made ready to launch.
pub type GraphTemplate = *mut c_void;

/// A node of a [`GraphTemplate`].
pub type GraphNodeHandle = *mut c_void;

crate::function_table! {
    /// The functions that differ between vendors only in name.
    pub struct Calls named by CallNames {
        fn init(flags: c_uint) -> Code;
        fn device_count(count: *mut c_int) -> Code;
        fn device_get(device: *mut c_int, ordinal: c_int) -> Code;
        fn device_sync() -> Code;

        fn malloc(ptr: *mut DevicePtr, bytes: usize) -> Code;
        fn malloc_host(ptr: *mut *mut c_void, bytes: usize, flags: c_uint) -> Code;
        fn free(ptr: DevicePtr) -> Code;
        fn free_host(ptr: *mut c_void) -> Code;
        fn memory_info(free: *mut usize, total: *mut usize) -> Code;
        fn memset_async(dst: DevicePtr, value: u8, bytes: usize, stream: StreamHandle) -> Code;

        fn stream_create(stream: *mut StreamHandle, flags: c_uint, priority: c_int) -> Code;
        fn stream_destroy(stream: StreamHandle) -> Code;
        fn stream_sync(stream: StreamHandle) -> Code;
        fn stream_query(stream: StreamHandle) -> Code;
        fn stream_wait_event(stream: StreamHandle, event: EventHandle, flags: c_uint) -> Code;

        fn event_create(event: *mut EventHandle, flags: c_uint) -> Code;
        fn event_destroy(event: EventHandle) -> Code;
        fn event_record(event: EventHandle, stream: StreamHandle) -> Code;
        fn event_sync(event: EventHandle) -> Code;
        fn event_query(event: EventHandle) -> Code;

        fn module_unload(module: ModuleHandle) -> Code;
        fn module_kernel(kernel: *mut KernelHandle, module: ModuleHandle, name: *const c_char) -> Code;
        fn module_symbol(
            ptr: *mut DevicePtr,
            bytes: *mut usize,
            module: ModuleHandle,
            name: *const c_char,
        ) -> Code;
        fn kernel_attribute(value: *mut c_int, attribute: c_uint, kernel: KernelHandle) -> Code;
        fn kernel_occupancy(
            blocks: *mut c_int,
            kernel: KernelHandle,
            block_threads: c_int,
            shared_bytes: usize,
        ) -> Code;
        fn launch(
            kernel: KernelHandle,
            grid_x: c_uint,
            grid_y: c_uint,
            grid_z: c_uint,
            block_x: c_uint,
            block_y: c_uint,
            block_z: c_uint,
            shared_bytes: c_uint,
            stream: StreamHandle,
            arguments: *mut *mut c_void,
            extra: *mut *mut c_void,
        ) -> Code;

        optional {
            fn can_access_peer(can: *mut c_int, device: c_int, peer: c_int) -> Code;
            fn malloc_managed(ptr: *mut DevicePtr, bytes: usize, flags: c_uint) -> Code;
            fn prefetch_async(ptr: DevicePtr, bytes: usize, to: c_int, stream: StreamHandle) -> Code;
            fn priority_range(lowest: *mut c_int, highest: *mut c_int) -> Code;
            fn stream_write(stream: StreamHandle, dst: DevicePtr, value: u64, flags: c_uint) -> Code;
            fn event_elapsed(milliseconds: *mut f32, start: EventHandle, end: EventHandle) -> Code;
            fn device_attribute(value: *mut c_int, attribute: c_uint, device: c_int) -> Code;
            fn advise(ptr: DevicePtr, bytes: usize, advice: c_uint, place: c_int) -> Code;
            fn host_register(ptr: *mut c_void, bytes: usize, flags: c_uint) -> Code;
            fn host_unregister(ptr: *mut c_void) -> Code;
            fn host_device_pointer(mapped: *mut DevicePtr, ptr: *mut c_void, flags: c_uint) -> Code;
            fn launch_cooperative(
                kernel: KernelHandle,
                grid_x: c_uint,
                grid_y: c_uint,
                grid_z: c_uint,
                block_x: c_uint,
                block_y: c_uint,
                block_z: c_uint,
                shared_bytes: c_uint,
                stream: StreamHandle,
                arguments: *mut *mut c_void,
            ) -> Code;

            fn template_create(template: *mut GraphTemplate, flags: c_uint) -> Code;
            fn template_destroy(template: GraphTemplate) -> Code;
            fn graph_create(graph: *mut GraphHandle, template: GraphTemplate, flags: c_ulonglong) -> Code;
            fn graph_launch(graph: GraphHandle, stream: StreamHandle) -> Code;
            fn graph_destroy(graph: GraphHandle) -> Code;
        }
    }
}

/// A vendor's numbers for the arguments and results of [`Calls`].
#[derive(Debug)]
pub struct Numbers {
    /// The status of a bad argument.
    pub invalid_value: Code,
    /// The status of every call once the process has begun to exit.
    pub shutting_down: Code,
    /// The status of a query whose work is not finished.
    pub not_ready: Code,
    /// The status of enabling peer access twice.
    pub peer_already_enabled: Code,
    /// Flags for pinned memory that every device's kernels can reach.
    pub pinned_flags: c_uint,
    /// Flags for managed memory that every stream can use.
    pub managed_flags: c_uint,
    /// The device number that stands for the host.
    pub host_device: c_int,
    /// The flag of a stream that ignores the null stream.
    pub stream_non_blocking: c_uint,
    /// The flag of an event that notes no time.
    pub event_untimed: c_uint,
    /// The flag of an event whose waiters sleep.
    pub event_sleeping: c_uint,
    /// The attribute for a kernel's largest block.
    pub kernel_max_threads: c_uint,
    /// The attribute for a kernel's registers.
    pub kernel_registers: c_uint,
    /// The attribute for a kernel's static shared memory.
    pub kernel_shared_bytes: c_uint,
    /// The attribute for a kernel's local memory.
    pub kernel_local_bytes: c_uint,
    /// Flags for registering memory that every device's kernels can reach.
    pub register_flags: c_uint,
    /// The attributes of a device that its `DeviceInfo` lacks.
    pub attributes: &'static [(DeviceAttribute, c_uint)],
    /// The kinds of advice about managed memory.
    pub advice: AdviceNumbers,
}

/// The arguments of a launch as the vendors take them: null if there are none.
#[inline]
pub fn argument_list(request: &LaunchRequest<'_>) -> *mut *mut c_void {
    match request.arguments {
        [] => std::ptr::null_mut(),
        arguments => arguments.as_ptr().cast_mut().cast(),
    }
}

//! The C interfaces of the driver, NVRTC and NVTX. They are declared here, and tested against
//! NVIDIA's headers, so that only a program that uses cudarc has to build it.
//!
//! A driver keeps every symbol that it ever exported. So where CUDA 13 gave a function a `_v2` with
//! other arguments (prefetch, advice, event timing), the first form serves both 12 and 13.

mod constants;
mod types;

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};

use gpu_core::backend::{
    ArrayHandle, DevicePtr, GraphHandle, KernelHandle, ModuleHandle, StreamHandle,
};
use gpu_vendor::device::{CallNames, GraphNodeHandle, GraphTemplate, ProfilerNames};
use gpu_vendor::rtc::RtcNames;
use gpu_vendor::table::Code;

pub use self::constants::*;
pub use self::types::*;

pub const CALLS: CallNames = CallNames {
    init: "cuInit",
    device_count: "cuDeviceGetCount",
    device_get: "cuDeviceGet",
    device_sync: "cuCtxSynchronize",
    can_access_peer: "cuDeviceCanAccessPeer",
    malloc: "cuMemAlloc_v2",
    malloc_host: "cuMemHostAlloc",
    malloc_managed: "cuMemAllocManaged",
    free: "cuMemFree_v2",
    free_host: "cuMemFreeHost",
    memory_info: "cuMemGetInfo_v2",
    memset_async: "cuMemsetD8Async",
    prefetch_async: "cuMemPrefetchAsync",
    priority_range: "cuCtxGetStreamPriorityRange",
    stream_create: "cuStreamCreateWithPriority",
    stream_destroy: "cuStreamDestroy_v2",
    stream_sync: "cuStreamSynchronize",
    stream_query: "cuStreamQuery",
    stream_wait_event: "cuStreamWaitEvent",
    stream_write: "cuStreamWriteValue64_v2",
    event_create: "cuEventCreate",
    event_destroy: "cuEventDestroy_v2",
    event_record: "cuEventRecord",
    event_sync: "cuEventSynchronize",
    event_query: "cuEventQuery",
    event_elapsed: "cuEventElapsedTime",
    module_unload: "cuModuleUnload",
    module_kernel: "cuModuleGetFunction",
    module_symbol: "cuModuleGetGlobal_v2",
    kernel_attribute: "cuFuncGetAttribute",
    kernel_occupancy: "cuOccupancyMaxActiveBlocksPerMultiprocessor",
    launch: "cuLaunchKernel",
    launch_cooperative: "cuLaunchCooperativeKernel",
    device_attribute: "cuDeviceGetAttribute",
    advise: "cuMemAdvise",
    host_register: "cuMemHostRegister_v2",
    host_unregister: "cuMemHostUnregister",
    host_device_pointer: "cuMemHostGetDevicePointer_v2",
    template_create: "cuGraphCreate",
    template_destroy: "cuGraphDestroy",
    graph_create: "cuGraphInstantiateWithFlags",
    graph_launch: "cuGraphLaunch",
    graph_destroy: "cuGraphExecDestroy",
};

gpu_vendor::function_table! {
    /// What every driver has, however old.
    pub struct VersionCalls {
        fn cuDriverGetVersion(version: *mut c_int) -> Code;
    }
}

gpu_vendor::function_table! {
    /// The driver's functions that have no twin in HIP.
    pub struct DriverCalls {
        fn cuDeviceGetName(name: *mut c_char, bytes: c_int, device: CUdevice) -> Code;
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) -> Code;
        fn cuDeviceGetAttribute(value: *mut c_int, of: c_uint, device: CUdevice) -> Code;

        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> Code;
        fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> Code;
        fn cuCtxGetCurrent(context: *mut CUcontext) -> Code;
        fn cuCtxSetCurrent(context: CUcontext) -> Code;

        fn cuPointerGetAttributes(
            count: c_uint,
            attributes: *mut c_uint,
            values: *mut *mut c_void,
            ptr: DevicePtr,
        ) -> Code;
        fn cuMemcpyAsync(dst: DevicePtr, src: DevicePtr, bytes: usize, stream: StreamHandle) -> Code;
        fn cuMemsetD32Async(dst: DevicePtr, value: c_uint, count: usize, stream: StreamHandle) -> Code;

        fn cuModuleLoadDataEx(
            module: *mut ModuleHandle,
            image: *const c_void,
            count: c_uint,
            options: *mut c_uint,
            values: *mut *mut c_void,
        ) -> Code;

        optional {
            fn cuGetErrorName(code: Code, name: *mut *const c_char) -> Code;
            fn cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice) -> Code;
            fn cuDevicePrimaryCtxReset_v2(device: CUdevice) -> Code;
            fn cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint) -> Code;
            fn cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: StreamHandle) -> Code;
            fn cuMemcpyPeerAsync(
                dst: DevicePtr,
                dst_context: CUcontext,
                src: DevicePtr,
                src_context: CUcontext,
                bytes: usize,
                stream: StreamHandle,
            ) -> Code;
            fn cuFuncSetAttribute(kernel: KernelHandle, of: c_uint, to: c_int) -> Code;
            fn cuFuncSetCacheConfig(kernel: KernelHandle, preference: c_uint) -> Code;
            fn cuMemsetD2D8Async(
                dst: DevicePtr,
                pitch: usize,
                value: u8,
                width: usize,
                height: usize,
                stream: StreamHandle,
            ) -> Code;

            fn cuArray3DCreate_v2(array: *mut ArrayHandle, of: *const CUDA_ARRAY3D_DESCRIPTOR) -> Code;
            fn cuArrayDestroy(array: ArrayHandle) -> Code;
            fn cuTexObjectCreate(
                texture: *mut c_ulonglong,
                resource: *const CUDA_RESOURCE_DESC,
                sampler: *const CUDA_TEXTURE_DESC,
                view: *const CUDA_RESOURCE_VIEW_DESC,
            ) -> Code;
            fn cuTexObjectDestroy(texture: c_ulonglong) -> Code;
            fn cuSurfObjectCreate(surface: *mut c_ulonglong, of: *const CUDA_RESOURCE_DESC) -> Code;
            fn cuSurfObjectDestroy(surface: c_ulonglong) -> Code;

            fn cuGraphAddKernelNode(
                node: *mut GraphNodeHandle,
                template: GraphTemplate,
                after: *const GraphNodeHandle,
                after_count: usize,
                params: *const CUDA_KERNEL_NODE_PARAMS_v1,
            ) -> Code;
            fn cuGraphAddMemcpyNode(
                node: *mut GraphNodeHandle,
                template: GraphTemplate,
                after: *const GraphNodeHandle,
                after_count: usize,
                params: *const CUDA_MEMCPY3D,
                context: CUcontext,
            ) -> Code;
            fn cuGraphAddMemsetNode(
                node: *mut GraphNodeHandle,
                template: GraphTemplate,
                after: *const GraphNodeHandle,
                after_count: usize,
                params: *const CUDA_MEMSET_NODE_PARAMS,
                context: CUcontext,
            ) -> Code;
            fn cuGraphExecKernelNodeSetParams(
                graph: GraphHandle,
                node: GraphNodeHandle,
                params: *const CUDA_KERNEL_NODE_PARAMS_v1,
            ) -> Code;
            fn cuGraphExecMemcpyNodeSetParams(
                graph: GraphHandle,
                node: GraphNodeHandle,
                params: *const CUDA_MEMCPY3D,
                context: CUcontext,
            ) -> Code;
            fn cuGraphExecMemsetNodeSetParams(
                graph: GraphHandle,
                node: GraphNodeHandle,
                params: *const CUDA_MEMSET_NODE_PARAMS,
                context: CUcontext,
            ) -> Code;
            fn cuGraphAddDependencies_v2(
                template: GraphTemplate,
                from: *const GraphNodeHandle,
                to: *const GraphNodeHandle,
                edges: *const CUgraphEdgeData,
                count: usize,
            ) -> Code;
            fn cuGraphConditionalHandleCreate(
                condition: *mut u64,
                template: GraphTemplate,
                context: CUcontext,
                first_value: c_uint,
                flags: c_uint,
            ) -> Code;
            fn cuGraphAddNode_v2(
                node: *mut GraphNodeHandle,
                template: GraphTemplate,
                after: *const GraphNodeHandle,
                edges: *const CUgraphEdgeData,
                after_count: usize,
                params: *mut CUgraphNodeParams,
            ) -> Code;
        }
    }
}

pub const RTC: RtcNames = RtcNames {
    error_name: "nvrtcGetErrorString",
    create: "nvrtcCreateProgram",
    destroy: "nvrtcDestroyProgram",
    add_name: "nvrtcAddNameExpression",
    compile: "nvrtcCompileProgram",
    lowered_name: "nvrtcGetLoweredName",
    log_size: "nvrtcGetProgramLogSize",
    log: "nvrtcGetProgramLog",
    binary_size: "nvrtcGetCUBINSize",
    binary: "nvrtcGetCUBIN",
};

gpu_vendor::function_table! {
    /// NVRTC's functions that have no twin in hipRTC.
    pub struct NvrtcCalls {
        fn nvrtcVersion(major: *mut c_int, minor: *mut c_int) -> Code;
        fn nvrtcGetNumSupportedArchs(count: *mut c_int) -> Code;
        fn nvrtcGetSupportedArchs(architectures: *mut c_int) -> Code;
    }
}

pub const PROFILER: ProfilerNames =
    ProfilerNames { mark: "nvtxMarkA", push: "nvtxRangePushA", pop: "nvtxRangePop" };

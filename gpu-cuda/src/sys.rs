//! The C interfaces of the driver, NVRTC and NVTX. Types and constants are cudarc's, but for those
//! of CUDA 12.3, which its older bindings lack.
//!
//! A driver keeps every symbol that it ever exported. So where CUDA 13 gave a function a `_v2` with
//! other arguments (prefetch, advice, event timing), the first form serves both 12 and 13.

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};

use cudarc::driver::sys as cu;
pub use cudarc::driver::sys::{
    CUDA_ARRAY3D_DESCRIPTOR, CUDA_KERNEL_NODE_PARAMS_v1, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS,
    CUDA_RESOURCE_DESC, CUDA_RESOURCE_VIEW_DESC, CUDA_TEXTURE_DESC, CUcontext, CUdevice,
    CUdevice_attribute, CUfunc_cache, CUfunction_attribute, CUjit_option, CUmem_advise,
    CUmemorytype, CUpointer_attribute, CUuuid,
};
use gpu_core::backend::{
    ArrayHandle, DevicePtr, GraphHandle, KernelHandle, ModuleHandle, StreamHandle,
};
use gpu_vendor::device::{CallNames, GraphNodeHandle, GraphTemplate, ProfilerNames};
use gpu_vendor::rtc::RtcNames;
use gpu_vendor::table::Code;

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
        fn cuDeviceGetAttribute(value: *mut c_int, of: CUdevice_attribute, device: CUdevice) -> Code;

        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> Code;
        fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> Code;
        fn cuCtxGetCurrent(context: *mut CUcontext) -> Code;
        fn cuCtxSetCurrent(context: CUcontext) -> Code;

        fn cuPointerGetAttributes(
            count: c_uint,
            attributes: *mut CUpointer_attribute,
            values: *mut *mut c_void,
            ptr: DevicePtr,
        ) -> Code;
        fn cuMemcpyAsync(dst: DevicePtr, src: DevicePtr, bytes: usize, stream: StreamHandle) -> Code;
        fn cuMemsetD32Async(dst: DevicePtr, value: c_uint, count: usize, stream: StreamHandle) -> Code;

        fn cuModuleLoadDataEx(
            module: *mut ModuleHandle,
            image: *const c_void,
            count: c_uint,
            options: *mut CUjit_option,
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
            fn cuFuncSetAttribute(kernel: KernelHandle, of: CUfunction_attribute, to: c_int) -> Code;
            fn cuFuncSetCacheConfig(kernel: KernelHandle, preference: CUfunc_cache) -> Code;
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

gpu_vendor::c_structs! {
    struct CUgraphEdgeData { from_port: u8, to_port: u8, r#type: u8, reserved: [u8; 5] }
    struct CUDA_CONDITIONAL_NODE_PARAMS {
        handle: u64,
        r#type: c_uint,
        size: c_uint,
        phGraph_out: *mut GraphTemplate,
        ctx: CUcontext,
    }
    // In C, `conditional` is one member of a union.
    struct CUgraphNodeParams {
        r#type: c_uint,
        reserved0: [c_int; 3],
        conditional: CUDA_CONDITIONAL_NODE_PARAMS,
        _rest: [u64; 26],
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

gpu_vendor::c_constants! {
    CUDA_ERROR_INVALID_VALUE: Code = cu::CUresult::CUDA_ERROR_INVALID_VALUE as _;
    CUDA_ERROR_DEINITIALIZED: Code = cu::CUresult::CUDA_ERROR_DEINITIALIZED as _;
    CUDA_ERROR_STUB_LIBRARY: Code = cu::CUresult::CUDA_ERROR_STUB_LIBRARY as _;
    CUDA_ERROR_NOT_READY: Code = cu::CUresult::CUDA_ERROR_NOT_READY as _;
    CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED: Code =
        cu::CUresult::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED as _;
    CU_MEMHOSTALLOC_PORTABLE: c_uint = cu::CU_MEMHOSTALLOC_PORTABLE;
    CU_MEMHOSTALLOC_DEVICEMAP: c_uint = cu::CU_MEMHOSTALLOC_DEVICEMAP;
    CU_MEMHOSTREGISTER_PORTABLE: c_uint = cu::CU_MEMHOSTREGISTER_PORTABLE;
    CU_MEMHOSTREGISTER_DEVICEMAP: c_uint = cu::CU_MEMHOSTREGISTER_DEVICEMAP;
    CUDA_ARRAY3D_LAYERED: c_uint = cu::CUDA_ARRAY3D_LAYERED;
    CUDA_ARRAY3D_CUBEMAP: c_uint = cu::CUDA_ARRAY3D_CUBEMAP;
    CUDA_ARRAY3D_SURFACE_LDST: c_uint = cu::CUDA_ARRAY3D_SURFACE_LDST;
    CU_TRSF_READ_AS_INTEGER: c_uint = cu::CU_TRSF_READ_AS_INTEGER;
    CU_TRSF_NORMALIZED_COORDINATES: c_uint = cu::CU_TRSF_NORMALIZED_COORDINATES;
    CU_MEM_ATTACH_GLOBAL: c_uint = cu::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as _;
    CU_MEMORYTYPE_HOST: c_uint = CUmemorytype::CU_MEMORYTYPE_HOST as _;
    CU_MEMORYTYPE_DEVICE: c_uint = CUmemorytype::CU_MEMORYTYPE_DEVICE as _;
    CU_STREAM_NON_BLOCKING: c_uint = cu::CUstream_flags::CU_STREAM_NON_BLOCKING as _;
    CU_EVENT_DISABLE_TIMING: c_uint = cu::CUevent_flags::CU_EVENT_DISABLE_TIMING as _;
    CU_EVENT_BLOCKING_SYNC: c_uint = cu::CUevent_flags::CU_EVENT_BLOCKING_SYNC as _;
    CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC: u8 = 1;
    CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC: u8 = 1;
    CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER: u8 = 2;
    CU_GRAPH_NODE_TYPE_CONDITIONAL: c_uint = 13;
    CU_GRAPH_COND_TYPE_WHILE: c_uint = 1;
    // A macro with a cast, which cudarc's bindings leave out.
    CU_DEVICE_CPU: CUdevice = -1;
}

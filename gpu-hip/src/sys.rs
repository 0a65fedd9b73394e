//! The C interfaces of the HIP runtime, hipRTC and ROCTX, as they are from ROCm 6.0 on.

use std::ffi::{c_char, c_int, c_uint, c_void};

use gpu_core::backend::{DevicePtr, GraphHandle, ModuleHandle, StreamHandle};
use gpu_vendor::device::{CallNames, GraphNodeHandle, GraphTemplate, ProfilerNames};
use gpu_vendor::rtc::RtcNames;
use gpu_vendor::table::Code;

pub const CALLS: CallNames = CallNames {
    init: "hipInit",
    device_count: "hipGetDeviceCount",
    device_get: "hipDeviceGet",
    device_sync: "hipDeviceSynchronize",
    can_access_peer: "hipDeviceCanAccessPeer",
    malloc: "hipMalloc",
    malloc_host: "hipHostMalloc",
    malloc_managed: "hipMallocManaged",
    free: "hipFree",
    free_host: "hipHostFree",
    memory_info: "hipMemGetInfo",
    memset_async: "hipMemsetD8Async",
    prefetch_async: "hipMemPrefetchAsync",
    priority_range: "hipDeviceGetStreamPriorityRange",
    stream_create: "hipStreamCreateWithPriority",
    stream_destroy: "hipStreamDestroy",
    stream_sync: "hipStreamSynchronize",
    stream_query: "hipStreamQuery",
    stream_wait_event: "hipStreamWaitEvent",
    stream_write: "hipStreamWriteValue64",
    event_create: "hipEventCreateWithFlags",
    event_destroy: "hipEventDestroy",
    event_record: "hipEventRecord",
    event_sync: "hipEventSynchronize",
    event_query: "hipEventQuery",
    event_elapsed: "hipEventElapsedTime",
    module_unload: "hipModuleUnload",
    module_kernel: "hipModuleGetFunction",
    module_symbol: "hipModuleGetGlobal",
    kernel_attribute: "hipFuncGetAttribute",
    kernel_occupancy: "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor",
    launch: "hipModuleLaunchKernel",
    launch_cooperative: "hipModuleLaunchCooperativeKernel",
    device_attribute: "hipDeviceGetAttribute",
    advise: "hipMemAdvise",
    host_register: "hipHostRegister",
    host_unregister: "hipHostUnregister",
    host_device_pointer: "hipHostGetDevicePointer",
    template_create: "hipGraphCreate",
    template_destroy: "hipGraphDestroy",
    graph_create: "hipGraphInstantiateWithFlags",
    graph_launch: "hipGraphLaunch",
    graph_destroy: "hipGraphExecDestroy",
};

gpu_vendor::function_table! {
    /// What every runtime has, however old.
    pub struct VersionCalls {
        fn hipRuntimeGetVersion(version: *mut c_int) -> Code;
    }
}

gpu_vendor::function_table! {
    /// The runtime's functions that have no twin in CUDA's driver.
    pub struct RuntimeCalls {
        fn hipGetLastError() -> Code;
        fn hipGetDevicePropertiesR0600(properties: *mut hipDeviceProp_tR0600, device: c_int) -> Code;
        fn hipGetDevice(device: *mut c_int) -> Code;
        fn hipSetDevice(device: c_int) -> Code;

        fn hipPointerGetAttributes(attributes: *mut hipPointerAttribute_t, ptr: DevicePtr) -> Code;
        fn hipMemcpyAsync(
            dst: DevicePtr,
            src: DevicePtr,
            bytes: usize,
            kind: c_uint,
            stream: StreamHandle,
        ) -> Code;
        fn hipMemsetD32Async(dst: DevicePtr, value: c_int, count: usize, stream: StreamHandle) -> Code;

        fn hipModuleLoadData(module: *mut ModuleHandle, image: *const c_void) -> Code;

        optional {
            fn hipGetErrorName(code: Code) -> *const c_char;
            fn hipDeviceReset() -> Code;
            fn hipDeviceEnablePeerAccess(peer: c_int, flags: c_uint) -> Code;
            fn hipMemcpy3DAsync(copy: *const hipMemcpy3DParms, stream: StreamHandle) -> Code;
            fn hipMemcpyPeerAsync(
                dst: DevicePtr,
                dst_device: c_int,
                src: DevicePtr,
                src_device: c_int,
                bytes: usize,
                stream: StreamHandle,
            ) -> Code;
            fn hipMemset2DAsync(
                dst: DevicePtr,
                pitch: usize,
                value: c_int,
                width: usize,
                height: usize,
                stream: StreamHandle,
            ) -> Code;

            fn hipGraphAddKernelNode(
                node: *mut GraphNodeHandle,
                template: GraphTemplate,
                after: *const GraphNodeHandle,
                after_count: usize,
                params: *const hipKernelNodeParams,
            ) -> Code;
            fn hipGraphAddMemcpyNode(
                node: *mut GraphNodeHandle,
                template: GraphTemplate,
                after: *const GraphNodeHandle,
                after_count: usize,
                params: *const hipMemcpy3DParms,
            ) -> Code;
            fn hipGraphAddMemsetNode(
                node: *mut GraphNodeHandle,
                template: GraphTemplate,
                after: *const GraphNodeHandle,
                after_count: usize,
                params: *const hipMemsetParams,
            ) -> Code;
            fn hipGraphExecKernelNodeSetParams(
                graph: GraphHandle,
                node: GraphNodeHandle,
                params: *const hipKernelNodeParams,
            ) -> Code;
        }
    }
}

pub const RTC: RtcNames = RtcNames {
    error_name: "hiprtcGetErrorString",
    create: "hiprtcCreateProgram",
    destroy: "hiprtcDestroyProgram",
    add_name: "hiprtcAddNameExpression",
    compile: "hiprtcCompileProgram",
    lowered_name: "hiprtcGetLoweredName",
    log_size: "hiprtcGetProgramLogSize",
    log: "hiprtcGetProgramLog",
    binary_size: "hiprtcGetCodeSize",
    binary: "hiprtcGetCode",
};

gpu_vendor::function_table! {
    /// The library that hipRTC compiles with, which can list its targets.
    pub struct ComgrCalls {
        fn amd_comgr_get_isa_count(count: *mut usize) -> Code;
        fn amd_comgr_get_isa_name(index: usize, name: *mut *const c_char) -> Code;
    }
}

pub const PROFILER: ProfilerNames =
    ProfilerNames { mark: "roctxMarkA", push: "roctxRangePushA", pop: "roctxRangePop" };

gpu_vendor::c_constants! {
    hipErrorInvalidValue: Code = 1;
    hipErrorNotInitialized: Code = 3;
    hipErrorDeinitialized: Code = 4;
    hipErrorNoDevice: Code = 100;
    hipErrorInvalidDevice: Code = 101;
    hipErrorNotReady: Code = 600;
    hipErrorPeerAccessAlreadyEnabled: Code = 704;
    hipHostMallocPortable: c_uint = 0x1;
    hipHostMallocMapped: c_uint = 0x2;
    hipHostMallocCoherent: c_uint = 0x4000_0000;
    hipMemAttachGlobal: c_uint = 0x1;
    hipCpuDeviceId: c_int = -1;
    hipMemcpyDefault: c_uint = 4;
    hipMemoryTypeHost: c_uint = 1;
    hipMemoryTypeDevice: c_uint = 2;
    hipMemoryTypeManaged: c_uint = 3;
    hipStreamNonBlocking: c_uint = 0x1;
    hipEventBlockingSync: c_uint = 0x1;
    hipEventDisableTiming: c_uint = 0x2;
    HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: c_uint = 0;
    HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: c_uint = 1;
    HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: c_uint = 3;
    HIP_FUNC_ATTRIBUTE_NUM_REGS: c_uint = 4;
    hipHostRegisterPortable: c_uint = 0x1;
    hipHostRegisterMapped: c_uint = 0x2;
    hipMemAdviseSetReadMostly: c_uint = 1;
    hipMemAdviseUnsetReadMostly: c_uint = 2;
    hipMemAdviseSetPreferredLocation: c_uint = 3;
    hipMemAdviseUnsetPreferredLocation: c_uint = 4;
    hipMemAdviseSetAccessedBy: c_uint = 5;
    hipMemAdviseUnsetAccessedBy: c_uint = 6;
    hipDeviceAttributeMaxSharedMemoryPerMultiprocessor: c_uint = 10002;
    hipDeviceAttributeMaxRegistersPerBlock: c_uint = 71;
    hipDeviceAttributeMaxRegistersPerMultiprocessor: c_uint = 72;
    hipDeviceAttributeMemoryClockRate: c_uint = 60;
    hipDeviceAttributeMemoryBusWidth: c_uint = 59;
    hipDeviceAttributeL2CacheSize: c_uint = 19;
    hipDeviceAttributeIntegrated: c_uint = 16;
    hipDeviceAttributeCanMapHostMemory: c_uint = 3;
    hipDeviceAttributeConcurrentKernels: c_uint = 8;
    hipDeviceAttributeCooperativeLaunch: c_uint = 10;
}

/// A texture's memory. anygpu keeps AMD's textures in plain memory, and never uses it.
#[allow(non_camel_case_types)]
pub type hipArray_t = *mut c_void;

gpu_vendor::c_structs! {
    struct dim3 { x: c_uint, y: c_uint, z: c_uint }
    struct hipPos { x: usize, y: usize, z: usize }
    struct hipExtent { width: usize, height: usize, depth: usize }
    struct hipPitchedPtr { ptr: DevicePtr, pitch: usize, xsize: usize, ysize: usize }
    struct hipUUID { bytes: [c_char; 16] }

    struct hipMemcpy3DParms {
        srcArray: hipArray_t,
        srcPos: hipPos,
        srcPtr: hipPitchedPtr,
        dstArray: hipArray_t,
        dstPos: hipPos,
        dstPtr: hipPitchedPtr,
        extent: hipExtent,
        kind: c_uint,
    }

    struct hipMemsetParams {
        dst: DevicePtr,
        elementSize: c_uint,
        height: usize,
        pitch: usize,
        value: c_uint,
        width: usize,
    }

    struct hipKernelNodeParams {
        blockDim: dim3,
        extra: *mut *mut c_void,
        func: *mut c_void,
        gridDim: dim3,
        kernelParams: *mut *mut c_void,
        sharedMemBytes: c_uint,
    }

    struct hipPointerAttribute_t {
        r#type: c_uint,
        device: c_int,
        devicePointer: *mut c_void,
        hostPointer: *mut c_void,
        isManaged: c_int,
        allocationFlags: c_uint,
    }

    struct hipDeviceProp_tR0600 {
        name: [c_char; 256],
        uuid: hipUUID,
        _luid: [c_int; 3],
        totalGlobalMem: usize,
        sharedMemPerBlock: usize,
        regsPerBlock: c_int,
        warpSize: c_int,
        memPitch: usize,
        maxThreadsPerBlock: c_int,
        maxThreadsDim: [c_int; 3],
        maxGridSize: [c_int; 3],
        clockRate: c_int,
        totalConstMem: usize,
        major: c_int,
        minor: c_int,
        _alignments: [c_int; 5],
        multiProcessorCount: c_int,
        _textures: [c_int; 48],
        pciBusID: c_int,
        pciDeviceID: c_int,
        pciDomainID: c_int,
        _memory_system: [c_int; 7],
        maxThreadsPerMultiProcessor: c_int,
        _multiprocessor: [c_int; 6],
        managedMemory: c_int,
        _board: [c_int; 5],
        concurrentManagedAccess: c_int,
        _abilities: [c_int; 16],
        memoryPoolsSupported: c_int,
        _reserved: [c_int; 103],
        gcnArchName: [c_char; 256],
        _amd_only: [c_int; 14],
    }
}

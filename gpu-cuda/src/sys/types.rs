//! The driver's handles and structs, under the header's names. Each of its enums is a `c_uint`.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::fmt;

use gpu_core::backend::{DevicePtr, KernelHandle};
use gpu_vendor::device::GraphTemplate;

pub type CUdevice = c_int;
pub type CUcontext = *mut c_void;
pub type CUarray = *mut c_void;
/// anygpu never makes one.
#[allow(non_camel_case_types)]
pub type CUDA_RESOURCE_VIEW_DESC = c_void;

/// What a texture or a surface reads. The header names neither this union nor its members' types.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(non_snake_case)]
pub union Resource {
    pub array: ArrayResource,
    pub linear: LinearResource,
    pub pitch2D: PitchedResource,
    reserved: [c_int; 32],
}

impl fmt::Debug for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Resource").finish_non_exhaustive()
    }
}

gpu_vendor::c_structs! {
    struct CUuuid { bytes: [c_char; 16] }

    struct CUDA_MEMCPY3D {
        srcXInBytes: usize,
        srcY: usize,
        srcZ: usize,
        srcLOD: usize,
        srcMemoryType: c_uint,
        srcHost: *const c_void,
        srcDevice: DevicePtr,
        srcArray: CUarray,
        reserved0: *mut c_void,
        srcPitch: usize,
        srcHeight: usize,
        dstXInBytes: usize,
        dstY: usize,
        dstZ: usize,
        dstLOD: usize,
        dstMemoryType: c_uint,
        dstHost: *mut c_void,
        dstDevice: DevicePtr,
        dstArray: CUarray,
        reserved1: *mut c_void,
        dstPitch: usize,
        dstHeight: usize,
        WidthInBytes: usize,
        Height: usize,
        Depth: usize,
    }

    struct CUDA_ARRAY3D_DESCRIPTOR {
        Width: usize,
        Height: usize,
        Depth: usize,
        Format: c_uint,
        NumChannels: c_uint,
        Flags: c_uint,
    }
    struct ArrayResource { hArray: CUarray }
    struct LinearResource {
        devPtr: DevicePtr,
        format: c_uint,
        numChannels: c_uint,
        sizeInBytes: usize,
    }
    struct PitchedResource {
        devPtr: DevicePtr,
        format: c_uint,
        numChannels: c_uint,
        width: usize,
        height: usize,
        pitchInBytes: usize,
    }
    struct CUDA_RESOURCE_DESC { resType: c_uint, res: Resource, flags: c_uint }
    struct CUDA_TEXTURE_DESC {
        addressMode: [c_uint; 3],
        filterMode: c_uint,
        flags: c_uint,
        _rest: [c_uint; 21],
    }

    struct CUDA_KERNEL_NODE_PARAMS_v1 {
        func: KernelHandle,
        gridDimX: c_uint,
        gridDimY: c_uint,
        gridDimZ: c_uint,
        blockDimX: c_uint,
        blockDimY: c_uint,
        blockDimZ: c_uint,
        sharedMemBytes: c_uint,
        kernelParams: *mut *mut c_void,
        extra: *mut *mut c_void,
    }
    struct CUDA_MEMSET_NODE_PARAMS {
        dst: DevicePtr,
        pitch: usize,
        value: c_uint,
        elementSize: c_uint,
        width: usize,
        height: usize,
    }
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

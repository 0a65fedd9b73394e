//! Requests as the driver's structs.

use std::ptr;

use gpu_core::backend::{DevicePtr, LaunchRequest, PitchedCopy};
use gpu_vendor::device::{PitchedShape, argument_list};

use crate::sys::{
    CU_MEMORYTYPE_UNIFIED, CUDA_KERNEL_NODE_PARAMS_v1, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS,
};

pub fn kernel(request: &LaunchRequest<'_>) -> CUDA_KERNEL_NODE_PARAMS_v1 {
    CUDA_KERNEL_NODE_PARAMS_v1 {
        func: request.kernel,
        gridDimX: request.grid[0],
        gridDimY: request.grid[1],
        gridDimZ: request.grid[2],
        blockDimX: request.block[0],
        blockDimY: request.block[1],
        blockDimZ: request.block[2],
        sharedMemBytes: request.shared_bytes,
        kernelParams: argument_list(request),
        extra: ptr::null_mut(),
    }
}

pub fn copy(copy: &PitchedCopy) -> CUDA_MEMCPY3D {
    let [width, rows, planes] = copy.extent;
    let shape = |pitch| match copy.extent {
        // A single row needs no pitch, and may be longer than the widest one.
        [_, 1, 1] => PitchedShape { row_pitch: 0, plane_rows: 0 },
        extent => PitchedShape::new(pitch, extent),
    };
    let (src, dst) = (shape(copy.src_pitch), shape(copy.dst_pitch));
    CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: CU_MEMORYTYPE_UNIFIED,
        srcHost: ptr::null(),
        srcDevice: copy.src,
        srcArray: ptr::null_mut(),
        reserved0: ptr::null_mut(),
        srcPitch: src.row_pitch,
        srcHeight: src.plane_rows,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: CU_MEMORYTYPE_UNIFIED,
        dstHost: ptr::null_mut(),
        dstDevice: copy.dst,
        dstArray: ptr::null_mut(),
        reserved1: ptr::null_mut(),
        dstPitch: dst.row_pitch,
        dstHeight: dst.plane_rows,
        WidthInBytes: width,
        Height: rows,
        Depth: planes,
    }
}

pub fn fill(dst: DevicePtr, value: u32, unit: usize, count: usize) -> CUDA_MEMSET_NODE_PARAMS {
    CUDA_MEMSET_NODE_PARAMS {
        dst,
        pitch: 0,
        value,
        elementSize: unit as u32,
        width: count,
        height: 1,
    }
}

//! The tables against NVIDIA's real headers.

use std::ffi::{c_char, c_uint, c_void};

use cudarc::driver::sys::{
    CUaddress_mode, CUarray, CUarray_format, CUdeviceptr, CUfilter_mode, CUfunction, CUresourcetype,
};
use gpu_vendor::c_layout;
use gpu_vendor::device::{Calls, ProfilerCalls};
use gpu_vendor::rtc::RtcCalls;
use gpu_vendor::table::{HeaderCheck, Layout};

use crate::codes::CODES;
use crate::sys::*;

const PREAMBLE: &str = "
// The driver's own view: each symbol under its real name, and no macro that picks the newest.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <driver_types.h>
#include <nvrtc.h>
#include <nvtx3/nvToolsExt.h>
using DevicePtr = CUdeviceptr;
using ArrayHandle = CUarray;
using StreamHandle = CUstream;
using EventHandle = CUevent;
using ModuleHandle = CUmodule;
using KernelHandle = CUfunction;
using GraphHandle = CUgraphExec;
using GraphTemplate = CUgraph;
using GraphNodeHandle = CUgraphNode;
using ProgramHandle = nvrtcProgram;
";

/// cudarc's structs, with the fields that the back end fills in.
const CUDARC_LAYOUTS: &[Layout] = &[
    c_layout!(CUuuid { bytes: [c_char; 16] }),
    c_layout! { CUDA_KERNEL_NODE_PARAMS_v1 {
        func: CUfunction,
        gridDimX: c_uint, gridDimY: c_uint, gridDimZ: c_uint,
        blockDimX: c_uint, blockDimY: c_uint, blockDimZ: c_uint,
        sharedMemBytes: c_uint, kernelParams: *mut *mut c_void, extra: *mut *mut c_void,
    }},
    c_layout! { CUDA_MEMSET_NODE_PARAMS {
        dst: CUdeviceptr, pitch: usize, value: c_uint, elementSize: c_uint,
        width: usize, height: usize,
    }},
    c_layout! { CUDA_MEMCPY3D {
        srcMemoryType: CUmemorytype, srcDevice: CUdeviceptr, srcArray: CUarray,
        srcPitch: usize, srcHeight: usize,
        dstMemoryType: CUmemorytype, dstDevice: CUdeviceptr, dstArray: CUarray,
        dstPitch: usize, dstHeight: usize,
        WidthInBytes: usize, Height: usize, Depth: usize,
    }},
    c_layout! { CUDA_ARRAY3D_DESCRIPTOR {
        Width: usize, Height: usize, Depth: usize,
        Format: CUarray_format, NumChannels: c_uint, Flags: c_uint,
    }},
    c_layout!(CUDA_RESOURCE_DESC { resType: CUresourcetype, flags: c_uint }),
    c_layout! { CUDA_TEXTURE_DESC {
        addressMode: [CUaddress_mode; 3], filterMode: CUfilter_mode, flags: c_uint,
    }},
];

#[test]
#[ignore = "needs CUDA's headers: see .ci/vendors"]
fn the_tables_match_the_headers() {
    let mut check = HeaderCheck::new(PREAMBLE);
    check.functions(&Calls::functions(&CALLS)).functions(&DriverCalls::functions());
    check.functions(&RtcCalls::functions(&RTC)).functions(&NvrtcCalls::functions());
    check.functions(&VersionCalls::functions()).functions(&ProfilerCalls::functions(&PROFILER));
    check
        .constants(CONSTANTS)
        .constants(&CODES.constants())
        .layouts(CUDARC_LAYOUTS)
        .layouts(LAYOUTS);
    check.assert_for_each_folder_in("ANYGPU_TEST_CUDA_HEADERS");
}

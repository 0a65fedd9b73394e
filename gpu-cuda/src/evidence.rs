//! The tables against NVIDIA's real headers.

use gpu_vendor::device::{Calls, ProfilerCalls};
use gpu_vendor::rtc::RtcCalls;
use gpu_vendor::table::HeaderCheck;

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
using Resource = decltype(CUDA_RESOURCE_DESC::res);
using ArrayResource = decltype(Resource::array);
using LinearResource = decltype(Resource::linear);
using PitchedResource = decltype(Resource::pitch2D);
";

#[test]
#[ignore = "needs CUDA's headers: see .ci/vendors"]
fn the_tables_match_the_headers() {
    let mut check = HeaderCheck::new(PREAMBLE);
    check.functions(&Calls::functions(&CALLS)).functions(&DriverCalls::functions());
    check.functions(&RtcCalls::functions(&RTC)).functions(&NvrtcCalls::functions());
    check.functions(&VersionCalls::functions()).functions(&ProfilerCalls::functions(&PROFILER));
    check.constants(CONSTANTS).constants(&CODES.constants()).layouts(LAYOUTS);
    check.assert_for_each_folder_in("ANYGPU_TEST_CUDA_HEADERS");
}

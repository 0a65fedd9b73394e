//! The headers of number types and their intrinsics.

use super::Header;

pub(super) const OWN: &[Header] = headers! {
    "cuda/bf16.h": "cuda_bf16.h",
    "cuda/fp16.h": "cuda_fp16.h hip/hip_fp16.h",
    "cuda/narrow_float.h": "anygpu_narrow_float.h",
};

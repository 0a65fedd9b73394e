//! The headers of the vendors' runtimes, of the C library, and anygpu's own.

use super::Header;

pub(super) const OWN: &[Header] = headers! {
    "cuda/assert.h": "assert.h cassert",
    "cuda/fft_types.h": "anygpu_fft_types.h",
    "cuda/handles.h": "anygpu_handles.h" for "cudaStream_t cudaEvent_t cudaArray_t cudaExtent \
        cudaPos cudaPitchedPtr",
    "cuda/number_types.h": "anygpu_number_types.h",
    "cuda/runtime.h": "builtin_types.h cuda.h cuda_runtime.h cuda_runtime_api.h \
        device_atomic_functions.h device_functions.h device_launch_parameters.h driver_types.h \
        hip/hip_runtime.h hip/hip_runtime_api.h math_functions.h vector_functions.h vector_types.h",
    "gpu/grid.h": "anygpu/grid.h",
    "gpu/random.h": "anygpu/random.h",
    "prelude/constants.h": "math_constants.h",
};

pub(super) const STANDARD: &[Header] = headers! {
    "cuda/runtime.h": "stdbool.h stddef.h cstddef stdio.h cstdio stdlib.h cstdlib string.h cstring \
        time.h ctime",
    "prelude/constants.h": "limits.h climits math.h cmath",
    "std/float.h": "float.h cfloat",
    "std/stdint.h": "stdint.h cstdint inttypes.h",
};

// What the expressions of intrinsics.txt are written with. It compiles with anygpu's headers and
// with NVIDIA's, whose inline forms these two macros ask for: nvcc uses them, but NVRTC would not.
#define __FORCE_INCLUDE_CUDA_FP16_HPP_FROM_FP16_H__
#define __FORCE_INCLUDE_CUDA_BF16_HPP_FROM_BF16_H__
#include <cuComplex.h>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

using char_t = signed char;
using uchar_t = unsigned char;
using short_t = short;
using ushort_t = unsigned short;
using int_t = int;
using uint_t = unsigned;
using ll_t = long long;
using ull_t = unsigned long long;

template <class To, class From> __device__ __forceinline__ To as(From from) {
    To to;
    memcpy((void*)&to, (const void*)&from, sizeof(To));
    return to;
}

template <class Result, class Found>
__device__ __forceinline__ void keep(Result* result, Found found) {
    static_assert(sizeof(Found) == sizeof(Result), "the row names another type");
    *result = as<Result>(found);
}

__device__ __forceinline__ float2 PAIR(float x, float y) { return make_float2(x, y); }
__device__ __forceinline__ double2 PAIR(double x, double y) { return make_double2(x, y); }
#define COMPLEX(real, imag) cuda::std::complex<decltype(real)>(real, imag)

// The value of a call, under the two `flags` that it may set.
#define WITH_FLAGS(call)                                     \
    [=] {                                                    \
        bool flags[2] = {};                                  \
        const unsigned value = call;                         \
        return value | ull_t(flags[0] + 2 * flags[1]) << 32; \
    }()

// With CUDA's switches, a source brings its own operators and names, and the intrinsics still work.
#define __CUDA_NO_HALF_CONVERSIONS__
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF2_OPERATORS__
#define __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __CUDA_NO_BFLOAT16_OPERATORS__
#define CUDA_NO_HALF
#include <cuda_fp8.h>

template <class Number>
constexpr auto converts(int) -> decltype(Number(1.0f), true) { return true; }
template <class Number> constexpr bool converts(long) { return false; }
template <class Number>
constexpr auto adds(int) -> decltype(Number() + Number(), true) { return true; }
template <class Number> constexpr bool adds(long) { return false; }
static_assert(!converts<__half>(0) && !converts<__nv_bfloat16>(0) && converts<__nv_fp8_e4m3>(0));
static_assert(!adds<__half>(0) && !adds<__half2>(0) && !adds<__nv_bfloat16>(0));
static_assert(adds<__nv_bfloat162>(0));

// A call of one of the rarer math functions does not bring the names of the others.
#ifdef ANYGPU_HOST
constexpr float y1 = 1, norm = 1;
__device__ float uses_them(float x) { return rsqrt(x) + y1 + norm; }
#endif

struct half {
    __half2 pair;
};

__global__ void known(__half2 pair, const __nv_fp8_e4m3* code, int* line) {
    const float one = __low2float(pair) * float(*code);
    __shared__ half total;
    total.pair = __float2half2_rn(one);
    atomicAdd(&total.pair, h2sqrt(total.pair));
    atomicAdd(&total.pair.y, __half(__nv_fp8_e5m2(one)));
    if (__low2float(total.pair) != 2 || __high2float(total.pair) != 3) *line = __LINE__;
}

// check: --as-cuda

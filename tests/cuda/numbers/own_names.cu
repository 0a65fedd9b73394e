// A source that compiled before the headers had these names keeps its own meaning for each.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <utility>

#define CHECK(...) if (!(__VA_ARGS__)) *line = __LINE__

// A header that a condition leaves out stays out, and the lines keep their numbers either way.
#ifdef WANTS_FP8
#include <cuda_fp8.h>
#else
typedef char __nv_fp8_e4m3;
static_assert(__LINE__ == 13);
#include <type_traits>
static_assert(__LINE__ == 15);
#endif
static_assert(__LINE__ == 17);

// Ours, for a `__half`, would be the better match. hipRTC's has always been.
__device__ int hrcp(float) { return 7; }

template <class T> __device__ int hexp2(T) { return 7; }
namespace own {
template <class T> __device__ int __hmax_nan(const T&, const T&) { return 7; }
}
__device__ int htanh = 7;
extern "C" __global__ void h2tanh(__half2*) {}

// hipRTC has always had templates that take these calls.
#ifndef ANYGPU_HIP
__device__ int pow(int, unsigned) { return 7; }
__device__ int ceil(int, int) { return 7; }
static_assert(sizeof(pow(short(2), 3u)) == sizeof(int) && sizeof(ceil(2u, 3)) == sizeof(int));
#endif

// The GPUs' compilers have always had functions of these names.
#ifdef ANYGPU_HOST
constexpr int y1 = 3, norm = 4;
constexpr float yn(int, float) { return 7; }
static_assert(yn(1, 0.5) == 7);
struct Point {
    int y0;
    constexpr Point(int y) : y0(y) {}
    constexpr int norm() const { return y0; }
};
static_assert(Point{y1}.norm() + norm == 7);
#endif

// The CPU has the system's library, beside which these have always been ambiguous.
#ifndef ANYGPU_HOST
using namespace std;
#endif
struct pair {
    int low, high;
};
constexpr int extent = 7;
template <class Low, class High> __device__ pair make_pair(const Low& low, const High& high) {
    return {low, high};
}
__device__ int exchange(int, int) { return 7; }

// The host reaches this on AMD only if it loses its `static`.
static __constant__ alignas(16) int table[4] = {7};

__global__ void known(__half2 halves, const unsigned char*, int* line) {
    const __nv_bfloat16 one = __float2bfloat16(__low2float(halves));
    using own::__hmax_nan;
    CHECK(hexp2(one) == 7 && __hmax_nan(one, one) == 7 && htanh == 7);
    CHECK(__bfloat162float(hsqrt(one)) == 1 && sqrt(4.0) == 2);
#ifndef ANYGPU_HIP
    CHECK(hrcp(__float2half(1)) == 7);
#endif
    CHECK(table[threadIdx.x] == 7);
    pair both = make_pair(1, extent);
    CHECK(exchange(both.low, threadIdx.x) == both.high && std::move(both).low == 1);
}

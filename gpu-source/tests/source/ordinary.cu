// The constructs of everyday CUDA. This comment's __global__ void no(int) is not a kernel.
#ifndef ORDINARY_CU
#define ORDINARY_CU
#include <cuda_runtime.h>

#define RESTRICT __restrict__
#define KERNEL extern "C" __global__
#define BOUNDS(threads) __launch_bounds__(threads)
#define HELPER(name) __device__ int name() { return 1; }

typedef float real;
using index_t = unsigned long long;

/* __global__ void commented(int n) {} */
__device__ const char* quoted() { return "__global__ void no(int) {" R"(}" __global__ )"; }

__global__ void declared(const real* RESTRICT x, index_t n = 1'000);

HELPER(one)
KERNEL void plain(void) {}

namespace flow::detail {
struct Cell {
    real density, velocity[3];
    __device__ Cell() : density{1}, velocity{} {}
    __device__ bool operator<(const Cell& other) const { return density < other.density; }
};

template <typename T, int Tile = (4 > 2) << 3>
static __global__ void BOUNDS(256) step(T* const out, Cell cell, gpu::Span<const T> in) {}

template __global__ void step<float, 8>(float*, Cell, gpu::Span<const float>);
template <>
__global__ void step<int, 1>(int*, Cell, gpu::Span<const int>) {}
}  // namespace flow::detail

namespace {
[[maybe_unused]] __global__ __attribute__((noinline)) void __launch_bounds__(128, 2)
    hidden(volatile unsigned char flags[], float (*rows)[4], flow::detail::Cell*) noexcept {}
}

#if 0
__global__ void dead(int n) { don't
#else
extern "C" {
__global__ void declared(real const* RESTRICT x, index_t n) {}
}
#endif

#ifdef EXTRA
__global__ auto extra(std::size_t n, bool flag = 1 < 2, long int step = max(1, 2)) -> void {}
#endif
#endif
// check: skip it is for the scanner, and holds forms that compilers refuse

// What is ours alone: HIP's spellings, the atomics that only one vendor has, CUB's older utilities,
// and definitions that must win over ours.
// check: skip mod.rs compiles it, for fewer targets
#include <hiprand/hiprand_kernel.h>

#include <hipcub/hipcub.hpp>
#include <rocwmma/rocwmma.hpp>

namespace cub = hipcub;
namespace library = rocwmma;
#include "matrices.h"

// NVRTC has real managed variables, and warns that the host cannot reach them.
#ifdef ANYGPU_CUDA
__device__ int setting = 41;
#else
__device__ __managed__ int setting = 41;
#endif

__global__ void libraries(TEST) {
    check_product<gpu::warp_size, 16, 16, 16, rocwmma::float16_t, float, rocwmma::row_major,
                  rocwmma::col_major>(words, scratch);
    check_product<gpu::warp_size, 32, 32, 4, float, float, rocwmma::col_major, rocwmma::row_major>(
        words, scratch);

    __shared__ hipcub::BlockReduce<int, threads>::TempStorage room;
    const int most = cub::BlockReduce<int, threads>(room).Reduce(RANK + setting, hipcub::Max());
    CHECK(RANK != 0 || most == threads - 1 + 41);

    hiprandStatePhilox4_32_10_t state, twin;
    hiprand_init(3, RANK, 1, &state);
    curand_init(3, RANK, 1, &twin);
    CHECK(hiprand_uniform(&state) == curand_uniform(&twin) &&
          hiprand4(&state).w == curand4(&twin).w);
}

__global__ void vendors_atomics(TEST) {
    float* const reals = reinterpret_cast<float*>(scratch);
    double* const doubles = reinterpret_cast<double*>(scratch + 8);
    size_t* const sizes = reinterpret_cast<size_t*>(scratch + 16);
    atomicAdd(reinterpret_cast<float4*>(reals), make_float4(1, 2, 3, RANK));
    atomicMax(reals + 4, RANK - 20.5f);
    atomicSub(reals + 5, 0.5f);
    atomicMin(doubles, 20.5 - RANK);
    unsafeAtomicAdd(doubles + 1, 0.25);
    atomicAdd(sizes, size_t(1) << 40);
    atomicMax(sizes + 1, size_t(RANK) << 40);
    __syncthreads();
    CHECK(reals[1] == 2 * threads && reals[3] == threads * (threads - 1) / 2);
    CHECK(reals[4] == 106.5f && reals[5] == -64 && doubles[0] == -106.5 && doubles[1] == 32);
    CHECK(sizes[0] == size_t(threads) << 40 && sizes[1] == size_t(threads - 1) << 40);
}

// HIP has these two built in, so there they can be defined only with `as_cuda`.
#if !defined(ANYGPU_HIP) || defined(ANYGPU_AS_CUDA)
__device__ double atomicMax(double*, double) { return -1; }
__device__ float atomicExch(double*, int) { return -1; }
#define OWN_ATOMICS_WIN \
    (atomicMax((double*)scratch, 2.0f) == -1 && atomicExch((double*)scratch, 2) == -1)
#else
#define OWN_ATOMICS_WIN true
#endif
__device__ float curand_normal(curandState*) { return -7; }
template <class State> __device__ auto curand_uniform(State* state) -> decltype(state->own) {
    return state->own;
}

__global__ void own_definitions(TEST) {
    curandState state;
    struct { float own; } other = {3};
    CHECK(OWN_ATOMICS_WIN && curand_normal(&state) == -7 && curand_uniform(&other) == 3);
}

// A source's own templates win, although `using namespace` shows ours beside them.
template <class T> __device__ int clamp(T, T, T) { return -1; }
template <class T> __device__ void swap(T& left, T&) { left = -1; }
#ifndef ANYGPU_HIP
template <class T> __device__ const T& max(const T& left, const T&) { return left; }
#endif

__global__ void own_templates(TEST) {
    using namespace cuda::std;
    int left = 1, right = 2;
    swap(left, right);
    CHECK(clamp(1, 2, 3) == -1 && left == -1);
#ifndef ANYGPU_HIP
    const pair<int, int> low = {0, RANK}, high = {1, 0};
    CHECK(max(low, high) == low);
#endif
}

__global__ void narrow_floats(TEST) {
    using Half = cuda::std::numeric_limits<__half>;
    using Brain = cuda::std::numeric_limits<__nv_bfloat16>;
    static_assert(Half::digits == 11 && Half::min_exponent == -13 && Brain::max_exponent == 128);
    CHECK(float(Half::lowest()) == -65504 && float(Half::epsilon()) == 0x1p-10f);
    CHECK(float(Brain::max()) == 0x1.fep127f && float(Brain::infinity()) == INFINITY);

    __half keys[] = {__int2half_rn(RANK * 5 % threads - 64)};
    cub::BlockRadixSort<__half, threads, 1>().Sort(keys);
    CHECK(float(keys[0]) == RANK - 64);
}

// The first thread polls for what the last stores.
__global__ void threads_alone(TEST) {
    int2* const pair = reinterpret_cast<int2*>(scratch);
    if (RANK == threads - 1) cub::ThreadStore<cub::STORE_CG>(pair, make_int2(1, 2));
    if (RANK == 0) {
        while (cub::ThreadLoad<cub::LOAD_VOLATILE>(scratch + 1) != 2) {}
    }
    __syncthreads();
    cub::CacheModifiedInputIterator<cub::LOAD_LDG, int2> cached(pair);
    CHECK(cub::ThreadLoad<cub::LOAD_CG>(pair).y == 2 && cached[0].x == 1);

    using Counting = cub::CountingInputIterator<int>;
    cub::TransformInputIterator<float, cub::CastOp<float>, Counting> reals(Counting(7), {});
    float items[2];
    cub::LoadDirectBlocked(RANK, reals + 1, items);
    CHECK(cub::ThreadReduce(items, cub::Sum()) == 17 + 4 * RANK);
    const int sorted[] = {1, 3, 3, 9};
    CHECK(cub::LowerBound(sorted, 4, 3) == 1 && cub::UpperBound(sorted, 4, 3) == 3);

    const int below = cub::ShuffleUp<16>(RANK, 2, 1, 0xffffffff);
    CHECK(below == RANK - (RANK % 16 >= 3 ? 2 : 0) &&
          __popcll(cub::LaneMaskLt()) == RANK % gpu::warp_size);
}

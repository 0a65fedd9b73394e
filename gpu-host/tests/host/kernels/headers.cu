// The headers that device code includes, beside the prelude.
// check: skip it is for the CPU back end alone
#include <assert.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>
#include <math.h>
#include <math_constants.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cassert>
#include <cmath>
#include <cstdint>
#include <limits>

namespace cg = cooperative_groups;

__global__ void standard_math(Test* test) {
    assert(test != nullptr);
    CHECK(isinf(CUDART_INF_F) && cos(CUDART_PI) == -1);
    CHECK(std::sqrt(4.0f) == 2 && sizeof(exp(1.0f)) == 4 && pow(2.0f, 3) == 8 && abs(-2.5) == 2.5);
    CHECK(isinf(FLT_MAX * 2) && __expf(0) == 1 && std::numeric_limits<std::int8_t>::max() == 127);
}

__device__ int sum_over(cg::thread_group group, int* scratch) {
    scratch[group.thread_rank()] = 1;
    group.sync();
    int total = 0;
    for (unsigned rank = 0; rank < group.size(); ++rank) total += scratch[rank];
    cg::sync(group);
    return total;
}

__global__ void groups(Test* test) {
    __shared__ int scratch[128];
    const cg::thread_block block = cg::this_thread_block();
    CHECK(block.size() == 128 && block.thread_rank() == RANK);
    CHECK(cg::this_grid().thread_rank() % 128 == RANK);
    CHECK(sum_over(block, scratch) == 128);
    CHECK(sum_over(cg::tiled_partition(block, 16), scratch + RANK / 16 * 16) == 16);

    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    CHECK(warp.meta_group_rank() == RANK / 32 && warp.meta_group_size() == 4);
    CHECK(cg::reduce(warp, RANK, cg::greater<int>()) == (RANK | 31));
    const auto quad = cg::tiled_partition<4>(warp);
    CHECK(quad.shfl_down(RANK, 1) == min(RANK + 1, RANK | 3) && quad.ballot(RANK % 2) == 0b1010);
    CHECK(cg::exclusive_scan(quad, 2) == RANK % 4 * 2);

    if (LANE % 8 == 1) {
        const cg::coalesced_group active = cg::coalesced_threads();
        CHECK(active.size() == warpSize / 8 && active.thread_rank() == LANE / 8);
        CHECK(active.shfl(LANE, 2) == 17);
        CHECK(cg::reduce(active, 0.5f, cg::plus<float>()) == warpSize / 16);
    }
}

__global__ void halves(Test* test) {
    // Every value survives a round trip.
    for (unsigned bits = RANK; bits < 1 << 16; bits += 509) {
        const half value = __ushort_as_half(bits);
        CHECK(__hisnan(value) || __half_as_ushort(__float2half(value)) == bits);
        const float wide = __bfloat162float(__ushort_as_bfloat16(bits));
        CHECK(isnan(wide) || __float_as_uint(wide) == bits << 16);
    }
    CHECK(__half_as_ushort(1.0f) == 0x3c00 && __half_as_ushort(65520.0f) == 0x7c00);
    CHECK(float(half(2049)) == 2048 && float(half(2051)) == 2052 && __half_as_ushort(6e-8) == 1);
    CHECK(float(__hadd(half(2048), half(1))) == 2048 && float(__float2bfloat16(257)) == 256);
    const half2 pair = __floats2half2_rn(1.5f, -2);
    CHECK(__high2float(__hfma2(pair, pair, pair)) == 2 && alignof(half2) == 4);
    CHECK(float((half2(1.0f, 3.0f) * pair).y) == -6);

    __shared__ half total;
    if (RANK == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, half(0.5f));
    __syncthreads();
    CHECK(__half2float(total) == 64);
}

struct Shape {
    __device__ virtual int corners() const = 0;
    __device__ virtual ~Shape() {}
};

struct Square : Shape {
    __device__ int corners() const override { return 4; }
};

__global__ void the_heap_and_virtual_calls(Test* test) {
    __shared__ Shape* shape;
    if (RANK == 0) shape = new Square;
    __syncthreads();
    CHECK(shape->corners() == 4);
    __syncthreads();
    if (RANK == 0) delete shape;
}

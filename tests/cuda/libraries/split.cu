// Kernels that the CPU could split at their own barriers, and that call the libraries around them.
// check: skip mod.rs compiles it, for fewer targets
#include <cuda_pipeline.h>
#include <curand_kernel.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/barrier>
#include <cuda/std/array>

#include "check.h"

// The states and the array live across the barriers.
__global__ void keeps_states(TEST) {
    __shared__ unsigned shown[threads];
    curandStatePhilox4_32_10_t state, twin;
    curand_init(1, RANK, 0, &state);
    curand_init(1, RANK ^ 1, 0, &twin);
    cuda::std::array<unsigned, 2> sums = {0, 0};
    for (int round = 0; round < 5; ++round) {
        shown[RANK] = curand(&state);
        __syncthreads();
        sums[0] += shown[RANK ^ 1];
        sums[1] += curand(&twin);
        __syncthreads();
    }
    CHECK(sums[0] == sums[1]);
    words[2 + RANK] = sums[0];
}

__global__ void copies(TEST) {
    __shared__ unsigned tile[threads];
    scratch[RANK] = sample(RANK);
    __syncthreads();
    __pipeline_memcpy_async(tile + RANK, scratch + (RANK ^ 3), 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    CHECK(int(tile[RANK ^ 64]) == sample(RANK ^ 67));
}

__global__ void reduces(TEST) {
    __shared__ int total;
    const int sum = cub::BlockReduce<int, threads>().Sum(RANK);
    if (RANK == 0) total = sum;
    __syncthreads();
    CHECK(total == threads * (threads - 1) / 2);
}

__global__ void meets(TEST) {
    __shared__ cuda::barrier<cuda::thread_scope_block> meeting;
    if (RANK == 0) init(&meeting, threads);
    __syncthreads();
    scratch[RANK] = RANK;
    meeting.arrive_and_wait();
    CHECK(scratch[threads - 1 - RANK] == unsigned(threads - 1 - RANK));
}

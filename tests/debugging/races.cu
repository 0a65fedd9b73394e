// Kernels for 4 blocks of 64 threads. `ones` holds 256 floats that are 1, `zeros` 256 words that
// are 0, and `fresh` 256 words of which only the first 128 were written.
//
// In the first part each kernel has one mistake. A comment gives words from its report, on the line
// of each access that the report must name.
#include <cooperative_groups.h>
#include <cuda/atomic>

#define KERNEL(name) extern "C" __global__ void name(float* ones, unsigned* zeros, float* fresh)
#define INDEX (blockIdx.x * 64 + threadIdx.x)

__device__ unsigned visitors;

struct Padded {
    char tag;
    double value;
};

struct Large {
    float items[128];
};

KERNEL(bad_histogram) {
    zeros[INDEX % 4] += 1;  // race on global memory
}

KERNEL(bad_stencil_in_place) {
    if (INDEX == 0 || INDEX == 255) return;
    const float mean = 0.5f * (ones[INDEX - 1] + ones[INDEX + 1]);  // race on global memory
    ones[INDEX] = mean;  // race on global memory
}

KERNEL(bad_barrier_for_blocks) {
    zeros[INDEX] = INDEX + 1;  // of block
    __syncthreads();
    ones[INDEX] = zeros[(INDEX + 64) % 256];  // of block
}

KERNEL(bad_lanes_with_no_meeting) {
    zeros[INDEX] = INDEX + 1;  // of its block
    ones[INDEX] = zeros[INDEX ^ 1];  // of its block
}

KERNEL(bad_one_pair_of_threads) {
    if (INDEX == 7) zeros[9] = 1;  // writes an item that thread
    if (INDEX == 200) zeros[9] = 2;  // writes an item that thread
}

KERNEL(bad_doubles_with_equal_low_words) {
    if (INDEX < 2) reinterpret_cast<double*>(ones)[3] = INDEX + 1;  // writes an item that thread
}

KERNEL(bad_vectors_beside_floats) {
    if (INDEX % 4 == 0) reinterpret_cast<float4*>(ones)[INDEX / 4] = {};  // race on global memory
    if (INDEX % 4 == 3) zeros[INDEX] = ones[INDEX];  // race on global memory
}

KERNEL(bad_clearing_beside_atomics) {
    if (blockIdx.x == 0) zeros[threadIdx.x] = 0;  // race on global memory
    __syncthreads();
    atomicAdd(zeros + threadIdx.x, 1);  // race on global memory
}

KERNEL(bad_flag_with_no_fence) {
    if (threadIdx.x != 0) return;
    ones[blockIdx.x] = 2;  // race on global memory
    if (atomicInc(zeros, 3) != 3) return;
    ones[9] = ones[(blockIdx.x + 1) % 4];  // race on global memory
}

KERNEL(bad_variable) {
    ++visitors;  // byte 0 of `visitors`
}

KERNEL(bad_second_round_of_the_grid) {
    zeros[INDEX] = 1;
    cooperative_groups::this_grid().sync();
    ones[INDEX] = zeros[255 - INDEX];  // of block
    zeros[INDEX] = 2;  // of block
    cooperative_groups::this_grid().sync();
}

KERNEL(bad_accumulation) {
    fresh[INDEX] += 1;  // an item that nothing has written
}

KERNEL(bad_scaling) {
    ones[INDEX] = 2 * fresh[INDEX];  // an item that nothing has written
}

KERNEL(bad_call_of_the_library) {
    ones[INDEX] = expf(fresh[INDEX]);  // an item that nothing has written
}

KERNEL(bad_test) {
    if (reinterpret_cast<int*>(fresh)[INDEX] > 0) zeros[INDEX] = 1;  // nothing has written
}

KERNEL(bad_bins) {
    atomicAdd(reinterpret_cast<int*>(fresh) + 200, 1);  // nothing has written
}

KERNEL(bad_use_of_a_copy) {
    ones[INDEX] = fresh[INDEX];
    __syncthreads();
    zeros[INDEX] = ones[INDEX ^ 1] > 0;  // a copy of an item that nothing had written
}

KERNEL(bad_shared_array) {
    __shared__ float tile[64];
    if (threadIdx.x < 32) tile[threadIdx.x] = 1;
    __syncthreads();
    ones[INDEX] = tile[63 - threadIdx.x];  // of shared `tile`
}

KERNEL(bad_use_through_shared_memory) {
    __shared__ float tile[64];
    tile[threadIdx.x] = fresh[INDEX];
    __syncthreads();
    ones[INDEX] = tile[63 - threadIdx.x] + 1;  // of shared `tile`
}

// These are correct.

KERNEL(good_atomics) {
    atomicAdd(zeros + INDEX % 4, 1);
    atomicAdd(ones, 1.0f);
    atomicExch(fresh + 200, 1.0f);
}

KERNEL(good_equal_values) {
    zeros[threadIdx.x] = threadIdx.x + 1;
    __syncthreads();
    ones[INDEX] = zeros[63 - threadIdx.x];
    reinterpret_cast<float4*>(fresh)[0] = make_float4(1, 2, 3, 4);
    reinterpret_cast<double*>(fresh)[2] = 5;
    __syncthreads();
    ones[INDEX] = fresh[threadIdx.x % 4] + reinterpret_cast<double*>(fresh)[2];
}

KERNEL(good_neighbouring_bytes) { reinterpret_cast<char*>(zeros)[INDEX] += INDEX; }

KERNEL(good_barriers) {
    // There are more of them than a record has phases.
    for (int round = 0; round < 300; ++round) {
        const unsigned next = zeros[INDEX ^ 33];
        __syncthreads();
        zeros[INDEX] = next + threadIdx.x;
        __syncthreads();
    }
}

KERNEL(good_warp_meetings) {
    zeros[INDEX] = INDEX;
    __syncwarp();
    const unsigned next = zeros[INDEX ^ 1];
    __syncwarp();
    zeros[INDEX] = next;
}

KERNEL(good_grid_barriers) {
    for (int round = 0; round < 3; ++round) {
        const unsigned mirrored = zeros[255 - INDEX];
        cooperative_groups::this_grid().sync();
        zeros[INDEX] = mirrored + INDEX;
        cooperative_groups::this_grid().sync();
    }
}

KERNEL(good_last_block) {
    __shared__ bool is_last;
    ones[INDEX] = INDEX;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicAdd(zeros, 1) == 3;
    }
    __syncthreads();
    if (!is_last) return;
    ones[threadIdx.x] += ones[threadIdx.x + 64] + ones[threadIdx.x + 192];
    if (threadIdx.x == 0) zeros[0] = 0;
}

KERNEL(good_lock) {
    cuda::atomic_ref<unsigned> lock(zeros[0]);
    while (lock.exchange(1, cuda::memory_order_acquire) != 0) {}
    ones[0] += 1;
    lock.store(0, cuda::memory_order_release);
}

KERNEL(good_races_on_purpose) {
    __shared__ unsigned winner;
    gpu::allow_races();
    winner = INDEX;
    zeros[INDEX % 4] += winner;
}

KERNEL(good_copies_of_a_half_filled_buffer) {
    __shared__ float tile[64];
    tile[threadIdx.x] = fresh[INDEX];
    __syncthreads();
    ones[INDEX] = tile[63 - threadIdx.x];
    if (INDEX == 0) *reinterpret_cast<Large*>(zeros) = reinterpret_cast<Large*>(fresh)[1];
    if (INDEX == 1) memcpy(zeros + 128, fresh + 128, 512);
}

KERNEL(good_results_of_the_c_library) {
    __shared__ float whole[64];
    modff(ones[INDEX] + 0.5f, &whole[threadIdx.x]);
    __syncthreads();
    zeros[INDEX] = whole[63 - threadIdx.x] + 1;
}

KERNEL(good_copies_of_padding) {
    __shared__ Padded tile[32];
    Padded* const items = reinterpret_cast<Padded*>(fresh + 128);
    if (blockIdx.x != 0) return;
    if (threadIdx.x < 32) {
        items[threadIdx.x].tag = tile[threadIdx.x].tag = 1;
        items[threadIdx.x].value = tile[threadIdx.x].value = 2;
    }
    __syncthreads();
    zeros[threadIdx.x] = reinterpret_cast<unsigned*>(tile)[threadIdx.x];
    zeros[64 + threadIdx.x] = reinterpret_cast<unsigned*>(items)[threadIdx.x];
    if (threadIdx.x < 32) reinterpret_cast<Padded*>(ones)[threadIdx.x] = items[31 - threadIdx.x];
}

KERNEL(good_value_that_looks_like_poison) {
    reinterpret_cast<int*>(fresh)[INDEX] = -1;
    __syncthreads();
    zeros[INDEX] = reinterpret_cast<int*>(fresh)[INDEX ^ 1] + 5;
}

// For the tests of streams.

extern "C" __global__ void produce(unsigned* items) { items[INDEX] = INDEX; }

extern "C" __global__ void consume(const unsigned* items, unsigned* out) {
    out[INDEX] = items[INDEX] + 1;
}

extern "C" __global__ void store_roots(float* roots, float last) {
    const float4 vector = make_float4(1, 2, 3, sqrtf(INDEX == 77 ? last : 0));
    memcpy(roots + 4 * INDEX, &vector, sizeof vector);
}

// Kernels that spend their time in one library call, to be timed with our headers and with
// NVIDIA's. Each runs as 2,048 blocks of 256 threads, and `in` and `out` have 2^24 words. check:
// skip mod.rs compiles it, with a GPU
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <curand_kernel.h>
#include <mma.h>

#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

#define TIMED const unsigned *__restrict__ in, unsigned *__restrict__ out, int rounds
#define PLACE (blockIdx.x * threads + threadIdx.x)
constexpr int threads = 256;

template <class T> __device__ void reduce(TIMED) {
    const T own = in[PLACE] % 256;
    T total = 0;
    for (int round = 0; round < 8 * rounds; ++round) {
        total += cub::BlockReduce<T, threads>().Sum(own + round);
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = total;
}
__global__ void reduce_floats(TIMED) { reduce<float>(in, out, rounds); }
__global__ void reduce_ints(TIMED) { reduce<int>(in, out, rounds); }

// Applies `change` to `count` items for each thread.
template <int count, class Change>
__device__ void change_items(const unsigned* in, unsigned* out, Change change) {
    unsigned items[count];
    for (int at = 0; at < count; ++at) items[at] = in[PLACE * count + at];
    change(items);
    for (int at = 0; at < count; ++at) out[PLACE * count + at] = items[at];
}

template <cub::BlockScanAlgorithm algorithm> __device__ void scan(TIMED) {
    change_items<4>(in, out, [=](auto& items) {
        for (int round = 0; round < 8 * rounds; ++round) {
            cub::BlockScan<unsigned, threads, algorithm>().ExclusiveSum(items, items);
            __syncthreads();
        }
    });
}
__global__ void scan_by_raking(TIMED) { scan<cub::BLOCK_SCAN_RAKING>(in, out, rounds); }
__global__ void scan_by_warps(TIMED) { scan<cub::BLOCK_SCAN_WARP_SCANS>(in, out, rounds); }

__global__ void radix_sort(TIMED) {
    using Sort = cub::BlockRadixSort<unsigned, threads, 8>;
    change_items<8>(in, out, [](auto& items) { Sort().Sort(items); });
}
__global__ void merge_sort(TIMED) {
    using Sort = cub::BlockMergeSort<unsigned, threads, 7>;
    const auto is_less = [](unsigned left, unsigned right) { return left < right; };
    change_items<7>(in, out, [=](auto& items) { Sort().Sort(items, is_less); });
}

__global__ void start_xorwow(TIMED) {
    curandState state;
    curand_init(1234, PLACE, 0, &state);
    out[PLACE] = curand(&state);
}

template <class State, bool is_normal> __device__ void draw(TIMED) {
    State state;
    curand_init(in[PLACE], 0, 0, &state);
    float total = 0;
    for (int round = 0; round < 16 * rounds; ++round) {
        total += is_normal ? curand_normal(&state) : curand_uniform(&state);
    }
    out[PLACE] = __float_as_uint(total);
}
__global__ void uniform_xorwow(TIMED) { draw<curandState, false>(in, out, rounds); }
__global__ void normal_xorwow(TIMED) { draw<curandState, true>(in, out, rounds); }
__global__ void uniform_philox(TIMED) { draw<curandStatePhilox4_32_10, false>(in, out, rounds); }
__global__ void uniform_mrg(TIMED) { draw<curandStateMRG32k3a, false>(in, out, rounds); }

// Each warp computes one tile of a product of 2,048 x 2,048.
__global__ void multiply_halves(TIMED) {
    constexpr int side = 2048, tiles = side / 16;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 0.0f);
    const int tile = PLACE / 32;
    const half* const items = reinterpret_cast<const half*>(in);
    for (int along = 0; along < 32 * rounds; along += 16) {
        wmma::load_matrix_sync(a, items + tile / tiles * 16 * side + along, side);
        wmma::load_matrix_sync(b, items + tile % tiles * 16 * side + along, side);
        wmma::mma_sync(sums, a, b, sums);
    }
    wmma::store_matrix_sync(reinterpret_cast<float*>(out) + tile * 256, sums, 16,
                            wmma::mem_row_major);
}

constexpr int tile_words = 1024;
using Whole = cuda::aligned_size_t<16>;

__device__ const unsigned* tile_of(const unsigned* in, int round) {
    return in + (blockIdx.x * 8 + round % 8) * tile_words;
}

__global__ void copy_at_barrier(TIMED) {
    __shared__ __align__(16) unsigned tile[tile_words];
    __shared__ cuda::barrier<cuda::thread_scope_block> meeting;
    const auto block = cg::this_thread_block();
    if (threadIdx.x == 0) init(&meeting, threads);
    block.sync();
    unsigned total = 0;
    for (int round = 0; round < rounds; ++round) {
        cuda::memcpy_async(block, tile, tile_of(in, round), Whole(sizeof(tile)), meeting);
        meeting.arrive_and_wait();
        total += tile[tile_words - 1 - threadIdx.x];
        block.sync();
    }
    out[PLACE] = total;
}

__global__ void copy_in_pipeline(TIMED) {
    __shared__ __align__(16) unsigned tiles[2][tile_words];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    const auto block = cg::this_thread_block();
    auto queue = cuda::make_pipeline(block, &state);
    unsigned total = 0;
    for (int done = 0, begun = 0; done < rounds; ++done) {
        for (; begun < rounds && begun < done + 2; ++begun) {
            queue.producer_acquire();
            cuda::memcpy_async(block, tiles[begun % 2], tile_of(in, begun), Whole(sizeof(tiles[0])),
                               queue);
            queue.producer_commit();
        }
        queue.consumer_wait();
        total += tiles[done % 2][tile_words - 1 - threadIdx.x];
        queue.consumer_release();
    }
    out[PLACE] = total;
}

// Barriers, pipelines, asynchronous copies, and the cooperative groups that wait.
// check: skip mod.rs compiles it, for fewer targets
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "check.h"

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int rounds = 7;

__device__ const int* filled(unsigned* scratch) {
    for (int place = RANK; place < 4096; place += threads) scratch[place] = sample(place);
    __syncthreads();
    return reinterpret_cast<int*>(scratch);
}

struct Count {
    int* phases;
    __device__ void operator()() const { ++*phases; }
};

__global__ void barriers(TEST) {
    __shared__ Barrier meeting;
    __shared__ int shown[threads], phases;
    using Counting = cuda::barrier<cuda::thread_scope_block, Count>;
    __shared__ __align__(8) char room[sizeof(Counting)];
    auto& counting = *reinterpret_cast<Counting*>(room);
    auto& in_memory = *reinterpret_cast<cuda::barrier<cuda::thread_scope_device>*>(scratch);
    if (RANK == 0) {
        init(&meeting, threads);
        init(&counting, threads, Count{&(phases = 0)});
        init(&in_memory, 2 * threads);
    }
    __syncthreads();
    for (int round = 0; round < rounds; ++round) {
        shown[RANK] = sample(round + RANK);
        auto token = meeting.arrive();
        meeting.wait(static_cast<Barrier::arrival_token&&>(token));
        CHECK(shown[threads - 1 - RANK] == sample(round + threads - 1 - RANK));
        counting.arrive_and_wait();
        CHECK(phases == round + 1);
        (void)in_memory.arrive(2);
        in_memory.wait_parity(round % 2);
    }
    if (RANK >= 64) return meeting.arrive_and_drop();
    for (int round = 0; round < rounds; ++round) {
        shown[RANK] = round;
        meeting.arrive_and_wait();
        CHECK(shown[63 - RANK] == round);
        meeting.arrive_and_wait();
    }
}

__device__ cuda::latch<cuda::thread_scope_block> done(threads);
__device__ cuda::binary_semaphore<cuda::thread_scope_block> lock(1);

__global__ void plain_barriers(TEST) {
    __shared__ __mbarrier_t meeting;
    __shared__ int tile[threads];
    const int* const source = filled(scratch);
    if (RANK == 0) __mbarrier_init(&meeting, threads);
    __syncthreads();
    __pipeline_memcpy_async(tile + RANK, source + RANK, sizeof(int));
    __pipeline_arrive_on(&meeting);
    const __mbarrier_token_t token = __mbarrier_arrive(&meeting);
    while (!__mbarrier_test_wait(&meeting, token)) {}
    CHECK(tile[threads - 1 - RANK] == sample(threads - 1 - RANK));

    // One lane of every 64 takes the lock, so that no wavefront waits for itself.
    if (RANK % 64 == 0) {
        lock.acquire();
        scratch[5008] += 1;
        lock.release();
    }
    done.arrive_and_wait();
    CHECK(scratch[5008] == 2);
}

__global__ void copies(TEST) {
    const int* const source = filled(scratch);
    const auto block = cg::this_thread_block();
    __shared__ __align__(16) int tile[4 * threads];
    __shared__ Barrier meeting;
    if (RANK == 0) init(&meeting, threads);
    block.sync();
    const int other = 4 * threads - 1 - RANK;

    cuda::memcpy_async(block, tile, source, cuda::aligned_size_t<16>(sizeof(tile)), meeting);
    meeting.arrive_and_wait();
    CHECK(tile[other] == sample(other));
    block.sync();

    // Odd addresses and an odd size.
    const auto bytes = reinterpret_cast<const char*>(source);
    cuda::memcpy_async(block, reinterpret_cast<char*>(tile) + 1, bytes + 1001, 302, meeting);
    meeting.arrive_and_wait();
    CHECK(tile[1 + RANK % 74] == sample(251 + RANK % 74) &&
          reinterpret_cast<char*>(tile)[303] == bytes[303]);
    block.sync();

    cg::memcpy_async(block, tile, source + 1, sizeof(int) * 300);
    cg::memcpy_async(block, tile + 300, 212, source + 301, 5000);
    cg::wait(block);
    CHECK(tile[other] == sample(other + 1) && tile[RANK] == sample(RANK + 1));
    block.sync();

    __pipeline_memcpy_async(tile + 4 * RANK, source + 4 * RANK + 8, 16, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    CHECK(tile[4 * RANK + 2] == sample(4 * RANK + 10) && tile[4 * RANK + 3] == 0);
}

__global__ void pipelines(TEST) {
    const int* const source = filled(scratch);
    const auto block = cg::this_thread_block();
    constexpr int stages = 3;
    __shared__ int tiles[stages][threads];

    auto own = cuda::make_pipeline();
    for (int done = 0, begun = 0; done < rounds; ++done) {
        for (; begun < rounds && begun < done + stages; ++begun) {
            own.producer_acquire();
            cuda::memcpy_async(&tiles[begun % stages][RANK], source + begun * threads + RANK,
                               sizeof(int), own);
            own.producer_commit();
        }
        own.consumer_wait();
        CHECK(tiles[done % stages][RANK] == sample(done * threads + RANK));
        own.consumer_release();
    }
    block.sync();

    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, stages> state, split_state;
    auto all = cuda::make_pipeline(block, &state);
    for (int done = 0, begun = 0; done < rounds; ++done) {
        for (; begun < rounds && begun < done + stages; ++begun) {
            all.producer_acquire();
            cuda::memcpy_async(block, tiles[begun % stages], source + begun * threads + 1,
                               sizeof(tiles[0]), all);
            all.producer_commit();
        }
        all.consumer_wait();
        CHECK(tiles[done % stages][threads - 1 - RANK] == sample((done + 1) * threads - RANK));
        all.consumer_release();
    }
    block.sync();

    // The consumers come first, so they wait for threads that have not run yet.
    const bool produces = RANK >= 64;
    auto split = cuda::make_pipeline(
        block, &split_state,
        produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
    for (int round = 0; round < rounds; ++round) {
        if (produces) {
            split.producer_acquire();
            cuda::memcpy_async(&tiles[round % stages][RANK - 64], source + round + RANK,
                               sizeof(int), split);
            split.producer_commit();
        } else {
            split.consumer_wait();
            CHECK(tiles[round % stages][63 - RANK] == sample(round + 127 - RANK));
            split.consumer_release();
        }
    }
}

template <unsigned size, class Parent>
__device__ void check_wide_tile(uint64_t* words, const Parent& parent) {
    const auto tile = cg::tiled_partition<size>(parent);
    const int first = RANK / size * size;
    int before = 0, total = 0;
    for (int rank = first; rank < first + int(size); ++rank) {
        before += rank < RANK ? sample(rank) : 0;
        total += sample(rank);
    }
    CHECK(cg::reduce(tile, sample(RANK), cg::plus<int>()) == total &&
          tile.thread_rank() == RANK % size);
    CHECK(cg::exclusive_scan(tile, sample(RANK)) == before);
    CHECK(cg::inclusive_scan(tile, sample(RANK)) == before + sample(RANK));
    CHECK(tile.shfl(RANK, 40) == first + 40 && tile.any(RANK == 100) == (first + size > 100));
}

__global__ void groups(TEST) {
    __shared__ cg::block_tile_memory<threads> memory;
    const auto block = cg::this_thread_block(memory);
    check_wide_tile<64>(words, block);
    check_wide_tile<128>(words, block);

    const auto tile = cg::tiled_partition<16>(block);
    CHECK(cg::reduce(tile, RANK, cg::greater<int>()) == (RANK | 15));
    CHECK(cg::invoke_one_broadcast(tile,
                                   [&] { return atomicAdd(scratch + 8 + RANK / 16, 1) + 5; }) == 5);
    cuda::atomic_ref<unsigned, cuda::thread_scope_device> sum(scratch[0]), taken(scratch[1]);
    cg::reduce_update_async(tile, sum, unsigned(RANK), cg::plus<unsigned>());
    scratch[100 + cg::exclusive_scan_update(tile, taken, 2u)] += 1;
    block.barrier_wait(block.barrier_arrive());
    CHECK(scratch[0] == threads * (threads - 1) / 2 && scratch[100 + 2 * RANK] == 1 &&
          scratch[8 + RANK / 16] == 1);
}

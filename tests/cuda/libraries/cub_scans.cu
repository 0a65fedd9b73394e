// CUB's reductions and scans, against loops.
// check: skip mod.rs compiles it, for fewer targets
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "check.h"

// x -> scale * x + shift. Composing these does not commute.
struct Map {
    unsigned scale, shift;
    __device__ bool operator==(Map other) const {
        return scale == other.scale && shift == other.shift;
    }
};
struct Then {
    __device__ Map operator()(Map first, Map second) const {
        return {first.scale * second.scale, first.shift * second.scale + second.shift};
    }
};

__device__ Map map_at(int place) { return {unsigned(noise(place)) | 1, unsigned(noise(~place))}; }
__device__ APART Map maps(int first, int end, Map all = {1, 0}) {
    for (; first < end; ++first) all = Then()(all, map_at(first));
    return all;
}
__device__ APART int samples(int first, int end) {
    int sum = 0;
    for (; first < end; ++first) sum += sample(first);
    return sum;
}

template <int lanes> __device__ void check_logical_warp(uint64_t* words) {
    // A real warp holds one logical warp whose size is no power of two.
    constexpr int apart = lanes & (lanes - 1) ? 32 : lanes;
    using Reduce = cub::WarpReduce<Map, lanes>;
    using Scan = cub::WarpScan<Map, lanes>;
    __shared__ typename Reduce::TempStorage reduce_room[threads / apart];
    __shared__ typename Scan::TempStorage scan_room[threads / apart];
    const int lane = RANK % apart, first = RANK - lane;
    if (lane >= lanes) return;
    const Map all = Reduce(reduce_room[RANK / apart]).Reduce(map_at(RANK), Then());
    if (lane == 0) CHECK(all == maps(first, first + lanes));
    Map before, total;
    Scan(scan_room[RANK / apart]).ExclusiveScan(map_at(RANK), before, map_at(-1), Then(), total);
    CHECK(before == maps(first, RANK, map_at(-1)) && total == maps(first, first + lanes));
}

__global__ void warps(TEST) {
    check_logical_warp<8>(words);
    check_logical_warp<21>(words);

    using Reduce = cub::WarpReduce<int>;
    using Scan = cub::WarpScan<int>;
    __shared__ Reduce::TempStorage reduce_room[threads / 32];
    __shared__ Scan::TempStorage scan_room[threads / 32];
    constexpr int lanes = gpu::warp_size;
    const int lane = RANK % lanes, first = RANK - lane, own = sample(RANK);
    Reduce reduce(reduce_room[RANK / lanes]);
    const int all = reduce.Sum(own), some = reduce.Sum(own, 19);
    if (lane == 0) {
        CHECK(all == samples(first, first + lanes) && some == samples(first, first + 19));
    }
    const int after_head = reduce.HeadSegmentedSum(own, lane % 5 == 0);
    const int before_tail = reduce.TailSegmentedSum(own, lane % 5 == 4);
    const int segment = samples(RANK, min(RANK + 5, first + lanes));
    if (lane % 5 == 0) CHECK(after_head == segment && before_tail == segment);

    Scan scan(scan_room[RANK / lanes]);
    int before, through, total;
    scan.ExclusiveSum(own, before);
    scan.InclusiveSum(own, through, total);
    CHECK(before == samples(first, RANK) && through == before + own);
    CHECK(total == samples(first, first + lanes) && scan.Broadcast(own, 3) == sample(first + 3));
}

__global__ void block_reductions(TEST) {
    using Maps = cub::BlockReduce<Map, threads>;
    __shared__ Maps::TempStorage room;
    const Map some = Maps(room).Reduce(map_at(RANK), Then(), 77);
    const Map raked =
        cub::BlockReduce<Map, threads, cub::BLOCK_REDUCE_RAKING>().Reduce(map_at(RANK), Then(), 77);
    __syncthreads();
    Map three[] = {map_at(3 * RANK), map_at(3 * RANK + 1), map_at(3 * RANK + 2)};
    const Map all = Maps(room).Reduce(three, Then());
    const int sum = cub::BlockReduce<int, threads>().Sum(sample(RANK));
    using Pair = cub::KeyValuePair<int, int>;
    const Pair best =
        cub::BlockReduce<Pair, threads>().Reduce(Pair(RANK, RANK % 50), cub::ArgMax());
    const float real = cub::BlockReduce<float, threads>().Sum(real_sample(RANK));
    const float raked_real =
        cub::BlockReduce<float, threads, cub::BLOCK_REDUCE_RAKING>().Sum(real_sample(RANK));
    if (RANK != 0) return;
    CHECK(some == maps(0, 77) && raked == some && all == maps(0, 3 * threads));
    CHECK(sum == samples(0, threads) && best.key == 49 && fabsf(real - sum / 7.0f) < 0.01f);
    Recorder{words}(make_float2(real, raked_real));
}

// The threads that have returned leave a block whose last warp is short.
__global__ void short_block(TEST) {
    constexpr int kept = 75;
    if (RANK >= kept) return;
    const Map all = cub::BlockReduce<Map, kept>().Reduce(map_at(RANK), Then());
    Map through, of_all;
    cub::BlockScan<Map, kept>().InclusiveScan(map_at(RANK), through, Then(), of_all);
    CHECK(through == maps(0, RANK + 1) && of_all == maps(0, kept));
    int before, total;
    cub::BlockScan<int, kept, cub::BLOCK_SCAN_WARP_SCANS>().ExclusiveSum(sample(RANK), before,
                                                                         total);
    CHECK((RANK != 0 || all == maps(0, kept)) && before == samples(0, RANK) &&
          total == samples(0, kept));
}

struct Running {
    int total;
    __device__ int operator()(int more) { return (total += more) - more; }
};

template <cub::BlockScanAlgorithm algorithm>
__device__ void check_scans(uint64_t* words, Recorder& record) {
    using Maps = cub::BlockScan<Map, threads, algorithm>;
    __shared__ typename Maps::TempStorage room;
    Map through, total;
    Maps(room).InclusiveScan(map_at(RANK), through, Then(), total);
    CHECK(through == maps(0, RANK + 1) && total == maps(0, threads));
    __syncthreads();
    Map two[] = {map_at(2 * RANK), map_at(2 * RANK + 1)}, before[2];
    Maps(room).ExclusiveScan(two, before, map_at(-1), Then());
    CHECK(before[0] == maps(0, 2 * RANK, map_at(-1)) && before[1] == Then()(before[0], two[0]));
    __syncthreads();
    Maps(room).InclusiveScan(two, two, Then());
    CHECK(two[0] == maps(0, 2 * RANK + 1) && two[1] == maps(0, 2 * RANK + 2));

    using Sums = cub::BlockScan<int, threads, algorithm>;
    __shared__ typename Sums::TempStorage sums;
    Running running = {1000};
    for (int first = 0; first < 6 * threads; first += 3 * threads) {
        const int place = first + 2 * RANK, last = first + 2 * threads + RANK;
        int items[] = {sample(place), sample(place + 1)}, item = sample(last);
        Sums(sums).ExclusiveSum(items, items, running);
        __syncthreads();
        Sums(sums).InclusiveSum(item, item, running);
        __syncthreads();
        CHECK(items[1] == 1000 + samples(0, place + 1) && item == 1000 + samples(0, last + 1));
    }

    float real;
    cub::BlockScan<float, threads, algorithm>().InclusiveSum(real_sample(RANK), real);
    CHECK(fabsf(real - samples(0, RANK + 1) / 7.0f) < 0.01f);
    record(real);
}

__global__ void block_scans(TEST) {
    Recorder record{words};
    check_scans<cub::BLOCK_SCAN_RAKING>(words, record);
    check_scans<cub::BLOCK_SCAN_WARP_SCANS>(words, record);
}

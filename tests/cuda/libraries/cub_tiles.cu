// CUB's collectives that move, sort and compare the items of a tile.
// check: skip mod.rs compiles it, for fewer targets
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_shuffle.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>

#include "check.h"

#define FOR_ITEMS for (int at = 0, place = RANK * count; at < count; ++at, ++place)

template <int count, cub::BlockLoadAlgorithm load, cub::BlockStoreAlgorithm store>
__device__ void check_moves(uint64_t* words, int* tile) {
    constexpr int size = threads * count, valid = size - 37;
    for (int place = RANK; place < size; place += threads) tile[place] = sample(place);
    __syncthreads();
    int items[count];
    cub::BlockLoad<int, threads, count, load>().Load(tile, items, valid, 5000);
    FOR_ITEMS CHECK(items[at] == (place < valid ? sample(place) : 5000));
    __syncthreads();
    cub::BlockStore<int, threads, count, store>().Store(tile + size, items);
    __syncthreads();
    cub::BlockLoad<int, threads, count, load>().Load(tile + size, items);
    FOR_ITEMS CHECK(items[at]++ == (place < valid ? sample(place) : 5000));
    __syncthreads();
    cub::BlockStore<int, threads, count, store>().Store(tile, items, valid);
    __syncthreads();
    FOR_ITEMS CHECK(tile[place] == sample(place) + (place < valid));
    __syncthreads();
}

__global__ void moves(TEST) {
    int* const tile = reinterpret_cast<int*>(scratch);
    check_moves<4, cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_TRANSPOSE>(words, tile);
    check_moves<3, cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>(words, tile);
    check_moves<8, cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_VECTORIZE>(words, tile);

    constexpr int count = 2;
    int items[count], ranks[count];
    cub::LoadDirectStriped<threads>(RANK, tile, items);
    CHECK(items[1] == tile[threads + RANK]);
    using Load = cub::WarpLoad<int, count, cub::WARP_LOAD_TRANSPOSE, 16>;
    __shared__ Load::TempStorage rooms[threads / 16];
    Load(rooms[RANK / 16]).Load(tile + RANK / 16 * 16 * count, items);
    FOR_ITEMS CHECK(items[at] == tile[place]);

    cub::BlockExchange<int, threads, count> exchange;
    FOR_ITEMS items[at] = place, ranks[at] = place * 3 % (threads * count);
    exchange.ScatterToStriped(items, items, ranks);
    FOR_ITEMS CHECK(items[at] * 3 % (threads * count) == RANK + at * threads);
    __syncthreads();
    exchange.StripedToBlocked(items, items);
    FOR_ITEMS CHECK(items[at] * 3 % (threads * count) == place);
    __syncthreads();
    FOR_ITEMS items[at] = place;
    exchange.BlockedToWarpStriped(items, items);
    const int lane = RANK % gpu::warp_size;
    FOR_ITEMS CHECK(items[at] == (RANK - lane) * count + lane + at * gpu::warp_size);
}

// Where a stable sort of the places from `first` to `end` puts `place`.
__device__ APART int sorted_place(int place, int first, int end, int (*key)(int)) {
    int result = first;
    for (int other = first; other < end; ++other) {
        result += key(other) < key(place) || (key(other) == key(place) && other < place);
    }
    return result;
}
__device__ int coarse(int place) { return sample(place) / 16; }
__device__ int reversed(int place) { return -coarse(place); }
__device__ int middle_bits(int place) { return sample(place) >> 2 & 63; }

struct Less {
    __device__ bool operator()(int left, int right) const { return left < right; }
};

__global__ void sorts(TEST) {
    constexpr int count = 3, size = threads * count;
    int keys[count], values[count];
    FOR_ITEMS keys[at] = sample(place), values[at] = place;
    cub::BlockRadixSort<int, threads, count, int>().Sort(keys, values, 2, 8);
    FOR_ITEMS CHECK(sorted_place(values[at], 0, size, middle_bits) == place);
    FOR_ITEMS CHECK(keys[at] == sample(values[at]));

    // Some zeros are negative, and must count as equal to the others.
    float reals[count];
    FOR_ITEMS reals[at] = truncf(sample(place) / 16.0f), values[at] = place;
    cub::BlockRadixSort<float, threads, count, int, 5>().SortDescendingBlockedToStriped(reals,
                                                                                        values);
    FOR_ITEMS CHECK(sorted_place(values[at], 0, size, reversed) == RANK + at * threads);

    long long longs[count];
    FOR_ITEMS longs[at] = (place * 5 % size - 100) * (1ll << 40);
    cub::BlockRadixSort<long long, threads, count>().Sort(longs);
    FOR_ITEMS CHECK(longs[at] == (place - 100) * (1ll << 40));

    constexpr int valid = size - 50;
    FOR_ITEMS keys[at] = coarse(place), values[at] = place;
    cub::BlockMergeSort<int, threads, count, int>().StableSort(keys, values, Less(), valid, 9999);
    FOR_ITEMS CHECK(place >= valid || sorted_place(values[at], 0, valid, coarse) == place);
    FOR_ITEMS CHECK(place >= valid || keys[at] == coarse(values[at]));

    using Sort = cub::WarpMergeSort<int, count, 8, int>;
    __shared__ Sort::TempStorage rooms[threads / 8];
    FOR_ITEMS keys[at] = coarse(place), values[at] = place;
    Sort(rooms[RANK / 8]).StableSort(keys, values, Less());
    const int first = RANK / 8 * 8 * count;
    FOR_ITEMS CHECK(sorted_place(values[at], first, first + 8 * count, coarse) == place);
}

struct RisesOrTenth {
    __device__ bool operator()(int left, int right, int place) const {
        return left < right || place % 10 == 0;
    }
};
struct Minus {
    __device__ int operator()(int left, int right) const { return left - right; }
};

__global__ void neighbours(TEST) {
    constexpr int count = 3, size = threads * count, valid = 200;
    int items[count], heads[count], tails[count];
    FOR_ITEMS items[at] = sample(place);
    cub::BlockDiscontinuity<int, threads> flags;
    flags.FlagHeadsAndTails(heads, tails, sample(size), items, RisesOrTenth());
    FOR_ITEMS {
        CHECK(heads[at] == (place == 0 || RisesOrTenth()(sample(place - 1), sample(place), place)));
        CHECK(tails[at] == RisesOrTenth()(sample(place), sample(place + 1), place + 1));
    }
    __syncthreads();
    flags.FlagHeads(heads, items, Less(), 5000);
    FOR_ITEMS CHECK(heads[at] == (place != 0 && sample(place - 1) < sample(place)));

    cub::BlockAdjacentDifference<int, threads> differences;
    differences.SubtractRightPartialTile(items, tails, Minus(), valid);
    FOR_ITEMS CHECK(tails[at] == sample(place) - (place + 1 < valid ? sample(place + 1) : 0));
    __syncthreads();
    differences.SubtractLeft(items, items, Minus(), sample(-1));
    FOR_ITEMS CHECK(items[at] == sample(place) - sample(place - 1));

    cub::BlockShuffle<int, threads> shuffle;
    FOR_ITEMS items[at] = place, heads[at] = -1;
    int last, other = -1;
    shuffle.Up(items, heads, last);
    FOR_ITEMS CHECK(heads[at] == place - 1 && last == size - 1);
    __syncthreads();
    shuffle.Offset(RANK, other, -3);
    CHECK(other == max(RANK - 3, -1));
    __syncthreads();
    shuffle.Rotate(RANK, other, 5);
    CHECK(other == (RANK + 5) % threads);

    constexpr int bins = 64;
    __shared__ unsigned histogram[bins];
    unsigned char bytes[count];
    FOR_ITEMS bytes[at] = middle_bits(place);
    cub::BlockHistogram<unsigned char, threads, count, bins>().Histogram(bytes, histogram);
    __syncthreads();
    unsigned expected = 0;
#pragma unroll 1
    for (int place = 0; place < size; ++place) expected += middle_bits(place) == RANK % bins;
    CHECK(histogram[RANK % bins] == expected);
}

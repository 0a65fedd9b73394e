// Reduces in one launch: each block combines its tiles, and the last to finish combines the blocks.
// The order depends on the length and the grid alone, so floats give the same bits every time.
#include "block.h"

namespace algo {

using Partial = Choose<terms == Terms::placed, Placed<Item>, Item>;
using Answer = Choose<terms == Terms::placed, uint64_t, Item>;

// The user's code reads item by item, so there neighbouring lanes take neighbouring items.
constexpr unsigned run = terms == Terms::code && !is_serial ? 1 : Pack<Item>::size;
constexpr unsigned tile_size = threads * per_thread * run;
// A lone thread needs many independent totals to fill the CPU's vector units.
constexpr unsigned total_count = is_serial ? per_thread * run : 1;

// It is a template so that only the branch for `terms` is compiled.
template <class T, class Term = Partial, class UserCode = Code>
struct Input {
    const T* first;
    const T* second;
    UserCode code;

    __device__ static Term term(T item, T other, size_t index) {
        if constexpr (terms == Terms::placed) {
            return {item, index};
        } else if constexpr (terms == Terms::products) {
            return item * other;
        } else {
            return item;
        }
    }

    __device__ static Term identity(T neutral) {
        if constexpr (terms == Terms::placed) {
            return {neutral, ~uint64_t(0)};
        } else {
            return neutral;
        }
    }

    __device__ Term operator[](size_t index) const {
        if constexpr (terms == Terms::code) {
            return code(index);
        } else {
            return term(first[index], second[index], index);
        }
    }

    // Adds this thread's share of a whole tile to `totals`.
    template <bool aligned>
    __device__ __forceinline__ void add_tile(size_t start, Partial* totals) const {
        Partial loaded[per_thread * run];
#pragma unroll
        for (unsigned round = 0; round < per_thread; ++round) {
            size_t index = start + (round * threads + threadIdx.x) * run;
            if constexpr (terms == Terms::code || is_serial) {
                for (unsigned at = 0; at < run; ++at) loaded[round * run + at] = (*this)[index + at];
            } else {
                Pack<T> items = load_pack<aligned>(first + index);
                Pack<T> others = load_pack<aligned>(second + index);
#pragma unroll
                for (unsigned at = 0; at < run; ++at) {
                    loaded[round * run + at] = term(items.items[at], others.items[at], index + at);
                }
            }
        }
#pragma unroll
        for (unsigned at = 0; at < per_thread * run; ++at) {
            totals[at % total_count] = Operator()(totals[at % total_count], loaded[at]);
        }
    }
};

// `second` is `first` again, unless the terms are products.
__global__ void __launch_bounds__(threads)
reduce(const Item* first, const Item* second, size_t count, Item neutral, void* scratch,
       unsigned* arrivals, void* answer /*parameters*/) {
    const Input<Item> input{first, second, {/*arguments*/}};
    const Operator combine{};
    const Partial identity = input.identity(neutral);

    Partial totals[total_count];
    for (Partial& total : totals) total = identity;
    // Blocks take turns on a GPU. A CPU's prefetcher wants each to read one long run.
    const size_t tiles = count / tile_size;
    const size_t share = (tiles + gridDim.x - 1) / gridDim.x;
    const size_t end = is_serial && (blockIdx.x + 1) * share < tiles ? (blockIdx.x + 1) * share : tiles;
    const bool aligned = is_serial || (is_aligned(first) && is_aligned(second));
    for (size_t tile = blockIdx.x * (is_serial ? share : 1); tile < end;
         tile += is_serial ? 1 : gridDim.x) {
        if (aligned) {
            input.add_tile<true>(tile * tile_size, totals);
        } else {
            input.add_tile<false>(tile * tile_size, totals);
        }
    }
    Partial total = totals[0];
    for (unsigned at = 1; at < total_count; ++at) total = combine(total, totals[at]);
    for (size_t index = tiles * tile_size + gpu::index(); index < count; index += gpu::stride()) {
        total = combine(total, input[index]);
    }
    total = block_reduce(total, identity, combine);

    if (gridDim.x > 1) {
        Partial* partials = static_cast<Partial*>(scratch);
        if (threadIdx.x == 0) partials[blockIdx.x] = total;
        if (!arrives_last(arrivals)) return;
        total = identity;
#pragma unroll 4
        for (unsigned block = threadIdx.x; block < gridDim.x; block += threads) {
            total = combine(total, partials[block]);
        }
        total = block_reduce(total, identity, combine);
    }
    if (threadIdx.x == 0) *static_cast<Answer*>(answer) = Answer(total);
}

}  // namespace algo

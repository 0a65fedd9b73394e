// Reduces in one launch: each block combines its tiles, and the last to finish combines the blocks.
// The order depends on the length and the grid alone, so floats give the same bits every time.
#include "tree.h"

namespace algo {

using Partial = Choose<terms == Terms::placed, Placed<Item>, Item>;

// The user's code reads item by item, so there neighbouring lanes take neighbouring items.
constexpr unsigned run = terms == Terms::code && !is_serial ? 1 : Pack<Stored>::size;
constexpr unsigned tile_size = threads * per_thread * run;

// A total for each place in a tile.
template <class Term>
struct Row {
    Term totals[tile_size];

    template <class TermAt>
    __device__ __forceinline__ void add(TermAt term_at) {
#ifdef ANYGPU_HOST
#pragma GCC unroll 4
#endif
        for (size_t at = 0; at < tile_size; ++at) totals[at] = Operator()(totals[at], term_at(at));
    }
};

// It is a template so that only the branch for `terms` is compiled.
template <class T, class Term = Partial, class UserCode = Code>
struct Input {
    const T* first;
    const T* second;
    UserCode code;

    __device__ static Term term(T item, T other, size_t index) {
        if constexpr (terms == Terms::placed) {
            return {Item(item), index};
        } else if constexpr (terms == Terms::products) {
            // Without the `1u`, narrow integers would multiply as `int`s, whose overflow is undefined.
            return 1u * Term(item) * Term(other);
        } else if constexpr (terms == Terms::flags) {
            return item != 0;
        } else {
            return Term(item);
        }
    }

    __device__ static Term identity(T neutral) {
        if constexpr (terms == Terms::placed) {
            return {Item(neutral), ~uint64_t(0)};
        } else {
            return Term(neutral);
        }
    }

    __device__ Term operator[](size_t index) const {
        if constexpr (terms == Terms::code) {
            return Term(code(index));
        } else {
            return term(first[index], second[index], index);
        }
    }

    // Adds this thread's share of a whole tile to `total`. All its loads are in flight at once.
    template <bool aligned>
    __device__ __forceinline__ Term add_tile(Term total, size_t start) const {
        Term loaded[per_thread * run];
#pragma unroll
        for (unsigned round = 0; round < per_thread; ++round) {
            const size_t index = start + (round * threads + threadIdx.x) * run;
            if constexpr (terms == Terms::code) {
                loaded[round] = (*this)[index];
            } else {
                const Pack<T> items = load_pack<aligned>(first + index);
                const Pack<T> others = load_pack<aligned>(second + index);
#pragma unroll
                for (unsigned at = 0; at < run; ++at) {
                    loaded[round * run + at] = term(items.items[at], others.items[at], index + at);
                }
            }
        }
        // Terms that round meet each other first, so that `total` is rounded once for a tile.
        Term own = rounds ? loaded[0] : Operator()(total, loaded[0]);
#pragma unroll
        for (unsigned at = 1; at < per_thread * run; ++at) own = Operator()(own, loaded[at]);
        return rounds ? Operator()(total, own) : own;
    }

    // This thread's share of the first `tiles`, which the blocks take in turn.
    __device__ __forceinline__ Term add_in_turns(Term identity, size_t tiles) const {
        const bool aligned = is_aligned(first) && is_aligned(second);
        const auto leaf = [&](size_t begin, size_t end) {
            Term total = identity;
            for (size_t tile = begin; tile < end; tile += gridDim.x) {
                const size_t start = tile * tile_size;
                total = aligned ? add_tile<true>(total, start) : add_tile<false>(total, start);
            }
            return total;
        };
        return in_tree(blockIdx.x, tiles, leaf_size * gridDim.x, identity, Operator(), leaf);
    }

    // The same for a block of one thread. A CPU wants one long run for its prefetcher, and many
    // independent totals for its vector units.
    __device__ __forceinline__ Term add_one_run(Term identity, size_t tiles) const {
        const size_t share = (tiles + gridDim.x - 1) / gridDim.x;
        const size_t last = (blockIdx.x + 1) * share < tiles ? (blockIdx.x + 1) * share : tiles;
        Row<Term> blank;
        for (Term& total : blank.totals) total = identity;
        const auto leaf = [&](size_t begin, size_t end) {
            Row<Term> row = blank;
            for (size_t tile = begin; tile < end; ++tile) {
                row.add([&](size_t at) { return (*this)[tile * tile_size + at]; });
            }
            return row;
        };
        const auto merge = [](Row<Term> row, const Row<Term>& other) {
            row.add([&](size_t at) { return other.totals[at]; });
            return row;
        };
        const Row<Term> row = in_tree(blockIdx.x * share, last, leaf_size, blank, merge, leaf);
        Term total = row.totals[0];
        for (unsigned at = 1; at < tile_size; ++at) total = Operator()(total, row.totals[at]);
        return total;
    }

    __device__ __forceinline__ Term add_tiles(Term identity, size_t tiles) const {
        if constexpr (is_serial) {
            return add_one_run(identity, tiles);
        } else {
            return add_in_turns(identity, tiles);
        }
    }
};

// `second` is `first` again, unless the terms are products.
__global__ void __launch_bounds__(threads, terms == Terms::products ? blocks_to_fit : 0)
reduce(const void* first, const void* second, size_t count, Stored neutral, void* scratch,
       unsigned* arrivals, void* answer /*parameters*/) {
    const Input<Stored> input{
        static_cast<const Stored*>(first), static_cast<const Stored*>(second), {/*arguments*/}};
    const Operator combine{};
    const Partial identity = input.identity(neutral);

    const size_t tiles = count / tile_size;
    Partial total = input.add_tiles(identity, tiles);
    for (size_t index = tiles * tile_size + gpu::index(); index < count; index += gpu::stride()) {
        total = combine(total, input[index]);
    }
    total = block_reduce(total, identity, combine);

    if (gridDim.x > 1) {
        Partial* partials = static_cast<Partial*>(scratch);
        if (threadIdx.x == 0) partials[blockIdx.x] = total;
        if (!arrives_last(arrivals)) return;
        // A GPU's thread has only a few of them, but on the CPU one thread has them all.
        total = is_serial ? share_of(partials, 0, gridDim.x, 0, 1, identity)
                          : in_turn(partials, threadIdx.x, gridDim.x, threads, identity);
        total = block_reduce(total, identity, combine);
    }
    if (threadIdx.x == 0) *static_cast<Answer*>(answer) = Answer(total);
}

}  // namespace algo

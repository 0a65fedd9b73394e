// Combines a long range as a balanced tree, so that rounding errors grow with the logarithm of its
// length. One running total would stop growing once the items fall below its last bit.
#pragma once
#include "block.h"

namespace algo {

// Whether the grouping of this kernel's items can change its result.
constexpr bool rounds = may_round<Item, Operator>;

// How many values a thread combines one after another, to make a leaf.
constexpr unsigned leaf_size = 16;

// A reduction's grid just fills the multiprocessors that run 2,048 threads, if each thread has 32
// registers. A tree of doubles would take a few more, and leave a quarter of the blocks waiting.
// This is the count of blocks for `__launch_bounds__`, where 0 asks for nothing.
#if defined(ANYGPU_CUDA) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
constexpr unsigned blocks_to_fit = adds_doubles<Item, Operator> && threads >= 64 ? 2048 / threads : 0;
#else
constexpr unsigned blocks_to_fit = 0;
#endif

// Cuts `begin..end` into pieces of `span`, and combines what `leaf(from, to)` gives for each. Where
// nothing rounds, the whole range is one piece. A whole warp calls it with one range, and the result
// is the combination of what its lanes return.
//
// Finished subtrees wait by level, like the bits of a count of the leaves. On a GPU each lane holds
// one level, so the tree costs a thread the registers of one item.
template <class T, class Combine, class Leaf>
__device__ __forceinline__ T in_tree(size_t begin, size_t end, size_t span, T identity,
                                     Combine combine, Leaf leaf) {
    if constexpr (!rounds) {
        return leaf(begin, end);
    } else {
        using Leaves = Choose<is_serial, uint64_t, Lanes>;
        constexpr unsigned levels = 8 * sizeof(Leaves);
        Room<T, levels / lanes> room;
        T* const waiting = room.items();
        waiting[0] = identity;
        for (Leaves leaves = 0;; ++leaves, begin += span) {
            const bool is_last = begin + span >= end;
            T node = leaf(begin, is_last ? end : begin + span);
            if (is_last) {
                for (unsigned own = 0; own < levels / lanes; ++own) {
                    const Leaves from_here = leaves >> (own + lane());
                    if (from_here == 0) break;
                    if (from_here & 1) node = combine(waiting[own], node);
                }
                return node;
            }
            node = from_lane(warp_reduce(node, combine), 0);
            unsigned level = 0;
            for (; leaves >> level & 1; ++level) {
                node = combine(from_lane(waiting[is_serial ? level : 0], level), node);
            }
            if (is_serial || lane() == level) waiting[is_serial ? level : 0] = node;
        }
    }
}

// Combines every `step`th of `items[begin..end]`, one after another.
template <class T, class S, class Place>
__device__ __forceinline__ T in_turn(const S* items, Place begin, Place end, unsigned step, T identity) {
    T total = identity;
#pragma unroll 4
    for (Place at = begin; at < end; at += step) total = Operator()(total, T(items[at]));
    return total;
}

// This thread's share of `items[begin..end]`, as `member` of a `team` that is made of whole warps.
template <class T, class S>
__device__ __forceinline__ T share_of(const S* items, size_t begin, size_t end, unsigned member,
                                      unsigned team, T identity) {
    const auto leaf = [&](size_t from, size_t to) {
        return in_turn(items, from + member, to, team, identity);
    };
    return in_tree(begin, end, leaf_size * team, identity, Operator(), leaf);
}

}  // namespace algo

// Reduces each segment of an array. A team of lanes takes a short segment, and a block a long one.
#include "tree.h"
#include "words.h"

namespace algo {

// This thread's share of its team's segment, for items that round. Every thread calls it.
__device__ __forceinline__ Item rounded_share(const Stored* items, size_t begin, size_t end,
                                              unsigned team, Item identity) {
    const unsigned member = threadIdx.x % team;
    if (team >= lanes) return share_of(items, begin, end, member, team, identity);

    // A tree takes a whole warp, so the warp does the long segments of its teams, one by one.
    const bool is_long = end - begin > leaf_size * team;
    Item total = is_long ? identity : in_turn(items, begin + member, end, team, identity);
    Lanes leaders = ballot(is_long && member == 0);
    for (; leaders != 0; leaders &= leaders - 1) {
        const unsigned leader = count_of((leaders - 1) & ~leaders);
        const size_t from = from_lane(begin, leader), to = from_lane(end, leader);
        const Item share = share_of(items, from, to, lane(), lanes, identity);
        const Item whole = from_lane(warp_reduce(share, Operator()), 0);
        if (lane() == leader) total = whole;
    }
    return total;
}

// `team` is a power of two up to `lanes`, or else `threads`.
__global__ void __launch_bounds__(threads, blocks_to_fit)
segmented_reduce(Stored* output, size_t segments, const Stored* items, size_t count,
                 const Index* offsets, Stored neutral, unsigned team, void* culprit) {
    const Operator combine{};
    const Item identity = Item(neutral);
    const unsigned teams = threads / team, member = threadIdx.x % team;
    // Blocks take neighbouring segments, and all threads of one make the same number of turns.
    const size_t turns = (segments + size_t(gridDim.x) * teams - 1) / (size_t(gridDim.x) * teams);
    for (size_t turn = 0; turn < turns; ++turn) {
        const size_t segment = (blockIdx.x * turns + turn) * teams + threadIdx.x / team;
        Item total = identity;
        size_t begin = 0, end = 0;
        if (segment < segments) {
            begin = offsets[segment];
            end = offsets[segment + 1];
            if (begin > end || end > count) {
                refuse(static_cast<uint64_t*>(culprit), segment);
                begin = end = 0;
            } else if (!rounds) {
                total = in_turn(items, begin + member, end, team, identity);
            }
        }
        if constexpr (rounds) total = rounded_share(items, begin, end, team, identity);
        if (team <= lanes) {
            total = warp_reduce(total, combine, team);
        } else {
            total = block_reduce(total, identity, combine);
            sync_block();
        }
        if (member == 0 && segment < segments) output[segment] = Stored(total);
    }
}

}  // namespace algo

// Reduces each segment of an array. A team of lanes takes a short segment, and a block a long one.
#include "block.h"
#include "words.h"

namespace algo {

// `team` is a power of two up to `lanes`, or else `threads`.
__global__ void __launch_bounds__(threads)
segmented_reduce(Item* output, size_t segments, const Item* items, size_t count, const Index* offsets,
                 Item identity, unsigned team, void* culprit) {
    const Operator combine{};
    const unsigned teams = threads / team, member = threadIdx.x % team;
    // Blocks take neighbouring segments, and all threads of one make the same number of turns.
    const size_t turns = (segments + size_t(gridDim.x) * teams - 1) / (size_t(gridDim.x) * teams);
    for (size_t turn = 0; turn < turns; ++turn) {
        const size_t segment = (blockIdx.x * turns + turn) * teams + threadIdx.x / team;
        Item total = identity;
        if (segment < segments) {
            const size_t begin = offsets[segment], end = offsets[segment + 1];
            if (begin > end || end > count) {
                refuse(static_cast<uint64_t*>(culprit), segment);
            } else {
#pragma unroll 4
                for (size_t at = begin + member; at < end; at += team) {
                    total = combine(total, items[at]);
                }
            }
        }
        if (team <= lanes) {
            total = warp_reduce(total, combine, team);
        } else {
            total = block_reduce(total, identity, combine);
            sync_block();
        }
        if (member == 0 && segment < segments) output[segment] = total;
    }
}

}  // namespace algo

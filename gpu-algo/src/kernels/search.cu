// Finds where each needle belongs in a sorted array. Every search takes the same steps, so a thread
// runs `per_thread` of them side by side, and their loads overlap.
#include "block.h"
#include "flips.h"

namespace algo {

// An item counts as before a needle if it is smaller, or with `is_upper` also if it is equal. Whatever
// the items' order, no read leaves them, and each place is at most `count`.
__global__ void __launch_bounds__(threads)
search(Index* places, const Key* sorted, size_t count, const Key* needles, size_t needle_count,
       Key flip_all, Key flip_negative, bool is_upper) {
    const Flips flips{flip_all, flip_negative};
    const auto is_before = [&](Index place, Key needle) {
        const Key item = flips.encode(sorted[place]);
        return (item < needle) | (is_upper & (item == needle));
    };
    constexpr unsigned tile_size = threads * per_thread;
    for (size_t tile = blockIdx.x; tile * tile_size < needle_count; tile += gridDim.x) {
        const size_t first = tile * tile_size + threadIdx.x;
        Key sought[per_thread];
        Index found[per_thread] = {};
#pragma unroll
        for (unsigned own = 0; own < per_thread; ++own) {
            const size_t at = first + own * threads;
            sought[own] = at < needle_count ? flips.encode(needles[at]) : Key(0);
        }
        // The answer is one of the `open + 1` places from `found` on.
        for (Index open = Index(count); open > 0; open /= 2) {
            const Index step = open - open / 2;
#pragma unroll
            for (unsigned own = 0; own < per_thread; ++own) {
                found[own] += step * is_before(found[own] + step - 1, sought[own]);
            }
        }
#pragma unroll
        for (unsigned own = 0; own < per_thread; ++own) {
            const size_t at = first + own * threads;
            if (at < needle_count) places[at] = found[own];
        }
    }
}

}  // namespace algo

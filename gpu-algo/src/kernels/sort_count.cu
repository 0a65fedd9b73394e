// The first kernel of a sort. In one read of the keys, it finds where each digit of each pass starts.
#include "radix.h"
#include "visit.h"

namespace algo {

constexpr unsigned most_passes = sizeof(Key);
// Lanes count in several copies of each histogram, so that fewer meet in one bank.
constexpr unsigned copies = 32 / most_passes;
constexpr unsigned packs_in_flight = 4;

// `totals` and `arrivals` are zero before and after. `posts` is made ready for the first pass.
__global__ void __launch_bounds__(threads)
sort_count(const Key* keys, size_t count, Key flip_all, Key flip_negative, unsigned begin, unsigned end,
           uint64_t* totals, unsigned* arrivals, Count* starts, Count* posts, size_t post_count) {
    __shared__ unsigned counts[most_passes * digits * copies];
    const Flips flips{flip_all, flip_negative};
    const unsigned passes = (end - begin + digit_bits - 1) / digit_bits;
    for (unsigned at = threadIdx.x; at < most_passes * digits * copies; at += threads) counts[at] = 0;
    for (size_t at = gpu::index(); at < post_count; at += gpu::stride()) posts[at] = odd_pass;
    sync_block();

    const Key sorted_bits = highest_key >> (key_bits - (end - begin));
    unsigned* const own_copy = counts + lane() % copies;
    // Passes that will not run are counted too, which is cheaper than a branch.
    const auto tally = [&](Key key, unsigned) {
        const Key bits = flips.encode(key) >> begin & sorted_bits;
#pragma unroll
        for (unsigned pass = 0; pass < most_passes; ++pass) {
            const unsigned digit = unsigned(bits >> pass * digit_bits) % digits;
            atomicAdd(own_copy + (pass * digits + digit) * copies, 1u);
        }
    };
    visit_all<packs_in_flight>(keys, count, tally);
    sync_block();

    for (unsigned bin = threadIdx.x; bin < passes * digits; bin += threads) {
        uint64_t sum = 0;
        for (unsigned copy = 0; copy < copies; ++copy) sum += counts[bin * copies + copy];
        if (sum != 0) atomicAdd(totals + bin, sum);
    }
    if (!arrives_last(arrivals)) return;

    // A warp takes each pass, and each of its lanes a run of digits.
    constexpr unsigned per_lane = digits / lanes;
    for (unsigned pass = warp(); pass < passes; pass += warps) {
        const unsigned first = pass * digits + lane() * per_lane;
        Count own[per_lane], sum = 0;
#pragma unroll
        for (unsigned at = 0; at < per_lane; ++at) sum += own[at] = Count(totals[first + at]);
        Count start = warp_scan(sum, Sum()) - sum;
#pragma unroll
        for (unsigned at = 0; at < per_lane; ++at) {
            totals[first + at] = 0;
            starts[first + at] = start;
            start += own[at];
        }
    }
}

}  // namespace algo

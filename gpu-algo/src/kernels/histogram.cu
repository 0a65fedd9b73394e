// Counts the items in each bin. A block keeps tallies of its own, and adds them to the counts at its
// end, so that few additions meet in global memory however skewed the items are.
#include "bins.h"
#include "visit.h"
#include "words.h"

namespace algo {

// Adds to a tally that only this block sees.
__device__ __forceinline__ void add_in_block(unsigned* tally, unsigned amount) {
    if constexpr (is_serial) {
        *tally += amount;
    } else {
        atomicAdd(tally, amount);
    }
}

// Tallies the `span` bins from `first` on, and calls `publish(bin, tally)` for those that are not
// empty. Each bin has 2^copy_bits tallies, and so has one more bin, which takes all other items.
// Copies keep a GPU's lanes in different banks, and spare a CPU the wait for its last store.
template <class BinOf, class Publish>
__device__ __forceinline__ void tally_all(unsigned* tallies, const Stored* items, size_t count,
                                          unsigned first, unsigned span, unsigned copy_bits,
                                          BinOf bin_of, Publish publish) {
    const unsigned copies = 1u << copy_bits;
    for (unsigned at = threadIdx.x; at < (span + 1) * copies; at += threads) tallies[at] = 0;
    sync_block();
    visit_all<per_thread>(items, count, [&](Stored item, unsigned place) {
        const unsigned bin = bin_of(item) - first;
        unsigned* const copy = tallies + ((is_serial ? place : lane()) & (copies - 1));
        add_in_block(copy + ((bin < span ? bin : span) << copy_bits), 1);
    });
    sync_block();
    for (unsigned bin = threadIdx.x; bin < span; bin += threads) {
        unsigned tally = 0;
        for (unsigned copy = 0; copy < copies; ++copy) {
            tally += tallies[bin * copies + ((copy + lane()) & (copies - 1))];
        }
        if (tally != 0) publish(first + bin, tally);
    }
}

// For more bins than a block can tally. Each of 2^slot_bits slots goes to the first bin that asks for
// it, which a frequent bin is likely to be. The other bins are published as they come.
template <class BinOf, class Publish>
__device__ __forceinline__ void tally_frequent(unsigned* tallies, const Stored* items, size_t count,
                                               unsigned bins, unsigned slot_bits, BinOf bin_of,
                                               Publish publish) {
    const unsigned slots = 1u << slot_bits;
    unsigned* const owners = tallies + slots;
    for (unsigned slot = threadIdx.x; slot < slots; slot += threads) {
        tallies[slot] = 0;
        owners[slot] = no_bin;
    }
    sync_block();
    const auto add = [&](unsigned bin, unsigned amount) {
        if (bin >= bins) return;
        // This is 2^32 over the golden ratio, which spreads bins of any regular spacing.
        const unsigned slot = bin * 0x9e3779b9u >> (32 - slot_bits);
        unsigned owner = load_shared_word(owners + slot);
        if (owner == no_bin) owner = atomicCAS(owners + slot, no_bin, bin);
        if (owner == bin || owner == no_bin) {
            add_in_block(tallies + slot, amount);
        } else {
            publish(bin, amount);
        }
    };
    // Sorted items come in runs, and each run is added at once.
    unsigned run_bin = no_bin, run_length = 0;
    visit_all<per_thread>(items, count, [&](Stored item, unsigned) {
        const unsigned bin = bin_of(item);
        if (bin != run_bin) {
            add(run_bin, run_length);
            run_bin = bin;
            run_length = 0;
        }
        ++run_length;
    });
    add(run_bin, run_length);
    sync_block();
    for (unsigned slot = threadIdx.x; slot < slots; slot += threads) {
        if (tallies[slot] != 0) publish(owners[slot], tallies[slot]);
    }
}

// Each row of the grid takes `span` bins. The tallies are in dynamic shared memory, or else each block
// has its own part of `spilled`. No block may get 2^32 items.
//
// With no `totals`, the `counts` must start at zero. Otherwise the blocks add to `totals`, and the last
// one moves them to `counts`. They and `arrivals` are zero before and after.
__global__ void __launch_bounds__(threads)
histogram(Count* counts, unsigned bins, const Stored* items, size_t count, Edges edges, unsigned span,
          unsigned table_bits, unsigned* spilled, uint64_t* totals, unsigned* arrivals) {
    extern __shared__ Bytes16 dynamic_room[];
    unsigned* tallies = reinterpret_cast<unsigned*>(dynamic_room);
    if (is_serial && spilled) tallies = spilled + size_t(blockIdx.x) * (span + 1);

    const EvenBins<Real> even(edges, bins);
    const auto bin_of = [&](auto item) {
        if constexpr (has_edges) {
            return even.of(Real(item));
        } else {
            return bin_of_key(item);
        }
    };
    const auto publish = [=](unsigned bin, unsigned tally) {
        if (tallies_all && totals) {
            atomicAdd(totals + bin, uint64_t(tally));
        } else {
            atomicAdd(counts + bin, Count(tally));
        }
    };
    if constexpr (tallies_all) {
        const unsigned first = blockIdx.y * span;
        const unsigned own = overlap(first, span, bins);
        tally_all(tallies, items, count, first, own, table_bits, bin_of, publish);
        if (!totals || !arrives_last(arrivals)) return;
        for (unsigned bin = threadIdx.x; bin < bins; bin += threads) {
            counts[bin] = Count(totals[bin]);
            totals[bin] = 0;
        }
    } else {
        tally_frequent(tallies, items, count, bins, table_bits, bin_of, publish);
    }
}

}  // namespace algo

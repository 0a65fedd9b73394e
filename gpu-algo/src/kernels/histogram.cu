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

// Which of 2^copy_bits copies of a table an item uses. Copies keep a GPU's lanes in different banks,
// and spare a CPU the wait for its last store.
__device__ __forceinline__ unsigned own_copy(unsigned place, unsigned copy_bits) {
    return (is_serial ? place : lane()) & ((1u << copy_bits) - 1);
}

// Adds each item to the tally `number_of(item, copy)`, which is at most `span`. Then calls
// `publish(number, tally)` for the first `span` of them that are not empty.
template <class NumberOf, class Publish>
__device__ __forceinline__ void tally_all(unsigned* tallies, const Stored* items, size_t count,
                                          unsigned span, unsigned copy_bits, NumberOf number_of,
                                          Publish publish) {
    const unsigned copies = 1u << copy_bits;
    for (unsigned at = threadIdx.x; at < (span + 1) * copies; at += threads) tallies[at] = 0;
    sync_block();
    visit_all<per_thread>(items, count, [&](Stored item, unsigned place) {
        const unsigned copy = own_copy(place, copy_bits);
        char* const column = reinterpret_cast<char*>(tallies + copy);
        const unsigned row_bytes = copies * sizeof(unsigned);
        add_in_block(reinterpret_cast<unsigned*>(column + number_of(item, copy) * row_bytes), 1);
    });
    sync_block();
    for (unsigned number = threadIdx.x; number < span; number += threads) {
        unsigned tally = 0;
        for (unsigned copy = 0; copy < copies; ++copy) {
            tally += tallies[number * copies + ((copy + lane()) & (copies - 1))];
        }
        if (tally != 0) publish(number, tally);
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

// Each row of the grid takes `span` bins. The tallies are in dynamic shared memory, after any table of
// edges, or else each block leaves them in its own part of `spilled`, for `add_tallies`. No block may
// get 2^32 items.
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
        if (is_serial && spilled) return;
        if (tallies_all && totals) {
            atomicAdd(totals + bin, uint64_t(tally));
        } else {
            atomicAdd(counts + bin, Count(tally));
        }
    };
    if constexpr (!tallies_all) {
        tally_frequent(tallies, items, count, bins, table_bits, bin_of, publish);
    } else if constexpr (sizeof(Stored) == 1) {
        // Each byte has a tally, which finds its bin only at the end.
        const auto byte_of = [](auto item, unsigned) { return unsigned(uint8_t(item)); };
        tally_all(tallies, items, count, span, table_bits, byte_of, [&](auto byte, unsigned tally) {
            const unsigned bin = bin_of(Stored(byte));
            if (bin < bins) publish(bin, tally);
        });
    } else if constexpr (has_edge_table) {
        Real* const table = reinterpret_cast<Real*>(tallies);
        const unsigned entries = (bins + 1) << table_bits;
        for (unsigned at = threadIdx.x; at < entries; at += threads) {
            table[at] = even.lower_edge(at >> table_bits);
        }
        const auto number_of = [&](auto item, unsigned copy) {
            const auto edge_at = [&](unsigned edge) { return table[(edge << table_bits) + copy]; };
            return min(even.in_table(Real(item), edge_at), bins);
        };
        tallies = reinterpret_cast<unsigned*>(table + entries);
        tally_all(tallies, items, count, bins, table_bits, number_of, publish);
    } else {
        const unsigned first = blockIdx.y * span, own = overlap(first, span, bins);
        const auto number_of = [&](Stored item, unsigned) { return min(bin_of(item) - first, own); };
        tally_all(tallies, items, count, own, table_bits, number_of,
                  [&](unsigned number, unsigned tally) { publish(first + number, tally); });
    }
    if (tallies_all && totals && arrives_last(arrivals)) {
        for (unsigned bin = threadIdx.x; bin < bins; bin += threads) {
            counts[bin] = Count(totals[bin]);
            totals[bin] = 0;
        }
    }
}

}  // namespace algo

// Keeps some items, in order. Each warp packs those of its part together in shared memory, learns
// how many come before them, and writes them as one run.
#include "chain.h"
#include "tile.h"

namespace algo {

constexpr unsigned part_size = lanes * per_thread;
constexpr unsigned tile_size = warps * part_size;

// A large item stays in global memory, and only its place in the part is packed.
using Slot = Choose<is_staged, Item, uint16_t>;

// It is a template so that only the branches for the settings are compiled.
template <class T, class Packed, class Predicate>
struct Part {
    const T* items;
    size_t first;
    unsigned present;
    Packed* slots;
    Flag* flags;
    Predicate predicate;

    __device__ __forceinline__ Packed slot_for(unsigned at) const {
        if constexpr (is_staged) {
            return is_serial ? items[at] : slots[at];
        } else {
            return at;
        }
    }

    __device__ __forceinline__ const T& item_in(const Packed& slot) const {
        if constexpr (is_staged) {
            return slot;
        } else {
            return items[slot];
        }
    }

    __device__ __forceinline__ bool holds_for(const Packed& slot, unsigned at) const {
        if constexpr (has_flags) {
            return flags[at] != 0;
        } else {
            return predicate(item_in(slot), first + at);
        }
    }

    // The CPU packs straight from global memory, which lets its loads overlap with that work.
    __device__ __forceinline__ void load(const Flag* all_flags) {
        if constexpr (is_serial) {
            if constexpr (has_flags) flags = const_cast<Flag*>(all_flags) + first;
            return;
        }
        if constexpr (is_staged) start_load<part_size>(slots, items, present);
        if constexpr (has_flags) start_load<part_size>(flags, all_flags + first, present);
        finish_loads();
    }

    // Moves the slots whose answer is `wanted` to the front, and counts them.
    template <bool is_whole>
    __device__ __forceinline__ unsigned pack(bool wanted) const {
        // Reading a batch first lets its loads overlap, which the stores between them would forbid.
        constexpr unsigned batch = is_whole && per_thread % 4 == 0 ? 4 : 1;
        [[maybe_unused]] constexpr unsigned unrolled = is_whole ? per_thread : 1;
        Packed* end = slots;
#pragma unroll unrolled
        for (unsigned row = 0; row < per_thread; row += batch) {
            Packed read[batch];
            bool keeps[batch];
#pragma unroll
            for (unsigned step = 0; step < batch; ++step) {
                const unsigned at = (row + step) * lanes + lane();
                keeps[step] = is_whole || at < present;
                if (keeps[step]) {
                    read[step] = slot_for(at);
                    keeps[step] = holds_for(read[step], at) == wanted;
                }
            }
            sync_warp();
#pragma unroll
            for (unsigned step = 0; step < batch; ++step) {
                const Lanes keepers = ballot(keeps[step]);
                // The CPU would mispredict a branch, so it writes each item, and the next may replace it.
                if (keeps[step] || (is_serial && is_whole)) end[count_of(keepers & lanes_below())] = read[step];
                end += count_of(keepers);
            }
        }
        return end - slots;
    }

    __device__ __forceinline__ void write(T* output, unsigned kept) const {
        if constexpr (is_serial && is_staged) {
            memcpy(output, slots, kept * sizeof(T));
            return;
        }
        store_run(output, kept, [&](unsigned at) -> const T& { return item_in(slots[at]); });
    }
};

// Selects the items for which the flag or the predicate holds, and leaves their number in `selected`.
// With `takes_rest`, it appends all the others to the `selected` that an earlier launch wrote.
__global__ void __launch_bounds__(threads)
select(Passed* output, const Passed* input, size_t count, const void* flags, bool takes_rest,
       void* selected, uint64_t* scratch /*parameters*/) {
    __shared__ Room<Slot, tile_size> slot_room;
    __shared__ Room<Flag, has_flags ? tile_size : warps> flag_room;
    const Item* const items = static_cast<const Item*>(input);
    prefetch<tile_size>(items, count);
    if constexpr (has_flags) prefetch<tile_size>(static_cast<const Flag*>(flags), count, sizeof(Item));
    const Ticket ticket = draw_ticket(scratch);

    const size_t first = size_t(ticket.tile) * tile_size + warp() * part_size;
    Part<Item, Slot, Code> part{items + first,
                                first,
                                overlap(first, part_size, count),
                                slot_room.items() + warp() * part_size,
                                flag_room.items() + (has_flags ? warp() * part_size : 0),
                                {/*arguments*/}};
    part.load(static_cast<const Flag*>(flags));
    const unsigned kept =
        part.present == part_size ? part.pack<true>(!takes_rest) : part.pack<false>(!takes_rest);

    uint64_t before = before_warp(scratch, ticket, uint64_t(kept), uint64_t(0), Sum());
    uint64_t* const total = static_cast<uint64_t*>(selected);
    if (takes_rest) {
        before += *total;
    } else if (ticket.tile == gridDim.x - 1 && threadIdx.x == threads - 1) {
        *total = before + kept;
    }
    part.write(static_cast<Item*>(output) + before, kept);
}

}  // namespace algo

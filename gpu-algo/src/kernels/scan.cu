// A scan that reads and writes each item once. Each thread owns a run of neighbouring items in shared
// memory, so the operator need not be commutative.
#include "chain.h"
#include "tile.h"
#include "tree.h"

namespace algo {

// Here `per_thread` counts packs.
constexpr unsigned part_size = lanes * per_thread * Pack<Stored>::size;
constexpr unsigned tile_size = warps * part_size;

// A thread's share is long on the CPU. If the items round, it is cut into leaves of a tree.
constexpr unsigned leaf_packs = rounds && per_thread > leaf_size ? leaf_size / 2 : per_thread;
constexpr unsigned leaves = (per_thread + leaf_packs - 1) / leaf_packs;

__device__ __forceinline__ unsigned packs_in(unsigned leaf) {
    return overlap(leaf * leaf_packs, leaf_packs, per_thread);
}

__device__ __forceinline__ Item total_of(const Pack<Stored>* packs, unsigned count, Item total) {
#pragma unroll
    for (unsigned at = 0; at < count; ++at) {
        const Pack<Stored> pack = packs[at];
        for (const Stored& item : pack.items) total = Operator()(total, Item(item));
    }
    return total;
}

// Sets `totals[leaf]` to the combination of the thread's `own` items up to the end of that leaf.
__device__ __forceinline__ void scan_leaves(Item* totals, const Pack<Stored>* own, Item identity) {
    for (unsigned leaf = 0; leaf < leaves; ++leaf) {
        totals[leaf] = total_of(own + leaf * leaf_packs, packs_in(leaf), identity);
    }
    // Each round joins neighbouring stretches of `span` leaves.
    for (unsigned span = 1; span < leaves; span *= 2) {
        for (unsigned leaf = span; leaf < leaves; leaf = (leaf + 1) | span) {
            totals[leaf] = Operator()(totals[leaf / span * span - 1], totals[leaf]);
        }
    }
}

// Writes the scan of the items in `packs`, which goes on from `before`. `to` may be `packs`.
__device__ __forceinline__ void scan_packs(Pack<Stored>* to, const Pack<Stored>* packs, unsigned count,
                                           Item before, Item identity, bool is_inclusive) {
    // Items that round are combined among themselves first, as each alone may be lost in `before`.
    Item running = rounds ? identity : before;
#pragma unroll
    for (unsigned at = 0; at < count; ++at) {
        Pack<Stored> pack = packs[at];
        for (Stored& item : pack.items) {
            const Item next = Operator()(running, Item(item));
            Item result = is_inclusive ? next : running;
            if constexpr (rounds) result = Operator()(before, result);
            item = Stored(result);
            running = next;
        }
        to[at] = pack;
    }
}

__global__ void __launch_bounds__(threads)
scan(Stored* output, const Stored* input, size_t count, Stored neutral, bool is_inclusive,
     uint64_t* scratch) {
    __shared__ Room<Stored, tile_size> room;
    const Item identity = Item(neutral);
    const Operator combine{};
    prefetch<tile_size>(input, count);
    const Ticket ticket = draw_ticket(scratch);

    Stored* const part = room.items() + warp() * part_size;
    const size_t first = size_t(ticket.tile) * tile_size + warp() * part_size;
    const unsigned present = overlap(first, part_size, count);
    // The CPU's cache keeps a tile as well as a copy would, and its stores then overlap with the scan.
    const bool is_direct =
        is_serial && present == part_size && is_aligned(input + first) && is_aligned(output + first);
    if (!is_direct) {
        start_load<part_size>(part, input + first, present);
        for (unsigned at = present + lane(); at < part_size; at += lanes) part[at] = neutral;
        finish_loads();
    }

    const unsigned place = lane() * per_thread;
    const auto* const own = reinterpret_cast<const Pack<Stored>*>(is_direct ? input + first : part) + place;
    auto* const results = reinterpret_cast<Pack<Stored>*>(is_direct ? output + first : part) + place;
    Room<Item, leaves> leaf_room;
    Item* const totals = leaf_room.items();
    scan_leaves(totals, own, identity);
    const Item scanned = warp_scan(totals[leaves - 1], combine);
    const Item in_warp = shift_up(scanned, identity);
    const Item before = combine(before_warp(scratch, ticket, scanned, identity, combine), in_warp);

    for (unsigned leaf = 0; leaf < leaves; ++leaf) {
        const Item start = leaf == 0 ? before : combine(before, totals[leaf - 1]);
        const unsigned at = leaf * leaf_packs;
        scan_packs(results + at, own + at, packs_in(leaf), start, identity, is_inclusive);
    }
    sync_warp();
    if (!is_direct) store<part_size>(output + first, part, present);
}

}  // namespace algo

// A scan that reads and writes each item once. Each thread owns a run of neighbouring items in shared
// memory, so the operator need not be commutative.
#include "chain.h"
#include "tile.h"

namespace algo {

// Here `per_thread` counts packs.
constexpr unsigned part_size = lanes * per_thread * Pack<Item>::size;
constexpr unsigned tile_size = warps * part_size;

__global__ void __launch_bounds__(threads)
scan(Item* output, const Item* input, size_t count, Item identity, bool is_inclusive,
     uint64_t* scratch) {
    __shared__ Room<Item, tile_size> room;
    const Operator combine{};
    prefetch<tile_size>(input, count);
    const Ticket ticket = draw_ticket(scratch);

    Item* const part = room.items() + warp() * part_size;
    const size_t first = size_t(ticket.tile) * tile_size + warp() * part_size;
    const unsigned present = overlap(first, part_size, count);
    start_load<part_size>(part, input + first, present);
    for (unsigned at = present + lane(); at < part_size; at += lanes) part[at] = identity;
    finish_loads();

    Pack<Item>* const own = reinterpret_cast<Pack<Item>*>(part) + lane() * per_thread;
    Item total = identity;
#pragma unroll
    for (unsigned at = 0; at < per_thread; ++at) {
        const Pack<Item> pack = own[at];
        for (const Item& item : pack.items) total = combine(total, item);
    }
    const Item scanned = warp_scan(total, combine);
    const Item in_warp = shift_up(scanned, identity);
    Item running = combine(before_warp(scratch, ticket, scanned, identity, combine), in_warp);

#pragma unroll
    for (unsigned at = 0; at < per_thread; ++at) {
        Pack<Item> pack = own[at];
        for (Item& item : pack.items) {
            const Item next = combine(running, item);
            item = is_inclusive ? next : running;
            running = next;
        }
        own[at] = pack;
    }
    sync_warp();
    store<part_size>(output + first, part, present);
}

}  // namespace algo

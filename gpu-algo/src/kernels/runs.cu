// Writes the key of each run of equal keys, and the combination of its values, in one read of both.
// A run is written by the tile that it ends in, which learns from the earlier tiles how many runs they
// ended, and what they hold of this one.
#include "serial_runs.h"
#include "tile.h"

namespace algo {

// Holds a warp's part in shared memory, and packs its runs there. Each lane takes `per_thread`
// neighbours, so the operator need not be commutative.
template <class Value>
struct Packer {
    const Part<Value> part;
    Key* const key_slots;
    Value* const total_slots;

    __device__ __forceinline__ void load() const {
        start_load<part_size>(key_slots, part.keys, part.present);
        if constexpr (has_values) start_load<part_size>(total_slots, part.values, part.present);
        for (unsigned at = part.present + lane(); at < part_size; at += lanes) {
            key_slots[at] = 0;
            if constexpr (has_values) total_slots[at] = Value(part.identity);
        }
    }

    // Packs the runs that end in this part at the front of the slots. Each lane's first total lacks
    // what came before the lane, and stays in `first_total`. It returns the lane's own carry, and sets
    // `ends_below` to the runs that the lanes below it end.
    __device__ __forceinline__ Carry<unsigned> pack(Item& first_total, unsigned& ends_below) const {
        static_assert(is_serial || per_thread < 32, "each item has a bit");
        load();
        const bool is_last_lane = lane() == lanes - 1;
        Key own[per_thread + 1];
        own[per_thread] = is_last_lane && part.has_next ? part.keys[part_size] : Key(0);
        finish_loads();
        const unsigned first = lane() * per_thread;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) own[at] = key_slots[first + at];
        if (!is_last_lane) own[per_thread] = key_slots[first + per_thread];
        unsigned ends = 0;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) ends |= unsigned(own[at] != own[at + 1]) << at;
        // The filler after the last key has no ends, but may equal that key.
        const unsigned last = part.present - 1 - first;
        if (!part.has_next && last < per_thread) ends |= 1u << last;

        ends_below = warp_scan(count_of(ends), Sum()) - count_of(ends);
        sync_warp();
        Key* key_slot = key_slots + ends_below;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) {
            if (ends >> at & 1) *key_slot++ = own[at];
        }
        const Item open = has_totals ? pack_totals(ends, ends_below, first_total) : part.identity;
        return {count_of(ends), open};
    }

    __device__ __forceinline__ Item pack_totals(unsigned ends, unsigned ends_below,
                                                Item& first_total) const {
        Item own[per_thread];
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) {
            own[at] = part.value_at(total_slots, lane() * per_thread + at);
        }
        sync_warp();
        const unsigned first_end = ends & (0 - ends);
        Value* slot = total_slots + ends_below;
        Item open = part.identity;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) {
            open = Operator()(open, own[at]);
            if (first_end >> at & 1) first_total = open;
            if (ends >> at & 1) {
                *slot++ = Value(open);
                open = part.identity;
            }
        }
        return open;
    }
};

// Writes the runs that end in `part`, and returns how many have ended by then.
template <class Value>
__device__ __forceinline__ uint64_t write_as_warp(Key* keys_out, Value* totals_out, Part<Value> part,
                                                  uint64_t* scratch, Ticket ticket) {
    // Larger tiles in dynamic shared memory measured slower on Hopper.
    __shared__ Room<Key, tile_size> key_room;
    __shared__ Room<Value, has_totals ? tile_size : 1> total_room;
    Key* const key_slots = key_room.items() + warp() * part_size;
    Value* const total_slots = total_room.items() + (has_totals ? warp() * part_size : 0);

    const JoinCarries join{};
    const Item identity = part.identity;
    Item first_total = identity;
    unsigned ends_below;
    const Carry<unsigned> own = Packer<Value>{part, key_slots, total_slots}.pack(first_total, ends_below);
    const Carry<unsigned> scanned = warp_scan(own, join);
    const Item open_below = shift_up(scanned.open, identity);
    const unsigned ended = from_lane(scanned.ends, lanes - 1);
    const Carry<Count> before = before_warp(scratch, ticket, Carry<Count>{scanned.ends, scanned.open},
                                            Carry<Count>{0, identity}, join);

    store_run(keys_out + before.ends, ended, [&](unsigned at) { return key_slots[at]; });
    if constexpr (has_totals) {
        const Item earlier = join(before, Carry<Count>{ends_below, open_below}).open;
        if (own.ends != 0) total_slots[ends_below] = Value(Operator()(earlier, first_total));
        sync_warp();
        store_run(totals_out + before.ends, ended, [&](unsigned at) { return total_slots[at]; });
    }
    return before.ends + ended;
}

// It is a template so that only one of the two ways is compiled.
template <class Value>
__device__ __forceinline__ uint64_t write_runs(Key* keys_out, Value* totals_out, Part<Value> part,
                                               uint64_t* scratch, Ticket ticket) {
    if constexpr (is_serial) {
        return write_alone(keys_out, totals_out, part, scratch, ticket);
    } else {
        return write_as_warp(keys_out, totals_out, part, scratch, ticket);
    }
}

// Leaves the number of runs in `runs_found`.
__global__ void __launch_bounds__(threads)
runs(Key* keys_out, Stored* totals_out, const Key* keys, const Stored* values, size_t count,
     Stored neutral, void* runs_found, uint64_t* scratch) {
    prefetch<tile_size>(keys, count);
    if constexpr (has_values) prefetch<tile_size>(values, count, sizeof(Key));
    const Ticket ticket = draw_ticket(scratch);

    const size_t first = size_t(ticket.tile) * tile_size + warp() * part_size;
    const Part<Stored> part{keys + first, has_values ? values + first : nullptr,
                            overlap(first, part_size, count), first + part_size < count, Item(neutral)};
    const uint64_t ended = write_runs(keys_out, totals_out, part, scratch, ticket);
    if (ticket.tile == gridDim.x - 1 && threadIdx.x == threads - 1) {
        *static_cast<uint64_t*>(runs_found) = ended;
    }
}

}  // namespace algo

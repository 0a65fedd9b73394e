// Writes the key of each run of equal keys, and the combination of its values, in one read of both.
// A run is written by the tile that it ends in, which learns from the earlier tiles how many runs they
// ended, and what they hold of this one.
#include "chain.h"
#include "tile.h"
#include "tree.h"

namespace algo {

// Here `per_thread` counts items. On a GPU it is odd, which keeps lanes in different banks.
constexpr unsigned part_size = lanes * per_thread;
constexpr unsigned tile_size = warps * part_size;

// What some neighbouring items pass on: how many runs end in them, and the values after the last end.
template <class Number>
struct Carry {
    Number ends;
    Item open;
};

struct JoinCarries {
    template <class Number>
    __device__ __forceinline__ Carry<Number> operator()(const Carry<Number>& earlier,
                                                        const Carry<Number>& later) const {
        return {earlier.ends + later.ends,
                later.ends != 0 ? later.open : Operator()(earlier.open, later.open)};
    }
};

template <> constexpr bool may_round<Carry<Count>, JoinCarries> = rounds;

// Chooses with no branch, which a CPU's compiler would make of `?:`.
template <class T>
__device__ __forceinline__ T either(bool takes_first, T first, T second) {
    if constexpr (is_integer<T>) {
        return second ^ ((first ^ second) & -T(takes_first));
    } else {
        const T both[2] = {second, first};
        return both[takes_first];
    }
}

// A warp's part of the tile, and its room in shared memory. With no `values`, each counts as a one.
// It is a template so that only the branches for the settings are compiled.
template <class Value>
struct Part {
    const Key* keys;
    const Value* values;
    unsigned present;
    // Whether the arrays go on after this part.
    bool has_next;
    Item identity;
    Key* key_slots;
    Value* total_slots;

    __device__ __forceinline__ Item value_at(const Value* from, unsigned at) const {
        if constexpr (has_values) {
            return Item(from[at]);
        } else {
            return Item(Value(1));
        }
    }

    __device__ __forceinline__ void load() const {
        start_load<part_size>(key_slots, keys, present);
        if constexpr (has_values) start_load<part_size>(total_slots, values, present);
        for (unsigned at = present + lane(); at < part_size; at += lanes) {
            key_slots[at] = 0;
            if constexpr (has_values) total_slots[at] = Value(identity);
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
        own[per_thread] = is_last_lane && has_next ? keys[part_size] : Key(0);
        finish_loads();
        const unsigned first = lane() * per_thread;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) own[at] = key_slots[first + at];
        if (!is_last_lane) own[per_thread] = key_slots[first + per_thread];
        unsigned ends = 0;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) ends |= unsigned(own[at] != own[at + 1]) << at;
        // The filler after the last key has no ends, but may equal that key.
        if (!has_next && present - 1 - first < per_thread) ends |= 1u << (present - 1 - first);

        ends_below = warp_scan(count_of(ends), Sum()) - count_of(ends);
        sync_warp();
        Key* key_slot = key_slots + ends_below;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) {
            if (ends >> at & 1) *key_slot++ = own[at];
        }
        return {count_of(ends), has_totals ? pack_totals(ends, ends_below, first_total) : identity};
    }

    __device__ __forceinline__ Item pack_totals(unsigned ends, unsigned ends_below,
                                                Item& first_total) const {
        Item own[per_thread];
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) {
            own[at] = value_at(total_slots, lane() * per_thread + at);
        }
        sync_warp();
        const unsigned first_end = ends & (0 - ends);
        Value* slot = total_slots + ends_below;
        Item open = identity;
#pragma unroll
        for (unsigned at = 0; at < per_thread; ++at) {
            open = Operator()(open, own[at]);
            if (first_end >> at & 1) first_total = open;
            if (ends >> at & 1) {
                *slot++ = Value(open);
                open = identity;
            }
        }
        return open;
    }

    __device__ __forceinline__ uint64_t write_as_warp(Key* keys_out, Value* totals_out,
                                                      uint64_t* scratch, Ticket ticket) const {
        const JoinCarries join{};
        Item first_total = identity;
        unsigned ends_below;
        const Carry<unsigned> own = pack(first_total, ends_below);
        const Carry<unsigned> scanned = warp_scan(own, join);
        const Item open_below = shift_up(scanned.open, identity);
        const unsigned ended = from_lane(scanned.ends, lanes - 1);
        const Carry<Count> before = before_warp(
            scratch, ticket, Carry<Count>{scanned.ends, scanned.open}, Carry<Count>{0, identity}, join);

        store_run(keys_out + before.ends, ended, [&](unsigned at) { return key_slots[at]; });
        if constexpr (has_totals) {
            const Item earlier = join(before, Carry<Count>{ends_below, open_below}).open;
            if (own.ends != 0) total_slots[ends_below] = Value(Operator()(earlier, first_total));
            sync_warp();
            store_run(totals_out + before.ends, ended, [&](unsigned at) { return total_slots[at]; });
        }
        return before.ends + ended;
    }

    // The rest is for a block of one thread. It packs the runs that end in some items after the `ended`
    // so far, and returns the values after the last end.
    //
    // A branch would be mispredicted, so each item is written, and the next may replace it.
    __device__ __forceinline__ Item step(size_t at, bool is_end, Item open, Item* totals,
                                         size_t& ended) const {
        key_slots[ended] = keys[at];
        if constexpr (has_totals) {
            totals[ended] = open = Operator()(open, value_at(values, at));
            open = either(is_end, identity, open);
        }
        ended += is_end;
        return open;
    }

    __device__ __forceinline__ Item walk_leaf(size_t begin, Item* totals, size_t& ended) const {
        Item open = identity;
        if (begin + leaf_size >= present) {
            for (size_t at = begin; at < present; ++at) {
                const bool is_last = at + 1 == present && !has_next;
                open = step(at, is_last || keys[at] != keys[at + 1], open, totals, ended);
            }
            return open;
        }
        Key changes = 0;
        for (size_t at = 0; at < leaf_size; ++at) changes |= keys[begin + at] ^ keys[begin + at + 1];
        if (changes == 0) {
            if constexpr (has_totals) {
                for (size_t at = 0; at < leaf_size; ++at) {
                    open = Operator()(open, value_at(values + begin, at));
                }
            }
            return open;
        }
#ifdef ANYGPU_HOST
#pragma GCC unroll 8
#endif
        for (size_t at = begin; at < begin + leaf_size; ++at) {
            open = step(at, keys[at] != keys[at + 1], open, totals, ended);
        }
        return open;
    }

    // Takes `begin..end` in pieces of `span` items, so that long runs add up as a tree.
    template <unsigned span>
    __device__ __forceinline__ Item walk(size_t begin, size_t end, Item* totals, size_t& ended) const {
        Item open = identity;
        for (size_t from = begin; from < end; from += span) {
            const size_t first = ended;
            Item later = identity;
            if constexpr (span == leaf_size) {
                later = walk_leaf(from, totals, ended);
            } else {
                later = walk<span / leaf_size>(from, from + overlap(from, span, end), totals, ended);
            }
            if constexpr (has_totals) {
                if (ended != first) totals[first] = Operator()(open, totals[first]);
                open = ended != first ? later : Operator()(open, later);
            }
        }
        return open;
    }

    __device__ __forceinline__ uint64_t write_alone(Key* keys_out, Value* totals_out,
                                                    uint64_t* scratch, Ticket ticket) const {
        Item* const totals = reinterpret_cast<Item*>(total_slots);
        size_t ended = 0;
        const Item open = walk<leaf_size * leaf_size>(0, present, totals, ended);
        const Carry<Count> before = before_warp(scratch, ticket, Carry<Count>{Count(ended), open},
                                                Carry<Count>{0, identity}, JoinCarries());
        if (ended == 0) return before.ends;
        memcpy(keys_out + before.ends, key_slots, ended * sizeof(Key));
        if constexpr (has_totals) {
            totals[0] = Operator()(before.open, totals[0]);
            for (size_t at = 0; at < ended; ++at) totals_out[before.ends + at] = Value(totals[at]);
        }
        return before.ends + ended;
    }

    // Writes the runs that end in this part, and returns how many have ended by then.
    __device__ __forceinline__ uint64_t write(Key* keys_out, Value* totals_out, uint64_t* scratch,
                                              Ticket ticket) const {
        if constexpr (is_serial) {
            return write_alone(keys_out, totals_out, scratch, ticket);
        } else {
            return write_as_warp(keys_out, totals_out, scratch, ticket);
        }
    }
};

// Leaves the number of runs in `runs_found`.
__global__ void __launch_bounds__(threads)
runs(Key* keys_out, Stored* totals_out, const Key* keys, const Stored* values, size_t count,
     Stored neutral, void* runs_found, uint64_t* scratch) {
    // The CPU keeps its totals unrounded until they are whole.
    using Slot = Choose<is_serial, Item, Stored>;
    __shared__ Room<Key, tile_size> key_room;
    __shared__ Room<Slot, has_totals ? tile_size : 1> total_room;
    prefetch<tile_size>(keys, count);
    if constexpr (has_values) prefetch<tile_size>(values, count, sizeof(Key));
    const Ticket ticket = draw_ticket(scratch);

    const size_t first = size_t(ticket.tile) * tile_size + warp() * part_size;
    Slot* const total_slots = total_room.items() + (has_totals ? warp() * part_size : 0);
    const Part<Stored> part{keys + first,
                            has_values ? values + first : nullptr,
                            overlap(first, part_size, count),
                            first + part_size < count,
                            Item(neutral),
                            key_room.items() + warp() * part_size,
                            reinterpret_cast<Stored*>(total_slots)};
    const uint64_t ended = part.write(keys_out, totals_out, scratch, ticket);
    if (ticket.tile == gridDim.x - 1 && threadIdx.x == threads - 1) {
        *static_cast<uint64_t*>(runs_found) = ended;
    }
}

}  // namespace algo

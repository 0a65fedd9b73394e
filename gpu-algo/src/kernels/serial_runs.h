// Finds the runs of a tile in a block of one thread, as the CPU has.
#pragma once
#include "runs.h"

namespace algo {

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

// Packs the runs that end in its part into the slots. The totals stay unrounded until they are whole.
template <class Value>
struct Walker {
    const Part<Value> part;
    Key* const key_slots;
    Item* const totals;
    size_t ended = 0;

    // A branch would be mispredicted, so each item is written, and the next may replace it.
    __device__ __forceinline__ Item step(size_t at, bool is_end, Item open) {
        key_slots[ended] = part.keys[at];
        if constexpr (has_totals) {
            totals[ended] = open = Operator()(open, part.value_at(part.values, at));
            open = either(is_end, part.identity, open);
        }
        ended += is_end;
        return open;
    }

    // This and `walk` return the values after the last end.
    __device__ __forceinline__ Item walk_leaf(size_t begin) {
        Item open = part.identity;
        if (begin + leaf_size >= part.present) {
            for (size_t at = begin; at < part.present; ++at) {
                const bool is_last = at + 1 == part.present && !part.has_next;
                open = step(at, is_last || part.keys[at] != part.keys[at + 1], open);
            }
            return open;
        }
        Key changes = 0;
        for (size_t at = 0; at < leaf_size; ++at) changes |= part.keys[begin + at] ^ part.keys[begin + at + 1];
        if (changes == 0) {
            if constexpr (has_totals) {
                for (size_t at = 0; at < leaf_size; ++at) {
                    open = Operator()(open, part.value_at(part.values + begin, at));
                }
            }
            return open;
        }
#ifdef ANYGPU_HOST
#pragma GCC unroll 8
#endif
        for (size_t at = begin; at < begin + leaf_size; ++at) {
            open = step(at, part.keys[at] != part.keys[at + 1], open);
        }
        return open;
    }

    // Takes `begin..end` in pieces of `span` items, so that long runs add up as a tree.
    template <unsigned span>
    __device__ __forceinline__ Item walk(size_t begin, size_t end) {
        Item open = part.identity;
        for (size_t from = begin; from < end; from += span) {
            const size_t first = ended;
            Item later = part.identity;
            if constexpr (span == leaf_size) {
                later = walk_leaf(from);
            } else {
                later = walk<span / leaf_size>(from, from + overlap(from, span, end));
            }
            if constexpr (has_totals) {
                if (ended != first) totals[first] = Operator()(open, totals[first]);
                open = ended != first ? later : Operator()(open, later);
            }
        }
        return open;
    }
};

// Writes the runs that end in `part`, and returns how many have ended by then.
template <class Value>
__device__ __forceinline__ uint64_t write_alone(Key* keys_out, Value* totals_out, Part<Value> part,
                                                uint64_t* scratch, Ticket ticket) {
    __shared__ Room<Key, tile_size> key_room;
    __shared__ Room<Item, has_totals ? tile_size : 1> total_room;
    Item* const totals = total_room.items();
    Walker<Value> walker{part, key_room.items(), totals};
    const Item open = walker.template walk<leaf_size * leaf_size>(0, part.present);
    const size_t ended = walker.ended;
    const Carry<Count> before = before_warp(scratch, ticket, Carry<Count>{Count(ended), open},
                                            Carry<Count>{0, part.identity}, JoinCarries());
    if (ended == 0) return before.ends;
    memcpy(keys_out + before.ends, key_room.items(), ended * sizeof(Key));
    if constexpr (has_totals) {
        totals[0] = Operator()(before.open, totals[0]);
        for (size_t at = 0; at < ended; ++at) totals_out[before.ends + at] = Value(totals[at]);
    }
    return before.ends + ended;
}

}  // namespace algo

// What a GPU and the CPU share of the search for runs of equal keys.
#pragma once
#include "chain.h"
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

// A warp's part of the tile. With no `values`, each counts as a one. It is a template so that only the
// branches for the settings are compiled.
template <class Value>
struct Part {
    const Key* keys;
    const Value* values;
    unsigned present;
    // Whether the arrays go on after this part.
    bool has_next;
    Item identity;

    __device__ __forceinline__ static Item value_at(const Value* from, size_t at) {
        if constexpr (has_values) {
            return Item(from[at]);
        } else {
            return Item(Value(1));
        }
    }
};

}  // namespace algo

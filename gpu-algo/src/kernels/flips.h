// The order of keys, which sorts and searches share. A `Key` is the unsigned number of a key's width.
#pragma once
#include "settings.h"

namespace algo {

constexpr unsigned key_bits = 8 * sizeof(Key);
constexpr Key highest_key = Key(~Key(0));

// Maps a key's bits to an unsigned number in the wanted order, and back. It flips the bits of `all` in
// every key, and those of `negative`, which leave out the sign, in keys whose sign is set.
struct Flips {
    Key all;
    Key negative;

    __device__ __forceinline__ bool any() const { return (all | negative) != 0; }
    __device__ __forceinline__ Key by_sign(Key key) const {
        return key ^ (negative & (Key(0) - (key >> (key_bits - 1))));
    }
    __device__ __forceinline__ Key encode(Key key) const { return by_sign(key) ^ all; }
    __device__ __forceinline__ Key decode(Key key) const { return by_sign(key ^ all); }
};

}  // namespace algo

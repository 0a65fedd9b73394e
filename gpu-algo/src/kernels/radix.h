// What the two kernels of a radix sort share. Keys are sorted as unsigned numbers, 8 bits a pass.
#pragma once
#include "block.h"

namespace algo {

constexpr unsigned digit_bits = 8;
constexpr unsigned digits = 1 << digit_bits;
constexpr unsigned key_bits = 8 * sizeof(Key);
static_assert(threads >= digits, "each digit has a thread");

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

// Each tile posts a count for each digit, under two bits of state. The first is the parity of the pass,
// so the posts that one pass leaves are absent to the next. The second marks a running total.
constexpr Count odd_pass = Count(1) << (8 * sizeof(Count) - 1);
constexpr Count is_running = odd_pass >> 1;

}  // namespace algo

// What the two kernels of a radix sort share. Keys are sorted as unsigned numbers, 8 bits a pass.
#pragma once
#include "block.h"
#include "flips.h"

namespace algo {

constexpr unsigned digit_bits = 8;
constexpr unsigned digits = 1 << digit_bits;
static_assert(threads >= digits, "each digit has a thread");

// Each tile posts a count for each digit, under two bits of state. The first is the parity of the pass,
// so the posts that one pass leaves are absent to the next. The second marks a running total.
constexpr Count odd_pass = Count(1) << (8 * sizeof(Count) - 1);
constexpr Count is_running = odd_pass >> 1;

}  // namespace algo

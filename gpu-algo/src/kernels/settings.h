// What a kernel is compiled for. The library writes this file anew for each instance, with the
// settings that its kernel reads; these values let the tests compile each kernel alone.
#pragma once
#include "items.h"

namespace algo {

// The items, and what the host calls them: `void` if they are only moved.
using Item = unsigned;
using Passed = unsigned;
// The items in memory, where they are computed with as a wider `Item`.
using Stored = Item;
using Operator = Sum;
using Index = unsigned;

// The user's code. Its fields are the arguments that the user named.
struct Code {
    __device__ Item operator()(size_t, size_t = 0, size_t = 0) const { return 0; }
};

// The threads of a block, and the share of a tile that each takes.
constexpr unsigned threads = 256;
constexpr unsigned per_thread = 4;

// reduce.cu
constexpr Terms terms = Terms::items;
using Answer = Item;

// chain.h and tile.h
constexpr unsigned backoff_nanoseconds = 100;
constexpr unsigned window = 8;
constexpr unsigned prefetch_bytes = 0;

// select.cu
using Flag = uint8_t;
constexpr bool has_flags = true;
constexpr bool is_staged = true;

// radix.h and its kernels, search.cu and runs.cu
using Key = unsigned;
using Count = unsigned;
constexpr bool has_values = true;
constexpr unsigned resident_blocks = 1;

// runs.cu
constexpr bool has_totals = true;

// histogram.cu
using Real = float;
constexpr bool has_edges = false;
constexpr bool has_edge_table = false;
constexpr bool tallies_all = true;

// permute.cu
constexpr bool is_gather = true;
constexpr unsigned words = 1;

// parallel_for.cu and functor.cu
using Functor = Code;
constexpr bool is_by_value = true;
constexpr unsigned axes = 1;
constexpr bool has_output = true;

}  // namespace algo

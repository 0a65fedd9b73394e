// The product of a sparse matrix and a vector, a block for each tile that `sparse_tiles.cu` has cut.
//
// The block reads its entries side by side, whatever their rows, and leaves their products in shared
// memory. Teams of lanes then add up the rows. The order of each sum depends only on the matrix.
#include "block.h"

namespace algo {

// A team grows until each of its lanes has about this many entries of the tile's average row.
// With 8, rows of 27 took a tenth to a quarter longer on an H200.
constexpr unsigned entries_per_member = 32;
// A row that would give each member more than this many is left to the whole warp.
constexpr unsigned most_per_member = 48;

// The matrix is read once, so it should not push the vector out of the caches.
template <class T>
__device__ __forceinline__ T read_once(const T* place) {
#ifdef ANYGPU_CUDA
    return __ldcs(place);
#else
    return *place;
#endif
}

// The sum of `term(at)` for every `step`th place of `begin..end`.
template <class Term>
__device__ __forceinline__ Item sum_of(unsigned begin, unsigned end, unsigned step, Term term) {
    Item total = 0;
#pragma unroll 4
    for (unsigned at = begin; at < end; at += step) total += term(at);
    return total;
}

// As `sum_of`, for a processor, where four totals hide the time that an addition takes.
template <class Term>
__device__ __forceinline__ Item serial_sum(size_t at, size_t end, Term term) {
    Item total = 0;
    if (end - at >= 16) {
        Item totals[4] = {};
        for (; at + 4 <= end; at += 4) {
            for (unsigned part = 0; part < 4; ++part) totals[part] += term(at + part);
        }
        total = (totals[0] + totals[1]) + (totals[2] + totals[3]);
    }
    for (; at < end; ++at) total += term(at);
    return total;
}

// The sum of `products[begin..end]`, for the first lane of each team. Every lane calls it.
__device__ __forceinline__ Item team_sum(const Item* products, unsigned begin, unsigned end,
                                         unsigned team) {
    const auto product = [&](unsigned at) { return products[at]; };
    const unsigned member = threadIdx.x & (team - 1);
    const bool is_long = team < lanes && end - begin > most_per_member * team;
    Item total = is_long ? 0 : sum_of(begin + member, end, team, product);
    for (unsigned step = team / 2; step > 0; step /= 2) total += gpu::shfl_down(total, step);

    for (Lanes leaders = ballot(is_long && member == 0); leaders != 0; leaders &= leaders - 1) {
        const unsigned leader = count_of((leaders - 1) & ~leaders);
        const unsigned from = from_lane(begin, leader), to = from_lane(end, leader);
        const Item share = sum_of(from + lane(), to, lanes, product);
        const Item whole = from_lane(warp_reduce(share, Sum()), 0);
        if (lane() == leader) total = whole;
    }
    return total;
}

// A corner is a row and an entry. A tile ends the rows from its corner's up to the next corner's.
// What it has of that next row is its carry, and `carries` is null if no row is cut.
__global__ void __launch_bounds__(threads)
spmv(Item* __restrict__ y, const Item* __restrict__ x, const uint2* __restrict__ corners,
     const unsigned* __restrict__ offsets, const unsigned* __restrict__ columns,
     const Item* __restrict__ values, void* carries) {
    const uint2 corner = corners[blockIdx.x], next = corners[blockIdx.x + 1];
    const unsigned rows = next.x - corner.x, entries = next.y - corner.y;
    Item* const carry = carries ? static_cast<Item*>(carries) + blockIdx.x : nullptr;
    y += corner.x;
    offsets += corner.x;
    columns += corner.y;
    values += corner.y;
    // Where a row's entries end within the tile. The one past the last row ends with the tile.
    const auto end_of = [&](unsigned row) { return row < rows ? offsets[row + 1] - corner.y : entries; };

    if constexpr (is_serial) {
        const auto product = [&](size_t at) { return values[at] * x[columns[at]]; };
        unsigned begin = 0;
        for (unsigned row = 0; row < rows; ++row) {
            const unsigned end = end_of(row);
            y[row] = serial_sum(begin, end, product);
            begin = end;
        }
        if (carry) *carry = serial_sum(begin, entries, product);
    } else {
        __shared__ Item products[threads * per_thread];
        unsigned own_columns[per_thread];
        Item own_values[per_thread];
#pragma unroll
        for (unsigned turn = 0; turn < per_thread; ++turn) {
            const unsigned at = turn * threads + threadIdx.x;
            own_columns[turn] = at < entries ? read_once(columns + at) : 0;
            own_values[turn] = at < entries ? read_once(values + at) : 0;
        }

        unsigned team_bits = 0;
        while ((1u << team_bits) < lanes && ((rows + 1) * entries_per_member << team_bits) < entries) {
            ++team_bits;
        }
        const unsigned team = 1u << team_bits, teams = threads >> team_bits;
        // The first row's ends are fetched beside the entries, so that no one waits for them later.
        unsigned row = threadIdx.x >> team_bits;
        unsigned begin = row == 0 ? 0 : end_of(row - 1), end = end_of(row);

#pragma unroll
        for (unsigned turn = 0; turn < per_thread; ++turn) {
            if (turn * threads + threadIdx.x < entries) own_values[turn] *= x[own_columns[turn]];
        }
#pragma unroll
        for (unsigned turn = 0; turn < per_thread; ++turn) {
            products[turn * threads + threadIdx.x] = own_values[turn];
        }
        sync_block();

        // The lanes of a warp make the same number of turns.
        for (unsigned first = warp() * lanes >> team_bits; first <= rows; first += teams, row += teams) {
            const unsigned next_begin = end_of(row + teams - 1), next_end = end_of(row + teams);
            const Item total = team_sum(products, begin, end, team);
            if ((threadIdx.x & (team - 1)) == 0) {
                if (row < rows) y[row] = total;
                if (row == rows && carry) *carry = total;
            }
            begin = next_begin;
            end = next_end;
        }
    }
}

}  // namespace algo

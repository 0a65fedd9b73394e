// Matrix fragments with no tensor core: a warp holds a tile in its registers, and multiplies by
// shuffles. For 16 x 16 tiles and 32 lanes, each item is in the lane and the place that it has on
// NVIDIA's GPUs from `sm_80` on, since some kernels rely on that.
//
// The lanes form quads. A quad has one line in every `quads`: a row of A or of the accumulator, or
// a column of B. Its four lanes take turns along the line, a `run` of items at a time.
#ifndef ANYGPU_MMA_PORTABLE_H
#define ANYGPU_MMA_PORTABLE_H
#include <anygpu/std/type_traits.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace gpu {
namespace mma {

using namespace standard;

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
struct tf32;

enum layout_t { mem_row_major, mem_col_major };

// How a number of type `T` is stored.
template <class T> using Stored = conditional_t<is_same_v<T, tf32>, float, T>;

template <class Use, int m, int n, int k, class T, int lanes> struct Spread {
    static constexpr bool is_sum = is_same_v<Use, accumulator>, is_b = is_same_v<Use, matrix_b>;
    static constexpr int lines = is_b ? n : m, length = is_sum ? n : k, quads = lanes / 4;
    static constexpr int per_word = sizeof(Stored<T>) < 4 ? 4 / sizeof(Stored<T>) : 1;
    static constexpr int run = is_sum ? 2 : per_word;
    static constexpr int own_lines = lines / quads, runs = length / (4 * run);
    static constexpr int count = own_lines * runs * run;
    static_assert(count > 0 && count * lanes == lines * length,
                  "a fragment cannot have this shape");

    // Where a lane keeps its `step`th item of its `line`th line.
    static constexpr int index(int line, int step) {
        return (is_b ? line * runs + step / run : step / run * own_lines + line) * run + step % run;
    }
    // The position along the line of that item, for the lane that is `member` of its quad.
    static constexpr int position(int member, int step) {
        return (step / run * 4 + member) * run + step % run;
    }

    // Calls `visit` with the index of each of this lane's items, and its offset in memory.
    template <class Visit>
    static ANYGPU_INLINE void each(unsigned stride, bool is_row_major, Visit visit) {
        const unsigned lane = gpu::lane() % lanes;
#pragma unroll
        for (int at = 0; at < count; ++at) {
            const size_t line = at % own_lines * quads + lane / 4,
                         along = position(lane % 4, at / own_lines);
            visit(index(at % own_lines, at / own_lines),
                  is_row_major != is_b ? line * stride + along : along * stride + line);
        }
    }
};

template <int lanes> ANYGPU_INLINE detail::Lanes own_lanes() {
    return ~detail::Lanes(0) >> (64 - lanes) << gpu::lane() / lanes * lanes;
}

// CUDA's functions wait for the warp, so a tile that its lanes have just written can be loaded,
// and one that is stored can be read.
template <int lanes> ANYGPU_INLINE void meet() { detail::sync_lanes(own_lanes<lanes>()); }

// An item as the hardware sees it, in the type of the sums. A source may have turned the narrow
// floats' own conversions off.
template <class Sum, class T> ANYGPU_INLINE Sum widened(Stored<T> item) {
    if constexpr (is_same_v<T, tf32>) {
        return __uint_as_float(__float_as_uint(item) & ~0x1fffu);
    } else if constexpr (is_same_v<T, __half>) {
        return __half2float(item);
    } else if constexpr (is_same_v<T, __nv_bfloat16>) {
        return __bfloat162float(item);
    } else {
        return Sum(item);
    }
}

template <class T, int count> struct Items { T at[count]; };

// The sums of products for this lane's items of the accumulator, added to `sums`.
template <int m, int n, int k, class T, int lanes, class Sum>
ANYGPU_INLINE void multiply(Sum* sums, const Stored<T>* a, const Stored<T>* b) {
    using Left = Spread<matrix_a, m, n, k, T, lanes>;
    using Right = Spread<matrix_b, m, n, k, T, lanes>;
    using Sums = Spread<accumulator, m, n, k, Sum, lanes>;
    using detail::Shuffle;
    constexpr int steps = k / 4, columns = n / 4;
    Items<Stored<T>, Left::count> own_a;
    detail::copy_bytes(&own_a, a, sizeof(own_a));
    const unsigned lane = gpu::lane() % lanes;
    const detail::Lanes party = own_lanes<lanes>();
    // Each member of a quad has the same positions along k in A as in B.
#pragma unroll 1
    for (int member = 0; member < 4; ++member) {
        const auto rows =
            detail::shuffle<Shuffle::index>(party, own_a, lane / 4 * 4 + member, lanes);
#pragma unroll
        for (int column = 0; column < columns; ++column) {
            Items<Stored<T>, steps> offered;
            const int line = Sums::position(0, column) / Right::quads;
            detail::copy_bytes(&offered, b + Right::index(line, 0), sizeof(offered));
            const int quad = Sums::position(lane % 4, column) % Right::quads;
            const auto factors =
                detail::shuffle<Shuffle::index>(party, offered, quad * 4 + member, lanes);
#pragma unroll
            for (int at = 0; at < Left::count; ++at) {
                const int row = at / steps, step = at % steps;
                sums[Sums::index(row, column)] += widened<Sum, T>(rows.at[Left::index(row, step)]) *
                                               widened<Sum, T>(factors.at[step]);
            }
        }
    }
}

}  // namespace mma
}  // namespace gpu

#endif

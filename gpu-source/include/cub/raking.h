// The shared memory of CUB's raking algorithms. Every thread leaves a value there, and each of the
// first 32 or fewer then works through a run of them. That takes fewer instructions than shuffles
// in every warp do, but longer from start to end.
#ifndef ANYGPU_CUB_RAKING_H
#define ANYGPU_CUB_RAKING_H
#include <anygpu/cub/teams.h>

namespace cub {
namespace detail {

template <class T, int threads> struct Rake {
    static constexpr int length = (threads + group_size - 1) / group_size;
    static constexpr int rakers = (threads + length - 1) / length;
    // An odd distance between the runs keeps them in different banks.
    static constexpr int gap = length % 2 == 0 && length > 2;

    ANYGPU_INLINE T& of_thread(unsigned rank) { return cells[rank + gap * (rank / length)]; }
    ANYGPU_INLINE T* run_of(unsigned raker) { return cells + raker * (length + gap); }

    // Whether a raker's cell is that of one of the first `valid` threads.
    static ANYGPU_INLINE bool holds(int raker, int at, int valid) {
        return valid == rakers * length || raker * length + at < valid;
    }

    template <class Combine> ANYGPU_INLINE T total_of_run(int raker, int valid, Combine combine) {
        const T* const run = run_of(raker);
        T total = run[0];
        ANYGPU_FOR_ITEMS(at, length - 1) {
            if (holds(raker, at + 1, valid)) total = combine(total, run[at + 1]);
        }
        return total;
    }

    alignas(16) alignas(T) T cells[rakers * (length + gap)];
};

// Without raking, each group of lanes leaves its total.
template <class T, int threads> struct Totals {
    alignas(16) alignas(T) T of_group[(threads + group_size - 1) / group_size];
};

template <class T, int threads, bool rakes>
using Partials = conditional_t<rakes, Rake<T, threads>, Totals<T, threads>>;

}  // namespace detail
}  // namespace cub

#endif

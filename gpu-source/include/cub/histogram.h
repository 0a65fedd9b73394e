// `cub::BlockHistogram`. Both of its algorithms count with atomics here.
#ifndef ANYGPU_CUB_HISTOGRAM_H
#define ANYGPU_CUB_HISTOGRAM_H
#include <anygpu/cub/teams.h>

namespace cub {

enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };

template <class T, int x, int count, int bins, BlockHistogramAlgorithm algorithm = BLOCK_HISTO_SORT,
          int y = 1, int z = 1, int unused = 0>
class BlockHistogram : public detail::Collective<void, NullType> {
    using Team = detail::Block<x, y, z>;

public:
    using Collective::Collective;

    template <class Counter> ANYGPU_INLINE void InitHistogram(Counter* counters) {
        for (int bin = Team::rank(); bin < bins; bin += Team::threads) counters[bin] = 0;
    }

    // CUB's sorting form leaves each bin to the thread that cleared it, and so needs no barrier of
    // the caller's before or after.
    template <class Counter>
    ANYGPU_INLINE void Composite(const T (&items)[count], Counter* counters) {
        if (algorithm == BLOCK_HISTO_SORT) Team::sync();
        ANYGPU_FOR_ITEMS(at, count) atomicAdd(counters + items[at], Counter(1));
        if (algorithm == BLOCK_HISTO_SORT) Team::sync();
    }

    template <class Counter>
    ANYGPU_INLINE void Histogram(const T (&items)[count], Counter* counters) {
        InitHistogram(counters);
        if (algorithm != BLOCK_HISTO_SORT) Team::sync();
        Composite(items, counters);
    }
};

}  // namespace cub

#endif

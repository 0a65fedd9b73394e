// `cub::WarpReduce` and `cub::BlockReduce`. The first thread gets the result. Operands keep their
// order, so an operator need not commute.
#ifndef ANYGPU_CUB_REDUCE_H
#define ANYGPU_CUB_REDUCE_H
#include <anygpu/cub/raking.h>

namespace cub {

enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
    BLOCK_REDUCE_RAKING,
    BLOCK_REDUCE_WARP_REDUCTIONS,
    BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC,
};

namespace detail {

// Whether `Combine` is one of the libraries' own function objects, whose meaning is known.
using gpu::extended::maximum, gpu::extended::minimum;
template <class Combine, class T>
constexpr bool is_sum = anygpu_is_among<Combine, Sum, plus<>, plus<T>>;
template <class Combine, class T>
constexpr bool is_min = anygpu_is_among<Combine, Min, minimum<>, minimum<T>>;
template <class Combine, class T>
constexpr bool is_max = anygpu_is_among<Combine, Max, maximum<>, maximum<T>>;

// Each lane combines its value with those of the lanes after it and before `end`.
template <class Team, class T, class Combine>
ANYGPU_INLINE T reduce_before(int end, T value, Combine combine) {
    ANYGPU_FOR_ITEMS(step, Log2<Team::threads>::VALUE) {
        const T later = Team::template fetch<Shuffle::down>(value, 1 << step);
        if (int(Team::rank()) + (1 << step) < end) value = combine(value, later);
    }
    return value;
}

template <class Team, class T, class Combine>
ANYGPU_INLINE T reduce_lanes(T value, Combine combine) {
#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 800
    if constexpr (is_same_v<T, int> || is_same_v<T, unsigned>) {
        const unsigned lanes = Team::lanes();
        if (is_sum<Combine, T>) return __reduce_add_sync(lanes, value);
        if (is_min<Combine, T>) return __reduce_min_sync(lanes, value);
        if (is_max<Combine, T>) return __reduce_max_sync(lanes, value);
    }
#endif
    if constexpr (Team::width != Team::threads) {
        return detail::reduce_before<Team>(Team::threads, value, combine);
    } else {
        // What the last lanes make of their own values never reaches the first.
        ANYGPU_FOR_ITEMS(step, Log2<Team::threads>::VALUE) {
            value = combine(value, Team::template fetch<Shuffle::down>(value, 1 << step));
        }
        return value;
    }
}

constexpr bool rakes(BlockReduceAlgorithm algorithm, int threads) {
    return algorithm <= BLOCK_REDUCE_RAKING && threads > group_size;
}

}  // namespace detail

template <class T, int threads = gpu::warp_size, int unused = 0> class WarpReduce {
    using Team = detail::Warp<threads>;

public:
    struct TempStorage : Uninitialized<NullType> {};

    ANYGPU_INLINE WarpReduce(TempStorage&) {}

    template <class Combine> ANYGPU_INLINE T Reduce(T value, Combine combine) {
        return detail::reduce_lanes<Team>(value, combine);
    }
    template <class Combine> ANYGPU_INLINE T Reduce(T value, Combine combine, int valid) {
        return detail::reduce_before<Team>(valid < threads ? valid : threads, value, combine);
    }
    template <int count, class Combine>
    ANYGPU_INLINE T Reduce(const T (&items)[count], Combine combine) {
        return Reduce(detail::total_of(items, combine), combine);
    }

#define ANYGPU_NAMED_REDUCTION(name)                                                       \
    ANYGPU_INLINE T name(T value) { return Reduce(value, cub::name()); }                   \
    ANYGPU_INLINE T name(T value, int valid) { return Reduce(value, cub::name(), valid); } \
    template <int count> ANYGPU_INLINE T name(const T (&items)[count]) {                   \
        return Reduce(items, cub::name());                                                 \
    }
    ANYGPU_NAMED_REDUCTION(Sum)
    ANYGPU_NAMED_REDUCTION(Min)
    ANYGPU_NAMED_REDUCTION(Max)

    // The first lane of each segment gets that segment's result.
    template <class Flag, class Combine>
    ANYGPU_INLINE T HeadSegmentedReduce(T value, Flag is_head, Combine combine) {
        return reduce_segment(flagged(is_head) >> 1, value, combine);
    }
    template <class Flag, class Combine>
    ANYGPU_INLINE T TailSegmentedReduce(T value, Flag is_tail, Combine combine) {
        return reduce_segment(flagged(is_tail), value, combine);
    }
    template <class Flag> ANYGPU_INLINE T HeadSegmentedSum(T value, Flag is_head) {
        return HeadSegmentedReduce(value, is_head, cub::Sum());
    }
    template <class Flag> ANYGPU_INLINE T TailSegmentedSum(T value, Flag is_tail) {
        return TailSegmentedReduce(value, is_tail, cub::Sum());
    }

private:
    static ANYGPU_INLINE detail::Lanes flagged(bool flag) {
        return gpu::detail::vote(Team::lanes(), flag) >> Team::first_lane();
    }

    template <class Combine>
    static ANYGPU_INLINE T reduce_segment(detail::Lanes tails, T value, Combine combine) {
        tails |= detail::Lanes(1) << (threads - 1);
        return detail::reduce_before<Team>(Team::rank() + __ffsll(tails >> Team::rank()), value,
                                           combine);
    }
};

template <class T, int x, BlockReduceAlgorithm algorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int y = 1,
          int z = 1, int unused = 0>
class BlockReduce : public detail::Collective<
                        BlockReduce<T, x, algorithm, y, z, unused>,
                        detail::Partials<T, x * y * z, detail::rakes(algorithm, x * y * z)>> {
    using Team = detail::Block<x, y, z>;
    using Group = detail::Group;
    static constexpr bool rakes = detail::rakes(algorithm, Team::threads);

public:
    using BlockReduce::Collective::Collective;

    template <class Combine> ANYGPU_INLINE T Reduce(T value, Combine combine) {
        if constexpr (rakes || Team::threads % Group::threads != 0) {
            return Reduce(value, combine, Team::threads);
        } else {
            return gather(detail::reduce_lanes<Group>(value, combine), combine, Team::threads);
        }
    }
    template <class Combine> ANYGPU_INLINE T Reduce(T value, Combine combine, int valid) {
        if (valid > Team::threads) valid = Team::threads;
        if constexpr (rakes) {
            return rake(value, combine, valid);
        } else {
            const int left = valid - int(Team::rank() / Group::threads * Group::threads);
            const int end = left < Group::threads ? left : Group::threads;
            return gather(detail::reduce_before<Group>(end, value, combine), combine, valid);
        }
    }
    template <int count, class Combine>
    ANYGPU_INLINE T Reduce(const T (&items)[count], Combine combine) {
        return Reduce(detail::total_of(items, combine), combine);
    }
    ANYGPU_NAMED_REDUCTION(Sum)
#undef ANYGPU_NAMED_REDUCTION

private:
    template <class Combine> ANYGPU_INLINE T rake(T value, Combine combine, int valid) {
        auto& cells = this->room_;
        cells.of_thread(Team::rank()) = value;
        Team::sync();
        if (Team::rank() >= Group::threads) return value;
        const int rakers = (valid + cells.length - 1) / cells.length;
        if (int(Team::rank()) < rakers) value = cells.total_of_run(Team::rank(), valid, combine);
        if (rakers == Group::threads) return detail::reduce_lanes<Group>(value, combine);
        return detail::reduce_before<Group>(rakers, value, combine);
    }

    template <class Combine> ANYGPU_INLINE T gather(T total, Combine combine, int valid) {
        T* const totals = this->room_.of_group;
        if (Group::rank() == 0) totals[Team::rank() / Group::threads] = total;
        Team::sync();
        if (Team::rank() != 0) return total;
        ANYGPU_FOR_ITEMS(group, detail::groups_in<Team> - 1) {
            if ((group + 1) * Group::threads < valid) total = combine(total, totals[group + 1]);
        }
        return total;
    }
};

}  // namespace cub

#endif

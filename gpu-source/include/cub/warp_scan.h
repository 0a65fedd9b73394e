// `cub::WarpScan`. Operands keep their order, so an operator need not commute.
#ifndef ANYGPU_CUB_WARP_SCAN_H
#define ANYGPU_CUB_WARP_SCAN_H
#include <anygpu/cub/reduce.h>

namespace cub {
namespace detail {

#ifdef ANYGPU_CUDA
// One step of a sum. The shuffle tells whether its source exists, which saves a comparison.
template <class Team, class T> ANYGPU_INLINE T add_earlier(T value, int distance) {
#define ANYGPU_ADD_EARLIER(type, letter)                                \
    asm volatile("{ .reg .pred exists; .reg .b32 sum;"                  \
                 "shfl.sync.up.b32 sum|exists, %0, %1, %2, %3;"         \
                 "@exists add" type " sum, sum, %0; mov.b32 %0, sum; }" \
                 : "+" letter(value)                                    \
                 : "r"(distance), "r"((32 - Team::width) << 8), "r"(unsigned(Team::lanes())))
    if constexpr (is_integral_v<T>) {
        ANYGPU_ADD_EARLIER(".u32", "r");
    } else {
        ANYGPU_ADD_EARLIER(".f32", "f");
    }
#undef ANYGPU_ADD_EARLIER
    return value;
}
#endif

// The values up to and including this lane's, combined.
template <class Team, class T, class Combine> ANYGPU_INLINE T scan_lanes(T value, Combine combine) {
    ANYGPU_FOR_ITEMS(step, Log2<Team::threads>::VALUE) {
#ifdef ANYGPU_CUDA
        if constexpr (is_sum<Combine, T> && anygpu_is_among<T, int, unsigned, float>) {
            value = detail::add_earlier<Team>(value, 1 << step);
            continue;
        }
#endif
        const T earlier = Team::template fetch<Shuffle::up>(value, 1 << step);
        if (Team::rank() >= 1u << step) value = combine(earlier, value);
    }
    return value;
}

// The values before this lane's, from the inclusive scan. The first lane gets nothing of use.
template <class Team, class T, class Combine>
ANYGPU_INLINE T without_own(T inclusive, [[maybe_unused]] T own, Combine) {
    if constexpr (is_integral_v<T> && !is_same_v<T, bool> && is_sum<Combine, T>) {
        return T(make_unsigned_t<T>(inclusive) - make_unsigned_t<T>(own));
    } else {
        return Team::template fetch<Shuffle::up>(inclusive, 1);
    }
}

}  // namespace detail

template <class T, int threads = gpu::warp_size, int unused = 0> class WarpScan {
    using Team = detail::Warp<threads>;

public:
    struct TempStorage : Uninitialized<NullType> {};

    ANYGPU_INLINE WarpScan(TempStorage&) {}

    ANYGPU_INLINE T Broadcast(T value, unsigned lane) {
        return Team::template fetch<detail::Shuffle::index>(value, lane);
    }

    template <class Combine>
    ANYGPU_INLINE void Scan(T value, T& inclusive, T& exclusive, Combine combine) {
        inclusive = detail::scan_lanes<Team>(value, combine);
        exclusive = detail::without_own<Team>(inclusive, value, combine);
    }
    template <class Combine>
    ANYGPU_INLINE void Scan(T value, T& inclusive, T& exclusive, T seed, Combine combine) {
        Scan(value, inclusive, exclusive, combine);
        inclusive = combine(seed, inclusive);
        exclusive = seeded(exclusive, seed, combine);
    }

    template <class Combine> ANYGPU_INLINE void InclusiveScan(T value, T& result, Combine combine) {
        result = detail::scan_lanes<Team>(value, combine);
    }
    template <class Combine>
    ANYGPU_INLINE void InclusiveScan(T value, T& result, Combine combine, T& total) {
        InclusiveScan(value, result, combine);
        total = Broadcast(result, threads - 1);
    }
    template <class Combine>
    ANYGPU_INLINE void InclusiveScan(T value, T& result, T seed, Combine combine) {
        result = combine(seed, detail::scan_lanes<Team>(value, combine));
    }
    template <class Combine>
    ANYGPU_INLINE void InclusiveScan(T value, T& result, T seed, Combine combine, T& total) {
        InclusiveScan(value, result, combine, total);
        result = combine(seed, result);
    }

    template <class Combine> ANYGPU_INLINE void ExclusiveScan(T value, T& result, Combine combine) {
        result =
            detail::without_own<Team>(detail::scan_lanes<Team>(value, combine), value, combine);
    }
    template <class Combine>
    ANYGPU_INLINE void ExclusiveScan(T value, T& result, Combine combine, T& total) {
        T inclusive = value;
        Scan(value, inclusive, result, combine);
        total = Broadcast(inclusive, threads - 1);
    }
    template <class Combine>
    ANYGPU_INLINE void ExclusiveScan(T value, T& result, T seed, Combine combine) {
        ExclusiveScan(value, result, combine);
        result = seeded(result, seed, combine);
    }
    template <class Combine>
    ANYGPU_INLINE void ExclusiveScan(T value, T& result, T seed, Combine combine, T& total) {
        ExclusiveScan(value, result, combine, total);
        result = seeded(result, seed, combine);
    }

    ANYGPU_INLINE void InclusiveSum(T value, T& result) { InclusiveScan(value, result, Sum()); }
    ANYGPU_INLINE void InclusiveSum(T value, T& result, T& total) {
        InclusiveScan(value, result, Sum(), total);
    }
    ANYGPU_INLINE void ExclusiveSum(T value, T& result) {
        ExclusiveScan(value, result, T(), Sum());
    }
    ANYGPU_INLINE void ExclusiveSum(T value, T& result, T& total) {
        ExclusiveScan(value, result, T(), Sum(), total);
    }

private:
    template <class Combine> static ANYGPU_INLINE T seeded(T exclusive, T seed, Combine combine) {
        return Team::rank() == 0 ? seed : T(combine(seed, exclusive));
    }
};

}  // namespace cub

#endif

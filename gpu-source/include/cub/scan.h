// `cub::WarpScan` and `cub::BlockScan`. Operands keep their order, so an operator need not commute.
#ifndef ANYGPU_CUB_SCAN_H
#define ANYGPU_CUB_SCAN_H
#include <anygpu/cub/reduce.h>

namespace cub {

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

namespace detail {

// The values up to and including this lane's, combined.
template <class Team, class T, class Combine> ANYGPU_INLINE T scan_lanes(T value, Combine combine) {
    ANYGPU_FOR_ITEMS(step, Log2<Team::threads>::VALUE) {
#ifdef ANYGPU_CUDA
        // The instruction also tells whether the source exists, which saves a comparison.
        if constexpr (sizeof(T) == 4 && is_arithmetic_v<T>) {
            unsigned earlier, exists;
            asm volatile(
                "{ .reg .pred p; shfl.sync.up.b32 %0|p, %2, %3, %4, %5; selp.u32 %1, 1, 0, p; }"
                : "=r"(earlier), "=r"(exists)
                : "r"(__builtin_bit_cast(unsigned, value)), "r"(1 << step),
                  "r"((32 - Team::width) << 8), "r"(unsigned(Team::lanes())));
            if (exists) value = combine(__builtin_bit_cast(T, earlier), value);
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
    if constexpr (is_integral_v<T> && !is_same_v<T, bool> && is_functor<plus, Combine, T>) {
        return T(make_unsigned_t<T>(inclusive) - make_unsigned_t<T>(own));
    } else {
        return Team::template fetch<Shuffle::up>(inclusive, 1);
    }
}

template <class T, int groups> struct ScanRoom {
    alignas(16) alignas(T) T of_group[groups];
    T seed;
};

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

// In each method, `Items` is a `T` or an array of them. A `prefix` is called by the first warp with
// the block's total, and what it gives the first thread goes before all the items.
template <class T, int x, BlockScanAlgorithm algorithm = BLOCK_SCAN_RAKING, int y = 1, int z = 1,
          int unused = 0>
class BlockScan
    : public detail::Collective<BlockScan<T, x, algorithm, y, z, unused>,
                                detail::ScanRoom<T, detail::groups_in<detail::Block<x, y, z>>>> {
    using Team = detail::Block<x, y, z>;
    using Group = detail::Group;

public:
    using BlockScan::Collective::Collective;

#define ANYGPU_ITEMS const detail::Same<Items>& input, Items& output
#define ANYGPU_SCANS(Kind, is_inclusive)                                                       \
    template <class Items, class Combine>                                                      \
    ANYGPU_INLINE void Kind##Scan(ANYGPU_ITEMS, Combine combine) {                             \
        scan<is_inclusive>(input, output, combine, NullType());                                \
    }                                                                                          \
    template <class Items, class Combine>                                                      \
    ANYGPU_INLINE void Kind##Scan(ANYGPU_ITEMS, Combine combine, T& total) {                   \
        total = scan<is_inclusive>(input, output, combine, NullType());                        \
    }                                                                                          \
    template <class Items, class Combine>                                                      \
    ANYGPU_INLINE IfOperator<Combine> Kind##Scan(ANYGPU_ITEMS, T seed, Combine combine) {      \
        scan<is_inclusive>(input, output, combine, [&](const T&) { return seed; });            \
    }                                                                                          \
    template <class Items, class Combine>                                                      \
    ANYGPU_INLINE void Kind##Scan(ANYGPU_ITEMS, T seed, Combine combine, T& total) {           \
        total = scan<is_inclusive>(input, output, combine, [&](const T&) { return seed; });    \
    }                                                                                          \
    template <class Items, class Combine, class Prefix>                                        \
    ANYGPU_INLINE IfPrefix<Prefix> Kind##Scan(ANYGPU_ITEMS, Combine combine, Prefix& prefix) { \
        scan<is_inclusive>(input, output, combine,                                             \
                           [&](const T& total) { return ask(prefix, total); });                \
    }                                                                                          \
    template <class Items, class Prefix>                                                       \
    ANYGPU_INLINE IfPrefix<Prefix> Kind##Sum(ANYGPU_ITEMS, Prefix& prefix) {                   \
        Kind##Scan(input, output, Sum(), prefix);                                              \
    }

private:
    template <class Call>
    using IfOperator = detail::enable_if_t<detail::is_invocable_v<Call&, T&, T&>>;
    template <class Call> using IfPrefix = detail::enable_if_t<detail::is_invocable_v<Call&, T&>>;

public:
    ANYGPU_SCANS(Inclusive, true)
    ANYGPU_SCANS(Exclusive, false)

    template <class Items> ANYGPU_INLINE void InclusiveSum(ANYGPU_ITEMS) {
        InclusiveScan(input, output, Sum());
    }
    template <class Items> ANYGPU_INLINE void InclusiveSum(ANYGPU_ITEMS, T& total) {
        InclusiveScan(input, output, Sum(), total);
    }
    template <class Items> ANYGPU_INLINE void ExclusiveSum(ANYGPU_ITEMS) {
        ExclusiveScan(input, output, T(), Sum());
    }
    template <class Items> ANYGPU_INLINE void ExclusiveSum(ANYGPU_ITEMS, T& total) {
        ExclusiveScan(input, output, T(), Sum(), total);
    }
#undef ANYGPU_SCANS
#undef ANYGPU_ITEMS

private:
    template <class Prefix> ANYGPU_INLINE T ask(Prefix& prefix, T total) {
        if (Team::rank() < gpu::warp_size) {
            const T seed = prefix(total);
            if (Team::rank() == 0) this->room_.seed = seed;
        }
        Team::sync();
        return this->room_.seed;
    }

    // Turns a group's scan of the threads' values into the block's, and returns the block's total.
    // An exclusive scan has nothing of use in the first lane of each group.
    template <bool is_inclusive, class Combine>
    ANYGPU_INLINE T across_groups(T& scanned, T inclusive, Combine combine) {
        T* const totals = this->room_.of_group;
        const unsigned own = Team::rank() / Group::threads;
        const bool ends_short_group =
            Team::threads % Group::threads != 0 && Team::rank() == Team::threads - 1;
        if (Group::rank() == Group::threads - 1 || ends_short_group) totals[own] = inclusive;
        Team::sync();
        T total = totals[0], earlier = total;
        ANYGPU_FOR_ITEMS(group, detail::groups_in<Team> - 1) {
            if (own == group + 1u) earlier = total;
            total = combine(total, totals[group + 1]);
        }
        if (own != 0) {
            scanned = is_inclusive || Group::rank() != 0 ? T(combine(earlier, scanned)) : earlier;
        }
        return total;
    }

    // `seed_for` takes the total, unless it is a `NullType`. Returns the total, without the seed.
    template <bool is_inclusive, class Items, class Combine, class Seed>
    ANYGPU_INLINE T scan(const Items& input, Items& output, Combine combine,
                         [[maybe_unused]] Seed seed_for) {
        static_assert(detail::is_same_v<detail::remove_extent_t<Items>, T>,
                      "the results must be of the scan's type");
        constexpr bool has_seed = !detail::is_same_v<Seed, NullType>;
        const T own = detail::total_of(input, combine);
        const T inclusive = detail::scan_lanes<Group>(own, combine);
        if constexpr (is_inclusive && !detail::is_array_v<Items>) {
            T result = inclusive;
            const T total = across_groups<true>(result, inclusive, combine);
            if constexpr (has_seed) result = combine(seed_for(total), result);
            output = result;
            return total;
        } else {
            T running = detail::without_own<Group>(inclusive, own, combine);
            const T total = across_groups<false>(running, inclusive, combine);
            if constexpr (has_seed) {
                const T seed = seed_for(total);
                running = Team::rank() == 0 ? seed : T(combine(seed, running));
            }
            ANYGPU_FOR_ITEMS(at, detail::count_of<Items>) {
                const T item = detail::item_of(input, at), before = running;
                const bool is_first = !has_seed && at == 0 && Team::rank() == 0;
                running = is_first ? item : T(combine(before, item));
                detail::item_of(output, at) = is_inclusive ? running : before;
            }
            return total;
        }
    }
};

}  // namespace cub

#endif

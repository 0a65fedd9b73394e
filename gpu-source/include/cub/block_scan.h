// `cub::BlockScan`. Operands keep their order, so an operator need not commute.
#ifndef ANYGPU_CUB_BLOCK_SCAN_H
#define ANYGPU_CUB_BLOCK_SCAN_H
#include <anygpu/cub/warp_scan.h>

namespace cub {

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

namespace detail {

template <class T, int threads, BlockScanAlgorithm algorithm> struct ScanRoom {
    static constexpr bool rakes = algorithm != BLOCK_SCAN_WARP_SCANS && threads > group_size;

    Partials<T, threads, rakes> partials;
    T for_all;
};

}  // namespace detail

// In each method, `Items` is a `T` or an array of them. A `prefix` is called by the first warp with
// the block's total, and what it gives the first thread goes before all the items.
template <class T, int x, BlockScanAlgorithm algorithm = BLOCK_SCAN_RAKING, int y = 1, int z = 1,
          int unused = 0>
class BlockScan
    : public detail::Collective<BlockScan<T, x, algorithm, y, z, unused>,
                                detail::ScanRoom<T, x * y * z, algorithm>> {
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
        total = scan<is_inclusive, true>(input, output, combine, NullType());                  \
    }                                                                                          \
    template <class Items, class Combine>                                                      \
    ANYGPU_INLINE IfOperator<Combine> Kind##Scan(ANYGPU_ITEMS, T seed, Combine combine) {      \
        scan<is_inclusive>(input, output, combine, Given{seed});                               \
    }                                                                                          \
    template <class Items, class Combine>                                                      \
    ANYGPU_INLINE void Kind##Scan(ANYGPU_ITEMS, T seed, Combine combine, T& total) {           \
        total = scan<is_inclusive, true>(input, output, combine, Given{seed});                 \
    }                                                                                          \
    template <class Items, class Combine, class Prefix>                                        \
    ANYGPU_INLINE IfPrefix<Prefix> Kind##Scan(ANYGPU_ITEMS, Combine combine, Prefix& prefix) { \
        scan<is_inclusive>(input, output, combine, &prefix);                                   \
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
    // A `Seed` is this, a pointer to a prefix, or a `NullType` if there is none.
    struct Given { T value; };
    template <class Seed> static constexpr bool exists = !detail::is_same_v<Seed, NullType>;

    // One step of a serial scan, which gives the item's result.
    template <bool is_inclusive, class Combine>
    static ANYGPU_INLINE T advance(T& running, T item, bool is_first, Combine combine) {
        const T before = running;
        running = is_first ? item : T(combine(before, item));
        return is_inclusive ? running : before;
    }

    // These two scan one value for each thread, and give the block's `total`, without the seed.
    template <bool is_inclusive, class Combine, class Seed>
    ANYGPU_INLINE T by_groups(T own, Combine combine, [[maybe_unused]] Seed seed, T& total) {
        T* const totals = this->room_.partials.of_group;
        const unsigned rank = Team::rank(), own_group = rank / Group::threads;
        const T inclusive = detail::scan_lanes<Group>(own, combine);
        T result = is_inclusive ? inclusive : detail::without_own<Group>(inclusive, own, combine);
        const bool ends_short = Team::threads % Group::threads != 0 && rank == Team::threads - 1;
        if (Group::rank() == Group::threads - 1 || ends_short) totals[own_group] = inclusive;
        Team::sync();

        T earlier = total = totals[0];
        ANYGPU_FOR_ITEMS(group, detail::groups_in<Team> - 1) {
            if (own_group == group + 1u) earlier = total;
            total = combine(total, totals[group + 1]);
        }
        if (own_group != 0) {
            result = is_inclusive || Group::rank() != 0 ? T(combine(earlier, result)) : earlier;
        }
        if constexpr (exists<Seed>) {
            T first = total;
            if constexpr (detail::is_pointer_v<Seed>) {
                if (rank < gpu::warp_size) first = (*seed)(first);
                if (rank == 0) this->room_.for_all = first;
                Team::sync();
                first = this->room_.for_all;
            } else {
                first = seed.value;
            }
            result = is_inclusive || rank != 0 ? T(combine(first, result)) : first;
        }
        return result;
    }

    template <bool is_inclusive, bool wants_total, class Combine, class Seed>
    ANYGPU_INLINE T by_raking(T own, Combine combine, [[maybe_unused]] Seed seed, T& total) {
        auto& cells = this->room_.partials;
        constexpr int rakers = detail::Rake<T, Team::threads>::rakers;
        constexpr int length = detail::Rake<T, Team::threads>::length;
        constexpr int lanes = detail::is_pointer_v<Seed> ? gpu::warp_size : Group::threads;
        const int rank = Team::rank();
        cells.of_thread(rank) = own;
        Team::sync();
        if (rank < lanes) {
            const bool has_run = rakers == lanes || rank < rakers;
            if (has_run) own = cells.total_of_run(rank, Team::threads, combine);
            const T inclusive = detail::scan_lanes<Group>(own, combine);
            T running = detail::without_own<Group>(inclusive, own, combine);
            if (wants_total && rank == rakers - 1) this->room_.for_all = inclusive;
            if constexpr (exists<Seed>) {
                T first = own;
                if constexpr (detail::is_pointer_v<Seed>) {
                    T block_total = gpu::shfl(inclusive, rakers - 1);
                    first = gpu::shfl(T((*seed)(block_total)), 0);
                } else {
                    first = seed.value;
                }
                running = rank == 0 ? first : T(combine(first, running));
            }
            // This has a long run read again, and not kept in registers.
            if (algorithm == BLOCK_SCAN_RAKING && length * sizeof(T) > 64) Group::sync();
            ANYGPU_FOR_ITEMS(at, length) {
                if (!has_run || !cells.holds(rank, at, Team::threads)) continue;
                T& cell = cells.run_of(rank)[at];
                const bool is_first = !exists<Seed> && at == 0 && rank == 0;
                cell = advance<is_inclusive>(running, cell, is_first, combine);
            }
        }
        Team::sync();
        if (wants_total) total = this->room_.for_all;
        return cells.of_thread(rank);
    }

    // Returns the block's total, if that is wanted.
    template <bool is_inclusive, bool wants_total = false, class Items, class Combine, class Seed>
    ANYGPU_INLINE T scan(const Items& input, Items& output, Combine combine, Seed seed) {
        static_assert(detail::is_same_v<detail::remove_extent_t<Items>, T>,
                      "the results must be of the scan's type");
        constexpr bool is_array = detail::is_array_v<Items>, is_final = is_inclusive && !is_array;
        T running = detail::total_of(input, combine), total = running;
        if constexpr (detail::ScanRoom<T, Team::threads, algorithm>::rakes) {
            running = by_raking<is_final, wants_total>(running, combine, seed, total);
        } else {
            running = by_groups<is_final>(running, combine, seed, total);
        }
        if constexpr (is_array) {
            ANYGPU_FOR_ITEMS(at, detail::count_of<Items>) {
                const bool is_first = !exists<Seed> && at == 0 && Team::rank() == 0;
                output[at] = advance<is_inclusive>(running, input[at], is_first, combine);
            }
        } else {
            output = running;
        }
        return total;
    }
};

}  // namespace cub

#endif

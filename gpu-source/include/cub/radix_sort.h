// `cub::BlockRadixSort`: a stable sort of a tile by its keys' bits, a digit at a time.
#ifndef ANYGPU_CUB_RADIX_SORT_H
#define ANYGPU_CUB_RADIX_SORT_H
#include <anygpu/cub/block_scan.h>
#include <anygpu/cub/exchange.h>

namespace cub {
namespace detail {

// The bits of a key, changed so that they are ordered as the keys are. Both zeros of a float are
// equal.
template <class Key> ANYGPU_INLINE auto ordered_bits(Key key) {
    static_assert(gpu::detail::CudaLimits<Key>::is_specialized,
                  "a radix sort takes numbers as keys");
    using Bits = conditional_t<sizeof(Key) == 8, unsigned long long, unsigned>;
    constexpr Bits sign = Bits(1) << (8 * sizeof(Key) - 1), all = sign | (sign - 1);
    const Bits bits = Bits(gpu::detail::bits_of(key));
    if constexpr (is_unsigned_v<Key>) {
        return bits;
    } else if constexpr (is_integral_v<Key>) {
        return bits ^ sign;
    } else {
        return bits > sign ? bits ^ all : bits | sign;
    }
}

template <class Key, class Value, int x, int y, int z, int count, int digit_bits> struct RadixRoom {
    static constexpr int threads = x * y * z;
    // A word holds the counts of two digits, which differ in their top bit. One more row makes each
    // thread's share of the scan odd, and so free of bank conflicts.
    static constexpr int rows = 1 << (digit_bits - 1), share = rows + 1;
    using Scan = BlockScan<unsigned, x, BLOCK_SCAN_WARP_SCANS, y, z>;

    union {
        unsigned counts[share * threads];
        Uninitialized<Tile<Key, threads, count>> keys;
        Uninitialized<Tile<Value, threads, count>> values;
    };
    typename Scan::TempStorage scan;
};

}  // namespace detail

template <class Key, int x, int count, class Value = NullType, int digit_bits = 4,
          bool memoize = true, BlockScanAlgorithm algorithm = BLOCK_SCAN_WARP_SCANS,
          int bank_size = 0, int y = 1, int z = 1, int unused = 0>
class BlockRadixSort
    : public detail::Collective<BlockRadixSort<Key, x, count, Value, digit_bits, memoize, algorithm,
                                               bank_size, y, z, unused>,
                                detail::RadixRoom<Key, Value, x, y, z, count, digit_bits>> {
    using Team = detail::Block<x, y, z>;
    using Room = detail::RadixRoom<Key, Value, x, y, z, count, digit_bits>;
    using Blocked = detail::Blocked<count>;
    using Striped = detail::Interleaved<Team::threads>;
    static constexpr int key_bits = 8 * sizeof(Key);
    static_assert(Team::threads * count < 1 << 16, "a radix sort takes fewer than 65,536 keys");

public:
    using BlockRadixSort::Collective::Collective;

#define ANYGPU_SORT(name, descends, Result)                                                  \
    ANYGPU_INLINE void name(Key (&keys)[count], int first_bit = 0, int end_bit = key_bits) { \
        sort_by_bits<descends, Result>(first_bit, end_bit, keys);                            \
    }                                                                                        \
    ANYGPU_INLINE void name(Key (&keys)[count], Value (&values)[count], int first_bit = 0,   \
                            int end_bit = key_bits) {                                        \
        sort_by_bits<descends, Result>(first_bit, end_bit, keys, values);                    \
    }
    ANYGPU_SORT(Sort, false, Blocked)
    ANYGPU_SORT(SortDescending, true, Blocked)
    ANYGPU_SORT(SortBlockedToStriped, false, Striped)
    ANYGPU_SORT(SortDescendingBlockedToStriped, true, Striped)
#undef ANYGPU_SORT

private:
    // Gives each key its place in the order of the `digits`.
    ANYGPU_INLINE void rank_digits(const unsigned (&digits)[count], int (&ranks)[count]) {
        unsigned* const counts = this->room_.counts;
        const unsigned own = Team::rank();
        ANYGPU_FOR_ITEMS(row, Room::share) counts[row * Team::threads + own] = 0;
        // The halves of a word are reached by shifts, since a GPU's compiler assumes strict
        // aliasing.
        unsigned *words[count], shifts[count];
        ANYGPU_FOR_ITEMS(at, count) {
            words[at] = counts + digits[at] % Room::rows * Team::threads + own;
            shifts[at] = digits[at] / Room::rows * 16;
            const unsigned before = *words[at];
            ranks[at] = before;
            *words[at] = before + (1u << shifts[at]);
        }
        Team::sync();

        unsigned share[Room::share], total;
        ANYGPU_FOR_ITEMS(at, Room::share) share[at] = counts[own * Room::share + at];
        typename Room::Scan(this->room_.scan).ExclusiveSum(share, share, total);
        // The high digits come after all the low ones.
        ANYGPU_FOR_ITEMS(at, Room::share) {
            counts[own * Room::share + at] = share[at] + (total << 16);
        }
        Team::sync();
        ANYGPU_FOR_ITEMS(at, count) ranks[at] = (ranks[at] + *words[at]) >> shifts[at] & 0xffff;
    }

    template <class Result, class Tile, class T>
    static ANYGPU_INLINE void deal(Tile& tile, T (&items)[count], const int (&ranks)[count]) {
        Team::sync();
        const auto place = [&](int at) { return ranks[at]; };
        detail::rearrange<Team>(tile.Alias(), items, items, place, Result{Team::rank()});
    }

    template <bool descends, class Result, class... Values>
    ANYGPU_INLINE void sort_by_bits(int first_bit, int end_bit, Key (&keys)[count],
                                    Values&... values) {
        for (int bit = first_bit;; bit += digit_bits) {
            const bool is_last = end_bit - bit <= digit_bits;
            const unsigned mask = (1u << (is_last ? end_bit - bit : digit_bits)) - 1;
            unsigned digits[count];
            ANYGPU_FOR_ITEMS(at, count) {
                const auto bits = detail::ordered_bits(keys[at]);
                digits[at] = unsigned((descends ? ~bits : bits) >> (bit % key_bits)) & mask;
            }
            int ranks[count];
            rank_digits(digits, ranks);
            if (is_last && !detail::is_same_v<Result, Blocked>) {
                deal<Result>(this->room_.keys, keys, ranks);
                (deal<Result>(this->room_.values, values, ranks), ...);
                return;
            }
            deal<Blocked>(this->room_.keys, keys, ranks);
            (deal<Blocked>(this->room_.values, values, ranks), ...);
            if (is_last) return;
            Team::sync();
        }
    }
};

}  // namespace cub

#endif

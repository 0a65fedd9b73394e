// `cub::BlockExchange` and `cub::WarpExchange`, which deal a tile's items to the threads anew.
#ifndef ANYGPU_CUB_EXCHANGE_H
#define ANYGPU_CUB_EXCHANGE_H
#include <anygpu/cub/teams.h>

namespace cub {

enum WarpExchangeAlgorithm { WARP_EXCHANGE_SMEM, WARP_EXCHANGE_SHUFFLE };

namespace detail {

// An arrangement gives the place in the tile of a thread's item. Each run of `lanes` threads has
// its own part of the tile, and takes turns in it. So a run of one is the blocked arrangement.
template <int lanes, int count> struct Striped {
    unsigned rank;

    ANYGPU_INLINE int operator()(int at) const {
        return rank / lanes * lanes * count + rank % lanes + at * lanes;
    }
};
template <int count> using Blocked = Striped<1, count>;

// The striped arrangement of a whole team, whose ranks need no division.
template <int threads> struct Interleaved {
    unsigned rank;

    ANYGPU_INLINE int operator()(int at) const { return rank + at * threads; }
};

template <class T, int threads, int count> struct Tile {
    // A gap after every 32 items keeps long blocked runs out of each other's banks.
    static constexpr bool has_gaps = count > 4 && PowerOfTwo<count>::VALUE;

    ANYGPU_INLINE T& operator[](unsigned place) {
        return items[has_gaps ? place + place / 32 : place];
    }

    alignas(16) alignas(T) T items[threads * count + (has_gaps ? threads * count / 32 : 0)];
};

// Writes the items by `place`, waits for `Team`, and reads by `source`.
template <class Team, class Room, class Input, class Output, int count, class Place, class Source>
ANYGPU_INLINE void rearrange(Room& tile, const Input (&input)[count], Output (&output)[count],
                             Place place, Source source) {
    ANYGPU_FOR_ITEMS(at, count) tile[place(at)] = input[at];
    Team::sync();
    ANYGPU_FOR_ITEMS(at, count) output[at] = tile[source(at)];
    // Kernels reuse a warp's storage with no barrier, which works on a GPU, whose lanes keep
    // together.
    if constexpr (Team::is_warp) Team::sync();
}

template <class Self, class Team, class T, int count>
class Exchange : public Collective<Self, Tile<T, Team::threads, count>> {
public:
    using Exchange::Collective::Collective;

// A method, and its form that works in place.
#define ANYGPU_EXCHANGE(name, From, To)                                                            \
    template <class Output>                                                                        \
    ANYGPU_INLINE void name(const T (&input)[count], Output (&output)[count]) {                    \
        detail::rearrange<Team>(this->room_, input, output, From{Team::rank()}, To{Team::rank()}); \
    }                                                                                              \
    ANYGPU_INLINE void name(T (&items)[count]) { name(items, items); }
#define ANYGPU_SCATTER(name, To, is_written)                                                       \
    template <class Output, class Rank>                                                            \
    ANYGPU_INLINE void name(const T (&input)[count], Output (&output)[count],                      \
                            const Rank (&ranks)[count]) {                                          \
        scatter(                                                                                   \
            input, output, ranks, [&]([[maybe_unused]] int at) { return is_written; },             \
            To{Team::rank()});                                                                     \
    }                                                                                              \
    template <class Rank> ANYGPU_INLINE void name(T (&items)[count], const Rank (&ranks)[count]) { \
        name(items, items, ranks);                                                                 \
    }

    ANYGPU_EXCHANGE(BlockedToStriped, Blocked<count>, Interleaved<Team::threads>)
    ANYGPU_EXCHANGE(StripedToBlocked, Interleaved<Team::threads>, Blocked<count>)
    ANYGPU_EXCHANGE(BlockedToWarpStriped, Blocked<count>, WarpStriped)
    ANYGPU_EXCHANGE(WarpStripedToBlocked, WarpStriped, Blocked<count>)
    ANYGPU_SCATTER(ScatterToBlocked, Blocked<count>, true)
    ANYGPU_SCATTER(ScatterToStriped, Interleaved<Team::threads>, true)
    ANYGPU_SCATTER(ScatterToStripedGuarded, Interleaved<Team::threads>, ranks[at] >= 0)
#undef ANYGPU_EXCHANGE
#undef ANYGPU_SCATTER

    template <class Output, class Rank, class Flag>
    ANYGPU_INLINE void ScatterToStripedFlagged(const T (&input)[count], Output (&output)[count],
                                               const Rank (&ranks)[count],
                                               const Flag (&is_valid)[count]) {
        const auto is_written = [&](int at) { return bool(is_valid[at]); };
        scatter(input, output, ranks, is_written, Interleaved<Team::threads>{Team::rank()});
    }
    template <class Rank, class Flag>
    ANYGPU_INLINE void ScatterToStripedFlagged(T (&items)[count], const Rank (&ranks)[count],
                                               const Flag (&is_valid)[count]) {
        ScatterToStripedFlagged(items, items, ranks, is_valid);
    }

private:
    // A block's last warp may be short, and its stripes are then as narrow.
    struct WarpStriped {
        unsigned rank;

        ANYGPU_INLINE int operator()(int at) const {
            const int first = rank / gpu::warp_size * gpu::warp_size, left = Team::threads - first;
            const bool is_short = Team::threads % gpu::warp_size != 0 && left < gpu::warp_size;
            return first * count + rank % gpu::warp_size + at * (is_short ? left : gpu::warp_size);
        }
    };

    template <class Output, class Rank, class Test, class Source>
    ANYGPU_INLINE void scatter(const T (&input)[count], Output (&output)[count],
                               const Rank (&ranks)[count], Test is_written, Source source) {
        ANYGPU_FOR_ITEMS(at, count) {
            if (is_written(at)) this->room_[ranks[at]] = input[at];
        }
        Team::sync();
        ANYGPU_FOR_ITEMS(at, count) output[at] = this->room_[source(at)];
    }
};

}  // namespace detail

template <class T, int x, int count, bool time_slicing = false, int y = 1, int z = 1,
          int unused = 0>
struct BlockExchange : detail::Exchange<BlockExchange<T, x, count, time_slicing, y, z, unused>,
                                        detail::Block<x, y, z>, T, count> {
    using BlockExchange::Exchange::Exchange;
};

template <class T, int count, int threads = gpu::warp_size,
          WarpExchangeAlgorithm = WARP_EXCHANGE_SMEM>
struct WarpExchange : detail::Exchange<void, detail::Warp<threads>, T, count> {
    ANYGPU_INLINE WarpExchange(typename WarpExchange::TempStorage& storage)
        : WarpExchange::Exchange(storage) {}
};

}  // namespace cub

#endif

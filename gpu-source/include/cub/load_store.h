// CUB's loads and stores of a tile, by a block, by a warp, or by each thread for itself.
#ifndef ANYGPU_CUB_LOAD_STORE_H
#define ANYGPU_CUB_LOAD_STORE_H
#include <anygpu/cub/exchange.h>

// The algorithms for a block and for a warp, which have the same numbers as `detail::Route`.
#define ANYGPU_ALGORITHMS(Name, NAME)                                            \
    enum Block##Name##Algorithm {                                                \
        BLOCK_##NAME##_DIRECT,         BLOCK_##NAME##_STRIPED,                   \
        BLOCK_##NAME##_VECTORIZE,      BLOCK_##NAME##_TRANSPOSE,                 \
        BLOCK_##NAME##_WARP_TRANSPOSE, BLOCK_##NAME##_WARP_TRANSPOSE_TIMESLICED, \
    };                                                                           \
    enum Warp##Name##Algorithm {                                                 \
        WARP_##NAME##_DIRECT,                                                    \
        WARP_##NAME##_STRIPED,                                                   \
        WARP_##NAME##_VECTORIZE,                                                 \
        WARP_##NAME##_TRANSPOSE,                                                 \
    };

namespace cub {

ANYGPU_ALGORITHMS(Load, LOAD)
ANYGPU_ALGORITHMS(Store, STORE)
#undef ANYGPU_ALGORITHMS

namespace detail {

enum class Route { direct, striped, vectors, transposed, by_warps, by_warps_in_turn };

// In these two, the optional arguments are the number of valid items in the tile, and a value for
// the others.
template <class Source, class T, int count, class Place, class... Valid>
ANYGPU_INLINE void read_items(Source source, T (&items)[count], Place place, Valid... valid) {
    ANYGPU_FOR_ITEMS(at, count) {
        if (((place(at) < int(valid)) && ...)) {
            items[at] = (source + place(0))[place(at) - place(0)];
        }
    }
}
template <class Source, class T, int count, class Place, class Valid, class Filler>
ANYGPU_INLINE void read_items(Source source, T (&items)[count], Place place, Valid valid,
                              Filler filler) {
    ANYGPU_FOR_ITEMS(at, count) items[at] = filler;
    detail::read_items(source, items, place, valid);
}

template <class Target, class T, int count, class Place, class... Valid>
ANYGPU_INLINE void write_items(Target target, const T (&items)[count], Place place,
                               Valid... valid) {
    ANYGPU_FOR_ITEMS(at, count) {
        if (((place(at) < int(valid)) && ...)) {
            (target + place(0))[place(at) - place(0)] = items[at];
        }
    }
}

// A thread's items, aligned so that the compiler moves them in vectors.
template <class T, int count> struct Run {
    static constexpr size_t bytes = sizeof(T) * count, widest = bytes & -bytes;
    alignas(widest < 16 ? widest : 16) alignas(T) T items[count];

    // Whether the tile at `address` can be moved as runs.
    template <class Address>
    static constexpr bool suits = is_same_v<Address, T*> || is_same_v<Address, const T*>;
    static ANYGPU_INLINE bool is_aligned(const T* address) {
        return uintptr_t(address) % alignof(Run) == 0;
    }
};

template <class Source, class T, int count>
ANYGPU_INLINE void read_vectors(unsigned rank, Source source, T (&items)[count]) {
    if constexpr (Run<T, count>::template suits<Source>) {
        if (Run<T, count>::is_aligned(source)) {
            const Run<T, count> run = reinterpret_cast<const Run<T, count>*>(source)[rank];
            ANYGPU_FOR_ITEMS(at, count) items[at] = run.items[at];
            return;
        }
    }
    detail::read_items(source, items, Blocked<count>{rank});
}

template <class Target, class T, int count>
ANYGPU_INLINE void write_vectors(unsigned rank, Target target, const T (&items)[count]) {
    if constexpr (Run<T, count>::template suits<Target>) {
        if (Run<T, count>::is_aligned(target)) {
            Run<T, count> run;
            ANYGPU_FOR_ITEMS(at, count) run.items[at] = items[at];
            reinterpret_cast<Run<T, count>*>(target)[rank] = run;
            return;
        }
    }
    detail::write_items(target, items, Blocked<count>{rank});
}

template <class Self, class Team, class T, int count, Route route>
class Mover : public Collective<Self, conditional_t<(route >= Route::transposed),
                                                    Tile<T, Team::threads, count>, NullType>> {
    static constexpr bool is_by_warps = route >= Route::by_warps && Team::threads % group_size == 0;
    using Waiters = conditional_t<is_by_warps, Group, Team>;
    // Where a thread's items lie in memory.
    using Place = conditional_t<route == Route::direct || route == Route::vectors, Blocked<count>,
                                conditional_t<is_by_warps, Striped<group_size, count>,
                                              Interleaved<Team::threads>>>;

public:
    using Mover::Collective::Collective;

protected:
    template <class Source, class... Guard>
    ANYGPU_INLINE void read_tile(Source source, T (&items)[count], Guard... guard) {
        const unsigned rank = Team::rank();
        if constexpr (route == Route::vectors && sizeof...(Guard) == 0) {
            detail::read_vectors(rank, source, items);
        } else {
            detail::read_items(source, items, Place{rank}, guard...);
        }
        if constexpr (route >= Route::transposed) {
            detail::rearrange<Waiters>(this->room_, items, items, Place{rank},
                                       Blocked<count>{rank});
        }
    }

    template <class Target, class... Valid>
    ANYGPU_INLINE void write_tile(Target target, T (&items)[count], Valid... valid) {
        const unsigned rank = Team::rank();
        if constexpr (route >= Route::transposed) {
            detail::rearrange<Waiters>(this->room_, items, items, Blocked<count>{rank},
                                       Place{rank});
        }
        if constexpr (route == Route::vectors && sizeof...(Valid) == 0) {
            detail::write_vectors(rank, target, items);
        } else {
            detail::write_items(target, items, Place{rank}, valid...);
        }
    }
};

}  // namespace detail

#define ANYGPU_MOVERS(Name, NAME, move_tile, move_items, move_vectors)                             \
    template <class T, int x, int count, Block##Name##Algorithm algorithm = BLOCK_##NAME##_DIRECT, \
              int y = 1, int z = 1, int unused = 0>                                                \
    struct Block##Name                                                                             \
        : detail::Mover<Block##Name<T, x, count, algorithm, y, z, unused>, detail::Block<x, y, z>, \
                        T, count, detail::Route(algorithm)> {                                      \
        using Block##Name::Mover::Mover;                                                           \
        template <class Address, class... Guard>                                                   \
        ANYGPU_INLINE void Name(Address tile, T (&items)[count], Guard... guard) {                 \
            this->move_tile(tile, items, guard...);                                                \
        }                                                                                          \
    };                                                                                             \
    template <class T, int count, Warp##Name##Algorithm algorithm = WARP_##NAME##_DIRECT,          \
              int threads = gpu::warp_size, int unused = 0>                                        \
    struct Warp##Name                                                                              \
        : detail::Mover<void, detail::Warp<threads>, T, count, detail::Route(algorithm)> {         \
        using Warp##Name::Mover::Mover;                                                            \
        template <class Address, class... Guard>                                                   \
        ANYGPU_INLINE void Name(Address tile, T (&items)[count], Guard... guard) {                 \
            this->move_tile(tile, items, guard...);                                                \
        }                                                                                          \
    };                                                                                             \
    template <class T, int count, class Address, class... Guard>                                   \
    ANYGPU_INLINE void Name##DirectBlocked(unsigned rank, Address tile, T (&items)[count],         \
                                           Guard... guard) {                                       \
        detail::move_items(tile, items, detail::Blocked<count>{rank}, guard...);                   \
    }                                                                                              \
    template <int threads, class T, int count, class Address, class... Guard>                      \
    ANYGPU_INLINE void Name##DirectStriped(unsigned rank, Address tile, T (&items)[count],         \
                                           Guard... guard) {                                       \
        detail::move_items(tile, items, detail::Interleaved<threads>{rank}, guard...);             \
    }                                                                                              \
    template <class T, int count, class Address, class... Guard>                                   \
    ANYGPU_INLINE void Name##DirectWarpStriped(unsigned rank, Address tile, T (&items)[count],     \
                                               Guard... guard) {                                   \
        detail::move_items(tile, items, detail::Striped<gpu::warp_size, count>{rank}, guard...);   \
    }                                                                                              \
    template <class T, int count, class Address>                                                   \
    ANYGPU_INLINE void Name##DirectBlockedVectorized(unsigned rank, Address tile,                  \
                                                     T (&items)[count]) {                          \
        detail::move_vectors(rank, tile, items);                                                   \
    }
ANYGPU_MOVERS(Load, LOAD, read_tile, read_items, read_vectors)
ANYGPU_MOVERS(Store, STORE, write_tile, write_items, write_vectors)
#undef ANYGPU_MOVERS

}  // namespace cub

#endif

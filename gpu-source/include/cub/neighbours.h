// CUB's block collectives that give each item of a blocked tile its neighbour:
// `BlockDiscontinuity`, `BlockAdjacentDifference` and `BlockShuffle`.
#ifndef ANYGPU_CUB_NEIGHBOURS_H
#define ANYGPU_CUB_NEIGHBOURS_H
#include <anygpu/cub/teams.h>

namespace cub {
namespace detail {

template <class T, int threads> struct Edges { T firsts[threads], lasts[threads]; };

// In the functions that visit items, `beyond` is the item next to the tile, if there is one. The
// visitor gets an item's number in its thread, and its neighbour.
template <class Self, class Team, class T>
class Neighbours : public Collective<Self, Edges<T, Team::threads>> {
public:
    using Neighbours::Collective::Collective;

protected:
    template <int count> ANYGPU_INLINE void show_edges(const T (&items)[count]) {
        this->room_.firsts[Team::rank()] = items[0];
        this->room_.lasts[Team::rank()] = items[count - 1];
        Team::sync();
    }

    // It goes backwards, so that the visitor may overwrite the item.
    template <int count, class Visit, class... Beyond>
    ANYGPU_INLINE void with_left(const T (&items)[count], Visit visit, const Beyond&... beyond) {
        ANYGPU_FOR_ITEMS(step, count - 1) visit(count - 1 - step, items[count - 2 - step]);
        if (Team::rank() != 0) {
            visit(0, this->room_.lasts[Team::rank() - 1]);
        } else {
            (visit(0, T(beyond)), ...);
        }
    }

    template <int count, class Visit, class... Beyond>
    ANYGPU_INLINE void with_right(const T (&items)[count], Visit visit, const Beyond&... beyond) {
        ANYGPU_FOR_ITEMS(at, count - 1) visit(at, items[at + 1]);
        if (Team::rank() != Team::threads - 1) {
            visit(count - 1, this->room_.firsts[Team::rank() + 1]);
        } else {
            (visit(count - 1, T(beyond)), ...);
        }
    }
};

}  // namespace detail

template <class T, int x, int y = 1, int z = 1, int unused = 0>
class BlockDiscontinuity
    : public detail::Neighbours<BlockDiscontinuity<T, x, y, z, unused>, detail::Block<x, y, z>, T> {
    using Team = detail::Block<x, y, z>;

public:
    using BlockDiscontinuity::Neighbours::Neighbours;

    template <int count, class Flag, class Test, class... Before>
    ANYGPU_INLINE void FlagHeads(Flag (&heads)[count], const T (&items)[count], Test differs,
                                 Before... before) {
        this->show_edges(items);
        mark_heads(heads, items, differs, before...);
    }
    template <int count, class Flag, class Test, class... After>
    ANYGPU_INLINE void FlagTails(Flag (&tails)[count], const T (&items)[count], Test differs,
                                 After... after) {
        this->show_edges(items);
        mark_tails(tails, items, differs, after...);
    }

    template <int count, class Flag, class Test>
    ANYGPU_INLINE void FlagHeadsAndTails(Flag (&heads)[count], Flag (&tails)[count],
                                         const T (&items)[count], Test differs) {
        FlagHeads(heads, items, differs);
        mark_tails(tails, items, differs);
    }
    template <int count, class Flag, class Test>
    ANYGPU_INLINE void FlagHeadsAndTails(Flag (&heads)[count], Flag (&tails)[count], T after,
                                         const T (&items)[count], Test differs) {
        FlagHeads(heads, items, differs);
        mark_tails(tails, items, differs, after);
    }
    template <int count, class Flag, class Test>
    ANYGPU_INLINE void FlagHeadsAndTails(Flag (&heads)[count], T before, Flag (&tails)[count],
                                         const T (&items)[count], Test differs) {
        FlagHeads(heads, items, differs, before);
        mark_tails(tails, items, differs);
    }
    template <int count, class Flag, class Test>
    ANYGPU_INLINE void FlagHeadsAndTails(Flag (&heads)[count], T before, Flag (&tails)[count],
                                         T after, const T (&items)[count], Test differs) {
        FlagHeads(heads, items, differs, before);
        mark_tails(tails, items, differs, after);
    }

private:
    // A test may also take the place of the second item in the tile.
    template <class Test>
    static ANYGPU_INLINE bool apply(Test& differs, const T& left, const T& right,
                                    [[maybe_unused]] int place) {
        if constexpr (detail::is_invocable_v<Test&, const T&, const T&, int>) {
            return differs(left, right, place);
        } else {
            return differs(left, right);
        }
    }

    template <int count, class Flag, class Test, class... Before>
    ANYGPU_INLINE void mark_heads(Flag (&heads)[count], const T (&items)[count], Test& differs,
                                  Before... before) {
        const auto mark = [&](int at, const T& left) {
            heads[at] = apply(differs, left, items[at], Team::rank() * count + at);
        };
        this->with_left(items, mark, before...);
        if (sizeof...(Before) == 0 && Team::rank() == 0) heads[0] = 1;
    }

    template <int count, class Flag, class Test, class... After>
    ANYGPU_INLINE void mark_tails(Flag (&tails)[count], const T (&items)[count], Test& differs,
                                  After... after) {
        const auto mark = [&](int at, const T& right) {
            tails[at] = apply(differs, items[at], right, Team::rank() * count + at + 1);
        };
        this->with_right(items, mark, after...);
        if (sizeof...(After) == 0 && Team::rank() == Team::threads - 1) tails[count - 1] = 1;
    }
};

// An item that has no valid neighbour, or is not valid itself, is copied.
template <class T, int x, int y = 1, int z = 1, int unused = 0>
class BlockAdjacentDifference
    : public detail::Neighbours<BlockAdjacentDifference<T, x, y, z, unused>, detail::Block<x, y, z>,
                                T> {
    using Team = detail::Block<x, y, z>;

public:
    using BlockAdjacentDifference::Neighbours::Neighbours;

    template <int count, class Output, class Subtract, class... Before>
    ANYGPU_INLINE void SubtractLeft(const T (&input)[count], Output (&output)[count],
                                    Subtract subtract, Before... before) {
        SubtractLeftPartialTile(input, output, subtract, INT_MAX, before...);
    }
    template <int count, class Output, class Subtract, class... Before>
    ANYGPU_INLINE void SubtractLeftPartialTile(const T (&input)[count], Output (&output)[count],
                                               Subtract subtract, int valid, Before... before) {
        this->show_edges(input);
        this->with_left(input, differences(input, output, subtract, valid), before...);
        if (sizeof...(Before) == 0 && Team::rank() == 0) output[0] = input[0];
    }

    template <int count, class Output, class Subtract, class... After>
    ANYGPU_INLINE void SubtractRight(const T (&input)[count], Output (&output)[count],
                                     Subtract subtract, After... after) {
        subtract_right(input, output, subtract, INT_MAX, after...);
    }
    template <int count, class Output, class Subtract>
    ANYGPU_INLINE void SubtractRightPartialTile(const T (&input)[count], Output (&output)[count],
                                                Subtract subtract, int valid) {
        subtract_right(input, output, subtract, valid - 1);
    }

private:
    template <int count, class Output, class Subtract>
    static ANYGPU_INLINE auto differences(const T (&input)[count], Output (&output)[count],
                                          Subtract& subtract, int end) {
        return [&input, &output, &subtract, end](int at, const T& other) {
            if (end == INT_MAX || int(Team::rank()) * count + at < end) {
                output[at] = subtract(input[at], other);
            } else {
                output[at] = input[at];
            }
        };
    }

    template <int count, class Output, class Subtract, class... After>
    ANYGPU_INLINE void subtract_right(const T (&input)[count], Output (&output)[count],
                                      Subtract& subtract, int end, After... after) {
        this->show_edges(input);
        this->with_right(input, differences(input, output, subtract, end), after...);
        if (sizeof...(After) == 0 && Team::rank() == Team::threads - 1) {
            output[count - 1] = input[count - 1];
        }
    }
};

// An output that has no source keeps its value.
template <class T, int x, int y = 1, int z = 1, int unused = 0>
class BlockShuffle
    : public detail::Neighbours<BlockShuffle<T, x, y, z, unused>, detail::Block<x, y, z>, T> {
    using Team = detail::Block<x, y, z>;

public:
    using BlockShuffle::Neighbours::Neighbours;

    ANYGPU_INLINE void Offset(T input, T& output, int distance = 1) {
        this->room_.firsts[Team::rank()] = input;
        Team::sync();
        const unsigned source = Team::rank() + distance;
        if (source < Team::threads) output = this->room_.firsts[source];
    }
    ANYGPU_INLINE void Rotate(T input, T& output, unsigned distance = 1) {
        Offset(input, output, (Team::rank() + distance) % Team::threads - Team::rank());
    }

    template <int count> ANYGPU_INLINE void Up(const T (&input)[count], T (&output)[count]) {
        this->show_edges(input);
        this->with_left(input, [&](int at, const T& left) { output[at] = left; });
    }
    template <int count>
    ANYGPU_INLINE void Up(const T (&input)[count], T (&output)[count], T& last) {
        Up(input, output);
        last = this->room_.lasts[Team::threads - 1];
    }
    template <int count> ANYGPU_INLINE void Down(const T (&input)[count], T (&output)[count]) {
        this->show_edges(input);
        this->with_right(input, [&](int at, const T& right) { output[at] = right; });
    }
    template <int count>
    ANYGPU_INLINE void Down(const T (&input)[count], T (&output)[count], T& first) {
        Down(input, output);
        first = this->room_.firsts[0];
    }
};

}  // namespace cub

#endif

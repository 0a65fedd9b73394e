// `cub::BlockMergeSort` and `cub::WarpMergeSort`: a stable sort of a tile by a comparison.
#ifndef ANYGPU_CUB_MERGE_SORT_H
#define ANYGPU_CUB_MERGE_SORT_H
#include <anygpu/cub/teams.h>

namespace cub {
namespace detail {

// A merge looks at one key past the end of a run.
template <class Key, class Value, int size> union MergeRoom {
    Uninitialized<Key[size + 1]> keys;
    Uninitialized<Value[size]> values;
};

template <class Self, class Team, class Key, class Value, int count>
class MergeSort : public Collective<Self, MergeRoom<Key, Value, Team::threads * count>> {
    static constexpr int size = Team::threads * count;

public:
    using MergeSort::Collective::Collective;

#define ANYGPU_SORTS(name)                                                                       \
    template <class Less> ANYGPU_INLINE void name(Key (&keys)[count], Less is_less) {            \
        sort_first(size, is_less, keys);                                                         \
    }                                                                                            \
    template <class Less>                                                                        \
    ANYGPU_INLINE void name(Key (&keys)[count], Value (&values)[count], Less is_less) {          \
        sort_first(size, is_less, keys, values);                                                 \
    }                                                                                            \
    template <class Less>                                                                        \
    ANYGPU_INLINE void name(Key (&keys)[count], Less is_less, int valid, Key filler) {           \
        sort_first(valid < size ? valid : size, is_less, keys);                                  \
        fill_from(valid, keys, filler);                                                          \
    }                                                                                            \
    template <class Less>                                                                        \
    ANYGPU_INLINE void name(Key (&keys)[count], Value (&values)[count], Less is_less, int valid, \
                            Key filler) {                                                        \
        sort_first(valid < size ? valid : size, is_less, keys, values);                          \
        fill_from(valid, keys, filler);                                                          \
    }
    ANYGPU_SORTS(Sort)
    ANYGPU_SORTS(StableSort)
#undef ANYGPU_SORTS

private:
    static ANYGPU_INLINE int first_place() { return Team::rank() * count; }

    static ANYGPU_INLINE void fill_from(int valid, Key (&keys)[count], const Key& filler) {
        ANYGPU_FOR_ITEMS(at, count) {
            if (first_place() + at >= valid) keys[at] = filler;
        }
    }

    // Swaps of neighbours alone keep equal keys in order, and index the registers by constants.
    template <class Less, class... Values>
    static ANYGPU_INLINE void sort_own(int valid, Less is_less, Key (&keys)[count],
                                       Values&... values) {
        ANYGPU_FOR_ITEMS(round, count) {
            ANYGPU_FOR_ITEMS(at, count - 1) {
                if (at % 2 == round % 2 && at + 1 < valid && is_less(keys[at + 1], keys[at])) {
                    detail::swap(keys[at], keys[at + 1]);
                    (detail::swap(values[at], values[at + 1]), ...);
                }
            }
        }
    }

    // Takes this thread's keys from the merge of two neighbouring runs, each of `owners` threads,
    // and notes where each key was.
    template <class Less>
    ANYGPU_INLINE void merge_runs(unsigned owners, int valid, Less is_less, Key (&keys)[count],
                                  int (&sources)[count]) {
        const Key* const tile = this->room_.keys.Alias();
        const int run = owners * count,
                  start = detail::min(int(Team::rank() & ~(2 * owners - 1)) * count, valid);
        const int middle = detail::min(start + run, valid), end = detail::min(middle + run, valid);
        const int earlier = detail::min(first_place(), valid) - start;

        // Finds how many of the earlier keys come from the left run.
        int low = detail::max(earlier - (end - middle), 0),
            high = detail::min(earlier, middle - start);
        while (low < high) {
            const int taken = (low + high) / 2;
            if (is_less(tile[middle + earlier - 1 - taken], tile[start + taken])) {
                high = taken;
            } else {
                low = taken + 1;
            }
        }

        int left = start + low, right = middle + earlier - low;
        Key left_key = tile[left], right_key = tile[right];
        ANYGPU_FOR_ITEMS(at, count) {
            sources[at] = first_place() + at;
            if (valid != size && sources[at] >= valid) continue;
            if (right < end && (left >= middle || is_less(right_key, left_key))) {
                keys[at] = right_key;
                sources[at] = right;
                right_key = tile[++right];
            } else {
                keys[at] = left_key;
                sources[at] = left;
                left_key = tile[++left];
            }
        }
    }

    template <class T> static ANYGPU_INLINE void publish(T* tile, const T (&items)[count]) {
        Team::sync();
        ANYGPU_FOR_ITEMS(at, count) tile[first_place() + at] = items[at];
        Team::sync();
    }

    ANYGPU_INLINE void follow(const int (&sources)[count], Value (&values)[count]) {
        publish(this->room_.values.Alias(), values);
        ANYGPU_FOR_ITEMS(at, count) values[at] = this->room_.values.Alias()[sources[at]];
    }

    template <class Less, class... Values>
    ANYGPU_INLINE void sort_first(int valid, Less is_less, Key (&keys)[count], Values&... values) {
        sort_own(valid == size ? count : valid - first_place(), is_less, keys, values...);
#pragma unroll 1
        for (unsigned owners = 1; owners < Team::threads; owners *= 2) {
            int sources[count];
            publish(this->room_.keys.Alias(), keys);
            merge_runs(owners, valid, is_less, keys, sources);
            (follow(sources, values), ...);
        }
    }
};

}  // namespace detail

template <class Key, int x, int count, class Value = NullType, int y = 1, int z = 1>
struct BlockMergeSort : detail::MergeSort<BlockMergeSort<Key, x, count, Value, y, z>,
                                          detail::Block<x, y, z>, Key, Value, count> {
    using BlockMergeSort::MergeSort::MergeSort;
};

template <class Key, int count, int threads = gpu::warp_size, class Value = NullType,
          int unused = 0>
struct WarpMergeSort : detail::MergeSort<void, detail::Warp<threads>, Key, Value, count> {
    ANYGPU_INLINE WarpMergeSort(typename WarpMergeSort::TempStorage& storage)
        : WarpMergeSort::MergeSort(storage) {}
};

}  // namespace cub

#endif

// Matrix fragments and their functions, on tensor cores where the target has them for a shape.
#ifndef ANYGPU_MMA_FRAGMENTS_H
#define ANYGPU_MMA_FRAGMENTS_H
#include <anygpu/mma/tensor_cores.h>
#include <anygpu/std/limits.h>

namespace gpu {
namespace mma {

template <class Use, int m, int n, int k, class T, class Layout, int lanes>
struct alignas(8) Fragment {
    using Shape = Spread<Use, m, n, k, T, lanes>;
    using element_type = T;
    using storage_element_type = Stored<T>;

    // A factor of halves always has 16 items in CUDA. They repeat if it needs fewer.
    static constexpr bool repeats =
        lanes == 32 && k == 16 && m * n == 256 && !Shape::is_sum && is_same_v<T, __half>;
    enum { num_elements = repeats ? 16 : Shape::count, num_storage_elements = num_elements };

    Stored<T> x[num_elements];

    constexpr Stored<T>& operator[](int at) { return x[at]; }
    constexpr const Stored<T>& operator[](int at) const { return x[at]; }
    static constexpr unsigned size() { return num_elements; }
};

#define ANYGPU_ANY_SHAPE int m, int n, int k, class T, class Layout, int lanes
#define ANYGPU_FRAGMENT(Use) Fragment<Use, m, n, k, T, Layout, lanes>

template <class Layout>
constexpr layout_t order_of = is_same_v<Layout, row_major> ? mem_row_major : mem_col_major;

template <class Use, ANYGPU_ANY_SHAPE>
ANYGPU_INLINE void fill_fragment(ANYGPU_FRAGMENT(Use)& fragment, detail::Same<Stored<T>> value) {
#pragma unroll
    for (int at = 0; at < fragment.num_elements; ++at) fragment.x[at] = value;
}

template <class Use, ANYGPU_ANY_SHAPE>
ANYGPU_INLINE void load_matrix_sync(ANYGPU_FRAGMENT(Use)& fragment,
                                    const detail::Same<Stored<T>>* tile, unsigned stride,
                                    layout_t order) {
    using Hardware = Transfer<Use, m, n, k, T>;
    if constexpr (!Hardware::exists) {
        using Shape = Spread<Use, m, n, k, T, lanes>;
        meet<lanes>();
        Shape::each(stride, order == mem_row_major,
                    [&](int at, size_t offset) { fragment.x[at] = tile[offset]; });
        meet<lanes>();
#pragma unroll
        for (int at = Shape::count; at < fragment.num_elements; ++at) {
            fragment.x[at] = fragment.x[at - Shape::count];
        }
    } else if (order == mem_row_major) {
        Hardware::template read<mem_row_major>(&fragment, tile, stride);
    } else {
        Hardware::template read<mem_col_major>(&fragment, tile, stride);
    }
}
template <class Use, ANYGPU_ANY_SHAPE>
ANYGPU_INLINE void load_matrix_sync(ANYGPU_FRAGMENT(Use)& fragment,
                                    const detail::Same<Stored<T>>* tile, unsigned stride) {
    static_assert(!is_void_v<Layout>,
                  "a fragment with no layout needs `mem_row_major` or `mem_col_major`");
    mma::load_matrix_sync(fragment, tile, stride, order_of<Layout>);
}

template <ANYGPU_ANY_SHAPE>
ANYGPU_INLINE void store_matrix_sync(detail::Same<T>* tile,
                                     const ANYGPU_FRAGMENT(accumulator)& fragment, unsigned stride,
                                     layout_t order) {
    using Hardware = Transfer<accumulator, m, n, k, T>;
    if constexpr (!Hardware::exists) {
        const auto store = [&](int at, size_t offset) { tile[offset] = fragment.x[at]; };
        meet<lanes>();
        Spread<accumulator, m, n, k, T, lanes>::each(stride, order == mem_row_major, store);
        meet<lanes>();
    } else if (order == mem_row_major) {
        Hardware::template write<mem_row_major>(tile, &fragment, stride);
    } else {
        Hardware::template write<mem_col_major>(tile, &fragment, stride);
    }
}
template <ANYGPU_ANY_SHAPE>
ANYGPU_INLINE void store_matrix_sync(detail::Same<T>* tile,
                                     const ANYGPU_FRAGMENT(accumulator)& fragment,
                                     unsigned stride) {
    static_assert(!is_void_v<Layout>,
                  "a fragment with no layout needs `mem_row_major` or `mem_col_major`");
    mma::store_matrix_sync(tile, fragment, stride, order_of<Layout>);
}

// A sum as the accumulator holds it. Saturation makes it finite, and a NaN zero.
template <class New, class Sum> ANYGPU_INLINE New narrowed(Sum sum, bool saturates) {
    if constexpr (is_integral_v<Sum>) {
        return New(saturates && sum > INT_MAX   ? INT_MAX
                   : saturates && sum < INT_MIN ? INT_MIN
                                                : sum);
    } else {
        const Sum most = is_same_v<New, __half> ? 65504 : detail::Limits<Sum>::max();
        if (saturates) sum = sum != sum ? 0 : sum > most ? most : sum < -most ? -most : sum;
        if constexpr (is_same_v<New, __half>) {
            return __float2half(sum);
        } else {
            return New(sum);
        }
    }
}

template <int m, int n, int k, int lanes, class T, class Old, class New, class LayoutA,
          class LayoutB, class OldLayout, class NewLayout>
ANYGPU_INLINE void mma_sync(Fragment<accumulator, m, n, k, New, NewLayout, lanes>& d,
                            const Fragment<matrix_a, m, n, k, T, LayoutA, lanes>& a,
                            const Fragment<matrix_b, m, n, k, T, LayoutB, lanes>& b,
                            const Fragment<accumulator, m, n, k, Old, OldLayout, lanes>& c,
                            bool saturates = false) {
    if constexpr (Transfer<matrix_a, m, n, k, T>::exists) {
        using Hardware = Product<m, n, k, T, Old, New>;
        constexpr int orders = 2 * order_of<LayoutA> + order_of<LayoutB>;
        if constexpr (is_integral_v<T>) {
            if (saturates) return Hardware::template compute<orders, true>(&d, &a, &b, &c);
        }
        Hardware::template compute<orders, false>(&d, &a, &b, &c);
        if constexpr (!is_integral_v<T> && !is_same_v<T, double>) {
#pragma unroll
            for (int at = 0; saturates && at < d.num_elements; ++at) {
                d.x[at] = narrowed<New>(widened<float, New>(d.x[at]), true);
            }
        }
    } else {
        // The hardware lays an accumulator out in its own way, which only it can multiply into.
        static_assert(!Transfer<accumulator, m, n, k, Old>::exists &&
                          !Transfer<accumulator, m, n, k, New>::exists,
                      "this GPU's tensor cores do not take these factors in this shape");
        using Sum = conditional_t<is_integral_v<T>, int,
                                  conditional_t<is_same_v<T, double>, double, float>>;
        Sum sums[Spread<accumulator, m, n, k, New, lanes>::count] = {};
        mma::multiply<m, n, k, T, lanes>(sums, a.x, b.x);
        using Wide = conditional_t<is_integral_v<T>, long long, Sum>;
#pragma unroll
        for (int at = 0; at < d.num_elements; ++at) {
            d.x[at] = narrowed<New>(widened<Wide, Old>(c.x[at]) + sums[at], saturates);
        }
    }
}

#undef ANYGPU_ANY_SHAPE
#undef ANYGPU_FRAGMENT

// The names that each vendor's namespace has.
namespace of_both_vendors {
using mma::accumulator, mma::matrix_a, mma::matrix_b, mma::col_major, mma::row_major;
using mma::fill_fragment, mma::load_matrix_sync, mma::mma_sync, mma::store_matrix_sync;
using mma::layout_t, mma::mem_col_major, mma::mem_row_major;
}  // namespace of_both_vendors

}  // namespace mma
}  // namespace gpu

#endif

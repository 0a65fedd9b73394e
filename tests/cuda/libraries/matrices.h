// Checks D = A B + C for one kind of fragment. The items are small and whole, so all sums are
// exact.
#include "check.h"

__device__ APART int item_of(int matrix, int row, int column) {
    return int(noise((matrix * 64 + row) * 64 + column) % 7);
}

template <class Layout> constexpr bool is_by_rows = false;
template <> constexpr bool is_by_rows<library::row_major> = true;

// Each `lanes` threads work on a product of their own. `Stored` is how a `T` lies in memory.
template <int lanes, int m, int n, int k, class T, class Sum, class LayoutA, class LayoutB,
          class Stored = T>
__device__ void check_product(uint64_t* words, unsigned* scratch) {
    constexpr int stride = 32, area = stride * 32;
    const int team = RANK / lanes, lane = RANK % lanes;
    __shared__ __align__(32) unsigned char factors[2][area * sizeof(Stored)];
    Stored* const a_items = reinterpret_cast<Stored*>(factors[0]);
    Stored* const b_items = reinterpret_cast<Stored*>(factors[1]);
    Sum* const sums = reinterpret_cast<Sum*>(scratch) + team * area;
    for (int place = RANK; place < area; place += threads) {
        const int line = place / stride, along = place % stride;
        a_items[place] =
            Stored(float(is_by_rows<LayoutA> ? item_of(0, line, along) : item_of(0, along, line)));
        b_items[place] =
            Stored(float(is_by_rows<LayoutB> ? item_of(1, line, along) : item_of(1, along, line)));
    }
    for (int place = lane; place < area; place += lanes) {
        sums[place] = Sum(float(item_of(2 + team, place % stride, place / stride)));
    }
    __syncthreads();

    library::fragment<library::matrix_a, m, n, k, T, LayoutA> a;
    library::fragment<library::matrix_b, m, n, k, T, LayoutB> b;
    library::fragment<library::accumulator, m, n, k, Sum> c, d;
    library::load_matrix_sync(a, a_items, stride);
    library::load_matrix_sync(b, b_items, stride);
    library::load_matrix_sync(c, sums, stride, library::mem_col_major);
    library::fill_fragment(d, Sum(3.0f));
    library::mma_sync(d, a, b, d);
    for (int at = 0; at < d.num_elements; ++at) d.x[at] = Sum(float(d.x[at]) + 2 * float(c.x[at]));
    __syncthreads();
    library::store_matrix_sync(sums, d, stride, library::mem_row_major);
    __syncthreads();

    for (int place = lane; place < m * n; place += lanes) {
        const int row = place / n, column = place % n;
        int expected = 3 + 2 * item_of(2 + team, row, column);
        for (int at = 0; at < k; ++at) expected += item_of(0, row, at) * item_of(1, at, column);
        CHECK(float(sums[row * stride + column]) == expected);
    }
    __syncthreads();
}

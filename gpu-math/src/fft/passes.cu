// The passes around a vendor's FFT, which scale, pack and unpack. REAL is float or double.
// check: -DREAL=float
#include <anygpu/grid.h>

using Real = REAL;

struct alignas(2 * sizeof(Real)) Pair {
    Real re, im;
};

template <class Item>
using Cells = gpu::Grid<Item, 4>;

struct Place {
    size_t at[4];
};

__device__ Real scaled(Real value, Real factor) { return value * factor; }

__device__ Pair scaled(Pair value, Real factor) { return {value.re * factor, value.im * factor}; }

template <class Item>
__device__ Item& cell(Cells<Item> cells, Place place) {
    return cells(place.at[0], place.at[1], place.at[2], place.at[3]);
}

template <class Item>
__device__ size_t rows_of(Cells<Item> cells) {
    return cells.extent(0) * cells.extent(1) * cells.extent(2);
}

template <class Item>
__device__ Place place_in(Cells<Item> cells, size_t row, size_t column) {
    const size_t plane = row / cells.extent(2);
    return {{plane / cells.extent(1), plane % cells.extent(1), row % cells.extent(2), column}};
}

// A thread has one cell.
template <class Item>
__device__ void copy(Cells<Item> to, Cells<const Item> from, Real factor) {
    const size_t row = gpu::index() / to.extent(3);
    if (row >= rows_of(to)) return;
    const Place place = place_in(to, row, gpu::index() % to.extent(3));
    cell(to, place) = scaled(cell(from, place), factor);
}

__global__ void copy_reals(Cells<Real> to, Cells<const Real> from, Real factor) {
    copy(to, from, factor);
}

__global__ void copy_pairs(Cells<Pair> to, Cells<const Pair> from, Real factor) {
    copy(to, from, factor);
}

// As `copy_pairs`, for cells that lie together, and which may be the same on both sides. A thread
// has 32 bytes, and loads them all before it stores any, which is what fills the memory's bandwidth.
__global__ void copy_dense(Cells<Pair> to, Cells<const Pair> from, Real factor) {
    constexpr int each = 32 / sizeof(Pair);
    const size_t count = rows_of(to) * to.extent(3);
    // The library works from the start to the end. Going the other way, this finds in the cache what
    // the library wrote last, and leaves there what it reads first.
    const size_t first = size_t(gridDim.x - 1 - blockIdx.x) * blockDim.x * each + threadIdx.x;
    Pair values[each] = {};
#pragma unroll
    for (int turn = 0; turn < each; ++turn) {
        const size_t item = first + turn * blockDim.x;
        if (item < count) values[turn] = from.data()[item];
    }
#pragma unroll
    for (int turn = 0; turn < each; ++turn) {
        const size_t item = first + turn * blockDim.x;
        if (item < count) to.data()[item] = scaled(values[turn], factor);
    }
}

// In the spectrum of a real signal, the first column is the conjugate of its own mirror image along
// the other axes, and so is the last if the signal's length is even. The libraries' results are
// undefined otherwise. NumPy drops the imaginary parts of those columns once the other axes are
// transformed, which is the same as averaging each cell with its mirror's conjugate beforehand.
//
// A thread has one cell of those columns, of which there are `ends`. Doing this within `copy_dense`
// was slower, by up to a fifth of the whole transform on an H200.
__global__ void mend_ends(Cells<Pair> to, Cells<const Pair> from, Real factor, int rank, int ends) {
    const size_t row = gpu::index() / ends;
    if (row >= rows_of(to)) return;
    const Place place = place_in(to, row, gpu::index() % ends * (to.extent(3) - 1));
    Place mirror = place;
    bool is_own_mirror = true;
#pragma unroll
    for (int axis = 1; axis < 3; ++axis) {
        if (axis >= 4 - rank && place.at[axis] > 0) mirror.at[axis] = to.extent(axis) - place.at[axis];
        is_own_mirror &= mirror.at[axis] == place.at[axis];
    }
    const Pair own = scaled(cell(from, place), factor / 2);
    const Pair other = scaled(cell(from, mirror), factor / 2);
    // An ignored part may be infinite or a NaN, which would not cancel.
    cell(to, place) = {own.re + other.re, is_own_mirror ? Real(0) : own.im - other.im};
}

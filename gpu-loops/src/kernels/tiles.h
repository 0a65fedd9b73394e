// The walk over a loop's points, and the reduction of what they give.
//
// `RS_THREADS` and `RS_ITEMS` are the variant. A `Geometry` is the struct of `geometry.rs`.

namespace loops {

using rs::u32;
using rs::u64;

constexpr u32 threads = RS_THREADS;
constexpr u32 items = RS_ITEMS;
constexpr bool is_serial = threads == 1;

// Takes the place along one axis out of a tile's number, and leaves that among the earlier axes.
template <class Axis> RS_FN u32 take_place(const Axis& axis, u32& tile) {
    const u32 whole = tile;
    tile = (whole + __umulhi(whole, axis.f_multiplier)) >> axis.f_shift;
    return whole - tile * axis.f_tiles;
}

// The points that one thread has along an axis, as `share` in `geometry.rs` gives them.
template <u64 N> RS_FN constexpr u32 share(u64 axis) {
    constexpr u32 planes = N > 2 && items >= 8 ? 2 : 1;
    return N == 1 ? items : axis + 2 == N ? items / planes : axis + 3 == N ? planes : 1;
}

// Visits this thread's points of a tile. Along one axis, neighbouring threads take neighbouring
// points. With more, a thread's points lie together, so that a stencil finds some of its cells in
// registers.
template <class Axis, u64 N, class Visit>
RS_FN void visit_own_points(const rs::Array<Axis, N>& axes, u32 tile, Visit& visit) {
    constexpr u32 step = N == 1 ? threads : 1;
    rs::Array<u64, N> first;
    u32 thread = threadIdx.x;
#pragma unroll
    for (u64 number = N - 1; number > 0; --number) {
        const Axis& axis = axes.items[number];
        const u32 own = thread & ((1u << axis.f_tile_bits) - 1);
        thread >>= axis.f_tile_bits;
        first.items[number] = (u64(take_place(axis, tile)) << axis.f_tile_bits | own) * share<N>(number);
    }
    first.items[0] = N == 1 ? u64(tile) * (threads * items) + thread
                            : (u64(tile) << axes.items[0].f_tile_bits | thread) * share<N>(0);

    const auto point = [&](u32 item) {
        rs::Array<u64, N> index;
#pragma unroll
        for (u64 number = N; number-- > 0; item /= share<N>(number)) {
            index.items[number] = first.items[number] + item % share<N>(number) * step;
        }
        return index;
    };
    const auto is_inside = [&](rs::Array<u64, N> index) {
        bool all = true;
#pragma unroll
        for (u64 number = 0; number < N; ++number) all &= index.items[number] < axes.items[number].f_points;
        return all;
    };
    if (is_inside(point(items - 1))) {
        // With no test between the points, all their loads can be in flight at once.
#pragma unroll
        for (u32 item = 0; item < items; ++item) visit(point(item));
    } else if (items > 1 && is_inside(first)) {
#pragma unroll 1
        for (u32 item = 0; item + 1 < items; ++item) {
            if (is_inside(point(item))) visit(point(item));
        }
    }
}

// Calls `visit(index, end)` for each row of a tile, which goes from `index` to `end` on the last axis.
template <class Axis, u64 N, class Visit>
RS_FN void visit_rows(const rs::Array<Axis, N>& axes, u32 tile, Visit visit) {
    rs::Array<u64, N> first, end;
    for (u64 number = N; number-- > 0;) {
        const Axis& axis = axes.items[number];
        first.items[number] = u64(number ? take_place(axis, tile) : tile) << axis.f_tile_bits;
        const u64 whole = first.items[number] + (u64(1) << axis.f_tile_bits);
        end.items[number] = whole < axis.f_points ? whole : axis.f_points;
    }
    for (rs::Array<u64, N> index = first;;) {
        visit(index, end.items[N - 1]);
        u64 number = N - 1;
        for (; number > 0 && ++index.items[number - 1] == end.items[number - 1]; --number) {
            index.items[number - 1] = first.items[number - 1];
        }
        if (number == 0) return;
    }
}

template <u64 N> RS_FN u64& last(rs::Array<u64, N>& index) { return index.items[N - 1]; }

template <class Geometry, class Visit> RS_FN void for_each(Geometry* geometry, Visit visit) {
    // A very long loop has several rows of blocks, of which the last may pass the end.
    const u32 tile = blockIdx.y * gridDim.x + blockIdx.x;
    if constexpr (!is_serial) {
        visit_own_points(geometry->f_axes, tile, visit);
    } else if (tile < geometry->f_tiles) {
        visit_rows(geometry->f_axes, tile, [&](auto index, u64 end) {
            for (; last(index) < end; ++last(index)) {
                RS_BEGIN_POINT();
                visit(index);
            }
        });
    }
}

// A total that is kept in three tiers, so that a float's error grows much as in a tree.
template <class T, class Combine> struct Tally {
    static constexpr u32 tier = 32;
    T identity;
    Combine combine;
    T tiers[3] = {identity, identity, identity};
    u32 count = 0;

    RS_FN void add(T term) {
        tiers[0] = combine(tiers[0], term);
        if (++count % tier == 0) carry(0);
        if (count % (tier * tier) == 0) carry(1);
    }

    RS_FN void carry(u32 from) {
        tiers[from + 1] = combine(tiers[from + 1], tiers[from]);
        tiers[from] = identity;
    }

    RS_FN T total() { return combine(tiers[2], combine(tiers[1], tiers[0])); }
};

// The first lane gets the total of the warp's first `lanes`, which is a power of two.
template <u32 lanes, class T, class Combine> RS_FN T warp_total(T total, Combine& combine) {
#pragma unroll
    for (u32 distance = lanes / 2; distance > 0; distance /= 2) {
        // Only the lanes that count combine, so that a check for overflow sees only true sums.
        const T other = gpu::shfl_down(total, distance);
        if (threadIdx.x % gpu::warp_size < distance) total = combine(total, other);
    }
    return total;
}

// The first thread gets the block's total.
template <class T, class Combine> RS_FN T block_total(T total, Combine& combine) {
    if constexpr (!is_serial) {
        constexpr u32 warps = threads / gpu::warp_size;
        __shared__ T of_warps[warps];
        total = warp_total<gpu::warp_size>(total, combine);
        if (threadIdx.x % gpu::warp_size == 0) of_warps[threadIdx.x / gpu::warp_size] = total;
        __syncthreads();
        if (threadIdx.x < gpu::warp_size) total = warp_total<warps>(of_warps[threadIdx.x & (warps - 1)], combine);
    }
    return total;
}

// Whether every other block has got here, in which case their first threads' writes can be seen.
RS_FN bool arrives_last(u32* arrivals) {
#if defined(ANYGPU_HOST) && RS_THREADS == 1
    return anygpu_host::count_arrival(arrivals, gridDim.x);
#elif defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 700
    // One atomic does the work of two fences, as the barrier passes on what the first thread has seen.
    bool is_last = false;
    if (threadIdx.x == 0) {
        u32 earlier;
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier) : "l"(arrivals), "r"(gridDim.x - 1) : "memory");
        is_last = earlier == gridDim.x - 1;
    }
    return __syncthreads_or(is_last);
#else
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicAdd(arrivals, 1u) == gridDim.x - 1;
        if (is_last) *arrivals = 0;
    }
    if constexpr (!is_serial) is_last = __syncthreads_or(is_last);
    if (is_last) __threadfence();
    return is_last;
#endif
}

// As `PARTIALS_START` in `reduce.rs`.
constexpr u64 partials_start = 256;

// Each block combines its tiles, and the last to finish combines the blocks. The order depends on
// the shape and the device alone, so floats give the same bits every time.
template <class Geometry, class T, class Term, class Combine, class Store>
RS_FN void reduce(Geometry* geometry, rs::u8* scratch, T identity, Term term, Combine combine, Store store) {
    Tally<T, Combine> tally{identity, combine};
    T total = identity;
#pragma unroll 1
    for (u32 tile = blockIdx.x; tile < geometry->f_tiles; tile += geometry->f_blocks) {
        if constexpr (is_serial) {
            rows::Partials<T, Tally<T, Combine>> partials(tally);
            visit_rows(geometry->f_axes, tile, [&](auto index, u64 end) { partials.add_row(index, end, term); });
            RS_END_POINTS();
            partials.hand_over();
        } else {
            T own = identity;
            auto add = [&](auto index) { own = combine(own, term(index)); };
            visit_own_points(geometry->f_axes, tile, add);
            total = combine(total, own);
        }
    }
    total = is_serial ? tally.total() : block_total(total, combine);

    if (gridDim.x > 1) {
        T* partials = reinterpret_cast<T*>(scratch + partials_start);
        if (threadIdx.x == 0) partials[blockIdx.x] = total;
        if (!arrives_last(reinterpret_cast<u32*>(scratch))) return;
        Tally<T, Combine> of_blocks{identity, combine};
#pragma unroll 4
        for (u32 block = threadIdx.x; block < gridDim.x; block += threads) of_blocks.add(partials[block]);
        total = block_total(of_blocks.total(), combine);
    }
    if (threadIdx.x == 0) store(total);
}

}  // namespace loops

// Teams. On a GPU a team is a block and a phase ends in a barrier. With `RS_THREADS` of 1 a team is
// one thread and a phase is a loop over its lanes.

namespace teams {

using rs::u32;
using rs::u64;

constexpr u32 threads = RS_THREADS;
constexpr bool is_serial = threads == 1;

RS_FN void barrier() {
    if constexpr (!is_serial) __syncthreads();
}

// Calls `visit(number)` for each of this block's tiles, with the team's memory.
template <class Shared, class Local, class Visit>
RS_FN void walk(u32 tiles, u32 blocks, rs::PhantomData<rs::Pair<Shared, Local>>, Visit visit) {
    // The alignment lets neighbouring items be loaded together.
    struct alignas(alignof(Shared) > 16 ? alignof(Shared) : 16) Aligned { Shared parts; };
    __shared__ Aligned shared;
    Local local;
#ifdef ANYGPU_HOST
    // A phase may read what the one before it has added to shared memory, so no addition is put off.
    anygpu_host::end_private_sums();
#endif
#pragma unroll 1
    for (u32 tile = blockIdx.x; tile < tiles; tile += blocks) visit(tile, &shared.parts, &local);
}

template <u64 axis, u64 N, class Visit>
RS_FN void loop_over(const rs::Array<u64, N>& extents, rs::Array<u64, N>& place, u64 earlier, Visit& visit) {
    for (place.items[axis] = 0; place.items[axis] < extents.items[axis]; ++place.items[axis]) {
        const u64 number = earlier * extents.items[axis] + place.items[axis];
        if constexpr (axis + 1 == N) {
            RS_BEGIN_POINT();
            visit(place, number);
        } else {
            loop_over<axis + 1>(extents, place, number, visit);
        }
    }
}

// Calls `visit(place, number)` for each lane that this thread stands for.
template <u64 N, class Visit> RS_FN void lanes(rs::Array<u64, N> extents, Visit visit) {
    rs::Array<u64, N> place;
    if constexpr (is_serial) {
        loop_over<0>(extents, place, 0, visit);
        RS_END_POINTS();
    } else {
        u32 rest = threadIdx.x;
#pragma unroll
        for (u64 axis = N; axis-- > 0;) {
            place.items[axis] = rest % u32(extents.items[axis]);
            rest /= u32(extents.items[axis]);
        }
        visit(place, u64(threadIdx.x));
    }
}

template <class All, class T> RS_FN T* own(rs::PerLane<All, T>* values, u64 lane) {
    return values->items + (is_serial ? lane : 0);
}

// Calls `take(number, prefix)` with what the `term`s of the earlier lanes combine to, and gives
// every lane the total.
template <u64 N, class T, class Term, class Combine, class Take>
RS_FN T scan(rs::Array<u64, N> extents, T identity, Term term, Combine combine, Take take) {
    T total = identity;
    lanes(extents, [&](rs::Array<u64, N> place, u64 number) {
        T value = term(place, number);
        if constexpr (is_serial) {
            take(number, total);
            total = combine(total, value);
        } else {
            // Shuffles need whole warps. Without them, each lane is a group of its own.
            constexpr u32 group = threads % gpu::warp_size == 0 ? gpu::warp_size : 1;
            __shared__ T of_groups[threads / group];
            const u32 lane = threadIdx.x % group;
            T within = identity;
            if constexpr (group > 1) {
#pragma unroll
                for (u32 distance = 1; distance < group; distance *= 2) {
                    const T earlier = gpu::shfl_up(value, distance);
                    if (lane >= distance) value = combine(earlier, value);
                }
                const T earlier = gpu::shfl_up(value, 1);
                if (lane > 0) within = earlier;
            }
            if (lane == group - 1) of_groups[threadIdx.x / group] = value;
            __syncthreads();
            T before = identity;
            for (u32 other = 0; other < threads / group; ++other) {
                if (other == threadIdx.x / group) before = total;
                total = combine(total, of_groups[other]);
            }
            take(number, combine(before, within));
            __syncthreads();
        }
    });
    return total;
}

template <class All, class T> RS_FN T broadcast(rs::PerLane<All, T>* values, u64 lane) {
    if constexpr (is_serial) {
        return values->items[lane];
    } else {
        __shared__ T shared;
        if (threadIdx.x == lane) shared = values->items[0];
        __syncthreads();
        const T value = shared;
        __syncthreads();
        return value;
    }
}

}  // namespace teams

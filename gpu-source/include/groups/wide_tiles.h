// Tiles of several warps, as a part of cooperative_groups.h. The warps meet in shared memory.

namespace cooperative_groups {

template <unsigned threads, class Parent> class thread_block_tile<threads, Parent, true> {
    static_assert((threads & (threads - 1)) == 0 && threads <= 1024,
                  "a tile is a power of two, up to 1,024");
    static constexpr unsigned warps = threads / gpu::warp_size;

public:
    __device__ thread_block_tile(unsigned rank, unsigned tiles) : rank_(rank), tiles_(tiles) {}
    template <class Other>
    __device__ thread_block_tile(const thread_block_tile<threads, Other>& tile)
        : thread_block_tile(tile.meta_group_rank(), tile.meta_group_size()) {}

    __device__ static constexpr unsigned size() { return threads; }
    __device__ static constexpr unsigned num_threads() { return threads; }
    __device__ static unsigned thread_rank() { return thread_block::thread_rank() % threads; }
    __device__ unsigned meta_group_rank() const { return rank_; }
    __device__ unsigned meta_group_size() const { return tiles_; }

    // The count of arrivals only grows, and each barrier adds one for each warp.
    __device__ static void sync() {
        unsigned* const arrivals = thread_block_tile<threads>::anygpu_arrivals();
        __threadfence_block();
        gpu::sync_warp();
        if (__lane_id() == 0) {
            const unsigned start = atomicAdd(arrivals, 1u) / warps * warps;
            while (atomicAdd(arrivals, 0u) - start < warps) {}
            __threadfence_block();
        }
        gpu::sync_warp();
#if ANYGPU_STRICT
        // Strict mode sees an order only in a thread that polled.
        atomicAdd(arrivals, 0u);
#endif
    }

    template <class T> __device__ static T shfl(T value, unsigned rank) {
        const unsigned source = rank % threads;
        return anygpu_of_warps(gpu::shfl(value, source % gpu::warp_size), source / gpu::warp_size,
                               1, [](T first, T) { return first; });
    }
    __device__ static int any(int predicate) {
        return anygpu_of_warps(int(gpu::ballot(predicate) != 0), 0, warps, bit_or<int>());
    }
    __device__ static int all(int predicate) { return !any(!predicate); }

    // Combines what the last lanes of `count` warps give, from warp `first` on.
    template <class T, class Operator>
    __device__ static T anygpu_of_warps(T value, unsigned first, unsigned count, Operator combine) {
        struct alignas(T) Slot { unsigned char bytes[sizeof(T)]; };
        __shared__ Slot slots[1024 / gpu::warp_size];
        T* const own = reinterpret_cast<T*>(slots) + thread_block::thread_rank() / threads * warps;
        if (__lane_id() == gpu::warp_size - 1) own[thread_rank() / gpu::warp_size] = value;
        sync();
        T total = own[first];
        for (unsigned at = 1; at < count; ++at) total = combine(total, own[first + at]);
        sync();
        return total;
    }

    // The first barrier lets earlier tiles of this size finish.
    template <class Whole> __device__ static void anygpu_prepare(const Whole& parent) {
        parent.sync();
        if (thread_rank() == 0) *thread_block_tile<threads>::anygpu_arrivals() = 0;
        parent.sync();
    }

    __device__ static unsigned* anygpu_arrivals() {
        __shared__ unsigned counts[1024 / threads];
        return counts + thread_block::thread_rank() / threads;
    }

private:
    unsigned rank_, tiles_;
};

template <unsigned threads, class Parent, class T, class Operator>
__device__ T reduce(const thread_block_tile<threads, Parent, true>& tile, T value,
                    Operator combine) {
    const T of_warp = reduce(tiled_partition<gpu::warp_size>(tile), value, combine);
    return tile.anygpu_of_warps(of_warp, 0, threads / gpu::warp_size, combine);
}

template <unsigned threads, class Parent, class T, class Operator = plus<T>>
__device__ T inclusive_scan(const thread_block_tile<threads, Parent, true>& tile, T value,
                            Operator combine = {}) {
    const auto warp = tiled_partition<gpu::warp_size>(tile);
    const T in_warp = inclusive_scan(warp, value, combine);
    const T earlier = tile.anygpu_of_warps(in_warp, 0, warp.meta_group_rank(), combine);
    return warp.meta_group_rank() == 0 ? in_warp : T(combine(earlier, in_warp));
}

template <unsigned threads, class Parent, class T, class Operator = plus<T>>
__device__ T exclusive_scan(const thread_block_tile<threads, Parent, true>& tile, T value,
                            Operator combine = {}) {
    const auto warp = tiled_partition<gpu::warp_size>(tile);
    const T in_warp = inclusive_scan(warp, value, combine), before = warp.shfl_up(in_warp, 1);
    const T earlier = tile.anygpu_of_warps(in_warp, 0, warp.meta_group_rank(), combine);
    if (warp.meta_group_rank() == 0) return warp.thread_rank() == 0 ? T{} : before;
    return warp.thread_rank() == 0 ? earlier : T(combine(earlier, before));
}

}  // namespace cooperative_groups

// Cooperative groups of the grid, a block or a part of one, with `reduce` and scans.
#ifndef ANYGPU_COOPERATIVE_GROUPS_H
#define ANYGPU_COOPERATIVE_GROUPS_H
#include <anygpu/detail/grid_barrier.h>

// hipRTC has a built-in namespace of this name, whose contents vary with its version.
#ifdef ANYGPU_HIP
#define cooperative_groups anygpu_cooperative_groups
#endif

namespace cooperative_groups {

class thread_block {
public:
    static ANYGPU_INLINE void sync(ANYGPU_SITE) { gpu::detail::sync_block(line); }
    __device__ static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    __device__ static unsigned num_threads() { return size(); }
    __device__ static unsigned thread_rank() {
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    __device__ static dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    __device__ static dim3 group_dim() { return dim_threads(); }

    // Arriving only when a thread waits is late, but never wrong.
    struct arrival_token {};
    __device__ static arrival_token barrier_arrive() { return {}; }
    static ANYGPU_INLINE void barrier_wait(arrival_token&&, ANYGPU_SITE) { sync(line); }
};

// Wide tiles bring their own shared memory, so this is empty.
template <unsigned most_threads = 1024> struct block_tile_memory {};

__device__ inline thread_block this_thread_block() { return {}; }
template <unsigned most_threads>
__device__ thread_block this_thread_block(block_tile_memory<most_threads>&) {
    return {};
}

// The whole grid. A kernel that synchronises it gets a cooperative launch.
class grid_group {
public:
    static ANYGPU_INLINE void sync(ANYGPU_SITE) { gpu::detail::sync_grid(line); }
    static ANYGPU_INLINE bool is_valid() { return gpu::detail::grid_is_resident(); }
    struct arrival_token {};
    __device__ static arrival_token barrier_arrive() { return {}; }
    static ANYGPU_INLINE void barrier_wait(arrival_token&&, ANYGPU_SITE) { sync(line); }

    __device__ static dim3 block_index() { return thread_block::group_index(); }
    __device__ static dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    __device__ static dim3 group_dim() { return dim_blocks(); }
    __device__ static dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    __device__ static dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
    __device__ static uint64_t num_blocks() { return uint64_t(gridDim.x) * gridDim.y * gridDim.z; }
    __device__ static uint64_t block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + uint64_t(gridDim.y) * blockIdx.z);
    }
    __device__ static uint64_t size() { return num_blocks() * thread_block::size(); }
    __device__ static uint64_t num_threads() { return size(); }
    __device__ static uint64_t thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
};

__device__ inline grid_group this_grid() { return {}; }

// Any set of one warp's lanes, ranked in the order of the lanes.
class coalesced_group {
    using Lanes = gpu::detail::Lanes;
    using Mask = gpu::detail::Mask;

public:
    __device__ explicit coalesced_group(Lanes lanes, unsigned rank = 0, unsigned groups = 1)
        : lanes_(lanes), rank_(rank), groups_(groups) {}

    __device__ unsigned size() const { return __popcll(lanes_); }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const {
        const unsigned lane = thread_block::thread_rank() % gpu::warp_size;
        return __popcll(lanes_ & ((Lanes(1) << lane) - 1));
    }
    __device__ unsigned meta_group_rank() const { return rank_; }
    __device__ unsigned meta_group_size() const { return groups_; }
    __device__ void sync() const { gpu::detail::sync_lanes(lanes_); }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        using gpu::detail::Shuffle;
        const int lane = __popcll(lowest(from_rank(rank % size())) - 1);
        return gpu::detail::shuffle<Shuffle::index>(lanes_, value, lane, gpu::warp_size);
    }
    template <class T> __device__ T shfl_up(T value, unsigned delta) const {
        return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
    }
    template <class T> __device__ T shfl_down(T value, unsigned delta) const {
        return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
    }
    template <class T> __device__ T shfl_xor(T value, unsigned bits) const {
        return shfl(value, thread_rank() ^ (bits < size() ? bits : 0));
    }

    __device__ int any(int predicate) const { return gpu::detail::vote(lanes_, predicate) != 0; }
    __device__ int all(int predicate) const { return !any(!predicate); }

    // These three give one bit for each rank.
    __device__ Mask ballot(int predicate) const {
        return ranks_of(gpu::detail::vote(lanes_, predicate));
    }
    template <class T> __device__ Mask match_any(T value) const {
        return ranks_of(part_with(value).lanes_);
    }
    template <class T> __device__ Mask match_all(T value, int& are_equal) const {
        const Mask present = ballot(true);
        are_equal = match_any(value) == present;
        return are_equal ? present : 0;
    }

    // The threads that give the same label as this one.
    template <class T> __device__ coalesced_group part_with(T label) const {
        return coalesced_group(gpu::detail::match(lanes_, gpu::detail::bits_of(label)));
    }

    // The run of `threads` ranks that this thread is in.
    __device__ coalesced_group part_of(unsigned threads) const {
        const unsigned number = thread_rank() / threads;
        const Lanes lanes = from_rank(number * threads) & ~from_rank((number + 1) * threads);
        return coalesced_group(lanes, number, (size() + threads - 1) / threads);
    }

private:
    __device__ static Lanes lowest(Lanes lanes) { return lanes & ~(lanes - 1); }

    // The lanes of this rank and all later ones.
    __device__ Lanes from_rank(unsigned rank) const {
        Lanes rest = lanes_;
        for (; rank != 0; --rank) rest &= rest - 1;
        return rest;
    }

    __device__ Mask ranks_of(Lanes chosen) const {
        Mask ranks = 0, bit = 1;
        for (Lanes rest = lanes_; rest != 0; rest &= rest - 1, bit <<= 1) {
            if (chosen & lowest(rest)) ranks |= bit;
        }
        return ranks;
    }

    Lanes lanes_;
    unsigned rank_, groups_;
};

ANYGPU_INLINE coalesced_group coalesced_threads(ANYGPU_SITE) {
    return coalesced_group(gpu::detail::active_lanes(line));
}

// The first of the `threads` neighbouring lanes that this thread is among, and all of them.
__device__ inline unsigned anygpu_first_lane(unsigned threads) {
    return thread_block::thread_rank() % gpu::warp_size / threads * threads;
}
__device__ inline gpu::detail::Lanes anygpu_tile_lanes(unsigned threads) {
    return gpu::detail::whole_warp >> (gpu::warp_size - threads) << anygpu_first_lane(threads);
}

// `threads` neighbouring lanes of one warp.
template <unsigned threads, class Parent = void, bool is_wide = (threads > gpu::warp_size)>
class thread_block_tile {
    static_assert(threads > 0 && (threads & (threads - 1)) == 0, "a tile is a power of two");

public:
    __device__ thread_block_tile(unsigned rank, unsigned tiles) : rank_(rank), tiles_(tiles) {}
    template <class Other>
    __device__ thread_block_tile(const thread_block_tile<threads, Other>& tile)
        : thread_block_tile(tile.meta_group_rank(), tile.meta_group_size()) {}
    __device__ operator coalesced_group() const { return coalesced_group(lanes(), rank_, tiles_); }

    __device__ static constexpr unsigned size() { return threads; }
    __device__ static constexpr unsigned num_threads() { return threads; }
    __device__ static unsigned thread_rank() { return thread_block::thread_rank() % threads; }
    __device__ unsigned meta_group_rank() const { return rank_; }
    __device__ unsigned meta_group_size() const { return tiles_; }
    __device__ static void sync() { gpu::detail::sync_lanes(lanes()); }

#define ANYGPU_SHUFFLE_IN_TILE(name, mode, Operand)                                                \
    template <class T> __device__ static T name(T value, Operand operand) {                        \
        return gpu::detail::shuffle<gpu::detail::Shuffle::mode>(lanes(), value, operand, threads); \
    }
    ANYGPU_SHUFFLES(ANYGPU_SHUFFLE_IN_TILE)

    __device__ static auto ballot(int predicate) {
        return ranks_of(gpu::detail::vote(lanes(), predicate));
    }
    __device__ static int any(int predicate) { return ballot(predicate) != 0; }
    __device__ static int all(int predicate) { return ballot(!predicate) == 0; }
    template <class T> __device__ static auto match_any(T value) {
        return ranks_of(gpu::detail::match(lanes(), gpu::detail::bits_of(value)));
    }
    template <class T> __device__ auto match_all(T value, int& are_equal) const {
        return coalesced_group(*this).match_all(value, are_equal);
    }

private:
    __device__ static gpu::detail::Lanes lanes() { return anygpu_tile_lanes(threads); }

    // One bit for each rank: 32 bits wide, as in CUDA, unless the tile is wider.
    __device__ static auto ranks_of(gpu::detail::Lanes chosen) {
        if constexpr (threads > 32) {
            return chosen;
        } else {
            return unsigned(chosen >> anygpu_first_lane(threads));
        }
    }

    unsigned rank_, tiles_;
};

// A block or a part of a warp, known only at run time.
class thread_group {
public:
    __device__ thread_group(thread_block) : part_(0) {}
    __device__ thread_group(const coalesced_group& part) : part_(part) {}
    template <unsigned threads, class Parent>
    __device__ thread_group(const thread_block_tile<threads, Parent>& tile) : part_(tile) {}

    ANYGPU_INLINE void sync(ANYGPU_SITE) const {
        is_block() ? thread_block::sync(line) : part_.sync();
    }
    __device__ unsigned size() const { return is_block() ? thread_block::size() : part_.size(); }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const {
        return is_block() ? thread_block::thread_rank() : part_.thread_rank();
    }

    __device__ thread_group tile(unsigned threads) const {
        if (!is_block()) return part_.part_of(threads);
        if (__popc(threads) != 1 || threads > gpu::warp_size) gpu::detail::trap();
        const unsigned tiles = (size() + threads - 1) / threads;
        return coalesced_group(anygpu_tile_lanes(threads), thread_rank() / threads, tiles);
    }

private:
    __device__ bool is_block() const { return part_.size() == 0; }

    coalesced_group part_;
};

template <unsigned threads, class Parent>
__device__ thread_block_tile<threads, Parent> tiled_partition(const Parent& parent) {
    if constexpr (threads > gpu::warp_size)
        thread_block_tile<threads, Parent>::anygpu_prepare(parent);
    return {unsigned(parent.thread_rank() / threads),
            unsigned((parent.size() + threads - 1) / threads)};
}
ANYGPU_WEAK thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

ANYGPU_WEAK thread_group tiled_partition(const thread_group& parent, unsigned threads) {
    return parent.tile(threads);
}
template <class Group>
__device__ auto tiled_partition(const Group& parent, unsigned threads)
    -> decltype(coalesced_group(parent)) {
    return coalesced_group(parent).part_of(threads);
}

template <class Label = int>
__device__ coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
    return parent.part_with(label);
}
template <class Side = bool>
__device__ coalesced_group binary_partition(const coalesced_group& parent, Side side) {
    return parent.part_with(bool(side));
}

template <class Group> __device__ void sync(const Group& group) { group.sync(); }
ANYGPU_INLINE void sync(const thread_block& block, ANYGPU_SITE) { block.sync(line); }
ANYGPU_INLINE void sync(const grid_group& grid, ANYGPU_SITE) { grid.sync(line); }
ANYGPU_INLINE void sync(const thread_group& group, ANYGPU_SITE) { group.sync(line); }

}  // namespace cooperative_groups

#include <anygpu/groups/collectives.h>
#include <anygpu/groups/wide_tiles.h>

#endif

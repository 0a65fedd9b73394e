// Cooperative groups of a block or a part of a warp. Blocks do not all run at once, so a grid
// cannot synchronise.
#pragma once

namespace cooperative_groups {
// The prelude's functions have internal linkage, so their callers must have it too.
inline namespace {

class thread_block {
public:
    static ANYGPU_INLINE void sync(ANYGPU_SITE) { anygpu_host::barrier(false, line); }
    static unsigned thread_rank() { return anygpu_host::thread_rank(); }
    static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned size() { return num_threads(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

class grid_group {
public:
    template <class Never = void> static void sync() {
        static_assert(!__is_same(Never, void), "a grid cannot synchronise on the CPU");
    }
    static uint64_t num_blocks() { return uint64_t(gridDim.x) * gridDim.y * gridDim.z; }
    static uint64_t num_threads() { return num_blocks() * thread_block::size(); }
    static uint64_t size() { return num_threads(); }
    static uint64_t block_rank() {
        return (uint64_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static uint64_t thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_blocks() { return gridDim; }
};

// Any set of one warp's lanes, ranked in the order of the lanes.
class coalesced_group {
public:
    explicit coalesced_group(anygpu_host::Lanes lanes, unsigned meta_rank = 0,
                             unsigned meta_size = 1)
        : lanes_(lanes), meta_rank_(meta_rank), meta_size_(meta_size) {}

    void sync(ANYGPU_SITE) const { anygpu_host::sync({lanes_, line}); }
    unsigned num_threads() const { return __popcll(lanes_); }
    unsigned size() const { return num_threads(); }
    unsigned thread_rank() const { return __popcll(lanes_ & ((1ull << __lane_id()) - 1)); }
    unsigned meta_group_rank() const { return meta_rank_; }
    unsigned meta_group_size() const { return meta_size_; }

    template <class T> T shfl(T value, unsigned rank, ANYGPU_SITE) const {
        return anygpu_host::shuffle({lanes_, line}, value, lane_of(rank % size()));
    }
    template <class T> T shfl_up(T value, unsigned delta, ANYGPU_SITE) const {
        return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0), line);
    }
    template <class T> T shfl_down(T value, unsigned delta, ANYGPU_SITE) const {
        return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0), line);
    }
    template <class T> T shfl_xor(T value, unsigned bits, ANYGPU_SITE) const {
        return shfl(value, thread_rank() ^ (bits < size() ? bits : 0), line);
    }

    int any(int predicate, ANYGPU_SITE) const { return ballot(predicate, line) != 0; }
    int all(int predicate, ANYGPU_SITE) const { return ballot(!predicate, line) == 0; }
    anygpu_host::Ballot ballot(int predicate, ANYGPU_SITE) const {
        return ranks_of(anygpu_host::vote({lanes_, line}, predicate));
    }
    template <class T> anygpu_host::Ballot match_any(T value, ANYGPU_SITE) const {
        return ranks_of(lanes_matching(value, line));
    }
    template <class T> anygpu_host::Ballot match_all(T value, int& same, ANYGPU_SITE) const {
        const auto lanes = anygpu_host::unanimous({lanes_, line}, anygpu_host::to_offer(value));
        same = lanes != 0;
        return ranks_of(lanes);
    }

    template <class T> anygpu_host::Lanes lanes_matching(T value, unsigned line) const {
        return __match_any_sync(lanes_, value, line);
    }
    anygpu_host::Lanes lanes() const { return lanes_; }

private:
    unsigned lane_of(unsigned rank) const {
        const unsigned first = __builtin_ctzll(lanes_);
        const bool is_contiguous = ((lanes_ >> first) & ((lanes_ >> first) + 1)) == 0;
        if (is_contiguous) return first + rank;
        anygpu_host::Lanes rest = lanes_;
        for (; rank != 0; --rank) rest &= rest - 1;
        return __builtin_ctzll(rest);
    }

    anygpu_host::Lanes ranks_of(anygpu_host::Lanes chosen) const {
        anygpu_host::Lanes ranks = 0;
        unsigned rank = 0;
        ANYGPU_FOR_LANES(lane, lanes_) ranks |= (chosen >> lane & 1) << rank++;
        return ranks;
    }

    anygpu_host::Lanes lanes_;
    unsigned meta_rank_, meta_size_;
};

// The `size` neighbouring lanes that the caller is among, as part of `parent`.
template <class Parent> coalesced_group tile_of(const Parent& parent, unsigned size) {
    if (size == 0 || size > warpSize || (size & (size - 1)) != 0) __trap();
    const anygpu_host::Lanes lanes = ~0ull >> (64 - size) << (__lane_id() & ~(size - 1));
    return coalesced_group(lanes, parent.thread_rank() / size, (parent.size() + size - 1) / size);
}

template <unsigned Size, class Parent = void> class thread_block_tile : public coalesced_group {
    static_assert(Size <= warpSize && Size != 0 && (Size & (Size - 1)) == 0,
                  "on the CPU, a tile's size is a power of two, and at most a warp's");

public:
    explicit thread_block_tile(const coalesced_group& tile) : coalesced_group(tile) {}
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other>& tile) : coalesced_group(tile) {}

    static constexpr unsigned num_threads() { return Size; }
    static constexpr unsigned size() { return Size; }
    static unsigned thread_rank() { return __lane_id() % Size; }
};

// A block or a part of a warp, known only at run time.
class thread_group {
public:
    thread_group(thread_block) : part_(0) {}
    thread_group(const coalesced_group& part) : part_(part) {}

    void sync(ANYGPU_SITE) const { is_block() ? thread_block::sync(line) : part_.sync(line); }
    unsigned num_threads() const { return is_block() ? thread_block::size() : part_.size(); }
    unsigned size() const { return num_threads(); }
    unsigned thread_rank() const {
        return is_block() ? thread_block::thread_rank() : part_.thread_rank();
    }

    thread_group tile(unsigned size) const {
        return is_block() ? tile_of(*this, size) : part_of(part_, size);
    }

    static coalesced_group part_of(const coalesced_group& parent, unsigned size) {
        const unsigned number = parent.thread_rank() / size;
        anygpu_host::Lanes lanes = 0;
        unsigned rank = 0;
        ANYGPU_FOR_LANES(lane, parent.lanes()) lanes |= uint64_t(rank++ / size == number) << lane;
        return coalesced_group(lanes, number, (parent.size() + size - 1) / size);
    }

private:
    bool is_block() const { return part_.lanes() == 0; }

    coalesced_group part_;
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads(ANYGPU_SITE) { return coalesced_group(__activemask(line)); }

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    return thread_block_tile<Size, Parent>(tile_of(parent, Size));
}
inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
    return parent.tile(size);
}
inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    return thread_group::part_of(parent, size);
}

inline coalesced_group labeled_partition(const coalesced_group& parent, int label, ANYGPU_SITE) {
    return coalesced_group(parent.lanes_matching(label, line));
}
inline coalesced_group binary_partition(const coalesced_group& parent, bool side, ANYGPU_SITE) {
    return labeled_partition(parent, side, line);
}

template <class Group> ANYGPU_INLINE void sync(const Group& group, ANYGPU_SITE) { group.sync(line); }
template <class Never = void> void sync(const grid_group& grid) { grid.sync<Never>(); }

#define ANYGPU_OPERATOR(name, result) \
    template <class T> struct name { \
        T operator()(T a, T b) const { return result; } \
    };

ANYGPU_OPERATOR(plus, a + b)
ANYGPU_OPERATOR(less, b < a ? b : a)
ANYGPU_OPERATOR(greater, a < b ? b : a)
ANYGPU_OPERATOR(bit_and, a & b)
ANYGPU_OPERATOR(bit_or, a | b)
ANYGPU_OPERATOR(bit_xor, a ^ b)

// The number of threads that a collective has: a block's last tile may be short.
inline unsigned present(const coalesced_group& group, unsigned line) {
    return __popcll(anygpu_host::vote({group.lanes(), line}, true));
}

template <class T, class Combine = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Combine combine = {}, ANYGPU_SITE) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        const T earlier = group.shfl_up(value, distance, line);
        if (group.thread_rank() >= distance) value = combine(earlier, value);
    }
    return value;
}

template <class T, class Combine = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Combine combine = {}, ANYGPU_SITE) {
    const T earlier = group.shfl_up(inclusive_scan(group, value, combine, line), 1, line);
    return group.thread_rank() == 0 ? T{} : earlier;
}

template <class T, class Combine>
T reduce(const coalesced_group& group, T value, Combine combine, ANYGPU_SITE) {
    const unsigned last = present(group, line) - 1;
    return group.shfl(inclusive_scan(group, value, combine, line), last, line);
}

}  // namespace
}  // namespace cooperative_groups

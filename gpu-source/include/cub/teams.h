// The threads that run one of CUB's collectives together, which are a block or a logical warp, and
// the shared memory that they use for it.
#ifndef ANYGPU_CUB_TEAMS_H
#define ANYGPU_CUB_TEAMS_H
#include <anygpu/cub/utilities.h>

namespace cub {

ANYGPU_WEAK unsigned LaneId() {
#ifdef ANYGPU_CUDA
    return __lane_id();
#else
    return gpu::lane();
#endif
}
ANYGPU_WEAK int RowMajorTid(int width, int height, int depth) {
    const int plane = depth == 1 ? 0 : threadIdx.z * width * height;
    return plane + (height == 1 ? 0 : threadIdx.y * width) + threadIdx.x;
}
ANYGPU_WEAK unsigned WarpId() {
    return RowMajorTid(blockDim.x, blockDim.y, blockDim.z) / gpu::warp_size;
}
ANYGPU_WEAK gpu::detail::Mask LaneMaskLt() { return (gpu::detail::Mask(1) << LaneId()) - 1; }
ANYGPU_WEAK gpu::detail::Mask LaneMaskLe() { return LaneMaskLt() << 1 | 1; }
ANYGPU_WEAK gpu::detail::Mask LaneMaskGt() { return ~LaneMaskLe(); }
ANYGPU_WEAK gpu::detail::Mask LaneMaskGe() { return ~LaneMaskLt(); }
ANYGPU_WEAK void CTA_SYNC() { __syncthreads(); }
template <class Mask> ANYGPU_INLINE void WARP_SYNC(Mask members) { __syncwarp(members); }

namespace detail {

using gpu::detail::Lanes, gpu::detail::Shuffle;

template <int x, int y, int z> struct Block {
    static constexpr int threads = x * y * z;
    static constexpr bool is_warp = false;

    static ANYGPU_INLINE unsigned rank() { return RowMajorTid(x, y, z); }
    static ANYGPU_INLINE void sync() { __syncthreads(); }
};

// A warp holds several logical ones if their size is a power of two, and otherwise only one.
template <int size> struct Warp {
    static_assert(size >= 1 && size <= gpu::warp_size,
                  "a logical warp is no wider than a real one");
    static constexpr int threads = size;
    static constexpr bool is_warp = true;
    static constexpr int width = PowerOfTwo<size>::VALUE ? size : size < 32 ? 32 : 64;

    static ANYGPU_INLINE unsigned rank() {
        return width == gpu::warp_size ? LaneId() : LaneId() % width;
    }
    static ANYGPU_INLINE unsigned first_lane() {
        return width == gpu::warp_size ? 0 : LaneId() - rank();
    }
    static ANYGPU_INLINE Lanes lanes() { return ~Lanes(0) >> (64 - size) << first_lane(); }
    static ANYGPU_INLINE void sync() { gpu::detail::sync_lanes(lanes()); }

    template <Shuffle mode, class T> static ANYGPU_INLINE T fetch(const T& value, int operand) {
        return gpu::detail::shuffle<mode>(lanes(), value, operand, width);
    }
};

// Block collectives work in groups of this many lanes on every target, so that they round alike.
constexpr int group_size = 32;
using Group = Warp<group_size>;
template <class Team> constexpr int groups_in = (Team::threads + group_size - 1) / group_size;

// The base of a collective `Self`, which uses a `Room` in shared memory.
template <class Self, class Room> class Collective {
public:
    struct TempStorage : Uninitialized<Room> {};

    ANYGPU_INLINE Collective() : room_(own_storage().Alias()) {}
    ANYGPU_INLINE Collective(TempStorage& storage) : room_(storage.Alias()) {}

protected:
    Room& room_;

private:
    static ANYGPU_INLINE TempStorage& own_storage() {
        __shared__ TempStorage storage;
        return storage;
    }
};

}  // namespace detail

template <int threads> ANYGPU_INLINE gpu::detail::Mask WarpMask(unsigned logical_warp) {
    const unsigned first = PowerOfTwo<threads>::VALUE ? logical_warp * threads % gpu::warp_size : 0;
    return gpu::detail::Mask(~detail::Lanes(0) >> (64 - threads) << first);
}

// Shuffles of any type. A lane whose source lies beyond `first` or `last` keeps its own value.
#ifdef ANYGPU_CUDA
#define ANYGPU_SHUFFLE_AMONG(mode, operand) \
    gpu::detail::shuffle<detail::Shuffle::mode>(detail::Lanes(members), value, operand, threads)
#else
#define ANYGPU_SHUFFLE_AMONG(mode, operand)                                                     \
    gpu::detail::shuffle<detail::Shuffle::mode>(gpu::detail::lanes_of(members), value, operand, \
                                                threads)
#endif
template <int threads, class T, class Mask>
ANYGPU_INLINE T ShuffleIndex(T value, int lane, Mask members) {
    return ANYGPU_SHUFFLE_AMONG(index, lane);
}
template <int threads, class T, class Mask>
ANYGPU_INLINE T ShuffleUp(T value, int distance, int first, Mask members) {
    const T other = ANYGPU_SHUFFLE_AMONG(up, distance);
    return int(LaneId() % threads) - distance >= first ? other : value;
}
template <int threads, class T, class Mask>
ANYGPU_INLINE T ShuffleDown(T value, int distance, int last, Mask members) {
    const T other = ANYGPU_SHUFFLE_AMONG(down, distance);
    return int(LaneId() % threads) + distance <= last ? other : value;
}
#undef ANYGPU_SHUFFLE_AMONG

}  // namespace cub

#endif

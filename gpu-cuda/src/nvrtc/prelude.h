// The warp primitives on NVIDIA's GPUs.
namespace gpu {
namespace detail {

template <Shuffle mode>
__device__ __forceinline__ unsigned shuffle_word(Lanes lanes, unsigned word, int operand,
                                                 int width) {
    if constexpr (mode == Shuffle::index) {
        return __shfl_sync(unsigned(lanes), word, operand, width);
    } else if constexpr (mode == Shuffle::up) {
        return __shfl_up_sync(unsigned(lanes), word, operand, width);
    } else if constexpr (mode == Shuffle::down) {
        return __shfl_down_sync(unsigned(lanes), word, operand, width);
    } else {
        return __shfl_xor_sync(unsigned(lanes), word, operand, width);
    }
}

__device__ __forceinline__ Lanes vote(Lanes lanes, bool predicate) {
    return __ballot_sync(unsigned(lanes), predicate) & lanes;
}

__device__ __forceinline__ Lanes active_lanes() { return __activemask(); }

__device__ __forceinline__ void sync_lanes(Lanes lanes) { __syncwarp(unsigned(lanes)); }

__device__ __forceinline__ void copy_bytes(void* to, const void* from, size_t bytes) {
    memcpy(to, from, bytes);
}

[[noreturn]] __device__ __forceinline__ void trap() {
    __trap();
    __builtin_unreachable();
}

}  // namespace detail
}  // namespace gpu

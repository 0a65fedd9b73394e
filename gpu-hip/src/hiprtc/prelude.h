// The warp primitives on AMD's GPUs. A wavefront runs in lockstep, so naming the lanes that take
// part only narrows a vote.
namespace gpu {
namespace detail {

template <Shuffle mode>
__device__ __forceinline__ unsigned shuffle_word([[maybe_unused]] Lanes lanes, unsigned word,
                                                 int operand, int width) {
    if constexpr (mode == Shuffle::index) {
        return __shfl(word, operand, width);
    } else if constexpr (mode == Shuffle::up) {
        return __shfl_up(word, operand, width);
    } else if constexpr (mode == Shuffle::down) {
        return __shfl_down(word, operand, width);
    } else {
        return __shfl_xor(word, operand, width);
    }
}

__device__ __forceinline__ Lanes vote(Lanes lanes, bool predicate) {
    return __ballot(predicate) & lanes;
}

__device__ __forceinline__ Lanes active_lanes() {
    return __builtin_amdgcn_read_exec() & whole_warp;
}

__device__ __forceinline__ void sync_lanes([[maybe_unused]] Lanes lanes) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

__device__ __forceinline__ void copy_bytes(void* to, const void* from, size_t bytes) {
    __builtin_memcpy(to, from, bytes);
}

[[noreturn]] __device__ __forceinline__ void trap() { __builtin_trap(); }

}  // namespace detail
}  // namespace gpu

// The compiler has no option for a register cap, only an attribute.
#ifdef ANYGPU_MAX_REGISTERS
#undef __global__
#if defined(__gfx90a__) || defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || \
    defined(__gfx950__)
// These double the number, as their matrix registers share one file with the others.
#define __global__ __attribute__((global, amdgpu_num_vgpr(ANYGPU_MAX_REGISTERS / 2)))
#else
#define __global__ __attribute__((global, amdgpu_num_vgpr(ANYGPU_MAX_REGISTERS)))
#endif
#endif

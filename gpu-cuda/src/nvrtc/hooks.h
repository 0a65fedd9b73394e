// The hooks of the kernel language on NVIDIA's GPUs; gpu-source/include/prelude/warp.h lists them.
namespace gpu {
namespace detail {

using Word = unsigned;

template <Shuffle mode>
ANYGPU_INLINE Word shuffle_word(Lanes lanes, Word word, int operand, int width) {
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

ANYGPU_INLINE Lanes vote(Lanes lanes, bool predicate) {
    return __ballot_sync(unsigned(lanes), predicate) & lanes;
}

// A template, as GPUs before `sm_70` lack the call.
template <class Number> ANYGPU_INLINE Lanes match(Lanes lanes, Number number) {
    return __match_any_sync(unsigned(lanes), number);
}

ANYGPU_INLINE Lanes active_lanes(unsigned) { return __activemask(); }
ANYGPU_INLINE Lanes converged(unsigned line) { return active_lanes(line); }
ANYGPU_INLINE void sync_lanes(Lanes lanes) { __syncwarp(unsigned(lanes)); }
ANYGPU_INLINE void sync_block(unsigned) { __syncthreads(); }
ANYGPU_INLINE void copy_bytes(void* to, const void* from, size_t bytes) { memcpy(to, from, bytes); }

[[noreturn]] ANYGPU_INLINE void trap() {
    __trap();
    __builtin_unreachable();
}

}  // namespace detail
}  // namespace gpu

ANYGPU_WEAK unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

// NVRTC declares these, but from `sm_70` on its assembler refuses them.
#if __CUDA_ARCH__ >= 700
#define __ballot anygpu_ballot
#define __any anygpu_any
#define __all anygpu_all
#endif

// NVRTC's versions would promise headers that are not there. prelude/as_cuda.h gives ours.
#ifdef ANYGPU_AS_CUDA
#undef CUDART_VERSION
#undef CUDA_VERSION
#undef __CUDACC_VER_MAJOR__
#undef __CUDACC_VER_MINOR__
#undef __CUDACC_VER_BUILD__
#endif

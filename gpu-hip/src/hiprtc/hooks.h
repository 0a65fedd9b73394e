// The hooks of the kernel language on AMD's GPUs, besides those in lanes.h.
// gpu-source/include/prelude/warp.h lists them.
#define ANYGPU_HAS_CALLS_WITHOUT_MASKS

namespace gpu {
namespace detail {

ANYGPU_INLINE void sync_lanes([[maybe_unused]] Lanes named_lanes) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

ANYGPU_INLINE void sync_block(unsigned) { __syncthreads(); }
ANYGPU_INLINE void before_poll() { __threadfence_system(); }
[[noreturn]] ANYGPU_INLINE void trap() { __builtin_trap(); }

ANYGPU_INLINE void copy_bytes(void* to, const void* from, size_t bytes) {
    __builtin_memcpy(to, from, bytes);
}

}  // namespace detail
}  // namespace gpu

// Some versions of HIP declare these, but only for 64-bit masks or for a few types.
#define __shfl_sync anygpu_shfl_sync
#define __shfl_up_sync anygpu_shfl_up_sync
#define __shfl_down_sync anygpu_shfl_down_sync
#define __shfl_xor_sync anygpu_shfl_xor_sync
#define __ballot_sync anygpu_ballot_sync
#define __any_sync anygpu_any_sync
#define __all_sync anygpu_all_sync
#define __uni_sync anygpu_uni_sync
#define __match_any_sync anygpu_match_any_sync
#define __match_all_sync anygpu_match_all_sync
#define __reduce_add_sync anygpu_reduce_add_sync
#define __reduce_min_sync anygpu_reduce_min_sync
#define __reduce_max_sync anygpu_reduce_max_sync
#define __reduce_and_sync anygpu_reduce_and_sync
#define __reduce_or_sync anygpu_reduce_or_sync
#define __reduce_xor_sync anygpu_reduce_xor_sync
#define __activemask anygpu_activemask
#define __syncwarp anygpu_syncwarp
#define __nanosleep anygpu_nanosleep
#define __trap anygpu_trap
#define __ldg anygpu_ldg
#define __ldca anygpu_ldca
#define __ldcs anygpu_ldcs
#define __ldlu anygpu_ldlu
#define __stwb anygpu_stwb
#define __stcs anygpu_stcs

// The shortest sleep is 64 clocks, some 32 ns.
__device__ inline void __nanosleep(unsigned nanoseconds) {
    constexpr unsigned step = 32, longest = 1000000;
    for (unsigned slept = 0; slept < nanoseconds && slept < longest; slept += step) {
        __builtin_amdgcn_s_sleep(1);
    }
}

ANYGPU_WEAK float __tanhf(float x) { return tanhf(x); }

// HIP has no atomics for a block alone, so the device's serve.
#define ANYGPU_BLOCK_ATOMIC(name)                                                          \
    template <class T, class... Operands>                                                  \
    ANYGPU_INLINE T name##_block(T* address, Operands... operands) {                       \
        return name(address, T(operands)...);                                              \
    }
ANYGPU_BLOCK_ATOMIC(atomicAdd) ANYGPU_BLOCK_ATOMIC(atomicSub) ANYGPU_BLOCK_ATOMIC(atomicExch)
ANYGPU_BLOCK_ATOMIC(atomicMin) ANYGPU_BLOCK_ATOMIC(atomicMax) ANYGPU_BLOCK_ATOMIC(atomicCAS)
ANYGPU_BLOCK_ATOMIC(atomicInc) ANYGPU_BLOCK_ATOMIC(atomicDec)
ANYGPU_BLOCK_ATOMIC(atomicAnd) ANYGPU_BLOCK_ATOMIC(atomicOr) ANYGPU_BLOCK_ATOMIC(atomicXor)

#define ANYGPU_SYSTEM_ATOMIC(name, next)                                                   \
    ANYGPU_WEAK unsigned name(unsigned* address, unsigned limit) {                         \
        for (unsigned seen = *address;;) {                                                 \
            const unsigned old = seen;                                                     \
            seen = atomicCAS_system(address, old, next);                                   \
            if (seen == old) return old;                                                   \
        }                                                                                  \
    }
ANYGPU_SYSTEM_ATOMIC(atomicInc_system, old >= limit ? 0 : old + 1)
ANYGPU_SYSTEM_ATOMIC(atomicDec_system, old == 0 || old > limit ? limit : old - 1)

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

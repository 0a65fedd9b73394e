// The intrinsics that hipRTC lacks, or has with other results than CUDA's. Those are renamed.
#if !defined(ANYGPU_HIP_REPAIRS_H) && defined(ANYGPU_HIP)
#define ANYGPU_HIP_REPAIRS_H
#include <anygpu_rounding.h>

// Its own may be fused with their neighbours, which these names are meant to prevent.
#define __fadd_rn anygpu_fadd_rn
#define __fsub_rn anygpu_fsub_rn
#define __fmul_rn anygpu_fmul_rn
#define __dadd_rn anygpu_dadd_rn
#define __dsub_rn anygpu_dsub_rn
#define __dmul_rn anygpu_dmul_rn
#define ANYGPU_UNFUSED_AS(name, Real, op)   \
    ANYGPU_WEAK Real name(Real a, Real b) { \
        ANYGPU_UNFUSED                      \
        return a op b;                      \
    }
ANYGPU_UNFUSED_AS(__fadd_rn, float, +) ANYGPU_UNFUSED_AS(__dadd_rn, double, +)
ANYGPU_UNFUSED_AS(__fsub_rn, float, -) ANYGPU_UNFUSED_AS(__dsub_rn, double, -)
ANYGPU_UNFUSED_AS(__fmul_rn, float, *) ANYGPU_UNFUSED_AS(__dmul_rn, double, *)

// Its roots are approximate, and it lets a NaN through.
#define __fsqrt_rn anygpu_fsqrt_rn
#define __frsqrt_rn anygpu_frsqrt_rn
#define __saturatef anygpu_saturatef
ANYGPU_WEAK float __fsqrt_rn(float x) { return __builtin_sqrtf(x); }
ANYGPU_WEAK float __frsqrt_rn(float x) { return 1 / __builtin_sqrt(x); }
ANYGPU_WEAK float __saturatef(float x) { return ::fminf(::fmaxf(x, 0), 1); }

// In ROCm 6 the sums overflow.
#ifndef ANYGPU_WITHOUT_HIP_NUMBERS
ANYGPU_INLINE __half anygpu_hadd(__half a, __half b) { return __hadd(a, b); }
#endif
#define __hadd anygpu_hadd
#define __rhadd anygpu_rhadd
#define __uhadd anygpu_uhadd
#define __urhadd anygpu_urhadd
ANYGPU_WEAK int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
ANYGPU_WEAK int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
ANYGPU_WEAK unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
ANYGPU_WEAK unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

// Its conversions are casts, which mean nothing outside the integer's range.
#define __float2int_rn anygpu_float2int_rn
#define __float2int_rz anygpu_float2int_rz
#define __float2int_rd anygpu_float2int_rd
#define __float2int_ru anygpu_float2int_ru
#define __float2uint_rn anygpu_float2uint_rn
#define __float2uint_rz anygpu_float2uint_rz
#define __float2uint_rd anygpu_float2uint_rd
#define __float2uint_ru anygpu_float2uint_ru
#define __float2ll_rn anygpu_float2ll_rn
#define __float2ll_rz anygpu_float2ll_rz
#define __float2ll_rd anygpu_float2ll_rd
#define __float2ll_ru anygpu_float2ll_ru
#define __float2ull_rn anygpu_float2ull_rn
#define __float2ull_rz anygpu_float2ull_rz
#define __float2ull_rd anygpu_float2ull_rd
#define __float2ull_ru anygpu_float2ull_ru
#define __double2int_rn anygpu_double2int_rn
#define __double2int_rz anygpu_double2int_rz
#define __double2int_rd anygpu_double2int_rd
#define __double2int_ru anygpu_double2int_ru
#define __double2uint_rn anygpu_double2uint_rn
#define __double2uint_rz anygpu_double2uint_rz
#define __double2uint_rd anygpu_double2uint_rd
#define __double2uint_ru anygpu_double2uint_ru
#define __double2ll_rn anygpu_double2ll_rn
#define __double2ll_rz anygpu_double2ll_rz
#define __double2ll_rd anygpu_double2ll_rd
#define __double2ll_ru anygpu_double2ll_ru
#define __double2ull_rn anygpu_double2ull_rn
#define __double2ull_rz anygpu_double2ull_rz
#define __double2ull_rd anygpu_double2ull_rd
#define __double2ull_ru anygpu_double2ull_ru
#define ANYGPU_SATURATING(suffix, mode, ptx_mode, Real, name, Integer)            \
    ANYGPU_WEAK Integer __##Real##2##name##suffix(Real value) {                   \
        return gpu::narrow::to_integer<Integer, gpu::narrow::Round::mode>(value); \
    }
#define ANYGPU_SATURATING_TO(name, Integer)                    \
    ANYGPU_ROUNDINGS(ANYGPU_SATURATING, float, name, Integer)  \
    ANYGPU_ROUNDINGS(ANYGPU_SATURATING, double, name, Integer)
ANYGPU_SATURATING_TO(int, int) ANYGPU_SATURATING_TO(uint, unsigned)
ANYGPU_SATURATING_TO(ll, long long) ANYGPU_SATURATING_TO(ull, unsigned long long)

// ROCm 6 has no swap of 16 bits, from which sources make their own atomics on halves.
ANYGPU_WEAK unsigned short atomicCAS(unsigned short* address, unsigned short expected,
                                     unsigned short value) {
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    return expected;
}

#endif

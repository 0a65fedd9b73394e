// IEEE half precision.
#ifndef ANYGPU_FP16_H
#define ANYGPU_FP16_H
#define __CUDA_FP16_TYPES_EXIST__
#include <anygpu_narrow_float.h>

#define ANYGPU_ONE __half
#define ANYGPU_TWO __half2
#define ANYGPU_ONE_RAW __half_raw
#define ANYGPU_TWO_RAW __half2_raw
#define ANYGPU_FORMAT gpu::narrow::Binary16
#define ANYGPU_NAME(start, end) start##half##end
#define ANYGPU_PICK(for_half, for_brain) for_half
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define ANYGPU_HAS_CONVERSIONS 1
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define ANYGPU_HAS_OPERATORS 1
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define ANYGPU_HAS_PAIR_OPERATORS 1
#endif

#if defined(ANYGPU_HIP) && !defined(ANYGPU_WITHOUT_HIP_NUMBERS)
// hipRTC has the types built in, and most of the functions. Its own win, except for those that are
// renamed here: their results are not CUDA's, or sources define them for themselves.
#define ANYGPU_IS_BUILT_IN 1
#define ANYGPU_FIRM ANYGPU_WEAK
#include <anygpu_narrow_renamed.h>
#else
#define ANYGPU_FIRM ANYGPU_INLINE
#endif
#include <anygpu_narrow_all.h>

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif

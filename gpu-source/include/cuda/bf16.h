// bfloat16, which is the upper half of a float.
#ifndef ANYGPU_BF16_H
#define ANYGPU_BF16_H
#define __CUDA_BF16_TYPES_EXIST__
// CUDA's own header brings this one. On AMD it renames functions that both formats have.
#if defined(ANYGPU_AS_CUDA) || defined(ANYGPU_HIP)
#include <cuda_fp16.h>
#endif

#ifdef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_
// A hipRTC that has the functions built in lacks only CUDA's names for the types.
using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
#else
#include <anygpu_narrow_float.h>

#define ANYGPU_ONE __nv_bfloat16
#define ANYGPU_TWO __nv_bfloat162
#define ANYGPU_ONE_RAW __nv_bfloat16_raw
#define ANYGPU_TWO_RAW __nv_bfloat162_raw
#define ANYGPU_FORMAT gpu::narrow::Brain16
#define ANYGPU_NAME(start, end) start##bfloat16##end
#define ANYGPU_PICK(for_half, for_brain) for_brain
#define ANYGPU_FIRM ANYGPU_INLINE
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define ANYGPU_HAS_CONVERSIONS 1
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define ANYGPU_HAS_OPERATORS 1
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define ANYGPU_HAS_PAIR_OPERATORS 1
#endif
#include <anygpu_narrow_all.h>
#endif

#ifndef CUDA_NO_BFLOAT16
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
#endif

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif

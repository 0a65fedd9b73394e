// The 8-bit floats, under CUDA's names.
#ifndef ANYGPU_FP8_H
#define ANYGPU_FP8_H
#define __CUDA_FP8_TYPES_EXIST__
#include <anygpu_tiny_float.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
#if !defined(ANYGPU_CUDA) && !defined(ANYGPU_ROUND_MODE)
#define ANYGPU_ROUND_MODE
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
#endif

#define ANYGPU_TINY_TYPE(name, Base, Format)               \
    struct name : gpu::narrow::Base<gpu::narrow::Format> { \
        using Base::Base;                                  \
    };
#define ANYGPU_TINY_TYPES(name, Format)                   \
    ANYGPU_TINY_TYPE(__nv_fp8_##name, TinyOne, Format)    \
    ANYGPU_TINY_TYPE(__nv_fp8x2_##name, TinyTwo, Format)  \
    ANYGPU_TINY_TYPE(__nv_fp8x4_##name, TinyFour, Format)
ANYGPU_TINY_TYPES(e4m3, E4M3)
ANYGPU_TINY_TYPES(e5m2, E5M2)
ANYGPU_TINY_TYPES(e8m0, E8M0<gpu::narrow::Round::up>)

#define ANYGPU_BY_INTERPRETATION(kind, Class, call)                   \
    (kind == __NV_E4M3 ? gpu::narrow::Class<gpu::narrow::E4M3>::call  \
                       : gpu::narrow::Class<gpu::narrow::E5M2>::call)
ANYGPU_TINY_FUNCTIONS(__nv_cvt_, __nv_saturation_t, __nv_fp8_interpretation_t,
                      ANYGPU_BY_INTERPRETATION, __NV_SATFINITE)

// CUDA allows only these two roundings.
#define ANYGPU_POWERS(mode) gpu::narrow::E8M0<gpu::narrow::Round::mode>
#define ANYGPU_BY_ROUNDING(kind, Class, call)                                 \
    (kind == cudaRoundPosInf ? gpu::narrow::Class<ANYGPU_POWERS(up)>::call    \
                             : gpu::narrow::Class<ANYGPU_POWERS(zero)>::call)
#define ANYGPU_TO_POWERS(name, Codes, Source, Number)                                          \
    ANYGPU_TINY_PACK(__nv_cvt_##name, Codes, Source, Number, __nv_saturation_t, cudaRoundMode, \
                     ANYGPU_BY_ROUNDING, __NV_SATFINITE)
ANYGPU_TO_POWERS(float_to_e8m0, uint8_t, float, float)
ANYGPU_TO_POWERS(double_to_e8m0, uint8_t, double, double)
ANYGPU_TO_POWERS(bfloat16raw_to_e8m0, uint8_t, __nv_bfloat16_raw, __nv_bfloat16)
ANYGPU_TO_POWERS(float2_to_e8m0x2, uint16_t, float2, float2)
ANYGPU_TO_POWERS(double2_to_e8m0x2, uint16_t, double2, double2)
ANYGPU_TO_POWERS(bfloat162raw_to_e8m0x2, uint16_t, __nv_bfloat162_raw, __nv_bfloat162)

ANYGPU_WEAK __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(unsigned char code) {
    const float value = gpu::narrow::Tiny<ANYGPU_POWERS(up)>::decode(code);
    return {(unsigned short)(gpu::narrow::bits(value) >> 16)};
}
ANYGPU_WEAK __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(unsigned short codes) {
    return {__nv_cvt_e8m0_to_bf16raw(codes & 0xff).x, __nv_cvt_e8m0_to_bf16raw(codes >> 8).x};
}

#endif

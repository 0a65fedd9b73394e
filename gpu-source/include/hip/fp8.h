// The 8-bit floats, under HIP's names. Unlike CUDA's, they convert to and from floats unasked.
#ifndef ANYGPU_HIP_FP8_H
#define ANYGPU_HIP_FP8_H
#include <anygpu_tiny_float.h>
#include <hip/hip_bf16.h>

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned __hip_fp8x4_storage_t;

enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };

#define ANYGPU_HIP_TINY_TYPE(name, Base, Format, Wide)                        \
    struct name : gpu::narrow::Base<gpu::narrow::Format> {                    \
        using Base::Base;                                                     \
        name() = default;                                                     \
        ANYGPU_INLINE name(Wide value) : Base(value) {}                       \
        ANYGPU_INLINE operator Wide() const { return Base::operator Wide(); } \
    };
#define ANYGPU_HIP_TINY_TYPES(name, Format)                            \
    ANYGPU_HIP_TINY_TYPE(__hip_fp8_##name, TinyOne, Format, float)     \
    ANYGPU_HIP_TINY_TYPE(__hip_fp8x2_##name, TinyTwo, Format, float2)  \
    ANYGPU_HIP_TINY_TYPE(__hip_fp8x4_##name, TinyFour, Format, float4)
ANYGPU_HIP_TINY_TYPES(e4m3, E4M3)
ANYGPU_HIP_TINY_TYPES(e5m2, E5M2)
ANYGPU_HIP_TINY_TYPES(e4m3_fnuz, UnsignedZero<gpu::narrow::E4M3>)
ANYGPU_HIP_TINY_TYPES(e5m2_fnuz, UnsignedZero<gpu::narrow::E5M2>)

#define ANYGPU_FNUZ(Format) gpu::narrow::UnsignedZero<gpu::narrow::Format>
#define ANYGPU_BY_HIP_INTERPRETATION(kind, Class, call)                       \
    (kind == __HIP_E4M3        ? gpu::narrow::Class<gpu::narrow::E4M3>::call  \
     : kind == __HIP_E5M2      ? gpu::narrow::Class<gpu::narrow::E5M2>::call  \
     : kind == __HIP_E4M3_FNUZ ? gpu::narrow::Class<ANYGPU_FNUZ(E4M3)>::call  \
                               : gpu::narrow::Class<ANYGPU_FNUZ(E5M2)>::call)
ANYGPU_TINY_FUNCTIONS(__hip_cvt_, __hip_saturation_t, __hip_fp8_interpretation_t,
                      ANYGPU_BY_HIP_INTERPRETATION, __HIP_SATFINITE)

#endif

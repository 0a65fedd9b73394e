// The 8-bit floats, alone and in packs of two and four. A `Format` converts two numbers at a time,
// as NVIDIA's instructions do; the compiler drops the second where only one is wanted.
#ifndef ANYGPU_TINY_FLOAT_H
#define ANYGPU_TINY_FLOAT_H
#include <anygpu_narrow_float.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace gpu {
namespace narrow {

// It has no infinity, and uses those codes for numbers.
struct E4M3 : Layout<4, 3> {
    static constexpr unsigned largest = nan - 1, infinity = nan;
};
struct E5M2 : Layout<5, 2> {};

// AMD's variants, with no infinity either. The code of the negative zero is their one NaN.
template <class Usual> struct UnsignedZero : Usual {
    static constexpr int bias = Usual::bias + 1;
    static constexpr unsigned largest = Usual::sign - 1, nan = Usual::sign, infinity = nan;
};

// A power of two, with no sign and no zero.
template <Round mode> struct E8M0 {};
template <class Format> constexpr bool is_power = false;
template <Round mode> constexpr bool is_power<E8M0<mode>> = true;

template <class Format> struct Tiny {
    static constexpr bool has_negative_zero = Format::nan != Format::sign;

    ANYGPU_INLINE static unsigned encode(float value, bool saturates) {
        if (value != value || (!has_negative_zero && ::isinf(value))) return Format::nan;
        const unsigned size = rounded_size<Format, Round::nearest>(value);
        const unsigned limit = saturates ? Format::largest : Format::infinity;
        const bool is_negative = bits(value) >> 31 && (has_negative_zero || size != 0);
        return (is_negative ? Format::sign : 0) | (size > Format::largest ? limit : size);
    }

    ANYGPU_INLINE static float decode(unsigned code) {
        const unsigned size = code & ~Format::sign;
        const bool is_infinite = size == Format::infinity && size != Format::nan;
        if (code == Format::nan || (size > Format::largest && !is_infinite)) return NAN;
        const float value = is_infinite ? INFINITY : finite_size<Format>(size);
        return code & Format::sign ? -value : value;
    }

    ANYGPU_INLINE static bool is_zero(unsigned code) {
        return (has_negative_zero ? code & ~Format::sign : code) == 0;
    }
};

template <Round mode> struct Tiny<E8M0<mode>> {
    static constexpr unsigned nan = 0xff, smallest_as_float = 1u << (Binary32::fraction_bits - 1);

    ANYGPU_INLINE static unsigned encode(float value, bool saturates) {
        const unsigned size = bits(value) & ~Binary32::sign;
        const bool rises = mode == Round::up && size > smallest_as_float && size < Binary32::infinity;
        const unsigned code =
            (size + (rises ? 2 * smallest_as_float - 1 : 0)) >> Binary32::fraction_bits;
        return saturates && code == nan && size <= Binary32::infinity ? nan - 1 : code;
    }

    ANYGPU_INLINE static float decode(unsigned code) {
        const unsigned wide = code == 0 ? smallest_as_float : code << Binary32::fraction_bits;
        return code == nan ? NAN : cast<float>(wide);
    }

    ANYGPU_INLINE static bool is_zero(unsigned) { return false; }
};

template <class Format> struct PortableCodes {
    ANYGPU_INLINE static unsigned short pack(float low, float high, bool saturates) {
        return Tiny<Format>::encode(low, saturates) | Tiny<Format>::encode(high, saturates) << 8;
    }
    ANYGPU_INLINE static unsigned short pack(__half2 pair, bool saturates) {
        return pack(__low2float(pair), __high2float(pair), saturates);
    }
    ANYGPU_INLINE static float2 floats(unsigned short codes) {
        return make_float2(Tiny<Format>::decode(codes & 0xff), Tiny<Format>::decode(codes >> 8));
    }
    ANYGPU_INLINE static __half2 halves(unsigned short codes) {
        return __float22half2_rn(floats(codes));
    }
};

template <class Format> struct Codes : PortableCodes<Format> {};

#if ANYGPU_HAS_PTX(890)
#define ANYGPU_CODES_BY_PTX(Format, type)                                                         \
    template <> struct Codes<Format> {                                                            \
        ANYGPU_INLINE static unsigned short pack(float low, float high, bool saturates) {         \
            unsigned short codes;                                                                 \
            asm("cvt.rn.satfinite." type ".f32 %0, %1, %2;" : "=h"(codes) : "f"(high), "f"(low)); \
            return saturates ? codes : PortableCodes<Format>::pack(low, high, false);             \
        }                                                                                         \
        ANYGPU_INLINE static unsigned short pack(__half2 pair, bool saturates) {                  \
            unsigned short codes;                                                                 \
            asm("cvt.rn.satfinite." type ".f16x2 %0, %1;" : "=h"(codes) : "r"(bits(pair)));       \
            return saturates ? codes : PortableCodes<Format>::pack(pair, false);                  \
        }                                                                                         \
        ANYGPU_INLINE static __half2 halves(unsigned short codes) {                               \
            unsigned pair;                                                                        \
            asm("cvt.rn.f16x2." type " %0, %1;" : "=r"(pair) : "h"(codes));                       \
            return cast<__half2>(pair);                                                           \
        }                                                                                         \
        ANYGPU_INLINE static float2 floats(unsigned short codes) {                                \
            return __half22float2(halves(codes));                                                 \
        }                                                                                         \
    };
ANYGPU_CODES_BY_PTX(E4M3, "e4m3x2")
ANYGPU_CODES_BY_PTX(E5M2, "e5m2x2")
#undef ANYGPU_CODES_BY_PTX
#endif

// The codes of a number, or of a pair, of any wider type.
template <class Format> struct Packer {
    ANYGPU_INLINE static unsigned short pack(float2 pair, bool saturates) {
        return Codes<Format>::pack(pair.x, pair.y, saturates);
    }
    ANYGPU_INLINE static unsigned short pack(double2 pair, bool saturates) {
        return Codes<Format>::pack(sticky(pair.x), sticky(pair.y), saturates);
    }
    ANYGPU_INLINE static unsigned short pack(__half2 pair, bool saturates) {
        return Codes<Format>::pack(pair, saturates);
    }
    ANYGPU_INLINE static unsigned short pack(__nv_bfloat162 pair, bool saturates) {
        return pack(__bfloat1622float2(pair), saturates);
    }
    ANYGPU_INLINE static unsigned char pack(float value, bool saturates) {
        return Codes<Format>::pack(value, 0, saturates);
    }
    template <class Number, class = IfNumber<Number>>
    ANYGPU_INLINE static unsigned char pack(Number value, bool saturates) {
        // An integer that a float cannot hold is far beyond all but the powers of two.
        const bool may_round_twice =
            is_real<decltype(+value)> || (is_power<Format> && sizeof(value) > 2);
        return pack(may_round_twice ? sticky(+value) : float(value), saturates);
    }
    ANYGPU_INLINE static unsigned char pack(__half value, bool saturates) {
        return pack(cast<__half2>(unsigned(bits(value))), saturates);
    }
    ANYGPU_INLINE static unsigned char pack(__nv_bfloat16 value, bool saturates) {
        return pack(__bfloat162float(value), saturates);
    }
};

#if defined(__CUDA_NO_FP8_CONVERSIONS__) || defined(__CUDA_NO_FP8_CONVERSION_OPERATORS__)
#define ANYGPU_WIDENING(Type, ...)
#else
#define ANYGPU_WIDENING(Type, ...)                                       \
    ANYGPU_INLINE explicit operator Type() const { return __VA_ARGS__; }
#endif
#ifdef __CUDA_NO_FP8_CONVERSIONS__
#define ANYGPU_NARROWING(Self, parameters, ...)
#else
#define ANYGPU_NARROWING(Self, parameters, ...)                  \
    ANYGPU_INLINE explicit Self parameters : __x(__VA_ARGS__) {}
#endif
#define ANYGPU_FROM(Self, Wider)                                             \
    ANYGPU_NARROWING(Self, (Wider value), Packer<Format>::pack(value, true))
#define ANYGPU_INTEGER(Integer)                                                         \
    ANYGPU_FROM(TinyOne, Integer) ANYGPU_WIDENING(Integer, truncated<Integer>(exact()))

template <class Format> struct TinyOne {
    unsigned char __x;

    TinyOne() = default;
    ANYGPU_FROM(TinyOne, float) ANYGPU_WIDENING(float, wide())
    ANYGPU_FROM(TinyOne, double) ANYGPU_WIDENING(double, wide())
    ANYGPU_FROM(TinyOne, __half) ANYGPU_WIDENING(__half, Codes<Format>::halves(__x).x)
    ANYGPU_FROM(TinyOne, __nv_bfloat16) ANYGPU_WIDENING(__nv_bfloat16, brain())
    ANYGPU_WIDENING(bool, !Tiny<Format>::is_zero(__x))
    ANYGPU_INTEGER(char) ANYGPU_INTEGER(signed char) ANYGPU_INTEGER(unsigned char)
    ANYGPU_INTEGER(short) ANYGPU_INTEGER(unsigned short) ANYGPU_INTEGER(int) ANYGPU_INTEGER(unsigned)
    ANYGPU_INTEGER(long) ANYGPU_INTEGER(unsigned long)
    ANYGPU_INTEGER(long long) ANYGPU_INTEGER(unsigned long long)

protected:
    ANYGPU_INLINE float wide() const { return Codes<Format>::floats(__x).x; }
    ANYGPU_INLINE __nv_bfloat16 brain() const { return cast<__nv_bfloat16>(bits(wide()) >> 16); }
    // The nearest type that holds every number of this one.
    ANYGPU_INLINE auto exact() const {
        if constexpr (is_power<Format>) return brain();
        else return Codes<Format>::halves(__x).x;
    }
};

template <class Format> struct TinyTwo {
    unsigned short __x;

    TinyTwo() = default;
    ANYGPU_FROM(TinyTwo, float2) ANYGPU_WIDENING(float2, Codes<Format>::floats(__x))
    ANYGPU_FROM(TinyTwo, double2)
    ANYGPU_FROM(TinyTwo, __half2) ANYGPU_WIDENING(__half2, Codes<Format>::halves(__x))
    ANYGPU_FROM(TinyTwo, __nv_bfloat162)
    ANYGPU_WIDENING(__nv_bfloat162, __float22bfloat162_rn(Codes<Format>::floats(__x)))
};

template <class Format> struct TinyFour {
    unsigned __x;

    TinyFour() = default;
    ANYGPU_NARROWING(TinyFour, (float4 all),
                     join(make_float2(all.x, all.y), make_float2(all.z, all.w)))
#ifndef __CUDA_NO_FP8_CONVERSIONS__
    // CUDA 13 has three types for four doubles, and warns about the old one.
    template <class Doubles, class = detail::If<sizeof(Doubles().w) == sizeof(double), void>>
    ANYGPU_NARROWING(TinyFour, (Doubles all),
                     join(make_double2(all.x, all.y), make_double2(all.z, all.w)))
#endif
    ANYGPU_NARROWING(TinyFour, (__half2 low, __half2 high), join(low, high))
    ANYGPU_NARROWING(TinyFour, (__nv_bfloat162 low, __nv_bfloat162 high), join(low, high))
    ANYGPU_WIDENING(float4, wide())

protected:
    template <class Pair> ANYGPU_INLINE static unsigned join(Pair low, Pair high) {
        return Packer<Format>::pack(low, true) | unsigned(Packer<Format>::pack(high, true)) << 16;
    }
    ANYGPU_INLINE float4 wide() const {
        const float2 low = Codes<Format>::floats(__x), high = Codes<Format>::floats(__x >> 16);
        return make_float4(low.x, low.y, high.x, high.y);
    }
};

#undef ANYGPU_WIDENING
#undef ANYGPU_NARROWING
#undef ANYGPU_FROM
#undef ANYGPU_INTEGER

}  // namespace narrow
}  // namespace gpu

// The functions that start with `prefix` and convert to and from bare codes. `choose(kind, Class,
// call)` makes the call on the `Class` of the format that `kind` names.
#define ANYGPU_TINY_PACK(name, Codes, Source, Number, Saturation, Kind, choose, finite)            \
    ANYGPU_WEAK Codes name(Source value, Saturation saturation, Kind kind) {                       \
        return choose(kind, Packer, pack(gpu::narrow::cast<Number>(value), saturation == finite)); \
    }
#define ANYGPU_TINY_FUNCTIONS(prefix, Saturation, Kind, choose, finite)                  \
    ANYGPU_TINY_PACKS(prefix, Saturation, Kind, choose, finite)                          \
    ANYGPU_WEAK __half2_raw prefix##fp8x2_to_halfraw2(unsigned short codes, Kind kind) { \
        return gpu::narrow::cast<__half2_raw>(choose(kind, Codes, halves(codes)));       \
    }                                                                                    \
    ANYGPU_WEAK __half_raw prefix##fp8_to_halfraw(unsigned char code, Kind kind) {       \
        return gpu::narrow::cast<__half_raw>(prefix##fp8x2_to_halfraw2(code, kind));     \
    }
#define ANYGPU_TINY_PACKS(prefix, ...)                                                            \
    ANYGPU_TINY_PACK(prefix##float_to_fp8, uint8_t, float, float, __VA_ARGS__)                    \
    ANYGPU_TINY_PACK(prefix##double_to_fp8, uint8_t, double, double, __VA_ARGS__)                 \
    ANYGPU_TINY_PACK(prefix##halfraw_to_fp8, uint8_t, __half_raw, __half, __VA_ARGS__)            \
    ANYGPU_TINY_PACK(prefix##bfloat16raw_to_fp8, uint8_t, __nv_bfloat16_raw,                      \
                     __nv_bfloat16, __VA_ARGS__)                                                  \
    ANYGPU_TINY_PACK(prefix##float2_to_fp8x2, uint16_t, float2, float2, __VA_ARGS__)              \
    ANYGPU_TINY_PACK(prefix##double2_to_fp8x2, uint16_t, double2, double2, __VA_ARGS__)           \
    ANYGPU_TINY_PACK(prefix##halfraw2_to_fp8x2, uint16_t, __half2_raw, __half2, __VA_ARGS__)      \
    ANYGPU_TINY_PACK(prefix##bfloat16raw2_to_fp8x2, uint16_t, __nv_bfloat162_raw, __nv_bfloat162, \
                     __VA_ARGS__)

#endif

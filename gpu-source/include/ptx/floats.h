// PTX's instructions on floats, and its conversions. An approximate one is the accurate function.
#ifndef ANYGPU_PTX_FLOATS_H
#define ANYGPU_PTX_FLOATS_H
#include <anygpu_ptx_integers.h>

namespace anygpu_ptx {

// NVIDIA never fuses an instruction that names its rounding, and nor does the CPU.
#ifdef __clang__
#define ANYGPU_PTX_UNFUSED _Pragma("clang fp contract(off)")
#else
#define ANYGPU_PTX_UNFUSED
#endif

#define ANYGPU_PTX_REAL(T, f, least_normal) \
    ANYGPU_INLINE T add_(T a, T b) { ANYGPU_PTX_UNFUSED return a + b; } \
    ANYGPU_INLINE T sub_(T a, T b) { ANYGPU_PTX_UNFUSED return a - b; } \
    ANYGPU_INLINE T mul_(T a, T b) { ANYGPU_PTX_UNFUSED return a * b; } \
    ANYGPU_INLINE T div_(T a, T b) { return a / b; } \
    ANYGPU_INLINE T fma_(T a, T b, T c) { return ::fma##f(a, b, c); } \
    ANYGPU_INLINE T mad_(T a, T b, T c) { return ::fma##f(a, b, c); } \
    ANYGPU_INLINE T neg_(T a) { return -a; } \
    ANYGPU_INLINE T abs_(T a) { return ::fabs##f(a); } \
    ANYGPU_INLINE T copysign_(T sign, T size) { return ::copysign##f(size, sign); } \
    ANYGPU_INLINE T rcp_(T a) { return 1 / a; } \
    ANYGPU_INLINE T sqrt_(T a) { return ::sqrt##f(a); } \
    ANYGPU_INLINE T rsqrt_(T a) { return ::rsqrt##f(a); } \
    ANYGPU_INLINE T ex2_(T a) { return ::exp2##f(a); } \
    ANYGPU_INLINE T lg2_(T a) { return ::log2##f(a); } \
    ANYGPU_INLINE T sin_(T a) { return ::sin##f(a); } \
    ANYGPU_INLINE T cos_(T a) { return ::cos##f(a); } \
    ANYGPU_INLINE T tanh_(T a) { return ::tanh##f(a); } \
    ANYGPU_INLINE T whole_rn_(T a) { return ::rint##f(a); } \
    ANYGPU_INLINE T whole_rz_(T a) { return ::trunc##f(a); } \
    ANYGPU_INLINE T whole_rm_(T a) { return ::floor##f(a); } \
    ANYGPU_INLINE T whole_rp_(T a) { return ::ceil##f(a); } \
    /* A NaN loses to a number, and -0 is less than +0. */ \
    ANYGPU_INLINE T min_(T a, T b) { \
        if (a == b) return as_<T>(bits_(a) | bits_(b)); \
        return a < b || b != b ? a : b; \
    } \
    ANYGPU_INLINE T max_(T a, T b) { \
        if (a == b) return as_<T>(bits_(a) & bits_(b)); \
        return a > b || b != b ? a : b; \
    } \
    ANYGPU_INLINE T flushed_(T a) { return abs_(a) < least_normal ? copysign_(a, T(0)) : a; } \
    ANYGPU_INLINE T saturated_(T a) { return a > 1 ? 1 : a > 0 ? a : 0; }
ANYGPU_PTX_REAL(float, f, 0x1p-126f)
ANYGPU_PTX_REAL(double, , 0x1p-1022)

// `a * b + c`, where the product is exact. An inexact sum is made odd, so that rounding it again to
// fewer digits gives what rounding once would.
ANYGPU_INLINE double fma_to_odd_(double a, double b, double c) {
    const double product = a * b, sum = product + c, from_c = sum - product;
    const double error = (product - (sum - from_c)) + (c - from_c);
    if (!(error < 0 || error > 0) || bits_(sum) % 2 == 1) return sum;
    return as_<double>((error > 0) == (sum > 0) ? bits_(sum) + 1 : bits_(sum) - 1);
}

// A whole number as an integer, which saturates. A NaN gives only the top bit if 64 bits are
// involved, and otherwise 0.
template <class Integer> ANYGPU_INLINE Integer integer_(double whole, bool is_wide) {
    if (whole != whole) return Integer(Bits(is_wide) << (width<Integer> - 1));
    if (whole >= double(highest<Integer>)) return highest<Integer>;
    return whole <= double(lowest<Integer>) ? lowest<Integer> : Integer(whole);
}

// To the nearest, to zero, down and up.
enum Rounding { rn_, rz_, rm_, rp_ };

template <int exponent_bits, int fraction_bits> struct Format {
    static constexpr int fraction = fraction_bits, bias = (1 << (exponent_bits - 1)) - 1;
    static constexpr Bits unit = Bits(1) << fraction, sign = unit << exponent_bits;
    static constexpr Bits infinity = sign - unit;
};
using half_ = Format<5, 10>;
using bfloat_ = Format<8, 7>;
using Single = Format<8, 23>;
using Double = Format<11, 52>;

// The bits of `size * 2^scale` in the format `To`.
template <class To>
ANYGPU_INLINE Bits encoded(bool is_negative, Bits size, int scale, Rounding rounding) {
    const Bits sign = is_negative ? To::sign : 0;
    if (size == 0) return sign;
    const int exponent = max_(bfind_(size) + scale, 1 - To::bias);
    const int dropped = exponent - To::fraction - scale;
    const Bits kept = dropped > 0 ? shr_(size, dropped) : size << -dropped;
    // The dropped digits as a fraction of 2^64. Of far smaller ones, only their presence matters.
    const Bits rest = dropped > 64 ? 1 : shl_(size, 64 - dropped), half = Bits(1) << 63;
    const bool goes_outward = rounding == (is_negative ? rm_ : rp_);
    const bool goes_up = rounding == rn_ ? rest > half - kept % 2 : goes_outward && rest != 0;
    // A significand that reaches the next power of two carries into the exponent.
    const Bits bits = Bits(exponent + To::bias - 1) * To::unit + kept + goes_up;
    return sign | min_(bits, To::infinity - (rounding != rn_ && !goes_outward));
}

template <class To> ANYGPU_INLINE Bits narrowed_(double value, Rounding rounding = rn_) {
    const Bits bits = bits_(value), size = bits % Double::sign;
    if (size > Double::infinity) return To::sign - 1;
    if (size == Double::infinity) return (value < 0 ? To::sign : 0) | To::infinity;
    const int exponent = max_(int(size / Double::unit), 1);
    const Bits significand = size - (exponent - 1) * Double::unit;
    const int scale = exponent - Double::bias - Double::fraction;
    return encoded<To>(bits >= Double::sign, significand, scale, rounding);
}
template <class To> ANYGPU_INLINE Bits narrowed_(float value, Rounding rounding) {
    return narrowed_<To>(double(value), rounding);
}
template <class To, class Integer> ANYGPU_INLINE Bits narrowed_(Integer value, Rounding rounding) {
    const bool is_negative = is_signed<Integer> && (long long)value < 0;
    return encoded<To>(is_negative, is_negative ? -Bits(value) : Bits(value), 0, rounding);
}

template <class T, class From> ANYGPU_INLINE T real_(From value, Rounding rounding) {
    if (rounding == rn_) return T(value);
    if (sizeof(T) == 4) return as_<T>(narrowed_<Single>(value, rounding));
    return as_<T>(narrowed_<Double>(value, rounding));
}

// The value of a 16-bit float in the low end of `bits`.
template <class From> ANYGPU_INLINE double widened_(Bits bits) {
    const Bits size = bits % From::sign;
    const Bits moved = size << (Double::fraction - From::fraction);
    const Bits rebias = (Double::bias - From::bias) * Double::unit;
    const double least = as_<double>(rebias - (From::fraction - 1) * Double::unit);
    double value = as_<double>(size < From::infinity ? moved + rebias : moved | Double::infinity);
    if (size < From::unit) value = int(size) * least;
    return bits & From::sign ? -value : value;
}

}  // namespace anygpu_ptx

#endif

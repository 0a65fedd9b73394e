// The 16-bit floats of <cuda_fp16.h> and <cuda_bf16.h>. Arithmetic is done in `double`, which
// rounds to the same result.
#pragma once

namespace anygpu_host {

// A sign bit, an exponent, and `Fraction` bits of fraction.
template <int Fraction> struct Half {
    static constexpr int bias = (1 << (14 - Fraction)) - 1;
    static constexpr uint16_t sign = 0x8000, infinity = (2 * bias + 1) << Fraction, nan = 0x7fff;

    uint16_t bits;

    Half() = default;
    template <class Number, class = decltype(Number(1) + 1.0), class = If<!__is_class(Number), void>>
    Half(Number value) : bits(encode(value)) {}

    operator float() const {
        const int exponent = (bits & infinity) >> Fraction, fraction = bits & ((1 << Fraction) - 1);
        const int significand = fraction | (exponent != 0) << Fraction;
        const float size = (bits & infinity) == infinity
                               ? (fraction ? NAN : INFINITY)
                               : ldexpf(significand, max(exponent, 1) - bias - Fraction);
        return bits & sign ? -size : size;
    }

    // Rounds to the nearest, and ties to even.
    static uint16_t encode(double value) {
        if (value != value) return nan;
        const uint16_t negative = signbit(value) ? sign : 0;
        const int exponent = max(ilogb(value), 1 - bias);
        if (exponent > bias) return negative | infinity;
        // A significand that rounds up to the next power of two carries into the exponent.
        const int significand = int(rint(ldexp(fabs(value), Fraction - exponent)));
        return negative | (((exponent + bias - 1) << Fraction) + significand);
    }
};

template <int Fraction> struct alignas(4) HalfPair {
    Half<Fraction> x, y;

    HalfPair() = default;
    HalfPair(Half<Fraction> x, Half<Fraction> y) : x(x), y(y) {}
};

}  // namespace anygpu_host

#define ANYGPU_HALF_ARITHMETIC(name, op) \
    template <int F> anygpu_host::Half<F> operator op(anygpu_host::Half<F> a, \
                                                      anygpu_host::Half<F> b) { \
        return double(a) op double(b); \
    } \
    template <int F> anygpu_host::HalfPair<F> operator op(anygpu_host::HalfPair<F> a, \
                                                          anygpu_host::HalfPair<F> b) { \
        return {a.x op b.x, a.y op b.y}; \
    } \
    template <int F> auto& operator op##=(anygpu_host::Half<F>& a, \
                                          anygpu_host::Same<anygpu_host::Half<F>> b) { \
        return a = a op b; \
    } \
    template <int F> auto& operator op##=(anygpu_host::HalfPair<F>& a, \
                                          anygpu_host::HalfPair<F> b) { \
        return a = a op b; \
    } \
    template <int F> auto name(anygpu_host::Half<F> a, anygpu_host::Half<F> b) { return a op b; } \
    template <int F> auto name##2(anygpu_host::HalfPair<F> a, anygpu_host::HalfPair<F> b) { \
        return a op b; \
    }

namespace anygpu_host {
ANYGPU_HALF_ARITHMETIC(__hadd, +)
ANYGPU_HALF_ARITHMETIC(__hsub, -)
ANYGPU_HALF_ARITHMETIC(__hmul, *)
ANYGPU_HALF_ARITHMETIC(__hdiv, /)

#define ANYGPU_HALF_UNARY(name, function) \
    template <int F> Half<F> name(Half<F> a) { return function(double(a)); }
#define ANYGPU_HALF_BINARY(Result, name, result) \
    template <int F> Result name(Half<F> a, Half<F> b) { return result; }

ANYGPU_HALF_UNARY(operator-, -) ANYGPU_HALF_UNARY(__hneg, -) ANYGPU_HALF_UNARY(__habs, ::fabs)
ANYGPU_HALF_UNARY(hsqrt, ::sqrt) ANYGPU_HALF_UNARY(hrsqrt, ::rsqrt) ANYGPU_HALF_UNARY(hrcp, 1 /)
ANYGPU_HALF_UNARY(hexp, ::exp) ANYGPU_HALF_UNARY(hlog, ::log) ANYGPU_HALF_UNARY(hsin, ::sin)
ANYGPU_HALF_UNARY(hcos, ::cos) ANYGPU_HALF_UNARY(hfloor, ::floor) ANYGPU_HALF_UNARY(hceil, ::ceil)
ANYGPU_HALF_BINARY(Half<F>, __hmin, fminf(a, b)) ANYGPU_HALF_BINARY(Half<F>, __hmax, fmaxf(a, b))
ANYGPU_HALF_BINARY(bool, __heq, a == b) ANYGPU_HALF_BINARY(bool, __hne, a < b || a > b)
ANYGPU_HALF_BINARY(bool, __hlt, a < b) ANYGPU_HALF_BINARY(bool, __hle, a <= b)
ANYGPU_HALF_BINARY(bool, __hgt, a > b) ANYGPU_HALF_BINARY(bool, __hge, a >= b)

template <int F> bool __hisnan(Half<F> a) { return a != a; }
template <int F> Half<F> __hfma(Half<F> a, Half<F> b, Half<F> c) {
    return ::fma(double(a), double(b), double(c));
}
template <int F> HalfPair<F> __hfma2(HalfPair<F> a, HalfPair<F> b, HalfPair<F> c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <int F> float __low2float(HalfPair<F> pair) { return pair.x; }
template <int F> float __high2float(HalfPair<F> pair) { return pair.y; }
}  // namespace anygpu_host

// The conversions, whose names hold the type's.
#define ANYGPU_HALF_TYPE(name, plural, One, Pair) \
    inline One __float2##name(float value) { return value; } \
    inline One __float2##name##_rn(float value) { return value; } \
    inline One __double2##name(double value) { return value; } \
    inline One __int2##name##_rn(int value) { return value; } \
    inline float __##name##2float(One value) { return value; } \
    inline int __##name##2int_rn(One value) { return __float2int_rn(value); } \
    inline int __##name##2int_rz(One value) { return __float2int_rz(value); } \
    inline unsigned short __##name##_as_ushort(One value) { return value.bits; } \
    inline short __##name##_as_short(One value) { return value.bits; } \
    inline One __ushort_as_##name(unsigned short bits) { return anygpu_host::bits_as<One>(bits); } \
    inline One __short_as_##name(short bits) { return anygpu_host::bits_as<One>(bits); } \
    inline One __low2##name(Pair pair) { return pair.x; } \
    inline One __high2##name(Pair pair) { return pair.y; } \
    inline Pair make_##plural(One low, One high) { return {low, high}; } \
    inline Pair __halves2##plural(One low, One high) { return {low, high}; } \
    inline Pair __##name##2##plural(One value) { return {value, value}; } \
    inline Pair __float2##plural##_rn(float value) { return {value, value}; } \
    inline Pair __floats2##plural##_rn(float low, float high) { return {low, high}; } \
    inline Pair __float22##plural##_rn(float2 pair) { return {pair.x, pair.y}; } \
    inline float2 __##plural##2float2(Pair pair) { return {pair.x, pair.y}; }

// Arithmetic and conversions that round up, down or towards zero, which only NVIDIA's compiler has
// built in. Each takes the nearest result, and steps to its neighbour if the exact one lies that way.
// No thread's rounding mode is touched.
#if !defined(ANYGPU_DIRECTED_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_DIRECTED_H
#include <anygpu_rounding.h>

namespace gpu {
namespace narrow {

// `error` has the sign of the exact result less `nearest`. A NaN counts as no error.
template <Round mode, class Real, class Error>
ANYGPU_INLINE Real directed(Real nearest, Error error) {
    const bool is_negative = ::signbit(nearest);
    const bool rises = mode == Round::up || (mode == Round::zero && is_negative);
    if (!(rises ? error > 0 : error < 0)) return nearest;
    return cast<Real>(rises == is_negative ? bits(nearest) - 1 : bits(nearest) + 1);
}

// The same for a sum, which gives a negative zero if it cancels and is rounded down.
template <Round mode, class Real>
ANYGPU_INLINE Real directed_sum(Real nearest, Real error, bool has_negative_term) {
    if (mode == Round::down && nearest == 0 && error == 0 && has_negative_term) return -Real(0);
    return directed<mode>(nearest, error);
}

template <Round mode, class Real> ANYGPU_INLINE Real sum(Real a, Real b) {
    ANYGPU_UNFUSED
    const Real nearest = a + b;
    return directed_sum<mode>(nearest, error_of_sum(a, b, nearest), ::signbit(a) || ::signbit(b));
}

// A number as a fraction and a power of two. Errors are taken among fractions, where none underflows.
template <class Real> struct Split {
    int exponent = 0;
    Real fraction;

    ANYGPU_INLINE explicit Split(Real value) : fraction(::frexp(value, &exponent)) {}
};

template <Round mode, class Real> ANYGPU_INLINE Real product(Real a, Real b) {
    const Split<Real> left(a), right(b);
    const Real nearest = a * b, scaled = ::ldexp(nearest, -left.exponent - right.exponent);
    return directed<mode>(nearest, ::fma(left.fraction, right.fraction, -scaled));
}

template <Round mode, class Real> ANYGPU_INLINE Real quotient(Real a, Real b) {
    const Split<Real> left(a), right(b);
    const Real nearest = a / b, scaled = ::ldexp(nearest, right.exponent - left.exponent);
    const Real rest = ::fma(-scaled, right.fraction, left.fraction);
    return directed<mode>(nearest, b < 0 ? -rest : rest);
}

template <Round mode, class Real> ANYGPU_INLINE Real root(Real a) {
    const Real nearest = ::sqrt(a);
    const Split<Real> split(nearest);
    const Real scaled = ::ldexp(a, -2 * split.exponent);
    return directed<mode>(nearest, ::fma(-split.fraction, split.fraction, scaled));
}

// A number with the sign of the terms' exact sum. They are added with no loss, into parts that do not
// overlap, so that the largest part decides.
template <class Real, int count> ANYGPU_INLINE Real sign_of_sum(Real (&terms)[count]) {
    ANYGPU_UNFUSED
    for (int next = 1; next < count; ++next) {
        for (int part = 0; part < next; ++part) {
            const Real total = terms[next] + terms[part];
            terms[part] = error_of_sum(terms[next], terms[part], total);
            terms[next] = total;
        }
    }
    Real largest = 0;
    for (const Real part : terms) largest = part != 0 ? part : largest;
    return largest;
}

template <Round mode, class Real> ANYGPU_INLINE Real fused_sum(Real a, Real b, Real c) {
    ANYGPU_UNFUSED
    // Beyond this ratio, the smaller of the product and `c` counts only by its sign.
    constexpr Real far = sizeof(Real) == sizeof(float) ? 0x1p60 : 0x1p120;
    const Real nearest = ::fma(a, b, c);
    if (!::isfinite(a) || !::isfinite(b) || !::isfinite(c)) return nearest;
    const Split<Real> left(a), right(b);
    const int exponent = left.exponent + right.exponent;
    const Real high = left.fraction * right.fraction, addend = ::ldexp(c, -exponent);
    Real error = high;
    if (::isinf(nearest)) {
        error = -nearest;
    } else if (high != 0 && ::fabs(addend) < far) {
        Real terms[] = {::fma(left.fraction, right.fraction, -high), high,
                        c != 0 && ::fabs(addend) < 1 / far ? ::copysign(1 / far, c) : addend,
                        -::ldexp(nearest, -exponent)};
        error = sign_of_sum(terms);
    }
    return directed_sum<mode>(nearest, error, ::signbit(high) || ::signbit(c));
}

template <Round mode, class Real, class Number> ANYGPU_INLINE Real converted(Number value) {
    const Real nearest = value;
    if constexpr (is_real<Number>) {
        return directed<mode>(nearest, value - nearest);
    } else {
        // A double holds either part, and each difference.
        const Number low = value & 0xffff;
        return directed<mode>(nearest, (double(value - low) - nearest) + double(low));
    }
}

}  // namespace narrow
}  // namespace gpu

#define ANYGPU_DIRECTED(function, mode) gpu::narrow::function<gpu::narrow::Round::mode>
#define ANYGPU_DIRECTED_ARITHMETIC(suffix, mode, ptx_mode, Real, start, fma_name)           \
    ANYGPU_WEAK Real start##add##suffix(Real a, Real b) {                                   \
        return ANYGPU_DIRECTED(sum, mode)(a, b);                                            \
    }                                                                                       \
    ANYGPU_WEAK Real start##sub##suffix(Real a, Real b) {                                   \
        return ANYGPU_DIRECTED(sum, mode)(a, -b);                                           \
    }                                                                                       \
    ANYGPU_WEAK Real start##mul##suffix(Real a, Real b) {                                   \
        return ANYGPU_DIRECTED(product, mode)(a, b);                                        \
    }                                                                                       \
    ANYGPU_WEAK Real start##div##suffix(Real a, Real b) {                                   \
        return ANYGPU_DIRECTED(quotient, mode)(a, b);                                       \
    }                                                                                       \
    ANYGPU_WEAK Real start##rcp##suffix(Real a) { return start##div##suffix(1, a); }        \
    ANYGPU_WEAK Real start##sqrt##suffix(Real a) { return ANYGPU_DIRECTED(root, mode)(a); } \
    ANYGPU_WEAK Real fma_name##suffix(Real a, Real b, Real c) {                             \
        return ANYGPU_DIRECTED(fused_sum, mode)(a, b, c);                                   \
    }
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_ARITHMETIC, float, __f, __fmaf)
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_ARITHMETIC, double, __d, __fma)

#define ANYGPU_IEEE_FMA(suffix, mode, ptx_mode, name)                                              \
    ANYGPU_WEAK float name##_ieee##suffix(float a, float b, float c) { return name##suffix(a, b, c); }
ANYGPU_ROUNDINGS(ANYGPU_IEEE_FMA, __fmaf)

// hipRTC's own conversions are right, and win.
#define ANYGPU_DIRECTED_CONVERSION(suffix, mode, ptx_mode, name, Number, Real) \
    ANYGPU_WEAK Real __##name##2##Real##suffix(Number value) {                 \
        return gpu::narrow::converted<gpu::narrow::Round::mode, Real>(value);  \
    }
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_CONVERSION, double, double, float)
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_CONVERSION, int, int, float)
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_CONVERSION, uint, unsigned, float)
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_CONVERSION, ll, long long, float)
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_CONVERSION, ull, unsigned long long, float)
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_CONVERSION, ll, long long, double)
ANYGPU_DIRECTED_ROUNDINGS(ANYGPU_DIRECTED_CONVERSION, ull, unsigned long long, double)

#endif

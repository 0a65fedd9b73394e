// The rarer functions of CUDA's math library: those that the CPU's prelude leaves out, and the
// overloads for `float` that hipRTC lacks.
#if !defined(ANYGPU_EXTRA_MATH_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_EXTRA_MATH_H

#ifdef ANYGPU_HOST
namespace anygpu_host {

// `exp(x * x) * erfc(x)`, whose second factor underflows long before the product does.
inline double scaled_erfc(double x) {
    constexpr double asymptotic_from = 12;
    if (x < asymptotic_from) {
        const double square = x * x, value = exp(square) * erfc(x);
        return isinf(value) ? value : fma(value, fma(x, x, -square), value);
    }
    double series = 1;
    for (int term = 16; term > 0; --term) series = 1 - series * (2 * term - 1) / (2 * x * x);
    return series * (M_2_SQRTPI / 2) / x;
}

// The modified Bessel function of order 0 or 1, by its series. No term is negative, so none cancels.
inline double modified_bessel(int order, double x) {
    const long double half = fabs(x) / 2.0L;
    long double term = order == 0 ? 1 : half, sum = term;
    for (int index = 1; term > sum * 0x1p-64L; ++index) {
        sum += term *= half * half / (index * (index + order));
    }
    return isnan(x) ? x : order == 0 ? double(sum) : copysign(double(sum), x);
}

}  // namespace anygpu_host

// Its parameters have the type `Real`, which is `float` for the name that ends in `f`.
#define ANYGPU_IN_BOTH_PRECISIONS(name, parameters, value)        \
    ANYGPU_WEAK double name parameters(double) { return value; }  \
    ANYGPU_WEAK float name parameters(float) { return value; }    \
    ANYGPU_WEAK float name##f parameters(float) { return value; }
#define ANYGPU_OF_X(Real) (Real x)
#define ANYGPU_OF_EXPONENT(Real) (Real x, long exponent)
ANYGPU_IN_BOTH_PRECISIONS(erfcx, ANYGPU_OF_X, anygpu_host::scaled_erfc(x))
ANYGPU_IN_BOTH_PRECISIONS(cyl_bessel_i0, ANYGPU_OF_X, anygpu_host::modified_bessel(0, x))
ANYGPU_IN_BOTH_PRECISIONS(cyl_bessel_i1, ANYGPU_OF_X, anygpu_host::modified_bessel(1, x))
ANYGPU_IN_BOTH_PRECISIONS(scalbln, ANYGPU_OF_EXPONENT, __builtin_scalbln(x, exponent))

#define ANYGPU_CLASSIFIER(name, function)                    \
    ANYGPU_WEAK int name(double x) { return function(x); }   \
    ANYGPU_WEAK int name##f(float x) { return function(x); }
ANYGPU_CLASSIFIER(__isnan, isnan) ANYGPU_CLASSIFIER(__isinf, isinf)
ANYGPU_CLASSIFIER(__finite, isfinite) ANYGPU_CLASSIFIER(__signbit, signbit)
#endif

// Only a `float` itself takes these, so that a call with an integer stays unambiguous.
namespace gpu {
namespace detail {
template <class Real, class Result = float> using IfSingle = If<__is_same(Real, float), Result>;
}  // namespace detail
}  // namespace gpu

#ifdef ANYGPU_HIP
#define ANYGPU_SINGLE(name)                                                       \
    template <class Real>                                                         \
    ANYGPU_INLINE gpu::detail::IfSingle<Real> name(Real x) { return name##f(x); }
#define ANYGPU_SINGLE_OF_ORDER(name)                                                          \
    template <class Real> ANYGPU_INLINE gpu::detail::IfSingle<Real> name(int order, Real x) { \
        return name##f(order, x);                                                             \
    }
ANYGPU_SINGLE(rsqrt) ANYGPU_SINGLE(rcbrt) ANYGPU_SINGLE(exp10) ANYGPU_SINGLE(sinpi)
ANYGPU_SINGLE(cospi) ANYGPU_SINGLE(erfinv) ANYGPU_SINGLE(erfcinv) ANYGPU_SINGLE(erfcx)
ANYGPU_SINGLE(normcdf) ANYGPU_SINGLE(normcdfinv) ANYGPU_SINGLE(j0) ANYGPU_SINGLE(j1)
ANYGPU_SINGLE(y0) ANYGPU_SINGLE(y1) ANYGPU_SINGLE(cyl_bessel_i0) ANYGPU_SINGLE(cyl_bessel_i1)
ANYGPU_SINGLE_OF_ORDER(jn) ANYGPU_SINGLE_OF_ORDER(yn)
ANYGPU_WEAK void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
#else
template <class Real> gpu::detail::IfSingle<Real> remquo(Real x, Real y, int* quotient) {
    return remquof(x, y, quotient);
}
#endif
ANYGPU_WEAK void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

#endif

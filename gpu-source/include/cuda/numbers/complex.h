// `thrust::complex` and `cuda::std::complex`. They differ only in that the second starts as zero,
// whereas the first may stand in shared memory.
#ifndef ANYGPU_COMPLEX_H
#define ANYGPU_COMPLEX_H
#include <anygpu_complex_pairs.h>

namespace gpu {
namespace complex_numbers {

template <class Real, bool is_zeroed> struct alignas(2 * sizeof(Real)) Parts {
    Real re, im;
};
template <class Real> struct alignas(2 * sizeof(Real)) Parts<Real, true> {
    Real re = Real(), im = Real();
};

// The type of the parts where a complex number meets a built-in one, or another's parts.
template <class Real, class Other>
using Common = decltype(Real() + detail::If<!__is_class(Other), Other>());

#define ANYGPU_ASSIGNMENT(op)                                                                 \
    template <class Other> __device__ constexpr Complex& operator op##=(const Other& other) { \
        return *this = *this op other;                                                        \
    }

template <class Real, bool is_zeroed> class Complex {
public:
    using value_type = Real;

    Complex() = default;
    __device__ constexpr Complex(const Real& real, const Real& imag = Real()) : parts_{real, imag} {}
    template <class Other, bool other_is_zeroed>
    __device__ constexpr Complex(const Complex<Other, other_is_zeroed>& other)
        : parts_{Real(other.real()), Real(other.imag())} {}

    __device__ constexpr Real real() const { return parts_.re; }
    __device__ constexpr Real imag() const { return parts_.im; }
    __device__ constexpr void real(Real value) { parts_.re = value; }
    __device__ constexpr void imag(Real value) { parts_.im = value; }
    __device__ Real real() const volatile { return parts_.re; }
    __device__ Real imag() const volatile { return parts_.im; }
    __device__ void real(Real value) volatile { parts_.re = value; }
    __device__ void imag(Real value) volatile { parts_.im = value; }

    ANYGPU_ASSIGNMENT(+) ANYGPU_ASSIGNMENT(-) ANYGPU_ASSIGNMENT(*) ANYGPU_ASSIGNMENT(/)

private:
    Parts<Real, is_zeroed> parts_;
};

// These begin a function of `a` and `b`, of which both, the left or the right is complex. `Result` is
// the complex type that holds either.
#define ANYGPU_OF_TWO(Returned, name, ...)                            \
    template <class Real, class Other, bool is_zeroed,                \
              class Result = Complex<Common<Real, Other>, is_zeroed>> \
    __device__ constexpr Returned name(__VA_ARGS__)
#define ANYGPU_OF_BOTH(Returned, name)                               \
    ANYGPU_OF_TWO(Returned, name, const Complex<Real, is_zeroed>& a, \
                  const Complex<Other, is_zeroed>& b)
#define ANYGPU_OF_LEFT(Returned, name)                                               \
    ANYGPU_OF_TWO(Returned, name, const Complex<Real, is_zeroed>& a, const Other& b)
#define ANYGPU_OF_RIGHT(Returned, name)                                              \
    ANYGPU_OF_TWO(Returned, name, const Other& a, const Complex<Real, is_zeroed>& b)
// These begin a function of the complex number `z`, with a real result or a complex one.
#define ANYGPU_REAL_OF_ONE(name)                                      \
    template <class Real, bool is_zeroed>                             \
    __device__ constexpr Real name(const Complex<Real, is_zeroed>& z)
#define ANYGPU_OF_ONE(name)                                                               \
    template <class Real, bool is_zeroed>                                                 \
    __device__ constexpr Complex<Real, is_zeroed> name(const Complex<Real, is_zeroed>& z)

ANYGPU_OF_ONE(operator+) { return z; }
ANYGPU_OF_ONE(operator-) { return {-z.real(), -z.imag()}; }

ANYGPU_OF_BOTH(Result, operator+) { return {a.real() + b.real(), a.imag() + b.imag()}; }
ANYGPU_OF_LEFT(Result, operator+) { return {a.real() + b, a.imag()}; }
ANYGPU_OF_RIGHT(Result, operator+) { return {a + b.real(), b.imag()}; }
ANYGPU_OF_BOTH(Result, operator-) { return {a.real() - b.real(), a.imag() - b.imag()}; }
ANYGPU_OF_LEFT(Result, operator-) { return {a.real() - b, a.imag()}; }
ANYGPU_OF_RIGHT(Result, operator-) { return {a - b.real(), -b.imag()}; }
ANYGPU_OF_BOTH(Result, operator*) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
ANYGPU_OF_LEFT(Result, operator*) { return {a.real() * b, a.imag() * b}; }
ANYGPU_OF_RIGHT(Result, operator*) { return {a * b.real(), a * b.imag()}; }
ANYGPU_OF_BOTH(Result, operator/) {
    using Part = typename Result::value_type;
    return detail::complex_quotient<Result, Part>(a.real(), a.imag(), b.real(), b.imag());
}
ANYGPU_OF_LEFT(Result, operator/) { return {a.real() / b, a.imag() / b}; }
ANYGPU_OF_RIGHT(Result, operator/) { return Result(a) / b; }

ANYGPU_OF_BOTH(bool, operator==) { return a.real() == b.real() && a.imag() == b.imag(); }
ANYGPU_OF_LEFT(bool, operator==) { return a.real() == b && a.imag() == 0; }
ANYGPU_OF_RIGHT(bool, operator==) { return b == a; }
ANYGPU_OF_BOTH(bool, operator!=) { return !(a == b); }
ANYGPU_OF_LEFT(bool, operator!=) { return !(a == b); }
ANYGPU_OF_RIGHT(bool, operator!=) { return !(a == b); }

ANYGPU_REAL_OF_ONE(real) { return z.real(); }
ANYGPU_REAL_OF_ONE(imag) { return z.imag(); }
ANYGPU_REAL_OF_ONE(abs) { return ::hypot(z.real(), z.imag()); }
ANYGPU_REAL_OF_ONE(arg) { return ::atan2(z.imag(), z.real()); }
ANYGPU_REAL_OF_ONE(norm) { return z.real() * z.real() + z.imag() * z.imag(); }
ANYGPU_OF_ONE(conj) { return {z.real(), -z.imag()}; }
ANYGPU_OF_ONE(proj) {
    if (!::isinf(z.real()) && !::isinf(z.imag())) return z;
    return {Real(INFINITY), ::copysign(Real(0), z.imag())};
}

template <bool is_zeroed, class Real>
__device__ Complex<Real, is_zeroed> from_polar(Real size, Real angle) {
    // An infinite size times a sine of zero is still on the real axis.
    return {size * ::cos(angle), angle == 0 ? angle : size * ::sin(angle)};
}

ANYGPU_OF_ONE(exp) { return from_polar<is_zeroed>(::exp(z.real()), z.imag()); }
ANYGPU_OF_ONE(log) { return {::log(abs(z)), arg(z)}; }
ANYGPU_OF_ONE(log10) { return log(z) * Real(M_LOG10E); }

ANYGPU_OF_BOTH(Result, pow) { return a == 0 ? Result(b == 0) : exp(log(Result(a)) * b); }
ANYGPU_OF_LEFT(Result, pow) { return pow(a, Result(b)); }
ANYGPU_OF_RIGHT(Result, pow) { return pow(Result(a), b); }

ANYGPU_OF_ONE(sqrt) {
    const Real larger = ::sqrt(::fabs(z.real()) / 2 + abs(z) / 2);
    const Real smaller = larger == 0 ? 0 : ::fabs(z.imag()) / (2 * larger);
    if (z.real() < 0) return {smaller, ::copysign(larger, z.imag())};
    return {larger, ::copysign(smaller, z.imag())};
}

ANYGPU_OF_ONE(sinh) {
    return {::sinh(z.real()) * ::cos(z.imag()), ::cosh(z.real()) * ::sin(z.imag())};
}
ANYGPU_OF_ONE(cosh) {
    return {::cosh(z.real()) * ::cos(z.imag()), ::sinh(z.real()) * ::sin(z.imag())};
}
ANYGPU_OF_ONE(tanh) {
    // Beyond this the real part is 1 to the last digit, and the squares below could overflow.
    constexpr Real flat_from = 20;
    if (::fabs(z.real()) > flat_from) {
        const Real imag = 2 * ::sin(2 * z.imag()) * ::exp(-2 * ::fabs(z.real()));
        return {::copysign(Real(1), z.real()), imag};
    }
    const Real sine = ::sinh(z.real()), cosine = ::cos(z.imag());
    const Real divisor = sine * sine + cosine * cosine;
    return {sine * ::cosh(z.real()) / divisor, ::sin(z.imag()) * cosine / divisor};
}

// These three take two roots, not the root of `1 - z * z`, which would cancel and overflow.
ANYGPU_OF_ONE(asin) {
    const auto below = sqrt(1 - z), above = sqrt(1 + z);
    return {::atan2(z.real(), (below * above).real()), ::asinh((conj(below) * above).imag())};
}
ANYGPU_OF_ONE(acos) {
    const auto below = sqrt(1 - z), above = sqrt(1 + z);
    return {2 * ::atan2(below.real(), above.real()), ::asinh((conj(above) * below).imag())};
}
ANYGPU_OF_ONE(acosh) {
    const auto below = sqrt(z - 1), above = sqrt(z + 1);
    return {::asinh((conj(below) * above).real()), 2 * ::atan2(below.imag(), above.real())};
}
ANYGPU_OF_ONE(atanh) {
    const Real x = ::fabs(z.real()), y = z.imag();
    const Real size = ::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return {::copysign(size, z.real()), ::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

// Exchanging the parts turns an odd hyperbolic function into its circular twin, and back.
ANYGPU_OF_ONE(mirrored) { return {z.imag(), z.real()}; }
ANYGPU_OF_ONE(sin) { return mirrored(sinh(mirrored(z))); }
ANYGPU_OF_ONE(cos) { return conj(cosh(mirrored(z))); }
ANYGPU_OF_ONE(tan) { return mirrored(tanh(mirrored(z))); }
ANYGPU_OF_ONE(atan) { return mirrored(atanh(mirrored(z))); }
ANYGPU_OF_ONE(asinh) { return mirrored(asin(mirrored(z))); }

}  // namespace complex_numbers
}  // namespace gpu

#define ANYGPU_SHARED_NAMES(from)                                                    \
    using from::abs, from::exp, from::log, from::log10, from::pow, from::sqrt;       \
    using from::sin, from::cos, from::tan, from::asin, from::acos, from::atan;       \
    using from::sinh, from::cosh, from::tanh, from::asinh, from::acosh, from::atanh;
#define ANYGPU_COMPLEX_NAMES(from, is_zeroed)                                    \
    template <class Real> using complex = from::Complex<Real, is_zeroed>;        \
    template <class Real, class Other = Real>                                    \
    __device__ auto polar(const Real& size, const Other& angle = Other()) {      \
        return from::from_polar<is_zeroed, decltype(size + angle)>(size, angle); \
    }                                                                            \
    using from::real, from::imag, from::arg, from::norm, from::conj, from::proj; \
    ANYGPU_SHARED_NAMES(from)

namespace thrust {
ANYGPU_COMPLEX_NAMES(::gpu::complex_numbers, false)
}  // namespace thrust

namespace cuda {
namespace std {
ANYGPU_COMPLEX_NAMES(::gpu::complex_numbers, true)
ANYGPU_SHARED_NAMES()
}  // namespace std
}  // namespace cuda

#undef ANYGPU_ASSIGNMENT

#endif

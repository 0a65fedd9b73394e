// Math functions of integers and of mixed types. nvcc computes them in double precision, as <cmath>
// says, and so do hipRTC and the CPU. NVRTC finds most such calls ambiguous.
#if !defined(ANYGPU_PROMOTED_MATH_H) && defined(ANYGPU_CUDA)
#define ANYGPU_PROMOTED_MATH_H

namespace gpu {
namespace detail {

template <class Number> constexpr bool is_float = false;
template <> constexpr bool is_float<float> = true;
template <class Number> constexpr bool is_double = false;
template <> constexpr bool is_double<double> = true;

// NVRTC takes a float beside an integer as a call in single precision. That stays, but for `as_cuda`.
template <class... Numbers>
using IfPromoted = If<(!__is_class(Numbers) && ...) &&
#ifdef ANYGPU_AS_CUDA
                          !(is_float<Numbers> && ...) && !(is_double<Numbers> && ...),
#else
                          (is_float<Numbers> || ...) == (is_double<Numbers> || ...),
#endif
                      void>;

}  // namespace detail
}  // namespace gpu

// Any template of a source's own is more special than one that takes a pack, and wins.
#define ANYGPU_PROMOTED_TO(Result, name)                                          \
    template <class... Numbers, class = gpu::detail::IfPromoted<Numbers...>>      \
    ANYGPU_INLINE Result name(Numbers... numbers) { return name(double(numbers)...); } \
    namespace std { using ::name; }
#define ANYGPU_PROMOTED(name) ANYGPU_PROMOTED_TO(double, name)
ANYGPU_PROMOTED(sqrt) ANYGPU_PROMOTED(cbrt) ANYGPU_PROMOTED(pow) ANYGPU_PROMOTED(hypot)
ANYGPU_PROMOTED(exp) ANYGPU_PROMOTED(exp2) ANYGPU_PROMOTED(expm1) ANYGPU_PROMOTED(log)
ANYGPU_PROMOTED(log2) ANYGPU_PROMOTED(log10) ANYGPU_PROMOTED(log1p) ANYGPU_PROMOTED(logb)
ANYGPU_PROMOTED(sin) ANYGPU_PROMOTED(cos) ANYGPU_PROMOTED(tan) ANYGPU_PROMOTED(atan2)
ANYGPU_PROMOTED(asin) ANYGPU_PROMOTED(acos) ANYGPU_PROMOTED(atan)
ANYGPU_PROMOTED(sinh) ANYGPU_PROMOTED(cosh) ANYGPU_PROMOTED(tanh)
ANYGPU_PROMOTED(asinh) ANYGPU_PROMOTED(acosh) ANYGPU_PROMOTED(atanh)
ANYGPU_PROMOTED(erf) ANYGPU_PROMOTED(erfc) ANYGPU_PROMOTED(lgamma) ANYGPU_PROMOTED(tgamma)
ANYGPU_PROMOTED(floor) ANYGPU_PROMOTED(ceil) ANYGPU_PROMOTED(trunc) ANYGPU_PROMOTED(round)
ANYGPU_PROMOTED(rint) ANYGPU_PROMOTED(nearbyint) ANYGPU_PROMOTED(fabs) ANYGPU_PROMOTED(copysign)
ANYGPU_PROMOTED(fmax) ANYGPU_PROMOTED(fmin) ANYGPU_PROMOTED(fdim) ANYGPU_PROMOTED(fma)
ANYGPU_PROMOTED(fmod) ANYGPU_PROMOTED(remainder) ANYGPU_PROMOTED(nextafter)
ANYGPU_PROMOTED_TO(long, lround) ANYGPU_PROMOTED_TO(long, lrint)
ANYGPU_PROMOTED_TO(long long, llround) ANYGPU_PROMOTED_TO(long long, llrint)
ANYGPU_PROMOTED_TO(bool, isnan) ANYGPU_PROMOTED_TO(bool, isinf)
ANYGPU_PROMOTED_TO(bool, isfinite) ANYGPU_PROMOTED_TO(bool, signbit)

// The second parameter of these is an integer already.
#define ANYGPU_SCALED(name)                                                       \
    template <class Number, class = gpu::detail::IfPromoted<Number>>              \
    ANYGPU_INLINE double name(Number number, int exponent) { return name(double(number), exponent); } \
    namespace std { using ::name; }
ANYGPU_SCALED(ldexp) ANYGPU_SCALED(scalbn)

#endif

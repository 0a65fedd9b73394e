// The names that only some compilers have built in, HIP's above all. Here and in cuda_names.h the
// functions are templates, so that a compiler's or a source's own definition wins.

#ifndef NULL
#define NULL 0
#endif
#ifndef offsetof
#ifdef __CUDACC_RTC__
#define offsetof(Type, member) size_t(__INTADDR__(&static_cast<Type*>(nullptr)->member))
#else
#define offsetof(Type, member) __builtin_offsetof(Type, member)
#endif
#endif
#ifndef __assume
#define __assume(condition) ((void)0)
#endif
#ifndef HIP_DYNAMIC_SHARED
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#endif
#if !ANYGPU_OWN_ULONG
typedef unsigned long ulong;
#endif

namespace std {
using ::abs, ::fabs, ::fdim, ::fma, ::fmax, ::fmin, ::fmod, ::remainder, ::copysign, ::nextafter;
using ::ceil, ::floor, ::trunc, ::round, ::lround, ::llround, ::rint, ::lrint, ::nearbyint;
using ::exp, ::exp2, ::expm1, ::log, ::log2, ::log10, ::log1p, ::frexp, ::ldexp, ::modf;
using ::pow, ::sqrt, ::cbrt, ::hypot, ::erf, ::erfc, ::lgamma, ::tgamma;
using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan, ::atan2;
using ::sinh, ::cosh, ::tanh, ::asinh, ::acosh, ::atanh;
using ::isfinite, ::isinf, ::isnan, ::signbit;
using ::fabsf, ::fmaxf, ::fminf, ::floorf, ::ceilf, ::expf, ::logf, ::powf, ::sqrtf, ::sinf, ::cosf;
}  // namespace std

// No kernel's code starts before the kernel ahead of it has finished, so neither has work to do.
ANYGPU_WEAK void cudaGridDependencySynchronize() {}
ANYGPU_WEAK void cudaTriggerProgrammaticLaunchCompletion() {}

// The warp operations that take no mask act on the lanes that reach them together.
#ifndef ANYGPU_HAS_CALLS_WITHOUT_MASKS
#define ANYGPU_SHUFFLE_CONVERGED(name, mode, ...)                                          \
    template <class T, class Operand>                                                      \
    ANYGPU_INLINE T __##name(T value, Operand operand, int width = gpu::warp_size, ANYGPU_SITE) { \
        const auto lanes = gpu::detail::converged(line);                                   \
        return gpu::detail::shuffle<gpu::detail::Shuffle::mode>(lanes, value, operand, width); \
    }
ANYGPU_SHUFFLES(ANYGPU_SHUFFLE_CONVERGED)

ANYGPU_WEAK gpu::detail::Mask __ballot(int predicate, ANYGPU_SITE) {
    return gpu::detail::vote(gpu::detail::converged(line), predicate);
}
ANYGPU_WEAK int __any(int predicate, ANYGPU_SITE) {
    return __ballot(predicate, line) != 0;
}
ANYGPU_WEAK int __all(int predicate, ANYGPU_SITE) {
    return __ballot(!predicate, line) == 0;
}
#endif

ANYGPU_WEAK int __uni(int predicate, ANYGPU_SITE) {
    const gpu::detail::Lanes lanes = gpu::detail::active_lanes(line);
    const gpu::detail::Lanes agreeing = gpu::detail::vote(lanes, predicate);
    return agreeing == 0 || agreeing == lanes;
}

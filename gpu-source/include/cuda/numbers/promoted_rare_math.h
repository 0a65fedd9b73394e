// The rest of promoted_math.h. It is apart because each name costs NVRTC a tenth of a millisecond.
#if !defined(ANYGPU_PROMOTED_RARE_MATH_H) && defined(ANYGPU_CUDA)
#define ANYGPU_PROMOTED_RARE_MATH_H
#include <anygpu_promoted_math.h>

ANYGPU_PROMOTED(cbrt) ANYGPU_PROMOTED(hypot) ANYGPU_PROMOTED(exp2) ANYGPU_PROMOTED(expm1)
ANYGPU_PROMOTED(log10) ANYGPU_PROMOTED(log1p) ANYGPU_PROMOTED(logb) ANYGPU_PROMOTED(tan)
ANYGPU_PROMOTED(asin) ANYGPU_PROMOTED(acos) ANYGPU_PROMOTED(atan) ANYGPU_PROMOTED(atan2)
ANYGPU_PROMOTED(sinh) ANYGPU_PROMOTED(cosh) ANYGPU_PROMOTED(tanh) ANYGPU_PROMOTED(asinh)
ANYGPU_PROMOTED(acosh) ANYGPU_PROMOTED(atanh) ANYGPU_PROMOTED(erf) ANYGPU_PROMOTED(erfc)
ANYGPU_PROMOTED(lgamma) ANYGPU_PROMOTED(tgamma) ANYGPU_PROMOTED(trunc) ANYGPU_PROMOTED(rint)
ANYGPU_PROMOTED(nearbyint) ANYGPU_PROMOTED(copysign) ANYGPU_PROMOTED(fdim) ANYGPU_PROMOTED(fma)
ANYGPU_PROMOTED(fmod) ANYGPU_PROMOTED(remainder) ANYGPU_PROMOTED(nextafter)
ANYGPU_PROMOTED_TO(int, ilogb) ANYGPU_PROMOTED_TO(long, lround) ANYGPU_PROMOTED_TO(long, lrint)
ANYGPU_PROMOTED_TO(long long, llround) ANYGPU_PROMOTED_TO(long long, llrint)
ANYGPU_PROMOTED_TO(bool, isnan) ANYGPU_PROMOTED_TO(bool, isinf)
ANYGPU_PROMOTED_TO(bool, isfinite) ANYGPU_PROMOTED_TO(bool, signbit)

// The second parameter of these is an integer already.
#define ANYGPU_SCALED(name)                                                     \
    template <class Number, class = gpu::detail::IfPromoted<Number>>            \
    ANYGPU_INLINE double ANYGPU_UNLESS_OWN(name)(Number number, int exponent) { \
        return name(double(number), exponent);                                  \
    }                                                                           \
    namespace std { using ::name; }
ANYGPU_SCALED(ldexp) ANYGPU_SCALED(scalbn)

#endif

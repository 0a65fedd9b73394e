// Device math. The C library's functions are declared as it declares them, and the overloads are
// templates, so that a source may still include <math.h> or <cmath>.

namespace anygpu_host {
template <class A, class B> constexpr bool is = __is_same(A, B);
template <class T, class Result = float> using IfFloat = If<is<T, float>, Result>;
template <class T, class Result>
using IfReal = If<is<T, float> || is<T, double>, Result>;
}  // namespace anygpu_host

// A function of the C library, for `double` and `float`, and the overload for `float`.
#define ANYGPU_LIBM_1(name) \
    extern "C" double name(double) noexcept; \
    extern "C" float name##f(float) noexcept; \
    template <class T> anygpu_host::IfFloat<T> name(T x) { return name##f(x); }
#define ANYGPU_LIBM_2(name) \
    extern "C" double name(double, double) noexcept; \
    extern "C" float name##f(float, float) noexcept; \
    template <class T> anygpu_host::IfFloat<T> name(T x, T y) { return name##f(x, y); }
#define ANYGPU_LIBM_WITH(name, Second) \
    extern "C" double name(double, Second) noexcept; \
    extern "C" float name##f(float, Second) noexcept; \
    template <class T> anygpu_host::IfFloat<T> name(T x, Second y) { return name##f(x, y); }
#define ANYGPU_LIBM_TO(Result, name) \
    extern "C" Result name(double) noexcept; \
    extern "C" Result name##f(float) noexcept;

ANYGPU_LIBM_1(acos) ANYGPU_LIBM_1(acosh) ANYGPU_LIBM_1(asin) ANYGPU_LIBM_1(asinh)
ANYGPU_LIBM_1(atan) ANYGPU_LIBM_1(atanh) ANYGPU_LIBM_1(cbrt) ANYGPU_LIBM_1(ceil)
ANYGPU_LIBM_1(cos) ANYGPU_LIBM_1(cosh) ANYGPU_LIBM_1(erf) ANYGPU_LIBM_1(erfc)
ANYGPU_LIBM_1(exp) ANYGPU_LIBM_1(exp2) ANYGPU_LIBM_1(exp10) ANYGPU_LIBM_1(expm1)
ANYGPU_LIBM_1(fabs) ANYGPU_LIBM_1(floor) ANYGPU_LIBM_1(j0) ANYGPU_LIBM_1(j1)
ANYGPU_LIBM_1(lgamma) ANYGPU_LIBM_1(log) ANYGPU_LIBM_1(log10) ANYGPU_LIBM_1(log1p)
ANYGPU_LIBM_1(log2) ANYGPU_LIBM_1(logb) ANYGPU_LIBM_1(nearbyint) ANYGPU_LIBM_1(rint)
ANYGPU_LIBM_1(round) ANYGPU_LIBM_1(sin) ANYGPU_LIBM_1(sinh) ANYGPU_LIBM_1(sqrt)
ANYGPU_LIBM_1(tan) ANYGPU_LIBM_1(tanh) ANYGPU_LIBM_1(tgamma) ANYGPU_LIBM_1(trunc)
ANYGPU_LIBM_2(atan2) ANYGPU_LIBM_2(copysign) ANYGPU_LIBM_2(fdim) ANYGPU_LIBM_2(fmax)
ANYGPU_LIBM_2(fmin) ANYGPU_LIBM_2(fmod) ANYGPU_LIBM_2(hypot) ANYGPU_LIBM_2(nextafter)
ANYGPU_LIBM_2(pow) ANYGPU_LIBM_2(remainder)
ANYGPU_LIBM_WITH(frexp, int*) ANYGPU_LIBM_WITH(ldexp, int) ANYGPU_LIBM_WITH(scalbn, int)
ANYGPU_LIBM_TO(int, ilogb) ANYGPU_LIBM_TO(long, lrint) ANYGPU_LIBM_TO(long, lround)
ANYGPU_LIBM_TO(long long, llrint) ANYGPU_LIBM_TO(long long, llround)

#if defined(__AVX2__) && defined(__FMA__) && !defined(__clang__)
// g++ may now call the forms in vector_exp.cpp.
extern "C" __attribute__((__simd__("notinbranch"))) float expf(float) noexcept;
#endif

extern "C" {
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
double modf(double, double*) noexcept;
float modff(float, float*) noexcept;
double remquo(double, double, int*) noexcept;
float remquof(float, float, int*) noexcept;
void sincos(double, double*, double*) noexcept;
void sincosf(float, float*, float*) noexcept;
double nan(const char*) noexcept;
float nanf(const char*) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}

template <class T> anygpu_host::IfFloat<T> fma(T x, T y, T z) { return fmaf(x, y, z); }
template <class T> anygpu_host::IfFloat<T> modf(T x, T* whole) { return modff(x, whole); }
template <class = void> void sincos(float x, float* sine, float* cosine) {
    sincosf(x, sine, cosine);
}
template <class T> anygpu_host::IfReal<T, T> abs(T x) { return fabs(x); }
template <class T>
anygpu_host::If<anygpu_host::is<T, long> || anygpu_host::is<T, long long>, T> abs(T x) {
    return llabs(x);
}
template <class T> anygpu_host::IfReal<T, bool> isnan(T x) { return __builtin_isnan(x); }
template <class T> anygpu_host::IfReal<T, bool> isinf(T x) { return __builtin_isinf(x); }
template <class T> anygpu_host::IfReal<T, bool> isfinite(T x) { return __builtin_isfinite(x); }
template <class T> anygpu_host::IfReal<T, bool> signbit(T x) { return __builtin_signbit(x); }
// For integers. With a pack, these lose to the templates of <cmath>.
template <class... T> bool isnan(T... x) { return isnan(double(x)...); }
template <class... T> bool isinf(T... x) { return isinf(double(x)...); }
template <class... T> bool isfinite(T... x) { return isfinite(double(x)...); }
template <class... T> bool signbit(T... x) { return signbit(double(x)...); }

namespace anygpu_host {

// The sine of pi times `x`, plus a number of quarter turns. The reduction is exact.
inline double sine_of_half_turns(double x, int quarters) {
    if (!isfinite(x)) return NAN;
    const double turns = fmod(x, 2.0);
    const double nearest = rint(2 * turns);
    const double angle = M_PI * (turns - nearest / 2);
    const int quadrant = int(nearest) + quarters;
    const double value = quadrant & 1 ? cos(angle) : sin(angle);
    return quadrant & 2 ? 0 - value : value;
}

// Inverts `erf` by Newton's method, below a half.
inline double inverse_small_erf(double y) {
    double x = y / M_2_SQRTPI;
    for (int step = 0; step < 5; ++step) x -= (erf(x) - y) / (M_2_SQRTPI * exp(-x * x));
    return x;
}

// Inverts `erfc` by Newton's method on its logarithm, which is concave, from the right. Where `erfc`
// would underflow on the way, it solves the asymptotic series for `x` instead.
inline double inverse_erfc(double y) {
    if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
    if (fabs(1 - y) < 0.5) return inverse_small_erf(1 - y);
    const double tail = y > 1 ? 2 - y : y;
    double x = sqrt(-log(tail));
    for (int step = 0; step < 8; ++step) {
        const double q = 1 / (2 * x * x), series = 1 - q * (1 - 3 * q * (1 - 5 * q * (1 - 7 * q)));
        x = tail < 1e-290 ? sqrt(log(series * M_2_SQRTPI / (2 * x)) - log(tail))
                          : x + log(erfc(x) / tail) * erfc(x) / (M_2_SQRTPI * exp(-x * x));
    }
    return y > 1 ? -x : x;
}

inline double inverse_erf(double y) {
    return fabs(y) < 0.5 ? inverse_small_erf(y) : copysign(inverse_erfc(1 - fabs(y)), y);
}

// In the tail, the rounding of the argument of `erfc` would cost hundreds of units.
inline double normal_distribution(double x) {
    constexpr double rest_of_factor = -4.833646656726457e-17;
    const double t = -x * M_SQRT1_2, lost = fma(-x, M_SQRT1_2, -t) - x * rest_of_factor;
    return erfc(t) / 2 * (t > 1 && t < 30 ? 1 - 2 * t * lost : 1);
}

// A vector's length, in a type where no square overflows. An infinity wins over a NaN.
template <class Wide, class... Parts> Wide length_as(Parts... parts) {
    const Wide square = ((Wide(parts) * parts) + ...);
    if ((isinf(parts) || ...)) return INFINITY;
    return is<Wide, double> ? __builtin_sqrt(square) : __builtin_sqrtl(square);
}

}  // namespace anygpu_host

// CUDA's additions. They have C linkage because newer C libraries declare some of them too.
#define ANYGPU_EXTRA(name, value) \
    extern "C" inline double name(double x) noexcept { return value; } \
    extern "C" inline float name##f(float x) noexcept { return float(name(double(x))); } \
    template <class T> anygpu_host::IfFloat<T> name(T x) { return name##f(x); }

ANYGPU_EXTRA(rcbrt, 1 / cbrt(x))
ANYGPU_EXTRA(sinpi, anygpu_host::sine_of_half_turns(x, 0))
ANYGPU_EXTRA(cospi, anygpu_host::sine_of_half_turns(x, 1))
ANYGPU_EXTRA(erfinv, anygpu_host::inverse_erf(x))
ANYGPU_EXTRA(erfcinv, anygpu_host::inverse_erfc(x))
ANYGPU_EXTRA(normcdf, anygpu_host::normal_distribution(x))
ANYGPU_EXTRA(normcdfinv, -M_SQRT2 * anygpu_host::inverse_erfc(2 * x))

extern "C" inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
extern "C" inline float rsqrtf(float x) noexcept {
#if defined(__FMA__) && !defined(__FAST_MATH__)
    // One correction with an exact residual gives the bits of the other branch, without its doubles.
    // With exactly a half as its factor, one significand would round the other way.
    const float root = 1 / sqrtf(x), product = x * root;
    const float residual = fmaf(-fmaf(x, root, -product), root, fmaf(-product, root, 1));
    // For zero and infinity the residual is a NaN, and the root is right as it is.
    return fmaf(root * 0x1.fffffep-2f, residual < 1 ? residual : 1, root);
#else
    return float(rsqrt(double(x)));
#endif
}
template <class T> anygpu_host::IfFloat<T> rsqrt(T x) { return rsqrtf(x); }

#define ANYGPU_COMPOSITES(T, suffix, length) \
    inline void sincospi##suffix(T x, T* sine, T* cosine) { \
        *sine = sinpi(x); \
        *cosine = cospi(x); \
    } \
    inline T rhypot##suffix(T x, T y) { return 1 / length(x, y); } \
    inline T norm3d##suffix(T x, T y, T z) { return length(x, y, z); } \
    inline T norm4d##suffix(T x, T y, T z, T w) { return length(x, y, z, w); } \
    inline T rnorm3d##suffix(T x, T y, T z) { return 1 / length(x, y, z); } \
    inline T rnorm4d##suffix(T x, T y, T z, T w) { return 1 / length(x, y, z, w); }

ANYGPU_COMPOSITES(float, f, anygpu_host::length_as<double>)
ANYGPU_COMPOSITES(double, , anygpu_host::length_as<long double>)

// The fast approximations are the accurate functions here.
extern "C" {
inline float __expf(float x) noexcept { return expf(x); }
inline float __exp10f(float x) noexcept { return exp10f(x); }
inline float __logf(float x) noexcept { return logf(x); }
inline float __log2f(float x) noexcept { return log2f(x); }
inline float __log10f(float x) noexcept { return log10f(x); }
inline float __sinf(float x) noexcept { return sinf(x); }
inline float __cosf(float x) noexcept { return cosf(x); }
inline float __tanf(float x) noexcept { return tanf(x); }
inline float __tanhf(float x) noexcept { return tanhf(x); }
inline float __powf(float x, float y) noexcept { return powf(x, y); }
inline void __sincosf(float x, float* sine, float* cosine) noexcept { sincosf(x, sine, cosine); }
}
inline float fdividef(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

// As in CUDA, mixed signs compare as unsigned, and a NaN loses to a number.
#define ANYGPU_MIN_MAX(Result, A, B) \
    constexpr Result min(A a, B b) { return (Result)b < (Result)a || a != a ? b : a; } \
    constexpr Result max(A a, B b) { return (Result)a < (Result)b || a != a ? b : a; }
#define ANYGPU_MIN_MAX_PAIRS(Narrow, Wide) \
    ANYGPU_MIN_MAX(Narrow, Narrow, Narrow) \
    ANYGPU_MIN_MAX(Wide, Wide, Wide) \
    ANYGPU_MIN_MAX(Wide, Narrow, Wide) \
    ANYGPU_MIN_MAX(Wide, Wide, Narrow)

ANYGPU_MIN_MAX_PAIRS(int, unsigned)
ANYGPU_MIN_MAX_PAIRS(long, unsigned long)
ANYGPU_MIN_MAX_PAIRS(long long, unsigned long long)
ANYGPU_MIN_MAX_PAIRS(float, double)

// `cuda::std`, but for its atomics and complex numbers, with the small functions of `cuda` itself.
#ifndef ANYGPU_LIBCU_STANDARD_H
#define ANYGPU_LIBCU_STANDARD_H
#include <anygpu/std/algorithm.h>
#include <anygpu/std/bit.h>
#include <anygpu/std/limits.h>
#include <anygpu/std/span.h>
#include <anygpu/std/tuple.h>
#include <assert.h>
#include <float.h>
#include <stdint.h>

namespace cuda {
namespace std {

using namespace gpu::standard;

template <class T> struct numeric_limits : gpu::detail::CudaLimits<T> {};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};

using ::std::initializer_list, ::std::tuple_element, ::std::tuple_size;
using nullptr_t = decltype(nullptr);
enum class byte : unsigned char {};

struct identity {
    template <class T> constexpr T&& operator()(T&& value) const { return static_cast<T&&>(value); }
};

using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::ptrdiff_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t, ::size_t;
using ::free, ::malloc, ::memcpy, ::memset;

using ::abs, ::fabs, ::fdim, ::fma, ::fmax, ::fmin, ::fmod, ::remainder, ::copysign, ::nextafter;
using ::ceil, ::floor, ::trunc, ::round, ::lround, ::llround, ::rint, ::lrint, ::nearbyint;
using ::exp, ::exp2, ::expm1, ::log, ::log2, ::log10, ::log1p, ::frexp, ::ldexp, ::modf;
using ::pow, ::sqrt, ::cbrt, ::hypot, ::erf, ::erfc, ::lgamma, ::tgamma;
using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan, ::atan2;
using ::sinh, ::cosh, ::tanh, ::asinh, ::acosh, ::atanh;
using ::isfinite, ::isinf, ::isnan, ::signbit;
using ::fabsf, ::fmaxf, ::fminf, ::floorf, ::ceilf, ::expf, ::logf, ::powf, ::sqrtf, ::sinf, ::cosf;

}  // namespace std

using gpu::extended::maximum, gpu::extended::minimum;

template <class Left, class Right> constexpr auto ceil_div(Left dividend, Right divisor) {
    return std::common_type_t<Left, Right>(dividend / divisor + (dividend % divisor != 0));
}
template <class Left, class Right> constexpr auto round_up(Left value, Right step) {
    return std::common_type_t<Left, Right>(cuda::ceil_div(value, step) * step);
}
template <class Left, class Right> constexpr auto round_down(Left value, Right step) {
    return std::common_type_t<Left, Right>(value / step * step);
}

}  // namespace cuda

#endif

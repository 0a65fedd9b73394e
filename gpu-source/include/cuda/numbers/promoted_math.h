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

// Ours would take the calls of a source's own form for integers that are not an exact match. So for
// such a source, `ANYGPU_OWN_name` is a comma and another name.
#define ANYGPU_SECOND(first, second, ...) second
#define ANYGPU_SECOND_OF(...) ANYGPU_SECOND(__VA_ARGS__)
#define ANYGPU_UNLESS_OWN(name) ANYGPU_SECOND_OF(ANYGPU_OWN_##name, name, )

// Any template of a source's own is more special than one that takes a pack, and wins.
#define ANYGPU_PROMOTED_TO(Result, name)                                     \
    template <class... Numbers, class = gpu::detail::IfPromoted<Numbers...>> \
    ANYGPU_INLINE Result ANYGPU_UNLESS_OWN(name)(Numbers... numbers) {       \
        return name(double(numbers)...);                                     \
    }                                                                        \
    namespace std { using ::name; }
#define ANYGPU_PROMOTED(name) ANYGPU_PROMOTED_TO(double, name)
ANYGPU_PROMOTED(sqrt) ANYGPU_PROMOTED(pow) ANYGPU_PROMOTED(exp) ANYGPU_PROMOTED(log)
ANYGPU_PROMOTED(log2) ANYGPU_PROMOTED(sin) ANYGPU_PROMOTED(cos) ANYGPU_PROMOTED(fabs)
ANYGPU_PROMOTED(floor) ANYGPU_PROMOTED(ceil) ANYGPU_PROMOTED(round) ANYGPU_PROMOTED(fmax)
ANYGPU_PROMOTED(fmin)

#endif

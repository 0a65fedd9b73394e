// `min` and `max` of integers, with the types that they have in CUDA. hipRTC's own turn a mixed pair
// into doubles. Each of ours names a parameter's type, and so wins over those templates.
#if !defined(ANYGPU_HIP_MIN_MAX_H) && defined(ANYGPU_HIP)
#define ANYGPU_HIP_MIN_MAX_H

namespace gpu {
namespace detail {

// CUDA's overloads, for their result alone. Mixed signs compare as unsigned.
#define ANYGPU_COMPARED_AS(Narrow, Wide)           \
    __device__ Narrow compared_as(Narrow, Narrow); \
    __device__ Wide compared_as(Wide, Wide);       \
    __device__ Wide compared_as(Narrow, Wide);     \
    __device__ Wide compared_as(Wide, Narrow);
ANYGPU_COMPARED_AS(int, unsigned)
ANYGPU_COMPARED_AS(long, unsigned long)
ANYGPU_COMPARED_AS(long long, unsigned long long)
ANYGPU_COMPARED_AS(float, double)

}  // namespace detail
}  // namespace gpu

#define ANYGPU_EXTREME_OF(name, op, First)                                                    \
    template <class Second,                                                                   \
              class Result = decltype(gpu::detail::compared_as((First)0, *(Second*)nullptr))> \
    ANYGPU_INLINE Result name(First a, Second b) {                                            \
        return Result(b) op Result(a) ? Result(b) : Result(a);                                \
    }                                                                                         \
    ANYGPU_WEAK decltype(+(First)0) name(First a, First b) { return b op a ? b : a; }
#define ANYGPU_MIN_MAX_OF(First) ANYGPU_EXTREME_OF(min, <, First) ANYGPU_EXTREME_OF(max, >, First)
ANYGPU_MIN_MAX_OF(bool) ANYGPU_MIN_MAX_OF(char)
ANYGPU_MIN_MAX_OF(signed char) ANYGPU_MIN_MAX_OF(unsigned char)
ANYGPU_MIN_MAX_OF(short) ANYGPU_MIN_MAX_OF(unsigned short)
ANYGPU_MIN_MAX_OF(int) ANYGPU_MIN_MAX_OF(unsigned)
ANYGPU_MIN_MAX_OF(long) ANYGPU_MIN_MAX_OF(unsigned long)
ANYGPU_MIN_MAX_OF(long long) ANYGPU_MIN_MAX_OF(unsigned long long)

#endif

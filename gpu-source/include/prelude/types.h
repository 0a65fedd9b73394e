// The start of every prelude: what a back end's hooks are written with.
#define ANYGPU_LANGUAGE 1

// A wave is what the device runs together. With `as_cuda`, a wave of 64 lanes holds two warps.
#ifdef ANYGPU_AS_CUDA
#define ANYGPU_WARP_SIZE 32
#else
#define ANYGPU_WARP_SIZE ANYGPU_WAVE_SIZE
#endif

#ifdef ANYGPU_CUDA
// nvcc takes this mark of a GNU extension, and NVRTC takes only the extension.
#define __extension__
#endif

// Repeating a compiler's own alias is harmless, so each is the type that the target's headers have.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t, ushort;
typedef unsigned int uint32_t, uint;
typedef long ptrdiff_t;
typedef unsigned long size_t;
#if defined(ANYGPU_HOST) || defined(ANYGPU_AS_CUDA)
typedef long int64_t;
typedef unsigned long uint64_t;
#else
typedef long long int64_t;
typedef unsigned long long uint64_t;
#endif
#ifdef ANYGPU_CUDA
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
#else
typedef long intptr_t;
typedef unsigned long uintptr_t;
#endif

// `ANYGPU_SITE` is a last parameter that tells the calls of one function apart. The CPU needs that
// to see which threads are at the same place, and needs the call inlined to name the user's line.
#ifdef ANYGPU_HOST
#define ANYGPU_INLINE __attribute__((__always_inline__)) inline
#define ANYGPU_SITE unsigned line = __builtin_LINE()
#else
#define ANYGPU_INLINE __device__ __forceinline__
#define ANYGPU_SITE [[maybe_unused]] unsigned line = 0
#endif

// Begins a function that gives way to a compiler's or a source's own, as a template does.
#define ANYGPU_WEAK template <class = void> ANYGPU_INLINE

namespace gpu {

constexpr int warp_size = ANYGPU_WARP_SIZE;

namespace detail {

template <bool condition, class T> struct Enable {};
template <class T> struct Enable<true, T> { using Type = T; };
template <bool condition, class T> using If = typename Enable<condition, T>::Type;

// `T`, in a place that takes no part in deduction.
template <class T> using Same = If<sizeof(T) != 0, T>;

ANYGPU_INLINE void copy_bytes(void* to, const void* from, size_t bytes);

template <class T> ANYGPU_INLINE uint64_t bits_of(const T& value) {
    static_assert(sizeof(T) <= 8, "this operation takes values of at most 8 bytes");
    uint64_t bits = 0;
    copy_bytes(&bits, &value, sizeof(T));
    return bits;
}

// One bit for each lane of a warp.
using Lanes = unsigned long long;
constexpr Lanes whole_warp = ~Lanes(0) >> (64 - warp_size);

// Lanes as a kernel sees them: 32 bits as in CUDA, unless the warp is wider.
#if ANYGPU_WARP_SIZE == 64
using Mask = Lanes;
#else
using Mask = unsigned;
#endif

// Which lane a shuffle reads from.
enum class Shuffle { index, up, down, butterfly };

enum class Reduction { add_, min_, max_, and_, or_, xor_ };

// One step of a reduction. It is a macro, since the CPU's scheduler cannot call watched code.
#define ANYGPU_REDUCED(reduction, total, next)                     \
    (reduction == Reduction::add_   ? total + next                 \
     : reduction == Reduction::min_ ? (next < total ? next : total) \
     : reduction == Reduction::max_ ? (next > total ? next : total) \
     : reduction == Reduction::and_ ? total & next                 \
     : reduction == Reduction::or_  ? total | next                 \
                                    : total ^ next)

}  // namespace detail
}  // namespace gpu

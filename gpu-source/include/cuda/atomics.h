// The atomics that one vendor has and another lacks. The CPU's own take any type.
#ifndef ANYGPU_ATOMICS_H
#define ANYGPU_ATOMICS_H

namespace gpu {
namespace detail {

// A parameter that makes its function the last choice, so that any of a source's own wins.
template <class T> struct LastResort {
    T value;
    __device__ LastResort(T value) : value(value) {}
};

#ifdef ANYGPU_CUDA
template <class Bits, class T, class Next>
ANYGPU_INLINE T update_atomically(T* address, Next next) {
    Bits seen = __builtin_bit_cast(Bits, *address), old;
    do {
        old = seen;
        seen = atomicCAS((Bits*)address, old,
                         __builtin_bit_cast(Bits, next(__builtin_bit_cast(T, old))));
    } while (seen != old);
    return __builtin_bit_cast(T, old);
}
#endif

}  // namespace detail
}  // namespace gpu

#define ANYGPU_LAST_RESORT(T, name, ...)                                                        \
    ANYGPU_WEAK T name(gpu::detail::LastResort<T*> place, gpu::detail::LastResort<T> operand) { \
        T* const address = place.value;                                                         \
        const T value = operand.value;                                                          \
        return __VA_ARGS__;                                                                     \
    }

// HIP's names for the hardware's own addition, and for a loop that is right in any memory.
#ifndef ANYGPU_HIP
#define ANYGPU_HIP_ATOMICS(T)                                         \
    ANYGPU_LAST_RESORT(T, unsafeAtomicAdd, atomicAdd(address, value)) \
    ANYGPU_LAST_RESORT(T, unsafeAtomicMin, atomicMin(address, value)) \
    ANYGPU_LAST_RESORT(T, unsafeAtomicMax, atomicMax(address, value)) \
    ANYGPU_LAST_RESORT(T, safeAtomicAdd, atomicAdd(address, value))   \
    ANYGPU_LAST_RESORT(T, safeAtomicMin, atomicMin(address, value))   \
    ANYGPU_LAST_RESORT(T, safeAtomicMax, atomicMax(address, value))
#endif

#ifdef ANYGPU_CUDA
#define ANYGPU_BY_SWAPS(T, Bits, name, next) \
    ANYGPU_LAST_RESORT(T, name,              \
                       gpu::detail::update_atomically<Bits>(address, [=](T old) { return next; }))
#define ANYGPU_OF_REALS(T, Bits)                                   \
    ANYGPU_BY_SWAPS(T, Bits, atomicMin, value < old ? value : old) \
    ANYGPU_BY_SWAPS(T, Bits, atomicMax, old < value ? value : old) \
    ANYGPU_LAST_RESORT(T, atomicSub, atomicAdd(address, -value))   \
    ANYGPU_HIP_ATOMICS(T)
ANYGPU_OF_REALS(float, unsigned)
#if __CUDA_ARCH__ >= 600
ANYGPU_OF_REALS(double, unsigned long long)
#endif
ANYGPU_BY_SWAPS(double, unsigned long long, atomicExch, value)
ANYGPU_LAST_RESORT(unsigned long long, atomicSub, atomicAdd(address, -value))

// `size_t` is an `unsigned long`.
#define ANYGPU_OF_LONGS(name)               \
    ANYGPU_LAST_RESORT(unsigned long, name, \
                       name((unsigned long long*)address, (unsigned long long)value))
ANYGPU_OF_LONGS(atomicAdd) ANYGPU_OF_LONGS(atomicSub) ANYGPU_OF_LONGS(atomicExch)
ANYGPU_OF_LONGS(atomicMin) ANYGPU_OF_LONGS(atomicMax)
#undef ANYGPU_BY_SWAPS
#undef ANYGPU_OF_REALS
#undef ANYGPU_OF_LONGS
#elif defined(ANYGPU_HOST)
ANYGPU_HIP_ATOMICS(float)
ANYGPU_HIP_ATOMICS(double)
#endif

// As on `sm_90`, each item of a vector is added atomically, but not the whole.
#if defined(ANYGPU_HIP) || (defined(ANYGPU_CUDA) && __CUDA_ARCH__ < 900)
#define ANYGPU_ADD_ITEM(at, item) \
    atomicAdd(reinterpret_cast<float*>(address) + at, float(value.item))
ANYGPU_LAST_RESORT(float2, atomicAdd, make_float2(ANYGPU_ADD_ITEM(0, x), ANYGPU_ADD_ITEM(1, y)))
ANYGPU_LAST_RESORT(float4, atomicAdd, make_float4(ANYGPU_ADD_ITEM(0, x), ANYGPU_ADD_ITEM(1, y),
                                                  ANYGPU_ADD_ITEM(2, z), ANYGPU_ADD_ITEM(3, w)))
#undef ANYGPU_ADD_ITEM
#endif

// CUDA's sources define the overloads that only HIP has built in. So under new names, those become
// templates, which give way.
#if defined(ANYGPU_HIP) && defined(ANYGPU_AS_CUDA)
#define ANYGPU_RENAMED(head, T, name) \
    head T anygpu_##name(T* address, T value) { return name(address, value); }
#define ANYGPU_RENAME_ALL(name)                           \
    ANYGPU_RENAMED(ANYGPU_INLINE, int, name)              \
    ANYGPU_RENAMED(ANYGPU_INLINE, unsigned, name)         \
    ANYGPU_RENAMED(ANYGPU_WEAK, unsigned long, name)      \
    ANYGPU_RENAMED(ANYGPU_WEAK, unsigned long long, name) \
    ANYGPU_RENAMED(ANYGPU_WEAK, float, name)              \
    ANYGPU_RENAMED(ANYGPU_WEAK, double, name)
ANYGPU_RENAME_ALL(atomicMin) ANYGPU_RENAMED(ANYGPU_INLINE, long long, atomicMin)
ANYGPU_RENAME_ALL(atomicMax) ANYGPU_RENAMED(ANYGPU_INLINE, long long, atomicMax)
ANYGPU_RENAME_ALL(atomicSub)
ANYGPU_RENAME_ALL(atomicExch)
#undef ANYGPU_RENAMED
#undef ANYGPU_RENAME_ALL
#define atomicMin anygpu_atomicMin
#define atomicMax anygpu_atomicMax
#define atomicSub anygpu_atomicSub
#define atomicExch anygpu_atomicExch
#endif

#undef ANYGPU_HIP_ATOMICS
#undef ANYGPU_LAST_RESORT

#endif

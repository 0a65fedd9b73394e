// What only NVIDIA's compiler has built in. The other back ends give three more hooks for it:
//
//   reduce<Reduction>(lanes, value)   the values of all the lanes, combined
//   __lane_id()                       outside any namespace
//   before_poll()                     makes the next load see other threads' stores
#ifndef ANYGPU_CUDA

#ifndef __builtin_align__
#define __builtin_align__(bytes) __align__(bytes)
#endif
#ifndef __inline_hint__
#define __inline_hint__
#endif
#ifndef __maxnreg__
#define __maxnreg__(registers)
#endif
// The host reaches a variable only through its symbol, and hipRTC cannot name a managed one.
#undef __managed__
#define __managed__ __device__
// Arguments cannot be changed anyway.
#undef __grid_constant__
#define __grid_constant__

namespace gpu {
namespace detail {

// A full 32-bit mask is the whole warp. A partial one lies in the caller's own half of a wide warp.
template <class Bits> ANYGPU_INLINE Lanes lanes_of(Bits mask) {
    if (sizeof(Bits) == sizeof(Lanes) || warp_size == 32) return Lanes(mask) & whole_warp;
    return unsigned(mask) == ~0u ? whole_warp : Lanes(unsigned(mask)) << (__lane_id() & 32);
}

}  // namespace detail
}  // namespace gpu

#define ANYGPU_SHUFFLE_MASKED(name, mode, Operand)                                             \
    template <class Bits, class T>                                                             \
    ANYGPU_INLINE T __##name##_sync(Bits mask, T value, Operand operand,                       \
                                    int width = gpu::warp_size) {                              \
        const auto lanes = gpu::detail::lanes_of(mask);                                        \
        return gpu::detail::shuffle<gpu::detail::Shuffle::mode>(lanes, value, operand, width); \
    }
ANYGPU_SHUFFLES(ANYGPU_SHUFFLE_MASKED)

template <class Bits> ANYGPU_INLINE gpu::detail::Mask __ballot_sync(Bits mask, int predicate) {
    return gpu::detail::vote(gpu::detail::lanes_of(mask), predicate);
}
template <class Bits> ANYGPU_INLINE int __any_sync(Bits mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
template <class Bits> ANYGPU_INLINE int __all_sync(Bits mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}
template <class Bits> ANYGPU_INLINE int __uni_sync(Bits mask, int predicate) {
    return __any_sync(mask, predicate) == __all_sync(mask, predicate);
}

template <class Bits, class T>
ANYGPU_INLINE gpu::detail::Mask __match_any_sync(Bits mask, T value) {
    return gpu::detail::match(gpu::detail::lanes_of(mask), gpu::detail::bits_of(value));
}
template <class Bits, class T>
ANYGPU_INLINE gpu::detail::Mask __match_all_sync(Bits mask, T value, int* are_equal) {
    const gpu::detail::Mask present = __ballot_sync(mask, true);
    *are_equal = __match_any_sync(mask, value) == present;
    return *are_equal ? present : 0;
}

// CUDA has these for `int` and `unsigned`, to which a narrower value is promoted.
#define ANYGPU_REDUCE(name)                                                                     \
    template <class Bits, class T> ANYGPU_INLINE auto __reduce_##name##sync(Bits mask, T value) { \
        const auto lanes = gpu::detail::lanes_of(mask);                                         \
        return gpu::detail::reduce<gpu::detail::Reduction::name>(lanes, +value);                \
    }
ANYGPU_REDUCE(add_) ANYGPU_REDUCE(min_) ANYGPU_REDUCE(max_)
ANYGPU_REDUCE(and_) ANYGPU_REDUCE(or_) ANYGPU_REDUCE(xor_)

template <class Bits = unsigned> ANYGPU_INLINE void __syncwarp(Bits mask = ~0u) {
    gpu::detail::sync_lanes(gpu::detail::lanes_of(mask));
}
ANYGPU_INLINE gpu::detail::Mask __activemask(ANYGPU_SITE) {
    return gpu::detail::active_lanes(line);
}

[[noreturn]] ANYGPU_INLINE void __trap() { gpu::detail::trap(); }
template <class = void> [[noreturn]] ANYGPU_INLINE void __brkpt() { gpu::detail::trap(); }

// Cache hints mean nothing here, but for the two that bypass a cache, with which code polls.
#define ANYGPU_LOAD(name, ...)                                                     \
    template <class T> ANYGPU_INLINE T name(const T* address) {                    \
        __VA_ARGS__;                                                               \
        return *address;                                                           \
    }
#define ANYGPU_STORE(name)                                                                  \
    template <class T> ANYGPU_INLINE void name(T* address, gpu::detail::Same<T> value) {    \
        *address = value;                                                                   \
    }
ANYGPU_LOAD(__ldg, ) ANYGPU_LOAD(__ldca, ) ANYGPU_LOAD(__ldcs, ) ANYGPU_LOAD(__ldlu, )
ANYGPU_LOAD(__ldcg, gpu::detail::before_poll()) ANYGPU_LOAD(__ldcv, gpu::detail::before_poll())
ANYGPU_STORE(__stwb) ANYGPU_STORE(__stcg) ANYGPU_STORE(__stcs) ANYGPU_STORE(__stwt)

#define ANYGPU_TYPED_MIN_MAX(prefix, T)                                                       \
    ANYGPU_WEAK T prefix##min(T a, T b) { return b < a ? b : a; }      \
    ANYGPU_WEAK T prefix##max(T a, T b) { return a < b ? b : a; }
ANYGPU_TYPED_MIN_MAX(u, unsigned)
ANYGPU_TYPED_MIN_MAX(ll, long long)
ANYGPU_TYPED_MIN_MAX(ull, unsigned long long)

#define ANYGPU_DOT_OF_BYTES(Word, Byte)                                                       \
    ANYGPU_WEAK Word __dp4a(Word a, Word b, Word sum) {                \
        for (int shift = 0; shift < 32; shift += 8) sum += Byte(a >> shift) * Byte(b >> shift); \
        return sum;                                                                           \
    }
ANYGPU_DOT_OF_BYTES(int, int8_t)
ANYGPU_DOT_OF_BYTES(unsigned, uint8_t)

ANYGPU_WEAK double fdivide(double x, double y) { return x / y; }

#endif

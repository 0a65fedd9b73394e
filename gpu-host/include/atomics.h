// Atomics and fences. An atomic that changes nothing may be a spin loop's poll, so it tells the
// scheduler.

namespace anygpu_host {

// CUDA's atomics order nothing else, which strict mode must know. Its hooks run them all in order.
constexpr int atomic_order = ANYGPU_STRICT ? __ATOMIC_RELAXED : __ATOMIC_ACQ_REL;

template <class T, class Change> static ANYGPU_INLINE T update(T* address, Change change) {
    T old, next;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do {
        next = change(old);
    } while (!__atomic_compare_exchange(address, &old, &next, true, atomic_order,
                                        __ATOMIC_RELAXED));
    if (gpu::detail::bits_of(old) == gpu::detail::bits_of(next)) maybe_spinning();
    return old;
}

template <class T> static ANYGPU_INLINE T swap_in(T* address, T value) {
    T old;
    __atomic_exchange(address, &value, &old, atomic_order);
    if (gpu::detail::bits_of(old) == gpu::detail::bits_of(value)) maybe_spinning();
    return old;
}

template <class T> static ANYGPU_INLINE T add(T* address, T value) {
    if constexpr (__is_class(T)) {
        return update(address, [=](T old) { return old + value; });
    } else if constexpr (T(0.5) != 0) {
        return update(address, [=](T old) { return old + value; });
    } else {
        if (value == 0) maybe_spinning();
        return __atomic_fetch_add(address, value, atomic_order);
    }
}

// As on `sm_90`, each item of a vector is added atomically, but not the whole.
template <class = void> static ANYGPU_INLINE float2 add(float2* address, float2 value) {
    return {add(&address->x, value.x), add(&address->y, value.y)};
}
template <class = void> static ANYGPU_INLINE float4 add(float4* address, float4 value) {
    return {add(&address->x, value.x), add(&address->y, value.y), add(&address->z, value.z),
            add(&address->w, value.w)};
}

template <class T> static ANYGPU_INLINE T compare_and_swap(T* address, T expected, T value) {
    const bool changed = __atomic_compare_exchange(address, &expected, &value, false,
                                                   atomic_order, ANYGPU_STRICT ? atomic_order : __ATOMIC_ACQUIRE);
    changed && expected != value ? not_spinning() : maybe_spinning();
    return expected;
}

// Counts an arrival, and says whether it is the last of `count`. That one sees all that the others
// wrote, and resets the counter. Nobody waits, so it is no poll.
static ANYGPU_INLINE bool count_arrival(unsigned* arrivals, unsigned count) {
    const bool is_last = __atomic_fetch_add(arrivals, 1, __ATOMIC_ACQ_REL) == count - 1;
    if (is_last) *arrivals = 0;
    return is_last;
}

}  // namespace anygpu_host

// They are templates so that a source's own overload, such as `atomicMax` for floats, wins.
#define ANYGPU_ATOMIC(name, result) \
    template <class T> static ANYGPU_INLINE T name(T* address, anygpu_host::Same<T> value) { \
        return result; \
    }
#define ANYGPU_UPDATE(next) anygpu_host::update(address, [=](T old) { return T(next); })

#define ANYGPU_ATOMICS(scope) \
    ANYGPU_ATOMIC(atomicAdd##scope, anygpu_host::add(address, value)) \
    ANYGPU_ATOMIC(atomicSub##scope, anygpu_host::add(address, T(-value))) \
    ANYGPU_ATOMIC(atomicExch##scope, anygpu_host::swap_in(address, value)) \
    ANYGPU_ATOMIC(atomicMin##scope, ANYGPU_UPDATE(value < old ? value : old)) \
    ANYGPU_ATOMIC(atomicMax##scope, ANYGPU_UPDATE(old < value ? value : old)) \
    ANYGPU_ATOMIC(atomicInc##scope, ANYGPU_UPDATE(old >= value ? 0 : old + 1)) \
    ANYGPU_ATOMIC(atomicDec##scope, ANYGPU_UPDATE(old == 0 || old > value ? value : old - 1)) \
    ANYGPU_ATOMIC(atomicAnd##scope, ANYGPU_UPDATE(old & value)) \
    ANYGPU_ATOMIC(atomicOr##scope, ANYGPU_UPDATE(old | value)) \
    ANYGPU_ATOMIC(atomicXor##scope, ANYGPU_UPDATE(old ^ value)) \
    template <class T> \
    static ANYGPU_INLINE T atomicCAS##scope(T* address, anygpu_host::Same<T> expected, \
                                            anygpu_host::Same<T> value) { \
        return anygpu_host::compare_and_swap(address, expected, value); \
    } \
    static ANYGPU_INLINE void __threadfence##scope() { \
        __atomic_thread_fence(__ATOMIC_SEQ_CST); \
        anygpu_host::maybe_spinning(); \
    }

ANYGPU_ATOMICS()
ANYGPU_ATOMICS(_block)
ANYGPU_ATOMICS(_system)

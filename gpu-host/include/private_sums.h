// Atomic additions whose results nobody reads, as in a histogram. A worker gathers those to one short
// array in a private copy, and adds that when its range of blocks ends. A relaxed atomic may be seen
// that late, except by its own thread, so any other atomic must call `end_private_sums` first.

namespace anygpu_host {

constexpr size_t most_private_sums = 4096;

template <class T> static __thread T private_sums[most_private_sums];

// Unlike `add`, it never gives way to another fiber.
template <class T> static ANYGPU_INLINE void add_quietly(T* address, T value) {
    if constexpr (T(0.5) == 0) {
        __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
    } else {
        T old, next;
        __atomic_load(address, &old, __ATOMIC_RELAXED);
        do {
            next = old + value;
        } while (!__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    }
}

template <class T> ANYGPU_RUNTIME static void add_private_sums(const Gathering& gathering) {
    T* const items = static_cast<T*>(gathering.items);
    for (size_t index = 0; index < gathering.length; ++index) {
        const T sum = private_sums<T>[index];
        // Negative zero is the one float that changes no other.
        const bool is_empty = gpu::detail::bits_of(sum) == gpu::detail::bits_of(T(-T(0)));
        if (!is_empty) add_quietly(items + index, sum);
    }
}

// Integers and floats each have one array.
template <class T> static ANYGPU_INLINE Gathering& gathering_of() { return gatherings[T(0.5) != 0]; }

template <class T>
ANYGPU_RUNTIME static void add_now(T* items, size_t length, size_t index, T value) {
    add_quietly(items + index, value);
    Gathering& gathering = gathering_of<T>();
    // A copy pays only once the additions are not much fewer than the items.
    if (!may_gather || gathering.items || length > most_private_sums) return;
    if (++gathering.misses < length / 8) return;
    for (size_t at = 0; at < length; ++at) private_sums<T>[at] = -T(0);
    gathering = {items, length, 0, add_private_sums<T>};
}

// `T` is a float or an unsigned integer.
template <class T> static ANYGPU_INLINE void add_later(T* items, size_t length, size_t index, T value) {
    if constexpr (ANYGPU_INSTRUMENTED) {
        add(items + index, value);
    } else if (__builtin_expect(gathering_of<T>().items == items, 1)) {
        private_sums<T>[index] += value;
    } else {
        add_now(items, length, index, value);
    }
}

}  // namespace anygpu_host

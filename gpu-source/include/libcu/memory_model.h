// Loads, stores, changes and fences with an order and a scope, on integers of 1 to 8 bytes. They
// are all that atomics and barriers need from a target.
#ifndef ANYGPU_LIBCU_MEMORY_MODEL_H
#define ANYGPU_LIBCU_MEMORY_MODEL_H
#include <anygpu/std/type_traits.h>

namespace gpu {
namespace standard {

// The numbers are those of the compilers' `__ATOMIC_` macros.
enum memory_order {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst,
};

}  // namespace standard

namespace extended {

enum thread_scope {
    thread_scope_system = 0,
    thread_scope_device = 1,
    thread_scope_block = 2,
    thread_scope_thread = 10,
};

}  // namespace extended

namespace ordered {

using namespace standard;
using namespace extended;

template <size_t bytes>
using Bits = conditional_t<bytes == 1, unsigned char,
                           conditional_t<bytes == 2, unsigned short,
                                         conditional_t<bytes == 4, unsigned, unsigned long long>>>;

enum class Change { swap_, add_, and_, or_, xor_, min_, max_ };

constexpr bool acquires(memory_order order) {
    return order != memory_order_relaxed && order != memory_order_release;
}
constexpr bool releases(memory_order order) { return order >= memory_order_release; }

#ifdef ANYGPU_CUDA

// An instruction's order and scope are part of its name, so each has a statement of its own.
#define ANYGPU_SCOPED(head, ...)                          \
    if constexpr (scope == thread_scope_system) {         \
        asm volatile(head ".sys" __VA_ARGS__ : "memory"); \
    } else if constexpr (scope == thread_scope_device) {  \
        asm volatile(head ".gpu" __VA_ARGS__ : "memory"); \
    } else {                                              \
        asm volatile(head ".cta" __VA_ARGS__ : "memory"); \
    }
#define ANYGPU_ATOM(...)                                                       \
    if (acquires(order) && releases(order) && order != memory_order_seq_cst) { \
        ANYGPU_SCOPED("atom.acq_rel", __VA_ARGS__)                             \
    } else if (acquires(order)) {                                              \
        ANYGPU_SCOPED("atom.acquire", __VA_ARGS__)                             \
    } else if (releases(order)) {                                              \
        ANYGPU_SCOPED("atom.release", __VA_ARGS__)                             \
    } else {                                                                   \
        ANYGPU_SCOPED("atom.relaxed", __VA_ARGS__)                             \
    }

template <thread_scope scope> ANYGPU_INLINE void fence(memory_order order) {
    if (order == memory_order_seq_cst) {
        ANYGPU_SCOPED("fence.sc", ";" : :)
    } else if (order != memory_order_relaxed) {
        ANYGPU_SCOPED("fence.acq_rel", ";" : :)
    }
}

// PTX makes an access sequentially consistent by a fence before it, which also releases.
template <thread_scope scope> ANYGPU_INLINE void prepare(memory_order order) {
    if (order == memory_order_seq_cst) fence<scope>(order);
}

#define ANYGPU_ACCESSES(T, Register, type, letter)                                             \
    template <thread_scope scope> ANYGPU_INLINE T load(const T* address, memory_order order) { \
        Register value;                                                                        \
        prepare<scope>(order);                                                                 \
        if (acquires(order)) {                                                                 \
            ANYGPU_SCOPED("ld.acquire", type " %0, [%1];" : "=" letter(value) : "l"(address))  \
        } else {                                                                               \
            ANYGPU_SCOPED("ld.relaxed", type " %0, [%1];" : "=" letter(value) : "l"(address))  \
        }                                                                                      \
        return T(value);                                                                       \
    }                                                                                          \
    template <thread_scope scope>                                                              \
    ANYGPU_INLINE void store(T* address, T value, memory_order order) {                        \
        const Register wide = value;                                                           \
        prepare<scope>(order);                                                                 \
        if (order == memory_order_release) {                                                   \
            ANYGPU_SCOPED("st.release", type " [%0], %1;" : : "l"(address), letter(wide))      \
        } else {                                                                               \
            ANYGPU_SCOPED("st.relaxed", type " [%0], %1;" : : "l"(address), letter(wide))      \
        }                                                                                      \
    }
ANYGPU_ACCESSES(Bits<1>, Bits<2>, ".u8", "h")
ANYGPU_ACCESSES(Bits<2>, Bits<2>, ".u16", "h")
ANYGPU_ACCESSES(Bits<4>, Bits<4>, ".u32", "r")
ANYGPU_ACCESSES(Bits<8>, Bits<8>, ".u64", "l")

// Stores `next` if it finds `expected`, and returns what it found.
template <thread_scope scope, class T>
ANYGPU_INLINE T compare_and_swap(T* address, T expected, T next, memory_order order) {
    T old;
    if constexpr (sizeof(T) < 4) {
        const auto word = reinterpret_cast<unsigned*>(uintptr_t(address) & ~uintptr_t(3));
        const unsigned shift = 8 * (uintptr_t(address) & 3);
        unsigned seen = load<scope>(word, order);
        while ((old = T(seen >> shift)) == expected) {
            const unsigned before = seen, after = before ^ unsigned(expected ^ next) << shift;
            if ((seen = compare_and_swap<scope>(word, before, after, order)) == before) break;
        }
    } else if constexpr (sizeof(T) == 4) {
        prepare<scope>(order);
        ANYGPU_ATOM(".cas.b32 %0, [%1], %2, %3;"
                    : "=r"(old) : "l"(address), "r"(expected), "r"(next))
    } else {
        prepare<scope>(order);
        ANYGPU_ATOM(".cas.b64 %0, [%1], %2, %3;"
                    : "=l"(old) : "l"(address), "l"(expected), "l"(next))
    }
    return old;
}

// Whether `fetch` can make this change.
template <Change change, class T>
constexpr bool is_native = sizeof(T) >= 4 && (is_integral_v<T> || change == Change::add_);

#define ANYGPU_FETCH_AS(name, letter) \
    ANYGPU_ATOM(name " %0, [%1], %2;" : "=" letter(old) : "l"(address), letter(operand))
#define ANYGPU_FETCH(condition, name)      \
    if constexpr (!(condition)) {          \
    } else if constexpr (sizeof(T) == 4) { \
        ANYGPU_FETCH_AS(name "32", "r")    \
    } else {                               \
        ANYGPU_FETCH_AS(name "64", "l")    \
    }

template <thread_scope scope, Change change, class T>
ANYGPU_INLINE T fetch(T* address, T operand, memory_order order) {
    T old;
    prepare<scope>(order);
    if constexpr (is_same_v<T, float>) {
        ANYGPU_FETCH_AS(".add.f32", "f")
    } else if constexpr (is_same_v<T, double>) {
        ANYGPU_FETCH_AS(".add.f64", "d")
    } else {
        ANYGPU_FETCH(change == Change::swap_, ".exch.b")
        ANYGPU_FETCH(change == Change::add_, ".add.u")
        ANYGPU_FETCH(change == Change::and_, ".and.b")
        ANYGPU_FETCH(change == Change::or_, ".or.b")
        ANYGPU_FETCH(change == Change::xor_, ".xor.b")
        ANYGPU_FETCH(change == Change::min_ && is_signed_v<T>, ".min.s")
        ANYGPU_FETCH(change == Change::max_ && is_signed_v<T>, ".max.s")
        ANYGPU_FETCH(change == Change::min_ && is_unsigned_v<T>, ".min.u")
        ANYGPU_FETCH(change == Change::max_ && is_unsigned_v<T>, ".max.u")
    }
    return old;
}

#undef ANYGPU_SCOPED
#undef ANYGPU_ATOM
#undef ANYGPU_ACCESSES
#undef ANYGPU_FETCH_AS
#undef ANYGPU_FETCH

#else

#ifdef ANYGPU_HIP
template <thread_scope scope>
constexpr int hip_scope = scope == thread_scope_system   ? __HIP_MEMORY_SCOPE_SYSTEM
                          : scope == thread_scope_device ? __HIP_MEMORY_SCOPE_AGENT
                                                         : __HIP_MEMORY_SCOPE_WORKGROUP;
#define ANYGPU_BUILT_IN(hip_name, gnu_name, ...) \
    __hip_atomic_##hip_name(__VA_ARGS__, hip_scope<scope>)
#else
#define ANYGPU_BUILT_IN(hip_name, gnu_name, ...) __atomic_##gnu_name(__VA_ARGS__)
#endif

// An access that changes nothing may be a spin loop's poll, and the CPU must then run other
// threads.
ANYGPU_INLINE void note_poll([[maybe_unused]] bool is_idle) {
#ifdef ANYGPU_HOST
    if (is_idle) anygpu_host::maybe_spinning();
#endif
}

template <thread_scope scope> ANYGPU_INLINE void fence(memory_order order) {
    if (order == memory_order_relaxed) return;
    if constexpr (scope == thread_scope_system) {
        __threadfence_system();
    } else if constexpr (scope == thread_scope_device) {
        __threadfence();
    } else {
        __threadfence_block();
    }
}

template <thread_scope scope, class T> ANYGPU_INLINE T load(const T* address, memory_order order) {
    note_poll(true);
    return ANYGPU_BUILT_IN(load, load_n, address, order);
}

template <thread_scope scope, class T>
ANYGPU_INLINE void store(T* address, T value, memory_order order) {
    ANYGPU_BUILT_IN(store, store_n, address, value, order);
}

// Stores `next` if it finds `expected`, and returns what it found.
template <thread_scope scope, class T>
ANYGPU_INLINE T compare_and_swap(T* address, T expected, T next, memory_order order) {
    const int on_failure = order == memory_order_seq_cst ? order
                           : acquires(order)             ? memory_order_acquire
                                                         : memory_order_relaxed;
    T old = expected;
#ifdef ANYGPU_HIP
    __hip_atomic_compare_exchange_strong(address, &old, next, order, on_failure, hip_scope<scope>);
#else
    __atomic_compare_exchange_n(address, &old, next, false, order, on_failure);
#endif
    note_poll(old != expected || old == next);
    return old;
}

// Whether `fetch` can make this change.
#ifdef ANYGPU_HIP
template <Change change, class T> constexpr bool is_native = is_integral_v<T>;
#else
template <Change change, class T>
constexpr bool is_native = is_integral_v<T> && change <= Change::add_;
#endif

template <thread_scope scope, Change change, class T>
ANYGPU_INLINE T fetch(T* address, T operand, memory_order order) {
    if constexpr (change == Change::swap_) {
        const T old = ANYGPU_BUILT_IN(exchange, exchange_n, address, operand, order);
        note_poll(old == operand);
        return old;
    } else if constexpr (change == Change::add_) {
#if ANYGPU_STRICT
        // Strict mode does not see an addition's order.
        if (releases(order)) __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
        note_poll(operand == 0);
        return ANYGPU_BUILT_IN(fetch_add, fetch_add, address, operand, order);
    }
#ifdef ANYGPU_HIP
#define ANYGPU_FETCH(name)                                                           \
    if constexpr (change == Change::name##_) {                                       \
        return __hip_atomic_fetch_##name(address, operand, order, hip_scope<scope>); \
    }
    ANYGPU_FETCH(and) ANYGPU_FETCH(or) ANYGPU_FETCH(xor) ANYGPU_FETCH(min) ANYGPU_FETCH(max)
#undef ANYGPU_FETCH
#endif
}

#undef ANYGPU_BUILT_IN

#endif

}  // namespace ordered
}  // namespace gpu

#endif

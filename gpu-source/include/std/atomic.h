// <atomic>. CUDA's forms with a scope are the same classes.
#ifndef ANYGPU_ATOMIC_H
#define ANYGPU_ATOMIC_H
#include <anygpu/libcu/memory_model.h>

namespace gpu {
namespace ordered {

// What an atomic object and an atomic reference have in common. `Place` gives the `address()`.
template <class T, thread_scope scope, class Place> class Atomic : protected Place {
    static_assert(sizeof(T) <= 8 && (sizeof(T) & (sizeof(T) - 1)) == 0,
                  "an atomic has 1, 2, 4 or 8 bytes");
    using Value = remove_cv_t<T>;
    using Word = Bits<sizeof(T)>;
    using Order = memory_order;
    static constexpr Order strongest = memory_order_seq_cst;

public:
    using value_type = Value;
    using difference_type = conditional_t<is_pointer_v<T>, ptrdiff_t, Value>;
    static constexpr bool is_always_lock_free = true;

    using Place::Place;

    __device__ bool is_lock_free() const { return true; }

    ANYGPU_INLINE Value load(Order order = strongest) const {
        return __builtin_bit_cast(Value, ordered::load<scope>(word(), order));
    }
    ANYGPU_INLINE void store(Value value, Order order = strongest) const {
        ordered::store<scope>(word(), __builtin_bit_cast(Word, value), order);
    }
    ANYGPU_INLINE Value exchange(Value value, Order order = strongest) const {
        if constexpr (is_native<Change::swap_, Word>) {
            const Word next = __builtin_bit_cast(Word, value);
            return __builtin_bit_cast(Value, fetch<scope, Change::swap_>(word(), next, order));
        } else {
            return update([=](Value) { return value; }, order);
        }
    }

    ANYGPU_INLINE bool compare_exchange_strong(Value& expected, Value value,
                                               Order order = strongest,
                                               Order on_failure = memory_order_relaxed) const {
        if (on_failure == strongest || (acquires(on_failure) && !acquires(order))) {
            order = strongest;
        }
        const Word before = __builtin_bit_cast(Word, expected);
        const Word old =
            compare_and_swap<scope>(word(), before, __builtin_bit_cast(Word, value), order);
        if (old != before) expected = __builtin_bit_cast(Value, old);
        return old == before;
    }
    ANYGPU_INLINE bool compare_exchange_weak(Value& expected, Value value, Order order = strongest,
                                             Order on_failure = memory_order_relaxed) const {
        return compare_exchange_strong(expected, value, order, on_failure);
    }

#define ANYGPU_CHANGE(name, Operand, next)                                             \
    ANYGPU_INLINE Value fetch_##name(Operand operand, Order order = strongest) const { \
        if constexpr (is_arithmetic_v<T> && is_native<Change::name##_, Value>) {       \
            const auto address = const_cast<Value*>(this->address());                  \
            return fetch<scope, Change::name##_>(address, operand, order);             \
        } else {                                                                       \
            return update([=](Value old) { return Value(next); }, order);              \
        }                                                                              \
    }
    ANYGPU_CHANGE(add, difference_type, old + operand)
    ANYGPU_CHANGE(and, Value, old & operand)
    ANYGPU_CHANGE(or, Value, old | operand)
    ANYGPU_CHANGE(xor, Value, old ^ operand)
    ANYGPU_CHANGE(min, Value, operand < old ? operand : old)
    ANYGPU_CHANGE(max, Value, old < operand ? operand : old)
#undef ANYGPU_CHANGE

    ANYGPU_INLINE Value fetch_sub(difference_type operand, Order order = strongest) const {
        if constexpr (is_integral_v<T>) {
            return fetch_add(Value(Word(0) - Word(operand)), order);
        } else {
            return fetch_add(-operand, order);
        }
    }

    // A waiting thread polls, so nothing has to wake it.
    ANYGPU_INLINE void wait(Value old, Order order = strongest) const {
        while (ordered::load<scope>(word(), order) == __builtin_bit_cast(Word, old)) {}
    }
    __device__ void notify_one() const {}
    __device__ void notify_all() const {}

    __device__ operator Value() const { return load(); }
    __device__ Value operator++(int) const { return fetch_add(1); }
    __device__ Value operator--(int) const { return fetch_sub(1); }
    __device__ Value operator++() const { return *this += 1; }
    __device__ Value operator--() const { return *this -= 1; }
    __device__ Value operator+=(difference_type step) const { return fetch_add(step) + step; }
    __device__ Value operator-=(difference_type step) const { return fetch_sub(step) - step; }
    __device__ Value operator&=(Value bits) const { return fetch_and(bits) & bits; }
    __device__ Value operator|=(Value bits) const { return fetch_or(bits) | bits; }
    __device__ Value operator^=(Value bits) const { return fetch_xor(bits) ^ bits; }

private:
    __device__ Word* word() const {
        return reinterpret_cast<Word*>(const_cast<Value*>(this->address()));
    }

    template <class Next> ANYGPU_INLINE Value update(Next next, Order order) const {
        Value old = load(memory_order_relaxed);
        while (!compare_exchange_strong(old, next(old), order)) {}
        return old;
    }
};

// Its default constructor is trivial, so that an atomic may stand in shared memory.
template <class T> struct Owned {
    Owned() = default;
    constexpr Owned(T value) : value_(value) {}
    Owned(const Owned&) = delete;
    __device__ T* address() const { return &value_; }

    alignas(sizeof(T)) mutable T value_;
};

template <class T> struct Borrowed {
    __device__ explicit Borrowed(T& value) : address_(&value) {}
    __device__ T* address() const { return address_; }

    T* const address_;
};

}  // namespace ordered

namespace standard {

template <class T, extended::thread_scope scope = extended::thread_scope_system>
struct atomic : ordered::Atomic<T, scope, ordered::Owned<T>> {
    using Base = ordered::Atomic<T, scope, ordered::Owned<T>>;
    atomic() = default;
    constexpr atomic(T value) : Base(value) {}
    __device__ T operator=(T value) { return this->store(value), value; }
};

template <class T, extended::thread_scope scope = extended::thread_scope_system>
struct atomic_ref : ordered::Atomic<T, scope, ordered::Borrowed<T>> {
    using Base = ordered::Atomic<T, scope, ordered::Borrowed<T>>;
    static constexpr size_t required_alignment = sizeof(T);
    __device__ explicit atomic_ref(T& value) : Base(value) {}
    __device__ remove_cv_t<T> operator=(T value) const { return this->store(value), value; }
};

using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;

class atomic_flag {
public:
    atomic_flag() = default;
    constexpr atomic_flag(bool is_set) : is_set_(is_set) {}

    __device__ bool test(memory_order order = memory_order_seq_cst) const {
        return is_set_.load(order);
    }
    __device__ bool test_and_set(memory_order order = memory_order_seq_cst) {
        return is_set_.exchange(1, order);
    }
    __device__ void clear(memory_order order = memory_order_seq_cst) { is_set_.store(0, order); }

private:
    atomic<unsigned> is_set_;
};

ANYGPU_WEAK void atomic_thread_fence(memory_order order,
                                     extended::thread_scope scope = extended::thread_scope_system) {
    if (scope == extended::thread_scope_system) {
        ordered::fence<extended::thread_scope_system>(order);
    } else if (scope == extended::thread_scope_device) {
        ordered::fence<extended::thread_scope_device>(order);
    } else {
        ordered::fence<extended::thread_scope_block>(order);
    }
}

}  // namespace standard
}  // namespace gpu

#endif

// CUB's small types, function objects, iterators and functions of one thread.
#ifndef ANYGPU_CUB_UTILITIES_H
#define ANYGPU_CUB_UTILITIES_H
#include <anygpu/std/algorithm.h>
#include <anygpu/std/limits.h>

// The last series that has `cub::Sum` and its kin.
#define CUB_VERSION 200800
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 8
#define CUB_SUBMINOR_VERSION 0

#define CUB_WARP_THREADS(unused) (::gpu::warp_size)
#define CUB_PTX_WARP_THREADS CUB_WARP_THREADS(0)
#ifndef CUB_MIN
#define CUB_MIN(left, right) ((right) < (left) ? (right) : (left))
#endif
#ifndef CUB_MAX
#define CUB_MAX(left, right) ((left) < (right) ? (right) : (left))
#endif

// A loop over a thread's items. It must be unrolled for them to stay in registers.
#define ANYGPU_FOR_ITEMS(at, count) _Pragma("unroll") for (int at = 0; at < int(count); ++at)

namespace cub {

struct NullType {};

template <int constant> struct Int2Type {
    enum { VALUE = constant };
};
template <int number> struct PowerOfTwo {
    enum { VALUE = (number & (number - 1)) == 0 };
};
// Rounded up.
template <int number> struct Log2 {
    enum { VALUE = 1 + Log2<(number + 1) / 2>::VALUE };
};
template <> struct Log2<1> {
    enum { VALUE = 0 };
};

// Room for a `T` that runs no constructor, so that it may stand in shared memory.
template <class T> struct Uninitialized {
    alignas(T) unsigned char storage[sizeof(T)];

    __device__ T& Alias() { return *reinterpret_cast<T*>(storage); }
};

template <class KeyType, class ValueType> struct KeyValuePair {
    using Key = KeyType;
    using Value = ValueType;

    Key key;
    Value value;

    KeyValuePair() = default;
    constexpr KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
    constexpr bool operator!=(const KeyValuePair& other) const {
        return key != other.key || value != other.value;
    }
};

template <class T> struct Traits {
    static constexpr T Max() { return gpu::detail::CudaLimits<T>::max(); }
    static constexpr T Lowest() { return gpu::detail::CudaLimits<T>::lowest(); }
};
template <class T> using FpLimits = Traits<T>;

struct Sum : gpu::standard::plus<> {};
struct Difference : gpu::standard::minus<> {};
struct Division : gpu::standard::divides<> {};
struct Equality : gpu::standard::equal_to<> {};
struct Inequality : gpu::standard::not_equal_to<> {};
struct Min : gpu::extended::minimum<> {};
struct Max : gpu::extended::maximum<> {};

// The pair with the extreme value, and of equal ones that with the lower key.
#define ANYGPU_EXTREME_PAIR(name, beats)                                         \
    struct name {                                                                \
        template <class Pair>                                                    \
        constexpr Pair operator()(const Pair& left, const Pair& right) const {   \
            const bool ties = right.value == left.value && right.key < left.key; \
            return right.value beats left.value || ties ? right : left;          \
        }                                                                        \
    };
ANYGPU_EXTREME_PAIR(ArgMin, <)
ANYGPU_EXTREME_PAIR(ArgMax, >)
#undef ANYGPU_EXTREME_PAIR

template <class To> struct CastOp {
    template <class From> constexpr To operator()(const From& value) const { return To(value); }
};

template <class Left, class Right> constexpr Left DivideAndRoundUp(Left dividend, Right divisor) {
    return Left(dividend / divisor + (dividend % divisor != 0));
}

enum CacheLoadModifier {
    LOAD_DEFAULT,
    LOAD_CA,
    LOAD_CG,
    LOAD_CS,
    LOAD_CV,
    LOAD_LDG,
    LOAD_VOLATILE
};
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

namespace detail {

using namespace gpu::standard;
using gpu::detail::Same;

// The widest word, of at most 8 bytes, in which a `T` can be moved.
template <class T>
using WordOf =
    conditional_t<alignof(T) >= 8, unsigned long long,
                  conditional_t<alignof(T) == 4, unsigned,
                                conditional_t<alignof(T) == 2, unsigned short, unsigned char>>>;

// A thread's items are an array or a single value.
template <class Items> constexpr int count_of = is_array_v<Items> ? int(extent_v<Items>) : 1;
template <class Items> ANYGPU_INLINE auto& item_of(Items& items, [[maybe_unused]] int at) {
    if constexpr (is_array_v<Items>) {
        return items[at];
    } else {
        return items;
    }
}

template <class Items, class Combine>
ANYGPU_INLINE auto total_of(const Items& items, Combine combine) {
    auto total = detail::item_of(items, 0);
    ANYGPU_FOR_ITEMS(at, count_of<Items> - 1) {
        total = combine(total, detail::item_of(items, at + 1));
    }
    return total;
}

// The operators of an iterator that has `[]`, and can `advance`.
template <class Self, class Value> struct Iterator {
    using value_type = Value;
    using difference_type = ptrdiff_t;
    using reference = Value;
    using pointer = Value*;

    __device__ Value operator*() const { return static_cast<const Self&>(*this)[0]; }
    __device__ Self& operator+=(ptrdiff_t steps) {
        static_cast<Self&>(*this).advance(steps);
        return static_cast<Self&>(*this);
    }
    __device__ Self& operator++() { return *this += 1; }
    __device__ Self operator+(ptrdiff_t steps) const {
        Self moved = static_cast<const Self&>(*this);
        return moved += steps;
    }
    __device__ Self operator-(ptrdiff_t steps) const { return *this + -steps; }
};

}  // namespace detail

template <int count, class T, class Combine>
ANYGPU_INLINE T ThreadReduce(const T (&items)[count], Combine combine) {
    return detail::total_of(items, combine);
}

// The modifiers that bypass a cache make a volatile access, with which code polls.
template <CacheLoadModifier modifier, class Source> ANYGPU_INLINE auto ThreadLoad(Source source) {
    using T = detail::remove_cvref_t<decltype(*source)>;
    if constexpr (!detail::is_pointer_v<Source> || modifier == LOAD_DEFAULT) {
        return T(*source);
    } else {
        using Word = detail::WordOf<T>;
        const auto from = (const Word*)source;
        Word words[sizeof(T) / sizeof(Word)];
        ANYGPU_FOR_ITEMS(at, sizeof(T) / sizeof(Word)) {
            if constexpr (modifier == LOAD_CG) {
                words[at] = __ldcg(from + at);
            } else if constexpr (modifier == LOAD_CS) {
                words[at] = __ldcs(from + at);
            } else if constexpr (modifier == LOAD_LDG) {
                words[at] = __ldg(from + at);
            } else if constexpr (modifier == LOAD_CA) {
                words[at] = from[at];
            } else {
#ifdef ANYGPU_HOST
                gpu::detail::before_poll();
#endif
                words[at] = static_cast<const volatile Word*>(from)[at];
            }
        }
        Uninitialized<T> value;
        gpu::detail::copy_bytes(&value, words, sizeof(T));
        return value.Alias();
    }
}

template <CacheStoreModifier modifier, class Target, class Value>
ANYGPU_INLINE void ThreadStore(Target target, Value value) {
    if constexpr (!detail::is_pointer_v<Target> || modifier == STORE_DEFAULT ||
                  modifier == STORE_WB) {
        *target = value;
    } else {
        using T = detail::remove_cvref_t<decltype(*target)>;
        using Word = detail::WordOf<T>;
        const T converted = value;
        Word words[sizeof(T) / sizeof(Word)];
        gpu::detail::copy_bytes(words, &converted, sizeof(T));
        ANYGPU_FOR_ITEMS(at, sizeof(T) / sizeof(Word)) {
            if constexpr (modifier == STORE_CS) {
                __stcs((Word*)target + at, words[at]);
            } else {
                ((volatile Word*)target)[at] = words[at];
            }
        }
    }
}

template <class Value, class Offset = ptrdiff_t>
struct CountingInputIterator : detail::Iterator<CountingInputIterator<Value, Offset>, Value> {
    __device__ CountingInputIterator(Value first) : first_(first) {}
    __device__ Value operator[](ptrdiff_t at) const { return first_ + Value(at); }
    __device__ void advance(ptrdiff_t steps) { first_ += Value(steps); }

private:
    Value first_;
};

template <class Value, class Offset = ptrdiff_t>
struct ConstantInputIterator : detail::Iterator<ConstantInputIterator<Value, Offset>, Value> {
    __device__ ConstantInputIterator(Value value) : value_(value) {}
    __device__ Value operator[](ptrdiff_t) const { return value_; }
    __device__ void advance(ptrdiff_t) {}

private:
    Value value_;
};

template <class Value, class Convert, class Source, class Offset = ptrdiff_t>
struct TransformInputIterator
    : detail::Iterator<TransformInputIterator<Value, Convert, Source, Offset>, Value> {
    __device__ TransformInputIterator(Source source, Convert convert)
        : source_(source), convert_(convert) {}
    __device__ Value operator[](ptrdiff_t at) const { return convert_(source_[at]); }
    __device__ void advance(ptrdiff_t steps) { source_ += steps; }

private:
    Source source_;
    Convert convert_;
};

template <CacheLoadModifier modifier, class Value, class Offset = ptrdiff_t>
struct CacheModifiedInputIterator
    : detail::Iterator<CacheModifiedInputIterator<modifier, Value, Offset>, Value> {
    __device__ CacheModifiedInputIterator(const Value* first) : ptr(first) {}
    __device__ Value operator[](ptrdiff_t at) const { return ThreadLoad<modifier>(ptr + at); }
    __device__ void advance(ptrdiff_t steps) { ptr += steps; }

    const Value* ptr;
};

template <class Source, class Offset, class T>
ANYGPU_INLINE Offset LowerBound(Source source, Offset count, T value) {
    return Offset(detail::lower_bound(source, source + count, value) - source);
}
template <class Source, class Offset, class T>
ANYGPU_INLINE Offset UpperBound(Source source, Offset count, T value) {
    return Offset(detail::upper_bound(source, source + count, value) - source);
}

template <class Bits> ANYGPU_INLINE unsigned BFE(Bits source, unsigned first, unsigned count) {
    return unsigned(source >> first) & unsigned((1ull << count) - 1);
}

}  // namespace cub

#endif

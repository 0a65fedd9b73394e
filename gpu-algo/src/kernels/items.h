// The item types and operators that a kernel's settings may name.
#pragma once

namespace algo {

template <bool first, class First, class Second> struct Choice { using Type = First; };
template <class First, class Second> struct Choice<false, First, Second> { using Type = Second; };
template <bool first, class First, class Second>
using Choose = typename Choice<first, First, Second>::Type;

// Only the loops of `gpu-loops` run Rust closures.
constexpr bool calls_closures = false;

struct alignas(16) Bytes16 {
    unsigned words[4];
};

// What one instruction moves, at an address with this alignment.
template <size_t alignment>
using Word = Choose<alignment == 1, uint8_t,
             Choose<alignment == 2, uint16_t,
             Choose<alignment == 4, uint32_t,
             Choose<alignment == 8, uint64_t, Bytes16>>>>;

// An item that is only moved. All types of one size and alignment share its kernels.
template <size_t size, size_t alignment>
struct Moved {
    Word<alignment> words[size / alignment];
};

// Stands in for the user's code where there is none.
struct Nothing {};

struct Sum {
    template <class T> __device__ T operator()(T a, T b) const { return a + b; }
    // Signed overflow is undefined, so these wrap as unsigned numbers do.
    __device__ int operator()(int a, int b) const { return unsigned(a) + unsigned(b); }
    __device__ long long operator()(long long a, long long b) const {
        return uint64_t(a) + uint64_t(b);
    }
};

// The answer of `any` and `all`: one if a total is not zero.
struct Truth {
    unsigned value;

    template <class T> __device__ explicit Truth(T total) : value(total != 0) {}
};

// An item and its place. It converts to the place, which is the answer of `argmin`.
template <class T>
struct Placed {
    T value;
    uint64_t index;

    __device__ explicit operator uint64_t() const { return index; }
};

// The smaller or the larger of two items. A NaN loses to any number, unless `nan_wins`. The first
// place wins a tie.
template <bool smallest, bool nan_wins = false>
struct Extreme {
    template <class T> __device__ static bool beats(T a, T b) {
        return (smallest ? a < b : b < a) || (nan_wins ? a != a && b == b : b != b && a == a);
    }

    template <class T> __device__ T operator()(T a, T b) const { return beats(b, a) ? b : a; }

    template <class T> __device__ Placed<T> operator()(Placed<T> a, Placed<T> b) const {
        bool takes_b = beats(b.value, a.value) || (!beats(a.value, b.value) && b.index < a.index);
        return takes_b ? b : a;
    }
};

template <class T> constexpr bool is_integer = false;
template <> constexpr bool is_integer<signed char> = true;
template <> constexpr bool is_integer<unsigned char> = true;
template <> constexpr bool is_integer<short> = true;
template <> constexpr bool is_integer<unsigned short> = true;
template <> constexpr bool is_integer<int> = true;
template <> constexpr bool is_integer<unsigned> = true;
template <> constexpr bool is_integer<long> = true;
template <> constexpr bool is_integer<unsigned long> = true;
template <> constexpr bool is_integer<long long> = true;
template <> constexpr bool is_integer<unsigned long long> = true;

template <class Combine> constexpr bool only_chooses = false;
template <bool smallest, bool nan_wins>
constexpr bool only_chooses<Extreme<smallest, nan_wins>> = true;

template <class T, class Combine> constexpr bool adds_doubles = false;
template <> constexpr bool adds_doubles<double, Sum> = true;

// A user's type may hold floats, and so counts as one that rounds.
template <class T, class Combine>
constexpr bool may_round = !is_integer<T> && !only_chooses<Combine>;

// Where a reduction's terms come from: an array, the products of two, an array's items with their
// places, a one for each item that is not zero, or the user's code.
enum class Terms { items, products, placed, flags, code };

}  // namespace algo

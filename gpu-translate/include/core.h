// What every translated kernel starts with: Rust's own types, and the meaning of its operators.
// Nothing here leaves signed overflow, a wide shift or a float's conversion undefined.

// Translated code has labels, variables and statements that nothing uses, and comparisons that only
// some of a template's types need.
#ifdef __CUDACC_RTC__
#pragma nv_diag_suppress 111, 128, 177, 185, 186, 514, 549, 550
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wtautological-compare"
#endif

// A GPU refuses a kernel with more than 512 KiB of locals. On the CPU it would overflow its stack.
#if defined(__clang__)
#pragma clang diagnostic error "-Wframe-larger-than"
#elif defined(__GNUC__)
#pragma GCC diagnostic error "-Wframe-larger-than=524288"
#endif

#define RS_FN __device__ inline __attribute__((always_inline))
#define RS_HERE(checks_overflow) rs::At{__FILE__, __LINE__, checks_overflow}

// On the CPU one thread runs many points, which strict mode must tell apart to see their races.
#if ANYGPU_STRICT
#define RS_BEGIN_POINT() anygpu_host::begin_point()
#define RS_END_POINTS() anygpu_host::end_points()
#else
#define RS_BEGIN_POINT()
#define RS_END_POINTS()
#endif

namespace rs {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

// A place in the Rust source, and whether its crate is built with overflow checks.
struct At {
    const char* file;
    unsigned line;
    bool checks_overflow;
};

// A call of a function of the standard library, which returns `R`.
template <class R> struct Call : At {};

RS_FN void panic(At at, const char* message) {
    gpu::detail::fail(at.file, at.line, message, 0, 0, nullptr);
    __builtin_unreachable();
}

RS_FN void require(At at, bool holds, const char* message) {
    if (__builtin_expect(!holds, 0)) panic(at, message);
}

// A panic with three numbers, which the host writes into the message: `{index}`, or as a signed number
// `{offset}`; `{length}`; and `{other}`. The prefix keeps a user's own braces from being taken for these.
#define RS_PANIC_WITH(at, message, index, length, other)                                 \
    gpu::detail::fail(at.file, at.line, "panicked with numbers: " message, i64(index), length, \
                      reinterpret_cast<const void*>(u64(other)));                        \
    __builtin_unreachable()

RS_FN void refuse_index_(At at, u64 index, u64 length) {
    RS_PANIC_WITH(at, "index out of bounds: the len is {length} but the index is {index}", index, length, 0);
}

RS_FN void refuse_on_axis_(At at, u64 index, u64 length, u64 axis) {
    RS_PANIC_WITH(at, "index out of bounds: the len of axis {other} is {length} but the index is {index}",
                  index, length, axis);
}

RS_FN void refuse_place_(At at, i64 place, u64 length, u64 reach) {
    RS_PANIC_WITH(at, "index out of bounds: the run's len is {length} and its reach is {other} but the place is {offset}",
                  place, length, reach);
}

RS_FN void refuse_offset_(At at, i64 offset, u64 radius, u64 axis) {
    RS_PANIC_WITH(at, "index out of bounds: the window's radius is {length} but the offset on axis {other} is {offset}",
                  offset, radius, axis);
}

RS_FN void check_index(At at, u64 index, u64 length) {
    if (__builtin_expect(index >= length, 0)) refuse_index_(at, index, length);
}

// C++ may assume that a loop with no effects ends, and Rust may not.
RS_FN void keep_looping() { asm volatile(""); }

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <bool, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool first, class A, class B> using Choose = typename Choice<first, A, B>::Type;
// These stand for a value, and for what a pointer points to, in `decltype`.
template <class T> __device__ T& some();
template <class T> __device__ T target(T*);

template <class T> constexpr bool is_float = is_same<T, f32> || is_same<T, f64>;
template <class T> constexpr bool is_signed = T(-1) < T(0);
template <class T> constexpr u32 width = 8 * sizeof(T);
template <class T> constexpr T most = T(~0ull >> (64 - width<T> + is_signed<T>));
template <class T> constexpr T least = is_signed<T> ? T(~most<T>) : T(0);
// The unsigned type in which arithmetic on `T` wraps.
template <class T> using Word = Choose<(sizeof(T) > 4), u64, u32>;

struct Unit {};
template <class A, class B> struct Pair { A f_0; B f_1; };
template <class T, u64 N> struct Array { T items[N ? N : 1]; };
// An empty array has one item, which assigning it writes. This one lies over nothing else.
template <class A> RS_FN A& empty_array() {
    static A unused;
    return unused;
}
// A `&[T]`.
template <class T> struct Slice { T* items; u64 length; };
template <class T> struct PhantomData {};
template <class T> struct Option { i32 tag; T some; };
template <class T, class E> struct Result { i32 tag; T ok; E err; };
struct Ordering { i32 tag; };
template <class T> struct RangeTo { T end; };
template <class T> struct RangeToInclusive { T end; };
struct RangeFull {};
// A `T` for each lane of a team that one thread stands for. `All` has one for every lane.
template <class All, class T> struct PerLane { T items[RS_THREADS == 1 ? sizeof(All) / sizeof(T) : 1]; };

// The ranges that are iterators too, by the protocol of `iterators.h`.
template <class T> struct Range {
    using Item = T;
    T start, end;

    RS_FN u64 length() const { return start < end ? u64(end) - u64(start) : 0; }
    RS_FN bool next(At, T& item) { return start < end && (item = start++, true); }
    RS_FN bool next_back(At, T& item) { return start < end && (item = --end, true); }
};

template <class T> struct RangeInclusive {
    using Item = T;
    T start, end;
    bool exhausted;

    RS_FN bool is_empty() const { return exhausted || !(start <= end); }
    RS_FN u64 length() const { return is_empty() ? 0 : u64(end) - u64(start) + 1; }
    RS_FN bool next(At, T& item) { return !is_empty() && (item = start, shrink(start, 1)); }
    RS_FN bool next_back(At, T& item) { return !is_empty() && (item = end, shrink(end, -1)); }

    RS_FN bool shrink(T& side, int by) {
        exhausted = start == end;
        if (!exhausted) side = T(side + T(by));
        return true;
    }
};

template <class T> struct RangeFrom {
    using Item = T;
    T start;

    RS_FN bool next(At at, T& item) {
        keep_looping();
        require(at, !at.checks_overflow || start != most<T>, "panicked: attempt to add with overflow");
        item = start;
        start = T(Word<T>(start) + 1);
        return true;
    }
};

// Calls a closure, or a reference to one.
template <class F, class... A> RS_FN auto invoke(F& closure, A... arguments) { return closure(arguments...); }
template <class F, class... A> RS_FN auto invoke(F*& closure, A... arguments) { return invoke(*closure, arguments...); }

template <class T> RS_FN Option<T> some_if(bool is_some, T value) { return {is_some, value}; }

// What `partial_cmp` gives for two values with no order, beside an `Ordering`'s -1, 0 and 1.
constexpr i32 unordered = 2;

template <class T> RS_FN i32 order(T a, T b) { return a < b ? -1 : a > b ? 1 : a == b ? 0 : unordered; }

// CUDA 13's assembler unrolls a loop as if neither three steps nor the distance to its end could
// overflow. Rust's wrapping arithmetic allows both, and the loop then runs too long or too short. So
// this steps out of its function to turn that unrolling off. The compiler's own is unaffected.
#ifdef __CUDACC_RTC__
__device__ __noinline__ __attribute__((used)) void forbid_the_assembler_to_unroll() {
    asm volatile("ret; } .pragma \"nounroll\"; .func rs_after_the_pragma() {");
}
#endif

// The low bits of `word`. CUDA 13's assembler keeps a 17th bit of a 16-bit negation or absolute
// value, so -(-32768) compares as positive. The empty `asm` keeps such arithmetic in 32 bits.
template <class T> RS_FN T low_bits(Word<T> word) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == 2) asm("" : "+r"(word));
#endif
    return T(word);
}

template <class T> RS_FN T wrapped_add(T a, T b) { return low_bits<T>(Word<T>(a) + Word<T>(b)); }
template <class T> RS_FN T wrapped_sub(T a, T b) { return low_bits<T>(Word<T>(a) - Word<T>(b)); }
template <class T> RS_FN T wrapped_mul(T a, T b) { return low_bits<T>(Word<T>(a) * Word<T>(b)); }

template <class T> RS_FN bool add_overflows(T a, T b) {
    const T sum = wrapped_add(a, b);
    return is_signed<T> ? T((sum ^ a) & (sum ^ b)) >> (width<T> - 1) != 0 : sum < a;
}

template <class T> RS_FN bool sub_overflows(T a, T b) {
    return is_signed<T> ? T((a ^ b) & (a ^ wrapped_sub(a, b))) >> (width<T> - 1) != 0 : a < b;
}

template <class T> RS_FN bool mul_overflows(T a, T b) {
    if constexpr (sizeof(T) < 8) {
        using Wide = Choose<is_signed<T>, i64, u64>;
        return Wide(a) * Wide(b) != Wide(wrapped_mul(a, b));
    } else if constexpr (is_signed<T>) {
        return __mul64hi(a, b) != wrapped_mul(a, b) >> 63;
    } else {
        return __umul64hi(a, b) != 0;
    }
}

#define RS_ARITHMETIC(name, sign, verb)                                                          \
    template <class T> RS_FN T name(At at, T a, T b) {                                           \
        if constexpr (is_float<T>) {                                                             \
            return a sign b;                                                                     \
        } else {                                                                                 \
            if (at.checks_overflow) {                                                            \
                require(at, !name##_overflows(a, b), "panicked: attempt to " verb " with overflow"); \
            }                                                                                    \
            return wrapped_##name(a, b);                                                         \
        }                                                                                        \
    }
RS_ARITHMETIC(add, +, "add")
RS_ARITHMETIC(sub, -, "subtract")
RS_ARITHMETIC(mul, *, "multiply")

template <class T> RS_FN bool div_overflows(T a, T b) {
    return is_signed<T> && a == least<T> && b == T(-1);
}

template <class T> RS_FN T div(At at, T a, T b) {
    require(at, b != 0, "panicked: attempt to divide by zero");
    require(at, !div_overflows(a, b), "panicked: attempt to divide with overflow");
    return T(a / b);
}

template <class T> RS_FN T rem(At at, T a, T b) {
    if constexpr (is_float<T>) {
        return ::fmod(a, b);
    } else {
        require(at, b != 0, "panicked: attempt to calculate the remainder with a divisor of zero");
        require(at, !div_overflows(a, b), "panicked: attempt to calculate the remainder with overflow");
        return T(a % b);
    }
}

template <class T, class U> RS_FN T shl(At at, T a, U by) {
    if (at.checks_overflow) require(at, u64(by) < width<T>, "panicked: attempt to shift left with overflow");
    return T(Word<T>(a) << (u32(by) & (width<T> - 1)));
}

template <class T, class U> RS_FN T shr(At at, T a, U by) {
    if (at.checks_overflow) require(at, u64(by) < width<T>, "panicked: attempt to shift right with overflow");
    return T(a >> (u32(by) & (width<T> - 1)));
}

template <class T> RS_FN T neg(At at, T a) {
    if (at.checks_overflow) require(at, a != least<T>, "panicked: attempt to negate with overflow");
    return wrapped_sub(T(0), a);
}

// A float as an integer: it saturates, and a NaN gives 0.
template <class T, class F> RS_FN T saturate(F x) {
    return x != x ? T(0) : x <= F(least<T>) ? least<T> : x >= F(most<T>) ? most<T> : T(x);
}

// The bounds of a range of indices, among `length` items. An end that overflows is past any length.
RS_FN u64 after(u64 last) { return last == most<u64> ? last : last + 1; }
RS_FN Range<u64> bounds(Range<u64> range, u64) { return range; }
RS_FN Range<u64> bounds(RangeFrom<u64> range, u64 length) { return {range.start, length}; }
RS_FN Range<u64> bounds(RangeTo<u64> range, u64) { return {0, range.end}; }
RS_FN Range<u64> bounds(RangeToInclusive<u64> range, u64) { return {0, after(range.end)}; }
RS_FN Range<u64> bounds(RangeFull, u64 length) { return {0, length}; }
RS_FN Range<u64> bounds(RangeInclusive<u64> range, u64) {
    return {range.exhausted ? after(range.end) : range.start, after(range.end)};
}

template <class T, class R> RS_FN Slice<T> subslice(At at, Slice<T> whole, R range) {
    const Range<u64> part = bounds(range, whole.length);
    if (__builtin_expect(part.end > whole.length, 0)) {
        RS_PANIC_WITH(at, "range end index {index} out of range for slice of length {length}", part.end, whole.length, 0);
    }
    if (__builtin_expect(part.start > part.end, 0)) {
        RS_PANIC_WITH(at, "slice index starts at {index} but ends at {length}", part.start, part.end, 0);
    }
    return {whole.items + part.start, part.end - part.start};
}

}  // namespace rs

// Intrinsics on the two shorts or four bytes of a word, and the other integer intrinsics that only
// NVIDIA's compiler has built in.
#if !defined(ANYGPU_PACKED_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_PACKED_H

namespace gpu {
namespace detail {

template <class Lane> ANYGPU_INLINE Lane saturated_lane(int value) {
    constexpr int count = 1 << 8 * sizeof(Lane), lowest = Lane(-1) < 0 ? -count / 2 : 0;
    return value < lowest ? lowest : value >= lowest + count ? lowest + count - 1 : value;
}

}  // namespace detail
}  // namespace gpu

// Runs a statement for each lane of the words `x`, `y` and `z`, which it sees as `a`, `b` and `c`.
#define ANYGPU_EACH_LANE(Type, ...)                                               \
    using Lane = Type;                                                            \
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Lane)) {             \
        [[maybe_unused]] const auto a = +Lane(x >> shift), b = +Lane(y >> shift), \
                                    c = +Lane(z >> shift);                        \
        __VA_ARGS__;                                                              \
    }
// The body of a function whose result has `value` in each lane.
#define ANYGPU_LANES(Type, value)                                                               \
    unsigned word = 0;                                                                          \
    ANYGPU_EACH_LANE(Type, word |= (unsigned(value) & ~0u >> (32 - 8 * sizeof(Lane))) << shift) \
    return word;
#define ANYGPU_SATURATED_LANE(value) gpu::detail::saturated_lane<Lane>(value)

#define ANYGPU_UNARY_LANES(name, Type, value) \
    ANYGPU_WEAK unsigned name(unsigned x) {   \
        constexpr unsigned y = 0, z = 0;      \
        ANYGPU_LANES(Type, value)             \
    }
#define ANYGPU_BINARY_LANES(name, Type, value)          \
    ANYGPU_WEAK unsigned name(unsigned x, unsigned y) { \
        constexpr unsigned z = 0;                       \
        ANYGPU_LANES(Type, value)                       \
    }
#define ANYGPU_COMPARED_LANES(name, Type, op)                                                      \
    ANYGPU_BINARY_LANES(__vset##name, Type, a op b) ANYGPU_BINARY_LANES(__vcmp##name, Type, -(a op b))

// `end` is `s` or `u` for the sign, and then the number of lanes.
#define ANYGPU_BY_SIGN(end, Type)                                                    \
    ANYGPU_BINARY_LANES(__vmax##end, Type, a > b ? a : b)                            \
    ANYGPU_BINARY_LANES(__vmin##end, Type, a < b ? a : b)                            \
    ANYGPU_BINARY_LANES(__vabsdiff##end, Type, a < b ? b - a : a - b)                \
    ANYGPU_BINARY_LANES(__vavg##end, Type, (a + b + (a + b >= 0)) >> 1)              \
    ANYGPU_COMPARED_LANES(lt##end, Type, <) ANYGPU_COMPARED_LANES(le##end, Type, <=) \
    ANYGPU_COMPARED_LANES(gt##end, Type, >) ANYGPU_COMPARED_LANES(ge##end, Type, >=) \
    ANYGPU_WEAK unsigned __vsad##end(unsigned x, unsigned y) {                       \
        constexpr unsigned z = 0;                                                    \
        unsigned sum = 0;                                                            \
        ANYGPU_EACH_LANE(Type, sum += a < b ? b - a : a - b)                         \
        return sum;                                                                  \
    }
#define ANYGPU_BY_COUNT(count, Signed, Unsigned)                                                  \
    ANYGPU_BY_SIGN(s##count, Signed) ANYGPU_BY_SIGN(u##count, Unsigned)                           \
    ANYGPU_UNARY_LANES(__vneg##count, Signed, -a)                                                 \
    ANYGPU_UNARY_LANES(__vnegss##count, Signed, ANYGPU_SATURATED_LANE(-a))                        \
    ANYGPU_UNARY_LANES(__vabs##count, Signed, a < 0 ? -a : a)                                     \
    ANYGPU_UNARY_LANES(__vabsss##count, Signed, ANYGPU_SATURATED_LANE(a < 0 ? -a : a))            \
    ANYGPU_BINARY_LANES(__vadd##count, Unsigned, a + b)                                           \
    ANYGPU_BINARY_LANES(__vaddss##count, Signed, ANYGPU_SATURATED_LANE(a + b))                    \
    ANYGPU_BINARY_LANES(__vaddus##count, Unsigned, ANYGPU_SATURATED_LANE(a + b))                  \
    ANYGPU_BINARY_LANES(__vsub##count, Unsigned, a - b)                                           \
    ANYGPU_BINARY_LANES(__vsubss##count, Signed, ANYGPU_SATURATED_LANE(a - b))                    \
    ANYGPU_BINARY_LANES(__vsubus##count, Unsigned, ANYGPU_SATURATED_LANE(a - b))                  \
    ANYGPU_BINARY_LANES(__vhaddu##count, Unsigned, (a + b) >> 1)                                  \
    ANYGPU_COMPARED_LANES(eq##count, Unsigned, ==) ANYGPU_COMPARED_LANES(ne##count, Unsigned, !=)
ANYGPU_BY_COUNT(2, int16_t, uint16_t)
ANYGPU_BY_COUNT(4, int8_t, uint8_t)

// The minima and maxima for dynamic programming. `end` names the lanes, and the forms that end in
// `_relu` give no result below 0.
#define ANYGPU_OF_THREE(name, op, end, Word, Type, relu, finish)              \
    ANYGPU_WEAK Word __vi##name##3_##end##relu(Word x, Word y, Word z) {      \
        ANYGPU_LANES(Type, finish(ANYGPU_BEST(ANYGPU_BEST(a, op, b), op, c))) \
    }                                                                         \
    ANYGPU_WEAK Word __viadd##name##_##end##relu(Word x, Word y, Word z) {    \
        ANYGPU_LANES(Type, finish(ANYGPU_BEST(Lane(unsigned(a) + b), op, c))) \
    }
#define ANYGPU_BEST(a, op, b) (a op b ? a : b)
#define ANYGPU_RELU(value) ANYGPU_BEST(value, >, 0)
#define ANYGPU_WITH_RELU(name, op, end, Word, Type)                \
    ANYGPU_OF_THREE(name, op, end, Word, Type, _relu, ANYGPU_RELU) \
    ANYGPU_WEAK Word __vi##name##_##end##_relu(Word x, Word y) {   \
        return __vi##name##3_##end##_relu(x, y, y);                \
    }
#define ANYGPU_OF_WORDS(name, op, end, Word)                               \
    ANYGPU_OF_THREE(name, op, end, Word, Word, , )                         \
    ANYGPU_WEAK Word __vib##name##_##end(Word a, Word b, bool* is_first) { \
        *is_first = a op b;                                                \
        return *is_first ? a : b;                                          \
    }
#define ANYGPU_OF_SHORTS(name, op, end, Type)                                             \
    ANYGPU_OF_THREE(name, op, end, unsigned, Type, , )                                    \
    ANYGPU_WEAK unsigned __vib##name##_##end(unsigned x, unsigned y, bool* high_is_first, \
                                             bool* low_is_first) {                        \
        *high_is_first = Type(x >> 16) op Type(y >> 16);                                  \
        *low_is_first = Type(x) op Type(y);                                               \
        return __vi##name##3_##end(x, y, y);                                              \
    }
#define ANYGPU_EXTREMES(name, op)                                                                  \
    ANYGPU_OF_WORDS(name, op, s32, int) ANYGPU_OF_WORDS(name, op, u32, unsigned)                   \
    ANYGPU_OF_SHORTS(name, op, s16x2, int16_t) ANYGPU_OF_SHORTS(name, op, u16x2, uint16_t)         \
    ANYGPU_WITH_RELU(name, op, s32, int, int) ANYGPU_WITH_RELU(name, op, s16x2, unsigned, int16_t)
ANYGPU_EXTREMES(max, >=)
ANYGPU_EXTREMES(min, <=)

// Dot products that wrap around. The prelude has `__dp4a` for words.
#define ANYGPU_DOTS(Word, Short, Byte, Shorts, Bytes)                                              \
    ANYGPU_WEAK Word __dp2a_lo(Word shorts, Word bytes, Word sum) {                                \
        return unsigned(sum) + Short(shorts) * Byte(bytes) + Short(shorts >> 16) * Byte(bytes >> 8); \
    }                                                                                              \
    ANYGPU_WEAK Word __dp2a_hi(Word shorts, Word bytes, Word sum) {                                \
        return __dp2a_lo(shorts, bytes >> 16, sum);                                                \
    }                                                                                              \
    ANYGPU_DOT_OF_VECTORS(__dp2a_lo, Word, Shorts, Bytes)                                          \
    ANYGPU_DOT_OF_VECTORS(__dp2a_hi, Word, Shorts, Bytes)                                          \
    ANYGPU_DOT_OF_VECTORS(__dp4a, Word, Bytes, Bytes)
#define ANYGPU_DOT_OF_VECTORS(name, Word, Left, Right)                                         \
    ANYGPU_WEAK Word name(Left left, Right right, Word sum) {                                  \
        return name(Word(gpu::detail::bits_of(left)), Word(gpu::detail::bits_of(right)), sum); \
    }
ANYGPU_DOTS(int, int16_t, int8_t, short2, char4)
ANYGPU_DOTS(unsigned, uint16_t, uint8_t, ushort2, uchar4)

ANYGPU_WEAK unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
ANYGPU_WEAK unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
ANYGPU_WEAK unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

// The place of the `offset`th set bit from `base` on, downwards if that is negative.
ANYGPU_WEAK unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    const int step = offset < 0 ? -1 : 1;
    for (unsigned place = base; place < 32; place += step) {
        if (mask >> place & 1 && (offset -= step) == 0) return place;
    }
    return ~0u;
}

#endif

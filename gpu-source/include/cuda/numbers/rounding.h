// Rounding in any direction, to an integer or to a float of few digits, with no help from the
// hardware. The results are those of NVIDIA's instructions.
#ifndef ANYGPU_ROUNDING_H
#define ANYGPU_ROUNDING_H

// Calls `define` with each of CUDA's suffixes for a rounding, its `Round`, and its name in PTX.
#define ANYGPU_DIRECTED_ROUNDINGS(define, ...) \
    define(_rz, zero, "rz", __VA_ARGS__)       \
    define(_rd, down, "rm", __VA_ARGS__)       \
    define(_ru, up, "rp", __VA_ARGS__)
#define ANYGPU_ROUNDINGS(define, ...)                                                      \
    define(_rn, nearest, "rn", __VA_ARGS__) ANYGPU_DIRECTED_ROUNDINGS(define, __VA_ARGS__)

// Begins a block whose arithmetic is not fused with any other. The CPU fuses only when asked to.
#ifdef ANYGPU_HIP
#define ANYGPU_UNFUSED _Pragma("clang fp contract(off)")
#else
#define ANYGPU_UNFUSED
#endif

namespace gpu {
namespace narrow {

enum class Round { nearest, zero, down, up };

// The first bytes of `from`, as another type.
template <class To, class From> ANYGPU_INLINE To cast(const From& from) {
    static_assert(sizeof(To) <= sizeof(From));
    To to;
    detail::copy_bytes(&to, &from, sizeof(To));
    return to;
}

template <size_t bytes> struct Unsigned;
template <> struct Unsigned<2> { using Type = unsigned short; };
template <> struct Unsigned<4> { using Type = unsigned; };
template <> struct Unsigned<8> { using Type = unsigned long long; };
template <class Number> using Bits = typename Unsigned<sizeof(Number)>::Type;

template <class Number> ANYGPU_INLINE Bits<Number> bits(Number number) {
    return cast<Bits<Number>>(number);
}

template <class Number> constexpr bool is_signed = Number(-1) < Number(1);
template <class Number> constexpr bool is_real = Number(1) / Number(2) > Number(0);

// The layout of a float. `largest` is the code of the largest finite number.
template <int exponent_bits_, int fraction_bits_> struct Layout {
    static constexpr int fraction_bits = fraction_bits_;
    static constexpr int bias = (1 << (exponent_bits_ - 1)) - 1;
    static constexpr unsigned sign = 1u << (exponent_bits_ + fraction_bits);
    static constexpr unsigned infinity = sign - (1u << fraction_bits);
    static constexpr unsigned largest = infinity - 1;
    static constexpr unsigned nan = sign - 1;
    static constexpr unsigned one = unsigned(bias) << fraction_bits;
};
using Binary32 = Layout<8, 23>;

// `value` as a float, whose last bit is set if any were lost. In every direction it rounds to a
// narrower float as `value` would.
template <class Number> ANYGPU_INLINE float sticky(Number value) {
    if constexpr (is_real<Number>) {
        const float nearest = float(value);
        const unsigned towards_zero = bits(nearest) - (::fabsf(nearest) > ::fabs(value));
        return cast<float>(towards_zero | (nearest != value));
    } else if constexpr (sizeof(Number) <= 2) {
        return value;
    } else {
#ifdef ANYGPU_CUDA
        // Where the two neighbours differ, one of them is odd.
        const auto odd = [](float down, float up) { return bits(down) % 2 ? down : up; };
        if constexpr (sizeof(Number) == 4) {
            return is_signed<Number> ? odd(__int2float_rd(value), __int2float_ru(value))
                                     : odd(__uint2float_rd(value), __uint2float_ru(value));
        } else {
            return is_signed<Number> ? odd(__ll2float_rd(value), __ll2float_ru(value))
                                     : odd(__ull2float_rd(value), __ull2float_ru(value));
        }
#else
        constexpr int spare_bits = 8 * sizeof(Number) - (Binary32::fraction_bits + 1);
        const Number size = is_signed<Number> ? value ^ value >> (8 * sizeof(Number) - 1) : value;
        const int zeros = sizeof(Number) == 4 ? __clz(int(size)) : __clzll((long long)size);
        const Number unit = Number(1) << (zeros < spare_bits ? spare_bits - zeros : 0);
        return float(value & (unit - 1) ? (value & ~(unit - 1)) | unit : value);
#endif
    }
}

// What the rounded `sum` of `a` and `b` lacks.
template <class Real> ANYGPU_INLINE Real error_of_sum(Real a, Real b, Real sum) {
    ANYGPU_UNFUSED
    return ::fabs(a) < ::fabs(b) ? a - (sum - b) : b - (sum - a);
}

// Whether rounding in the direction `mode` makes a number of this sign larger in size.
template <Round mode> ANYGPU_INLINE bool rounds_outwards(bool is_negative) {
    return mode == (is_negative ? Round::down : Round::up);
}

// The code of the size of `value` in `Format`, as though its exponent had no upper limit.
template <class Format, Round mode> ANYGPU_INLINE unsigned rounded_size(float value) {
    constexpr int digits = Binary32::fraction_bits, extra_digits = digits - Format::fraction_bits;
    constexpr int lowest_normal = Binary32::bias - Format::bias + 1;
    const unsigned size = bits(value) & ~Binary32::sign;
    const int exponent = size >> digits ? size >> digits : 1;
    const int kept_exponent = exponent < lowest_normal ? exponent : lowest_normal;
    // The significand, under the exponent that `Format` gives it, into which rounding may carry.
    const unsigned rebased = size - (unsigned(kept_exponent - 1) << digits);
    const int lost = extra_digits + lowest_normal - kept_exponent;
    const int shift = lost < digits + 2 ? lost : digits + 2;
    const unsigned almost_one = (1u << shift) - 1;
    const unsigned increment = mode == Round::nearest ? almost_one / 2 + (rebased >> shift & 1)
                               : rounds_outwards<mode>(size != bits(value)) ? almost_one
                                                                            : 0;
    return (rebased + increment) >> shift;
}

// The finite number whose size has the code `size` in `Format`.
template <class Format> ANYGPU_INLINE float finite_size(unsigned size) {
    constexpr int digits = Binary32::fraction_bits, extra_digits = digits - Format::fraction_bits;
    constexpr unsigned rebias = Binary32::bias - Format::bias;
    const float smallest = cast<float>((rebias + 1 - Format::fraction_bits) << digits);
    const float normal = cast<float>((size << extra_digits) + (rebias << digits));
    return size >> Format::fraction_bits ? normal : int(size) * smallest;
}

// `value` as an integer. It saturates. A NaN gives 0, or only the top bit if either type has 64.
template <class Integer, Round mode, class Real> ANYGPU_INLINE Integer to_integer(Real value) {
    constexpr int width = 8 * sizeof(Integer);
    constexpr Integer highest = ~0ull >> (64 - width + is_signed<Integer>);
    constexpr Integer lowest = Integer(~(unsigned long long)highest);
    if (value != value) return width == 64 || sizeof(Real) == 8 ? Integer(1ull << (width - 1)) : 0;
    const Real whole = mode == Round::nearest ? ::rint(value)
                       : mode == Round::down  ? ::floor(value)
                       : mode == Round::up    ? ::ceil(value)
                                              : value;
    return whole >= Real(highest) ? highest : whole <= Real(lowest) ? lowest : Integer(whole);
}

}  // namespace narrow
}  // namespace gpu

#endif

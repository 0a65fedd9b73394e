// What `numeric_limits` says of the built-in numbers, for both `std` and `cuda::std`.
#ifndef ANYGPU_LIMITS_H
#define ANYGPU_LIMITS_H

#define ANYGPU_LIMIT(name, value) \
    static constexpr Number name() noexcept { return Number(value); }

namespace gpu {
namespace detail {

// `digits` binary digits are worth this many decimal ones, rounded down.
constexpr int decimal_digits(int digits) { return digits * 30103 / 100000; }

template <class Number> struct IntegerLimits {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true;
    static constexpr bool has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
    static constexpr bool is_bounded = true, is_iec559 = false;
    static constexpr bool is_signed = Number(-1) < Number(1);
    static constexpr int digits = Number(2) == Number(1) ? 1 : 8 * sizeof(Number) - is_signed;
    static constexpr bool is_modulo = !is_signed && digits > 1;
    static constexpr int radix = 2, digits10 = decimal_digits(digits), max_digits10 = 0;
    static constexpr int min_exponent = 0, max_exponent = 0, min_exponent10 = 0, max_exponent10 = 0;
    ANYGPU_LIMIT(max, ~0ULL >> (64 - digits))
    ANYGPU_LIMIT(min, is_signed ? -1 - static_cast<long long>(max()) : 0)
    ANYGPU_LIMIT(lowest, min())
    ANYGPU_LIMIT(epsilon, 0)
    ANYGPU_LIMIT(round_error, 0)
    ANYGPU_LIMIT(denorm_min, 0)
    ANYGPU_LIMIT(infinity, 0)
    ANYGPU_LIMIT(quiet_NaN, 0)
    ANYGPU_LIMIT(signaling_NaN, 0)
};

// An IEEE 754 format, whose bits are a `Bits` and whose significand has `precision` digits.
template <class Number, class Bits, int precision> struct FloatLimits {
    static constexpr bool is_specialized = true, is_integer = false, is_exact = false;
    static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true;
    static constexpr bool is_bounded = true, is_iec559 = true, is_signed = true, is_modulo = false;
    static constexpr int radix = 2, digits = precision, digits10 = decimal_digits(digits - 1);
    static constexpr int max_digits10 = decimal_digits(digits) + 2;
    static constexpr int max_exponent = 1 << (8 * sizeof(Bits) - digits - 1);
    static constexpr int min_exponent = 3 - max_exponent;
    static constexpr int max_exponent10 = decimal_digits(max_exponent);
    static constexpr int min_exponent10 = decimal_digits(min_exponent - 1);

private:
    static constexpr Bits unit = Bits(1) << (digits - 1), sign = Bits(1) << (8 * sizeof(Bits) - 1);
    static constexpr Bits infinite = sign - unit, one = (max_exponent - 1) * unit;
    static constexpr Number from(Bits bits) { return __builtin_bit_cast(Number, bits); }

public:
    ANYGPU_LIMIT(max, from(infinite - 1))
    ANYGPU_LIMIT(min, from(unit))
    ANYGPU_LIMIT(lowest, from(sign | (infinite - 1)))
    ANYGPU_LIMIT(epsilon, from(one - (digits - 1) * unit))
    ANYGPU_LIMIT(round_error, from(one - unit))
    ANYGPU_LIMIT(denorm_min, from(1))
    ANYGPU_LIMIT(infinity, from(infinite))
    ANYGPU_LIMIT(quiet_NaN, from(infinite | unit / 2))
    ANYGPU_LIMIT(signaling_NaN, from(infinite | unit / 4))
};

// Any other type has no limits, so that asking for one is an error and not a zero.
template <class T> struct Limits {
    static constexpr bool is_specialized = false;
};

#define ANYGPU_INTEGER_LIMITS(T) \
    template <> struct Limits<T> : IntegerLimits<T> {};
#define ANYGPU_BOTH_LIMITS(T) ANYGPU_INTEGER_LIMITS(signed T) ANYGPU_INTEGER_LIMITS(unsigned T)
ANYGPU_INTEGER_LIMITS(bool)
ANYGPU_INTEGER_LIMITS(char)
ANYGPU_BOTH_LIMITS(char)
ANYGPU_BOTH_LIMITS(short)
ANYGPU_BOTH_LIMITS(int)
ANYGPU_BOTH_LIMITS(long)
ANYGPU_BOTH_LIMITS(long long)
template <> struct Limits<float> : FloatLimits<float, uint32_t, 24> {};
template <> struct Limits<double> : FloatLimits<double, uint64_t, 53> {};

// CUDA's libraries also know the 16-bit floats, whose headers may come later. So each is told by a
// function that takes it.
template <class T, class = unsigned short> struct CudaLimits : Limits<T> {};
#define ANYGPU_NARROW_LIMITS(bits_of, precision)                    \
    template <class T>                                              \
    struct CudaLimits<T, If<__is_class(T), decltype(bits_of(T()))>> \
        : FloatLimits<T, uint16_t, precision> {};
ANYGPU_NARROW_LIMITS(__half_as_ushort, 11)
ANYGPU_NARROW_LIMITS(__bfloat16_as_ushort, 8)

}  // namespace detail
}  // namespace gpu

#undef ANYGPU_LIMIT
#undef ANYGPU_INTEGER_LIMITS
#undef ANYGPU_BOTH_LIMITS
#undef ANYGPU_NARROW_LIMITS

#endif

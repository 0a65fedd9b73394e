// <bit>.
#ifndef ANYGPU_BIT_H
#define ANYGPU_BIT_H
#include <anygpu/std/type_traits.h>

namespace gpu {
namespace detail {

template <class T, class Result = int> using IfUnsigned = If<standard::is_unsigned_v<T>, Result>;
template <class T> constexpr int bits_in = 8 * sizeof(T);

}  // namespace detail

namespace standard {

template <class To, class From> constexpr To bit_cast(const From& from) noexcept {
    return __builtin_bit_cast(To, from);
}

template <class T> __device__ constexpr detail::IfUnsigned<T> popcount(T value) noexcept {
    if (!__builtin_is_constant_evaluated()) return sizeof(T) > 4 ? __popcll(value) : __popc(value);
    int ones = 0;
    for (; value != 0; value &= value - 1) ++ones;
    return ones;
}

template <class T> __device__ constexpr detail::IfUnsigned<T> bit_width(T value) noexcept {
    if (!__builtin_is_constant_evaluated()) {
        return sizeof(T) > 4 ? 64 - __clzll(value) : 32 - __clz(value);
    }
    int width = 0;
    for (; value != 0; value >>= 1) ++width;
    return width;
}

#define ANYGPU_OF_BITS(name, Result, result)                                                       \
    template <class T> __device__ constexpr detail::IfUnsigned<T, Result> name(T value) noexcept { \
        return Result(result);                                                                     \
    }
ANYGPU_OF_BITS(countl_zero, int, detail::bits_in<T> - standard::bit_width(value))
ANYGPU_OF_BITS(countl_one, int, standard::countl_zero(T(~value)))
ANYGPU_OF_BITS(countr_zero, int, standard::popcount(T(~value & (value - 1))))
ANYGPU_OF_BITS(countr_one, int, standard::countr_zero(T(~value)))
ANYGPU_OF_BITS(has_single_bit, bool, standard::popcount(value) == 1)
ANYGPU_OF_BITS(bit_floor, T, value == 0 ? 0 : T(1) << (standard::bit_width(value) - 1))
ANYGPU_OF_BITS(bit_ceil, T, value <= 1 ? 1 : T(1) << standard::bit_width(T(value - 1)))
#undef ANYGPU_OF_BITS

template <class T> constexpr detail::IfUnsigned<T, T> rotl(T value, int shift) noexcept {
    constexpr unsigned last = detail::bits_in<T> - 1;
    return T(value << (unsigned(shift) & last) | value >> (-unsigned(shift) & last));
}
template <class T> constexpr detail::IfUnsigned<T, T> rotr(T value, int shift) noexcept {
    return standard::rotl(value, int(-unsigned(shift)));
}

}  // namespace standard
}  // namespace gpu

#endif

// The function objects of <functional>.
#ifndef ANYGPU_FUNCTIONAL_H
#define ANYGPU_FUNCTIONAL_H
#include <anygpu/std/utility.h>

// A function object for one type, and its form for any types, which is the default.
#define ANYGPU_BINARY_FUNCTOR(name, Result, result)                                         \
    template <class T = void> struct name {                                                 \
        constexpr Result operator()(const T& left, const T& right) const { return result; } \
    };                                                                                      \
    template <> struct name<void> {                                                         \
        template <class Left, class Right>                                                  \
        constexpr auto operator()(const Left& left, const Right& right) const {             \
            return result;                                                                  \
        }                                                                                   \
    };
#define ANYGPU_UNARY_FUNCTOR(name, Result, result)                                            \
    template <class T = void> struct name {                                                   \
        constexpr Result operator()(const T& value) const { return result; }                  \
    };                                                                                        \
    template <> struct name<void> {                                                           \
        template <class T> constexpr auto operator()(const T& value) const { return result; } \
    };

namespace gpu {
namespace standard {

ANYGPU_BINARY_FUNCTOR(plus, T, left + right)
ANYGPU_BINARY_FUNCTOR(minus, T, left - right)
ANYGPU_BINARY_FUNCTOR(multiplies, T, left * right)
ANYGPU_BINARY_FUNCTOR(divides, T, left / right)
ANYGPU_BINARY_FUNCTOR(modulus, T, left % right)
ANYGPU_BINARY_FUNCTOR(bit_and, T, left & right)
ANYGPU_BINARY_FUNCTOR(bit_or, T, left | right)
ANYGPU_BINARY_FUNCTOR(bit_xor, T, left ^ right)
ANYGPU_BINARY_FUNCTOR(equal_to, bool, left == right)
ANYGPU_BINARY_FUNCTOR(not_equal_to, bool, left != right)
ANYGPU_BINARY_FUNCTOR(less, bool, left < right)
ANYGPU_BINARY_FUNCTOR(less_equal, bool, left <= right)
ANYGPU_BINARY_FUNCTOR(greater, bool, left > right)
ANYGPU_BINARY_FUNCTOR(greater_equal, bool, left >= right)
ANYGPU_BINARY_FUNCTOR(logical_and, bool, left && right)
ANYGPU_BINARY_FUNCTOR(logical_or, bool, left || right)
ANYGPU_UNARY_FUNCTOR(negate, T, -value)
ANYGPU_UNARY_FUNCTOR(bit_not, T, ~value)
ANYGPU_UNARY_FUNCTOR(logical_not, bool, !value)

template <class Call, class... Arguments>
constexpr invoke_result_t<Call, Arguments...> invoke(Call&& call, Arguments&&... arguments) {
    return static_cast<Call&&>(call)(static_cast<Arguments&&>(arguments)...);
}

}  // namespace standard

// Those that CUDA's libraries add.
namespace extended {

ANYGPU_BINARY_FUNCTOR(minimum, T, right < left ? right : left)
ANYGPU_BINARY_FUNCTOR(maximum, T, left < right ? right : left)

}  // namespace extended
}  // namespace gpu

#undef ANYGPU_BINARY_FUNCTOR
#undef ANYGPU_UNARY_FUNCTOR

#endif

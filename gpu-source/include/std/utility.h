// The common part of <utility>.
//
// A function that ends in `None...` gives way to a source's own template of that name.
#ifndef ANYGPU_UTILITY_H
#define ANYGPU_UTILITY_H
#include <anygpu/std/type_traits.h>

// The other four comparisons of a class that has `==` and `<`.
#define ANYGPU_RELATES_BY(Self, op, result) \
    friend constexpr bool operator op(const Self& left, const Self& right) { return result; }
#define ANYGPU_RELATIONS(Self)                    \
    ANYGPU_RELATES_BY(Self, !=, !(left == right)) \
    ANYGPU_RELATES_BY(Self, >, right < left)      \
    ANYGPU_RELATES_BY(Self, <=, !(right < left))  \
    ANYGPU_RELATES_BY(Self, >=, !(left < right))

namespace gpu {
namespace standard {

template <class T, class... None> constexpr void swap(T& left, T& right, None...) {
    T kept = static_cast<T&&>(left);
    left = static_cast<T&&>(right);
    right = static_cast<T&&>(kept);
}
template <class T, size_t count> constexpr void swap(T (&left)[count], T (&right)[count]) {
    for (size_t at = 0; at < count; ++at) standard::swap(left[at], right[at]);
}

template <class T, class Next = T, class... None>
constexpr T exchange(T& place, Next&& next, None...) {
    T old = static_cast<T&&>(place);
    place = static_cast<Next&&>(next);
    return old;
}

template <class T> constexpr const T& as_const(T& value) noexcept { return value; }

template <class T, T... values> struct integer_sequence {
    using value_type = T;
    static constexpr size_t size() noexcept { return sizeof...(values); }
};
template <size_t... values> using index_sequence = integer_sequence<size_t, values...>;

}  // namespace standard

namespace detail {

// It doubles a sequence of half the length, so that long ones do not nest deeply.
template <class T, size_t count> struct Counting {
    template <T... half, T... odd>
    static auto doubled(standard::integer_sequence<T, half...>,
                        standard::integer_sequence<T, odd...>)
        -> standard::integer_sequence<T, half..., T(count / 2 + half)..., T(count - 1 + odd)...>;
    using Type = decltype(doubled(typename Counting<T, count / 2>::Type(),
                                  typename Counting<T, count % 2>::Type()));
};
template <class T> struct Counting<T, 0> { using Type = standard::integer_sequence<T>; };
template <class T> struct Counting<T, 1> { using Type = standard::integer_sequence<T, 0>; };

}  // namespace detail

namespace standard {

template <class T, T count> using make_integer_sequence = typename detail::Counting<T, count>::Type;
template <size_t count> using make_index_sequence = make_integer_sequence<size_t, count>;
template <class... List> using index_sequence_for = make_index_sequence<sizeof...(List)>;

template <class First, class Second> struct pair {
    using first_type = First;
    using second_type = Second;

    First first;
    Second second;

    constexpr pair() : first(), second() {}
    constexpr pair(const First& first, const Second& second) : first(first), second(second) {}
    template <class One, class Two,
              class = enable_if_t<is_convertible_v<One, First> && is_convertible_v<Two, Second>>>
    constexpr pair(const pair<One, Two>& other) : first(other.first), second(other.second) {}

    constexpr void swap(pair& other) { standard::swap(*this, other); }

    friend constexpr bool operator==(const pair& left, const pair& right) {
        return left.first == right.first && left.second == right.second;
    }
    friend constexpr bool operator<(const pair& left, const pair& right) {
        if (left.first < right.first) return true;
        return !(right.first < left.first) && left.second < right.second;
    }
    ANYGPU_RELATIONS(pair)
};

template <class First, class Second> constexpr auto make_pair(First first, Second second) {
    return pair<First, Second>(first, second);
}

template <size_t index, class First, class Second> constexpr auto& get(pair<First, Second>& both) {
    static_assert(index < 2, "a pair has two items");
    if constexpr (index == 0) {
        return both.first;
    } else {
        return both.second;
    }
}
template <size_t index, class First, class Second>
constexpr const auto& get(const pair<First, Second>& both) {
    return standard::get<index>(const_cast<pair<First, Second>&>(both));
}
template <size_t index, class First, class Second>
constexpr auto&& get(pair<First, Second>&& both) {
    return static_cast<conditional_t<index == 0, First, Second>&&>(standard::get<index>(both));
}

}  // namespace standard
}  // namespace gpu

#endif

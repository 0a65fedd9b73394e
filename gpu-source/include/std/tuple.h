// The common part of <tuple>, with what structured bindings need for tuples, pairs and arrays.
#ifndef ANYGPU_TUPLE_H
#define ANYGPU_TUPLE_H
#include <anygpu/std/array.h>

namespace gpu {
namespace detail {

template <size_t index, class T> struct TupleItem { T value; };

template <class Indices, class... Items> struct TupleItems;
template <size_t... indices, class... Items>
struct TupleItems<standard::index_sequence<indices...>, Items...> : TupleItem<indices, Items>... {
    constexpr TupleItems() : TupleItem<indices, Items>{}... {}
    template <class... Values>
    constexpr TupleItems(int, Values&&... values)
        : TupleItem<indices, Items>{static_cast<Items>(static_cast<Values&&>(values))}... {}
};

template <size_t index, class T> constexpr TupleItem<index, T>& item_at(TupleItem<index, T>& item) {
    return item;
}

struct Ignored {
    template <class T> constexpr const Ignored& operator=(const T&) const { return *this; }
};

}  // namespace detail

namespace standard {

template <class... Items> struct tuple;

template <size_t index, class... Items> constexpr auto& get(tuple<Items...>& all) {
    return detail::item_at<index>(all).value;
}

// A reference in a constant tuple still refers to something mutable.
template <size_t index, class... Items> constexpr auto& get(const tuple<Items...>& all) {
    const auto& item = detail::item_at<index>(const_cast<tuple<Items...>&>(all));
    return item.value;
}

template <size_t index, class... Items> constexpr decltype(auto) get(tuple<Items...>&& all) {
    auto& item = detail::item_at<index>(all);
    return static_cast<decltype(item.value)&&>(item.value);
}

template <class... Items>
struct tuple : detail::TupleItems<index_sequence_for<Items...>, Items...> {
private:
    using Indices = index_sequence_for<Items...>;
    using Base = detail::TupleItems<Indices, Items...>;

    template <class... Values> static constexpr bool takes() {
        if constexpr (sizeof...(Values) == sizeof...(Items) && sizeof...(Items) != 0) {
            return (is_convertible_v<Values, Items> && ...);
        } else {
            return false;
        }
    }

    template <class Other, size_t... indices>
    constexpr tuple(index_sequence<indices...>, const Other& other, detail::Ignored)
        : Base(0, standard::get<indices>(other)...) {}

    template <class Other, size_t... indices>
    constexpr tuple& assign(const Other& other, index_sequence<indices...>) {
        (void(standard::get<indices>(*this) = standard::get<indices>(other)), ...);
        return *this;
    }

public:
    constexpr tuple() = default;
    template <class... Values, enable_if_t<takes<Values...>(), int> = 0>
    constexpr tuple(Values&&... values) : Base(0, static_cast<Values&&>(values)...) {}
    template <class... Others, enable_if_t<takes<const Others&...>(), int> = 0>
    constexpr tuple(const tuple<Others...>& other) : tuple(Indices(), other, detail::Ignored()) {}
    template <class One, class Two, enable_if_t<takes<const One&, const Two&>(), int> = 0>
    constexpr tuple(const pair<One, Two>& other) : Base(0, other.first, other.second) {}

    // A tuple of references assigns through them. The compiler deletes its own assignment for such
    // a tuple, and would then prefer it to a template that takes a constant.
    template <class... Others> constexpr tuple& operator=(const tuple<Others...>& other) {
        static_assert(sizeof...(Others) == sizeof...(Items), "the tuples differ in size");
        return assign(other, Indices());
    }
    template <class... Others> constexpr tuple& operator=(tuple<Others...>& other) {
        return assign(other, Indices());
    }
    template <class... Others> constexpr tuple& operator=(tuple<Others...>&& other) {
        return assign(other, Indices());
    }
    template <class One, class Two> constexpr tuple& operator=(const pair<One, Two>& other) {
        return assign(other, Indices());
    }
};
template <class... Items> tuple(Items...) -> tuple<Items...>;

template <class... Items> constexpr tuple<Items...> make_tuple(Items... items) {
    return {items...};
}
template <class... Items> constexpr tuple<Items&...> tie(Items&... items) { return {items...}; }
template <class... Items> constexpr tuple<Items&&...> forward_as_tuple(Items&&... items) {
    return {static_cast<Items&&>(items)...};
}
__device__ constexpr detail::Ignored ignore{};

}  // namespace standard

namespace detail {

// Negative, zero or positive, as the first items that differ from `index` on are ordered.
template <size_t index = 0, class... Left, class... Right>
constexpr int order_of(const standard::tuple<Left...>& left,
                       const standard::tuple<Right...>& right) {
    static_assert(sizeof...(Left) == sizeof...(Right), "the tuples differ in size");
    if constexpr (index == sizeof...(Left)) {
        return 0;
    } else {
        if (standard::get<index>(left) < standard::get<index>(right)) return -1;
        if (standard::get<index>(right) < standard::get<index>(left)) return 1;
        return detail::order_of<index + 1>(left, right);
    }
}

template <class Left, class Right, size_t... indices>
constexpr bool are_equal(const Left& left, const Right& right,
                         standard::index_sequence<indices...>) {
    return ((standard::get<indices>(left) == standard::get<indices>(right)) && ...);
}

template <class Call, class Tuple, size_t... indices>
constexpr decltype(auto) spread(Call& call, Tuple& all, standard::index_sequence<indices...>) {
    return call(standard::get<indices>(all)...);
}

// The size and the items of whatever `get` takes.
template <class T> struct TupleShape {};
template <class... Items> struct TupleShape<standard::tuple<Items...>> {
    static constexpr size_t value = sizeof...(Items);
    template <size_t index>
    using Item = decltype(item_at<index>(standard::declval<standard::tuple<Items...>&>()).value);
};
template <class One, class Two>
struct TupleShape<standard::pair<One, Two>> : TupleShape<standard::tuple<One, Two>> {};
template <class T, size_t count> struct TupleShape<standard::array<T, count>> {
    static constexpr size_t value = count;
    template <size_t> using Item = T;
};
template <class T> struct TupleShape<const T> : TupleShape<T> {
    template <size_t index> using Item = const typename TupleShape<T>::template Item<index>;
};

}  // namespace detail

namespace standard {

#define ANYGPU_TUPLE_COMPARISON(op, result)                                                \
    template <class... Left, class... Right>                                               \
    constexpr bool operator op(const tuple<Left...>& left, const tuple<Right...>& right) { \
        return result;                                                                     \
    }
ANYGPU_TUPLE_COMPARISON(==, detail::are_equal(left, right, index_sequence_for<Left...>()))
ANYGPU_TUPLE_COMPARISON(!=, !(left == right))
ANYGPU_TUPLE_COMPARISON(<, detail::order_of(left, right) < 0)
ANYGPU_TUPLE_COMPARISON(>, detail::order_of(left, right) > 0)
ANYGPU_TUPLE_COMPARISON(<=, detail::order_of(left, right) <= 0)
ANYGPU_TUPLE_COMPARISON(>=, detail::order_of(left, right) >= 0)
#undef ANYGPU_TUPLE_COMPARISON

template <class T> constexpr size_t tuple_size_v = detail::TupleShape<T>::value;
template <size_t index, class T>
using tuple_element_t = typename detail::TupleShape<T>::template Item<index>;

template <class Call, class Tuple> constexpr decltype(auto) apply(Call&& call, Tuple&& all) {
    return detail::spread(call, all,
                          make_index_sequence<tuple_size_v<remove_reference_t<Tuple>>>());
}

}  // namespace standard
}  // namespace gpu

// A compiler looks for these two in `std` itself. They may be the system's, which a source can
// include before or after this header, so only their forms for our types are defined.
namespace std {

template <class T> struct tuple_size;
template <size_t index, class T> struct tuple_element;

#define ANYGPU_BINDING(parameters, ...)                                                          \
    template <ANYGPU_LIST parameters>                                                            \
    struct tuple_size<__VA_ARGS__>                                                               \
        : gpu::standard::integral_constant<size_t, gpu::standard::tuple_size_v<__VA_ARGS__>> {}; \
    template <size_t index, ANYGPU_LIST parameters> struct tuple_element<index, __VA_ARGS__> {   \
        using type = gpu::standard::tuple_element_t<index, __VA_ARGS__>;                         \
    };
#define ANYGPU_BINDINGS(parameters, ...) \
    ANYGPU_BINDING(parameters, __VA_ARGS__) ANYGPU_BINDING(parameters, const __VA_ARGS__)
#define ANYGPU_LIST(...) __VA_ARGS__
ANYGPU_BINDINGS((class... Items), gpu::standard::tuple<Items...>)
ANYGPU_BINDINGS((class One, class Two), gpu::standard::pair<One, Two>)
ANYGPU_BINDINGS((class T, size_t count), gpu::standard::array<T, count>)
#undef ANYGPU_BINDING
#undef ANYGPU_BINDINGS
#undef ANYGPU_LIST

}  // namespace std

#endif

// <array>, and the functions of <iterator> that serve containers and pointers.
#ifndef ANYGPU_ARRAY_H
#define ANYGPU_ARRAY_H
#include <anygpu/std/utility.h>

// The names that a container gives the types around its items.
#define ANYGPU_ITEM_TYPES(T)           \
    using value_type = remove_cv_t<T>; \
    using size_type = size_t;          \
    using difference_type = ptrdiff_t; \
    using reference = T&;              \
    using const_reference = const T&;  \
    using pointer = T*;                \
    using const_pointer = const T*;    \
    using iterator = T*;               \
    using const_iterator = const T*;

namespace gpu {
namespace standard {

template <class T, size_t count> struct array {
    ANYGPU_ITEM_TYPES(T)

    T anygpu_items[count == 0 ? 1 : count];

    static constexpr size_t size() noexcept { return count; }
    static constexpr size_t max_size() noexcept { return count; }
    static constexpr bool empty() noexcept { return count == 0; }

#define ANYGPU_ACCESS(constness)                                                        \
    constexpr constness T* data() constness noexcept { return anygpu_items; }           \
    constexpr constness T* begin() constness noexcept { return anygpu_items; }          \
    constexpr constness T* end() constness noexcept { return anygpu_items + count; }    \
    constexpr constness T& front() constness { return anygpu_items[0]; }                \
    constexpr constness T& back() constness { return anygpu_items[count - 1]; }         \
    constexpr constness T& operator[](size_t at) constness { return anygpu_items[at]; } \
    __device__ constexpr constness T& at(size_t at) constness {                         \
        if (at >= count) detail::trap();                                                \
        return anygpu_items[at];                                                        \
    }
    ANYGPU_ACCESS()
    ANYGPU_ACCESS(const)
#undef ANYGPU_ACCESS
    constexpr const T* cbegin() const noexcept { return begin(); }
    constexpr const T* cend() const noexcept { return end(); }

    constexpr void fill(const T& value) {
        for (T& item : *this) item = value;
    }
    constexpr void swap(array& other) { standard::swap(anygpu_items, other.anygpu_items); }

    friend constexpr bool operator==(const array& left, const array& right) {
        for (size_t at = 0; at != count; ++at) {
            if (!(left[at] == right[at])) return false;
        }
        return true;
    }
    friend constexpr bool operator<(const array& left, const array& right) {
        for (size_t at = 0; at != count; ++at) {
            if (left[at] < right[at]) return true;
            if (right[at] < left[at]) return false;
        }
        return false;
    }
    ANYGPU_RELATIONS(array)
};
template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <size_t index, class T, size_t count> constexpr T& get(array<T, count>& all) {
    static_assert(index < count, "the index is outside the array");
    return all[index];
}
template <size_t index, class T, size_t count> constexpr const T& get(const array<T, count>& all) {
    return standard::get<index>(const_cast<array<T, count>&>(all));
}
template <size_t index, class T, size_t count> constexpr T&& get(array<T, count>&& all) {
    return static_cast<T&&>(standard::get<index>(all));
}

// The free form of a container's method, which built-in arrays have too.
#define ANYGPU_FREE_FORM(name, of_array)                                                     \
    template <class All> constexpr auto name(All&& all) -> decltype(all.name()) {            \
        return all.name();                                                                   \
    }                                                                                        \
    template <class T, size_t count> constexpr auto name([[maybe_unused]] T (&all)[count]) { \
        return of_array;                                                                     \
    }
ANYGPU_FREE_FORM(begin, all + 0)
ANYGPU_FREE_FORM(end, all + count)
ANYGPU_FREE_FORM(data, all + 0)
ANYGPU_FREE_FORM(size, count)
#undef ANYGPU_FREE_FORM

template <class Iterator> struct iterator_traits {
    using value_type = typename Iterator::value_type;
    using difference_type = typename Iterator::difference_type;
    using reference = typename Iterator::reference;
    using pointer = typename Iterator::pointer;
};
template <class T> struct iterator_traits<T*> { ANYGPU_ITEM_TYPES(T) };

template <class Iterator>
constexpr auto distance(Iterator first, Iterator last) ->
    typename enable_if_t<!is_arithmetic_v<Iterator>, iterator_traits<Iterator>>::difference_type {
    return last - first;
}

}  // namespace standard
}  // namespace gpu

#endif

// The parts of <algorithm> and <numeric> that one thread of a kernel uses.
//
// A function that ends in `None...` gives way to a source's own template of that name.
#ifndef ANYGPU_ALGORITHM_H
#define ANYGPU_ALGORITHM_H
#include <anygpu/std/functional.h>
#include <initializer_list>

namespace gpu {
namespace standard {

template <class T, class... None> constexpr const T& min(const T& left, const T& right, None...) {
    return right < left ? right : left;
}
template <class T, class... None> constexpr const T& max(const T& left, const T& right, None...) {
    return left < right ? right : left;
}
template <class T, class Less> constexpr const T& min(const T& left, const T& right, Less is_less) {
    return is_less(right, left) ? right : left;
}
template <class T, class Less> constexpr const T& max(const T& left, const T& right, Less is_less) {
    return is_less(left, right) ? right : left;
}
template <class T, class... None>
constexpr const T& clamp(const T& value, const T& low, const T& high, None...) {
    return value < low ? low : high < value ? high : value;
}
template <class T, class Less>
constexpr const T& clamp(const T& value, const T& low, const T& high, Less is_less) {
    return is_less(value, low) ? low : is_less(high, value) ? high : value;
}
template <class T> constexpr pair<const T&, const T&> minmax(const T& left, const T& right) {
    if (right < left) return {right, left};
    return {left, right};
}

template <class Iterator, class Less = less<>>
constexpr Iterator min_element(Iterator first, Iterator last, Less is_less = {}) {
    Iterator best = first;
    for (; first != last; ++first) {
        if (is_less(*first, *best)) best = first;
    }
    return best;
}
template <class Iterator, class Less = less<>>
constexpr Iterator max_element(Iterator first, Iterator last, Less is_less = {}) {
    Iterator best = first;
    for (; first != last; ++first) {
        if (is_less(*best, *first)) best = first;
    }
    return best;
}
template <class T> constexpr T min(std::initializer_list<T> list) {
    return *standard::min_element(list.begin(), list.end());
}
template <class T> constexpr T max(std::initializer_list<T> list) {
    return *standard::max_element(list.begin(), list.end());
}

template <class Iterator, class Test>
constexpr Iterator partition_point(Iterator first, Iterator last, Test comes_first) {
    while (first != last) {
        const Iterator middle = first + (last - first) / 2;
        if (comes_first(*middle)) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return first;
}
template <class Iterator, class T, class Less = less<>>
constexpr Iterator lower_bound(Iterator first, Iterator last, const T& value, Less is_less = {}) {
    const auto is_below = [&](const auto& item) { return is_less(item, value); };
    return standard::partition_point(first, last, is_below);
}
template <class Iterator, class T, class Less = less<>>
constexpr Iterator upper_bound(Iterator first, Iterator last, const T& value, Less is_less = {}) {
    const auto is_not_above = [&](const auto& item) { return !is_less(value, item); };
    return standard::partition_point(first, last, is_not_above);
}

template <class Iterator, class T>
constexpr Iterator find(Iterator first, Iterator last, const T& value) {
    while (first != last && !(*first == value)) ++first;
    return first;
}
template <class From, class To> constexpr To copy(From first, From last, To to) {
    for (; first != last; ++first, ++to) *to = *first;
    return to;
}
template <class From, class Count, class To> constexpr To copy_n(From first, Count count, To to) {
    return count > 0 ? standard::copy(first, first + count, to) : to;
}
template <class Iterator, class T>
constexpr void fill(Iterator first, Iterator last, const T& value) {
    for (; first != last; ++first) *first = value;
}
template <class Iterator, class Count, class T>
constexpr Iterator fill_n(Iterator first, Count count, const T& value) {
    for (ptrdiff_t left = count; left > 0; --left, ++first) *first = value;
    return first;
}
template <class Iterator> constexpr void reverse(Iterator first, Iterator last) {
    while (first != last && first != --last) standard::swap(*first++, *last);
}

template <class Iterator, class T> constexpr void iota(Iterator first, Iterator last, T value) {
    for (; first != last; ++first, ++value) *first = value;
}
template <class Iterator, class T, class Combine = plus<>>
constexpr T accumulate(Iterator first, Iterator last, T total, Combine combine = {}) {
    for (; first != last; ++first) total = combine(total, *first);
    return total;
}
template <class Left, class Right>
constexpr common_type_t<Left, Right> gcd(Left left, Right right) {
    using Whole = make_unsigned_t<common_type_t<Left, Right>>;
    Whole larger = left > 0 ? Whole(left) : -Whole(left);
    Whole smaller = right > 0 ? Whole(right) : -Whole(right);
    while (smaller != 0) larger = standard::exchange(smaller, Whole(larger % smaller));
    return larger;
}

}  // namespace standard
}  // namespace gpu

#endif

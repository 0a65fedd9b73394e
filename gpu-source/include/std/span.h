// <span>.
#ifndef ANYGPU_SPAN_H
#define ANYGPU_SPAN_H
#include <anygpu/std/array.h>

namespace gpu {
namespace standard {

constexpr size_t dynamic_extent = ~size_t(0);

template <class T, size_t count = dynamic_extent> class span {
    template <class All>
    using IfHolds = enable_if_t<is_convertible_v<
        remove_pointer_t<decltype(standard::data(declval<All&>()))> (*)[], T (*)[]>>;

public:
    ANYGPU_ITEM_TYPES(T)
    using element_type = T;
    static constexpr size_t extent = count;

    constexpr span() = default;
    constexpr span(T* first, size_t size) : first_(first), size_(size) {}
    template <class End, class = enable_if_t<is_pointer_v<End>>>
    constexpr span(T* first, End last) : first_(first), size_(last - first) {}
    template <class All, class = IfHolds<All>>
    constexpr span(All&& all) : first_(standard::data(all)), size_(standard::size(all)) {}

    constexpr size_t size() const noexcept { return count == dynamic_extent ? size_ : count; }
    constexpr size_t size_bytes() const noexcept { return size() * sizeof(T); }
    constexpr bool empty() const noexcept { return size() == 0; }
    constexpr T* data() const noexcept { return first_; }
    constexpr T* begin() const noexcept { return first_; }
    constexpr T* end() const noexcept { return first_ + size(); }
    constexpr T& front() const { return first_[0]; }
    constexpr T& back() const { return first_[size() - 1]; }
    constexpr T& operator[](size_t at) const { return first_[at]; }

    constexpr span<T> first(size_t items) const { return {first_, items}; }
    constexpr span<T> last(size_t items) const { return {end() - items, items}; }
    constexpr span<T> subspan(size_t offset, size_t items = dynamic_extent) const {
        return {first_ + offset, items == dynamic_extent ? size() - offset : items};
    }

private:
    T* first_ = nullptr;
    size_t size_ = 0;
};
template <class T, size_t count> span(T (&)[count]) -> span<T, count>;

}  // namespace standard
}  // namespace gpu

#endif

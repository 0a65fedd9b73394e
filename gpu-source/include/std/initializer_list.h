// <initializer_list>, which NVRTC has built in.
#if !defined(ANYGPU_INITIALIZER_LIST_H) && !defined(__CUDACC_RTC__)
#define ANYGPU_INITIALIZER_LIST_H

namespace std {

// The compiler fills in the two members.
template <class T> class initializer_list {
public:
    using value_type = T;
    using iterator = const T*;
    using const_iterator = const T*;

    constexpr initializer_list() noexcept = default;
    constexpr size_t size() const noexcept { return size_; }
    constexpr const T* begin() const noexcept { return first_; }
    constexpr const T* end() const noexcept { return first_ + size_; }

private:
    const T* first_ = nullptr;
    size_t size_ = 0;
};

}  // namespace std

#endif

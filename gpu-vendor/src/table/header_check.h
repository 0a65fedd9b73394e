// Compares a Rust declaration, respelled in C++, with the one in a vendor's header.
#include <cstddef>
#include <cstdint>
#include <type_traits>

using c_char = char;
using c_int = int;
using c_longlong = long long;
using c_uint = unsigned int;
using c_ulonglong = unsigned long long;
using c_void = void;
using f32 = float;
using u8 = std::uint8_t;
using u64 = std::uint64_t;
using usize = std::size_t;
using Code = int;

template <class Rust, class C>
struct Matches;

// Types match if they are the same but for `const`, which no calling convention sees.
template <class Rust, class C>
constexpr bool matches = Matches<std::remove_cv_t<Rust>, std::remove_cv_t<C>>::value;

// An enum also matches an integer of its size: Rust cannot hold unlisted values in an enum.
template <class Rust, class C>
constexpr bool stands_for_enum() {
    if constexpr (std::is_enum_v<C> && std::is_integral_v<Rust>) {
        return sizeof(Rust) == sizeof(C);
    }
    return false;
}

template <class Rust, class C>
struct Matches : std::bool_constant<std::is_same_v<Rust, C> || stands_for_enum<Rust, C>()> {};

template <class Rust, class C>
struct Matches<Rust*, C*> : std::bool_constant<matches<Rust, C>> {};

template <class Rust, class C, std::size_t Length>
struct Matches<Rust[Length], C[Length]> : std::bool_constant<matches<Rust, C>> {};

template <class RustResult, class... Rust, class CResult, class... C>
struct Matches<RustResult(Rust...), CResult(C...)> {
    static constexpr bool compare() {
        if constexpr (sizeof...(Rust) == sizeof...(C)) {
            return matches<RustResult, CResult> && (matches<Rust, C> && ...);
        }
        return false;
    }
    static constexpr bool value = compare();
};

template <class Item, std::size_t Length>
using Array = Item[Length];

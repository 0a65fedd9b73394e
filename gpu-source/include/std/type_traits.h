// The common part of <type_traits>, with `move`, `forward` and `declval`.
//
// The headers of this folder fill `gpu::standard`, which is `cuda::std` on every target, and `std`
// where the compiler has no library. Each run-time compiler and version already has some names in
// `std`, and a source may add its own. So ours come in by a using-directive, which `std::name`
// follows only for a name that `std` lacks.
#ifndef ANYGPU_TYPE_TRAITS_H
#define ANYGPU_TYPE_TRAITS_H

namespace gpu {
namespace standard {

template <class T, T constant>
struct integral_constant {
    using value_type = T;
    using type = integral_constant;
    static constexpr T value = constant;
    constexpr operator T() const { return constant; }
    constexpr T operator()() const { return constant; }
};

}  // namespace standard
}  // namespace gpu

#ifndef ANYGPU_HOST
namespace std {
using namespace gpu::standard;
}
#endif

namespace gpu {
namespace standard {

#ifdef ANYGPU_HOST
template <bool value> using bool_constant = integral_constant<bool, value>;
#else
// Through `std`, so that these traits derive from the very types that a kernel dispatches on.
template <bool value> using bool_constant = std::integral_constant<bool, value>;
#endif
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;

template <bool condition, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool condition, class T = void>
using enable_if_t = typename enable_if<condition, T>::type;

template <bool condition, class Yes, class No> struct conditional { using type = Yes; };
template <class Yes, class No> struct conditional<false, Yes, No> { using type = No; };
template <bool condition, class Yes, class No>
using conditional_t = typename conditional<condition, Yes, No>::type;

// A transformation that leaves a type as it is unless specialised, and its `_t` form.
#define ANYGPU_TRANSFORM(name)                          \
    template <class T> struct name { using type = T; }; \
    template <class T> using name##_t = typename name<T>::type;
ANYGPU_TRANSFORM(remove_const)
template <class T> struct remove_const<const T> { using type = T; };
ANYGPU_TRANSFORM(remove_volatile)
template <class T> struct remove_volatile<volatile T> { using type = T; };
ANYGPU_TRANSFORM(remove_reference)
template <class T> struct remove_reference<T&> { using type = T; };
template <class T> struct remove_reference<T&&> { using type = T; };
ANYGPU_TRANSFORM(remove_pointer)
template <class T> struct remove_pointer<T*> { using type = T; };
template <class T> struct remove_pointer<T* const> { using type = T; };
ANYGPU_TRANSFORM(remove_extent)
template <class T> struct remove_extent<T[]> { using type = T; };
template <class T, size_t count> struct remove_extent<T[count]> { using type = T; };
ANYGPU_TRANSFORM(type_identity)
ANYGPU_TRANSFORM(make_unsigned)
template <class T> struct make_unsigned<const T> { using type = const make_unsigned_t<T>; };
ANYGPU_TRANSFORM(make_signed)
template <class T> struct make_signed<const T> { using type = const make_signed_t<T>; };
#undef ANYGPU_TRANSFORM

#define ANYGPU_SIGNS(Signed, Unsigned)                                   \
    template <> struct make_unsigned<Signed> { using type = Unsigned; }; \
    template <> struct make_signed<Unsigned> { using type = Signed; };
ANYGPU_SIGNS(signed char, unsigned char)
ANYGPU_SIGNS(short, unsigned short)
ANYGPU_SIGNS(int, unsigned)
ANYGPU_SIGNS(long, unsigned long)
ANYGPU_SIGNS(long long, unsigned long long)
#undef ANYGPU_SIGNS
template <> struct make_unsigned<char> { using type = unsigned char; };
template <> struct make_signed<char> { using type = signed char; };

template <class T> struct remove_cv : remove_const<remove_volatile_t<T>> {};
template <class T> using remove_cv_t = typename remove_cv<T>::type;

// A transformation that is one expression, and its `_t` form.
#define ANYGPU_TRANSFORM(name, ...)                               \
    template <class T> struct name { using type = __VA_ARGS__; }; \
    template <class T> using name##_t = typename name<T>::type;
ANYGPU_TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<T>>)
ANYGPU_TRANSFORM(add_const, const T)
ANYGPU_TRANSFORM(add_volatile, volatile T)
ANYGPU_TRANSFORM(add_pointer, remove_reference_t<T>*)
ANYGPU_TRANSFORM(add_lvalue_reference, T&)
ANYGPU_TRANSFORM(add_rvalue_reference, T&&)
ANYGPU_TRANSFORM(underlying_type, __underlying_type(T))
#undef ANYGPU_TRANSFORM

template <class T> struct decay : remove_cv<T> {};
template <class T> struct decay<T&> : decay<T> {};
template <class T> struct decay<T&&> : decay<T> {};
template <class T, size_t count> struct decay<T[count]> { using type = T*; };
template <class Result, class... Params>
struct decay<Result(Params...)> { using type = Result (*)(Params...); };
template <class T> using decay_t = typename decay<T>::type;

template <class Left, class Right> struct is_same : false_type {};
template <class T> struct is_same<T, T> : true_type {};
template <class Left, class Right> constexpr bool is_same_v = is_same<Left, Right>::value;

template <class T, class... List>
constexpr bool anygpu_is_among = (is_same_v<remove_cv_t<T>, List> || ...);

// A predicate and its `_v` form.
#define ANYGPU_PREDICATE(name, ...)                                   \
    template <class T> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T> constexpr bool name##_v = name<T>::value;
ANYGPU_PREDICATE(is_void, anygpu_is_among<T, void>)
ANYGPU_PREDICATE(is_floating_point, anygpu_is_among<T, float, double, long double>)
ANYGPU_PREDICATE(is_unsigned, anygpu_is_among<T, bool, unsigned char, unsigned short, unsigned,
                                              unsigned long, unsigned long long> ||
                                  (anygpu_is_among<T, char> && char(-1) > 0))
ANYGPU_PREDICATE(is_integral,
                 is_unsigned_v<T> ||
                     anygpu_is_among<T, char, signed char, short, int, long, long long>)
ANYGPU_PREDICATE(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
ANYGPU_PREDICATE(is_signed, is_arithmetic_v<T> && !is_unsigned_v<T>)
ANYGPU_PREDICATE(is_const, !is_same_v<T, remove_const_t<T>>)
ANYGPU_PREDICATE(is_reference, !is_same_v<T, remove_reference_t<T>>)
ANYGPU_PREDICATE(is_pointer, !is_same_v<remove_cv_t<T>, remove_pointer_t<remove_cv_t<T>>>)
ANYGPU_PREDICATE(is_enum, __is_enum(T))
ANYGPU_PREDICATE(is_class, __is_class(T))
ANYGPU_PREDICATE(is_union, __is_union(T))
ANYGPU_PREDICATE(is_volatile, !is_same_v<T, remove_volatile_t<T>>)
ANYGPU_PREDICATE(is_array, !is_same_v<T, remove_extent_t<T>>)
ANYGPU_PREDICATE(is_lvalue_reference, is_reference_v<T> && is_same_v<T, add_lvalue_reference_t<
                                          conditional_t<is_void_v<T>, int, T>>>)
ANYGPU_PREDICATE(is_rvalue_reference, is_reference_v<T> && !is_lvalue_reference_v<T>)
ANYGPU_PREDICATE(is_function, !is_const_v<const T> && !is_reference_v<T>)
ANYGPU_PREDICATE(is_null_pointer, anygpu_is_among<T, decltype(nullptr)>)
ANYGPU_PREDICATE(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
ANYGPU_PREDICATE(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> ||
                                is_null_pointer_v<T>)
ANYGPU_PREDICATE(is_empty, __is_empty(T))
ANYGPU_PREDICATE(is_pod, __is_pod(T))
ANYGPU_PREDICATE(is_trivial, __is_trivial(T))
ANYGPU_PREDICATE(is_standard_layout, __is_standard_layout(T))
ANYGPU_PREDICATE(is_trivially_copyable, __is_trivially_copyable(T))
ANYGPU_PREDICATE(is_default_constructible, __is_constructible(T))
ANYGPU_PREDICATE(is_copy_constructible, __is_constructible(T, const T&))
ANYGPU_PREDICATE(is_move_constructible, __is_constructible(T, T&&))
#undef ANYGPU_PREDICATE

template <class T> __host__ __device__ T&& declval() noexcept;

}  // namespace standard

namespace detail {

template <class To> __host__ __device__ void accept(To);
template <class From, class To, class = void> constexpr bool converts = false;
template <class From, class To>
constexpr bool converts<From, To, decltype(accept<To>(standard::declval<From>()))> = true;

template <class Void, class Call, class... Arguments> struct Result {};
template <class Call, class... Arguments>
struct Result<decltype(void(standard::declval<Call>()(standard::declval<Arguments>()...))), Call,
              Arguments...> {
    using type = decltype(standard::declval<Call>()(standard::declval<Arguments>()...));
};
template <class Trait, class = void> constexpr bool has_type = false;
template <class Trait>
constexpr bool has_type<Trait, standard::void_t<typename Trait::type>> = true;

}  // namespace detail

namespace standard {

// A relation between types, and its `_v` form.
#define ANYGPU_RELATION(name, ...)                                             \
    template <class T, class U> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T, class U> constexpr bool name##_v = name<T, U>::value;
ANYGPU_RELATION(is_base_of, __is_base_of(T, U))
ANYGPU_RELATION(is_assignable, __is_assignable(T, U))
ANYGPU_RELATION(is_convertible, detail::converts<T, U> || (is_void_v<T> && is_void_v<U>))
#undef ANYGPU_RELATION

template <class T, class... Arguments>
constexpr bool is_constructible_v = __is_constructible(T, Arguments...);
template <class T, class... Arguments>
struct is_constructible : bool_constant<is_constructible_v<T, Arguments...>> {};

template <class Call, class... Arguments>
struct invoke_result : detail::Result<void, Call, Arguments...> {};
template <class Call, class... Arguments>
using invoke_result_t = typename invoke_result<Call, Arguments...>::type;
template <class Call, class... Arguments>
constexpr bool is_invocable_v = detail::has_type<invoke_result<Call, Arguments...>>;
template <class Call, class... Arguments>
struct is_invocable : bool_constant<is_invocable_v<Call, Arguments...>> {};

// As in the standard, these two do not look at the traits after the one that decides.
template <class... Traits> struct conjunction : true_type {};
template <class First, class... Rest>
struct conjunction<First, Rest...>
    : conditional_t<bool(First::value), conjunction<Rest...>, false_type> {};
template <class... Traits> constexpr bool conjunction_v = conjunction<Traits...>::value;
template <class... Traits> struct disjunction : false_type {};
template <class First, class... Rest>
struct disjunction<First, Rest...>
    : conditional_t<bool(First::value), true_type, disjunction<Rest...>> {};
template <class... Traits> constexpr bool disjunction_v = disjunction<Traits...>::value;
template <class Trait> struct negation : bool_constant<!Trait::value> {};
template <class Trait> constexpr bool negation_v = negation<Trait>::value;

template <class First, class... Rest> struct common_type : decay<First> {};
template <class First, class Second, class... Rest>
struct common_type<First, Second, Rest...>
    : common_type<decltype(true ? declval<decay_t<First>>() : declval<decay_t<Second>>()),
                  Rest...> {};
template <class... List> using common_type_t = typename common_type<List...>::type;

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> struct extent : integral_constant<size_t, 0> {};
template <class T, size_t count> struct extent<T[count]> : integral_constant<size_t, count> {};
template <class T> constexpr size_t extent_v = extent<T>::value;

template <size_t bytes, size_t alignment = 16> struct aligned_storage {
    struct alignas(alignment) type { unsigned char data[bytes]; };
};
template <size_t bytes, size_t alignment = 16>
using aligned_storage_t = typename aligned_storage<bytes, alignment>::type;

template <class T>
__host__ __device__ constexpr remove_reference_t<T>&& move(T&& value) noexcept {
    return static_cast<remove_reference_t<T>&&>(value);
}

template <class T>
__host__ __device__ constexpr T&& forward(remove_reference_t<T>& value) noexcept {
    return static_cast<T&&>(value);
}

template <class T> constexpr T&& forward(remove_reference_t<T>&& value) noexcept {
    return static_cast<T&&>(value);
}

}  // namespace standard
}  // namespace gpu

#endif

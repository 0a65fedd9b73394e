// The conversions and operators of the types in types.h, over the intrinsics.

#if ANYGPU_HAS_CONVERSIONS
ANYGPU_INLINE ANYGPU_ONE::ANYGPU_ONE(float value) : ANYGPU_ONE(ANYGPU_NARROW(value)) {}

template <class Number, class> ANYGPU_INLINE ANYGPU_ONE::ANYGPU_ONE(Number value) {
    using Promoted = decltype(+value);
    constexpr bool is_signed = gpu::narrow::is_signed<Promoted>;
    if constexpr (gpu::narrow::is_real<Promoted> || sizeof(Promoted) > sizeof(long long)) {
        *this = ANYGPU_NAME(__double2, )(double(value));
    } else if constexpr (sizeof(Number) <= sizeof(short) && !ANYGPU_HAS_PTX(ANYGPU_PICK(0, 900))) {
        *this = ANYGPU_NARROW(float(value));
    } else if constexpr (sizeof(Promoted) == sizeof(long long)) {
        *this = is_signed ? ANYGPU_NAME(__ll2, _rn)((long long)value)
                          : ANYGPU_NAME(__ull2, _rn)((unsigned long long)value);
    } else {
        *this = is_signed ? ANYGPU_NAME(__int2, _rn)(int(value))
                          : ANYGPU_NAME(__uint2, _rn)(unsigned(value));
    }
}

ANYGPU_INLINE ANYGPU_ONE::operator float() const { return ANYGPU_WIDE(*this); }

template <class Integer, class> ANYGPU_INLINE ANYGPU_ONE::operator Integer() const {
    constexpr bool is_bool = Integer(2) == Integer(1);
    return is_bool ? (bits & ~ANYGPU_FORMAT::sign) != 0 : gpu::narrow::truncated<Integer>(*this);
}
#endif

#define ANYGPU_ARITHMETIC_OPERATOR(Type, op, function)                               \
    ANYGPU_WEAK Type operator op(Type a, Type b) { return function(a, b); }          \
    ANYGPU_WEAK Type& operator op##=(Type& a, Type b) { return a = function(a, b); }
#define ANYGPU_STEP_OPERATOR(Type, op, function)                        \
    ANYGPU_WEAK Type& operator op(Type& a) {                            \
        return a = function(a, ANYGPU_CODED(Type, ANYGPU_FORMAT::one)); \
    }                                                                   \
    ANYGPU_WEAK Type operator op(Type& a, int) {                        \
        const Type old = a;                                             \
        op a;                                                           \
        return old;                                                     \
    }
#define ANYGPU_COMPARING_OPERATOR(Type, op, function)                       \
    ANYGPU_WEAK bool operator op(Type a, Type b) { return function(a, b); }
// A comparison of pairs holds if it does for both halves.
#define ANYGPU_OPERATORS(Type, two, compare)                      \
    ANYGPU_WEAK Type operator+(Type a) { return a; }              \
    ANYGPU_WEAK Type operator-(Type a) { return __hneg##two(a); } \
    ANYGPU_ARITHMETIC_OPERATOR(Type, +, __hadd##two)              \
    ANYGPU_ARITHMETIC_OPERATOR(Type, -, __hsub##two)              \
    ANYGPU_ARITHMETIC_OPERATOR(Type, *, __hmul##two)              \
    ANYGPU_ARITHMETIC_OPERATOR(Type, /, __hdiv##two)              \
    ANYGPU_STEP_OPERATOR(Type, ++, __hadd##two)                   \
    ANYGPU_STEP_OPERATOR(Type, --, __hsub##two)                   \
    ANYGPU_COMPARING_OPERATOR(Type, ==, compare##eq##two)         \
    ANYGPU_COMPARING_OPERATOR(Type, !=, compare##neu##two)        \
    ANYGPU_COMPARING_OPERATOR(Type, <, compare##lt##two)          \
    ANYGPU_COMPARING_OPERATOR(Type, <=, compare##le##two)         \
    ANYGPU_COMPARING_OPERATOR(Type, >, compare##gt##two)          \
    ANYGPU_COMPARING_OPERATOR(Type, >=, compare##ge##two)

#if ANYGPU_HAS_OPERATORS
ANYGPU_OPERATORS(ANYGPU_ONE, , __h)
#endif
#if ANYGPU_HAS_PAIR_OPERATORS
ANYGPU_OPERATORS(ANYGPU_TWO, 2, __hb)
#endif

#undef ANYGPU_ARITHMETIC_OPERATOR
#undef ANYGPU_STEP_OPERATOR
#undef ANYGPU_COMPARING_OPERATOR
#undef ANYGPU_OPERATORS

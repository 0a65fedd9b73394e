// The types of one 16-bit float; see narrow_float.h. operators.h has their conversions' bodies.

struct ANYGPU_ONE_RAW {
    unsigned short x;
};

struct alignas(4) ANYGPU_TWO_RAW {
    unsigned short x, y;
};

// With a built-in number on either side, the narrow float counts as a `float`. CUDA refuses these.
#define ANYGPU_MIXED(op)                                                \
    template <class Number, class = gpu::narrow::IfNumber<Number>>      \
    __device__ friend auto operator op(ANYGPU_ONE left, Number right) { \
        return float(left) op right;                                    \
    }                                                                   \
    template <class Number, class = gpu::narrow::IfNumber<Number>>      \
    __device__ friend auto operator op(Number left, ANYGPU_ONE right) { \
        return left op float(right);                                    \
    }

// The templates with no parameter lose to the copy that the compiler writes, where both would do.
struct ANYGPU_ONE {
    unsigned short bits;

    ANYGPU_ONE() = default;
    template <class = void>
    __device__ constexpr ANYGPU_ONE(const ANYGPU_ONE_RAW& raw) : bits(raw.x) {}
    __device__ constexpr operator ANYGPU_ONE_RAW() const { return {bits}; }

    ANYGPU_WEAK ANYGPU_ONE(const volatile ANYGPU_ONE& other) : bits(other.bits) {}
    ANYGPU_WEAK void operator=(ANYGPU_ONE other) volatile { bits = other.bits; }

#if ANYGPU_HAS_CONVERSIONS
    ANYGPU_INLINE ANYGPU_ONE(float value);
    template <class Number, class = gpu::narrow::IfNumber<Number>>
    ANYGPU_INLINE ANYGPU_ONE(Number value);

    ANYGPU_INLINE operator float() const;
    // A cast saturates, which one by way of a `float` would not.
    template <class Integer, class = gpu::narrow::IfInteger<Integer>>
    ANYGPU_INLINE explicit operator Integer() const;

#if ANYGPU_HAS_OPERATORS
    ANYGPU_MIXED(+) ANYGPU_MIXED(-) ANYGPU_MIXED(*) ANYGPU_MIXED(/)
    ANYGPU_MIXED(==) ANYGPU_MIXED(!=)
    ANYGPU_MIXED(<) ANYGPU_MIXED(<=) ANYGPU_MIXED(>) ANYGPU_MIXED(>=)
#endif
#endif
};

struct alignas(4) ANYGPU_TWO {
    ANYGPU_ONE x, y;

    ANYGPU_TWO() = default;
    __device__ constexpr ANYGPU_TWO(const ANYGPU_ONE& low, const ANYGPU_ONE& high)
        : x(low), y(high) {}
    ANYGPU_WEAK ANYGPU_TWO(const ANYGPU_TWO_RAW& raw) { *this = gpu::narrow::cast<ANYGPU_TWO>(raw); }
    __device__ constexpr operator ANYGPU_TWO_RAW() const { return {x.bits, y.bits}; }
};

#undef ANYGPU_MIXED

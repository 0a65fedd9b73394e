// PTX's instructions on integers and bits, which `src/ptx/` writes calls to. The names end in an
// underscore since those calls stand among the user's macros.
//
// A register holds 64 bits, of which a reader takes the low ones. So arithmetic is done in
// `Bits`, which wraps, and a result may have anything above its type's bits.
#ifndef ANYGPU_PTX_INTEGERS_H
#define ANYGPU_PTX_INTEGERS_H

namespace anygpu_ptx {

using Bits = unsigned long long;

template <class T> constexpr unsigned width = 8 * sizeof(T);
template <class T> constexpr bool is_signed = T(-1) < T(0);
template <class T> constexpr T highest = T(~Bits(0) >> (64 - width<T> + is_signed<T>));
template <class T> constexpr T lowest = T(~highest<T>);

// Between values and registers.

template <class T> ANYGPU_INLINE Bits bits_(T value) { return static_cast<Bits>(value); }
template <class T> ANYGPU_INLINE Bits bits_(T* address) { return reinterpret_cast<Bits>(address); }
ANYGPU_INLINE Bits bits_(float value) { return __builtin_bit_cast(unsigned, value); }
ANYGPU_INLINE Bits bits_(double value) { return __builtin_bit_cast(Bits, value); }

template <class T> struct Reader {
    ANYGPU_INLINE static T read(Bits bits) { return (T)bits; }
};
template <> struct Reader<float> {
    ANYGPU_INLINE static float read(Bits bits) { return __builtin_bit_cast(float, unsigned(bits)); }
};
template <> struct Reader<double> {
    ANYGPU_INLINE static double read(Bits bits) { return __builtin_bit_cast(double, bits); }
};
template <> struct Reader<bool> {
    ANYGPU_INLINE static bool read(Bits bits) { return bits & 1; }
};
template <class T> ANYGPU_INLINE T as_(Bits bits) { return Reader<T>::read(bits); }

template <class T> __device__ T unqualified(T);
template <class Place> ANYGPU_INLINE void write_(Place& place, Bits bits) {
    place = as_<decltype(unqualified(place))>(bits);
}

// The nearest value that `To` has.
template <class To, class From> ANYGPU_INLINE To clamped_(From value) {
    if (is_signed<From> && (long long)value < (long long)lowest<To>) return lowest<To>;
    const bool is_negative = is_signed<From> && (long long)value < 0;
    return !is_negative && Bits(value) > Bits(highest<To>) ? highest<To> : To(value);
}

// Arithmetic.

template <class T> ANYGPU_INLINE T add_(T a, T b) { return T(Bits(a) + Bits(b)); }
template <class T> ANYGPU_INLINE T sub_(T a, T b) { return T(Bits(a) - Bits(b)); }
template <class T> ANYGPU_INLINE T neg_(T a) { return T(-Bits(a)); }
template <class T> ANYGPU_INLINE T abs_(T a) { return a < 0 ? neg_(a) : a; }
template <class T> ANYGPU_INLINE T min_(T a, T b) { return b < a ? b : a; }
template <class T> ANYGPU_INLINE T max_(T a, T b) { return a < b ? b : a; }
template <class T> ANYGPU_INLINE T absdiff_(T a, T b) { return sub_(max_(a, b), min_(a, b)); }
template <class T> ANYGPU_INLINE T sad_(T a, T b, T c) { return add_(absdiff_(a, b), c); }
ANYGPU_INLINE int add_sat_(int a, int b) { return clamped_<int>((long long)a + b); }
ANYGPU_INLINE int sub_sat_(int a, int b) { return clamped_<int>((long long)a - b); }

template <class T> ANYGPU_INLINE Bits mul_wide_(T a, T b) { return Bits(a) * Bits(b); }
template <class T> ANYGPU_INLINE T mul_lo_(T a, T b) { return T(mul_wide_(a, b)); }
template <class T> ANYGPU_INLINE T mul_hi_(T a, T b) { return T(mul_wide_(a, b) >> width<T>); }
ANYGPU_INLINE long long mul_hi_(long long a, long long b) { return __mul64hi(a, b); }
ANYGPU_INLINE Bits mul_hi_(Bits a, Bits b) { return __umul64hi(a, b); }

template <class T> ANYGPU_INLINE Bits mul24_lo_(T a, T b) {
    return mul_wide_(T(unsigned(a) << 8) >> 8, T(unsigned(b) << 8) >> 8);
}
template <class T> ANYGPU_INLINE Bits mul24_hi_(T a, T b) { return mul24_lo_(a, b) >> 16; }

#define ANYGPU_PTX_MAD(name, product) \
    template <class T, class Sum> ANYGPU_INLINE Bits name(T a, T b, Sum c) { \
        return Bits(product(a, b)) + Bits(c); \
    }
ANYGPU_PTX_MAD(mad_lo_, mul_lo_)
ANYGPU_PTX_MAD(mad_hi_, mul_hi_)
ANYGPU_PTX_MAD(mad_wide_, mul_wide_)
ANYGPU_PTX_MAD(mad24_lo_, mul24_lo_)
ANYGPU_PTX_MAD(mad24_hi_, mul24_hi_)

// PTX leaves a division by zero unspecified, and never traps.
template <class T> ANYGPU_INLINE T div_(T a, T b) {
    if (b == 0) return T(-1);
    return is_signed<T> && b == T(-1) ? neg_(a) : T(a / b);
}
template <class T> ANYGPU_INLINE T rem_(T a, T b) {
    if (b == 0) return T(-1);
    return is_signed<T> && b == T(-1) ? T(0) : T(a % b);
}

template <class T> struct Sum {
    T low_;
    unsigned carry_;
};

template <class T> ANYGPU_INLINE Sum<T> sum_(T a, T b, unsigned carry) {
    const T partial = a + b, whole = partial + carry;
    return {whole, unsigned(partial < a) | unsigned(whole < partial)};
}

// The bits of `cases` stand for less, equal, greater and unordered.
template <int cases, class T> ANYGPU_INLINE bool compare_(T a, T b) {
    return (cases & 1 && a < b) || (cases & 2 && a == b) || (cases & 4 && a > b) ||
           (cases & 8 && (a != a || b != b));
}

template <class T> ANYGPU_INLINE T selp_(T a, T b, bool first) { return first ? a : b; }

// Logic and shifts.

template <class T> ANYGPU_INLINE T and_(T a, T b) { return a & b; }
template <class T> ANYGPU_INLINE T or_(T a, T b) { return a | b; }
template <class T> ANYGPU_INLINE T xor_(T a, T b) { return a ^ b; }
template <class T> ANYGPU_INLINE T not_(T a) { return ~a; }
template <class T> ANYGPU_INLINE T cnot_(T a) { return a == 0; }
ANYGPU_INLINE bool not_(bool a) { return !a; }

// Each bit of `table` gives the result for one combination of the inputs' bits. The compiler knows
// the table, and folds this to a few operations.
ANYGPU_INLINE unsigned lookup(unsigned table) { return -(table & 1); }
template <class... Rest>
ANYGPU_INLINE unsigned lookup(unsigned table, unsigned first, Rest... rest) {
    const unsigned if_set = lookup(table >> (1 << sizeof...(rest)), rest...);
    return (first & if_set) | (~first & lookup(table, rest...));
}
ANYGPU_INLINE unsigned lop3_(unsigned a, unsigned b, unsigned c, unsigned table) {
    return lookup(table, a, b, c);
}

template <class T> ANYGPU_INLINE T shl_(T a, unsigned count) {
    return count < width<T> ? T(Bits(a) << count) : T(0);
}
template <class T> ANYGPU_INLINE T shr_(T a, unsigned count) {
    return is_signed<T> || count < width<T> ? T(a >> min_(count, width<T> - 1)) : T(0);
}

#define ANYGPU_PTX_SHIFTS(mode, count) \
    ANYGPU_INLINE Bits shf_l_##mode(unsigned low, unsigned high, unsigned by) { \
        return (Bits(high) << 32 | low) << (count) >> 32; \
    } \
    ANYGPU_INLINE Bits shf_r_##mode(unsigned low, unsigned high, unsigned by) { \
        return (Bits(high) << 32 | low) >> (count); \
    } \
    ANYGPU_INLINE long long vshl_##mode(long long a, unsigned by) { return shl_(a, count); } \
    ANYGPU_INLINE long long vshr_##mode(long long a, unsigned by) { return shr_(a, count); }
ANYGPU_PTX_SHIFTS(clamp_, min_(by, 32u))
ANYGPU_PTX_SHIFTS(wrap_, by % 32)

// A half rounds away from zero.
ANYGPU_INLINE long long avrg_(long long a, long long b) { return (a + b + (a + b >= 0)) >> 1; }

// Bit fields and bytes.

template <class T> ANYGPU_INLINE int popc_(T a) { return __popcll(a); }
template <class T> ANYGPU_INLINE int clz_(T a) { return __clzll(a) - (64 - width<T>); }
template <class T> ANYGPU_INLINE Bits brev_(T a) { return __brevll(a) >> (64 - width<T>); }

// The place of the highest bit that is not a sign, or -1.
template <class T> ANYGPU_INLINE int bfind_(T a) {
    return 63 - int(__clzll(is_signed<T> && (long long)a < 0 ? ~Bits(a) : Bits(a)));
}
template <class T> ANYGPU_INLINE int bfind_shiftamt_(T a) {
    return bfind_(a) < 0 ? -1 : int(width<T>) - 1 - bfind_(a);
}

// Only the low byte of a field's start or length counts in a word, but all of it in a longer one.
template <class T> ANYGPU_INLINE unsigned bounded(unsigned bits) {
    return min_(width<T> == 32 ? bits % 256 : bits, width<T>);
}

template <class T> ANYGPU_INLINE T bfe_(T a, unsigned start, unsigned length) {
    const unsigned above = width<T> - min_(bounded<T>(start) + bounded<T>(length), width<T>);
    return bounded<T>(length) == 0 ? T(0) : shr_(shl_(a, above), above + bounded<T>(start));
}

template <class T> ANYGPU_INLINE T bfi_(T field, T base, unsigned start, unsigned length) {
    const T mask = shl_(T(~shl_(~T(0), bounded<T>(length))), bounded<T>(start));
    return (base & ~mask) | (shl_(field, bounded<T>(start)) & mask);
}

// Each digit of `selector` picks a byte, or with its high bit set, that byte's sign.
ANYGPU_INLINE unsigned prmt_(unsigned low, unsigned high, unsigned selector) {
    const unsigned bytes = __byte_perm(low, high, selector & 0x7777);
    const unsigned signs = (bytes >> 7 & 0x01010101) * 0xff;
    return __byte_perm(bytes, signs, 0x3210 | (selector >> 1 & 0x4444));
}

// The other modes each choose among four selectors, of which the first is the lowest.
#define ANYGPU_PTX_PRMT(mode, selectors) \
    ANYGPU_INLINE unsigned prmt_##mode(unsigned low, unsigned high, unsigned choice) { \
        return __byte_perm(low, high, Bits(selectors) >> 16 * (choice % 4) & 0xffff); \
    }
ANYGPU_PTX_PRMT(f4e_, 0x6543'5432'4321'3210)
ANYGPU_PTX_PRMT(b4e_, 0x0123'7012'6701'5670)
ANYGPU_PTX_PRMT(rc8_, 0x3333'2222'1111'0000)
ANYGPU_PTX_PRMT(rc16_, 0x3232'1010'3232'1010)
ANYGPU_PTX_PRMT(ecl_, 0x3333'3222'3211'3210)
ANYGPU_PTX_PRMT(ecr_, 0x3210'2210'1110'0000)

}  // namespace anygpu_ptx

#endif

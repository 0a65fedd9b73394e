// Integer intrinsics, casts and conversions. The packed ones, and arithmetic that rounds in another
// direction than to the nearest, are in headers of the language that a source gets by naming them.

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128_t(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return __uint128_t(a) * b >> 64;
}
inline int __mul24(int a, int b) {
    return int64_t(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8);
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __hadd(int a, int b) { return (int64_t(a) + b) >> 1; }
inline int __rhadd(int a, int b) { return (int64_t(a) + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t(a) + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (uint64_t(a) + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const uint64_t bytes = uint64_t(high) << 32 | low;
    unsigned result = 0;
    for (int at = 0; at < 4; ++at) {
        result |= unsigned(bytes >> 8 * (selector >> 4 * at & 7) & 0xff) << 8 * at;
    }
    return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return (uint64_t(high) << 32 | low) << min(shift, 32u) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return (uint64_t(high) << 32 | low) >> min(shift, 32u);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift % 32);
}

inline int __float_as_int(float x) { return anygpu_host::bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return anygpu_host::bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return anygpu_host::bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return anygpu_host::bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return anygpu_host::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return anygpu_host::bits_as<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double(uint64_t(high) << 32 | unsigned(low));
}

namespace anygpu_host {

// A whole number as an integer. It saturates. A NaN gives 0, or only the top bit if either type has
// 64, as on NVIDIA's GPUs.
template <class Integer, class Real> inline Integer saturated(Real whole) {
    constexpr bool is_signed = Integer(-1) < 0;
    constexpr Integer highest = ~uint64_t(0) >> (64 - 8 * sizeof(Integer) + is_signed);
    constexpr Integer lowest = ~highest;
    constexpr Integer top_bit = is_signed ? lowest : highest / 2 + 1;
    if (whole != whole) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top_bit : 0;
    return whole >= Real(highest) ? highest : whole <= Real(lowest) ? lowest : Integer(whole);
}

}  // namespace anygpu_host

#define ANYGPU_TO_INTEGER(Real, name, Integer) \
    inline Integer name##_rn(Real x) { return anygpu_host::saturated<Integer>(rint(x)); } \
    inline Integer name##_rz(Real x) { return anygpu_host::saturated<Integer>(trunc(x)); } \
    inline Integer name##_ru(Real x) { return anygpu_host::saturated<Integer>(ceil(x)); } \
    inline Integer name##_rd(Real x) { return anygpu_host::saturated<Integer>(floor(x)); }
#define ANYGPU_CONVERSIONS(name, Integer) \
    ANYGPU_TO_INTEGER(float, __float2##name, Integer) \
    ANYGPU_TO_INTEGER(double, __double2##name, Integer) \
    inline float __##name##2float_rn(Integer x) { return x; } \
    inline double __##name##2double_rn(Integer x) { return x; }

ANYGPU_CONVERSIONS(int, int)
ANYGPU_CONVERSIONS(uint, unsigned)
ANYGPU_CONVERSIONS(ll, long long)
ANYGPU_CONVERSIONS(ull, unsigned long long)

#define ANYGPU_ROUNDED(T, prefix) \
    inline T prefix##add_rn(T x, T y) { return x + y; } \
    inline T prefix##sub_rn(T x, T y) { return x - y; } \
    inline T prefix##mul_rn(T x, T y) { return x * y; } \
    inline T prefix##div_rn(T x, T y) { return x / y; } \
    inline T prefix##rcp_rn(T x) { return 1 / x; } \
    inline T prefix##sqrt_rn(T x) { return sqrt(x); }

ANYGPU_ROUNDED(float, __f)
ANYGPU_ROUNDED(double, __d)

inline float __double2float_rn(double x) { return x; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

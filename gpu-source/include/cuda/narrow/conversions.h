// Conversions to and from one 16-bit float, and the making of pairs; see narrow_float.h.

ANYGPU_FIRM unsigned short ANYGPU_NAME(__, _as_ushort)(ANYGPU_ONE a) { return gpu::narrow::bits(a); }
ANYGPU_WEAK short ANYGPU_NAME(__, _as_short)(ANYGPU_ONE a) { return gpu::narrow::bits(a); }
ANYGPU_FIRM ANYGPU_ONE ANYGPU_NAME(__ushort_as_, )(unsigned short code) {
    return gpu::narrow::cast<ANYGPU_ONE>(code);
}
ANYGPU_WEAK ANYGPU_ONE ANYGPU_NAME(__short_as_, )(short code) {
    return gpu::narrow::cast<ANYGPU_ONE>(code);
}

ANYGPU_FIRM float ANYGPU_NAME(__, 2float)(ANYGPU_ONE a) {
#ifdef ANYGPU_CUDA
    float value;
    asm(ANYGPU_PICK("cvt.f32.f16 %0, %1;", "mov.b32 %0, {0, %1};")
        : "=f"(value) : ANYGPU_INPUT("h", a));
    return value;
#else
    return gpu::narrow::decode<ANYGPU_FORMAT>(gpu::narrow::bits(a));
#endif
}

// The body of a conversion of `value`, whose type PTX calls `type` and keeps in a `kind` of register.
#define ANYGPU_NARROWED(since, mode, ptx_mode, type, kind, as_float)                             \
    ANYGPU_RETURN_PTX(since, ANYGPU_ONE, "cvt." ptx_mode "." ANYGPU_PTX_TYPE "." type " %0, %1;" \
                      : "=h"(result) : kind(value))                                              \
    return as_float;
#define ANYGPU_FROM_FLOAT(suffix, mode, ptx_mode, begin, brain_since)                              \
    begin ANYGPU_ONE ANYGPU_NAME(__float2, suffix)(float value) {                                  \
        ANYGPU_NARROWED(ANYGPU_PICK(0, brain_since), mode, ptx_mode, "f32", "f",                   \
                        gpu::narrow::cast<ANYGPU_ONE>(                                             \
                            (gpu::narrow::encode<ANYGPU_FORMAT, gpu::narrow::Round::mode>(value)))) \
    }
ANYGPU_FROM_FLOAT(, nearest, "rn", ANYGPU_FIRM, 800)
ANYGPU_FROM_FLOAT(_rn, nearest, "rn", ANYGPU_FIRM, 800)
ANYGPU_FROM_FLOAT(_rz, zero, "rz", ANYGPU_WEAK, 800)
ANYGPU_FROM_FLOAT(_rd, down, "rm", ANYGPU_WEAK, 900)
ANYGPU_FROM_FLOAT(_ru, up, "rp", ANYGPU_WEAK, 900)

#define ANYGPU_FROM_WIDER(suffix, mode, ptx_mode, start, Number, type, kind)       \
    ANYGPU_WEAK ANYGPU_ONE ANYGPU_NAME(start, suffix)(Number value) {              \
        ANYGPU_NARROWED(ANYGPU_PICK(0, 900), mode, ptx_mode, type, kind,           \
                        ANYGPU_NAME(__float2, suffix)(gpu::narrow::sticky(value))) \
    }
ANYGPU_FROM_WIDER(, nearest, "rn", __double2, double, "f64", "d")

// `convert` gives the PTX for an instruction, whose result is left in a `Register`.
#define ANYGPU_TO_INTEGER_AS(suffix, mode, ptx_mode, end, Integer, type, Register, kind, convert) \
    ANYGPU_WEAK Integer ANYGPU_NAME(__, end##suffix)(ANYGPU_ONE a) {                              \
        ANYGPU_RETURN_PTX(ANYGPU_PICK(0, 900), Register,                                          \
                          convert("cvt." ptx_mode "i." type "." ANYGPU_PTX_TYPE)                  \
                          : "=" kind(result) : ANYGPU_INPUT("h", a))                              \
        ANYGPU_RETURN_PTX(0, Register, convert("cvt." ptx_mode "i." type ".f32")                  \
                          : "=" kind(result) : "f"(ANYGPU_WIDE(a)))                               \
        return gpu::narrow::to_integer<Integer, gpu::narrow::Round::mode>(ANYGPU_WIDE(a));        \
    }
#define ANYGPU_DIRECTLY(instruction) instruction " %0, %1;"
// Inline assembly has no constraint for a byte, and from bfloat16 nothing wider will do.
#define ANYGPU_BY_BYTE(instruction)                                       \
    "{ .reg .b8 byte; " instruction " byte, %1; mov.b16 %0, {byte, 0}; }"
#define ANYGPU_INTEGER(name, Integer, type, kind)                                                  \
    ANYGPU_ROUNDINGS(ANYGPU_FROM_WIDER, __##name##2, Integer, type, kind)                          \
    ANYGPU_ROUNDINGS(ANYGPU_TO_INTEGER_AS, 2##name, Integer, type, Integer, kind, ANYGPU_DIRECTLY)
ANYGPU_INTEGER(short, short, "s16", "h")
ANYGPU_INTEGER(ushort, unsigned short, "u16", "h")
ANYGPU_INTEGER(int, int, "s32", "r")
ANYGPU_INTEGER(uint, unsigned, "u32", "r")
ANYGPU_INTEGER(ll, long long, "s64", "l")
ANYGPU_INTEGER(ull, unsigned long long, "u64", "l")
#define ANYGPU_BYTE(name, Byte, type)                                                         \
    ANYGPU_TO_INTEGER_AS(_rz, zero, "rz", 2##name, Byte, type, ANYGPU_PICK(int, short),       \
                         ANYGPU_PICK("r", "h"), ANYGPU_PICK(ANYGPU_DIRECTLY, ANYGPU_BY_BYTE))
ANYGPU_BYTE(char, signed char, "s8")
ANYGPU_BYTE(uchar, unsigned char, "u8")

namespace gpu {
namespace narrow {

// The conversion above that rounds towards zero, for any type of integer.
template <class Integer> ANYGPU_INLINE Integer truncated(ANYGPU_ONE a) {
    if constexpr (sizeof(Integer) == 1) {
        return is_signed<Integer> ? ANYGPU_NAME(__, 2char_rz)(a) : ANYGPU_NAME(__, 2uchar_rz)(a);
    } else if constexpr (sizeof(Integer) == 2) {
        return is_signed<Integer> ? ANYGPU_NAME(__, 2short_rz)(a) : ANYGPU_NAME(__, 2ushort_rz)(a);
    } else if constexpr (sizeof(Integer) == 4) {
        return is_signed<Integer> ? ANYGPU_NAME(__, 2int_rz)(a) : ANYGPU_NAME(__, 2uint_rz)(a);
    } else {
        return is_signed<Integer> ? Integer(ANYGPU_NAME(__, 2ll_rz)(a))
                                  : Integer(ANYGPU_NAME(__, 2ull_rz)(a));
    }
}

}  // namespace narrow
}  // namespace gpu

ANYGPU_FIRM ANYGPU_TWO ANYGPU_NAME(__halves2, 2)(ANYGPU_ONE low, ANYGPU_ONE high) {
    return {low, high};
}
ANYGPU_WEAK ANYGPU_TWO ANYGPU_NAME(make_, 2)(ANYGPU_ONE low, ANYGPU_ONE high) { return {low, high}; }
ANYGPU_WEAK ANYGPU_TWO ANYGPU_PICK(__half2half2, __bfloat162bfloat162)(ANYGPU_ONE a) {
    return {a, a};
}
ANYGPU_WEAK ANYGPU_ONE ANYGPU_NAME(__low2, )(ANYGPU_TWO a) { return a.x; }
ANYGPU_WEAK ANYGPU_ONE ANYGPU_NAME(__high2, )(ANYGPU_TWO a) { return a.y; }
ANYGPU_WEAK ANYGPU_TWO ANYGPU_NAME(__low2, 2)(ANYGPU_TWO a) { return {a.x, a.x}; }
ANYGPU_WEAK ANYGPU_TWO ANYGPU_NAME(__high2, 2)(ANYGPU_TWO a) { return {a.y, a.y}; }
ANYGPU_WEAK ANYGPU_TWO ANYGPU_NAME(__lows2, 2)(ANYGPU_TWO a, ANYGPU_TWO b) { return {a.x, b.x}; }
ANYGPU_WEAK ANYGPU_TWO ANYGPU_NAME(__highs2, 2)(ANYGPU_TWO a, ANYGPU_TWO b) { return {a.y, b.y}; }
ANYGPU_WEAK ANYGPU_TWO __lowhigh2highlow(ANYGPU_TWO a) { return {a.y, a.x}; }

ANYGPU_FIRM ANYGPU_TWO ANYGPU_NAME(__floats2, 2_rn)(float low, float high) {
    ANYGPU_RETURN_PTX(800, ANYGPU_TWO, "cvt.rn." ANYGPU_PTX_TYPE "x2.f32 %0, %1, %2;"
                      : "=r"(result) : "f"(high), "f"(low))
    return {ANYGPU_NARROW(low), ANYGPU_NARROW(high)};
}
ANYGPU_FIRM ANYGPU_TWO ANYGPU_NAME(__float2, 2_rn)(float value) {
    return ANYGPU_NAME(__floats2, 2_rn)(value, value);
}
ANYGPU_FIRM ANYGPU_TWO ANYGPU_NAME(__float22, 2_rn)(float2 values) {
    return ANYGPU_NAME(__floats2, 2_rn)(values.x, values.y);
}
ANYGPU_WEAK float __low2float(ANYGPU_TWO a) { return ANYGPU_WIDE(a.x); }
ANYGPU_WEAK float __high2float(ANYGPU_TWO a) { return ANYGPU_WIDE(a.y); }
ANYGPU_FIRM float2 ANYGPU_NAME(__, 22float2)(ANYGPU_TWO a) {
    return make_float2(ANYGPU_WIDE(a.x), ANYGPU_WIDE(a.y));
}

#undef ANYGPU_NARROWED
#undef ANYGPU_FROM_FLOAT
#undef ANYGPU_FROM_WIDER
#undef ANYGPU_TO_INTEGER_AS
#undef ANYGPU_INTEGER

// Comparisons and arithmetic on one 16-bit float and its pairs; see narrow_float.h.
//
// A float has more than twice the digits of either format, so that rounding a sum, product or
// quotient twice gives what rounding it once would.

// `holds` is of the floats `left` and `right`.
#define ANYGPU_COMPARISON(name, holds)                                                             \
    ANYGPU_WEAK bool __h##name(ANYGPU_ONE a, ANYGPU_ONE b) {                                       \
        ANYGPU_RETURN_PTX(ANYGPU_PICK(530, 900), unsigned short,                                   \
                          "{ .reg .pred holds; setp." #name "." ANYGPU_PTX_TYPE " holds, %1, %2;"  \
                          "selp.u16 %0, 1, 0, holds; }"                                            \
                          : "=h"(result) : ANYGPU_INPUT("h", a), ANYGPU_INPUT("h", b)) {           \
            const float left = ANYGPU_WIDE(a), right = ANYGPU_WIDE(b);                             \
            return holds;                                                                          \
        }                                                                                          \
    }                                                                                              \
    ANYGPU_WEAK unsigned __h##name##2_mask(ANYGPU_TWO a, ANYGPU_TWO b) {                           \
        ANYGPU_RETURN_PTX(ANYGPU_PICK(530, 900), unsigned,                                         \
                          "set." #name ".u32." ANYGPU_PTX_TYPE "x2" ANYGPU_OPERANDS_2("r"))        \
        return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0);      \
    }                                                                                              \
    ANYGPU_WEAK ANYGPU_TWO __h##name##2(ANYGPU_TWO a, ANYGPU_TWO b) {                              \
        ANYGPU_TWO_BY_PTX(ANYGPU_PICK(530, 900), "set." #name "." ANYGPU_PTX_TYPE "x2", 2)         \
        return gpu::narrow::cast<ANYGPU_TWO>(__h##name##2_mask(a, b) &                             \
                                             0x10001u * ANYGPU_FORMAT::one);                       \
    }                                                                                              \
    ANYGPU_WEAK bool __hb##name##2(ANYGPU_TWO a, ANYGPU_TWO b) {                                   \
        return ANYGPU_HAS_PTX(ANYGPU_PICK(530, 900)) ? __h##name##2_mask(a, b) == ~0u              \
                                                     : __h##name(a.x, b.x) && __h##name(a.y, b.y); \
    }
ANYGPU_COMPARISON(eq, left == right)
ANYGPU_COMPARISON(ne, left < right || left > right)
ANYGPU_COMPARISON(lt, left < right)
ANYGPU_COMPARISON(le, left <= right)
ANYGPU_COMPARISON(gt, left > right)
ANYGPU_COMPARISON(ge, left >= right)
// These hold for a NaN as well.
ANYGPU_COMPARISON(equ, !(left < right || left > right))
ANYGPU_COMPARISON(neu, left != right)
ANYGPU_COMPARISON(ltu, !(left >= right))
ANYGPU_COMPARISON(leu, !(left > right))
ANYGPU_COMPARISON(gtu, !(left <= right))
ANYGPU_COMPARISON(geu, !(left < right))

ANYGPU_WEAK bool __hisnan(ANYGPU_ONE a) { return __hneu(a, a); }
ANYGPU_WEAK ANYGPU_TWO __hisnan2(ANYGPU_TWO a) { return __hneu2(a, a); }
ANYGPU_WEAK int __hisinf(ANYGPU_ONE a) {
    const unsigned short code = gpu::narrow::bits(a);
    return code == (ANYGPU_FORMAT::sign | ANYGPU_FORMAT::infinity) ? -1
                                                                   : code == ANYGPU_FORMAT::infinity;
}

// `change` is done to the bits, with the sign bit of each number.
#define ANYGPU_SIGN(name, change)                                                      \
    ANYGPU_WEAK ANYGPU_ONE __h##name(ANYGPU_ONE a) {                                   \
        ANYGPU_ONE_BY_PTX(ANYGPU_PICK(530, 800), #name, 1)                             \
        return gpu::narrow::cast<ANYGPU_ONE>(gpu::narrow::bits(a) change 0x8000u);     \
    }                                                                                  \
    ANYGPU_WEAK ANYGPU_TWO __h##name##2(ANYGPU_TWO a) {                                \
        ANYGPU_TWO_BY_PTX(ANYGPU_PICK(530, 800), #name, 1)                             \
        return gpu::narrow::cast<ANYGPU_TWO>(gpu::narrow::bits(a) change 0x80008000u); \
    }
ANYGPU_SIGN(neg, ^)
ANYGPU_SIGN(abs, & ~)

#define ANYGPU_EXTREME(name, suffix, ptx_suffix, wants_larger, gives_nan)                     \
    ANYGPU_WEAK ANYGPU_ONE __h##name##suffix(ANYGPU_ONE a, ANYGPU_ONE b) {                    \
        ANYGPU_ONE_BY_PTX(800, #name ptx_suffix, 2)                                           \
        return gives_nan && (__hisnan(a) || __hisnan(b))                                      \
                   ? ANYGPU_CODED(ANYGPU_ONE, ANYGPU_FORMAT::nan)                             \
                   : ANYGPU_NARROW(                                                           \
                         gpu::narrow::extreme<wants_larger>(ANYGPU_WIDE(a), ANYGPU_WIDE(b))); \
    }                                                                                         \
    ANYGPU_WEAK ANYGPU_TWO __h##name##2##suffix(ANYGPU_TWO a, ANYGPU_TWO b) {                 \
        ANYGPU_TWO_BY_PTX(800, #name ptx_suffix, 2)                                           \
        return {__h##name##suffix(a.x, b.x), __h##name##suffix(a.y, b.y)};                    \
    }
ANYGPU_EXTREME(max, , "", true, false)
ANYGPU_EXTREME(min, , "", false, false)
ANYGPU_EXTREME(max, _nan, ".NaN", true, true)
ANYGPU_EXTREME(min, _nan, ".NaN", false, true)

ANYGPU_WEAK ANYGPU_ONE __hfma(ANYGPU_ONE a, ANYGPU_ONE b, ANYGPU_ONE c) {
    ANYGPU_ONE_BY_PTX(ANYGPU_PICK(530, 800), "fma.rn", 3)
    return ANYGPU_NARROW(
        gpu::narrow::fused<ANYGPU_FORMAT>(ANYGPU_WIDE(a), ANYGPU_WIDE(b), ANYGPU_WIDE(c)));
}
ANYGPU_WEAK ANYGPU_TWO __hfma2(ANYGPU_TWO a, ANYGPU_TWO b, ANYGPU_TWO c) {
    ANYGPU_TWO_BY_PTX(ANYGPU_PICK(530, 800), "fma.rn", 3)
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

// The same as a fused multiplication and addition, which is all that `sm_80` has for bfloat16.
#define ANYGPU_FUSED_add(Type) a, ANYGPU_CODED(Type, ANYGPU_FORMAT::one), b
#define ANYGPU_FUSED_sub(Type) b, ANYGPU_CODED(Type, ANYGPU_FORMAT::sign | ANYGPU_FORMAT::one), a
#define ANYGPU_FUSED_mul(Type) a, b, ANYGPU_CODED(Type, ANYGPU_FORMAT::sign)

#define ANYGPU_BASIC_AS(name, op, suffix, ptx_suffix, fusing)                               \
    ANYGPU_WEAK ANYGPU_ONE __h##name##suffix(ANYGPU_ONE a, ANYGPU_ONE b) {                  \
        fusing ANYGPU_ONE_BY_PTX(ANYGPU_PICK(530, 900), #name ptx_suffix, 2)                \
        if constexpr (ANYGPU_HAS_PTX(800)) return __hfma(ANYGPU_FUSED_##name(ANYGPU_ONE));  \
        else return ANYGPU_NARROW(ANYGPU_WIDE(a) op ANYGPU_WIDE(b));                        \
    }                                                                                       \
    ANYGPU_WEAK ANYGPU_TWO __h##name##2##suffix(ANYGPU_TWO a, ANYGPU_TWO b) {               \
        ANYGPU_TWO_BY_PTX(ANYGPU_PICK(530, 900), #name ptx_suffix, 2)                       \
        if constexpr (ANYGPU_HAS_PTX(800)) return __hfma2(ANYGPU_FUSED_##name(ANYGPU_TWO)); \
        else return {__h##name##suffix(a.x, b.x), __h##name##suffix(a.y, b.y)};             \
    }
// Only the forms that end in `_rn` are sure not to be fused with their neighbours.
#define ANYGPU_BASIC(name, op)                                                              \
    ANYGPU_BASIC_AS(name, op, , "", ) ANYGPU_BASIC_AS(name, op, _rn, ".rn", ANYGPU_UNFUSED)
ANYGPU_BASIC(add, +)
ANYGPU_BASIC(sub, -)
ANYGPU_BASIC(mul, *)

// `value` within 0 and 1, and 0 for a NaN. PTX can do that as it computes, but not for bfloat16.
#define ANYGPU_SATURATED(Type, two, value)                                                         \
    __hmin##two(__hmax##two(value, ANYGPU_CODED(Type, 0)), ANYGPU_CODED(Type, ANYGPU_FORMAT::one))
#define ANYGPU_CLAMPED(Type, two, by_ptx)                                      \
    ANYGPU_WEAK Type __hadd##two##_sat(Type a, Type b) {                       \
        by_ptx(ANYGPU_PICK(530, INT_MAX), "add.sat", 2)                        \
        return ANYGPU_SATURATED(Type, two, __hadd##two(a, b));                 \
    }                                                                          \
    ANYGPU_WEAK Type __hsub##two##_sat(Type a, Type b) {                       \
        by_ptx(ANYGPU_PICK(530, INT_MAX), "sub.sat", 2)                        \
        return ANYGPU_SATURATED(Type, two, __hsub##two(a, b));                 \
    }                                                                          \
    ANYGPU_WEAK Type __hmul##two##_sat(Type a, Type b) {                       \
        by_ptx(ANYGPU_PICK(530, INT_MAX), "mul.sat", 2)                        \
        return ANYGPU_SATURATED(Type, two, __hmul##two(a, b));                 \
    }                                                                          \
    ANYGPU_WEAK Type __hfma##two##_sat(Type a, Type b, Type c) {               \
        by_ptx(ANYGPU_PICK(530, INT_MAX), "fma.rn.sat", 3)                     \
        return ANYGPU_SATURATED(Type, two, __hfma##two(a, b, c));              \
    }                                                                          \
    ANYGPU_WEAK Type __hfma##two##_relu(Type a, Type b, Type c) {              \
        by_ptx(800, "fma.rn.relu", 3)                                          \
        return __hmax##two##_nan(__hfma##two(a, b, c), ANYGPU_CODED(Type, 0)); \
    }
ANYGPU_CLAMPED(ANYGPU_ONE, , ANYGPU_ONE_BY_PTX)
ANYGPU_CLAMPED(ANYGPU_TWO, 2, ANYGPU_TWO_BY_PTX)

// `a * b + c`, where each pair is a complex number.
ANYGPU_WEAK ANYGPU_TWO __hcmadd(ANYGPU_TWO a, ANYGPU_TWO b, ANYGPU_TWO c) {
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

ANYGPU_WEAK ANYGPU_ONE __hdiv(ANYGPU_ONE a, ANYGPU_ONE b) {
    const float dividend = ANYGPU_WIDE(a), divisor = ANYGPU_WIDE(b);
#if ANYGPU_HAS_PTX(0) && ANYGPU_PICK(true, false)
    // A quotient is never close to a tie without being one, and one step makes a tie exact.
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(divisor));
    const float quotient = dividend * reciprocal, rest = ::fmaf(-divisor, quotient, dividend);
    return ANYGPU_NARROW(::fabsf(rest) > 0 ? ::fmaf(rest, reciprocal, quotient) : quotient);
#elif ANYGPU_HAS_PTX(0)
    float quotient;
    asm("div.full.f32 %0, %1, %2;" : "=f"(quotient) : "f"(dividend), "f"(divisor));
    return ANYGPU_NARROW(quotient);
#else
    return ANYGPU_NARROW(dividend / divisor);
#endif
}
ANYGPU_WEAK ANYGPU_TWO __h2div(ANYGPU_TWO a, ANYGPU_TWO b) {
    return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)};
}
ANYGPU_WEAK ANYGPU_TWO __hdiv2(ANYGPU_TWO a, ANYGPU_TWO b) { return __h2div(a, b); }

#undef ANYGPU_COMPARISON
#undef ANYGPU_SIGN
#undef ANYGPU_EXTREME
#undef ANYGPU_BASIC_AS
#undef ANYGPU_BASIC
#undef ANYGPU_SATURATED
#undef ANYGPU_CLAMPED

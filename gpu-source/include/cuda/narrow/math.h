// The math functions of one 16-bit float and its pairs; see narrow_float.h.

#define ANYGPU_BY_HALVES(name)                                                             \
    ANYGPU_WEAK ANYGPU_TWO h2##name(ANYGPU_TWO a) { return {h##name(a.x), h##name(a.y)}; }

#define ANYGPU_WHOLE(name, ptx_mode)                                                   \
    ANYGPU_WEAK ANYGPU_ONE h##name(ANYGPU_ONE a) {                                     \
        ANYGPU_ONE_BY_PTX(ANYGPU_PICK(0, 900), "cvt." ptx_mode "." ANYGPU_PTX_TYPE, 1) \
        return ANYGPU_NARROW(::name##f(ANYGPU_WIDE(a)));                               \
    }                                                                                  \
    ANYGPU_BY_HALVES(name)
ANYGPU_WHOLE(trunc, "rzi")
ANYGPU_WHOLE(floor, "rmi")
ANYGPU_WHOLE(ceil, "rpi")
ANYGPU_WHOLE(rint, "rni")

// By a function of the math library. Double precision is cheap only on the CPU.
#ifdef ANYGPU_HOST
#define ANYGPU_COMPUTED(function) ANYGPU_NAME(__double2, )(function(double(ANYGPU_WIDE(a))))
#define ANYGPU_IN_PRECISION(function) ::function
#else
#define ANYGPU_IN_PRECISION(function) ::function##f
#define ANYGPU_COMPUTED(function) ANYGPU_NARROW(function(ANYGPU_WIDE(a)))
#endif
#define ANYGPU_BY_LIBRARY(name, function)                                              \
    ANYGPU_WEAK ANYGPU_ONE h##name(ANYGPU_ONE a) { return ANYGPU_COMPUTED(function); } \
    ANYGPU_BY_HALVES(name)

#ifdef ANYGPU_CUDA
namespace gpu {
namespace narrow {

// `result`, but for the few arguments whose approximation falls on the wrong side of a tie. Each
// correction is an argument's code and then its result's. The test of every value finds them.
template <unsigned... corrections>
ANYGPU_INLINE ANYGPU_ONE corrected(ANYGPU_ONE a, ANYGPU_ONE result) {
    unsigned code = bits(result);
    ((code = __heq(a, ANYGPU_CODED(ANYGPU_ONE, corrections >> 16))
             ? corrections & 0xffff : code), ...);
    return cast<ANYGPU_ONE>(code);
}
template <unsigned... corrections>
ANYGPU_INLINE ANYGPU_TWO corrected(ANYGPU_TWO a, ANYGPU_TWO result) {
    [[maybe_unused]] unsigned codes = bits(result), mask;
    ((mask = __heq2_mask(a, ANYGPU_CODED(ANYGPU_TWO, corrections >> 16)),
      codes = (codes & ~mask) | (0x10001u * (corrections & 0xffff) & mask)), ...);
    return cast<ANYGPU_TWO>(codes);
}

}  // namespace narrow
}  // namespace gpu

// `approximate` turns the float `value` from the argument into the result. The corrections follow.
#define ANYGPU_CORRECTED(name, approximate, ...)                                                \
    ANYGPU_WEAK float ANYGPU_NAME(anygpu_, _##name)(ANYGPU_ONE a) {                             \
        float value = ANYGPU_WIDE(a);                                                           \
        approximate;                                                                            \
        return value;                                                                           \
    }                                                                                           \
    ANYGPU_WEAK ANYGPU_ONE h##name(ANYGPU_ONE a) {                                              \
        const float value = ANYGPU_NAME(anygpu_, _##name)(a);                                   \
        return gpu::narrow::corrected<__VA_ARGS__>(a, ANYGPU_NARROW(value));                    \
    }                                                                                           \
    ANYGPU_WEAK ANYGPU_TWO h2##name(ANYGPU_TWO a) {                                             \
        const float low = ANYGPU_NAME(anygpu_, _##name)(a.x);                                   \
        const float high = ANYGPU_NAME(anygpu_, _##name)(a.y);                                  \
        return gpu::narrow::corrected<__VA_ARGS__>(a, ANYGPU_NAME(__floats2, 2_rn)(low, high)); \
    }
// No half is so small that it needs an instruction's slower form for subnormal floats.
#define ANYGPU_APPROXIMATE(instruction)                                             \
    asm(instruction ".approx" ANYGPU_PICK(".ftz", "") ".f32 %0, %0;" : "+f"(value))
#define ANYGPU_POWER(log2_of_base) value *= float(log2_of_base); ANYGPU_APPROXIMATE("ex2")
#define ANYGPU_LOGARITHM(of_two) ANYGPU_APPROXIMATE("lg2"); value *= float(of_two)

ANYGPU_CORRECTED(rcp, ANYGPU_APPROXIMATE("rcp"))
ANYGPU_CORRECTED(sqrt, ANYGPU_APPROXIMATE("sqrt"))
ANYGPU_CORRECTED(rsqrt, ANYGPU_APPROXIMATE("rsqrt"))

#if ANYGPU_PICK(true, false)
namespace gpu {
namespace narrow {

// The sine or the cosine of a half. `sinf` would bring its slow path for angles that no half reaches.
template <bool is_cosine> ANYGPU_INLINE float wave(float angle) {
    constexpr float pi = 2 * M_PI_2, rest_of_pi = 2 * M_PI_2 - pi;
    // Adding this leaves the nearest integer in a float's lowest bits.
    constexpr float shifter = 0x1.8p23f;
    const float size = ::fabsf(angle);
    const float shifted = is_cosine ? __fadd_rn(::fmaf(size, 1 / pi, 0.5f), shifter)
                                    : ::fmaf(size, 1 / pi, shifter);
    const float half_turns = is_cosine ? shifted - shifter - 0.5f : shifted - shifter;
    const float x = ::fmaf(half_turns, -rest_of_pi, ::fmaf(half_turns, -pi, size)), square = x * x;
    // Taylor's series, which is good to a float's last digit within a quarter turn.
    float series = 1 / 6227020800.0f;
    series = ::fmaf(series, square, -1 / 39916800.0f);
    series = ::fmaf(series, square, 1 / 362880.0f);
    series = ::fmaf(series, square, -1 / 5040.0f);
    series = ::fmaf(series, square, 1 / 120.0f);
    series = ::fmaf(series, square, -1 / 6.0f);
    const unsigned flip = bits(shifted) << 31 ^ (is_cosine ? 0 : bits(angle) & Binary32::sign);
    return cast<float>(bits(::fmaf(series * square, x, x)) ^ flip);
}

}  // namespace narrow
}  // namespace gpu

ANYGPU_CORRECTED(sin, value = gpu::narrow::wave<false>(value), 0x32b3'32a7, 0xb2b3'b2a7)
ANYGPU_CORRECTED(cos, value = gpu::narrow::wave<true>(value), 0x2b7c'3bfd, 0xab7c'3bfd)
// The instruction's errors that matter are all downwards, and half a unit more undoes them.
ANYGPU_CORRECTED(exp2, ANYGPU_POWER(1); value = ::fmaf(value, 0x1p-24f, value))
ANYGPU_CORRECTED(exp, ANYGPU_POWER(M_LOG2E), 0x1f79'3c07, 0x25cf'3c17, 0xc13b'2caf, 0xc1ef'2a97)
ANYGPU_CORRECTED(exp10, ANYGPU_POWER(M_LN10 / M_LN2), 0x34de'4007, 0x9766'3bf7, 0x9972'3bf4,
                 0xa5c4'3b99, 0xbf0a'2473)
ANYGPU_CORRECTED(log2, ANYGPU_LOGARITHM(1), 0x3489'bf47, 0x3bed'a2e3)
ANYGPU_CORRECTED(log, ANYGPU_LOGARITHM(M_LN2), 0x160d'c685, 0x3bfe'9401, 0x3c0b'2178, 0x6051'4651)
ANYGPU_CORRECTED(log10, ANYGPU_LOGARITHM(M_LN2 / M_LN10), 0x338f'b903, 0x33f8'b8d5, 0x57e1'4033,
                 0x719d'440f)
#else
ANYGPU_BY_LIBRARY(sin, ::sin)
ANYGPU_BY_LIBRARY(cos, ::cos)
ANYGPU_CORRECTED(exp2, ANYGPU_POWER(1))
// With its factor rounded up, this needs no correction.
ANYGPU_CORRECTED(exp, ANYGPU_POWER(M_LOG2E + 0x1p-23))
ANYGPU_CORRECTED(exp10, ANYGPU_POWER(M_LN10 / M_LN2), 0xbc95'3f75)
ANYGPU_CORRECTED(log2, ANYGPU_LOGARITHM(1))
ANYGPU_CORRECTED(log, ANYGPU_LOGARITHM(M_LN2))
ANYGPU_CORRECTED(log10, ANYGPU_LOGARITHM(M_LN2 / M_LN10))
#endif
#else
ANYGPU_BY_LIBRARY(rcp, 1 /) ANYGPU_BY_LIBRARY(sqrt, ::sqrt) ANYGPU_BY_LIBRARY(sin, ::sin)
ANYGPU_BY_LIBRARY(cos, ::cos) ANYGPU_BY_LIBRARY(exp, ::exp) ANYGPU_BY_LIBRARY(exp2, ::exp2)
ANYGPU_BY_LIBRARY(log, ::log) ANYGPU_BY_LIBRARY(log2, ::log2) ANYGPU_BY_LIBRARY(log10, ::log10)
ANYGPU_BY_LIBRARY(rsqrt, ANYGPU_IN_PRECISION(rsqrt))
ANYGPU_BY_LIBRARY(exp10, ANYGPU_IN_PRECISION(exp10))
#endif

#if ANYGPU_HAS_PTX(750) && ANYGPU_PICK(false, true)
ANYGPU_CORRECTED(tanh, ANYGPU_APPROXIMATE("tanh"))
#else
ANYGPU_BY_LIBRARY(tanh, ::tanh)
#endif
ANYGPU_WEAK ANYGPU_ONE htanh_approx(ANYGPU_ONE a) {
    ANYGPU_ONE_BY_PTX(ANYGPU_PICK(750, 900), "tanh.approx", 1)
    return htanh(a);
}
ANYGPU_WEAK ANYGPU_TWO h2tanh_approx(ANYGPU_TWO a) {
    ANYGPU_TWO_BY_PTX(ANYGPU_PICK(750, 900), "tanh.approx", 1)
    return h2tanh(a);
}

#undef ANYGPU_BY_HALVES
#undef ANYGPU_WHOLE
#undef ANYGPU_COMPUTED
#undef ANYGPU_BY_LIBRARY
#undef ANYGPU_CORRECTED
#undef ANYGPU_POWER
#undef ANYGPU_LOGARITHM

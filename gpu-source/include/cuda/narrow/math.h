// The math functions of one 16-bit float and its pairs; see narrow_float.h.

#define ANYGPU_BY_HALVES(name) \
    ANYGPU_WEAK ANYGPU_TWO h2##name(ANYGPU_TWO a) { return {h##name(a.x), h##name(a.y)}; }

#define ANYGPU_WHOLE(name, ptx_mode)                                                    \
    ANYGPU_WEAK ANYGPU_ONE h##name(ANYGPU_ONE a) {                                      \
        ANYGPU_ONE_BY_PTX(ANYGPU_PICK(0, 900), "cvt." ptx_mode "." ANYGPU_PTX_TYPE, 1)  \
        return ANYGPU_NARROW(::name##f(ANYGPU_WIDE(a)));                                \
    }                                                                                   \
    ANYGPU_BY_HALVES(name)
ANYGPU_WHOLE(trunc, "rzi")
ANYGPU_WHOLE(floor, "rmi")
ANYGPU_WHOLE(ceil, "rpi")
ANYGPU_WHOLE(rint, "rni")

// By a function of the math library. Double precision is cheap only on the CPU.
#ifdef ANYGPU_HOST
#define ANYGPU_COMPUTED(function) ANYGPU_NAME(__double2, )(function(double(ANYGPU_WIDE(a))))
#else
#define ANYGPU_COMPUTED(function) ANYGPU_NARROW(function(ANYGPU_WIDE(a)))
#endif
#define ANYGPU_FUNCTION(name, function)                                                 \
    ANYGPU_WEAK ANYGPU_ONE h##name(ANYGPU_ONE a) { return ANYGPU_COMPUTED(function); }  \
    ANYGPU_BY_HALVES(name)

// On NVIDIA, by an approximate instruction with a factor before it and one after. No half is so
// small that it needs the instruction's slower form for subnormal floats.
#ifdef ANYGPU_CUDA
#define ANYGPU_APPROXIMATE(value, one, before, instruction)                                      \
    float value = ANYGPU_WIDE(one) * float(before);                                              \
    asm(instruction ".approx" ANYGPU_PICK(".ftz", "") ".f32 %0, %0;" : "+f"(value));
#define ANYGPU_APPROXIMATED(name, function, before, instruction, after)                          \
    ANYGPU_WEAK ANYGPU_ONE h##name(ANYGPU_ONE a) {                                               \
        ANYGPU_APPROXIMATE(value, a, before, instruction)                                        \
        return ANYGPU_NARROW(value * float(after));                                              \
    }                                                                                            \
    ANYGPU_WEAK ANYGPU_TWO h2##name(ANYGPU_TWO a) {                                              \
        ANYGPU_APPROXIMATE(low, a.x, before, instruction)                                        \
        ANYGPU_APPROXIMATE(high, a.y, before, instruction)                                       \
        return ANYGPU_NAME(__floats2, 2_rn)(low * float(after), high * float(after));            \
    }
#else
#define ANYGPU_APPROXIMATED(name, function, ...) ANYGPU_FUNCTION(name, function)
#endif
ANYGPU_APPROXIMATED(rcp, 1 /, 1, "rcp", 1)
ANYGPU_APPROXIMATED(sqrt, ::sqrt, 1, "sqrt", 1)
ANYGPU_APPROXIMATED(rsqrt, ::rsqrt, 1, "rsqrt", 1)
ANYGPU_APPROXIMATED(exp, ::exp, M_LOG2E, "ex2", 1)
ANYGPU_APPROXIMATED(exp2, ::exp2, 1, "ex2", 1)
ANYGPU_APPROXIMATED(log, ::log, 1, "lg2", M_LN2)
ANYGPU_APPROXIMATED(log2, ::log2, 1, "lg2", 1)
ANYGPU_APPROXIMATED(log10, ::log10, 1, "lg2", M_LN2 / M_LN10)
#ifdef ANYGPU_HIP
ANYGPU_FUNCTION(exp10, ::exp10f)
#else
ANYGPU_APPROXIMATED(exp10, ::exp10, M_LN10 / M_LN2, "ex2", 1)
#endif

#if ANYGPU_HAS_PTX(0) && ANYGPU_PICK(true, false)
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
ANYGPU_FUNCTION(sin, gpu::narrow::wave<false>)
ANYGPU_FUNCTION(cos, gpu::narrow::wave<true>)
#else
ANYGPU_FUNCTION(sin, ::sin)
ANYGPU_FUNCTION(cos, ::cos)
#endif

#if ANYGPU_HAS_PTX(750) && ANYGPU_PICK(false, true)
ANYGPU_APPROXIMATED(tanh, ::tanh, 1, "tanh", 1)
#else
ANYGPU_FUNCTION(tanh, ::tanh)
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
#undef ANYGPU_FUNCTION
#undef ANYGPU_APPROXIMATED

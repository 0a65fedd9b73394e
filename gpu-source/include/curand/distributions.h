// <curand_kernel.h>: uniform, normal, log-normal and Poisson numbers. Each takes as many words from
// its generator as cuRAND's does, and maps them in the same way.
#ifndef ANYGPU_CURAND_DISTRIBUTIONS_H
#define ANYGPU_CURAND_DISTRIBUTIONS_H
#include <anygpu/curand/generators.h>
#include <anygpu/curand/sobol.h>

namespace gpu {
namespace generators {

template <class State> constexpr bool is_mrg = __is_base_of(curandStateMRG32k3a, State);
template <class State> constexpr bool is_philox = __is_base_of(curandStatePhilox4_32_10, State);
template <class State> constexpr bool is_xorwow = __is_base_of(curandStateXORWOW, State);
template <class State>
constexpr bool is_pseudorandom = is_mrg<State> || is_philox<State> || is_xorwow<State>;
template <class State>
constexpr bool is_sobol =
    __is_base_of(curandStateSobol32, State) || __is_base_of(curandStateSobol64, State);

// `Result`, for our states alone, so that a source may overload a function for its own.
template <class State, class Result>
using For = detail::If<is_pseudorandom<State> || is_sobol<State>, Result>;
template <class State, class Result> using ForPairs = detail::If<is_pseudorandom<State>, Result>;

ANYGPU_WEAK double unit_double(unsigned low, unsigned high) {
    return unit_double(low ^ Wide(high) << 21);
}

ANYGPU_WEAK float2 normal_pair(unsigned first, unsigned second) {
    constexpr float step = 0x1p-32f * full_turn;
    return on_circle(unit_float(first), second * step + step / 2);
}

// A quasirandom point becomes normal by the inverse of the distribution, which is taken in the
// lower half, where it is accurate. The point has `bits` bits.
template <class Real, int bits> ANYGPU_INLINE Real normal_quantile(Wide point) {
    constexpr Wide half = Wide(1) << (bits - 1);
    constexpr Real step = Real(1) / half, scale = sizeof(Real) == 4 ? 1.4142135f : M_SQRT2;
    const bool is_upper = point > half;
    const Real tails = (is_upper ? 2 * half - 1 - point : point) * step + step / 2;
    if constexpr (sizeof(Real) == 4) {
        return (is_upper ? scale : -scale) * erfcinvf(tails);
    } else {
        return (is_upper ? scale : -scale) * erfcinv(tails);
    }
}

enum Spare { no_spare, normal_spare, log_normal_spare };

// The kept number if it is of this `kind`, or else the first of a new pair.
template <class Real, class Draw>
ANYGPU_INLINE Real one_of_pair(int& kept, Real& spare, Spare kind, Draw draw) {
    if (kept == kind) {
        kept = no_spare;
        return spare;
    }
    const auto both = draw();
    kept = kind;
    spare = both.y;
    return both.x;
}

ANYGPU_WEAK float exponentiated(float normal, float mean, float deviation) {
    return expf(mean + deviation * normal);
}
ANYGPU_WEAK double exponentiated(double normal, double mean, double deviation) {
    return exp(mean + deviation * normal);
}
template <class Vector, class Real>
ANYGPU_INLINE Vector exponentiated_all(Vector normal, Real mean, Real deviation) {
    normal.x = exponentiated(Real(normal.x), mean, deviation);
    normal.y = exponentiated(Real(normal.y), mean, deviation);
    if constexpr (sizeof(Vector) == 4 * sizeof(Real)) {
        normal.z = exponentiated(Real(normal.z), mean, deviation);
        normal.w = exponentiated(Real(normal.w), mean, deviation);
    }
    return normal;
}

}  // namespace generators
}  // namespace gpu

// CUDA 13 deprecates `double4`, which cuRAND still returns.
#ifdef ANYGPU_CUDA
#pragma nv_diagnostic push
#pragma nv_diag_suppress deprecated_entity_with_custom_message
#endif

// Begins a function of any of our states, or of those that make pairs, or of Philox's.
#define ANYGPU_OF_ANY(Result) \
    template <class State> ANYGPU_INLINE gpu::generators::For<State, Result>
#define ANYGPU_OF_PAIRS(Result) \
    template <class State> ANYGPU_INLINE gpu::generators::ForPairs<State, Result>
#define ANYGPU_OF_PHILOX(Result)                                                        \
    template <class State, gpu::detail::If<gpu::generators::is_philox<State>, int> = 0> \
    ANYGPU_INLINE Result

ANYGPU_OF_ANY(double) curand_uniform_double(State* state) {
    using namespace gpu::generators;
    if constexpr (is_mrg<State>) {
        // cuRAND's reciprocal of the range, which is slightly low.
        return curand_MRG32k3a(state) * 2.3283065498378288e-10;
    } else if constexpr (is_xorwow<State>) {
        const unsigned low = curand(state);
        return unit_double(low, curand(state));
    } else if constexpr (sizeof(curand(state)) == 8) {
        return unit_double(curand(state) >> 11);
    } else {
        return curand(state) * 0x1p-32 + 0x1p-32;
    }
}
ANYGPU_OF_ANY(float) curand_uniform(State* state) {
    if constexpr (gpu::generators::is_mrg<State>) {
        return float(curand_uniform_double(state));
    } else {
        const auto word = curand(state);
        return gpu::generators::unit_float(unsigned(word >> (8 * sizeof(word) - 32)));
    }
}
ANYGPU_OF_PHILOX(float4) curand_uniform4(State* state) {
    using gpu::generators::unit_float;
    const uint4 words = curand4(state);
    return make_float4(unit_float(words.x), unit_float(words.y), unit_float(words.z),
                       unit_float(words.w));
}
ANYGPU_OF_PHILOX(double2) curand_uniform2_double(State* state) {
    using gpu::generators::unit_double;
    const uint4 words = curand4(state);
    return make_double2(unit_double(words.x, words.y), unit_double(words.z, words.w));
}

ANYGPU_OF_PAIRS(float2) curand_normal2(State* state) {
    using namespace gpu::generators;
    if constexpr (is_mrg<State>) {
        const float unit = curand_uniform(state);
        return on_circle(unit, curand_uniform(state) * full_turn);
    } else {
        const unsigned first = curand(state);
        return normal_pair(first, curand(state));
    }
}
ANYGPU_OF_PAIRS(double2) curand_normal2_double(State* state) {
    if constexpr (gpu::generators::is_philox<State>) {
        const double2 units = curand_uniform2_double(state);
        return gpu::generators::on_circle(double(units.x), double(units.y));
    } else {
        const double unit = curand_uniform_double(state);
        return gpu::generators::on_circle(unit, curand_uniform_double(state));
    }
}
ANYGPU_OF_PHILOX(float4) curand_normal4(State* state) {
    using gpu::generators::normal_pair;
    const uint4 words = curand4(state);
    const float2 first = normal_pair(words.x, words.y), second = normal_pair(words.z, words.w);
    return make_float4(first.x, first.y, second.x, second.y);
}

#define ANYGPU_TWO_PAIRS(name)                                        \
    ANYGPU_OF_PHILOX(double4) curand_##name##4_double(State* state) { \
        const double2 first = curand_##name##2_double(state);         \
        const double2 second = curand_##name##2_double(state);        \
        return {first.x, first.y, second.x, second.y};                \
    }
ANYGPU_TWO_PAIRS(uniform)
ANYGPU_TWO_PAIRS(normal)
#undef ANYGPU_TWO_PAIRS

// The functions that differ only in their precision, whose names end in `suffix`.
#define ANYGPU_NORMALS(Real, suffix)                                                               \
    ANYGPU_OF_ANY(Real) curand_normal##suffix(State* state) {                                      \
        using namespace gpu::generators;                                                           \
        if constexpr (is_sobol<State>) {                                                           \
            constexpr int bits = sizeof(Real) == 8 && State::bits == 64 ? 53 : 32;                 \
            return normal_quantile<Real, bits>(curand(state) >> (State::bits - bits));             \
        } else {                                                                                   \
            return one_of_pair(state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,      \
                               normal_spare, [=] { return curand_normal2##suffix(state); });       \
        }                                                                                          \
    }                                                                                              \
    ANYGPU_OF_PAIRS(Real##2) curand_log_normal2##suffix(State* state, Real mean, Real deviation) { \
        return gpu::generators::exponentiated_all(curand_normal2##suffix(state), mean, deviation); \
    }                                                                                              \
    ANYGPU_OF_PHILOX(Real##4)                                                                      \
    curand_log_normal4##suffix(State* state, Real mean, Real deviation) {                          \
        return gpu::generators::exponentiated_all(curand_normal4##suffix(state), mean, deviation); \
    }                                                                                              \
    ANYGPU_OF_ANY(Real) curand_log_normal##suffix(State* state, Real mean, Real deviation) {       \
        using namespace gpu::generators;                                                           \
        if constexpr (is_sobol<State>) {                                                           \
            return exponentiated(curand_normal##suffix(state), mean, deviation);                   \
        } else {                                                                                   \
            const auto draw = [=] { return curand_log_normal2##suffix(state, mean, deviation); };  \
            return one_of_pair(state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,      \
                               log_normal_spare, draw);                                            \
        }                                                                                          \
    }
ANYGPU_NORMALS(float, )
ANYGPU_NORMALS(double, _double)
#undef ANYGPU_NORMALS

#include <anygpu/curand/poisson.h>

#ifdef ANYGPU_CUDA
#pragma nv_diagnostic pop
#endif
#undef ANYGPU_OF_ANY
#undef ANYGPU_OF_PAIRS
#undef ANYGPU_OF_PHILOX

#endif

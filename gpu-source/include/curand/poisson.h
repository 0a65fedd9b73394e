// Poisson numbers, as a part of distributions.h. The mean chooses among three methods, as in
// cuRAND.

namespace gpu {
namespace generators {

constexpr double least_rejected_mean = 64, most_rejected_mean = 4000;

// Knuth's method: how many uniform numbers it takes for their product to fall below e^-mean.
template <class State> ANYGPU_INLINE unsigned poisson_by_product(State* state, float mean) {
    unsigned count = 0;
    for (float left = expf(mean); (left *= curand_uniform(state)) > 1;) ++count;
    return count;
}

// Whether a candidate is rejected depends on the last bits of these, so NVIDIA's GPUs use the very
// instructions that cuRAND does.
#ifdef ANYGPU_CUDA
#define ANYGPU_ROUGH(name, instruction, portable)             \
    ANYGPU_WEAK float name(float x) {                         \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x)); \
        return x;                                             \
    }
#else
#define ANYGPU_ROUGH(name, instruction, portable) \
    ANYGPU_WEAK float name(float x) { return portable; }
#endif
ANYGPU_ROUGH(rough_reciprocal, "rcp", 1 / x)
ANYGPU_ROUGH(rough_rsqrt, "rsqrt", rsqrtf(x))
ANYGPU_ROUGH(rough_exp2, "ex2", exp2f(x))
ANYGPU_ROUGH(rough_log2, "lg2", log2f(x))
#undef ANYGPU_ROUGH
ANYGPU_WEAK float rough_exp(float x) { return rough_exp2(float(x * M_LOG2E)); }
ANYGPU_WEAK float rough_log(float x) { return float(rough_log2(x) * M_LN2); }

// By Stirling's series. It is only rough below 4, where no candidate is likely enough to matter.
ANYGPU_WEAK float log_factorial(float count) {
    const double next = count + 1.0, inverse = 1 / next, square = inverse * inverse;
    const double correction = inverse * (1.0 / 12 - square * (1.0 / 360 - square / 1260));
    constexpr double log_root_two_pi = 0.91893853320467274;
    return float((next - 0.5) * log(next) - next + log_root_two_pi + correction);
}

// A squared logistic curve that follows the cumulative distribution, and can be inverted. The
// coefficients are those of cuRAND's fit.
struct PoissonEnvelope {
    float mean, slope, shift;

    ANYGPU_INLINE float below(float count) const {
        const float root = 1 + rough_exp(slope * (mean - count) - shift);
        return rough_reciprocal(root * root);
    }
    ANYGPU_INLINE float quantile(float share) const {
        return mean - (shift + rough_log(rough_rsqrt(share) - 1)) * rough_reciprocal(slope);
    }
};

template <class State> ANYGPU_INLINE unsigned poisson_by_rejection(State* state, float mean) {
    const PoissonEnvelope envelope = {
        mean, 1.43248035f * rough_rsqrt(mean - 0.124009793f) + 0.000253610749f,
        0.210967349f * rough_rsqrt(mean - 1.97381164f) + 0.942017341f};
    constexpr float headroom = 1.3f;
    const float log_mean = rough_log(mean);
    for (;;) {
        const float count = floorf(envelope.quantile(curand_uniform(state)));
        const float bound = (envelope.below(count + 1) - envelope.below(count)) * headroom;
        const float height = curand_uniform(state) * bound;
        const float probability = rough_exp(count * log_mean - mean - log_factorial(count));
        if (height < probability && bound >= 1e-20 && count >= 0) return unsigned(count);
    }
}

ANYGPU_WEAK unsigned poisson_from_normal(double normal, double mean) {
    return unsigned(sqrt(mean) * normal + mean + 0.5);
}

}  // namespace generators
}  // namespace gpu

ANYGPU_OF_PAIRS(unsigned) curand_poisson(State* state, double mean) {
    using namespace gpu::generators;
    if (mean > most_rejected_mean) return poisson_from_normal(curand_normal_double(state), mean);
    if (mean >= least_rejected_mean) return poisson_by_rejection(state, float(mean));
    return poisson_by_product(state, float(mean));
}

ANYGPU_OF_PHILOX(uint4) curand_poisson4(State* state, double mean) {
    using namespace gpu::generators;
    if (mean > most_rejected_mean) {
        const auto normal = curand_normal4_double(state);
        return make_uint4(poisson_from_normal(normal.x, mean), poisson_from_normal(normal.y, mean),
                          poisson_from_normal(normal.z, mean), poisson_from_normal(normal.w, mean));
    }
    unsigned counts[4];
#pragma unroll
    for (unsigned& count : counts) count = curand_poisson(state, mean);
    return make_uint4(counts[0], counts[1], counts[2], counts[3]);
}

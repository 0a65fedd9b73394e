// cuRAND's Sobol sequences, over direction vectors that the caller brings.
#ifndef ANYGPU_CURAND_SOBOL_H
#define ANYGPU_CURAND_SOBOL_H

namespace gpu {
namespace generators {

// Point `i` is `x`: the scramble `c` and the vectors that the Gray code of `i` selects, combined.
template <class Word> struct Sobol {
    static constexpr int bits = 8 * sizeof(Word);
    Word i, x, c;
    Word direction_vectors[bits];
};

}  // namespace generators
}  // namespace gpu

typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];
typedef struct curandStateSobol32 : gpu::generators::Sobol<unsigned> {} curandStateSobol32_t;
typedef struct curandStateSobol64 : gpu::generators::Sobol<unsigned long long> {
} curandStateSobol64_t;
typedef struct curandStateScrambledSobol32 : curandStateSobol32 {} curandStateScrambledSobol32_t;
typedef struct curandStateScrambledSobol64 : curandStateSobol64 {} curandStateScrambledSobol64_t;

template <class Word> ANYGPU_INLINE Word curand(gpu::generators::Sobol<Word>* state) {
    const Word point = state->x;
    const int changed =
        ++state->i == 0 ? state->bits - 1 : __ffsll((unsigned long long)state->i) - 1;
    state->x ^= state->direction_vectors[changed];
    return point;
}

template <class Word>
ANYGPU_INLINE void skipahead(gpu::detail::Same<Word> count, gpu::generators::Sobol<Word>* state) {
    state->i += count;
    state->x = state->c;
    for (unsigned long long code = state->i ^ state->i >> 1; code != 0; code &= code - 1) {
        state->x ^= state->direction_vectors[__ffsll(code) - 1];
    }
}

template <class Word>
ANYGPU_INLINE void curand_init(const Word* directions, gpu::detail::Same<Word> scramble,
                               gpu::detail::Same<Word> offset,
                               gpu::generators::Sobol<Word>* state) {
    for (int at = 0; at < state->bits; ++at) state->direction_vectors[at] = directions[at];
    state->i = 0;
    state->c = scramble;
    skipahead(offset, state);
}
template <class Word>
ANYGPU_INLINE void curand_init(const Word* directions, gpu::detail::Same<Word> offset,
                               gpu::generators::Sobol<Word>* state) {
    curand_init(directions, 0, offset, state);
}

#endif

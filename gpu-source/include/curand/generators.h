// cuRAND's generators of bits. Their states have cuRAND's layout, and their sequences are cuRAND's.
//
// The functions are templates, so that a source's own definition wins, and so that only the
// generators in use are compiled.
#ifndef ANYGPU_CURAND_GENERATORS_H
#define ANYGPU_CURAND_GENERATORS_H
#include <anygpu/curand/philox.h>
#include <anygpu/curand/xorwow_jumps.h>

// Normal numbers come in pairs, and a state keeps the second for the next call.
#define ANYGPU_SPARE_NUMBERS                   \
    int boxmuller_flag, boxmuller_flag_double; \
    float boxmuller_extra;                     \
    double boxmuller_extra_double;

// Marsaglia's: a shift register `v` plus a counter `d`.
typedef struct curandStateXORWOW {
    unsigned d, v[5];
    ANYGPU_SPARE_NUMBERS
} curandStateXORWOW_t, curandState_t, curandState;

// That of Salmon and others: `output` is the cipher of `ctr`, and `STATE` words of it are used up.
typedef struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE;
    ANYGPU_SPARE_NUMBERS
} curandStatePhilox4_32_10_t;

// L'Ecuyer's: the last three terms of two recurrences.
typedef struct curandStateMRG32k3a {
    unsigned s1[3], s2[3];
    ANYGPU_SPARE_NUMBERS
} curandStateMRG32k3a_t;

#undef ANYGPU_SPARE_NUMBERS

namespace gpu {
namespace generators {

template <class State> ANYGPU_INLINE void forget_spares(State* state) {
    state->boxmuller_flag = state->boxmuller_flag_double = 0;
    state->boxmuller_extra = 0;
    state->boxmuller_extra_double = 0;
}

constexpr unsigned xorwow_increment = 362437;
// Subsequences are 2^67 numbers apart.
constexpr int xorwow_spacing = 67;

ANYGPU_WEAK void shift_once(unsigned (&words)[5]) {
    const unsigned oldest = words[0] ^ words[0] >> 2, newest = words[4];
#pragma unroll
    for (int at = 0; at < 4; ++at) words[at] = words[at + 1];
    words[4] = newest ^ newest << 4 ^ oldest ^ oldest << 1;
}

// Takes `times` * 2^`power` steps.
ANYGPU_WEAK void shift_far(unsigned (&state)[5], Wide times, int power) {
    unsigned words[5] = {state[0], state[1], state[2], state[3], state[4]};
    for (; times != 0; times &= times - 1) {
        const unsigned* const polynomial = jump_polynomial(power + __ffsll(times) - 1);
        unsigned sum[5] = {};
#pragma unroll 1
        for (int part = 0; part < 5; ++part) {
            const unsigned coefficients = polynomial[part];
#pragma unroll
            for (int bit = 0; bit < 32; ++bit) {
                const unsigned chosen = -(coefficients >> bit & 1);
#pragma unroll
                for (int at = 0; at < 5; ++at) sum[at] ^= words[at] & chosen;
                shift_once(words);
            }
        }
#pragma unroll
        for (int at = 0; at < 5; ++at) words[at] = sum[at];
    }
#pragma unroll
    for (int at = 0; at < 5; ++at) state[at] = words[at];
}

// Adds to the two halves of the 128-bit counter, and enciphers it.
ANYGPU_WEAK void count_blocks(curandStatePhilox4_32_10* state, Wide low, Wide high = 0) {
    const uint4 old = state->ctr;
    const Wide new_low = (Wide(old.y) << 32 | old.x) + low;
    const Wide new_high = (Wide(old.w) << 32 | old.z) + high + (new_low < low);
    state->ctr = make_uint4(unsigned(new_low), new_low >> 32, unsigned(new_high), new_high >> 32);
    state->output = philox(state->ctr, state->key);
}

// The four words of two blocks from word `at` of the first on. Choosing keeps them in registers,
// where indexing would not.
ANYGPU_WEAK uint4 words_from(unsigned at, uint4 first, uint4 second) {
    const uint4 even = at & 2 ? make_uint4(first.z, first.w, second.x, second.y) : first;
    return at & 1 ? make_uint4(even.y, even.z, even.w, at & 2 ? second.z : second.x) : even;
}

// The recurrence s[n + 3] = a0 s[n] + a1 s[n + 1] + a2 s[n + 2], modulo a prime just below 2^32.
// Only a0 is negative. As for XORWOW, a jump is a power of x modulo the characteristic polynomial.
template <unsigned modulus, unsigned minus_a0, unsigned a1, unsigned a2> struct Recurrence {
    struct Polynomial { unsigned terms[3]; };

    static constexpr unsigned times(unsigned left, unsigned right) {
        return Wide(left) * right % modulus;
    }

    static constexpr unsigned step(unsigned (&terms)[3]) {
        Wide sum =
            Wide(minus_a0) * (modulus - terms[0]) + Wide(a1) * terms[1] + Wide(a2) * terms[2];
        // 2^32 leaves so small a remainder that folding the high word down soon ends the division.
        constexpr unsigned gap = -modulus;
        sum = Wide(unsigned(sum >> 32)) * gap + unsigned(sum);
        if (gap >= 1 << 10) sum = Wide(unsigned(sum >> 32)) * gap + unsigned(sum);
        terms[0] = terms[1];
        terms[1] = terms[2];
        return terms[2] = unsigned(sum >= modulus ? sum - modulus : sum);
    }

    static constexpr Polynomial product(Polynomial left, Polynomial right) {
        Wide sums[5] = {};
        for (int at = 0; at < 9; ++at) {
            sums[at / 3 + at % 3] += times(left.terms[at / 3], right.terms[at % 3]);
        }
        for (int degree = 4; degree >= 3; --degree) {
            const Wide top = sums[degree] % modulus;
            sums[degree - 1] += a2 * top;
            sums[degree - 2] += a1 * top;
            sums[degree - 3] += minus_a0 * (modulus - top);
        }
        return {{unsigned(sums[0] % modulus), unsigned(sums[1] % modulus),
                 unsigned(sums[2] % modulus)}};
    }

    static constexpr Polynomial jump_of(int power) {
        Polynomial jump = {{0, 1, 0}};
        for (; power != 0; --power) jump = product(jump, jump);
        return jump;
    }

    // Takes `count` * 2^`power` steps.
    template <int power> static ANYGPU_INLINE void skip(unsigned (&terms)[3], Wide count) {
        if (count == 0) return;
        constexpr Polynomial unit = jump_of(power);
        Polynomial jump = unit;
#pragma unroll 1
        for (int bit = 62 - __clzll(count); bit >= 0; --bit) {
            jump = product(jump, jump);
            if (count >> bit & 1) jump = product(jump, unit);
        }
        unsigned run[5] = {terms[0], terms[1], terms[2]};
        run[3] = step(terms);
        run[4] = step(terms);
#pragma unroll
        for (int at = 0; at < 3; ++at) {
            const Wide sum =
                Wide(times(jump.terms[0], run[at])) + times(jump.terms[1], run[at + 1]);
            terms[at] = (sum + times(jump.terms[2], run[at + 2])) % modulus;
        }
    }
};
constexpr unsigned first_modulus = 4294967087;
using FirstRecurrence = Recurrence<first_modulus, 810728, 1403580, 0>;
using SecondRecurrence = Recurrence<4294944443, 1370589, 0, 527612>;

template <int power> ANYGPU_INLINE void skip_both(curandStateMRG32k3a* state, Wide count) {
    FirstRecurrence::skip<power>(state->s1, count);
    SecondRecurrence::skip<power>(state->s2, count);
}

}  // namespace generators
}  // namespace gpu

ANYGPU_WEAK unsigned curand(curandStateXORWOW* state) {
    gpu::generators::shift_once(state->v);
    state->d += gpu::generators::xorwow_increment;
    return state->v[4] + state->d;
}
ANYGPU_WEAK void skipahead(unsigned long long count, curandStateXORWOW* state) {
    using namespace gpu::generators;
    shift_far(state->v, count >> shortest_jump, shortest_jump);
    for (unsigned left = count % (1 << shortest_jump); left != 0; --left) shift_once(state->v);
    state->d += xorwow_increment * unsigned(count);
}
// The counter's period divides the distance between subsequences.
ANYGPU_WEAK void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
    gpu::generators::shift_far(state->v, count, gpu::generators::xorwow_spacing);
}
ANYGPU_WEAK void curand_init(unsigned long long seed, unsigned long long subsequence,
                             unsigned long long offset, curandStateXORWOW* state) {
    // Marsaglia's starting values, each disturbed by a scrambled half of the seed.
    const unsigned low = (unsigned(seed) ^ 0xaad26b49) * 1099087573;
    const unsigned high = (unsigned(seed >> 32) ^ 0xf7dcefdd) * 2591861531u;
    curandStateXORWOW fresh = {
        6615241 + low + high,
        {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
        0, 0, 0, 0};
    skipahead_sequence(subsequence, &fresh);
    skipahead(offset, &fresh);
    *state = fresh;
}

ANYGPU_WEAK unsigned curand(curandStatePhilox4_32_10* state) {
    const unsigned word = gpu::generators::words_from(state->STATE, state->output, state->output).x;
    if (++state->STATE == 4) {
        state->STATE = 0;
        gpu::generators::count_blocks(state, 1);
    }
    return word;
}
ANYGPU_WEAK uint4 curand4(curandStatePhilox4_32_10* state) {
    const uint4 old = state->output;
    gpu::generators::count_blocks(state, 1);
    return state->STATE == 0 ? old : gpu::generators::words_from(state->STATE, old, state->output);
}
ANYGPU_WEAK void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
    const unsigned words = state->STATE + count % 4;
    state->STATE = words % 4;
    gpu::generators::count_blocks(state, count / 4 + words / 4);
}
ANYGPU_WEAK void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
    gpu::generators::count_blocks(state, 0, count);
}
ANYGPU_WEAK void curand_init(unsigned long long seed, unsigned long long subsequence,
                             unsigned long long offset, curandStatePhilox4_32_10* state) {
    state->key = make_uint2(unsigned(seed), seed >> 32);
    state->ctr = make_uint4(0, 0, 0, 0);
    state->STATE = offset % 4;
    gpu::generators::forget_spares(state);
    gpu::generators::count_blocks(state, offset / 4, subsequence);
}
ANYGPU_WEAK uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
    return gpu::generators::philox(counter, key);
}

// A whole number from 1 to the first modulus.
ANYGPU_WEAK double curand_MRG32k3a(curandStateMRG32k3a* state) {
    using namespace gpu::generators;
    const unsigned first = FirstRecurrence::step(state->s1),
                   second = SecondRecurrence::step(state->s2);
    return first - second + (first > second ? 0 : first_modulus);
}
ANYGPU_WEAK unsigned curand(curandStateMRG32k3a* state) {
    constexpr double to_full_range = 1.000000048662;
    return unsigned(curand_MRG32k3a(state) * to_full_range);
}
ANYGPU_WEAK void skipahead(unsigned long long count, curandStateMRG32k3a* state) {
    gpu::generators::skip_both<0>(state, count);
}
template <int power = 76>
ANYGPU_INLINE void skipahead_subsequence(unsigned long long count, curandStateMRG32k3a* state) {
    gpu::generators::skip_both<power>(state, count);
}
template <int power = 127>
ANYGPU_INLINE void skipahead_sequence(unsigned long long count, curandStateMRG32k3a* state) {
    gpu::generators::skip_both<power>(state, count);
}
ANYGPU_WEAK void curand_init(unsigned long long seed, unsigned long long subsequence,
                             unsigned long long offset, curandStateMRG32k3a* state) {
    using namespace gpu::generators;
    constexpr unsigned start = 12345;
    const unsigned low = seed == 0 ? 1 : unsigned(seed) ^ 0x55555555;
    const unsigned high = seed == 0 ? 1 : unsigned(seed >> 32) ^ 0xaaaaaaaa;
    curandStateMRG32k3a fresh = {};
#pragma unroll
    for (int at = 0; at < 3; ++at) {
        fresh.s1[at] = FirstRecurrence::times(start, at == 1 ? high : low);
        fresh.s2[at] = SecondRecurrence::times(start, at == 1 ? low : high);
    }
    skipahead_subsequence(subsequence, &fresh);
    skipahead(offset, &fresh);
    *state = fresh;
}

#endif

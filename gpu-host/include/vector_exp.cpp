// The vector forms of `expf`, which g++ calls from a loop that it has vectorised (see math.h). They
// give the C library's bits. Each lane is found to about 33 bits, as a sum of two floats. The library
// is within 0.502 units in the last place, so only a lane that is almost halfway between two floats
// can round another way there, and such a lane asks the library.

#define VECTOR(name, T, lanes) typedef T name __attribute__((vector_size(lanes * sizeof(T))))
VECTOR(Floats4, float, 4);
VECTOR(Floats, float, 8);
VECTOR(Floats16, float, 16);
VECTOR(Integers, int, 8);
VECTOR(Bits, unsigned, 8);

#define HIDDEN extern "C" __attribute__((visibility("hidden")))

extern "C" float expf(float);

static inline Floats all(float value) { return Floats{} + value; }
static inline Floats fused(Floats a, Floats b, Floats c) { return __builtin_ia32_vfmaddps256(a, b, c); }

__attribute__((noinline)) static Floats ask_library(Floats x, Floats result, unsigned lanes) {
    for (; lanes != 0; lanes &= lanes - 1) result[__builtin_ctz(lanes)] = expf(x[__builtin_ctz(lanes)]);
    return result;
}

HIDDEN Floats _ZGVdN8v_expf(Floats x) {
    constexpr double eighth = __builtin_log(2.0) / 8;
    constexpr float eighth_high = eighth, eighth_low = eighth - eighth_high;
    // Adding this leaves a number's nearest integer in the low bits.
    constexpr float rounder = 0x1.8p23f;
    constexpr float doubt = 0x1.8p-32f;
#define POWERS(part) {part(0), part(1), part(2), part(3), part(4), part(5), part(6), part(7)}
#define HIGH(number) float(__builtin_exp2(number / 8.0))
#define LOW(number) float(__builtin_exp2(number / 8.0) - HIGH(number))
    constexpr Floats highs = POWERS(HIGH), lows = POWERS(LOW);

    // x is so many eighths of log 2, and a rest. The first subtraction is exact.
    const Floats rounded = fused(x, all(1 / eighth), all(rounder)), count = rounded - rounder;
    const Floats coarse = fused(count, all(-eighth_high), x);
    const Floats rest = fused(count, all(-eighth_low), coarse);
    const Floats rest_low = fused(count, all(-eighth_low), coarse - rest);
    const Floats high = __builtin_shuffle(highs, Integers(rounded));
    const Floats low = __builtin_shuffle(lows, Integers(rounded));

    // The series of exp(rest) after its first two terms.
    Floats series = fused(rest, all(1 / 120.0), all(1 / 24.0));
    series = fused(rest, fused(rest, series, all(1 / 6.0)), all(0.5));
    series = fused(rest * rest, series, rest_low);
    const Floats head = fused(high, rest, high);
    const Floats tail = fused(high, series, fused(high, rest, high - head) + fused(low, rest, low));

    const Floats above = fused(head, all(doubt), tail) + head;
    const Floats below = fused(head, all(-doubt), tail) + head;
    const Integers is_zero = x < -104.0f;
    const Integers is_normal = Floats(Integers(x) & 0x7fffffff) < 87.0f;
    const Floats result = Floats(Integers(Bits(above) + (Bits(rounded) >> 3 << 23)) & ~is_zero);
    const unsigned sure = __builtin_ia32_movmskps256(Floats((above == below & is_normal) | is_zero));
    return sure == 0xff ? result : ask_library(x, result, sure ^ 0xff);
}

HIDDEN Floats _ZGVcN8v_expf(Floats x) { return _ZGVdN8v_expf(x); }

HIDDEN Floats4 _ZGVbN4v_expf(Floats4 x) {
    const Floats result = _ZGVdN8v_expf(Floats{x[0], x[1], x[2], x[3]});
    return Floats4{result[0], result[1], result[2], result[3]};
}

HIDDEN __attribute__((target("avx512f"))) Floats16 _ZGVeN16v_expf(Floats16 x) {
    union {
        Floats16 whole;
        Floats halves[2];
    } lanes = {x};
    for (Floats& half : lanes.halves) half = _ZGVdN8v_expf(half);
    return lanes.whole;
}

// What the two 16-bit floats share. The headers in narrow/ are read once for each of them, after
// fp16.h or bf16.h has defined these macros:
//
//   ANYGPU_ONE, ANYGPU_TWO      the types of one number and of a pair
//   ANYGPU_ONE_RAW, _TWO_RAW    the types that hold only their bits
//   ANYGPU_FORMAT               `Binary16` or `Brain16`
//   ANYGPU_NAME(start, end)     a name with `half` or `bfloat16` in the middle
//   ANYGPU_PICK(half, brain)    whichever of the two is for this format
//   ANYGPU_FIRM                 begins a function that is no template, so that it has an address
//   ANYGPU_IS_BUILT_IN          whether the compiler has the types already
//   ANYGPU_HAS_CONVERSIONS, ANYGPU_HAS_OPERATORS, ANYGPU_HAS_PAIR_OPERATORS
//
// The other functions are templates, so that a compiler's or a source's own definition wins.
#ifndef ANYGPU_NARROW_FLOAT_H
#define ANYGPU_NARROW_FLOAT_H
#include <anygpu_rounding.h>

// Makes the `result` of some PTX the function's own, on NVIDIA's architectures from `since` on.
// Everywhere else the statement after it runs.
#ifdef ANYGPU_CUDA
#define ANYGPU_HAS_PTX(since) (__CUDA_ARCH__ >= (since))
#define ANYGPU_RETURN_PTX(since, Result, ...)     \
    if constexpr (ANYGPU_HAS_PTX(since)) {        \
        gpu::narrow::Bits<Result> result;         \
        asm(__VA_ARGS__);                         \
        return gpu::narrow::cast<Result>(result); \
    } else
#else
#define ANYGPU_HAS_PTX(since) false
#define ANYGPU_RETURN_PTX(since, Result, ...)
#endif

// The same for one instruction on the first `count` of the parameters `a`, `b` and `c`.
#define ANYGPU_ONE_BY_PTX(since, instruction, count)                                \
    ANYGPU_RETURN_PTX(since, ANYGPU_ONE,                                            \
                      instruction "." ANYGPU_PTX_TYPE ANYGPU_OPERANDS_##count("h"))
#define ANYGPU_TWO_BY_PTX(since, instruction, count)                                     \
    ANYGPU_RETURN_PTX(since, ANYGPU_TWO,                                                 \
                      instruction "." ANYGPU_PTX_TYPE "x2" ANYGPU_OPERANDS_##count("r"))
#define ANYGPU_PTX_TYPE ANYGPU_PICK("f16", "bf16")
#define ANYGPU_INPUT(kind, value) kind(gpu::narrow::bits(value))
#define ANYGPU_OPERANDS_1(kind) " %0, %1;" : "=" kind(result) : ANYGPU_INPUT(kind, a)
#define ANYGPU_OPERANDS_2(kind)                                                      \
    " %0, %1, %2;" : "=" kind(result) : ANYGPU_INPUT(kind, a), ANYGPU_INPUT(kind, b)
#define ANYGPU_OPERANDS_3(kind)                                                           \
    " %0, %1, %2, %3;" : "=" kind(result) : ANYGPU_INPUT(kind, a), ANYGPU_INPUT(kind, b), \
        ANYGPU_INPUT(kind, c)

// These work where a source has switched the types' own conversions off.
#define ANYGPU_WIDE(one) ANYGPU_NAME(__, 2float)(one)
#define ANYGPU_NARROW(value) ANYGPU_NAME(__float2, )(value)
// A number, or a pair of two alike, from the code of one.
#define ANYGPU_CODED(Type, code) gpu::narrow::cast<Type>(0x10001u * (code))

namespace gpu {
namespace narrow {

using Binary16 = Layout<5, 10>;
using Brain16 = Layout<8, 7>;

// Only a built-in number or a plain enum has these. An operator that can be overloaded would not do
// as the test, since the search for it could come back here.
template <class Number>
using IfNumber =
    decltype(true ? detail::If<!__is_class(Number) && !__is_union(Number), Number>() : 1.0f);
template <class Number>
using IfInteger = decltype(detail::If<!__is_class(Number) && !__is_enum(Number), Number>() % 2);

template <class Format, Round mode> ANYGPU_INLINE unsigned short encode(float value) {
#if defined(ANYGPU_HIP) && defined(__clang__)
    if (Format::bias == Binary16::bias && mode == Round::nearest) return bits(_Float16(value));
#endif
    const bool is_negative = bits(value) & Binary32::sign;
    const bool may_be_infinite = mode == Round::nearest || rounds_outwards<mode>(is_negative) ||
                                 (bits(value) & ~Binary32::sign) == Binary32::infinity;
    const unsigned limit = may_be_infinite ? Format::infinity : Format::largest;
    const unsigned size = rounded_size<Format, mode>(value);
    // With a float's own exponents, nothing rounds beyond the limit.
    const bool overflows = Format::bias != Binary32::bias && size > limit;
    return value != value ? Format::nan
                          : (is_negative ? Format::sign : 0) | (overflows ? limit : size);
}

template <class Format> ANYGPU_INLINE float decode(unsigned short code) {
    if constexpr (Format::bias == Binary32::bias) {
        return cast<float>(unsigned(code) << 16);
    } else {
#if defined(ANYGPU_HIP) && defined(__clang__)
        return cast<_Float16>(code);
#else
        constexpr int extra_digits = Binary32::fraction_bits - Format::fraction_bits;
        const unsigned size = code & ~Format::sign;
        const unsigned wide = size > Format::largest ? size << extra_digits | Binary32::infinity
                                                     : bits(finite_size<Format>(size));
        return cast<float>(wide | (code & Format::sign) << 16);
#endif
    }
}

// `a * b + c` for narrow floats, as a float that rounds to `Format` as the exact result would.
template <class Format> ANYGPU_INLINE float fused(float a, float b, float c) {
#if defined(ANYGPU_HIP) && defined(__clang__)
    if (Format::bias == Binary16::bias) return __builtin_fmaf16(a, b, c);
#endif
    const double product = double(a) * b, sum = product + c;
    const double error = error_of_sum<double>(product, c, sum);
    // A sum that is not exact has no use for its last digits, so one of them can say on which side.
    const long long nudge = (error < 0) == (sum < 0) ? 1 : -1;
    return sticky(::fabs(error) > 0 && bits(sum) % 2 == 0 ? cast<double>(bits(sum) + nudge) : sum);
}

// A NaN loses to a number, and the negative zero is the smaller one.
template <bool wants_larger> ANYGPU_INLINE float extreme(float a, float b) {
#ifdef ANYGPU_CUDA
    return wants_larger ? ::fmaxf(a, b) : ::fminf(a, b);
#else
    if (a == b) return cast<float>(wants_larger ? bits(a) & bits(b) : bits(a) | bits(b));
    return b != b || (wants_larger ? a > b : a < b) ? a : b;
#endif
}

// Replaces an item of 2 or 4 bytes by `change` of it, in one step, and gives the old one.
template <class Item, class Change> ANYGPU_INLINE Item update(Item* address, Change change) {
#ifdef ANYGPU_HOST
    return anygpu_host::update(address, change);
#else
    const unsigned offset = uintptr_t(address) % sizeof(unsigned);
    unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset);
    const unsigned shift = 8 * offset, field = ~0u >> (32 - 8 * sizeof(Item)) << shift;
    for (unsigned seen = *word;;) {
        const unsigned expected = seen;
        const Item old = cast<Item>(seen >> shift);
        seen = atomicCAS(word, expected, (expected & ~field) | unsigned(bits(change(old))) << shift);
        if (seen == expected) return old;
    }
#endif
}

}  // namespace narrow
}  // namespace gpu

#endif

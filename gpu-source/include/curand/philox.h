// Philox4x32-10 and the ways from its bits to floats, which cuRAND's header and `gpu::Philox` share.
#ifndef ANYGPU_CURAND_PHILOX_H
#define ANYGPU_CURAND_PHILOX_H

namespace gpu {
namespace generators {

using Wide = unsigned long long;

// NVRTC would otherwise multiply all 64 bits, which makes Philox a third slower.
ANYGPU_WEAK Wide whole_product(unsigned left, unsigned right) {
#ifdef ANYGPU_CUDA
    Wide product;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(left), "r"(right));
    return product;
#else
    return Wide(left) * right;
#endif
}

ANYGPU_WEAK uint4 philox(uint4 block, uint2 key) {
    constexpr unsigned multipliers[] = {0xd2511f53, 0xcd9e8d57},
                       key_steps[] = {0x9e3779b9, 0xbb67ae85};
#pragma unroll
    for (unsigned round = 0; round < 10; ++round) {
        const Wide left = whole_product(block.z, multipliers[1]);
        const Wide right = whole_product(block.x, multipliers[0]);
        block = make_uint4(
            unsigned(left >> 32) ^ block.y ^ (key.x + round * key_steps[0]), unsigned(left),
            unsigned(right >> 32) ^ block.w ^ (key.y + round * key_steps[1]), unsigned(right));
    }
    return block;
}

constexpr float full_turn = 6.2831855f;

// Numbers above 0 and up to 1.
ANYGPU_WEAK float unit_float(unsigned word) { return word * 0x1p-32f + 0x1p-33f; }
ANYGPU_WEAK double unit_double(Wide bits53) { return bits53 * 0x1p-53 + 0x1p-54; }

ANYGPU_WEAK float2 from_polar(float radius, float angle) {
    float sine, cosine;
#ifdef ANYGPU_CUDA
    __sincosf(angle, &sine, &cosine);
#else
    sincosf(angle, &sine, &cosine);
#endif
    return make_float2(sine * radius, cosine * radius);
}

// The transform of Box and Muller. An angle in double precision is a fraction of a turn.
ANYGPU_WEAK float2 on_circle(float unit, float angle) {
    return from_polar(sqrtf(-2 * logf(unit)), angle);
}
ANYGPU_WEAK double2 on_circle(double unit, double turns) {
    const double radius = sqrt(-2 * log(unit));
    double sine, cosine;
    sincospi(2 * turns, &sine, &cosine);
    return make_double2(sine * radius, cosine * radius);
}

}  // namespace generators
}  // namespace gpu

#endif

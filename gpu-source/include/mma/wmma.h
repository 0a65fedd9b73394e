// <mma.h>. A fragment belongs to 32 lanes on every target, so each half of a wider warp has its
// own.
#ifndef ANYGPU_MMA_WMMA_H
#define ANYGPU_MMA_WMMA_H
#include <anygpu/mma/fragments.h>

namespace nvcuda {
namespace wmma {

using namespace gpu::mma::of_both_vendors;

namespace precision {
using gpu::mma::tf32;
}

template <class Use, int m, int n, int k, class T, class Layout = void>
struct fragment : gpu::mma::Fragment<Use, m, n, k, T, Layout, 32> {};

// Rounds to ten bits of fraction, and away from zero on a tie.
ANYGPU_WEAK float __float_to_tf32(float value) {
#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 800
    unsigned bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return __uint_as_float(bits);
#else
    constexpr unsigned dropped = 0x1fff;
    return __uint_as_float((__float_as_uint(value) + (isfinite(value) ? dropped / 2 + 1 : 0)) &
                           ~dropped);
#endif
}

}  // namespace wmma
}  // namespace nvcuda

#endif

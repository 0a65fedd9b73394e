// rocWMMA. A fragment belongs to a whole warp, of either width.
#ifndef ANYGPU_MMA_ROCWMMA_H
#define ANYGPU_MMA_ROCWMMA_H
#include <anygpu/mma/fragments.h>

namespace rocwmma {

using namespace gpu::mma::of_both_vendors;

using ::int32_t, ::int8_t, ::uint32_t, ::uint8_t;
using bfloat16_t = __nv_bfloat16;
using float16_t = __half;
using float32_t = float;
using float64_t = double;
using hfloat16_t = __half;

template <class Use, int m, int n, int k, class T, class Layout = void>
struct fragment : gpu::mma::Fragment<Use, m, n, k, T, Layout, gpu::warp_size> {};

struct Constants {
    static constexpr uint32_t AMDGCN_WAVE_SIZE = gpu::warp_size;
};

ANYGPU_WEAK void synchronize_workgroup() { __syncthreads(); }

}  // namespace rocwmma

#endif

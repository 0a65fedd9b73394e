// Runs the hooks for AMD's lanes as `as_cuda` sets them up, with the CPU's warp of 64 standing in
// for the wave. HIP's calls without a mask mean the same there. It runs as one block of 128 threads.
// check: skip it is for the CPU alone
#include "expect.h"

static_assert(gpu::warp_size == 64);
#undef ANYGPU_WARP_SIZE
#define ANYGPU_WARP_SIZE 32
#define __builtin_amdgcn_read_exec __activemask

namespace amd {
namespace gpu {
constexpr int warp_size = 32;
namespace detail {
using ::gpu::detail::Lanes, ::gpu::detail::Reduction, ::gpu::detail::Shuffle;
constexpr Lanes whole_warp = 0xffffffff;
}  // namespace detail
}  // namespace gpu

#include "../../../gpu-hip/src/hiprtc/lanes.h"

template <gpu::detail::Shuffle mode, class Party, class T>
ANYGPU_INLINE T gpu::detail::shuffle(Party lanes, T value, int operand, int width) {
    return shuffle_word<mode>(lanes, value, operand, width);
}
}  // namespace amd

__global__ void halves(int* failed) {
    using namespace amd::gpu::detail;
    const int rank = threadIdx.x, lane = rank % 32, warp = rank / 32;
    EXPECT(vote(whole_warp, lane == warp) == 1u << warp);
    EXPECT(vote(0xff, true) == 0xff && active_lanes(0) == whole_warp);
    EXPECT(shuffle<Shuffle::index>(whole_warp, rank, 3, 32) == rank - lane + 3);
    EXPECT(shuffle<Shuffle::up>(whole_warp, rank, 1, 32) == rank - (lane > 0));
    EXPECT(shuffle<Shuffle::down>(whole_warp, rank, 1, 32) == rank + (lane < 31));
    EXPECT(match(whole_warp, lane / 8) == 0xffu << lane / 8 * 8);
    EXPECT(reduce<Reduction::min_>(whole_warp, rank) == rank - lane);
    if (lane <= warp) EXPECT(active_lanes(0) == (2u << warp) - 1);
}

// What a source for nvcc takes for granted. Each kernel runs as one block of 128 threads.
// check: --as-cuda
#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include "expect.h"

#if __CUDA_ARCH__ < 530 || CUDART_VERSION != 12040 || CUDA_VERSION != CUDART_VERSION
#error "the source would take its path for old GPUs or other toolkits"
#endif
#if !defined(__CUDACC__) || !defined(__NVCC__) || __CUDACC_VER_MAJOR__ != 12
#error "the source would take its path for another compiler"
#endif
#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) || defined(__AMDGCN_WAVEFRONT_SIZE)
#error "the source would take its path for HIP"
#endif

namespace cg = cooperative_groups;

constexpr unsigned full = 0xffffffff;
static_assert(sizeof(__ballot_sync(full, 1)) == 4 && sizeof(__activemask()) == 4);
static_assert(sizeof(__ballot(1)) == 4 && gpu::warp_size == 32);

__global__ void shuffles(int* failed) {
    const int rank = threadIdx.x, lane = rank % 32;
    EXPECT(warpSize == 32 && __lane_id() == lane && gpu::lane() == lane);
    EXPECT(__shfl_sync(full, rank, 0) == rank - lane);
    EXPECT(__shfl_sync(full, rank, 33) == rank - lane + 1);
    EXPECT(__shfl_up_sync(full, rank, 1) == rank - (lane > 0));
    EXPECT(__shfl_down_sync(full, rank + 0.5, 1) == rank + (lane < 31) + 0.5);
    EXPECT(__shfl_xor_sync(full, rank, 35) == (rank ^ 3));
    EXPECT(__shfl_down_sync(full, rank, 33) == rank + (lane < 31));
    EXPECT(__shfl(rank, 2) == rank - lane + 2);
}

__global__ void votes(int* failed) {
    const int rank = threadIdx.x, lane = rank % 32, warp = rank / 32;
    EXPECT(__ballot_sync(full, lane == warp) == 1u << warp);
    EXPECT(__any_sync(full, rank == 40) == (warp == 1));
    EXPECT(__all_sync(full, rank != 40) == (warp != 1));
    EXPECT(__popc(__ballot_sync(full, 0)) - 1 < 0);
#if __CUDA_ARCH__ >= 800
    EXPECT(__match_any_sync(full, lane / 8) == 0xffu << lane / 8 * 8);
    EXPECT(__reduce_max_sync(full, rank) == warp * 32 + 31);
#endif
    // The full mask must not wait for the neighbouring warp.
    if (warp % 2) EXPECT(__ballot_sync(full, 1) == full);
    const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    EXPECT(tile.ballot(lane == warp) == 1u << warp && tile.meta_group_rank() == warp);
}

// HIP has each of these built in, with another meaning.
__device__ float3 operator*(float3 a, float3 b) { return {a.x * b.x + a.y * b.y + a.z * b.z}; }
__device__ void operator+=(float2& sum, float2 next) { sum.x += next.y; }
__device__ unsigned __lanemask_lt() { return (1u << threadIdx.x % 32) - 1; }
struct uchar { unsigned char value; };
enum { MASK1 = 1 };
union Words { float4 vector; int words[4]; };
struct Colour : uchar4 {};
template <int a, int b> constexpr int product = a * b;

__global__ void __launch_bounds__(product<64, 2>, 1) types(int* failed) {
    cudaGridDependencySynchronize();
    const float3 half_given = {1, 2};
    EXPECT((half_given * make_float3(3, 4, 5)).x == 11);
    float2 sum{threadIdx.x, 0};
    sum += make_float2(0, MASK1);
    EXPECT(sum.x == threadIdx.x + 1);
    EXPECT(__popc(__lanemask_lt()) == threadIdx.x % 32);

    register typeof(*failed) copy = 0;
    EXPECT(&copy != failed);

    __asm__ __volatile__("" ::: "memory");
    __shared__ char odd;
    static __shared__ alignas(alignof(float4)) char aligned[3];
    extern __shared__ alignas(16) char rest[];
    EXPECT(size_t(aligned) % 16 == 0 && size_t(rest) % 16 == 0 && aligned != &odd);

    const uint3 place = threadIdx, extent = blockDim;
    const dim3 block = blockDim, same = extent;
    EXPECT(place.x == threadIdx.x && block.x == 128 && same.y == 1);
    const auto [x, y, z] = place;
    EXPECT(x == place.x && y + z == 0);
    static_assert(sizeof(float3) == 12 && alignof(double2) == 16 && sizeof(Words) == 16);
    cudaTriggerProgrammaticLaunchCompletion();
}

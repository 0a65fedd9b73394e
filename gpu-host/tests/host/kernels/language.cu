// Each kernel checks one part of the language, in blocks of 128 threads.
// check: skip it is for the CPU back end alone
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <hip/hip_runtime.h>

constexpr unsigned full = 0xffffffff;

__global__ void every_thread_runs_once(Test* test) {
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    CHECK(atomicAdd(&test->words[block * THREADS + RANK], 1) == 0);
    CHECK(threadIdx.x < blockDim.x && blockIdx.y < gridDim.y && blockIdx.z < gridDim.z);
}

__global__ void barriers_order_shared_memory(Test* test) {
    __shared__ int tile[128];
    static __shared__ int total;
    tile[RANK] = RANK;
    for (int step = 64; step > 0; step /= 2) {
        __syncthreads();
        if (RANK < step) tile[RANK] += tile[RANK + step];
    }
    if (RANK == 0) total = tile[0];
    __syncthreads();
    CHECK(total == 127 * 64);
    CHECK(__syncthreads_count(RANK % 4 == 0) == 32);
    CHECK(__syncthreads_or(RANK == 77) && !__syncthreads_or(0));
    CHECK(__syncthreads_and(1) && !__syncthreads_and(RANK != 77));
}

__global__ void threads_that_returned_count_as_arrived(Test* test) {
    __shared__ int tile[128];
    if (RANK < 5 || RANK >= 100) return;
    tile[RANK] = RANK;
    __syncthreads();
    CHECK(tile[104 - RANK] == 104 - RANK);
}

extern __shared__ int everywhere[];
#define DYNAMIC(type, name) extern __shared__ __align__(16) type name[]

template <class T> __device__ __forceinline__ T* dynamic() {
    DYNAMIC(T, memory);
    return memory;
}

__global__ void dynamic_shared_arrays_alias(Test* test) {
    extern __shared__ int rows[][4], flat[];
    dynamic<int>()[RANK] = RANK;
    __syncthreads();
    CHECK(rows[3][1] == 13 && flat[127 - RANK] == 127 - RANK && everywhere[9] == 9);
    CHECK((void*)dynamic<double>() == flat && uintptr_t(flat) % 16 == 0);
}

__global__ void shuffles(Test* test) {
    CHECK(__shfl_sync(full, RANK, 3) == RANK - LANE + 3);
    CHECK(__shfl_sync(full, LANE, 9, 8) == LANE / 8 * 8 + 1);
    CHECK(__shfl_up_sync(full, LANE, 2) == (LANE < 2 ? LANE : LANE - 2));
    CHECK(__shfl_down_sync(full, LANE, 3, 16) == (LANE % 16 < 13 ? LANE + 3 : LANE));
    CHECK(__shfl_xor_sync(full, LANE + 0.5, 1) == (LANE ^ 1) + 0.5);
    CHECK(gpu::shfl_xor(1ll << 40 | LANE, warpSize / 2) == (1ll << 40 | (LANE ^ warpSize / 2)));
    CHECK(gpu::warp_size == warpSize);
}

__global__ void votes(Test* test) {
    CHECK(__popcll(gpu::ballot(LANE % 2)) == warpSize / 2);
    CHECK(__ballot_sync(full, LANE == warpSize - 1) == 1ull << (warpSize - 1));
    CHECK(__any_sync(full, LANE == 5) && !__any_sync(full, 0));
    CHECK(__all_sync(full, 1) && !__all_sync(full, LANE != 5));
    CHECK(__match_any_sync(full, LANE / 4) == 0xfull << LANE / 4 * 4);
    int same;
    CHECK(__match_all_sync(full, 1.5f, &same) && same);
    CHECK(!__match_all_sync(full, LANE, &same) && !same);
    CHECK(__reduce_add_sync(full, LANE) == warpSize * (warpSize - 1) / 2);
    CHECK(__reduce_min_sync(full, 3 - LANE) == 4 - warpSize);
}

__global__ void divergent_lanes_meet_by_their_masks(Test* test) {
    const auto odd = __ballot_sync(full, LANE % 2);
    if (LANE % 2) {
        CHECK(__activemask() == odd);
        CHECK(__shfl_sync(odd, LANE, 1) == 1);
        CHECK(__shfl_sync(odd, -LANE, 3) == -3);
    } else {
        CHECK(__shfl_sync(~odd, LANE, 2) == 2);
    }
    CHECK(__popcll(__ballot_sync(full, 1)) == warpSize);
    if (LANE % 32 < 4) CHECK(__reduce_or_sync(0xfu, 1 << LANE % 32) == 0xf);
}

__global__ void a_lane_outside_the_mask_gives_zero(Test* test) {
    if (LANE >= 8) return;
    int sum = 1;
    for (int distance = 16; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(0xffu, sum, distance);
    }
    CHECK(sum == 8 - LANE);
}

__global__ void syncwarp_orders_shared_memory(Test* test) {
    __shared__ int tile[128];
    tile[RANK] = RANK;
    __syncwarp();
    CHECK(tile[RANK ^ 1] == (RANK ^ 1));
}

__global__ void atomics(Test* test) {
    __shared__ struct {
        unsigned up, down, bits;
        int low, high;
        float single;
        double wide;
        unsigned long long count;
    } all;
    if (RANK == 0) all = {};
    __syncthreads();
    atomicInc(&all.up, 9);
    atomicDec(&all.down, 9);
    atomicOr_block(&all.bits, 1u << RANK % 8);
    atomicMin(&all.low, -RANK);
    atomicMax_system(&all.high, RANK);
    atomicAdd(&all.single, 0.5f);
    atomicAdd(&all.wide, 0.25);
    atomicAdd(&all.count, 1ull << 32);
    __syncthreads();
    CHECK(all.up == 8 && all.down == 2 && all.bits == 255 && all.low == -127 && all.high == 127);
    CHECK(all.single == 64 && all.wide == 32 && all.count == 128ull << 32);
}

__global__ void a_thread_may_spin_on_a_later_one(Test* test) {
    __shared__ int turn;
    if (RANK == 0) turn = THREADS - 1;
    __syncthreads();
    while (atomicCAS(&turn, RANK, RANK - 1) != RANK) {}
    __syncthreads();
    CHECK(turn == -1);
}

__global__ void blocks_may_spin_on_earlier_tickets(Test* test) {
    __shared__ int ticket;
    int* sums = test->words + 1;
    if (RANK == 0) ticket = atomicAdd(&test->words[0], 1);
    __syncthreads();
    if (RANK >= warpSize) return;
    int before = 0;
    while (ticket > 0 && __any_sync(full, before == 0)) {
        before = __atomic_load_n(&sums[ticket - 1], __ATOMIC_ACQUIRE);
    }
    CHECK(before == ticket);
    if (RANK == 0) atomicExch(&sums[ticket], before + 1);
}

__global__ void vectors_have_cudas_layout(Test* test) {
    CHECK(alignof(float4) == 16 && alignof(float2) == 8 && alignof(float3) == 4);
    CHECK(alignof(double4) == 16 && alignof(uchar4) == 4 && sizeof(short3) == 6);
    const dim3 size = blockDim;
    CHECK(make_int3(1, 2, 3).z == 3 && size.x * size.y * size.z == 128 && dim3(2).y == 1);
}

__device__ __noinline__ bool near(double found, double wanted) { return fabs(found - wanted) < 1e-6; }

__global__ void math_and_intrinsics(Test* test) {
    const int one = 1 + test->words[0];
    CHECK(sizeof(sqrt(1.0f)) == 4 && sizeof(sqrt(1)) == 8 && abs(-0.5f * one) == 0.5f);
    CHECK(rsqrtf(4 * one) == 0.5f && __fdividef(one, 4) == 0.25f && __saturatef(2 * one) == 1);
    CHECK(sinpi(1.0 * one) == 0 && cospif(one) == -1 && near(sinpi(one / 6.0), 0.5));
    CHECK(near(erfinv(erf(0.3 * one)), 0.3) && near(normcdfinv(0.975 * one), 1.959964));
    CHECK(min(-one, 2u) == 2 && max(NAN, 1.0f * one) == 1 && min(2.5, 1.0f * one) == 1);
    CHECK(__popc(7 * one) == 3 && __clz(one) == 31 && __clz(one - 1) == 32 && __ffs(8 * one) == 4);
    CHECK(__brev(one) == 1u << 31 && __umulhi(1u << 31, 6 * one) == 3 && __mul24(-3, one) == -3);
    CHECK(__byte_perm(0x33221100, 0x77665544, 0x7531 * one) == 0x77553311);
    CHECK(__funnelshift_l(0x80000000, one, 33) == 3 && __float_as_int(one) == 0x3f800000);
    CHECK(__float2int_rn(2.5f * one) == 2 && __float2int_rd(-0.5f * one) == -1);
    CHECK(__float2int_rz(1e20f * one) == 0x7fffffff && __float2uint_rn(-1.0f * one) == 0);
    // A fused multiply-add would keep the product's last bit.
    const float wide = 4097.0f * one;
    CHECK(wide * wide - 16785408.0f == 0 && fmaf(wide, wide, -16785408.0f) == 1);
}

__global__ void writers_may_agree(Test* test) {
    __shared__ int found;
    found = 0;
    __syncthreads();
    if (RANK % 3 == 0) found = 1;
    __syncthreads();
    CHECK(found == 1);
}

__global__ void a_lock_may_guard_shared_memory(Test* test) {
    __shared__ int lock, count;
    if (RANK == 0) lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1) != 0) {}
    count += 1;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    CHECK(count == 128);
}

// What hipRTC has built in and NVRTC lacks. The stand-in puts this before each source.
//
// AMD's warp calls take no mask, as a wavefront runs in lockstep; NVIDIA's need one. So these
// macros use the parameter `named_lanes` of HIP's hooks, and anywhere else the active lanes.
struct StandInActiveLanes {
    __device__ explicit operator unsigned() const { return __activemask(); }
};
static __device__ const StandInActiveLanes named_lanes{};

#define __shfl(...) __shfl_sync(unsigned(named_lanes), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(unsigned(named_lanes), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(unsigned(named_lanes), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(unsigned(named_lanes), __VA_ARGS__)
#define __ballot(predicate) __ballot_sync(unsigned(named_lanes), predicate)
#define __any(predicate) __any_sync(unsigned(named_lanes), predicate)
#define __all(predicate) __all_sync(unsigned(named_lanes), predicate)
#define __builtin_amdgcn_wave_barrier() __syncwarp(unsigned(named_lanes))
#define __builtin_amdgcn_fence(order, scope) __threadfence_block()
#define __builtin_amdgcn_read_exec() __activemask()
#define __builtin_memcpy memcpy

__device__ inline void __builtin_amdgcn_s_sleep(int periods) { __nanosleep(32 * periods); }

[[noreturn]] __device__ inline void stand_in_trap() {
    __trap();
    __builtin_unreachable();
}
#define __builtin_trap stand_in_trap

// Relaxed atomics across the device, which is what NVIDIA's volatile accesses are.
#define __hip_atomic_load(address, order, scope) stand_in_load(address)
#define __hip_atomic_store(address, value, order, scope) stand_in_store(address, value)

template <class T>
__device__ T stand_in_load(const T* address) {
    return *static_cast<const volatile T*>(address);
}

template <class T>
__device__ void stand_in_store(T* address, T value) {
    *static_cast<volatile T*>(address) = value;
}

__device__ inline unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

// Like gfx942, the stand-in has no texture units.
#define __HIP_NO_IMAGE_SUPPORT 1
enum hipSurfaceBoundaryMode { hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp };

// NVRTC has neither hipRTC's half and complex types, nor Clang's pragmas.
#define ANYGPU_WITHOUT_HIP_NUMBERS 1
#pragma nv_diag_suppress 161

template <class First, class Second> constexpr bool stand_in_is_same = false;
template <class T> constexpr bool stand_in_is_same<T, T> = true;
#define __is_same(...) stand_in_is_same<__VA_ARGS__>

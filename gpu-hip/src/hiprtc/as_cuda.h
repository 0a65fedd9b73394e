// CUDA's meaning for the names that as_cuda.rs has taken from hipRTC, whose own end in `_of_hip`.

// common_names.h gives the warp operations that take no mask.
#undef ANYGPU_HAS_CALLS_WITHOUT_MASKS

// nvcc only warns of these.
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wreserved-user-defined-literal"

namespace gpu {
namespace detail {

// HIP's built-in variables have properties for members, and convert to neither of CUDA's types.
template <class OfHip> struct Coordinates : OfHip {
    __device__ operator uint3() const { return {this->x, this->y, this->z}; }
    __device__ operator dim3() const { return {this->x, this->y, this->z}; }
};

constexpr unsigned most_threads(unsigned threads, unsigned = 0, unsigned = 0) { return threads; }

}  // namespace detail
}  // namespace gpu

#define ANYGPU_COORDINATES(name) \
    static constexpr __device__ gpu::detail::Coordinates<decltype(name##_of_hip)> name{};
ANYGPU_COORDINATES(threadIdx)
ANYGPU_COORDINATES(blockIdx)
ANYGPU_COORDINATES(blockDim)
ANYGPU_COORDINATES(gridDim)

constexpr int warpSize = gpu::warp_size;
ANYGPU_WEAK unsigned __lane_id() { return __lane_id_of_hip() % warpSize; }

// HIP's are unsigned, so that `__popc(x) - 1 < 0` never holds.
ANYGPU_WEAK int __popc(unsigned bits) { return __builtin_popcount(bits); }
ANYGPU_WEAK int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }

// CUDA's second bound counts blocks where HIP's counts waves, and HIP has no third.
#undef __launch_bounds__
#define __launch_bounds__(...) \
    __attribute__((amdgpu_flat_work_group_size(1, ::gpu::detail::most_threads(__VA_ARGS__))))

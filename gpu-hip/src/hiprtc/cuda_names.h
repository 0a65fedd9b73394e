
// What CUDA has and HIP lacks. The names are macros, because newer versions of HIP declare some of
// them, but only for 64-bit masks.
namespace gpu {
namespace cuda_names {

using detail::Lanes;
using detail::Shuffle;

// A set of lanes as a kernel sees it: 32 bits as in CUDA, unless the warp is wider.
template <int width>
struct MaskOf {
    using Type = unsigned;
};
template <>
struct MaskOf<64> {
    using Type = Lanes;
};
using Mask = MaskOf<warp_size>::Type;

// A full 32-bit mask is the whole warp. A partial one lies in the caller's own half of a wide warp.
template <class Bits>
__device__ __forceinline__ Lanes lanes_of(Bits mask) {
    if constexpr (sizeof(Bits) == sizeof(Lanes) || warp_size == 32) {
        return Lanes(mask) & detail::whole_warp;
    } else {
        return unsigned(mask) == ~0u ? detail::whole_warp
                                     : Lanes(unsigned(mask)) << (__lane_id() & 32);
    }
}

template <Shuffle mode, class Bits, class T>
__device__ __forceinline__ T shuffle(Bits mask, T value, int operand, int width = warp_size) {
    return detail::shuffle<mode>(lanes_of(mask), value, operand, width);
}

template <class Bits>
__device__ __forceinline__ Mask ballot(Bits mask, int predicate) {
    return Mask(detail::vote(lanes_of(mask), predicate));
}

template <class Bits>
__device__ __forceinline__ int any(Bits mask, int predicate) {
    return ballot(mask, predicate) != 0;
}

template <class Bits>
__device__ __forceinline__ int all(Bits mask, int predicate) {
    return ballot(mask, !predicate) == 0;
}

template <class Bits>
__device__ __forceinline__ int uniform(Bits mask, int predicate) {
    return any(mask, predicate) == all(mask, predicate);
}

template <class Bits = Lanes>
__device__ __forceinline__ void sync(Bits mask = detail::whole_warp) {
    detail::sync_lanes(lanes_of(mask));
}

__device__ __forceinline__ Mask active() { return Mask(detail::active_lanes()); }

// Calls `visit(lane, value)` with the value of each lane that takes part.
template <class Bits, class T, class Visitor>
__device__ __forceinline__ void visit_lanes(Bits mask, T value, Visitor visit) {
    for (Lanes left = ballot(mask, true); left != 0; left &= left - 1) {
        int lane = __ffsll(left) - 1;
        visit(lane, shuffle<Shuffle::index>(mask, value, lane));
    }
}

// The lanes whose value has the same bits as this one's.
template <class Bits, class T>
__device__ inline Mask match_any(Bits mask, T value) {
    static_assert(sizeof(T) <= sizeof(uint64_t), "only numbers can be matched");
    uint64_t bits = 0;
    detail::copy_bytes(&bits, &value, sizeof(T));
    Mask equal = 0;
    visit_lanes(mask, bits,
                [&](int lane, uint64_t other) { equal |= Mask(other == bits) << lane; });
    return equal;
}

template <class Bits, class T>
__device__ inline Mask match_all(Bits mask, T value, int* are_equal) {
    Mask present = ballot(mask, true);
    *are_equal = match_any(mask, value) == present;
    return *are_equal ? present : 0;
}

#define ANYGPU_REDUCTION(name, start, step)                               \
    template <class Bits, class T>                                        \
    __device__ inline T name(Bits mask, T value) {                        \
        T total = start;                                                  \
        visit_lanes(mask, value, [&](int, T other) { total = T(step); }); \
        return total;                                                     \
    }
ANYGPU_REDUCTION(reduce_add, 0, unsigned(total) + unsigned(other))
ANYGPU_REDUCTION(reduce_min, value, other < total ? other : total)
ANYGPU_REDUCTION(reduce_max, value, other > total ? other : total)
ANYGPU_REDUCTION(reduce_and, value, total& other)
ANYGPU_REDUCTION(reduce_or, value, total | other)
ANYGPU_REDUCTION(reduce_xor, 0, total ^ other)
#undef ANYGPU_REDUCTION

// The shortest sleep is 64 clocks, some 32 ns.
__device__ inline void sleep(unsigned nanoseconds) {
    constexpr unsigned step = 32, longest = 1000000;
    for (unsigned slept = 0; slept < nanoseconds && slept < longest; slept += step) {
        __builtin_amdgcn_s_sleep(1);
    }
}

// Loads and stores whose cache hints have no twin here. HIP's `__ldg` lacks some types.
template <class T>
struct Given {
    using Type = T;
};

template <class T>
__device__ __forceinline__ T load(const T* address) {
    return *address;
}

template <class T>
__device__ __forceinline__ void store(T* address, typename Given<T>::Type value) {
    *address = value;
}

}  // namespace cuda_names
}  // namespace gpu

#define __shfl_sync ::gpu::cuda_names::shuffle<::gpu::detail::Shuffle::index>
#define __shfl_up_sync ::gpu::cuda_names::shuffle<::gpu::detail::Shuffle::up>
#define __shfl_down_sync ::gpu::cuda_names::shuffle<::gpu::detail::Shuffle::down>
#define __shfl_xor_sync ::gpu::cuda_names::shuffle<::gpu::detail::Shuffle::butterfly>
#define __ballot_sync ::gpu::cuda_names::ballot
#define __any_sync ::gpu::cuda_names::any
#define __all_sync ::gpu::cuda_names::all
#define __uni_sync ::gpu::cuda_names::uniform
#define __match_any_sync ::gpu::cuda_names::match_any
#define __match_all_sync ::gpu::cuda_names::match_all
#define __reduce_add_sync ::gpu::cuda_names::reduce_add
#define __reduce_min_sync ::gpu::cuda_names::reduce_min
#define __reduce_max_sync ::gpu::cuda_names::reduce_max
#define __reduce_and_sync ::gpu::cuda_names::reduce_and
#define __reduce_or_sync ::gpu::cuda_names::reduce_or
#define __reduce_xor_sync ::gpu::cuda_names::reduce_xor
#define __activemask ::gpu::cuda_names::active
#define __syncwarp ::gpu::cuda_names::sync
#define __nanosleep ::gpu::cuda_names::sleep
#define __trap ::gpu::detail::trap
#define __ldg ::gpu::cuda_names::load
#define __ldca ::gpu::cuda_names::load
#define __ldcs ::gpu::cuda_names::load
#define __ldlu ::gpu::cuda_names::load
#define __stwb ::gpu::cuda_names::store
#define __stcs ::gpu::cuda_names::store

// Arguments lie in constant memory anyway.
#undef __grid_constant__
#define __grid_constant__

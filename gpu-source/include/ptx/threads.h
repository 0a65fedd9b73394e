// PTX's special registers, and its instructions on memory and across a warp.
#ifndef ANYGPU_PTX_THREADS_H
#define ANYGPU_PTX_THREADS_H
#include <anygpu_ptx_floats.h>
#include <anygpu_ptx_windows.h>

namespace anygpu_ptx {

// Special registers.

#define ANYGPU_PTX_AXES(name, variable) \
    ANYGPU_INLINE Bits name##_x_() { return variable.x; } \
    ANYGPU_INLINE Bits name##_y_() { return variable.y; } \
    ANYGPU_INLINE Bits name##_z_() { return variable.z; }
ANYGPU_PTX_AXES(tid, threadIdx)
ANYGPU_PTX_AXES(ntid, blockDim)
ANYGPU_PTX_AXES(ctaid, blockIdx)
ANYGPU_PTX_AXES(nctaid, gridDim)

constexpr bool has_32_lanes_ = gpu::warp_size == 32;

ANYGPU_INLINE unsigned place_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

ANYGPU_INLINE Bits warp_size_() { return gpu::warp_size; }
ANYGPU_INLINE Bits warpid_() { return place_in_block() / gpu::warp_size; }
ANYGPU_INLINE Bits laneid_() { return gpu::lane(); }
ANYGPU_INLINE Bits lanemask_eq_() { return Bits(1) << laneid_(); }
ANYGPU_INLINE Bits lanemask_lt_() { return lanemask_eq_() - 1; }
ANYGPU_INLINE Bits lanemask_le_() { return lanemask_eq_() | lanemask_lt_(); }
ANYGPU_INLINE Bits lanemask_gt_() { return ~lanemask_le_(); }
ANYGPU_INLINE Bits lanemask_ge_() { return ~lanemask_lt_(); }
ANYGPU_INLINE Bits clock_() { return clock64(); }
ANYGPU_INLINE Bits clock64_() { return clock64(); }

// Nanoseconds. AMD's steady clock ticks at 100 MHz on most of its GPUs.
#ifdef ANYGPU_HIP
ANYGPU_INLINE Bits globaltimer_() { return 10 * wall_clock64(); }
#else
ANYGPU_INLINE Bits globaltimer_() { return clock64(); }
#endif

// Memory. PTX may read any type's bytes as any other's, which in C++ only a copy may do.

template <class T> ANYGPU_INLINE T load_(Bits address) {
    T value;
    __builtin_memcpy(&value, __builtin_assume_aligned(as_<void*>(address), sizeof(T)), sizeof(T));
    return value;
}
template <class T> ANYGPU_INLINE void store_(Bits address, T value) {
    __builtin_memcpy(__builtin_assume_aligned(as_<void*>(address), sizeof(T)), &value, sizeof(T));
}

// An asynchronous copy is done at once. What it does not read, it fills with zeros.
ANYGPU_INLINE void copy_(Bits to, Bits from, unsigned size, unsigned read) {
    for (unsigned at = 0; at < size; at += 4) {
        unsigned word = 0;
        if (at + 4 <= read) {
            word = load_<unsigned>(from + at);
        } else {
            for (unsigned byte = at; byte < read; ++byte) {
                word |= unsigned(load_<unsigned char>(from + byte)) << 8 * (byte - at);
            }
        }
        store_(to + at, word);
    }
}

ANYGPU_INLINE void keep_order() { asm volatile("" ::: "memory"); }

#ifdef ANYGPU_HOST
ANYGPU_INLINE void let_others_run() { gpu::detail::before_poll(); }
#else
ANYGPU_INLINE void let_others_run() { keep_order(); }
#endif

#define ANYGPU_PTX_ACCESSES(manner, load_order, store_order) \
    template <class T> ANYGPU_INLINE T load_##manner(Bits address) { \
        let_others_run(); \
        return __atomic_load_n(as_<T*>(address), load_order); \
    } \
    template <class T> ANYGPU_INLINE void store_##manner(Bits address, T value) { \
        keep_order(); \
        __atomic_store_n(as_<T*>(address), value, store_order); \
        keep_order(); \
    }
ANYGPU_PTX_ACCESSES(relaxed_, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
ANYGPU_PTX_ACCESSES(ordered_, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE)

// A source may define `atomicAdd` by this very instruction, so these bind before the source does.
#define ANYGPU_PTX_ATOMIC(name, function) \
    template <class T, class... Values> \
    ANYGPU_INLINE T atomic_##name(Bits address, Values... values) { \
        return ::function(as_<T*>(address), values...); \
    }
ANYGPU_PTX_ATOMIC(add_, atomicAdd)
ANYGPU_PTX_ATOMIC(min_, atomicMin)
ANYGPU_PTX_ATOMIC(max_, atomicMax)
ANYGPU_PTX_ATOMIC(inc_, atomicInc)
ANYGPU_PTX_ATOMIC(dec_, atomicDec)
ANYGPU_PTX_ATOMIC(and_, atomicAnd)
ANYGPU_PTX_ATOMIC(or_, atomicOr)
ANYGPU_PTX_ATOMIC(xor_, atomicXor)
ANYGPU_PTX_ATOMIC(exch_, atomicExch)
ANYGPU_PTX_ATOMIC(cas_, atomicCAS)

// Shuffles. Each mode gives the lane to read, or -1 if that lies beyond the limit. The low byte of
// `bounds` has that limit, and the next one the bits that all the lanes of a segment share.

#define ANYGPU_PTX_SHUFFLE(mode, source, within) \
    ANYGPU_INLINE int lane_##mode(unsigned operand, unsigned bounds) { \
        const int own = gpu::lane(), by = operand % 32, segment = (bounds >> 8) % 32; \
        const int lane = source, limit = (own & segment) | (bounds % 32 & ~segment); \
        return lane within limit ? lane : -1; \
    }
ANYGPU_PTX_SHUFFLE(up_, own - by, >=)
ANYGPU_PTX_SHUFFLE(down_, own + by, <=)
ANYGPU_PTX_SHUFFLE(bfly_, own ^ by, <=)
ANYGPU_PTX_SHUFFLE(idx_, (own & segment) | (by & ~segment), <=)

template <class T> ANYGPU_INLINE T read_lane_(unsigned mask, T value, int lane) {
    return __shfl_sync(mask, value, lane < 0 ? int(gpu::lane()) : lane);
}

}  // namespace anygpu_ptx

#endif

// Moves a warp's part of a tile between global and shared memory. A tile that waits there costs no
// registers, so a multiprocessor can hold enough of them to hide the wait for earlier tiles.
#pragma once
#include "block.h"

namespace algo {

// Has the L2 cache fetch the tile that a block some way behind this one will load. That block then
// knows its total sooner, and keeps those behind it waiting less. The distance is measured in the
// array whose items have `leading_size` bytes.
template <unsigned tile_size, class T>
__device__ __forceinline__ void prefetch([[maybe_unused]] const T* items,
                                         [[maybe_unused]] size_t count,
                                         [[maybe_unused]] size_t leading_size = sizeof(T)) {
#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 900
    constexpr unsigned bytes = tile_size * sizeof(T) / 16 * 16;
    const size_t start = (size_t(blockIdx.x) * tile_size + prefetch_bytes / leading_size) * sizeof(T);
    if (prefetch_bytes > 0 && threadIdx.x == threads - 1 && start + bytes + 16 <= count * sizeof(T)) {
        const size_t address = (__cvta_generic_to_global(items) + start + 15) / 16 * 16;
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(address), "r"(bytes));
    }
#endif
}

__device__ __forceinline__ void start_copy(Bytes16* shared, const Bytes16* global) {
#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(unsigned(__cvta_generic_to_shared(shared))), "l"(global)
                 : "memory");
#else
    *shared = *global;
#endif
}

// Starts to load `count` items, of at most `part_size`.
template <unsigned part_size, class T>
__device__ __forceinline__ void start_load(T* shared, const T* global, unsigned count) {
    constexpr unsigned runs = part_size * sizeof(T) / 16;
    if (part_size * sizeof(T) % 16 == 0 && count == part_size && is_aligned(global)) {
#pragma unroll
        for (unsigned first = 0; first < runs; first += lanes) {
            const unsigned at = first + lane();
            if (runs % lanes != 0 && at >= runs) break;
            start_copy(reinterpret_cast<Bytes16*>(shared) + at,
                       reinterpret_cast<const Bytes16*>(global) + at);
        }
    } else {
#pragma unroll 8
        for (unsigned at = lane(); at < count; at += lanes) shared[at] = global[at];
    }
}

__device__ __forceinline__ void finish_loads() {
#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
    sync_warp();
}

// Stores `count` items, of at most `part_size`.
template <unsigned part_size, class T>
__device__ __forceinline__ void store(T* global, const T* shared, unsigned count) {
    constexpr unsigned runs = part_size * sizeof(T) / 16;
    if (part_size * sizeof(T) % (16 * lanes) == 0 && count == part_size && is_aligned(global)) {
#pragma unroll
        for (unsigned first = 0; first < runs; first += lanes) {
            const unsigned at = first + lane();
            reinterpret_cast<Bytes16*>(global)[at] = reinterpret_cast<const Bytes16*>(shared)[at];
        }
    } else {
#pragma unroll 4
        for (unsigned at = lane(); at < count; at += lanes) global[at] = shared[at];
    }
}

// Stores the `count` items that `item_at` gives, at any alignment.
template <class T, class ItemAt>
__device__ __forceinline__ void store_run(T* global, unsigned count, ItemAt item_at) {
    // Starting at a multiple of `lanes` items gives each store whole cache lines.
    const unsigned skipped = reinterpret_cast<uintptr_t>(global) / sizeof(T) % lanes;
    if (lane() >= skipped && lane() - skipped < count) {
        global[lane() - skipped] = item_at(lane() - skipped);
    }
#pragma unroll 4
    for (unsigned at = lanes + lane() - skipped; at < count; at += lanes) global[at] = item_at(at);
}

}  // namespace algo

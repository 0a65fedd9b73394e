// Reads an array whose order does not matter, such as one that is only counted.
#pragma once
#include "block.h"

namespace algo {

// Calls `visit(item, place)` for each item, in some thread of the grid's row of blocks. Neighbouring
// items mostly differ in their `place`, which is below the size of a pack.
template <unsigned packs_in_flight, class T, class Visit>
__device__ __forceinline__ void visit_all(const T* items, size_t count, Visit visit) {
    constexpr unsigned round_size = threads * packs_in_flight * Pack<T>::size;
    // The items before the first aligned one go with the last few.
    const size_t head = overlap(0, -reinterpret_cast<uintptr_t>(items) % 16 / sizeof(T), count);
    const size_t rounds = (count - head) / round_size;
    // A GPU's blocks take the rounds in turn. A CPU wants one long run for its prefetcher.
    const size_t share = (rounds + gridDim.x - 1) / gridDim.x;
    const size_t begin = is_serial ? blockIdx.x * share : blockIdx.x;
    const size_t end = is_serial && begin + share < rounds ? begin + share : rounds;
    for (size_t round = begin; round < end; round += is_serial ? 1 : gridDim.x) {
        const T* first = items + head + round * round_size + threadIdx.x * Pack<T>::size;
        Pack<T> packs[packs_in_flight];
#pragma unroll
        for (unsigned at = 0; at < packs_in_flight; ++at) {
            packs[at] = load_pack<true>(first + at * threads * Pack<T>::size);
        }
#pragma unroll
        for (const Pack<T>& pack : packs) {
#ifdef ANYGPU_HOST
#pragma GCC unroll 16
#else
#pragma unroll
#endif
            for (unsigned place = 0; place < Pack<T>::size; ++place) visit(pack.items[place], place);
        }
    }
    for (size_t at = gpu::index(); at < count - rounds * round_size; at += gpu::stride()) {
        visit(items[at < head ? at : at + rounds * round_size], 0u);
    }
}

}  // namespace algo

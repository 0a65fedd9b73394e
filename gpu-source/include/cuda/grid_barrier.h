// The barrier of a whole grid, for `cooperative_groups::grid_group`.
//
// A kernel that reaches it needs all its blocks resident. So each form leaves a mark in the
// kernel's machine code, by which the loader knows to make its launches cooperative. Any other
// launch faults at the barrier.
#ifndef ANYGPU_GRID_BARRIER_H
#define ANYGPU_GRID_BARRIER_H

#ifdef ANYGPU_HOST

namespace anygpu_host {

// It waits for the other blocks, and gives false if the launch has faulted. The loader lends it.
static bool (*grid_wait)(Worker*);
ANYGPU_HOOK void anygpu_lend_grid_wait(bool (*lent)(Worker*)) { grid_wait = lent; }

// The mark.
static __thread char anygpu_syncs_grid;
// The grid's barriers that this worker has passed.
static __thread unsigned grid_barriers;

// The first thread to leave the block's barrier holds up the worker, and so all the others.
ANYGPU_RUNTIME static void wait_for_grid(unsigned barriers_before) {
    if (grid_barriers != barriers_before) return;
    ++grid_barriers;
    if (!grid_wait(located_worker())) leave();
}

ANYGPU_RUNTIME static unsigned grid_barriers_passed() { return grid_barriers; }

}  // namespace anygpu_host

#endif

namespace gpu {
namespace detail {

#if defined(ANYGPU_HOST)

ANYGPU_INLINE bool grid_is_resident() {
    asm volatile("" ::"r"(&anygpu_host::anygpu_syncs_grid));
    return true;
}

ANYGPU_INLINE void sync_grid(unsigned line) {
    grid_is_resident();
    const unsigned barriers_before = anygpu_host::grid_barriers_passed();
    sync_block(line);
    anygpu_host::wait_for_grid(barriers_before);
    asm volatile("" ::: "memory");
}

#elif defined(__clang__)

ANYGPU_INLINE bool grid_is_resident() {
    // The mark is a label, which takes no instruction.
    asm volatile("anygpu_syncs_grid_%=:" ::);
    return __ockl_grid_is_valid();
}

ANYGPU_INLINE void sync_grid(unsigned) {
    if (!grid_is_resident()) trap();
    __ockl_grid_sync();
}

#else

// The mark: a cubin names each kernel's copy of a function that is not inlined.
template <class = void> __device__ __noinline__ void anygpu_syncs_grid() { __trap(); }

// The driver gives a cooperative launch two words, through a pair of special registers. The second
// word is for the barrier.
ANYGPU_INLINE unsigned* grid_barrier_word() {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1;" : "=r"(high));
    asm("mov.u32 %0, %%envreg2;" : "=r"(low));
    unsigned* words = reinterpret_cast<unsigned*>(uint64_t(high) << 32 | low);
    if (!words) anygpu_syncs_grid();
    return words + 1;
}

ANYGPU_INLINE bool grid_is_resident() { return grid_barrier_word() != nullptr; }

// Adds to the word, and waits until its top bit has changed.
ANYGPU_INLINE void arrive_and_wait(unsigned* word, unsigned share) {
    unsigned before, now;
#if __CUDA_ARCH__ >= 700
    asm volatile("atom.release.gpu.add.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(word), "r"(share)
                 : "memory");
    do {
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(word) : "memory");
    } while (int(before ^ now) >= 0);
#else
    __threadfence();
    before = atomicAdd(word, share);
    do {
        now = *static_cast<volatile unsigned*>(word);
    } while (int(before ^ now) >= 0);
    __threadfence();
#endif
}

// The blocks' shares add up to the top bit, which leaves the others as the next barrier needs them.
ANYGPU_INLINE void sync_grid(unsigned line) {
    unsigned* word = grid_barrier_word();
    sync_block(line);
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) {
        const unsigned other_blocks = gridDim.x * gridDim.y * gridDim.z - 1;
        const bool is_first = (blockIdx.x | blockIdx.y | blockIdx.z) == 0;
        arrive_and_wait(word, is_first ? (1u << 31) - other_blocks : 1);
    }
    sync_block(line);
}

#endif

}  // namespace detail
}  // namespace gpu

#endif

// Kernels that synchronise their grid, and one that only asks for its place in it.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// Moves every item one place down. Meanwhile each waits in shared memory, which has to stay its own
// block's.
__device__ void rotate_once(cg::grid_group grid, gpu::Span<unsigned> items) {
    __shared__ unsigned kept[1024];
    const size_t own = grid.thread_rank(), place = cg::this_thread_block().thread_rank();
    if (own < items.size()) kept[place] = items[(own + 1) % items.size()];
    grid.sync();
    if (own < items.size()) items[own] = kept[place];
    cg::sync(grid);
}

// Moves every item `places` down. There is a thread for each item.
__global__ void rotate(gpu::Span<unsigned> items, unsigned places) {
    for (unsigned round = 0; round < places; ++round) rotate_once(cg::this_grid(), items);
}

// Sets every item to the sum of all, with any number of threads.
__global__ void spread_sum(gpu::Span<unsigned> items, unsigned* sum) {
    for (size_t at = gpu::index(); at < items.size(); at += gpu::stride()) {
        atomicAdd(sum, items[at]);
    }
    cg::this_grid().sync();
    for (size_t at = gpu::index(); at < items.size(); at += gpu::stride()) items[at] = *sum;
}

// Only the threads before `staying` reach the barrier.
__global__ void count_those_that_stay(unsigned* counts, unsigned staying) {
    if (gpu::index() >= staying) return;
    atomicAdd(&counts[0], 1u);
    cg::this_grid().sync();
    atomicAdd(&counts[1], counts[0]);
}

__global__ void last_rank(unsigned* rank) {
    const cg::grid_group grid = cg::this_grid();
    if (grid.thread_rank() == grid.size() - 1) *rank = unsigned(grid.thread_rank());
}

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

// Adds up the numbers of every `step`th thread, however the active lanes are grouped.
__global__ void add_some(unsigned& total, const unsigned& step) {
    if (threadIdx.x % step == 0) {
        const cg::coalesced_group active = cg::coalesced_threads();
        const unsigned sum = cg::reduce(active, unsigned(threadIdx.x), cg::plus<unsigned>());
        if (active.thread_rank() == 0) atomicAdd(&total, sum);
    }
}

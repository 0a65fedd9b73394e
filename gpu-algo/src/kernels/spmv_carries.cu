// Finishes the rows that `spmv.cu` has cut into pieces, a warp for each.
#include "tree.h"

namespace algo {

// A cut is a row, and the range of tiles whose carries belong to it.
__global__ void __launch_bounds__(threads)
spmv_carries(Item* y, const Item* carries, const uint3* cuts, unsigned count) {
    const size_t index = size_t(blockIdx.x) * warps + warp();
    if (index >= count) return;
    const uint3 cut = cuts[index];
    const Item share = share_of(carries, cut.y, cut.z, lane(), lanes, Item(0));
    const Item total = warp_reduce(share, Operator());
    if (lane() == 0) y[cut.x] += total;
}

}  // namespace algo

// Cuts a sparse matrix into tiles of about equal work, a thread for each tile.
//
// Walk the matrix row by row, with a step for each entry and one for the end of each row. A corner
// lies at every `steps`th step, so neither a long row nor a run of empty ones makes a tile large.
#include "settings.h"

namespace algo {

// The row and the entry at which `tile` starts. Up to `slack` entries into a row, it moves back to
// the row's start, so that short rows are never cut.
__device__ inline uint2 corner_of(size_t tile, const unsigned* offsets, unsigned rows, unsigned steps,
                                  unsigned slack) {
    const size_t step = tile * steps;
    unsigned row = 0;
    for (unsigned last = rows; row < last;) {
        const unsigned middle = last - (last - row) / 2;
        if (size_t(offsets[middle]) + middle <= step) {
            row = middle;
        } else {
            last = middle - 1;
        }
    }
    const bool starts_row = row == rows || step - row - offsets[row] <= slack;
    return make_uint2(row, starts_row ? offsets[row] : unsigned(step - row));
}

// Writes `count` corners, and lists the rows that are cut, in any order, as `spmv_carries.cu` takes them.
__global__ void sparse_tiles(uint2* corners, size_t count, uint3* cuts, unsigned* cut_count,
                             const unsigned* offsets, unsigned rows, unsigned steps, unsigned slack) {
    for (size_t tile = gpu::index(); tile < count; tile += gpu::stride()) {
        const uint2 corner = corner_of(tile, offsets, rows, steps, slack);
        corners[tile] = corner;
        const unsigned row = corner.x;
        if (corner.y == offsets[row]) continue;
        const size_t start = size_t(offsets[row]) + row, end = size_t(offsets[row + 1]) + row;
        if (end / steps == tile) {
            cuts[atomicAdd(cut_count, 1u)] = make_uint3(row, unsigned(start / steps), unsigned(tile));
        }
    }
}

}  // namespace algo

// Joins each triplet's row and column into one key, and refuses an index that is out of range.
#include "settings.h"
#include "words.h"

namespace algo {

__global__ void sparse_keys(uint64_t* keys, const Index* rows, const Index* columns, size_t count,
                            uint2 shape, unsigned column_bits, void* culprit) {
    for (size_t at = gpu::index(); at < count; at += gpu::stride()) {
        const uint64_t row = rows[at], column = columns[at];
        if (row >= shape.x || column >= shape.y) refuse(static_cast<uint64_t*>(culprit), at);
        keys[at] = row << column_bits | column;
    }
}

}  // namespace algo

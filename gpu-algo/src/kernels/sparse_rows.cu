// Splits the sorted keys of `sparse_keys.cu` into each entry's column and each row's offset.
#include "settings.h"

namespace algo {

__global__ void sparse_rows(unsigned* offsets, size_t rows, unsigned* columns, const uint64_t* keys,
                            unsigned count, unsigned column_bits) {
    for (size_t at = gpu::index(); at < count; at += gpu::stride()) {
        columns[at] = unsigned(keys[at] & ((uint64_t(1) << column_bits) - 1));
    }
    // A search for each row, since one thread might otherwise meet any number of empty rows.
    for (size_t row = gpu::index(); row <= rows; row += gpu::stride()) {
        unsigned first = 0;
        for (unsigned last = count; first < last;) {
            const unsigned middle = first + (last - first) / 2;
            if (keys[middle] >> column_bits < row) {
                first = middle + 1;
            } else {
                last = middle;
            }
        }
        offsets[row] = first;
    }
}

}  // namespace algo

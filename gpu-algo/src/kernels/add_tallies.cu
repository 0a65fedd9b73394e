// Adds up the tables that the blocks of a histogram have left, each of `bins + 1` tallies.
#include "settings.h"

namespace algo {

__global__ void add_tallies(Count* counts, size_t bins, const unsigned* tables, size_t table_count) {
    for (size_t bin = gpu::index(); bin < bins; bin += gpu::stride()) {
        Count count = 0;
        for (size_t table = 0; table < table_count; ++table) count += tables[table * (bins + 1) + bin];
        counts[bin] = count;
    }
}

}  // namespace algo

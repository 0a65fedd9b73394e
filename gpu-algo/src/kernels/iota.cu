// Counts up from `first`.
#include "settings.h"

namespace algo {

__global__ void iota(Item* output, size_t count, Item first) {
    for (size_t at = gpu::index(); at < count; at += gpu::stride()) output[at] = first + Item(at);
}

}  // namespace algo

// Counts up from `first`.
#include "settings.h"

namespace algo {

__global__ void iota(Stored* output, size_t count, Stored first) {
    for (size_t at = gpu::index(); at < count; at += gpu::stride()) {
        output[at] = Stored(Item(first) + Item(at));
    }
}

}  // namespace algo

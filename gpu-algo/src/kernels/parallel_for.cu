// Runs the user's code at each point of a range. With an output, the code is that point's value.
#include "settings.h"

namespace algo {

template <class Body>
__device__ __forceinline__ void run(const Body& body, Item* output, size_t nx, size_t ny, size_t nz) {
    const size_t i = gpu::index(), j = axes > 1 ? gpu::index_y() : 0, k = axes > 2 ? gpu::index_z() : 0;
    if (i >= nx || (axes > 1 && j >= ny) || (axes > 2 && k >= nz)) return;
    if constexpr (has_output) {
        output[i + nx * (j + ny * k)] = body(i, j, k);
    } else {
        body(i, j, k);
    }
}

__global__ void parallel_for(Item* output, size_t nx, size_t ny, size_t nz /*parameters*/) {
    run(Code{/*arguments*/}, output, nx, ny, nz);
}

}  // namespace algo

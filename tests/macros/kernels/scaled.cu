// A kernel whose item type, REAL, is set by a define.
// check: -DREAL=float
#include "detail/factor.h"

__global__ void triple(gpu::Span<REAL> values) {
    size_t i = gpu::index();
    if (i < values.size()) values[i] *= factor();
}

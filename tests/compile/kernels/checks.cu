// Kernels that fail a check in one chosen thread. The tests know the lines of those checks.
// check: --bounds-checks

#include <assert.h>
#include <cassert>

__global__ void asserts(size_t culprit) {
    assert(gpu::index() != culprit);
#define NDEBUG
    assert(this is never compiled);
}

__global__ void indexes(gpu::Span<int> items, int index) {
    GPU_ASSERT(!items.empty());
    gpu::Span<const int> tail = items.subspan(1);
    items[0] = tail[index];
}

// Kernels that fault on request. Each takes three arguments, which `Simulated` relies on.

enum Stop : int { never, by_trap, by_assert, by_gpu_assert };

// Only the grid's last thread acts, which is the furthest from the one that announces the launch.
__device__ void act(unsigned char* bytes, size_t offset, int stop) {
    if (gpu::index() + 1 != gpu::stride()) return;
    if (stop == by_trap) __trap();
    assert(stop != by_assert);
    GPU_ASSERT(stop != by_gpu_assert);
    *reinterpret_cast<int*>(bytes + offset) += 1;
}

__global__ void step(unsigned char* bytes, size_t offset, int stop) { act(bytes, offset, stop); }

// Only its heading comes from a macro, so this kernel is not instrumented.
#define HEADING(name) __global__ void name(unsigned char* bytes, size_t offset, int stop)
HEADING(made_by_macro) { act(bytes, offset, stop); }

__global__ void put(gpu::Span<int> items, size_t first, int value) {
    items[first + gpu::index()] = value;
}

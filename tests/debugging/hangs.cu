// Kernels that take their time. Each takes three arguments, which `Simulated` relies on.

// Runs until the host sets `flags[0]`, or for a few seconds at most. It sets `flags[1]` when it starts
// and `flags[2]` when it ends.
__global__ void stuck(volatile unsigned* flags, unsigned* items, unsigned value) {
    constexpr long long most_ticks = 8'000'000'000;
    const long long start = clock64();
    flags[1] = 1;
    while (flags[0] == 0 && clock64() - start < most_ticks) __nanosleep(1'000'000);
    items[0] = value;
    flags[2] = 1;
}

__global__ void nap(unsigned* items, long long ticks, unsigned step) {
    const long long start = clock64();
    while (clock64() - start < ticks) __nanosleep(500'000);
    items[1] += step;
}

// A driver enlarges every thread's stack at the first launch of this.
__global__ void deep(unsigned* items, unsigned index, unsigned step) {
    constexpr int depth = 8000;
    volatile unsigned stack[depth];
    for (int i = 0; i < depth; ++i) stack[i] = i * step;
    items[1] += stack[index];
}

// Never ends for a negative item, so it must not be launched on a GPU.
__global__ void newton(float* x, size_t n, float tolerance) {
    size_t i = gpu::index();
    if (i >= n) return;
    float y = x[i];
    while (!(fabsf(y * y - x[i]) < tolerance)) y = .5f * (y + x[i] / y);
    x[i] = y;
}

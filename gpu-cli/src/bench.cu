// The kernel that `anygpu bench` times: on whole arrays for bandwidth, and on one item for latency.

__global__ void triad(double* __restrict__ a, const double* __restrict__ b,
                      const double* __restrict__ c, size_t n) {
    size_t i = gpu::index();
    if (i < n) a[i] = b[i] + 0.4 * c[i];
}

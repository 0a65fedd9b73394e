// The five kernels of the stream benchmark.

constexpr unsigned DOT_THREADS = 256;

__global__ void copy(const double* __restrict__ a, double* __restrict__ c, size_t n) {
    size_t i = gpu::index();
    if (i < n) c[i] = a[i];
}

__global__ void mul(double scalar, double* __restrict__ b, const double* __restrict__ c, size_t n) {
    size_t i = gpu::index();
    if (i < n) b[i] = scalar * c[i];
}

__global__ void add(const double* __restrict__ a, const double* __restrict__ b,
                    double* __restrict__ c, size_t n) {
    size_t i = gpu::index();
    if (i < n) c[i] = a[i] + b[i];
}

__global__ void triad(double scalar, double* __restrict__ a, const double* __restrict__ b,
                      const double* __restrict__ c, size_t n) {
    size_t i = gpu::index();
    if (i < n) a[i] = b[i] + scalar * c[i];
}

// Each block sums one contiguous tile, which suits a GPU's memory and a CPU's cache alike.
__global__ void __launch_bounds__(DOT_THREADS)
    dot(const double* __restrict__ a, const double* __restrict__ b, double* __restrict__ sums,
        size_t tile, size_t n) {
    __shared__ double partial[DOT_THREADS];

    size_t start = blockIdx.x * tile;
    size_t end = start + tile < n ? start + tile : n;
    double sum = 0;
#pragma unroll 8
    for (size_t i = start + threadIdx.x; i < end; i += blockDim.x) sum += a[i] * b[i];

    partial[threadIdx.x] = sum;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

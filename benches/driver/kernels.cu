// Plain CUDA, so that anygpu and nvcc compile the very same text.

extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void triad(double scalar, double* __restrict__ a,
                                 const double* __restrict__ b, const double* __restrict__ c,
                                 size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < n) a[i] = b[i] + scalar * c[i];
}

// Arithmetic that takes as long as `steps` says, to stand between an upload and a download.
extern "C" __global__ void churn(int steps, const float* in, float* out, size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i >= n) return;
    float value = in[i];
    for (int step = 0; step < steps; ++step) value = fmaf(value, 0.5f, 1.0f);
    out[i] = value;
}

// Kernels whose accesses differ in the ways that matter to strict mode. Each writes `y` and reads
// `x`, which have `n` items.

__global__ void saxpy(float* y, const float* x, size_t n) {
    size_t i = gpu::index();
    if (i < n) y[i] += 2 * x[i];
}

__global__ void stencil(float* y, const float* x, size_t n) {
    size_t i = gpu::index();
    if (i >= 1024 && i + 1024 < n) y[i] = x[i - 1] + x[i + 1] + x[i - 1024] + x[i + 1024] - 4 * x[i];
}

__global__ void gather(float* y, const float* x, size_t n) {
    size_t i = gpu::index();
    y[i * 7919 % n] = x[i * 104729 % n];
}

__global__ void histogram(float* y, const float* x, size_t) {
    size_t i = gpu::index();
    atomicAdd(y + i % 256, x[i]);
}

__global__ void block_sum(float* y, const float* x, size_t) {
    __shared__ float terms[256];
    terms[threadIdx.x] = x[gpu::index()];
    __syncthreads();
    for (int half = 128; half; half /= 2) {
        if (threadIdx.x < half) terms[threadIdx.x] += terms[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0) atomicAdd(y, terms[0]);
}

__global__ void matrix_product(float* y, const float* x, size_t) {
    const size_t side = 160, row = gpu::index() / side, column = gpu::index() % side;
    float sum = 0;
    for (size_t k = 0; k < side; ++k) sum += x[row * side + k] * x[(side + k) * side + column];
    y[gpu::index()] = sum;
}

__global__ void strided_saxpy(float* y, const float* x, size_t n) {
    for (size_t i = gpu::index(); i < n; i += gpu::stride()) y[i] += 2 * x[i];
}

__global__ void strided_float4(float* y, const float* x, size_t n) {
    for (size_t i = gpu::index(); i < n / 4; i += gpu::stride()) ((float4*)y)[i] = ((const float4*)x)[i];
}

__global__ void strided_float3(float* y, const float* x, size_t n) {
    for (size_t i = gpu::index(); i < n / 3; i += gpu::stride()) ((float3*)y)[i] = ((const float3*)x)[i];
}

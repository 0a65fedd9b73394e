// Kernels with typical bugs, or that are right until they are called wrongly.

// The grid is rounded up, and nothing stops the spare threads.
__global__ void twice(float* x) {
    x[gpu::index()] *= 2;
}

// The first cell has no left neighbour.
__global__ void difference(float* slope, const float* height, size_t n) {
    size_t i = gpu::index();
    if (i < n) slope[i] = height[i] - height[i - 1];
}

__global__ void reverse(float* x) {
    __shared__ float tile[64];
    tile[threadIdx.x] = x[threadIdx.x];
    // A `__syncthreads()` is missing here.
    x[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void take_sides(float* x) {
    if (threadIdx.x < 32) {
        x[threadIdx.x] = 1;
        __syncthreads();  // The left half's.
    } else {
        __syncthreads();  // The right half's.
        x[threadIdx.x] = x[threadIdx.x - 32];
    }
}

// It needs a `float` of shared memory for each thread.
__global__ void rotate(float* x) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = staged[(threadIdx.x + 1) % blockDim.x];
}

// A loop that runs once too often.
__global__ void trace(float* x, int axes) {
    float diagonal[3] = {x[0], x[4], x[8]};
    for (int axis = 0; axis <= axes; ++axis) x[9] += diagonal[axis];
}

__global__ void first_of_four(float* first, const float* x) {
    *first = reinterpret_cast<const float4*>(x)->x;
}

__global__ void gather(float* out, gpu::Span<const float> table, gpu::Span<const int> places) {
    size_t i = gpu::index();
    if (i < places.size()) out[i] = table[places[i]];
}

__global__ void invert(float* density, size_t n) {
    size_t i = gpu::index();
    if (i >= n) return;
    GPU_ASSERT(density[i] > 0);
    density[i] = 1 / density[i];
}

__global__ void mean(int* sum, int count) {
    *sum /= count;
}

// Threads with the same key add to one bin, with no atomic.
__global__ void histogram(const uint32_t* key, uint32_t* bins, size_t n) {
    size_t i = gpu::index();
    if (i < n) bins[key[i]] += 1;
}

// A cell's neighbours are being written while it reads them.
__global__ void smooth(float* x, size_t n) {
    size_t i = gpu::index();
    if (i > 0 && i + 1 < n) x[i] = 0.5f * (x[i - 1] + x[i + 1]);
}

// One cell loses a little at each step, until there is nothing left to take the root of.
__global__ void decay(float* x, size_t n) {
    size_t i = gpu::index();
    if (i < n) x[i] = sqrtf(x[i] * x[i] - (i == 77 ? 0.01f : 0.f));
}

__global__ void plane(float* x, size_t nx, size_t ny) {
    size_t i = gpu::index(), j = gpu::index_y();
    if (i < nx && j < ny) x[i + nx * j] = 1;
}

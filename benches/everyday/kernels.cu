// Everyday kernels, written as for a GPU. They all take an output, two arrays of reals, one of
// integers, and a size.

#define ARGUMENTS float *out, const float *a, const float *b, const unsigned *keys, int n

__global__ void stencil_2d(ARGUMENTS) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
        int at = y * n + x;
        out[at] = 0.25f * (a[at - n] + a[at + n] + a[at - 1] + a[at + 1]);
    }
}

__global__ void stencil_3d(ARGUMENTS) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1 || z < 1 || z >= n - 1) return;
    int at = (z * n + y) * n + x;
    float around = a[at - 1] + a[at + 1] + a[at - n] + a[at + n] + a[at - n * n] + a[at + n * n];
    out[at] = around - 6.0f * a[at];
}

#define TILE 16

__global__ void product(ARGUMENTS) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
    float sum = 0;
    for (int step = 0; step < n; step += TILE) {
        tile_a[ty][tx] = a[row * n + step + tx];
        tile_b[ty][tx] = b[(step + ty) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; ++k) sum += tile_a[ty][k] * tile_b[k][tx];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

#define BLOCK 256

// `a` has the bodies' x, y, z and masses, one array after another.
__global__ void forces(ARGUMENTS) {
    __shared__ float4 tile[BLOCK];
    int own = blockIdx.x * blockDim.x + threadIdx.x;
    float x = a[own], y = a[n + own], z = a[2 * n + own];
    float ax = 0, ay = 0, az = 0;
    for (int first = 0; first < n; first += BLOCK) {
        int at = first + threadIdx.x;
        tile[threadIdx.x] = make_float4(a[at], a[n + at], a[2 * n + at], a[3 * n + at]);
        __syncthreads();
        for (int other = 0; other < BLOCK; ++other) {
            float dx = tile[other].x - x, dy = tile[other].y - y, dz = tile[other].z - z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = tile[other].w * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        __syncthreads();
    }
    out[own] = ax;
    out[n + own] = ay;
    out[2 * n + own] = az;
}

__global__ void sum(ARGUMENTS) {
    __shared__ float partial[BLOCK];
    int own = threadIdx.x, at = blockIdx.x * blockDim.x + threadIdx.x;
    partial[own] = at < n ? a[at] : 0;
    __syncthreads();
    for (int width = blockDim.x / 2; width > 0; width /= 2) {
        if (own < width) partial[own] += partial[own + width];
        __syncthreads();
    }
    if (own == 0) out[blockIdx.x] = partial[0];
}

// Each block counts 16 keys a thread in shared memory.
__global__ void histogram(ARGUMENTS) {
    __shared__ unsigned bins[BLOCK];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int round = 0; round < 16; ++round) {
        int at = (blockIdx.x * 16 + round) * BLOCK + threadIdx.x;
        if (at < n) atomicAdd(&bins[keys[at] % BLOCK], 1);
    }
    __syncthreads();
    atomicAdd((unsigned*)out + threadIdx.x, bins[threadIdx.x]);
}

// `keys` has where each row starts, and then the columns.
__global__ void sparse(ARGUMENTS) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    const unsigned* columns = keys + n + 1;
    float sum = 0;
    for (unsigned at = keys[row]; at < keys[row + 1]; ++at) sum += a[at] * b[columns[at]];
    out[row] = sum;
}

__global__ void rates(ARGUMENTS) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= n) return;
    float heat = a[at], rate;
    if (heat < 0.1f) {
        rate = 0;
    } else {
        rate = b[at] * expf(-2.0f / heat);
        if (heat > 0.8f) rate *= 1.8f - heat;
    }
    out[at] = rate;
}

__global__ void nudge(ARGUMENTS) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < n) out[at] = a[at] + 1;
}

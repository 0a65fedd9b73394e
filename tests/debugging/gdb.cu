// A kernel to step through. The test finds its lines by their comments.

__device__ float weigh(float value, int weight) {
    float weighted = value * weight;
    return weighted;  // in a function
}

__global__ void mirror(float* x) {
    __shared__ float tile[4];
    int own = threadIdx.x;
    tile[own] = x[own];
    __syncthreads();
    float opposite = tile[3 - own];
    x[own] = weigh(opposite, 10);  // after a barrier
}

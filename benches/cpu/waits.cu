// Kernels that do little but wait, `rounds` times.
// check: skip it is timed on the CPU alone

__global__ void barrier(unsigned* out, int rounds) {
    unsigned value = threadIdx.x;
    for (int round = 0; round < rounds; ++round) {
        value = value * 3 + round;
        __syncthreads();
    }
    out[gpu::index()] = value;
}

__global__ void shuffle(unsigned* out, int rounds) {
    unsigned value = threadIdx.x;
    for (int round = 0; round < rounds; ++round) value += __shfl_down_sync(~0u, value, round % 16);
    out[gpu::index()] = value;
}

__global__ void reduction(unsigned* out, int rounds) {
    unsigned value = threadIdx.x;
    for (int round = 0; round < rounds; ++round) value ^= __reduce_add_sync(~0u, value + round);
    out[gpu::index()] = value;
}

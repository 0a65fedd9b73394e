// A whole CUDA program, host code and all, that sums each warp's numbers.
#include <iostream>
#include <scaling.h>
#include <vector>

#if WITH_OFFSET
__global__ void sum_warps(const REAL* x, REAL* sums, REAL offset) {
#else
__global__ void sum_warps(const REAL* x, REAL* sums) {
    const REAL offset = 0;
#endif
    REAL sum = scaled(x[threadIdx.x]);
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(0xffffffff, sum, step);
    if (threadIdx.x % warpSize == 0) sums[threadIdx.x / 32] = sum + offset;
}

int main() {
    std::vector<REAL> x(64, 1);
    REAL *on_device, *sums;
    cudaMalloc(&on_device, 64 * sizeof(REAL));
    cudaMallocManaged(&sums, 2 * sizeof(REAL));
    cudaMemcpy(on_device, x.data(), 64 * sizeof(REAL), cudaMemcpyHostToDevice);
    sum_warps<<<1, 64>>>(on_device, sums, 0);
    cudaDeviceSynchronize();
    std::cout << sums[0] << '\n';
}

// check: skip its test gives it an include folder and defines

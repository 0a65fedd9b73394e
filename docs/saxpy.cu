// An ordinary CUDA program, which the README uses as it is. nvcc builds it too.
#include <cuda_runtime.h>

#include <iostream>

__global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

int main() {
    const int n = 1000;
    float *x, *y;
    cudaMallocManaged(&x, n * sizeof(float));
    cudaMallocManaged(&y, n * sizeof(float));
    for (int i = 0; i < n; ++i) {
        x[i] = 1;
        y[i] = 0;
    }

    saxpy<<<(n + 255) / 256, 256>>>(n, 2, x, y);
    cudaDeviceSynchronize();
    std::cout << y[0] << "\n";

    cudaFree(x);
    cudaFree(y);
}

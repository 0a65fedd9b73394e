// A whole CUDA program, as nvcc would take it. anygpu uses its kernel and leaves the rest out.

#include <cuda_runtime.h>

#include <iostream>
#include <vector>

__global__ void squares(float* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = float(i) * float(i);
}

int main() {
    std::vector<float> found(100);
    const size_t bytes = found.size() * sizeof(float);
    float* out = nullptr;
    cudaMalloc(&out, bytes);
    squares<<<1, 128>>>(out, int(found.size()));
    cudaMemcpy(found.data(), out, bytes, cudaMemcpyDeviceToHost);
    std::cout << found.back() << '\n';
}

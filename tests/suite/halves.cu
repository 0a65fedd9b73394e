#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Line {
    __half slope;
    __nv_bfloat16 offset;
};

__constant__ half bias;

__global__ void apply(Line line, const __half* x, __nv_bfloat16* y) {
    float product = __half2float(line.slope) * __half2float(x[threadIdx.x]);
    y[threadIdx.x] = __float2bfloat16(product + __bfloat162float(line.offset) + __half2float(bias));
}

template <class T>
__global__ void scale(T factor, T* x) {
    x[threadIdx.x] = x[threadIdx.x] * factor;
}

__global__ void swap(half2 pair, nv_bfloat162* swapped) {
    swapped->x = __float2bfloat16(__high2float(pair));
    swapped->y = __float2bfloat16(__low2float(pair));
}

// A whole program, of which only the kernels are to be compiled.
#include <cublas_v2.h>
#include <mpi.h>
#include <thrust/device_vector.h>
#include <chrono>
#include <cell.h>

using namespace std;
using namespace std::chrono;

#define CHECK(call) \
    if ((call) != cudaSuccess) throw runtime_error(#call)

string out = "results.txt";
__constant__ float offset = 0.5f;

__global__ void step(float* out) {
    out[0] = Cell(3).doubled() + offset;
    out[1] = Solver::Settings::order;
    out[2] = __bfloat162float(__float2bfloat16(3.0f));
    // Under nvcc, the host's headers bring these in.
    out[3] = std::sqrt(std::min(16.0f, FLT_MAX));
    out[4] = __LINE__;
}

struct Halve {
    __device__ float operator()(float value) const { return value / 2; }
};

template <class Operation> __global__ void apply(float* values) {
    values[threadIdx.x] = Operation()(values[threadIdx.x]);
}

void Solver::run() {
    thrust::device_vector<float> values(5);
#pragma unroll
    for (int round = 0; round < 2; ++round) step<<<1, 1>>>(values.data().get());
    apply<Halve><<<1, 5>>>(values.data().get());
    CHECK(cudaDeviceSynchronize());
}

int main(int count, char** arguments) {
    MPI_Init(&count, &arguments);
    Solver().run();
}

// check: skip mod.rs compiles it, with its include folder

// Kernels that the tests of streams, modules and faults drive.
// check: skip it is for the CPU back end alone

__constant__ int table[4] = {1, 2, 3, 4};
namespace state {
static __device__ long long counter;
}
extern "C" __device__ const int fixed = 7;

__global__ void gate(int* open) {
    while (!__atomic_load_n(open, __ATOMIC_ACQUIRE)) __nanosleep(100000);
}

__global__ void increment(int* value) { *value += 1; }

__global__ void read_table(int* out) {
    out[threadIdx.x] = table[threadIdx.x];
    atomicAdd(&state::counter, 1);
}

__global__ void trap_at(size_t block, size_t thread) {
    __syncthreads();
    if (blockIdx.x == block && threadIdx.x == thread) __trap();
    __syncthreads();
}

__global__ void nothing() {}

// It ends only if both blocks run at the same time.
__global__ void handshake(int* arrived) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) != 2) {}
}

__device__ float* helpers_tile() {
    __shared__ float tile[16];
    return tile;
}

namespace flow {
template <class T, int Threads>
static __global__ void __launch_bounds__(Threads << 1, 2) bounded(T* out) {
    __shared__ T tile[Threads];
    extern __shared__ float extra[];
    tile[threadIdx.x] = helpers_tile()[threadIdx.x] = extra[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[1] + helpers_tile()[2] + extra[3];
}
}  // namespace flow

struct Mixed {
    char tag;
    double4 wide;
};

__global__ void unpack(char small, const __grid_constant__ Mixed mixed, short last, double* out) {
    *out = small + mixed.tag + mixed.wide.w + last;
}

__global__ void greet(size_t) { printf("hello from %u.%u\n", blockIdx.x, threadIdx.x); }

__device__ __noinline__ size_t descend(size_t* parent) {
    size_t depth = *parent + 1;
    return depth == 0 ? 0 : descend(&depth) ^ depth;
}

__global__ void recurse(size_t depth) {
    __syncthreads();
    state::counter = descend(&depth);
}

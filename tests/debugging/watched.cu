// Kernels for the checks of NaNs and guard bands.

// Stores the low `size` bytes of `bits`, in memory of any type.
__global__ void poke(void* memory, int64_t offset, uint64_t bits, size_t size) {
    for (size_t byte = 0; byte < size; ++byte) {
        static_cast<unsigned char*>(memory)[offset + int64_t(byte)] = bits >> 8 * byte;
    }
}

__global__ void take_root(float* x, size_t n) {
    size_t i = gpu::index();
    if (i < n) x[i] = sqrtf(x[i]) - 1;
}

__global__ void add(float* y, const float* x, size_t n) {
    size_t i = gpu::index();
    if (i < n) y[i] += x[i];
}

__global__ void copy(float* y, const float* x, size_t n) {
    size_t i = gpu::index();
    if (i < n) y[i] = x[i];
}

__global__ void mark_unused(float* weights, int* owners) {
    *weights = 0;
    *owners = -2;
}

struct Mesh {
    int count;
    double* volumes;
};

__global__ void normalise(Mesh mesh) {
    mesh.volumes[1] /= mesh.count;
}

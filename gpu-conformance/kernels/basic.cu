// Small kernels with exact results. They share one file, so that a device compiles them once.

#ifndef SEASONING
#define SEASONING 1
#endif

enum class Mode : int { Add, Subtract };

struct Blend {
    bool enabled;
    double weight;
    Mode mode;
    const unsigned* input;
    double* output;
};

struct Particle {
    float4 position;
    unsigned tags[4];
};

__global__ void affine(unsigned* items, unsigned factor, unsigned offset, size_t len) {
    size_t i = gpu::index();
    if (i < len) items[i] = items[i] * factor + offset;
}

// `totals` and `terms` may be the same memory, and `terms` may be null.
__global__ void accumulate(unsigned* totals, const unsigned* terms, size_t len) {
    size_t i = gpu::index();
    if (i < len) totals[i] += terms ? terms[i] : 1;
}

// Adds each item's index, plus one, so that a second visit shows as much as none.
__global__ void visit_box(unsigned* items, size_t width, size_t height, size_t depth) {
    size_t x = gpu::index(), y = gpu::index_y(), z = gpu::index_z();
    if (x < width && y < height && z < depth) {
        size_t i = (z * height + y) * width + x;
        items[i] += unsigned(i) + 1;
    }
}

// As `visit_box`, for any size of grid.
__global__ void visit_strided(gpu::Span<unsigned> items) {
    for (size_t i = gpu::index(); i < items.size(); i += gpu::stride()) {
        items[i] += unsigned(i) + 1;
    }
}

// Adds bits of each byte's index from both sides of 2^32.
__global__ void stamp_bytes(unsigned char* bytes, size_t len) {
    for (size_t i = gpu::index(); i < len; i += gpu::stride()) {
        bytes[i] += (unsigned char)(i + (i >> 32) * 100);
    }
}

__global__ void report_shape(unsigned* shape) {
    if (gpu::index() == 0 && gpu::index_y() == 0 && gpu::index_z() == 0) {
        unsigned axes[6] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
        for (int axis = 0; axis < 6; ++axis) shape[axis] = axes[axis];
    }
}

__global__ void __launch_bounds__(64) report_seasoning(unsigned* seasoning) {
    if (gpu::index() == 0) *seasoning = SEASONING;
}

// Widens scalars whose sizes leave gaps between them.
__global__ void widen(double* out, signed char tiny, double wide, bool flag, short small,
                      float narrow, unsigned long long large, float4 vector) {
    double values[7] = {double(tiny),   wide,          double(flag),    double(small),
                        double(narrow), double(large), double(vector.w)};
    for (int i = 0; i < 7; ++i) out[i] = values[i];
}

__global__ void blend(Blend job, size_t len) {
    size_t i = gpu::index();
    if (i < len && job.enabled) {
        double term = job.weight * job.input[i];
        job.output[i] += job.mode == Mode::Add ? term : -term;
    }
}

__global__ void drift(Particle* particles, size_t len) {
    size_t i = gpu::index();
    if (i < len) {
        particles[i].position.z += particles[i].position.x;
        particles[i].tags[3] = particles[i].tags[0] + 1;
    }
}

// Adds all the items to `total`, in blocks of 128.
__global__ void sum_in_blocks(unsigned* total, const unsigned* items, size_t len) {
    __shared__ unsigned partial[128];
    partial[threadIdx.x] = gpu::index() < len ? items[gpu::index()] : 0;
    for (unsigned half = 64; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

// Reverses the items in one block, through as much dynamic shared memory as they take.
__global__ void reverse(unsigned* items, unsigned len) {
    extern __shared__ unsigned staged[];
    for (unsigned i = threadIdx.x; i < len; i += blockDim.x) staged[i] = items[i];
    __syncthreads();
    for (unsigned i = threadIdx.x; i < len; i += blockDim.x) items[i] = staged[len - 1 - i];
}

// Writes seven results for each thread.
__global__ void warp_calls(unsigned long long* results) {
    unsigned long long* mine = results + 7 * gpu::index();
    unsigned value = unsigned(gpu::index());
    mine[0] = gpu::warp_size;
    mine[1] = gpu::lane();
    mine[2] = gpu::ballot(gpu::lane() % 3 == 0);
    gpu::sync_warp();
    mine[3] = gpu::shfl(value, 5);
    mine[4] = gpu::shfl_up(value, 2);
    mine[5] = gpu::shfl_down(value, 3);
    mine[6] = gpu::shfl_xor(value, gpu::warp_size / 2);
}

// Keeps its stream busy for a while. `state` starts at 0, and stays so.
__global__ void dawdle(unsigned* state, unsigned rounds) {
    for (unsigned round = 0; round < rounds; ++round) atomicAdd(state, 0u);
}

// A kernel that no scanner of the source can see.
#define MAKE_SETTER(name, value) \
    __global__ void name(unsigned* item) { *item = value; }
MAKE_SETTER(set_to_seven, 7)

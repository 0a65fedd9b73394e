// Kernels for the check of a launch's shape. Each name starts with the dimensions that suit it.

#define ROW (blockIdx.y * blockDim.y + threadIdx.y)

__device__ void use(size_t) {}
__device__ size_t column() { return gpu::index(); }

__global__ void two_by_index() {
    size_t i = gpu::index(), j = gpu::index_y();
    use(i + j);
}

__global__ void __launch_bounds__(256) two_by_block() {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    use(i + j);
}

__global__ void two_by_macro() { use(column() + ROW); }

__global__ void two_inside_a_bounds_check() {
    if (gpu::index() < 40) {
        use(gpu::index_y());
    }
}

namespace cube {
__device__ size_t plane() { return gpu::index_z(); }
__global__ void three_by_helper() { use(gpu::index() + plane()); }
}  // namespace cube

__global__ void any_by_folding() {
    use(blockIdx.y * gridDim.x + blockIdx.x);
    use(threadIdx.y * blockDim.x + threadIdx.x);
    use(__mul24(threadIdx.y, blockDim.x) + threadIdx.x);
}

__global__ void any_by_folding_later() {
    int width = gridDim.x;
    use(blockIdx.y * width + blockIdx.x);
}

__global__ void any_with_a_helpers_name() {
    size_t plane = gpu::index();
    use(plane);
}

__global__ void any_by_striding() {
    for (size_t j = gpu::index_y(); j < 25; j += gpu::stride_y()) use(j);
}

__global__ void any_by_electing() {
    bool is_first = threadIdx.y == 0 && !threadIdx.z;
    use(is_first);
}

constexpr int axes = 1;

__global__ void any_by_a_setting() {
    use(axes > 1 ? gpu::index_y() : 0);
    if constexpr (axes < 3) use(0); else use(gpu::index_z());
    if (axes == 2) { use(blockIdx.y); }
#ifdef PLANES
    use(blockIdx.z);
#endif
}

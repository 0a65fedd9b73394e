// Variables of a module, and the plain kernels and template instances that share them.
// check: --kernel 'count_by<double, 2, true>'
// check: --kernel 'count_by<double, 2, true>'

#define TABLE_LEN (2 + 2)

__constant__ unsigned scale = 3;
__constant__ unsigned table[TABLE_LEN];
__device__ unsigned counter;

__global__ void look_up(unsigned* items, size_t len) {
    size_t i = gpu::index();
    if (i < len) items[i] = scale * table[i % TABLE_LEN] + scale;
}

__global__ void count() { atomicAdd(&counter, 1u); }

template <class Item, int Step, bool Scaled>
__global__ void count_by() {
    atomicAdd(&counter, unsigned(sizeof(Item) * Step) * (Scaled ? scale : 1));
}

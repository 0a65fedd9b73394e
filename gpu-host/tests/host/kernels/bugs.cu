// One bug a kernel, for 4 blocks of 64 threads. `data` holds 256 words, and `other` is whatever
// the test makes it. The faulty line ends in a comment with words from its report.

#define INDEX (blockIdx.x * 64 + threadIdx.x)

__global__ void one_byte_past_the_end(char* data, int*) {
    data[INDEX * 4 + 4] = 1;  // write of 1 byte at offset 1024, past the end of a buffer of 1024
}

__global__ void one_byte_before_the_start(char* data, int* other) {
    other[INDEX] = data[int(INDEX) - 1];  // read of 1 byte at offset -1, before the start
}

__global__ void atomic_past_the_end(float* data, int*) {
    atomicAdd(data + INDEX + 1, 1.0f);  // past the end of a buffer
}

__global__ void copy_past_the_end(char* data, int* other) {
    if (INDEX == 0) memcpy(other, data + 1000, 25);  // read of 25 bytes at offset 1000
}

__global__ void freed_memory(int*, int* other) {
    other[INDEX] = 1;  // use after free
}

__global__ void host_memory(int* data, int* other) {
    data[INDEX] = other[0];  // plain host memory
}

__global__ void null_pointer(int*, int* other) {
    other[INDEX] = 1;  // through a null pointer
}

__global__ void misaligned_vector(float* data, float* other) {
    other[0] = reinterpret_cast<float4*>(data + 1)->y;  // needs a multiple of 16
}

__global__ void shared_index(int* data, int*) {
    __shared__ int tile[63];
    tile[threadIdx.x] = 1;  // out of bounds
    __syncthreads();
    data[INDEX] = tile[0];
}

__global__ void shared_pointer(int* data, int*) {
    __shared__ int before[64];
    __shared__ int tile[64];
    __shared__ int after[64];
    int* shifted = tile + 1;
    before[threadIdx.x] = after[threadIdx.x] = 0;
    shifted[threadIdx.x] = 1;  // at offset 256, past the end of shared `tile` of 256 bytes
    __syncthreads();
    data[INDEX] = before[1] + tile[1] + after[1];
}

__global__ void too_little_dynamic_memory(int*, int*) {
    extern __shared__ double wide[];
    wide[threadIdx.x] = 1;  // past the end of dynamic shared memory of 256 bytes
}

__global__ void local_index(int* data, int*) {
    int local[4] = {};
    data[INDEX] = local[int(threadIdx.x % 4) - 1];  // index -1 of an array
}

__global__ void division(int* data, int*) {
    data[INDEX] = 100 / threadIdx.x;  // division by zero
}

__global__ void missing_barrier(int* data, int*) {
    extern __shared__ int ring[];
    ring[threadIdx.x] = INDEX; data[INDEX] = ring[threadIdx.x ^ 32];  // race on shared memory
}

__global__ void missing_barrier_within_a_warp(int* data, int*) {
    __shared__ int tile[64];
    tile[threadIdx.x] = INDEX;
    __syncthreads();
    tile[threadIdx.x] += tile[threadIdx.x ^ 1];  // of shared `tile`, which thread
}

__global__ void missing_barrier_before_atomics(int* data, int*) {
    __shared__ int bins[64];
    bins[threadIdx.x] = 0; atomicAdd(&bins[63 - threadIdx.x], 1);  // race on shared memory
}

__global__ void writers_disagree(int* data, int*) {
    __shared__ int winner;
    winner = threadIdx.x;  // a thread writes byte 0 of shared `winner`
    __syncthreads();
    data[INDEX] = winner;
}

__global__ void different_barriers(int* data, int*) {
    if (threadIdx.x < 32) __syncthreads(); else __syncthreads();  // different barriers
}

__global__ void a_mask_names_absent_lanes(int* data, int*) {
    if (threadIdx.x < 16) data[INDEX] = __shfl_sync(~0u, 1, 0);  // lanes 0xffff0000
    __syncthreads();
}

__global__ void plain_trap(int*, int*) {
    if (INDEX == 200) __trap();  // trap
}

// These are correct.

extern "C" __global__ void reads_fresh_shared_memory(int* data, int*) {
    __shared__ int tile[64];
    data[INDEX] = tile[threadIdx.x];
    __syncthreads();
    tile[threadIdx.x] = 0;
}

extern "C" __global__ void notes_its_turn(int* data, int* turns) {
    data[INDEX] = atomicAdd(turns, 1);
}

extern "C" __global__ void interleaves(int* data, int* halves) {
    const int odd[2] = {-1, -2}, even[2] = {-3, -4};
    for (unsigned i = 0; i < blockDim.x * 8; ++i) {
        data[i] = (i % 2 ? halves + 4 : halves)[i / 2] * ((i % 2 ? odd : even))[i % 4 / 2];
    }
}

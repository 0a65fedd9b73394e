// Warp-synchronous code with no barriers, and loops that spin on volatile memory.
// check: skip it is for the CPU back end alone

__device__ __noinline__ void add_from(volatile int* tile, int distance) {
    tile[RANK] += tile[RANK + distance];
}

__global__ void unrolled_reduction(Test* test) {
    __shared__ int tile[128];
    tile[RANK] = RANK;
    __syncthreads();
    if (RANK >= 32) return;
    volatile int* shared = tile;
    shared[RANK] += shared[RANK + 32];
    shared[RANK] += shared[RANK + 16];
    shared[RANK] += shared[RANK + 8];
    if (RANK < 4) add_from(shared, 4);
    if (RANK < 2) add_from(shared, 2);
    if (RANK < 1) add_from(shared, 1);
    CHECK(shared[0] == 63 * 32);
}

__global__ void scan_in_a_loop(Test* test) {
    extern __shared__ volatile int sums[];
    sums[RANK] = 1;
    for (int distance = 1; distance < warpSize; distance *= 2) {
        if (LANE >= distance) sums[RANK] += sums[RANK - distance];
    }
    CHECK(sums[RANK] == LANE + 1 && sums[RANK - LANE + warpSize - 1] == warpSize);
}

// Lanes that sit out the first rounds must not run ahead into later ones.
__global__ void lanes_join_in_later_rounds(Test* test) {
    volatile __shared__ int tile[128];
    const int place = warpSize - 1 - LANE, first = RANK - LANE;
    tile[first + place] = place == 0 ? 7 : 0;
    for (int known = 1; known < warpSize; known *= 2) {
        if (place >= known && place < 2 * known) {
            tile[first + place] = tile[first + place - known];
        }
    }
    CHECK(tile[RANK] == 7);
}

// Earlier blocks make no volatile access, and the first lanes skip ahead of the first one.
__global__ void only_the_last_block_is_warp_synchronous(Test* test) {
    __shared__ int tile[128];
    if (blockIdx.x != gridDim.x - 1) return;
    tile[RANK] = 0;
    __syncthreads();
    volatile int* shared = tile;
    if (LANE == warpSize - 1) shared[RANK] = 7;
    CHECK(shared[RANK - LANE + warpSize - 1] == 7);
}

__global__ void a_thread_may_spin_on_any_other(Test* test) {
    volatile __shared__ int flag;
    __shared__ int message;
    for (int writer = 1; writer < 128; writer += 100) {
        if (RANK == 0) flag = 0;
        __syncthreads();
        if (RANK == 0) {
            while (flag == 0) {}
            CHECK(message == writer);
        } else if (RANK == writer) {
            message = writer;
            __threadfence_block();
            flag = 1;
        }
        __syncthreads();
    }
}

__global__ void blocks_may_spin_on_volatile_global_memory(Test* test) {
    volatile int* sums = test->words + 1;
    if (RANK != 0) return;
    const int ticket = atomicAdd(&test->words[0], 1);
    while (ticket > 0 && sums[ticket - 1] == 0) {}
    CHECK(ticket == 0 || sums[ticket - 1] == ticket);
    sums[ticket] = ticket + 1;
}

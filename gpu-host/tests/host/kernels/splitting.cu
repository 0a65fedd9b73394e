// Kernels that must give the same result split and on fibers. `//>` says how each has to run.

#define OWN \
    (((blockIdx.y * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * gridDim.x * blockDim.x + \
     (blockIdx.x * blockDim.x + threadIdx.x))
#define RANK ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
#define THREADS (blockDim.x * blockDim.y * blockDim.z)

//> split
__global__ void tree_sum(unsigned* out, size_t) {
    extern __shared__ unsigned parts[];
    const unsigned rank = RANK;
    parts[rank] = out[OWN];
    __syncthreads();
    unsigned width = 512;
    while (width > 0) {
        if (rank < width && rank + width < THREADS) parts[rank] += parts[rank + width];
        __syncthreads();
        width >>= 1;
    }
    out[OWN] = parts[0];
}

template <class T> __device__ T warp_sum(T value) {
    for (int by = warpSize / 2; by > 0; by /= 2) value += __shfl_down_sync(0xffffffff, value, by);
    return value;
}

template <int most> __device__ unsigned block_sum(unsigned value) {
    __shared__ unsigned of_warps[most];
    value = warp_sum(value);
    if (RANK % warpSize == 0) of_warps[RANK / warpSize] = value;
    __syncthreads();
    value = RANK * warpSize < THREADS ? of_warps[RANK] : 0;
    return warp_sum(value);
}

// The first warp finishes a sum. The kernel shares its name with a function of the prelude.
//> split
__global__ void shuffles_in_calls(unsigned* out, size_t) {
    const unsigned total = block_sum<32>(out[OWN]);
    if (RANK == 0) out[OWN] = total;
}

//> split
__global__ void early_exits_and_a_shared_flag(unsigned* out, size_t seed) {
    __shared__ unsigned rounds;
    if (RANK == 0) rounds = 0;
    if (RANK % 5 == 3) return;
    float total = 0;
    for (;;) {
        __syncthreads();
        if (rounds > seed) break;
        total += rounds * 0.1f;
        __syncthreads();
        if (RANK == 0) rounds += 3;
    }
    out[OWN] += total * 1000;
}

//> split
__global__ void edges_and_a_long_loop(unsigned* out, size_t seed) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < 2 || x == 40 || x > 300) {
        out[OWN] = 1;
    } else {
        float sum = 0;
        for (size_t round = 0; round < 3 * seed; ++round) sum += 1.0f / (round + x);
        out[OWN] = __float_as_uint(sum);
    }
}

__device__ unsigned own_thread() { return threadIdx.x; }

//> split
__global__ void a_called_function_knows_its_block(unsigned* out, size_t) { out[OWN] = own_thread(); }

//> split
__global__ void each_thread_changes_its_own_parameters(unsigned* out, size_t seed) {
    out += OWN;
    unsigned kept[2] = {*out, 1};
    unsigned* pointer = kept;
    seed += threadIdx.x;
    __syncthreads();
    *out = pointer[0] + pointer[1] + seed;
}

//> split
__global__ void atomics_on_shared_memory(unsigned* out, size_t) {
    __shared__ unsigned counts[3], highest;
    for (int bin = RANK; bin < 3; bin += THREADS) counts[bin] = highest = 0;
    __syncthreads();
    atomicAdd(&counts[out[OWN] % 3], RANK);
    atomicMax(&highest, out[OWN] * 7 % 101);
    __syncthreads();
    out[OWN] = counts[RANK % 3] * 1000 + highest;
}

//> fibers: threads may differ
__global__ void barriers_in_two_branches(unsigned* out, size_t) {
    __shared__ unsigned first;
    if (RANK == 0) {
        first = out[OWN];
        __syncthreads();
    } else {
        __syncthreads();
        out[OWN] = first;
    }
}

__device__ void raise_by(unsigned& count, unsigned by) { count += by; }

//> fibers: threads may differ
__global__ void a_call_changes_a_bound(unsigned* out, size_t) {
    unsigned rounds = 1;
    raise_by(rounds, threadIdx.x % 2);
    for (unsigned round = 0; round < rounds; ++round) {
        out[OWN] += 1;
        __syncthreads();
    }
}

//> fibers: a variable hides
__global__ void a_name_means_two_things(unsigned* out, size_t seed) {
    const unsigned outer = seed + threadIdx.x;
    {
        const unsigned seed = 5;
        __syncthreads();
        out[OWN] = outer + seed;
    }
}

//> fibers: it polls
__global__ void spins_on_a_later_thread(unsigned* out, size_t) {
    __shared__ unsigned flag;
    flag = 0;
    __syncthreads();
    if (RANK == THREADS - 1) atomicExch(&flag, 7);
    while (atomicAdd(&flag, 0) == 0) {
    }
    out[OWN] = flag;
}

struct Odd {
    unsigned value;
    __device__ operator bool() { return ++value % 2; }
};
__device__ Odd never_run;

//> fibers: a type or a mask
__global__ void a_condition_runs_an_operator(unsigned* out, size_t seed) {
    if (seed == 0 && never_run) __syncthreads();
    out[OWN] += 1;
}

//> split
__global__ void shuffle(unsigned* out, size_t) {
    __shared__ unsigned of_warps[32];
    unsigned value = out[OWN];
    value = warp_sum(value);
    if (RANK % warpSize == 0) of_warps[RANK / warpSize] = value;
    __syncthreads();
    if (RANK < 32) {
        value = RANK * warpSize < THREADS ? of_warps[RANK] : 0;
        value = warp_sum(value);
    }
    out[OWN] = value;
}

//> fibers: threads may differ
__global__ void some_lanes_go_on_to_another_shuffle(unsigned* out, size_t) {
    unsigned value = out[OWN];
    if (RANK % 3 == 0) value = __shfl_xor_sync(~0u, value, 1);
    out[OWN] = __shfl_xor_sync(~0u, value, 2);
}

//> split
__global__ void a_stored_array_is_read_as_a_vector(unsigned* out, size_t) {
    unsigned words[5] = {out[OWN], 1, 2, 3, 4};
    __syncthreads();
    out[OWN] += unsigned(size_t(words) % 16) + reinterpret_cast<uint4*>(words)->w;
}

__device__ unsigned bumped(unsigned* cell) {
    *cell += 1;
    __syncthreads();
    return 5;
}

//> fibers: it waits in a function
__global__ void an_operand_that_the_call_changes(unsigned* out, size_t) {
    unsigned* cell = out + OWN;
    const unsigned sum = *cell + bumped(cell);
    *cell = sum;
}

//> split
__global__ void rows_of_uneven_length(unsigned* out, size_t seed) {
    const unsigned table[4] = {3, 0, 2, 1};
    unsigned sum = 0;
    for (unsigned at = seed; at < out[OWN] % 32; ++at) sum += at * table[table[at % 4]];
    out[OWN] = sum;
}

//> split
__global__ void votes_and_reductions(unsigned* out, size_t seed) {
    __shared__ unsigned cells[1024];
    if (RANK % 7 == 3) return;
    const int value = int(out[OWN]) - 40;
    unsigned hash = __ballot_sync(~0u, value % 3) % 1001;
    hash = hash * 3 + gpu::ballot(0.5f * (value & 1)) % 1003;
    hash = hash * 3 + __any_sync(~0u, value == int(seed));
    hash = hash * 3 + __all_sync(~0u, value < 0);
    hash = hash * 3 + __reduce_min_sync(~0u, value);
    hash = hash * 3 + __reduce_max_sync(~0u, unsigned(value));
    hash = hash * 3 + __reduce_add_sync(~0u, uint8_t(value));
    cells[RANK] = hash;
    __syncwarp();
    out[OWN] = hash + cells[RANK % 7 == 4 ? RANK : RANK & ~1u] * ((RANK & ~1u) % 7 != 3);
}

//> fibers: a type or a mask
__global__ void a_shuffle_of_half_a_warp(unsigned* out, size_t) {
    if (RANK >= 16) return;
    out[OWN] = __shfl_xor_sync(0xffff, out[OWN], 1);
}

//> loop: it has a `goto`
__global__ void jumps(unsigned* out, size_t) {
    if (threadIdx.x % 2) goto end;
    out[OWN] = 0;
end:;
}

//> loop: a statement has an attribute
__global__ void an_unlikely_return(unsigned* out, size_t seed) {
    if (OWN >= seed) [[unlikely]] return;
    unsigned sum = 0;
    for (unsigned k = 0; k < seed; ++k) sum += k;
    out[OWN] = sum;
}

struct Pointer {
    const size_t* to;
    __device__ Pointer(const size_t& value) : to(&value) {}
};

//> split
__global__ void pointers_to_a_parameter(unsigned* out, const size_t seed) {
    __shared__ size_t other;
    const size_t* chosen = out[OWN] == ~0u ? &other : &seed;
    Pointer kept = seed;
    __syncthreads();
    out[OWN] += *chosen * 100 + *kept.to;
}

__device__ unsigned add_to_all(unsigned* items) {
    __syncthreads();
    items[RANK] += 5;
    __syncthreads();
    return items[0];
}

//> fibers
__global__ void a_read_before_a_call_that_writes(unsigned* out, size_t) {
    __shared__ unsigned items[1024];
    items[RANK] = 1;
    out[OWN] = 600 * items[RANK] / add_to_all(items);
}

//> fibers
__global__ void a_call_that_a_word_cuts_short(unsigned* out, size_t seed) {
    __shared__ unsigned items[1024];
    items[RANK] = 1;
    bool is_called = seed == 100 and add_to_all(items);
    out[OWN] = items[RANK] + is_called;
}

//> loop: it has `-->`
__global__ void a_count_that_goes_to_zero(unsigned* out, size_t seed) {
    unsigned sum = 0;
    for (; seed-->0;) sum += seed;
    out[OWN] = sum;
}

//> split
__global__ void a_cast_that_ends_in_const(unsigned* out, size_t) {
    unsigned* own = out + OWN;
    unsigned old = (unsigned const)*own;
    __syncthreads();
    *own = 100;
    __syncthreads();
    *own += old;
}

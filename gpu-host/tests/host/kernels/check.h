// What a kernel that checks itself is given, all zeros at first.
struct Test {
    unsigned checked;
    unsigned failed_line;
    int words[4094];
};

// It stores rather than calls, so that it gives the scheduler no chance to switch threads.
#define CHECK(...) \
    __atomic_store_n((__VA_ARGS__) ? &test->checked : &test->failed_line, __LINE__, __ATOMIC_RELAXED)

#define RANK int((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
#define THREADS int(blockDim.x * blockDim.y * blockDim.z)
#define LANE (RANK % warpSize)

// What the kernels that `cases.rs` writes have in common.
using Bits = unsigned long long;

template <class T> __device__ T as(Bits bits) {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Targets differ in the payload of a NaN.
template <class T> __device__ Bits bits(T value) {
    Bits bits = 0;
    memcpy(&bits, &value, sizeof value);
    return value == value ? bits : ~0ull;
}

#define PARAMETERS int chosen, const Bits (*inputs)[4][5], Bits (*memory)[4], Bits* results

// An odd factor takes the first 65,536 threads to every 16-bit value.
#define START \
    const unsigned thread = ((blockIdx.x * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * \
                                blockDim.x + threadIdx.x; \
    const unsigned short every = thread * 40503; \
    Bits *own = memory[thread], result = 0; \
    for (int at = 0; at < 4; ++at) own[at] = inputs[thread][3 - at][0]

#define FINISH \
    for (int at = 0; at < 4; ++at) { \
        result += (2 * at + 1) * (own[at] - inputs[thread][3 - at][0]); \
    } \
    results[thread] = result

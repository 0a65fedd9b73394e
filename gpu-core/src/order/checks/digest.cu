// Sums a hash of the places of the NaNs in an array, so that the host need not download it.

// As in `state/floats.rs`.
struct Mask {
    uint64_t magnitude, bias, signs;
};

// As in `digest.rs`.
struct Request {
    const unsigned char* array;
    size_t bytes;
    const Mask* masks;
    size_t period;
    uint64_t poison;
    uint64_t counts_infinity;
    unsigned long long* digest;
};

// A view may start at any address, and the array may end within a word.
__device__ uint64_t load(const unsigned char* at, size_t bytes_left) {
    if (bytes_left >= 8 && reinterpret_cast<size_t>(at) % 8 == 0) {
        return *reinterpret_cast<const uint64_t*>(at);
    }
    uint64_t word = 0;
    for (size_t byte = 0; byte < 8 && byte < bytes_left; ++byte) word |= uint64_t(at[byte]) << 8 * byte;
    return word;
}

__device__ uint64_t scramble(uint64_t bits) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 32) * golden_ratio;
    return bits;
}

__global__ void digest(Request request) {
    // With a stride of whole periods, each thread needs one mask.
    const size_t stride = gpu::stride() / request.period * request.period;
    if (gpu::index() >= stride) return;
    const Mask mask = request.masks[gpu::index() % request.period];
    const uint64_t ones = mask.magnitude & ~(mask.magnitude << 1);
    uint64_t hashes = 0;
    for (size_t index = gpu::index(); 8 * index < request.bytes; index += stride) {
        const uint64_t word = load(request.array + 8 * index, request.bytes - 8 * index);
        const uint64_t sum = (word & mask.magnitude) + mask.bias;
        if ((sum & mask.signs) == 0) continue;
        const uint64_t change = word ^ request.poison;
        const uint64_t written = (((change & mask.magnitude) + mask.magnitude) | change) & mask.signs;
        const uint64_t not_finite = request.counts_infinity ? sum & written : 0;
        const uint64_t flags = ((sum - ones) & written) | not_finite >> 1;
        if (flags != 0) hashes += scramble(scramble(index + 1) ^ flags);
    }
    if (hashes != 0) atomicAdd(request.digest, static_cast<unsigned long long>(hashes));
}

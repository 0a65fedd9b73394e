// What the kernels that check themselves have in common. Each runs as one block of 128 threads.
#ifndef CHECK_H
#define CHECK_H

// `words` has the line of a failed check, whether any passed, and then each thread's records.
// `scratch` has 8,192 zeros.
#define TEST uint64_t* words, [[maybe_unused]] unsigned* scratch

#define CHECK(...) ((__VA_ARGS__) ? words[1] = 1 : words[0] = __LINE__)
#define RANK int(threadIdx.x)
// Compiles a function once, on the CPU too, which keeps the tests quick.
#define APART __attribute__((noinline))

constexpr int threads = 128, records_per_thread = 512;

// Keeps the bits of values that no model gives, for a comparison with another build.
struct Recorder {
    uint64_t* words;
    int count = 0;

    template <class T> __device__ APART void operator()(T value) {
        for (size_t at = 0; at < sizeof(T); at += 8) {
            if (count == records_per_thread) __trap();
            uint64_t* const word = words + 2 + RANK * records_per_thread + count++;
            memcpy(word, reinterpret_cast<const char*>(&value) + at, sizeof(T) < 8 ? sizeof(T) : 8);
        }
    }
};

// Seeded bits, which any thread can compute for any place.
__host__ __device__ inline uint64_t noise(uint64_t place) {
    place = (place + 17) * 0x9e3779b97f4a7c15;
    place = (place ^ place >> 31) * 0xbf58476d1ce4e5b9;
    return place ^ place >> 29;
}
__device__ inline int sample(int place) { return int(noise(place) % 2001) - 1000; }
__device__ inline float real_sample(int place) { return sample(place) / 7.0f; }

#endif

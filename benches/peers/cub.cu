// CUB's primitives behind C functions, for `cargo bench --bench primitives`:
//
//   nvcc -O3 -arch=native -shared -Xcompiler -fPIC benches/peers/cub.cu -o libcub_peer.so
//
// CUB gets its best case: 32-bit lengths, scratch memory that is allocated once, and sorts that may
// overwrite their input.
//
// check: skip it is a host program for nvcc
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/version.cuh>

#include <cstdint>

// These types have twins in `benches/primitives/cub.rs`.
enum class Work : int { sum, exclusive_sum, select_if, select_flagged, sort, sort_by_key };
enum class Type : int { u32, u64, f64 };

struct Job {
    Work work;
    Type type;
    int count;
    void* items;
    void* output;
    uint32_t* values;
    uint32_t* spare_values;
    const uint8_t* flags;
    // The predicate of `select_if` is `item < *limit`. It is host memory.
    const void* limit;
    // Device memory for a sum or a count, and pinned memory that a sum is copied to.
    void* answer;
    void* host_answer;
};

enum class KeyedWork : int {
    histogram_u8, histogram_u32, histogram_f32, sum_by_key_32, sum_by_key_64, run_lengths, unique
};

struct KeyedJob {
    KeyedWork work;
    int count;
    int bins;
    const void* keys;
    const void* values;
    void* out_keys;
    // A histogram's counts, or the sums or the lengths of the runs.
    void* totals;
    int* runs;
};

namespace {

template <class T>
struct Below {
    T limit;
    __device__ bool operator()(T item) const { return item < limit; }
};

template <class T>
cudaError_t queue(const Job& job, void* scratch, size_t& bytes, cudaStream_t stream) {
    T* items = static_cast<T*>(job.items);
    T* output = static_cast<T*>(job.output);
    int* selected = static_cast<int*>(job.answer);
    // The passes are even in number, so a sort ends in the buffer that it started in.
    cub::DoubleBuffer<T> keys(items, output);
    cub::DoubleBuffer<uint32_t> values(job.values, job.spare_values);
    constexpr int bits = 8 * sizeof(T);
    switch (job.work) {
    case Work::sum: {
        T* sum = static_cast<T*>(job.answer);
        cudaError_t status = cub::DeviceReduce::Sum(scratch, bytes, items, sum, job.count, stream);
        if (status != cudaSuccess || !scratch) return status;
        return cudaMemcpyAsync(job.host_answer, sum, sizeof(T), cudaMemcpyDeviceToHost, stream);
    }
    case Work::exclusive_sum:
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, items, output, job.count, stream);
    case Work::select_if: {
        Below<T> below{*static_cast<const T*>(job.limit)};
        return cub::DeviceSelect::If(scratch, bytes, items, output, selected, job.count, below, stream);
    }
    case Work::select_flagged:
        return cub::DeviceSelect::Flagged(scratch, bytes, items, job.flags, output, selected,
                                          job.count, stream);
    case Work::sort:
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, job.count, 0, bits, stream);
    case Work::sort_by_key:
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, job.count, 0, bits,
                                               stream);
    }
    return cudaErrorInvalidValue;
}

template <class T, class Level>
cudaError_t histogram(const KeyedJob& job, void* scratch, size_t& bytes, cudaStream_t stream) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, static_cast<const T*>(job.keys),
                                               static_cast<unsigned*>(job.totals), job.bins + 1,
                                               Level(0), Level(job.bins), job.count, stream);
}

template <class Key, class T>
cudaError_t sum_by_key(const KeyedJob& job, void* scratch, size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::ReduceByKey(
        scratch, bytes, static_cast<const Key*>(job.keys), static_cast<Key*>(job.out_keys),
        static_cast<const T*>(job.values), static_cast<T*>(job.totals), job.runs, cuda::std::plus<>(),
        job.count, stream);
}

cudaError_t queue_keyed(const KeyedJob& job, void* scratch, size_t& bytes, cudaStream_t stream) {
    const uint32_t* keys = static_cast<const uint32_t*>(job.keys);
    uint32_t* out_keys = static_cast<uint32_t*>(job.out_keys);
    switch (job.work) {
    case KeyedWork::histogram_u8:
        return histogram<uint8_t, int>(job, scratch, bytes, stream);
    case KeyedWork::histogram_u32:
        return histogram<uint32_t, uint32_t>(job, scratch, bytes, stream);
    case KeyedWork::histogram_f32:
        return histogram<float, float>(job, scratch, bytes, stream);
    case KeyedWork::sum_by_key_32:
        return sum_by_key<uint32_t, float>(job, scratch, bytes, stream);
    case KeyedWork::sum_by_key_64:
        return sum_by_key<uint64_t, double>(job, scratch, bytes, stream);
    case KeyedWork::run_lengths:
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys, out_keys,
                                                  static_cast<uint32_t*>(job.totals), job.runs,
                                                  job.count, stream);
    case KeyedWork::unique:
        return cub::DeviceSelect::Unique(scratch, bytes, keys, out_keys, job.runs, job.count, stream);
    }
    return cudaErrorInvalidValue;
}

// Calls `queue` with a stream, and waits for it if it was given `scratch`.
template <class Queue>
cudaError_t run(const void* scratch, Queue queue) {
    static cudaStream_t stream = nullptr;
    cudaError_t status = cudaSuccess;
    if (!stream) status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (status != cudaSuccess) return status;
    status = queue(stream);
    return status == cudaSuccess && scratch ? cudaStreamSynchronize(stream) : status;
}

}  // namespace

extern "C" int cub_version() { return CUB_VERSION; }

// With no `scratch`, sets `bytes` to what the job needs. Otherwise runs it and waits for it.
extern "C" int cub_run(const Job* job, void* scratch, size_t* bytes) {
    auto typed = job->type == Type::u32 ? queue<uint32_t>
               : job->type == Type::u64 ? queue<uint64_t>
                                        : queue<double>;
    return run(scratch, [&](cudaStream_t stream) { return typed(*job, scratch, *bytes, stream); });
}

extern "C" int cub_run_keyed(const KeyedJob* job, void* scratch, size_t* bytes) {
    return run(scratch, [&](cudaStream_t stream) { return queue_keyed(*job, scratch, *bytes, stream); });
}

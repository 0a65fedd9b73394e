// The part of the kernel language that is the same on every target. It follows the back end's own
// prelude, and includes no header.

namespace gpu {

// This thread's place in the whole grid along one axis, and the grid's threads along it. They are
// 64-bit, as a grid may hold more than 2^32 threads.
__device__ __forceinline__ size_t index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ __forceinline__ size_t index_y() { return size_t(blockIdx.y) * blockDim.y + threadIdx.y; }
__device__ __forceinline__ size_t index_z() { return size_t(blockIdx.z) * blockDim.z + threadIdx.z; }
__device__ __forceinline__ size_t stride() { return size_t(gridDim.x) * blockDim.x; }
__device__ __forceinline__ size_t stride_y() { return size_t(gridDim.y) * blockDim.y; }
__device__ __forceinline__ size_t stride_z() { return size_t(gridDim.z) * blockDim.z; }

// This thread's place in its warp, for a block of any shape.
__device__ __forceinline__ unsigned lane() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warp_size;
}

// Says that this thread's accesses race on purpose from here on, so strict mode lets them.
__device__ __forceinline__ void allow_races() {
#if ANYGPU_STRICT
    anygpu_host::allow_races();
#endif
}

namespace detail {

// The hidden first parameter of an instrumented kernel. Its Rust twin is `Hidden`.
struct Hidden {
    unsigned long long* slot;
    unsigned long long number;
};

#if ANYGPU_BOUNDS_CHECKS
// An index that knows where it was written. An operator takes no default arguments, but the
// conversion to its parameter does.
struct Index {
    long long value;
    const char* file;
    unsigned line;

    template <class Integer>
    __device__ __forceinline__ Index(Integer value, const char* file = __builtin_FILE(),
                                     unsigned line = __builtin_LINE())
        : value(static_cast<long long>(value)), file(file), line(line) {}

    __device__ __forceinline__ operator size_t() const { return static_cast<size_t>(value); }
};

// Faults the launch unless `count` items from `first` lie among the `length` items at `start`.
__device__ __forceinline__ void check_range(Index first, size_t count, size_t length,
                                            const volatile void* start) {
    bool starts_outside = size_t(first) > length;
    if (starts_outside || count > length - size_t(first)) {
        size_t culprit = starts_outside ? size_t(first) : size_t(first) + count - 1;
        fail(first.file, first.line, nullptr, static_cast<long long>(culprit), length, start);
    }
}
#else
using Index = size_t;

__device__ __forceinline__ void check_range(Index, size_t, size_t, const volatile void*) {}
#endif

template <class From, class To> struct AddsConst {};
template <class Item> struct AddsConst<Item, const Item> { using Holds = void; };

}  // namespace detail

// Instrumentation writes these two names into the user's source, so they are ones that no macro of
// the user's is likely to have.
using AnygpuHidden = detail::Hidden;

// Leaves the launch's number where the host can still read it after a fault. The CPU back end knows
// its launch, and a store would stop its block loop from vectorising.
__device__ __forceinline__ void anygpu_note(AnygpuHidden launch) {
#ifdef ANYGPU_HOST
    (void)launch;
#else
#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 900
    // In a graph, this lets the kernel be started before the one ahead of it has finished.
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    // Most blocks leave at the first test. The empty `asm` keeps the compiler from folding the two
    // into one, which makes every thread read five more special registers.
    if (__builtin_expect(blockIdx.x == 0, 0)) {
        asm volatile("");
        unsigned place = threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.y | blockIdx.z;
        if (place == 0 && launch.slot) {
            *static_cast<volatile unsigned long long*>(launch.slot) = launch.number;
        }
    }
#endif
}

// A pointer that knows its length. With bounds checks on, an index outside it faults the launch and
// names the line; with them off it costs what a pointer does.
template <class T>
class Span {
public:
    // Trivial, so that a span may stand in `__constant__` and `__shared__` memory.
    Span() = default;
    __device__ __forceinline__ Span(T* data, size_t size) : data_(data), size_(size) {}

    // A span of constant items from one of mutable items.
    template <class Item, class = typename detail::AddsConst<Item, T>::Holds>
    __device__ __forceinline__ Span(Span<Item> other) : data_(other.data()), size_(other.size()) {}

    __device__ __forceinline__ T* data() const { return data_; }
    __device__ __forceinline__ size_t size() const { return size_; }
    __device__ __forceinline__ bool empty() const { return size_ == 0; }
    __device__ __forceinline__ T* begin() const { return data_; }
    __device__ __forceinline__ T* end() const { return data_ + size_; }

    __device__ __forceinline__ T& operator[](detail::Index index) const {
        detail::check_range(index, 1, size_, data_);
        return data_[size_t(index)];
    }

    // The `count` items from `first` on.
    __device__ __forceinline__ Span subspan(detail::Index first, size_t count) const {
        detail::check_range(first, count, size_, data_);
        return {data_ + size_t(first), count};
    }

    // All the items from `first` on.
    __device__ __forceinline__ Span subspan(detail::Index first) const {
        detail::check_range(first, 0, size_, data_);
        return {data_ + size_t(first), size_ - size_t(first)};
    }

private:
    T* data_;
    size_t size_;
};

}  // namespace gpu

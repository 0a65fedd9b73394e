// The loops over threads that a split kernel is made of (see src/compile/split/). They are ordinary
// loops, so the compiler uses vectors only where that changes nothing.

namespace gpu {
template <class T> class Span;
}

namespace anygpu_host {

// One round of a loop over threads.
struct Thread {
    int rank;  // its item in the arrays of stored variables
    int step;
    size_t first_index;

    // Its place along x in the whole grid. The sum is of `int`s, since a sum that may wrap keeps
    // the compiler from seeing that neighbouring threads have neighbouring items.
    ANYGPU_INLINE unsigned place() const { return int(first_index) + step; }
    ANYGPU_INLINE size_t index() const { return first_index + step; }
};

// Neighbouring threads along x.
struct Run {
    int x, count, rank;
    unsigned short y, z;

    ANYGPU_INLINE Thread enter(int step) const {
        threadIdx.x = x + step;
        return {rank + step, step, size_t(blockIdx.x) * blockDim.x + x};
    }
};

// What every set of threads can do, given its `each_run`.
template <class Set> struct Threads {
    template <class Code> ANYGPU_INLINE void each(Code code) const {
        static_cast<const Set*>(this)->each_run([&](const Run run) __attribute__((__always_inline__)) {
            threadIdx.y = run.y;
            threadIdx.z = run.z;
            for (int step = 0; step < run.count; ++step) code(run.enter(step));
        });
    }
};

struct WholeBlock : Threads<WholeBlock> {
    const int width = blockDim.x, height = blockDim.y, rows = blockDim.y * blockDim.z;

    ANYGPU_INLINE WholeBlock() {}

    template <class Visit> ANYGPU_INLINE void each_run(Visit visit) const {
        Run run = {0, width, 0, 0, 0};
        for (int row = 0; row < rows; ++row, run.rank += width) {
            visit(run);
            if (++run.y == height) run.y = 0, ++run.z;
        }
    }
};

// Each row of a kernel with no barrier, in turn. If it `joins`, the kernel knows only its threads'
// places in the whole grid, so the next blocks along x are taken too, as if this one were wider.
template <bool joins, bool stores> struct Rows : Threads<Rows<joins, stores>> {
    // Stored variables should stay in the first cache.
    static constexpr int longest = stores ? 256 : max_threads;
    static constexpr unsigned widest = 4 * max_threads;

    int width = blockDim.x;
    Run run = {0, 0, 0, 0, 0};

    ANYGPU_INLINE Rows() {
        if constexpr (joins) {
            const unsigned fitting = widest / blockDim.x;
            blocks_run = blocks_in_row < fitting ? blocks_in_row : fitting;
            width *= blocks_run;
        }
    }

    ANYGPU_INLINE bool next() {
        run.x += run.count;
        if (run.x == width) {
            run.x = 0;
            if (++run.y == blockDim.y) run.y = 0, ++run.z;
        }
        // A run ends where `Thread::place` would overflow.
        const unsigned place = blockIdx.x * blockDim.x + run.x;
        const unsigned room = (1u << 31) - place % (1u << 31);
        run.count = width - run.x < longest ? width - run.x : longest;
        if (room < unsigned(run.count)) run.count = room;
        return run.z < blockDim.z;
    }

    template <class Visit> ANYGPU_INLINE void each_run(Visit visit) const { visit(run); }
};

// The threads of another set that take a branch.
struct Selection : Threads<Selection> {
    int length = 0;
    Run runs[max_threads];

    ANYGPU_INLINE Selection() {}
    ANYGPU_INLINE bool any() const { return length != 0; }

    template <class Visit> ANYGPU_INLINE void each_run(Visit visit) const {
        for (int at = 0; at < length; ++at) visit(runs[at]);
    }

    // Adds the threads of `run` from the step `first` up to `end`.
    ANYGPU_RUNTIME void add(const Run run, int first, int end) {
        if (first == end) return;
        if (first != 0 && length != 0 && runs[length - 1].rank + runs[length - 1].count == run.rank + first) {
            runs[length - 1].count += end - first;
        } else {
            runs[length++] = {run.x + first, end - first, run.rank + first, run.y, run.z};
        }
    }

    // Takes the threads for which `test` holds, and gives the rest to any `others`. A test that is
    // `repeatable` is first counted in a vector loop. The sum of the steps that pass it then tells
    // whether they are one run, which saves looking for its end.
    template <bool repeatable, class Set, class Test>
    ANYGPU_INLINE void choose(const Set& threads, Selection* others, Test test) {
        threads.each_run([&](const Run run) __attribute__((__always_inline__)) {
            threadIdx.y = run.y;
            threadIdx.z = run.z;
            constexpr int one = max_threads * max_threads;
            int tally = 0, sorted = 0;
            if constexpr (repeatable) {
                for (int step = 0; step < run.count; ++step) tally += test(run.enter(step)) ? one + step : 0;
            }
            for (int step = 0; step < run.count && (tally != 0 || !repeatable); ++step) {
                if (!test(run.enter(step))) continue;
                const int left = tally / one;
                const bool is_one_run = repeatable && tally % one == left * step + left * (left - 1) / 2;
                if (others) others->add(run, sorted, step);
                sorted = step + (is_one_run ? left : 1);
                add(run, step, sorted);
                if constexpr (repeatable) tally = is_one_run ? 0 : tally - (one + step);
            }
            if (others) others->add(run, sorted, run.count);
        });
    }
};

struct Slot {
    void* address;
};

// A variable of each thread. The spare items keep the arrays off each other's sets of the cache.
template <class T> struct Stored {
    template <class U> struct Mutable { using Type = U; };
    template <class U> struct Mutable<const U> { using Type = U; };
    union { typename Mutable<T>::Type items[max_threads + 16]; } __attribute__((__aligned__(64)));

    ANYGPU_INLINE Stored() {}
    ANYGPU_INLINE Slot slot(Thread thread) { return {items + thread.rank}; }
};

// The values that a block's threads offer to a shuffle. One that takes no part gives 0, as on fibers.
struct Offers {
    static constexpr size_t most_bytes = 8;
    alignas(64) char bytes[max_threads * most_bytes];

    ANYGPU_INLINE Offers() {
        const unsigned warps = (blockDim.x * blockDim.y * blockDim.z + warpSize - 1) / warpSize;
        __builtin_memset(bytes, 0, warps * warpSize * most_bytes);
    }

    template <class T> ANYGPU_INLINE void put(Thread thread, T value) {
        static_assert(sizeof(T) <= most_bytes && __is_trivial(T));
        __builtin_memcpy(bytes + thread.rank * sizeof(T), &value, sizeof(T));
    }

    template <gpu::detail::Shuffle mode, class T>
    ANYGPU_INLINE T take(Thread thread, int operand, int width = warpSize) const {
        const unsigned lane = thread.rank & (warpSize - 1);
        const int source = thread.rank - lane + gpu::detail::source_lane<mode>(lane, operand, width);
        T value;
        __builtin_memcpy(&value, bytes + source * sizeof(T), sizeof(T));
        return value;
    }
};

template <class Bits> constexpr bool names_whole_warp(Bits mask) {
    if (sizeof(Bits) == sizeof(Lanes) || warpSize == 32) return (Lanes(mask) & whole_warp) == whole_warp;
    return unsigned(mask) == ~0u;
}

static ANYGPU_INLINE void begin_split_block() { retire_fiber = end_split_block; }

static ANYGPU_INLINE void pass_split_barrier() {
    if (__atomic_load_n(worker->device_is_dead, __ATOMIC_RELAXED)) leave();
}

template <class T> struct Named { using Type = T; };
template <class T> T copy_of(T);
template <class T> ANYGPU_INLINE const T& as_const(T& object) { return object; }

// What the splitter assumes of the types that it cannot see. An lvalue comes as a reference.

template <class... Types>
constexpr bool can_store = (sizeof(Types) + ...) <= 256 && (__is_trivially_copyable(Types) && ...);

template <class T> constexpr bool is_constant = true;
template <class T> constexpr bool is_constant<T&> = false;
template <class T> constexpr bool is_constant<const T&> = true;

template <class T> constexpr bool is_no_array = true;
template <class T, size_t N> constexpr bool is_no_array<T (&)[N]> = false;

// No operator on such a type runs the user's code.
template <class T> constexpr bool is_built_in = !__is_class(T) && !__is_union(T);
template <class T> constexpr bool is_built_in<T&> = is_built_in<T>;
template <class T> constexpr bool is_built_in<const gpu::Span<T>> = true;
template <class T> constexpr bool is_built_in<gpu::Span<T>> = true;

// Its items lie outside it.
template <class T> constexpr bool is_handle = is_built_in<T> && is_no_array<T>;

}  // namespace anygpu_host

ANYGPU_INLINE void* operator new(size_t, anygpu_host::Slot slot) { return slot.address; }
ANYGPU_INLINE void* operator new[](size_t, anygpu_host::Slot slot) { return slot.address; }

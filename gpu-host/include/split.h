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
    // g++ sees that of an unsigned index only if it also knows that the top bit is clear.
    ANYGPU_INLINE unsigned small_place() const { return int(first_index % (1u << 31)) + step; }
    ANYGPU_INLINE size_t index() const { return first_index + step; }
};

// A call of this makes the compiler spend little on the code that follows.
__attribute__((cold)) ANYGPU_RUNTIME static void rarely() { asm volatile(""); }

// The compiler uses no vectors for a loop that calls this.
static ANYGPU_INLINE void stay_scalar() { asm volatile(""); }

static ANYGPU_INLINE bool has_small_places() {
    if (size_t(gridDim.x) * blockDim.x < 1u << 31) return true;
    rarely();
    return false;
}

// Neighbouring threads along x.
struct Run {
    int x, count, rank;
    unsigned short y, z;

    // Makes it the current row, and gives its first thread's place in the grid.
    ANYGPU_INLINE size_t enter() const {
        threadIdx.y = y;
        threadIdx.z = z;
        return size_t(blockIdx.x) * blockDim.x + x;
    }

    ANYGPU_INLINE Thread thread(size_t first_index, int step) const {
        threadIdx.x = x + step;
        return {rank + step, step, first_index};
    }
};

// A set of threads has `length` runs, and `run(at)` gives each. Whatever can be is kept out of line,
// since the compiler would work through it again for each loop of each kernel.
template <class Set, class Code> ANYGPU_INLINE void each_thread(const Set& threads, Code code) {
    for (int at = 0; at < threads.length; ++at) {
        const Run run = threads.run(at);
        const size_t first = run.enter();
#pragma GCC unroll 1
        for (int step = 0; step < run.count; ++step) code(run.thread(first, step));
    }
}

struct WholeBlock {
    const int width = blockDim.x, length = blockDim.y * blockDim.z;
    // A product with this divides by the height of the block.
    const unsigned height = blockDim.y, reciprocal = (1 << 20) / height + 1;

    ANYGPU_INLINE Run run(int row) const {
        const unsigned z = row * reciprocal >> 20;
        return {0, width, row * width, (unsigned short)(row - z * height), (unsigned short)z};
    }
};

// Each row of a kernel with no barrier, in turn. If it `joins`, the kernel knows only its threads'
// places in the whole grid, so the next blocks along x are taken too, as if this one were wider.
struct Rows {
    static constexpr int length = 1;
    int width, longest;
    Run current;

    ANYGPU_RUNTIME Rows(bool joins, bool stores) : current{} {
        const unsigned fitting = joins ? 4 * max_threads / blockDim.x : 1;
        blocks_run = blocks_in_row < fitting ? blocks_in_row : fitting;
        width = blocks_run * blockDim.x;
        // Stored variables should stay in the first cache.
        longest = stores ? 256 : max_threads;
    }

    ANYGPU_RUNTIME bool next() {
        current.x += current.count;
        if (current.x == width) {
            current.x = 0;
            if (++current.y == blockDim.y) current.y = 0, ++current.z;
        }
        // A run ends where `Thread::place` would overflow.
        const unsigned place = blockIdx.x * blockDim.x + current.x;
        const unsigned room = (1u << 31) - place % (1u << 31);
        current.count = width - current.x < longest ? width - current.x : longest;
        if (room < unsigned(current.count)) current.count = room;
        return current.z < blockDim.z;
    }

    ANYGPU_INLINE Run run(int) const { return current; }
};

// The threads of another set that take a branch.
struct Selection {
    int length = 0;
    Run runs[max_threads];

    ANYGPU_INLINE Selection() {}
    ANYGPU_INLINE Run run(int at) const { return runs[at]; }

    // Adds the threads of `run` from the step `first` up to `end`.
    ANYGPU_RUNTIME void add(const Run run, int first, int end) {
        if (first == end) return;
        Run* const last = first != 0 && length != 0 ? runs + length - 1 : nullptr;
        if (last && last->rank + last->count == run.rank + first) {
            last->count += end - first;
        } else {
            runs[length++] = {run.x + first, end - first, run.rank + first, run.y, run.z};
        }
    }

    // Takes the threads for which `test` holds, and gives the rest to any `others`. A test that is
    // `repeatable` is first counted in a vector loop. The sum of the steps that pass it then tells
    // whether they are one run, which saves looking for its end.
    template <bool repeatable, class Set, class Test>
    ANYGPU_INLINE void choose(const Set& threads, Selection* others, Test test) {
        for (int at = 0; at < threads.length; ++at) {
            const Run run = threads.run(at);
            const size_t first = run.enter();
            constexpr unsigned one = max_threads * max_threads;
            unsigned tally = 0;
            int sorted = 0;
            if constexpr (repeatable) {
#pragma GCC unroll 1
                for (int step = 0; step < run.count; ++step) {
                    tally += test(run.thread(first, step)) ? one + step : 0;
                }
            }
            for (int step = 0; step < run.count && (tally != 0 || !repeatable); ++step) {
                if (!test(run.thread(first, step))) continue;
                const unsigned left = tally / one;
                const bool is_one_run = repeatable && tally % one == left * step + left * (left - 1) / 2;
                if (others) others->add(run, sorted, step);
                sorted = step + (is_one_run ? left : 1);
                add(run, step, sorted);
                if (is_one_run) break;
                tally -= one + step;
            }
            if (others) others->add(run, sorted, run.count);
        }
    }
};

struct Slot {
    void* address;
};

template <class T> constexpr bool is_no_array = true;
template <class T, size_t N> constexpr bool is_no_array<T (&)[N]> = false;

// A variable of each thread. The spare items keep the arrays off each other's sets of the cache.
template <class T> struct Stored {
    template <class U> struct Mutable { using Type = U; };
    template <class U> struct Mutable<const U> { using Type = U; };
    // On a stack such an array is aligned to 16 bytes, and kernels that read it as an `int4` rely on it.
    struct alignas(T) alignas(sizeof(T) >= 16 && !is_no_array<T&> ? 16 : 1) Item {
        typename Mutable<T>::Type value;
    };
    union { Item items[max_threads + 16]; } __attribute__((__aligned__(64)));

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

// The rules of the warp operations that give every lane the same result.
namespace pooled {

struct WideBallot {
    static constexpr int64_t start = 0;
    static ANYGPU_INLINE int64_t add(int64_t lanes, bool holds, unsigned lane) {
        return lanes | uint64_t(holds) << lane;
    }
    template <class> static ANYGPU_INLINE uint64_t result(int64_t lanes) { return lanes; }
};

// CUDA's votes take an `int`.
struct Ballot : WideBallot {
    static ANYGPU_INLINE int64_t add(int64_t lanes, int holds, unsigned lane) {
        return WideBallot::add(lanes, holds, lane);
    }
    template <class> static ANYGPU_INLINE gpu::detail::Mask result(int64_t lanes) { return lanes; }
};

struct Any : Ballot {
    template <class> static ANYGPU_INLINE int result(int64_t lanes) { return lanes != 0; }
};

struct All : Ballot {
    static ANYGPU_INLINE int64_t add(int64_t lanes, int holds, unsigned lane) {
        return WideBallot::add(lanes, !holds, lane);
    }
    template <class> static ANYGPU_INLINE int result(int64_t lanes) { return lanes == 0; }
};

template <gpu::detail::Reduction reduction, int64_t identity> struct Reduced {
    static constexpr int64_t start = identity;
    static ANYGPU_INLINE int64_t add(int64_t total, int64_t value, unsigned) {
        using gpu::detail::Reduction;
        return ANYGPU_REDUCED(reduction, total, value);
    }
    template <class T> static ANYGPU_INLINE decltype(+T()) result(int64_t total) { return total; }
};

using Add = Reduced<gpu::detail::Reduction::add_, 0>;
using Min = Reduced<gpu::detail::Reduction::min_, __INT64_MAX__>;
using Max = Reduced<gpu::detail::Reduction::max_, -__INT64_MAX__>;
using And = Reduced<gpu::detail::Reduction::and_, -1>;
using Or = Reduced<gpu::detail::Reduction::or_, 0>;
using Xor = Reduced<gpu::detail::Reduction::xor_, 0>;

}  // namespace pooled

// The result of such an operation in each warp of a block.
template <class Rule> struct Pool {
    int64_t totals[max_threads / warpSize];

    ANYGPU_INLINE Pool() {
        for (int64_t& total : totals) total = Rule::start;
    }

    template <class T> ANYGPU_INLINE void put(Thread thread, T value) {
        int64_t& total = totals[unsigned(thread.rank) / warpSize];
        total = Rule::add(total, value, unsigned(thread.rank) % warpSize);
    }

    template <class T> ANYGPU_INLINE auto take(Thread thread) const {
        return Rule::template result<T>(totals[unsigned(thread.rank) / warpSize]);
    }
};

template <class Bits> constexpr bool names_whole_warp(Bits mask) {
    if (sizeof(Bits) == sizeof(Lanes) || warpSize == 32) return (Lanes(mask) & whole_warp) == whole_warp;
    return unsigned(mask) == ~0u;
}

// Marks the block as split. Doing so again at the end lets the compiler drop the loop over threads.
struct SplitBlock {
    ANYGPU_INLINE SplitBlock() { retire_fiber = end_split_block; }
    ANYGPU_INLINE ~SplitBlock() { retire_fiber = end_split_block; }
};

static ANYGPU_INLINE void pass_split_barrier() {
    // As on fibers, memory is read again after a barrier, which another block may have changed.
    asm volatile("" ::: "memory");
    if (__atomic_load_n(worker->device_is_dead, __ATOMIC_RELAXED)) leave();
}

// An atomic on a block's shared memory, which only this worker can reach, in a kernel with no fibers.
namespace unshared {

#define ANYGPU_UNSHARED(name, next) \
    template <class T> ANYGPU_INLINE T name(T* address, Same<T> value) { \
        const T old = *address; \
        *address = next; \
        return old; \
    }

template <class T> ANYGPU_INLINE T wrapping_sum(T a, T b) {
    return T(0.5) == 0 ? T(uint64_t(a) + uint64_t(b)) : T(a + b);
}

ANYGPU_UNSHARED(atomicAdd, wrapping_sum(old, value))
ANYGPU_UNSHARED(atomicMin, value < old ? value : old)
ANYGPU_UNSHARED(atomicMax, old < value ? value : old)
ANYGPU_UNSHARED(atomicOr, old | value)

}  // namespace unshared

template <class T> struct Named { using Type = T; };
template <class T> T copy_of(T);
template <class T> ANYGPU_INLINE const T& as_const(T& object) { return object; }

// What the splitter assumes of the types that it cannot see. An lvalue comes as a reference.

template <class... Types>
constexpr bool can_store = (sizeof(Types) + ...) <= 256 && (__is_trivially_copyable(Types) && ...);

template <class T> constexpr bool is_constant = true;
template <class T> constexpr bool is_constant<T&> = false;
template <class T> constexpr bool is_constant<const T&> = true;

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

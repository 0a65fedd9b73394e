// Runs a range of blocks on one worker thread. A split kernel runs a whole block in one call (see
// split.h). Any other is called in a plain loop over the threads until one of them has to wait for
// another; from then on each thread is a fiber (see scheduler.h).

namespace anygpu_host {

// The next types mirror their namesakes in src/run/abi.rs, which explains their members.

enum class Finding : uint32_t {
    trap,
    no_stacks,
    barriers_differ,
    lanes_missing,
    index_out_of_bounds,
    misaligned,
    division_by_zero,
    read_after_write,
    write_after_read,
    write_after_write,
    out_of_step,
    waits_when_split,
    global_read_races,
    global_write_races,
    never_written,
};

struct Evidence {
    Finding finding;
    const void* code;
    uintptr_t address;
    uint64_t number;
    const char* text;
    const void* other_code;
    unsigned other_thread;
};

struct Range {
    uintptr_t start, size;
};

struct Records {
    uintptr_t cells, states;
    uint32_t first_thread, first_unordered;
    Range ordered;
};

struct Permit {
    Range range;
    void* shadow;
    bool writable;
    Records records;
    const void* quick_code;
    uint64_t cell_of_site;
};

struct Signals {
    uint16_t fenced, signalled, at_grid_barrier[2];
};

// An `update` is an atomic that reads what it replaces, and a `racy` access races on purpose.
enum class Style : uint8_t { plain, volatile_, atomic, update, racy };

struct Worker {
    uint3 grid, block;
    uint64_t first_block, end_block;
    void (*run_threads)();
    const char* arguments;
    Range static_shared, dynamic_shared;
    void* scratch;
    char* lead_stack;
    const bool* device_is_dead;
    uint64_t random, time;
    bool is_new;
    uint32_t threads_per_block, threads;
    uintptr_t site_origin;
    Signals* signals;
    bool* launch_has_fenced;
    uint32_t barrier_phases, grid_barriers;
    void (*switch_stack)(void** save, void* stack);
    void (*start_stack)(void** save, void* top, void (*entry)());
    char* const* (*fiber_stacks)(Worker*);
    void (*report)(Worker*, const Evidence*);
    bool (*permit)(Worker*, const Range* access, bool writes, const void* code, Permit*);
    bool (*warn)(Worker*, const Evidence*);
    bool (*is_before)(Worker*, uintptr_t address, uint32_t thread, Range* threads);
    bool (*computes)(Worker*, const void* from, const void* to);
    void* (*allocate)(Worker*, size_t bytes);
    bool (*release)(Worker*, void* memory, const void* code);
    void (*rest)(uint32_t nanoseconds);
    uint64_t (*nanoseconds)();
    uint3 block_index, thread_index;
    void* home;
};

static __thread Worker* worker;
// Null while the block is a plain loop. A pointer keeps the scheduler out of modules that never
// wait.
static __thread void (*retire_fiber)();
// Stands in `retire_fiber` while a split kernel runs, and so ends the loop over threads.
ANYGPU_RUNTIME static void end_split_block() {}
// The blocks that are left in this row of the range, and how many of them a call has run.
static __thread unsigned blocks_in_row, blocks_run;

// An array whose atomic additions this worker is gathering (see private_sums.h).
struct Gathering {
    void* items;
    size_t length, misses;
    void (*add_sums)(const Gathering&);
};
static __thread Gathering gatherings[2];
static __thread bool may_gather;

ANYGPU_RUNTIME static void end_private_sums() {
    if (!may_gather) return;
    may_gather = false;
    for (Gathering& gathering : gatherings) {
        if (gathering.items) gathering.add_sums(gathering);
        gathering.items = nullptr;
    }
}

#if ANYGPU_INSTRUMENTED
ANYGPU_RUNTIME static void run_watched_block();
#endif

// Returns to the Rust side from any depth of any fiber.
[[noreturn]] ANYGPU_RUNTIME static void leave() {
    void* abandoned;
    worker->switch_stack(&abandoned, worker->home);
    __builtin_unreachable();
}

// The worker, for a call that may have to say which thread made it.
ANYGPU_RUNTIME static Worker* located_worker() {
    worker->block_index = blockIdx;
    worker->thread_index = threadIdx;
    // A split kernel may run several blocks as one.
    worker->block_index.x += threadIdx.x / blockDim.x;
    worker->thread_index.x %= blockDim.x;
    return worker;
}

[[noreturn]] ANYGPU_RUNTIME static void fail(const Evidence& evidence) {
    worker->report(located_worker(), &evidence);
    leave();
}

[[noreturn]] ANYGPU_RUNTIME static void trap() { fail({Finding::trap, ANYGPU_CALLER}); }

ANYGPU_RUNTIME static void leave_if_dead() {
    if (__atomic_load_n(worker->device_is_dead, __ATOMIC_RELAXED)) leave();
}

ANYGPU_RUNTIME static void run_blocks() {
    const uint3 grid = worker->grid;
    const uint64_t row = worker->first_block / grid.x;
    uint3 index = {unsigned(worker->first_block % grid.x), unsigned(row % grid.y),
                   unsigned(row / grid.y)};
    gatherings[0] = gatherings[1] = {};
    may_gather = true;
    for (uint64_t left = worker->end_block - worker->first_block; left != 0; left -= blocks_run) {
        leave_if_dead();
        blockIdx = index;
        threadIdx = {0, 0, 0};
        retire_fiber = nullptr;
        blocks_in_row = left < grid.x - index.x ? left : grid.x - index.x;
        blocks_run = 1;
#if ANYGPU_INSTRUMENTED
        run_watched_block();
#else
        worker->run_threads();
        if (retire_fiber) retire_fiber();
#endif
        if ((index.x += blocks_run) != grid.x) continue;
        index.x = 0;
        if (++index.y != grid.y) continue;
        index.y = 0;
        ++index.z;
    }
    end_private_sums();
    leave();
}

// A thread's first use of a thread-local variable allocates them all, and glibc before 2.40 then
// overwrites vector registers. None is in use here.
ANYGPU_RUNTIME static void set_worker(Worker* lent) {
    worker = lent;
    asm volatile("" ::: "memory");
}

ANYGPU_EXPORT ANYGPU_RUNTIME void anygpu_enter(Worker* lent) {
    set_worker(lent);
    gridDim.x = lent->grid.x, gridDim.y = lent->grid.y, gridDim.z = lent->grid.z;
    blockDim.x = lent->block.x, blockDim.y = lent->block.y, blockDim.z = lent->block.z;
    lent->start_stack(&lent->home, lent->lead_stack, run_blocks);
    worker = nullptr;
}

ANYGPU_RUNTIME static const char* packed_arguments() { return worker->arguments; }
ANYGPU_RUNTIME static uintptr_t dynamic_shared() { return worker->dynamic_shared.start; }

// Initialises the reference that an `extern __shared__` array is rewritten to.
struct DynamicShared {
    template <class Array> operator Array&() const {
        return *reinterpret_cast<Array*>(dynamic_shared());
    }
};

// The first argument of `__launch_bounds__`.
constexpr size_t launch_bound(size_t threads, size_t = 0, size_t = 0) {
    return threads == 0 ? 1024 : threads;
}

// Where each argument lies in a packed launch. The Rust side reads this from the file.
template <size_t Count> struct Layout {
    uint32_t count;
    struct { uint32_t offset, size; } arguments[Count + 1];
};

// One argument in a packed launch, where a reference is an address.
template <class Parameter> struct Argument { Parameter value; };

template <class... Parameters> constexpr auto layout_of(void (*)(Parameters...)) {
    const uint32_t sizes[] = {sizeof(Argument<Parameters>)..., 0};
    const uint32_t alignments[] = {alignof(Argument<Parameters>)..., 1};
    Layout<sizeof...(Parameters)> layout = {sizeof...(Parameters), {}};
    uint32_t end = 0;
    for (uint32_t at = 0; at < layout.count; ++at) {
        const uint32_t offset = (end + alignments[at] - 1) / alignments[at] * alignments[at];
        layout.arguments[at] = {offset, sizes[at]};
        end = offset + sizes[at];
    }
    return layout;
}

// Runs the block's threads from `threadIdx` on, or that thread alone once there are fibers.
template <auto Kernel, class... Parameters>
ANYGPU_INLINE void loop_over_threads(Parameters... arguments) {
    // Strict mode always has fibers, and an access that is moved out of this loop loses its line.
    if constexpr (ANYGPU_STRICT) return Kernel(arguments...);
    const uint3 first = threadIdx;
    const uint3 size = {blockDim.x, blockDim.y, blockDim.z};
    for (unsigned z = first.z; z < size.z; ++z) {
        threadIdx.z = z;
        for (unsigned y = first.y; y < size.y; ++y) {
            threadIdx.y = y;
            for (unsigned x = first.x; x < size.x; ++x) {
                threadIdx.x = x;
                Kernel(arguments...);
                if (retire_fiber) return;
            }
        }
    }
}

template <auto Kernel, size_t... Positions, class... Parameters>
ANYGPU_INLINE void unpack_and_run(void (*kernel)(Parameters...)) {
    if constexpr (sizeof...(Positions) < sizeof...(Parameters)) {
        unpack_and_run<Kernel, Positions..., sizeof...(Positions)>(kernel);
    } else {
        constexpr auto layout = layout_of(Kernel);
        const char* packed = packed_arguments();
        loop_over_threads<Kernel, Parameters...>(
            ((Argument<Parameters>*)(packed + layout.arguments[Positions].offset))->value...);
    }
}

struct Variable {
    const volatile void* address;
    size_t size;
};

}  // namespace anygpu_host

// What the compiler appends for each requested kernel and variable.
#define ANYGPU_HOST_KERNEL(number, name, ...) \
    ANYGPU_EXPORT const char anygpu_kernel_name_##number[] = name; \
    ANYGPU_EXPORT constexpr auto anygpu_kernel_layout_##number = \
        anygpu_host::layout_of(&__VA_ARGS__); \
    ANYGPU_EXPORT __attribute__((__flatten__)) void anygpu_kernel_run_##number() { \
        anygpu_host::unpack_and_run<&__VA_ARGS__>(&__VA_ARGS__); \
    }

#define ANYGPU_HOST_VARIABLE(number, name, ...) \
    ANYGPU_EXPORT const char anygpu_variable_name_##number[] = name; \
    ANYGPU_EXPORT const anygpu_host::Variable anygpu_variable_##number = { \
        __builtin_addressof(__VA_ARGS__), sizeof(__VA_ARGS__)};

// The entry of a virtual table for a function with no body.
ANYGPU_EXPORT ANYGPU_RUNTIME void __cxa_pure_virtual() { anygpu_host::trap(); }

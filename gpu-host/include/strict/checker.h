// What strict mode knows of the block that a worker is running, and how it raises a warning.

namespace anygpu_host {

// A lenient library only notes which line last wrote each word of global memory.
constexpr bool is_lenient = ANYGPU_LENIENT;

// One access to one byte of shared memory. Time ticks at each event that can order two threads.
struct Touch {
    uint64_t time;
    int32_t code;  // from `trap`, to fit
    uint16_t thread;
    Style style;
    bool copies_unwritten;
};

// The last write to a byte, and the last reads by two different threads.
struct Shadow {
    Touch write, reads[2];
};
static_assert(sizeof(Shadow) == ANYGPU_SHADOW_BYTES);

// When a thread last met its warp, published its writes, and looked for those of others.
struct Clocks {
    uint64_t met, released, acquired;
};

// What is known of a thread only until its block ends.
struct Conduct {
    // Its latest read of unwritten memory, and the bytes of all such reads that it has not stored
    // elsewhere.
    const void* unwritten_code;
    uintptr_t unwritten_address;
    uint32_t unwritten_bytes;
    // The block's phases below this one came before its last warp operation.
    uint16_t met_phases;
    Style plain_style;
};

// The hooks run ahead of an access, so what a store wrote shows only at a later hook.
struct PendingStore {
    Range range;
    // The part of it that gets cells.
    Range recorded;
    const void* code;
    uintptr_t cells, states;
    Shadow* shadow;
    uint64_t cell;
    uint32_t first_thread;
};

constexpr unsigned permit_count = 512, grant_count = 16, told_count = 64;

struct Checker {
    Block block;
    // One for each instruction, and the latest that Rust has granted, which any of them may take.
    Permit permits[permit_count], grants[grant_count];
    unsigned granted;
    Clocks clocks[max_threads];
    Conduct threads[max_threads];
    Worker* worker;
    uint64_t start_time, barrier_time;
    // Where the first thread at the pending barrier waits.
    unsigned barrier_site, barrier_thread;
    const void* barrier_code;
    // A racing write is harmless if it stores what was there, which shows only after it.
    Evidence doubt;
    size_t doubted_size;
    char doubted_bytes[64];
    PendingStore store;

    // The number of the block's first thread in the launch, and of the running point in its tile.
    uint32_t first_thread, point;
    uint64_t cell_of_thread;
    // A phase ends where threads meet, unless it has had no access to global memory.
    uint32_t phase;
    bool phase_is_used;
    // Whether a thread has read a word that may be a flag, and whether the next read is one.
    bool has_acquired, is_polling;
    // The threads of a launch on another stream that has no order with this one, in these cells.
    Range unordered;
    uintptr_t unordered_cells;

    // A read of unwritten memory waits for the next barrier, as a race may be the true cause.
    Evidence suspicion;
    // The latest answer of `worker->computes`.
    const void *copy_from, *copy_to;
    bool copy_computes;
    // Warnings that this launch has raised, so that a loop does not call Rust each time round.
    uintptr_t told[told_count];
};
static_assert(sizeof(Checker) <= ANYGPU_SCRATCH_BYTES);

#define ANYGPU_CHECKER (*static_cast<anygpu_host::Checker*>(anygpu_host::worker->scratch))

ANYGPU_RUNTIME_INLINE static uintptr_t key_of(const Evidence& evidence) {
    return (uintptr_t(evidence.code) * 31 + uintptr_t(evidence.other_code)) * 31 +
           unsigned(evidence.finding);
}

// Reports a mistake that the kernel survives, unless the device takes those as faults.
ANYGPU_RUNTIME static void warn(Checker& checker, const Evidence& evidence) {
    const uintptr_t key = key_of(evidence);
    if (checker.told[key % told_count] == key) return;
    checker.told[key % told_count] = key;
    if (!checker.worker->warn(located_worker(), &evidence)) leave();
}

// Notes the byte that a racing store is about to overwrite.
ANYGPU_RUNTIME static void doubt_byte(Checker& checker, const Evidence& evidence) {
    if (checker.doubted_size == 0) checker.doubt = evidence;
    const size_t offset = evidence.address - checker.doubt.address;
    if (offset > checker.doubted_size || offset >= sizeof checker.doubted_bytes) return;
    checker.doubted_bytes[offset] = *reinterpret_cast<const char*>(evidence.address);
    checker.doubted_size = offset + 1;
}

// Whether the store that was in doubt, and has happened by now, changed a byte.
ANYGPU_RUNTIME_INLINE static bool settle_doubt(Checker& checker) {
    const char* bytes = reinterpret_cast<const char*>(checker.doubt.address);
    bool changed = false;
    for (size_t at = 0; at < checker.doubted_size; ++at) {
        changed |= bytes[at] != checker.doubted_bytes[at];
    }
    checker.doubted_size = 0;
    return changed;
}

}  // namespace anygpu_host

// Races on global memory.
//
// Eight bytes have three cells, each of which records one access. Each of the two words has a main
// cell, for its last write or else a read, and they share a spare one for a further access. Workers
// update cells with no lock. An update that is lost can hide a race, but cannot make one up.
//
// An aligned access of 8 or 16 bytes takes only its lowest word's cells, unless a narrower one has
// taken the others. Most memory is always used at one width, and for that nothing is lost.

namespace anygpu_host {

// A cell's fields, from its lowest bit. src/strict/shadow.rs reads them too.
constexpr uint64_t cell_bytes = 15;  // a bit for each byte of the word
constexpr uint64_t cell_writes = 16;
constexpr uint64_t cell_is_atomic = 32;  // or volatile, or racing on purpose
// Of a main cell's write: that threads have written the word with no order, so a reader may see any
// of theirs. Of its read: that the spare cell has one by another block, which is enough readers.
constexpr uint64_t cell_is_repeated = 64;
// In the spare cell: that it is of the second word.
constexpr uint64_t cell_is_second = 64;
constexpr uint64_t cell_is_wide = 128;  // it stands for the next words too
constexpr unsigned site_shift = 8, phase_shift = 25, thread_shift = 34;
constexpr uint64_t site_count = 1 << (phase_shift - site_shift);
constexpr uint32_t last_phase = (1 << (thread_shift - phase_shift)) - 1;

ANYGPU_RUNTIME_INLINE static uint32_t thread_of(uint64_t cell) { return cell >> thread_shift; }
ANYGPU_RUNTIME_INLINE static uint32_t phase_of(uint64_t cell) {
    return cell >> phase_shift & last_phase;
}

ANYGPU_RUNTIME_INLINE static uint64_t* main_cell(uintptr_t cells, uintptr_t address) {
    return reinterpret_cast<uint64_t*>(cells) + address / 4 + address / 8;
}

ANYGPU_RUNTIME_INLINE static uint64_t* spare_cell(uintptr_t cells, uintptr_t address) {
    return reinterpret_cast<uint64_t*>(cells) + address / 8 * 3 + 2;
}

ANYGPU_RUNTIME_INLINE static uint64_t half_of(uintptr_t address) {
    return address / 4 % 2 * cell_is_second;
}

// The bytes of the word at `address` that come before `end`.
ANYGPU_RUNTIME_INLINE static uint64_t bytes_of(uintptr_t address, uintptr_t end) {
    if (__builtin_expect((address | end) % 4 == 0, 1)) return cell_bytes;
    return ((1u << (end - address < 4 ? end - address : 4)) - 1) << address % 4 & cell_bytes;
}

#define ANYGPU_FOR_WORDS(address, range) \
    for (uintptr_t address = (range).start, end = address + (range).size; address < end; \
         address = (address | 3) + 1)
#define ANYGPU_GET(cell) __atomic_load_n(cell, __ATOMIC_ACQUIRE)
#define ANYGPU_SET(cell, value) __atomic_store_n(cell, value, __ATOMIC_RELEASE)

// Narrows an access to the part that takes cells, and gives the flag for that.
ANYGPU_RUNTIME_INLINE static uint64_t narrow(const Records& records, Range& access) {
    if (__builtin_expect(access.size <= 4, 1) || is_lenient) return 0;
    if ((access.size != 8 && access.size != 16) || (access.start & (access.size - 1)) != 0)
        return 0;
    const uint64_t* const cells = main_cell(records.cells, access.start);
    const uint64_t first_unordered = uint64_t(records.first_unordered) << thread_shift;
    const bool is_tail_used = ANYGPU_GET(cells + 1) >= first_unordered ||
                              (access.size == 16 && (ANYGPU_GET(cells + 3) >= first_unordered ||
                                                     ANYGPU_GET(cells + 4) >= first_unordered));
    if (is_tail_used) {
        // Only the lowest cell knows that the other words were written, perhaps with the same
        // values.
        const uint64_t lowest = ANYGPU_GET(cells);
        if (lowest < first_unordered || (~lowest & (cell_is_wide | cell_writes)) != 0) return 0;
    }
    access.size = 4;
    return cell_is_wide;
}

// A cell is the sum of what its site gives, what its thread gives, and its bytes.
ANYGPU_RUNTIME_INLINE static uint64_t cell_of_site(const Checker& checker, const Records& records,
                                                   bool writes, const void* code) {
    // A call takes at least four bytes, so a quarter of its address still tells it from the next.
    const uint64_t site = (uintptr_t(code) - 1 - checker.worker->site_origin) / 4;
    return uint64_t(records.first_thread) << thread_shift |
           (site < site_count ? site : 0) << site_shift | writes * cell_writes;
}

ANYGPU_RUNTIME_INLINE static void set_cell_of_thread(Checker& checker) {
    const unsigned rank = checker.block.current;
    checker.cell_of_thread = uint64_t(checker.first_thread + rank + checker.point) << thread_shift |
                             uint64_t(checker.phase) << phase_shift |
                             (checker.threads[rank].plain_style != Style::plain) * cell_is_atomic;
}

// Gives a number that the phase of each access so far is below. Once the phases have run out, that
// of each later access is too.
ANYGPU_RUNTIME_INLINE static uint32_t end_phase(Checker& checker) {
    if (checker.phase == last_phase) return last_phase + 1;
    checker.phase += checker.phase_is_used;
    checker.phase_is_used = false;
    return checker.phase;
}

// Tells other blocks that they may have been let at what this block has read so far, and with a
// fence also at what it has written.
ANYGPU_RUNTIME static void note_signal(bool is_fence) {
    const Checker& checker = ANYGPU_CHECKER;
    const Worker& worker = *checker.worker;
    if (worker.threads == 0) return;
    Signals& own = worker.signals[worker.first_block];
    if (own.signalled <= checker.phase)
        __atomic_store_n(&own.signalled, checker.phase + 1, __ATOMIC_RELAXED);
    if (!is_fence) return;
    __atomic_store_n(&own.fenced, checker.phase + 1, __ATOMIC_RELAXED);
    __atomic_store_n(worker.launch_has_fenced, true, __ATOMIC_RELAXED);
}

// Whether anything could have ordered two accesses of this launch. A doubtful order counts as one.
ANYGPU_RUNTIME static bool is_ordered(const Checker& checker, uint32_t thread, uint64_t earlier,
                                      uint64_t later) {
    const Worker& worker = *checker.worker;
    const uint32_t phase = phase_of(earlier), rank = thread - checker.first_thread,
                   own = checker.block.current;
    if (rank < worker.threads_per_block) {
        if (phase < worker.barrier_phases) return true;
        if (checker.point != 0) {
            // A tile's thread runs both before and after its points.
            if (rank == 0) return true;
        } else if (rank / warpSize == own / warpSize) {
            if ((earlier | later) & cell_is_atomic) return true;
            if (phase < checker.threads[rank].met_phases && phase < checker.threads[own].met_phases)
                return true;
        }
    }
    const Signals& theirs = worker.signals[thread / worker.threads_per_block];
    if (worker.grid_barriers != 0 && phase < theirs.at_grid_barrier[(worker.grid_barriers - 1) % 2])
        return true;
    const bool writes = earlier & cell_writes, is_atomic = earlier & cell_is_atomic;
    // A flag that is polled may be set by a plain store after a fence.
    if (is_atomic && !writes && worker.signals[worker.first_block].fenced != 0) return true;
    if (!checker.has_acquired && !(later & cell_is_atomic && !(later & cell_writes))) return false;
    return is_atomic ||
           phase < __atomic_load_n(writes ? &theirs.fenced : &theirs.signalled, __ATOMIC_RELAXED);
}

// Whether two accesses race, of which one is a write.
ANYGPU_RUNTIME_INLINE static bool cells_race(Checker& checker, Records& records, uintptr_t address,
                                             uint64_t earlier, uint64_t later) {
    const uint32_t thread = thread_of(earlier);
    if (thread < records.first_unordered || thread == thread_of(later)) return false;
    if (!(earlier & later & cell_bytes) || earlier & later & cell_is_atomic) return false;
    if (thread - records.first_thread < checker.worker->threads) {
        return !is_ordered(checker, thread - records.first_thread, earlier, later);
    }
    if (thread - records.ordered.start < records.ordered.size) return false;
    if (earlier & cell_is_atomic && checker.has_acquired) return false;
    if (thread - checker.unordered.start < checker.unordered.size &&
        checker.unordered_cells == records.cells)
        return true;
    Range threads;
    const bool is_before = checker.worker->is_before(checker.worker, address, thread, &threads);
    (is_before ? records.ordered : checker.unordered) = threads;
    if (!is_before) checker.unordered_cells = records.cells;
    return !is_before;
}

// A race that `is_doubtful` is none if the store changes nothing.
ANYGPU_RUNTIME static void note_race(Checker& checker, uintptr_t address, uint64_t earlier,
                                     uint64_t later, bool is_doubtful, const void* code) {
    const void* site = reinterpret_cast<void*>(checker.worker->site_origin +
                                               (earlier >> site_shift) % site_count * 4);
    const Finding finding =
        later & cell_writes ? Finding::global_write_races : Finding::global_read_races;
    uint64_t bytes = earlier & later & cell_bytes;
    if (is_doubtful && earlier & later & cell_is_wide) bytes = (1u << checker.store.range.size) - 1;
    for (; bytes != 0; bytes &= bytes - 1) {
        const uintptr_t byte = (address & ~uintptr_t(3)) + __builtin_ctzll(bytes);
        const Evidence evidence = {
            finding, code, byte, earlier, nullptr, site, checker.block.current};
        if (!is_doubtful) return warn(checker, evidence);
        doubt_byte(checker, evidence);
    }
}

// Puts a read on record, unless `main` is a write that it may race with.
ANYGPU_RUNTIME static bool record_read(const Checker& checker, const Records& records,
                                       uintptr_t address, uint64_t main, uint64_t own) {
    if (thread_of(main) < records.first_unordered) {
        ANYGPU_SET(main_cell(records.cells, address), own);
        return true;
    }
    const bool is_write = main & cell_writes;
    if ((main & cell_is_repeated && !is_write) || (main ^ own) >> phase_shift == 0) return true;
    const uint32_t rank = thread_of(main) - records.first_thread - checker.first_thread;
    const bool is_of_block = rank < checker.worker->threads_per_block;
    const bool is_past = is_of_block && phase_of(main) < checker.worker->barrier_phases;
    if (is_write && !is_past) return false;
    if (is_past && !is_write) {
        ANYGPU_SET(main_cell(records.cells, address), own);
        return true;
    }
    if (!is_of_block) ANYGPU_SET(main_cell(records.cells, address), main | cell_is_repeated);
    ANYGPU_SET(spare_cell(records.cells, address), own | half_of(address));
    return true;
}

ANYGPU_RUNTIME static void check_global_read(Checker& checker, Records& records, Range access,
                                             uint64_t cell, const void* code) {
    ANYGPU_FOR_WORDS(address, access) {
        const uint64_t own = cell | bytes_of(address, end),
                       main = ANYGPU_GET(main_cell(records.cells, address));
        // An atomic read must not push the plain write before an atomic one out of the spare cell.
        if (main & own & cell_is_atomic && main & cell_writes &&
            thread_of(main) >= records.first_unordered)
            continue;
        if (record_read(checker, records, address, main, own)) continue;
        const bool is_of_launch = thread_of(main) - records.first_thread < checker.worker->threads;
        if (!(is_of_launch && main & cell_is_repeated) &&
            cells_race(checker, records, address, main, own)) {
            note_race(checker, address, main, own, false, code);
        }
        is_of_launch ? ANYGPU_SET(spare_cell(records.cells, address), own | half_of(address))
                     : ANYGPU_SET(main_cell(records.cells, address), own);
    }
}

// Whether only the writer itself, and launches before its own, are on record for a word.
ANYGPU_RUNTIME_INLINE static bool is_uncontested(const Records& records, uintptr_t address,
                                                 uint32_t writer) {
    const uint32_t first = thread_of(ANYGPU_GET(main_cell(records.cells, address)));
    const uint32_t second = thread_of(ANYGPU_GET(spare_cell(records.cells, address)));
    return (first < records.first_unordered || first == writer) &&
           (second < records.first_unordered || second == writer);
}

ANYGPU_RUNTIME static void check_global_write(Checker& checker, Records& records, Range access,
                                              uint64_t cell, Style style, const void* code) {
    ANYGPU_FOR_WORDS(address, access) {
        const uint64_t own = cell | bytes_of(address, end),
                       main = ANYGPU_GET(main_cell(records.cells, address));
        const uint64_t spare = ANYGPU_GET(spare_cell(records.cells, address));
        bool is_doubtful = main & cell_writes && style != Style::update;
        for (uint64_t earlier = main;; earlier = spare) {
            if (cells_race(checker, records, address, earlier, own)) {
                note_race(checker, address, earlier, own, is_doubtful, code);
                break;
            }
            if (earlier == spare || (spare & cell_is_second) != half_of(address)) break;
            // A reader sees no difference if the launch writes again what it wrote before.
            is_doubtful &= thread_of(main) - records.first_thread < checker.worker->threads;
        }
    }
}

// Puts a write on record over what others have done with the word in this launch.
ANYGPU_RUNTIME static void record_contested_write(Checker& checker, uintptr_t address,
                                                  uint64_t own) {
    const PendingStore& store = checker.store;
    uint64_t* const place = main_cell(store.cells, address);
    uint64_t main = ANYGPU_GET(place), cell;
    do {
        cell = own;
        const uint32_t thread = thread_of(main) - store.first_thread;
        if (thread >= checker.worker->threads) continue;
        const bool conflicts = thread_of(main) != thread_of(own) && main & own & cell_bytes &&
                               !(main & own & cell_is_atomic) &&
                               !is_ordered(checker, thread, main, own);
        if (!(main & cell_writes)) {
            // The read may have come after the store's hook. If the store set a flag, it may even
            // have been waiting for that.
            const Worker& worker = *checker.worker;
            const bool may_be_flag =
                own & cell_is_atomic || worker.signals[worker.first_block].fenced != 0;
            if (conflicts && !may_be_flag)
                note_race(checker, address, main, own, false, store.code);
            continue;
        }
        if (own & ~main & cell_is_atomic) {
            // Other atomics will not race with this one, but may with the plain write before it.
            ANYGPU_SET(spare_cell(store.cells, address),
                       (main & ~cell_is_repeated) | half_of(address));
        }
        cell |= conflicts ? cell_is_repeated : main & cell_is_repeated;
    } while (!__atomic_compare_exchange_n(place, &main, cell, false, __ATOMIC_RELEASE,
                                          __ATOMIC_ACQUIRE));
}

// A write goes on record only after its store, so that whoever sees it there can compare the
// values.
ANYGPU_RUNTIME_INLINE static void record_write(Checker& checker, const PendingStore& store,
                                               uintptr_t address, uint64_t own) {
    uint64_t* const place = main_cell(store.cells, address);
    uint64_t main = ANYGPU_GET(place);
    const uint64_t difference = main ^ own;
    const bool is_own = difference >> thread_shift == 0 && !(main & cell_is_repeated) &&
                        !(difference & cell_is_atomic);
    if (is_lenient || is_own) return ANYGPU_SET(place, own);
    // Two workers that write one value at once must not both take themselves for the first.
    if (thread_of(main) >= store.first_thread ||
        !__atomic_compare_exchange_n(place, &main, own, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED)) {
        record_contested_write(checker, address, own);
    }
}

}  // namespace anygpu_host

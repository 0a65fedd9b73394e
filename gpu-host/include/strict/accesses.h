// Strict mode's checks of each access and each barrier. The Rust side judges an address the first
// time that an instruction uses it, and words every report.

namespace anygpu_host {

ANYGPU_RUNTIME static unsigned choose(Lanes candidates) {
    if (is_lenient) return __builtin_ctzll(candidates);
    // Knuth's 64-bit linear congruential generator, whose top bits are its best.
    worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
    for (unsigned skip = (worker->random >> 40) % __builtin_popcountll(candidates); skip; --skip) {
        candidates &= candidates - 1;
    }
    return __builtin_ctzll(candidates);
}

ANYGPU_RUNTIME static void note_barrier(unsigned site, const void* code) {
    Checker& checker = ANYGPU_CHECKER;
    if (checker.block.arrived == 0) {
        checker.barrier_site = site;
        checker.barrier_thread = checker.block.current;
        checker.barrier_code = code;
    } else if (!is_lenient && site != checker.barrier_site) {
        fail({Finding::barriers_differ, code, 0, 0, nullptr, checker.barrier_code,
              checker.barrier_thread});
    }
}

ANYGPU_RUNTIME static void note_barrier_passed() {
    Checker& checker = ANYGPU_CHECKER;
    checker.barrier_time = ++checker.worker->time;
    checker.worker->barrier_phases = end_phase(checker);
    raise_suspicion(checker);
}

ANYGPU_RUNTIME static void note_warp_met(unsigned first_thread, Lanes group) {
    Checker& checker = ANYGPU_CHECKER;
    const uint64_t time = ++checker.worker->time;
    const uint32_t phases = end_phase(checker);
    ANYGPU_FOR_LANES(lane, group) {
        checker.clocks[first_thread + lane].met = time;
        checker.threads[first_thread + lane].met_phases = phases;
    }
}

ANYGPU_RUNTIME static void note_lanes_missing(unsigned thread, Lanes absent) {
    // AMD's warps, the only ones 64 wide, go on without the absent lanes.
    if (warpSize == 64 || is_lenient) return;
    const Fiber& fiber = ANYGPU_BLOCK.fibers[thread];
    threadIdx = fiber.index;
    fail({Finding::lanes_missing, fiber.code, 0, fiber.wanted & absent});
}

// Finishes the checks of the thread's last store, which has happened by now.
ANYGPU_RUNTIME static void settle_store(Checker& checker) {
    if (checker.doubted_size != 0 && settle_doubt(checker)) {
        checker.doubt.finding == Finding::global_write_races ? warn(checker, checker.doubt) : fail(checker.doubt);
    }
    PendingStore& store = checker.store;
    if (store.cells) {
        ANYGPU_FOR_WORDS(address, store.recorded) {
            record_write(checker, store, address, store.cell | bytes_of(address, end));
        }
        if (store.states) note_if_like_poison(store.states, store.range);
    }
    if (!is_lenient && checker.threads[checker.block.current].unwritten_bytes != 0) follow_copy(checker, store);
    store.range.size = 0;
}

ANYGPU_RUNTIME static void note_thread_waits() {
    Checker& checker = ANYGPU_CHECKER;
    if (checker.store.range.size != 0) settle_store(checker);
}

ANYGPU_RUNTIME static void note_thread_runs(Block& block) { set_cell_of_thread(reinterpret_cast<Checker&>(block)); }

ANYGPU_RUNTIME static void note_thread_ends() {
    Checker& checker = ANYGPU_CHECKER;
    if (checker.store.range.size != 0) settle_store(checker);
    if (!is_lenient && checker.threads[checker.block.current].unwritten_bytes != 0) suspect_thread(checker);
}

ANYGPU_RUNTIME static void note_release() {
    ANYGPU_CHECKER.clocks[ANYGPU_BLOCK.current].released = ++worker->time;
}

ANYGPU_RUNTIME static void note_acquire() {
    ANYGPU_CHECKER.clocks[ANYGPU_BLOCK.current].acquired = ++worker->time;
    ANYGPU_CHECKER.has_acquired = true;
}

ANYGPU_RUNTIME static void note_poll() {
    if (worker) ANYGPU_CHECKER.is_polling = ANYGPU_CHECKER.has_acquired = true;
}

// Whether nothing could have ordered `earlier` before `later`. A doubtful order counts as one.
ANYGPU_RUNTIME static bool races(const Checker& checker, const Touch& earlier, const Touch& later) {
    if (earlier.style != Style::plain && later.style != Style::plain) return false;
    const Clocks& first = checker.clocks[earlier.thread];
    const Clocks& second = checker.clocks[later.thread];
    if (earlier.thread / warpSize == later.thread / warpSize) {
        if (earlier.style == Style::volatile_ || later.style == Style::volatile_) return false;
        if (first.met > earlier.time && second.met > earlier.time) return false;
    }
    return !(first.released > earlier.time && second.acquired > earlier.time);
}

ANYGPU_RUNTIME static void check_shared(Checker& checker, Shadow* shadow, Range access, bool writes,
                                        Style style, const void* code) {
    const char* origin = reinterpret_cast<const char*>(trap);
    const Touch touch = {checker.worker->time, int32_t(static_cast<const char*>(code) - origin),
                         uint16_t(checker.block.current), style};
    for (size_t at = 0; at < access.size; ++at) {
        Shadow& byte = shadow[at];
        for (int slot = 0; slot < (writes ? 3 : 1); ++slot) {
            const Touch& earlier = slot == 0 ? byte.write : byte.reads[slot - 1];
            if (earlier.time < checker.barrier_time || earlier.thread == touch.thread) continue;
            if (!races(checker, earlier, touch)) continue;
            const Finding finding = !writes     ? Finding::read_after_write
                                    : slot == 0 ? Finding::write_after_write
                                                : Finding::write_after_read;
            const Evidence evidence = {finding, code, access.start + at, 0, nullptr,
                                       origin + earlier.code, earlier.thread};
            if (!writes) fail(evidence);
            doubt_byte(checker, evidence);
        }
        if (writes) {
            byte.write = touch;
        } else {
            if (byte.reads[0].thread != touch.thread) byte.reads[1] = byte.reads[0];
            byte.reads[0] = touch;
        }
    }
}

// Calls are at least four bytes apart.
ANYGPU_RUNTIME_INLINE static Permit& permit_slot(Checker& checker, bool writes, const void* code) {
    return checker.permits[(uintptr_t(code) / 4 + writes * (permit_count / 2)) % permit_count];
}

ANYGPU_RUNTIME_INLINE static bool covers(const Permit& permit, Range access) {
    const uintptr_t offset = access.start - permit.range.start;
    return offset < permit.range.size && access.size <= permit.range.size - offset;
}

ANYGPU_RUNTIME static const Permit& grant_for(Checker& checker, Range access, bool writes, const void* code) {
    for (const Permit& grant : checker.grants) {
        if (covers(grant, access) && writes <= grant.writable) return grant;
    }
    Permit& grant = checker.grants[checker.granted++ % grant_count];
    if (!checker.worker->permit(located_worker(), &access, writes, code, &grant)) leave();
    return grant;
}

ANYGPU_RUNTIME static void drop_permits(Checker& checker) {
    for (Permit& permit : checker.permits) permit.range.size = 0;
    for (Permit& grant : checker.grants) grant.range.size = 0;
}

// The permit for an access, or null if the memory is the thread's own.
ANYGPU_RUNTIME_INLINE static Permit* permit_for(Checker& checker, Range access, bool writes, const void* code) {
    Permit& permit = permit_slot(checker, writes, code);
    if (access.size == 0) return nullptr;
    if (!covers(permit, access) || writes > permit.writable) permit = grant_for(checker, access, writes, code);
    if (permit.shadow) return &permit;
    const Records& records = permit.records;
    if (records.cells || !records.states) permit.quick_code = code;
    permit.cell_of_site = cell_of_site(checker, records, writes, code);
    return records.cells | records.states ? &permit : nullptr;
}

ANYGPU_RUNTIME_INLINE static uint64_t cell_for(Checker& checker, const Permit& permit, Style style) {
    checker.phase_is_used = true;
    return (permit.cell_of_site + checker.cell_of_thread) | (style != Style::plain) * cell_is_atomic;
}

ANYGPU_RUNTIME_INLINE static Shadow* shadow_of(const Permit& permit, Range access) {
    return static_cast<Shadow*>(permit.shadow) + (access.start - permit.range.start);
}

// An update that finds unwritten memory uses it.
ANYGPU_RUNTIME_INLINE static void check_is_written(Checker& checker, const Permit& permit, Range access,
                                                   Style style, const void* code) {
    if (permit.shadow) {
        const Touch& write = shadow_of(permit, access)->write;
        if (write.time >= checker.start_time && !write.copies_unwritten) return;
        check_shared_is_written(checker, permit, access, style, code);
    } else if (permit.records.states && *reinterpret_cast<const uint8_t*>(access.start) == ANYGPU_POISON) {
        check_global_is_written(checker, permit.records.states, access, style, code);
    }
}

ANYGPU_RUNTIME static void check_read(Range access, Style style, const void* code) {
    // Constructors and destructors of the library's variables run outside any launch.
    if (is_lenient || !worker) return;
    Checker& checker = ANYGPU_CHECKER;
    Permit* const permit = permit_for(checker, access, false, code);
    if (!permit) return;
    if (const PendingStore& store = checker.store; store.range.size != 0) {
        // The hook for the source of a struct's copy comes between the store's hook and the store.
        constexpr uintptr_t most_bytes_between_hooks = 48;
        const bool may_be_source = store.range.size == access.size && store.range.start != access.start &&
                                   uintptr_t(code) - uintptr_t(store.code) <= most_bytes_between_hooks;
        if (!may_be_source) settle_store(checker);
    }
    if (style == Style::plain) style = checker.threads[checker.block.current].plain_style;
    if (checker.is_polling && style == Style::plain && !permit->shadow) style = Style::atomic;
    checker.is_polling = false;
    check_is_written(checker, *permit, access, style, code);
    if (permit->shadow) return check_shared(checker, shadow_of(*permit, access), access, false, style, code);
    if (!permit->records.cells) return;
    const uint64_t cell = cell_for(checker, *permit, style) | narrow(permit->records, access);
    check_global_read(checker, permit->records, access, cell, code);
}

ANYGPU_RUNTIME_INLINE static void expect_store(Checker& checker, const Permit& permit, Range access, Style style,
                                               const void* code) {
    PendingStore& store = checker.store;
    store.range = store.recorded = access;
    store.code = code;
    store.cells = permit.records.cells;
    store.states = permit.records.states;
    store.first_thread = permit.records.first_thread;
    store.cell = store.cells ? cell_for(checker, permit, style) | narrow(permit.records, store.recorded) : 0;
    store.shadow = nullptr;
}

ANYGPU_RUNTIME static void check_write(Range access, Style style, const void* code) {
    if (!worker) return;
    Checker& checker = ANYGPU_CHECKER;
    Permit* const permit = permit_for(checker, access, true, code);
    if (!permit) return;
    PendingStore& store = checker.store;
    if (store.range.size != 0) settle_store(checker);
    if (style == Style::plain) style = checker.threads[checker.block.current].plain_style;
    expect_store(checker, *permit, access, style, code);
    if (is_lenient) return;
    if (style == Style::update) check_is_written(checker, *permit, access, style, code);
    if (permit->shadow) {
        store.shadow = shadow_of(*permit, access);
        return check_shared(checker, store.shadow, access, true, style, code);
    }
    if (store.states) note_written(store.states, access);
    if (store.cells) check_global_write(checker, permit->records, store.recorded, store.cell, style, code);
}

// The next two do what the last two do, quickly, for the common case: an instruction comes back to
// the same memory, and meets no other thread's write there.

ANYGPU_RUNTIME static void check_plain_read(uintptr_t start, size_t size, const void* code) {
    if (is_lenient || !worker) return;
    Checker& checker = ANYGPU_CHECKER;
    const Permit& permit = permit_slot(checker, false, code);
    if (__builtin_expect(permit.quick_code == code && covers(permit, {start, size}), 1)) {
        const Records& records = permit.records;
        if (!records.cells) return;
        const uint8_t* const bytes = reinterpret_cast<const uint8_t*>(start);
        const bool follows_store = start - checker.store.range.start < checker.store.range.size;
        if ((bytes[0] & bytes[size - 1]) != ANYGPU_POISON && !follows_store && !checker.is_polling) {
            Range part = {start, size};
            const uint64_t cell = cell_for(checker, permit, Style::plain) | narrow(records, part);
            for (uintptr_t address = start, end = start + part.size;;) {
                uint64_t* const place = main_cell(records.cells, address);
                const uint64_t main = ANYGPU_GET(place);
                if (thread_of(main) < records.first_unordered) {
                    ANYGPU_SET(place, cell | bytes_of(address, end));
                } else if ((main & (cell_writes | cell_is_repeated)) != cell_is_repeated &&
                           !record_read(checker, records, address, main, cell | bytes_of(address, end))) {
                    break;
                }
                if ((address = (address | 3) + 1) >= end) return;
            }
        }
    }
    check_read({start, size}, Style::plain, code);
}

ANYGPU_RUNTIME static void check_plain_write(uintptr_t start, size_t size, const void* code) {
    if (!worker) return;
    Checker& checker = ANYGPU_CHECKER;
    const Permit& permit = permit_slot(checker, true, code);
    if (__builtin_expect(permit.quick_code == code && covers(permit, {start, size}), 1)) {
        if (!permit.records.cells) return;
        if (checker.store.range.size != 0) settle_store(checker);
        // Making its record will wait for the store.
        __builtin_prefetch(reinterpret_cast<void*>(start), 1);
        expect_store(checker, permit, {start, size}, Style::plain, code);
        const PendingStore& store = checker.store;
        for (uintptr_t address = start; is_lenient || is_uncontested(permit.records, address, thread_of(store.cell));) {
            if ((address = (address | 3) + 1) >= start + store.recorded.size) return;
        }
        checker.store.range.size = 0;
    }
    check_write({start, size}, Style::plain, code);
}

// The compiler's own call of `memcpy` or `memset` repeats the hook of a struct's store.
ANYGPU_RUNTIME static void note_call_stores(Range destination) {
    if (!worker) return;
    Checker& checker = ANYGPU_CHECKER;
    const Range pending = checker.store.range;
    if (pending.start != destination.start || pending.size != destination.size) return;
    checker.store.range.size = checker.doubted_size = 0;
}

// Starts a block as if all its threads had just reached a barrier, which shuffles their order.
ANYGPU_RUNTIME static void begin_checks() {
    Checker& checker = ANYGPU_CHECKER;
    Worker* const lent = checker.worker = worker;
    if (lent->is_new) {
        drop_permits(checker);
        for (Clocks& clocks : checker.clocks) clocks.met = clocks.released = clocks.acquired = 0;
        for (uintptr_t& key : checker.told) key = 0;
        checker.copy_from = nullptr;
        checker.unordered.size = 0;
        lent->is_new = false;
    }
    checker.doubted_size = checker.store.range.size = 0;
    checker.suspicion.code = nullptr;
    checker.start_time = ++lent->time;
    checker.first_thread = lent->first_block * lent->threads_per_block;
    checker.point = checker.phase = 0;
    checker.phase_is_used = checker.has_acquired = checker.is_polling = false;
    const unsigned threads = lent->block.x * lent->block.y * lent->block.z;
    for (unsigned at = 0; at < threads; ++at) checker.threads[at] = {};
    for (unsigned at = 0; at < checker.block.warp_count; ++at) checker.block.warps[at].ready = 0;
    switch_away(checker.block);
}

ANYGPU_RUNTIME static void end_checks() { raise_suspicion(ANYGPU_CHECKER); }

// Behind `gpu::allow_races`.
ANYGPU_RUNTIME static void allow_races() {
    if (!worker) return;
    ANYGPU_CHECKER.threads[ANYGPU_BLOCK.current].plain_style = Style::racy;
    set_cell_of_thread(ANYGPU_CHECKER);
}

// One thread runs all the points of a Rust kernel's tile, or all the lanes of a team's phase. From
// here on it stands for the next of them, as a thread of its own would on a GPU.
ANYGPU_RUNTIME static void begin_point() {
    Checker& checker = ANYGPU_CHECKER;
    if (checker.store.range.size != 0) settle_store(checker);
    if (++checker.point == checker.worker->threads_per_block) checker.point = checker.point > 1;
    set_cell_of_thread(checker);
}

// The thread is itself again, and all those points are finished.
ANYGPU_RUNTIME static void end_points() {
    Checker& checker = ANYGPU_CHECKER;
    if (checker.store.range.size != 0) settle_store(checker);
    checker.point = 0;
    checker.worker->barrier_phases = end_phase(checker);
    set_cell_of_thread(checker);
}

// The start of what the compiler passes to the handlers of its own checks.
struct CompilerCheck {
    const char* file;
    uint32_t line, column;
    const struct Type {
        uint16_t kind, details;
        char name[1];
    }* type;
    unsigned char log_alignment;
};

}  // namespace anygpu_host

ANYGPU_HOOK void __ubsan_handle_out_of_bounds(void* data, void* index) {
    using namespace anygpu_host;
    const char* array = static_cast<CompilerCheck*>(data)->type->name;
    if (!is_lenient) fail({Finding::index_out_of_bounds, ANYGPU_CALLER, 0, uintptr_t(index), array});
}

ANYGPU_HOOK void __ubsan_handle_type_mismatch_v1(void* data, void* address) {
    using namespace anygpu_host;
    if (is_lenient) return;
    const CompilerCheck& check = *static_cast<CompilerCheck*>(data);
    fail({Finding::misaligned, ANYGPU_CALLER, uintptr_t(address), 1u << check.log_alignment,
          check.type->name});
}

ANYGPU_HOOK void __ubsan_handle_divrem_overflow(void*, void*, void*) {
    using namespace anygpu_host;
    if (!is_lenient) fail({Finding::division_by_zero, ANYGPU_CALLER});
}

// The linker sends the library's calls of these C functions here.

#define ANYGPU_CHECK(access, writes, style, code) \
    ((writes) ? anygpu_host::check_write : anygpu_host::check_read)(access, style, code)
#define ANYGPU_CHECK_PLAIN(address, bytes, writes) \
    ((writes) ? anygpu_host::check_plain_write : anygpu_host::check_plain_read)(uintptr_t(address), bytes, ANYGPU_CALLER)
// A call's size may be 0, which the quick checks do not expect.
#define ANYGPU_CHECK_CALL(address, bytes, writes) \
    ANYGPU_CHECK((anygpu_host::Range{uintptr_t(address), bytes}), writes, anygpu_host::Style::plain, ANYGPU_CALLER)

extern "C" void* __real_memmove(void*, const void*, size_t);
extern "C" void* __real_memset(void*, int, size_t);
extern "C" void* __real_malloc(size_t);
extern "C" void __real_free(void*);

#define ANYGPU_CHECKED_COPY(name) \
    ANYGPU_HOOK void* name(void* to, const void* from, size_t bytes) { \
        anygpu_host::note_call_stores({uintptr_t(to), bytes}); \
        ANYGPU_CHECK_CALL(from, bytes, false); \
        ANYGPU_CHECK_CALL(to, bytes, true); \
        return __real_memmove(to, from, bytes); \
    }

ANYGPU_CHECKED_COPY(__wrap_memcpy)
ANYGPU_CHECKED_COPY(__wrap_memmove)

ANYGPU_HOOK void* __wrap_memset(void* to, int value, size_t bytes) {
    anygpu_host::note_call_stores({uintptr_t(to), bytes});
    ANYGPU_CHECK_CALL(to, bytes, true);
    return __real_memset(to, value, bytes);
}

ANYGPU_HOOK void* __wrap_malloc(size_t bytes) {
    using namespace anygpu_host;
    if (is_lenient) return __real_malloc(bytes);
    return worker ? worker->allocate(worker, bytes) : nullptr;
}

ANYGPU_HOOK void __wrap_free(void* memory) {
    using namespace anygpu_host;
    if (is_lenient) return __real_free(memory);
    if (!worker || !memory) return;
    note_thread_waits();
    if (!worker->release(located_worker(), memory, ANYGPU_CALLER)) leave();
    drop_permits(ANYGPU_CHECKER);
}

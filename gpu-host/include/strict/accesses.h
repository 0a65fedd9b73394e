// Strict mode's checks of each access. The Rust side judges an address the first
// time that an instruction uses it, and words every report.

namespace anygpu_host {

// Finishes the checks of the thread's last store, which has happened by now.
ANYGPU_RUNTIME static void settle_store(Checker& checker) {
    if (checker.doubted_size != 0 && settle_doubt(checker)) {
        if (checker.doubt.finding != Finding::global_write_races) fail(checker.doubt);
        warn(checker, checker.doubt);
    }
    PendingStore& store = checker.store;
    if (store.cells) {
        ANYGPU_FOR_WORDS(address, store.recorded) {
            record_write(checker, store, address, store.cell | bytes_of(address, end));
        }
        if (store.states) note_if_like_poison(store.states, store.range);
    }
    if (!is_lenient && checker.threads[checker.block.current].unwritten_bytes != 0)
        follow_copy(checker, store);
    store.range.size = 0;
}

// Calls are at least four bytes apart.
ANYGPU_RUNTIME_INLINE static Permit& permit_slot(Checker& checker, bool writes, const void* code) {
    const size_t slot = (uintptr_t(code) / 4 + writes * (permit_count / 2)) % permit_count;
    Permit* permit = checker.permits + slot;
    // Otherwise g++ works the address out again for each member.
    asm("" : "+r"(permit));
    return *permit;
}

ANYGPU_RUNTIME_INLINE static bool covers(const Permit& permit, Range access) {
    const uintptr_t offset = access.start - permit.range.start;
    return offset < permit.range.size && access.size <= permit.range.size - offset;
}

ANYGPU_RUNTIME static const Permit& grant_for(Checker& checker, Range access, bool writes,
                                              const void* code) {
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
ANYGPU_RUNTIME_INLINE static Permit* permit_for(Checker& checker, Range access, bool writes,
                                                const void* code) {
    Permit& permit = permit_slot(checker, writes, code);
    if (access.size == 0) return nullptr;
    if (!covers(permit, access) || writes > permit.writable)
        permit = grant_for(checker, access, writes, code);
    if (permit.shadow) return &permit;
    const Records& records = permit.records;
    if (records.cells || !records.states) permit.quick_code = code;
    permit.cell_of_site = cell_of_site(checker, records, writes, code);
    return records.cells | records.states ? &permit : nullptr;
}

ANYGPU_RUNTIME_INLINE static uint64_t cell_for(Checker& checker, const Permit& permit,
                                               Style style) {
    checker.phase_is_used = true;
    return (permit.cell_of_site + checker.cell_of_thread) |
           (style != Style::plain) * cell_is_atomic;
}

ANYGPU_RUNTIME_INLINE static Shadow* shadow_of(const Permit& permit, Range access) {
    return static_cast<Shadow*>(permit.shadow) + (access.start - permit.range.start);
}

// An update that finds unwritten memory uses it.
ANYGPU_RUNTIME_INLINE static void check_is_written(Checker& checker, const Permit& permit,
                                                   Range access, Style style, const void* code) {
    if (permit.shadow) {
        const Touch& write = shadow_of(permit, access)->write;
        if (write.time >= checker.start_time && !write.copies_unwritten) return;
        check_shared_is_written(checker, permit, access, style, code);
    } else if (permit.records.states &&
               *reinterpret_cast<const uint8_t*>(access.start) == ANYGPU_POISON) {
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
        const bool may_be_source =
            store.range.size == access.size && store.range.start != access.start &&
            uintptr_t(code) - uintptr_t(store.code) <= most_bytes_between_hooks;
        if (!may_be_source) settle_store(checker);
    }
    if (style == Style::plain) style = checker.threads[checker.block.current].plain_style;
    if (checker.is_polling && style == Style::plain && !permit->shadow) style = Style::atomic;
    checker.is_polling = false;
    check_is_written(checker, *permit, access, style, code);
    if (permit->shadow)
        return check_shared(checker, shadow_of(*permit, access), access, false, style, code);
    if (!permit->records.cells) return;
    const uint64_t cell = cell_for(checker, *permit, style) | narrow(permit->records, access);
    check_global_read(checker, permit->records, access, cell, code);
}

ANYGPU_RUNTIME_INLINE static void expect_store(Checker& checker, const Permit& permit, Range access,
                                               Style style, const void* code) {
    PendingStore& store = checker.store;
    // A copy of the whole struct would load 16 bytes that were just stored as two, which stalls.
    store.range.start = store.recorded.start = access.start;
    store.range.size = store.recorded.size = access.size;
    store.code = code;
    store.cells = permit.records.cells;
    store.states = permit.records.states;
    store.first_thread = permit.records.first_thread;
    store.cell =
        store.cells ? cell_for(checker, permit, style) | narrow(permit.records, store.recorded) : 0;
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
    if (store.cells)
        check_global_write(checker, permit->records, store.recorded, store.cell, style, code);
}

// The next two are the common case: an instruction comes back to the same memory, and meets no
// other thread's write there. They give false if the access needs the full check.

ANYGPU_RUNTIME_INLINE static bool read_quickly(Checker& checker, Range access, const void* code) {
    const Permit& permit = permit_slot(checker, false, code);
    if (__builtin_expect(permit.quick_code != code || !covers(permit, access), 0)) return false;
    const Records& records = permit.records;
    if (!records.cells) return true;
    const uint8_t* const bytes = reinterpret_cast<const uint8_t*>(access.start);
    const bool may_be_poison = (bytes[0] & bytes[access.size - 1]) == ANYGPU_POISON;
    const bool follows_store = access.start - checker.store.range.start < checker.store.range.size;
    if (may_be_poison || follows_store || checker.is_polling) return false;
    const uint64_t cell = cell_for(checker, permit, Style::plain) | narrow(records, access);
    ANYGPU_FOR_WORDS(address, access) {
        uint64_t* const place = main_cell(records.cells, address);
        const uint64_t main = ANYGPU_GET(place);
        const bool has_enough_readers =
            (main & (cell_writes | cell_is_repeated)) == cell_is_repeated;
        if (thread_of(main) < records.first_unordered) {
            ANYGPU_SET(place, cell | bytes_of(address, end));
        } else if (!has_enough_readers) {
            if (!record_read(checker, records, address, main, cell | bytes_of(address, end)))
                return false;
        }
    }
    return true;
}

ANYGPU_RUNTIME_INLINE static bool write_quickly(Checker& checker, Range access, const void* code) {
    const Permit& permit = permit_slot(checker, true, code);
    if (__builtin_expect(permit.quick_code != code || !covers(permit, access), 0)) return false;
    if (!permit.records.cells) return true;
    PendingStore& store = checker.store;
    if (store.range.size != 0) settle_store(checker);
    // Making its record will wait for the store.
    __builtin_prefetch(reinterpret_cast<void*>(access.start), 1);
    expect_store(checker, permit, access, Style::plain, code);
    if (is_lenient) return true;
    ANYGPU_FOR_WORDS(address, store.recorded) {
        if (is_uncontested(permit.records, address, thread_of(store.cell))) continue;
        store.range.size = 0;
        return false;
    }
    return true;
}

ANYGPU_RUNTIME static void check_plain_read(uintptr_t start, size_t size, const void* code) {
    if (is_lenient || !worker || read_quickly(ANYGPU_CHECKER, {start, size}, code)) return;
    check_read({start, size}, Style::plain, code);
}

ANYGPU_RUNTIME static void check_plain_write(uintptr_t start, size_t size, const void* code) {
    if (!worker || write_quickly(ANYGPU_CHECKER, {start, size}, code)) return;
    check_write({start, size}, Style::plain, code);
}

}  // namespace anygpu_host

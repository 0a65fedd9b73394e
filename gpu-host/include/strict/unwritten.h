// Reads of memory that was never written.
//
// A read counts only if no write is on record and the bytes still hold the poison,
// since the C library, or code outside the device, may have written them. A thread that stores all
// such bytes elsewhere has only copied them, and their new place counts as unwritten instead.

namespace anygpu_host {

// Each word of device memory has one. Its Rust twin is in shadow.rs.
enum class WordState : uint8_t { unwritten, written, copy_of_unwritten };

// Padding shares an aligned piece of this size with a member.
constexpr uintptr_t widest_alignment = 16;

ANYGPU_RUNTIME_INLINE static WordState& state_of(uintptr_t states, uintptr_t address) {
    return *reinterpret_cast<WordState*>(states + address / 4);
}

ANYGPU_RUNTIME_INLINE static bool holds_poison(Range range) {
    for (size_t at = 0; at < range.size; ++at) {
        if (reinterpret_cast<const uint8_t*>(range.start)[at] != ANYGPU_POISON) return false;
    }
    return true;
}

ANYGPU_RUNTIME_INLINE static void note_written(uintptr_t states, Range range) {
    for (uintptr_t word = range.start & ~uintptr_t(3); word < range.start + range.size; word += 4) {
        state_of(states, word) = WordState::written;
    }
}

// A word that has been written needs no record unless a byte of it could pass for the poison.
ANYGPU_RUNTIME_INLINE static void note_if_like_poison(uintptr_t states, Range range) {
    static_assert(ANYGPU_POISON == 0xff);
    for (uintptr_t word = range.start & ~uintptr_t(3); word < range.start + range.size; word += 4) {
        const uint32_t bits = *reinterpret_cast<const uint32_t*>(word);
        if ((~bits - 0x01010101) & bits & 0x80808080) state_of(states, word) = WordState::written;
    }
}

// Blames the running thread for its latest read of unwritten memory.
ANYGPU_RUNTIME static void suspect_thread(Checker& checker) {
    Conduct& thread = checker.threads[checker.block.current];
    thread.unwritten_bytes = 0;
    const Evidence evidence = {Finding::never_written,
                               thread.unwritten_code,
                               thread.unwritten_address,
                               0,
                               nullptr,
                               nullptr,
                               checker.block.current};
    const uintptr_t key = key_of(evidence);
    if (!checker.suspicion.code && checker.told[key % told_count] != key)
        checker.suspicion = evidence;
}

ANYGPU_RUNTIME_INLINE static void raise_suspicion(Checker& checker) {
    if (checker.suspicion.code) warn(checker, checker.suspicion);
    checker.suspicion.code = nullptr;
}

ANYGPU_RUNTIME static void note_unwritten(Checker& checker, Range access, bool may_be_copy,
                                          const void* code) {
    Conduct& thread = checker.threads[checker.block.current];
    // The compiler's own call of `memcpy` repeats the hooks of a struct's copy.
    const bool repeats = thread.unwritten_bytes != 0 && thread.unwritten_address == access.start;
    if (!repeats) thread.unwritten_bytes += access.size;
    thread.unwritten_code = code;
    thread.unwritten_address = access.start;
    if (!may_be_copy) suspect_thread(checker);
}

ANYGPU_RUNTIME static void check_global_is_written(Checker& checker, uintptr_t states, Range access,
                                                   Style style, const void* code) {
    if (!holds_poison(access)) return;
    for (uintptr_t word = access.start & ~uintptr_t(3); word < access.start + access.size;
         word += 4) {
        if (state_of(states, word) == WordState::written) return;
    }
    note_unwritten(checker, access, style != Style::update, code);
}

// Shared memory is no buffer that may be half full, so only its padding may be copied unwritten.
ANYGPU_RUNTIME static void check_shared_is_written(Checker& checker, const Permit& permit,
                                                   Range access, Style style, const void* code) {
    if (!holds_poison(access)) return;
    const Shadow* array = static_cast<Shadow*>(permit.shadow);
    const size_t first = access.start - permit.range.start, end = first + access.size;
    bool may_be_copy = false;
    for (size_t at = first / widest_alignment * widest_alignment;
         at < permit.range.size && (at < end || at % widest_alignment != 0); ++at) {
        const Touch& write = array[at].write;
        if (write.time < checker.start_time) continue;
        if (at >= first && at < end && !write.copies_unwritten) return;
        may_be_copy = true;
    }
    note_unwritten(checker, access, may_be_copy && style != Style::update, code);
}

// Sees whether a store that has happened passed on what its thread read from unwritten memory.
ANYGPU_RUNTIME static void follow_copy(Checker& checker, const PendingStore& store) {
    Conduct& thread = checker.threads[checker.block.current];
    if (!holds_poison(store.range)) return;
    // The poison is a NaN, which arithmetic passes on bit for bit.
    if (checker.copy_from != thread.unwritten_code || checker.copy_to != store.code) {
        checker.copy_from = thread.unwritten_code;
        checker.copy_to = store.code;
        checker.copy_computes =
            checker.worker->computes(checker.worker, checker.copy_from, store.code);
    }
    if (checker.copy_computes) return suspect_thread(checker);
    const size_t size = store.range.size, end = store.range.start + size;
    thread.unwritten_bytes -= size < thread.unwritten_bytes ? size : thread.unwritten_bytes;
    for (size_t at = 0; store.shadow && at < size; ++at)
        store.shadow[at].write.copies_unwritten = true;
    for (uintptr_t word = (store.range.start + 3) & ~uintptr_t(3); store.states && word + 4 <= end;
         word += 4) {
        state_of(store.states, word) = WordState::copy_of_unwritten;
    }
}

}  // namespace anygpu_host

// The calls that reach strict mode from the compiler's own checks, and in place of the C library.

namespace anygpu_host {

// The compiler's own call of `memcpy` or `memset` repeats the hook of a struct's store.
ANYGPU_RUNTIME static void note_call_stores(Range destination) {
    if (!worker) return;
    Checker& checker = ANYGPU_CHECKER;
    const Range pending = checker.store.range;
    if (pending.start != destination.start || pending.size != destination.size) return;
    checker.store.range.size = checker.doubted_size = 0;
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
    fail({Finding::index_out_of_bounds, ANYGPU_CALLER, 0, uintptr_t(index), array});
}

ANYGPU_HOOK void __ubsan_handle_type_mismatch_v1(void* data, void* address) {
    using namespace anygpu_host;
    const CompilerCheck& check = *static_cast<CompilerCheck*>(data);
    fail({Finding::misaligned, ANYGPU_CALLER, uintptr_t(address), 1u << check.log_alignment,
          check.type->name});
}

ANYGPU_HOOK void __ubsan_handle_divrem_overflow(void*, void*, void*) {
    using namespace anygpu_host;
    fail({Finding::division_by_zero, ANYGPU_CALLER});
}

// The linker sends the library's calls of these C functions here.

#define ANYGPU_CHECK(access, writes, style, code) \
    ((writes) ? anygpu_host::check_write : anygpu_host::check_read)(access, style, code)
#define ANYGPU_CHECK_PLAIN(address, bytes, writes) \
    ((writes) ? anygpu_host::check_plain_write : anygpu_host::check_plain_read)( \
        uintptr_t(address), bytes, ANYGPU_CALLER)
// A call's size may be 0, which the quick checks do not expect.
#define ANYGPU_CHECK_CALL(address, bytes, writes) \
    ANYGPU_CHECK((anygpu_host::Range{uintptr_t(address), bytes}), writes, \
                 anygpu_host::Style::plain, ANYGPU_CALLER)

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

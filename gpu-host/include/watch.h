// What an instrumented library does at each access, and at each basic block.
//
// Old warp-synchronous code shares data through `volatile` shared memory, and relies on a warp's
// lanes taking each step together. In lockstep they do: they meet at every basic block and every
// such access, and those at the lowest address go first, so that branches join again.

#if ANYGPU_INSTRUMENTED
namespace anygpu_host {

#if !ANYGPU_STRICT
#define ANYGPU_CHECK(...)
#define begin_checks()
#define end_checks()
#define note_signal(is_fence) (void)0
#define note_acquire() (void)0
#define note_release() (void)0
#endif

ANYGPU_RUNTIME static void step_together(const void* code) {
    if (in_lockstep) wait_for_lanes(0, uintptr_t(code), 0, code);
}

// Lockstep is slow, so the rewrite puts this call at the top of only those kernels that may need
// it. It cannot begin later, since lanes that have run ahead cannot be called back.
ANYGPU_RUNTIME static void begin_lockstep() {
    in_lockstep = true;
    wait_for_lanes(whole_warp, 0, 0, ANYGPU_CALLER);
}

ANYGPU_RUNTIME static void run_watched_block() {
    in_lockstep = false;
    if (ANYGPU_STRICT) begin_fibers();
    begin_checks();
    worker->run_threads();
    if (retire_fiber) retire_fiber();
    end_checks();
    in_lockstep = false;
}

ANYGPU_RUNTIME static void watch_volatile(Range access, bool writes, const void* code) {
    if (!worker) return;
    const bool is_shared =
        access.start - worker->static_shared.start < worker->static_shared.size ||
        access.start - worker->dynamic_shared.start < worker->dynamic_shared.size;
    if (is_shared && !in_lockstep) fail({Finding::out_of_step, code});
    step_together(code);
    if (!writes) maybe_spinning();
    if (writes && in_lockstep) ANYGPU_BLOCK.warps[ANYGPU_BLOCK.current / warpSize].polls = 0;
    ANYGPU_CHECK(access, writes, Style::volatile_, code);
    writes ? note_signal(false) : note_acquire();
}

// A `store` does not depend on what it replaces, though it may return that.
enum class Atomic { load, store, add, compare };

ANYGPU_RUNTIME static void watch_atomic(Range access, Atomic atomic, int order, const void* code) {
    if (!worker) return;
    ANYGPU_CHECK(access, atomic != Atomic::load, atomic >= Atomic::add ? Style::update : Style::atomic, code);
    note_acquire();
    if (atomic == Atomic::load) return;
    note_signal(order >= __ATOMIC_RELEASE);
    if (atomic != Atomic::add) note_release();
}

ANYGPU_RUNTIME static void watch_fence() {
    if (!worker) return;
    note_signal(true);
    note_release();
}

#undef begin_checks
#undef end_checks
#undef note_signal
#undef note_acquire
#undef note_release

}  // namespace anygpu_host

// From this address the Rust side finds the thread's copy of every shared variable.
ANYGPU_EXPORT ANYGPU_RUNTIME void* anygpu_locate_worker() { return &anygpu_host::worker; }

ANYGPU_HOOK void __sanitizer_cov_trace_pc() { anygpu_host::step_together(ANYGPU_CALLER); }

// The calls that `-fsanitize=thread` inserts. No sanitizer's library is linked.

#if ANYGPU_STRICT
#define ANYGPU_WATCH_PLAIN ANYGPU_CHECK_PLAIN
#define ANYGPU_WATCH_CALL ANYGPU_CHECK_CALL
#define ANYGPU_UNWATCHED(function) __real_##function
#else
#define ANYGPU_WATCH_PLAIN(address, bytes, writes)
#define ANYGPU_WATCH_CALL(address, bytes, writes)
#define ANYGPU_UNWATCHED(function) __builtin_##function
#endif

#define ANYGPU_ACCESS_HOOKS(prefix, verb, writes, bytes) \
    ANYGPU_HOOK void prefix##verb##bytes(void* address) { \
        ANYGPU_WATCH_PLAIN(address, bytes, writes); \
    } \
    ANYGPU_HOOK void prefix##volatile_##verb##bytes(void* address) { \
        anygpu_host::watch_volatile({uintptr_t(address), bytes}, writes, ANYGPU_CALLER); \
    }

#define ANYGPU_SIZED_HOOKS(prefix, verb, writes) \
    ANYGPU_ACCESS_HOOKS(prefix, verb, writes, 1) \
    ANYGPU_ACCESS_HOOKS(prefix, verb, writes, 2) \
    ANYGPU_ACCESS_HOOKS(prefix, verb, writes, 4) \
    ANYGPU_ACCESS_HOOKS(prefix, verb, writes, 8) \
    ANYGPU_ACCESS_HOOKS(prefix, verb, writes, 16)

ANYGPU_SIZED_HOOKS(__tsan_, read, false)
ANYGPU_SIZED_HOOKS(__tsan_, write, true)
ANYGPU_HOOK void __tsan_init() {}
ANYGPU_HOOK void __tsan_vptr_update(void*, void*) {}

#ifdef __clang__
ANYGPU_SIZED_HOOKS(__tsan_unaligned_, read, false)
ANYGPU_SIZED_HOOKS(__tsan_unaligned_, write, true)
ANYGPU_HOOK void __tsan_vptr_read(void*) {}
ANYGPU_HOOK void* __tsan_memcpy(void* to, const void* from, size_t bytes) {
    ANYGPU_WATCH_CALL(from, bytes, false);
    ANYGPU_WATCH_CALL(to, bytes, true);
    return ANYGPU_UNWATCHED(memmove)(to, from, bytes);
}
ANYGPU_EXPORT __attribute__((alias("__tsan_memcpy"))) void* __tsan_memmove(void*, const void*, size_t);
ANYGPU_HOOK void* __tsan_memset(void* to, int value, size_t bytes) {
    ANYGPU_WATCH_CALL(to, bytes, true);
    return ANYGPU_UNWATCHED(memset)(to, value, bytes);
}
#else
ANYGPU_HOOK void __tsan_read_range(void* at, long bytes) {
    ANYGPU_WATCH_PLAIN(at, size_t(bytes), false);
}
ANYGPU_HOOK void __tsan_write_range(void* at, long bytes) {
    ANYGPU_WATCH_PLAIN(at, size_t(bytes), true);
}
#endif

#define ANYGPU_WATCH_ATOMIC(T, kind) \
    anygpu_host::watch_atomic({uintptr_t(at), sizeof(T)}, anygpu_host::Atomic::kind, order, ANYGPU_CALLER)

#define ANYGPU_UPDATE_HOOK(bits, T, name, builtin, kind) \
    ANYGPU_HOOK T __tsan_atomic##bits##_##name(volatile void* at, T value, int order) { \
        ANYGPU_WATCH_ATOMIC(T, kind); \
        return builtin((volatile T*)at, value, __ATOMIC_SEQ_CST); \
    }

// GCC compares through a pointer, and clang by value.
#ifdef __clang__
#define ANYGPU_COMPARE_HOOK(bits, T, strength) \
    ANYGPU_HOOK T __tsan_atomic##bits##_compare_exchange_val(volatile void* at, T expected, \
                                                             T value, int order, int) { \
        ANYGPU_WATCH_ATOMIC(T, compare); \
        return __sync_val_compare_and_swap((volatile T*)at, expected, value); \
    }
#define ANYGPU_COMPARE_HOOKS(bits, T) ANYGPU_COMPARE_HOOK(bits, T, val)
#else
#define ANYGPU_COMPARE_HOOK(bits, T, strength) \
    ANYGPU_HOOK bool __tsan_atomic##bits##_compare_exchange_##strength( \
        volatile void* at, void* expected, T value, int order, int) { \
        ANYGPU_WATCH_ATOMIC(T, compare); \
        return __atomic_compare_exchange_n((volatile T*)at, (T*)expected, value, false, \
                                           __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }
#define ANYGPU_COMPARE_HOOKS(bits, T) \
    ANYGPU_COMPARE_HOOK(bits, T, strong) ANYGPU_COMPARE_HOOK(bits, T, weak)
#endif

// Clang turns the addition of zero into an `or`.
#define ANYGPU_ATOMIC_HOOKS(bits, T) \
    ANYGPU_HOOK T __tsan_atomic##bits##_load(const volatile void* at, int order) { \
        ANYGPU_WATCH_ATOMIC(T, load); \
        return __atomic_load_n((const volatile T*)at, __ATOMIC_SEQ_CST); \
    } \
    ANYGPU_HOOK void __tsan_atomic##bits##_store(volatile void* at, T value, int order) { \
        ANYGPU_WATCH_ATOMIC(T, store); \
        __atomic_store_n((volatile T*)at, value, __ATOMIC_SEQ_CST); \
    } \
    ANYGPU_UPDATE_HOOK(bits, T, exchange, __atomic_exchange_n, store) \
    ANYGPU_UPDATE_HOOK(bits, T, fetch_add, __atomic_fetch_add, add) \
    ANYGPU_UPDATE_HOOK(bits, T, fetch_or, __atomic_fetch_or, add) \
    ANYGPU_COMPARE_HOOKS(bits, T)

ANYGPU_ATOMIC_HOOKS(8, uint8_t)
ANYGPU_ATOMIC_HOOKS(16, uint16_t)
ANYGPU_ATOMIC_HOOKS(32, uint32_t)
ANYGPU_ATOMIC_HOOKS(64, uint64_t)

ANYGPU_HOOK void __tsan_atomic_thread_fence(int) {
    anygpu_host::watch_fence();
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
ANYGPU_HOOK void __tsan_atomic_signal_fence(int) {}
#endif

// The C++ side of `target.rs`.

namespace target {

RS_FN bool on_cpu() {
#ifdef ANYGPU_HOST
    return true;
#else
    return false;
#endif
}

RS_FN void allow_races() { gpu::allow_races(); }

template <class T> RS_FN void prefetch_next_line(T* first, rs::u64 step, rs::u64 len) {
#ifdef ANYGPU_HOST
    // A short line gains nothing, and a long one would push its own cells out of the cache.
    constexpr rs::u64 cache_line = 64, least_cells = 16, most_cells = 128;
    if (len < least_cells || len > most_cells || step * sizeof(T) < cache_line) return;
    // Neighbouring lines of cells share their lines of the cache, so each asks for a part.
    constexpr rs::u64 sharers = sizeof(T) >= cache_line ? 1 : cache_line / sizeof(T);
    const rs::u64 start = reinterpret_cast<rs::u64>(first);
    for (rs::u64 cell = start / sizeof(T) % sharers; cell < len; cell += sharers) {
        __builtin_prefetch(reinterpret_cast<void*>(start + cell * step * sizeof(T) + cache_line), 0, 2);
    }
#endif
}

}  // namespace target

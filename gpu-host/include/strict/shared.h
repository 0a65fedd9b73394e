// Races on shared memory, each byte of which has a record of its last accesses.

namespace anygpu_host {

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
            const Evidence evidence = {
                finding,       code, access.start + at, 0, nullptr, origin + earlier.code,
                earlier.thread};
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

}  // namespace anygpu_host

// What strict mode does when a block starts or ends, and when its threads wait, meet or signal.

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

ANYGPU_RUNTIME static void note_thread_waits() {
    Checker& checker = ANYGPU_CHECKER;
    if (checker.store.range.size != 0) settle_store(checker);
}

ANYGPU_RUNTIME static void note_thread_runs(Block& block) {
    set_cell_of_thread(reinterpret_cast<Checker&>(block));
}

ANYGPU_RUNTIME static void note_thread_ends() {
    Checker& checker = ANYGPU_CHECKER;
    if (checker.store.range.size != 0) settle_store(checker);
    if (!is_lenient && checker.threads[checker.block.current].unwritten_bytes != 0)
        suspect_thread(checker);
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
    // The numbers start again after the thread's own, if the launch has others.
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

}  // namespace anygpu_host

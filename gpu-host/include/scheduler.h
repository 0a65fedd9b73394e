// Schedules the threads of one block as fibers on one worker. A thread runs until it waits; lanes
// that wait for their warp are released only once no lane of that warp can run.

namespace anygpu_host {

constexpr unsigned max_threads = 1024;
// Set in the site of a warp operation, whose other bits are its line. Lower sites are the code
// addresses of lanes in lockstep, which therefore catch up first.
constexpr uint64_t operation_site = uint64_t(1) << 63;
// After this many polls, a warp in lockstep is taken to be spinning on one of its own lanes.
constexpr unsigned most_lockstep_polls = 1 << 14;

struct alignas(64) Fiber {
    void* stack;  // null until the thread starts
    uint3 index;
    bool restores_index;  // whether it will set `threadIdx` and `running` itself when it resumes
    Lanes wanted;    // the lanes that it waits for; none means those that reach the same site
    Lanes met;       // the lanes that it was released with
    uint64_t site;   // where it waits; lower sites go first
    uint64_t offer;  // its value for the pending warp operation
    const void* code;
};

// So many fibers ahead, a switch starts to fetch a stack. Each is on a page of its own.
constexpr unsigned fetched_ahead = 3;

// A live lane that is in none of the three sets waits at the block's barrier.
struct Warp {
    Lanes alive;
    Lanes ready, waiting, paused;
    unsigned polls;  // in lockstep, since a lane last wrote volatile memory
};

struct Block {
    Fiber fibers[max_threads + 2 * fetched_ahead];
    uint64_t shown[max_threads];  // the offers of the last warp operation
    Warp warps[max_threads / warpSize];
    char* const* stacks;
    decltype(Worker::switch_stack) switch_stack;
    unsigned warp_count, current, lead;
    unsigned turns;          // warp operations so far, to share time between warps
    unsigned arrived, agreed;  // at the pending barrier: threads, and their true predicates
    unsigned last_arrived, last_agreed;
};
static_assert(sizeof(Block) <= ANYGPU_SCRATCH_BYTES);

static __thread Fiber* running;
// Polls by this worker, polls in a row by one thread, and which thread that is.
static __thread unsigned polls, streak, poller;
// Whether the lanes of each warp now take every step together (see watch.h).
static __thread bool in_lockstep;

// Hooks of strict mode (see strict/events.h).
#if ANYGPU_STRICT
ANYGPU_RUNTIME static unsigned choose(Lanes candidates);
ANYGPU_RUNTIME static void note_barrier(unsigned site, const void* code);
ANYGPU_RUNTIME static void note_barrier_passed();
ANYGPU_RUNTIME static void note_thread_waits();
ANYGPU_RUNTIME static void note_thread_runs(Block& block);
ANYGPU_RUNTIME static void note_thread_ends();
ANYGPU_RUNTIME static void note_warp_met(unsigned first_thread, Lanes group);
ANYGPU_RUNTIME static void note_lanes_missing(unsigned thread, Lanes missing);
ANYGPU_RUNTIME static void note_poll();
#else
// Macros, since the runtime's functions cannot inline those that are compiled with hooks.
#define choose(candidates) __builtin_ctzll(candidates)
#define note_barrier(site, code)
#define note_barrier_passed()
#define note_thread_waits()
#define note_thread_runs(block)
#define note_thread_ends()
#define note_warp_met(first_thread, group) (void)0
#define note_lanes_missing(thread, missing)
#endif

#define ANYGPU_BLOCK (*static_cast<anygpu_host::Block*>(anygpu_host::worker->scratch))
#define ANYGPU_FOR_LANES(lane, set) \
    for (anygpu_host::Lanes rest = (set), lane; \
         rest != 0 && (lane = __builtin_ctzll(rest), true); rest &= rest - 1)

static ANYGPU_INLINE unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
static ANYGPU_INLINE unsigned lane_id() { return thread_rank() % warpSize; }

ANYGPU_RUNTIME static void release(Block& block, unsigned warp_index, Lanes group) {
    const unsigned first = warp_index * warpSize;
    ANYGPU_FOR_LANES(lane, group) {
        block.shown[first + lane] = block.fibers[first + lane].offer;
        block.fibers[first + lane].met = group;
    }
    block.warps[warp_index].waiting &= ~group;
    block.warps[warp_index].ready |= group;
    if (block.fibers[first + __builtin_ctzll(group)].site & operation_site) note_warp_met(first, group);
}

// Releases the waiting lanes of a warp that may go on.
ANYGPU_RUNTIME static void resolve(Block& block, unsigned warp_index) {
    Warp& warp = block.warps[warp_index];
    const Fiber* lanes = block.fibers + warp_index * warpSize;
    Lanes earliest = 0, incomplete = 0;
    for (Lanes left = warp.waiting; left != 0;) {
        const Fiber& leader = lanes[__builtin_ctzll(left)];
        Lanes group = 0;
        ANYGPU_FOR_LANES(lane, left) {
            const bool together = lanes[lane].wanted == leader.wanted &&
                                  (leader.wanted != 0 || lanes[lane].site == leader.site);
            group |= Lanes(together) << lane;
        }
        left &= ~group;
        if (leader.wanted == 0 && warp.polls > most_lockstep_polls) {
            release(block, warp_index, group);
        } else if (leader.wanted == 0) {
            if (!earliest || leader.site < lanes[__builtin_ctzll(earliest)].site) earliest = group;
        } else if ((leader.wanted & warp.alive & ~group) == 0) {
            release(block, warp_index, group);
        } else if (!incomplete) {
            incomplete = group;
        }
    }
    if (warp.ready) return;
    if (earliest) return release(block, warp_index, earliest);
    if (!incomplete || warp.paused) return;
    // The missing lanes will never come, so the others go on alone, as on an AMD GPU.
    note_lanes_missing(warp_index * warpSize + __builtin_ctzll(incomplete),
                       warp.alive & ~incomplete);
    release(block, warp_index, incomplete);
}

// Finds a warp with a ready lane. There is none once every thread has returned.
ANYGPU_RUNTIME static int find_warp(Block& block) {
    unsigned at = block.current / warpSize;
    // A warp keeps the worker, for its cache's sake, but not for ever: it may be spinning.
    const bool keeps_turn = block.warps[at].waiting && ++block.turns % 64 != 0;
    if (keeps_turn) {
        resolve(block, at);
        if (block.warps[at].ready) return at;
    }
    if (block.turns % 64 == 0) leave_if_dead();
    Lanes alive = 0;
    for (unsigned tried = 0; tried < block.warp_count; ++tried) {
        if (++at == block.warp_count) at = 0;
        Warp& warp = block.warps[at];
        if (warp.waiting && !warp.ready) resolve(block, at);
        warp.ready |= warp.paused;
        warp.paused = 0;
        if (warp.ready) return at;
        alive |= Lanes(warp.alive != 0) << at;
    }
    if (!alive) return -1;
    // All are at the barrier; threads that have returned count as arrived.
    leave_if_dead();
    note_barrier_passed();
    block.last_arrived = block.arrived;
    block.last_agreed = block.agreed;
    block.arrived = block.agreed = 0;
    ANYGPU_FOR_LANES(index, alive) block.warps[index].ready = block.warps[index].alive;
    return choose(alive);
}

ANYGPU_RUNTIME static void run_fiber() {
    worker->run_threads();
    retire_fiber();
}

// A macro, as `choose` is. The fibers past the block's end are stale, which a hint does not mind.
#define ANYGPU_FETCH_AHEAD(fiber)                                              \
    const char* const ahead = static_cast<char*>((fiber)[fetched_ahead].stack); \
    __builtin_prefetch(ahead);                                                 \
    __builtin_prefetch(ahead + 64);                                            \
    __builtin_prefetch(ahead + 128);                                           \
    __builtin_prefetch((fiber) + 2 * fetched_ahead)

// Gives the worker to the next thread, and returns when the current one is chosen again.
ANYGPU_RUNTIME static void switch_away(Block& block) {
    note_thread_waits();
    const unsigned previous = block.current;
    int warp = previous / warpSize;
    if (!block.warps[warp].ready) warp = find_warp(block);
    unsigned next = block.lead;
    if (warp >= 0) {
        const unsigned lane = choose(block.warps[warp].ready);
        block.warps[warp].ready &= ~(Lanes(1) << lane);
        next = warp * warpSize + lane;
    }
    block.current = next;
    note_thread_runs(block);
    if (next == previous) return;
    Fiber& fiber = block.fibers[next];
    running = &fiber;
    ANYGPU_FETCH_AHEAD(&fiber);
    threadIdx = fiber.index;
    void** save = &block.fibers[previous].stack;
    if (fiber.stack) return worker->switch_stack(save, fiber.stack);
    worker->start_stack(save, block.stacks[next], run_fiber);
}

// Ends the current thread. Only the lead, whose stack holds the loop over blocks, comes back.
ANYGPU_RUNTIME static void retire() {
    note_thread_ends();
    Block& block = ANYGPU_BLOCK;
    block.warps[block.current / warpSize].alive &= ~(Lanes(1) << block.current % warpSize);
    switch_away(block);
}

// Turns the block's loop into fibers. Earlier threads have returned, and later ones not started.
ANYGPU_RUNTIME static void begin_fibers() {
    Block& block = ANYGPU_BLOCK;
    block.stacks = worker->fiber_stacks(worker);
    if (!block.stacks) fail({Finding::no_stacks});
    block.switch_stack = worker->switch_stack;
    const uint3 size = worker->block;
    block.lead = block.current = (threadIdx.z * size.y + threadIdx.y) * size.x + threadIdx.x;
    running = block.fibers + block.lead;
    block.warp_count = (size.x * size.y * size.z + warpSize - 1) / warpSize;
    block.turns = 1;
    block.arrived = block.agreed = 0;
    for (unsigned at = 0; at < block.warp_count; ++at) block.warps[at] = {};
    unsigned rank = 0;
    for (unsigned z = 0; z < size.z; ++z) {
        for (unsigned y = 0; y < size.y; ++y) {
            for (unsigned x = 0; x < size.x; ++x, ++rank) {
                block.fibers[rank].stack = nullptr;
                block.fibers[rank].restores_index = false;
                block.fibers[rank].index = {x, y, z};
                block.warps[rank / warpSize].alive |= Lanes(rank >= block.lead) << rank % warpSize;
                block.warps[rank / warpSize].ready |= Lanes(rank > block.lead) << rank % warpSize;
            }
        }
    }
    retire_fiber = retire;
}

// What a barrier learnt of its threads' predicates.
struct Tally {
    unsigned arrived, agreed;
};

ANYGPU_RUNTIME static Tally wait_for_block(bool predicate, unsigned site) {
    if (!retire_fiber) begin_fibers();
    if (retire_fiber == end_split_block) fail({Finding::waits_when_split});
    note_barrier(site, ANYGPU_CALLER);
    Block& block = ANYGPU_BLOCK;
    block.arrived += 1;
    block.agreed += predicate;
    switch_away(block);
    return {block.last_arrived, block.last_agreed};
}

// As `wait_for_block`, on fibers, for a caller that restores `threadIdx` and `running`. The next
// thread is mostly the next lane of this warp, which did the same. Going to it then needs no
// thread-local variable, each use of which costs as much as the switch.
ANYGPU_RUNTIME static Tally pass_to_next_lane(Block& block, Fiber* own, bool predicate, unsigned site) {
    Fiber* const next = own + 1;
    const unsigned rank = own - block.fibers;
    Lanes& ready = block.warps[rank / warpSize].ready;
    own->restores_index = true;
    const bool is_next_first = ready != 0 && __builtin_ctzll(ready) == rank % warpSize + 1;
    if (is_next_first && next->restores_index) {
        ready &= ready - 1;
        block.arrived += 1;
        block.agreed += predicate;
        block.current = rank + 1;
        ANYGPU_FETCH_AHEAD(next);
        block.switch_stack(&own->stack, next->stack);
    } else {
        wait_for_block(predicate, site);
    }
    own->restores_index = false;
    return {block.last_arrived, block.last_agreed};
}

// The lanes that took part in a warp operation, and what each offered. It holds until the
// thread next waits.
struct Meeting {
    Lanes lanes;
    const uint64_t* offers;
};

ANYGPU_RUNTIME static Meeting wait_for_lanes(Lanes wanted, uint64_t site, uint64_t offer,
                                             const void* code) {
    if (!retire_fiber) begin_fibers();
    if (retire_fiber == end_split_block) fail({Finding::waits_when_split});
    Block& block = ANYGPU_BLOCK;
    const unsigned rank = block.current;
    Fiber& fiber = block.fibers[rank];
    fiber.wanted = wanted;
    fiber.site = site;
    fiber.offer = offer;
    fiber.code = code;
    block.warps[rank / warpSize].waiting |= Lanes(1) << rank % warpSize;
    switch_away(block);
    return {fiber.met, block.shown + rank / warpSize * warpSize};
}

// Lets every other thread of the block run.
ANYGPU_RUNTIME static void pause() {
    leave_if_dead();
    if (retire_fiber == end_split_block) return;
    if (!retire_fiber) begin_fibers();
    Block& block = ANYGPU_BLOCK;
    block.warps[block.current / warpSize].paused |= Lanes(1) << block.current % warpSize;
    switch_away(block);
}

// Called by whatever a spin loop is made of. Now and then it lets the other threads of the block
// run, and more rarely the machine's other threads.
ANYGPU_RUNTIME static void maybe_spinning() {
    if (++polls % 4096 == 0) worker->rest(0);
    if (in_lockstep) {
        ANYGPU_BLOCK.warps[ANYGPU_BLOCK.current / warpSize].polls += 1;
        return;
    }
    const unsigned thread = threadIdx.x ^ threadIdx.y << 10 ^ threadIdx.z << 20;
    streak = thread == poller ? streak + 1 : 1;
    poller = thread;
    if (streak % 64 == 0) pause();
}

ANYGPU_RUNTIME static void not_spinning() { streak = 0; }

ANYGPU_RUNTIME static void sleep(unsigned nanoseconds) {
    worker->rest(nanoseconds);
    in_lockstep ? maybe_spinning() : pause();
}

ANYGPU_RUNTIME static uint64_t now() {
    maybe_spinning();
    return worker->nanoseconds();
}

static ANYGPU_INLINE Tally barrier(bool predicate, unsigned line) {
    // Other threads change shared memory meanwhile, in ways that the compiler cannot see.
#if ANYGPU_INSTRUMENTED
    asm volatile("" ::: "memory");
    const Tally tally = wait_for_block(predicate, line);
    asm volatile("" ::: "memory");
#else
    Tally tally;
    if (retire_fiber == retire) {
        // As they are read first and set last, the compiler knows these from barrier to barrier.
        const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
        Fiber* const own = running;
        asm volatile("" ::: "memory");
        tally = pass_to_next_lane(ANYGPU_BLOCK, own, predicate, line);
        asm volatile("" ::: "memory");
        threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
        running = own;
    } else {
        asm volatile("" ::: "memory");
        tally = wait_for_block(predicate, line);
        asm volatile("" ::: "memory");
    }
#endif
    return tally;
}

#undef ANYGPU_FETCH_AHEAD
#undef choose
#undef note_barrier
#undef note_barrier_passed
#undef note_thread_waits
#undef note_thread_runs
#undef note_thread_ends
#undef note_warp_met
#undef note_lanes_missing

}  // namespace anygpu_host

static ANYGPU_INLINE void __syncthreads(ANYGPU_SITE) { anygpu_host::barrier(false, line); }
static ANYGPU_INLINE int __syncthreads_count(int predicate, ANYGPU_SITE) {
    return anygpu_host::barrier(predicate, line).agreed;
}
static ANYGPU_INLINE int __syncthreads_or(int predicate, ANYGPU_SITE) {
    return anygpu_host::barrier(predicate, line).agreed != 0;
}
static ANYGPU_INLINE int __syncthreads_and(int predicate, ANYGPU_SITE) {
    return anygpu_host::barrier(!predicate, line).agreed == 0;
}

static inline void __nanosleep(unsigned nanoseconds) { anygpu_host::sleep(nanoseconds); }
// The clock ticks once a nanosecond.
static inline long long clock64() { return anygpu_host::now(); }
extern "C" inline clock_t clock() noexcept { return clock64(); }

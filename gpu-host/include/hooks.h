// The hooks of the kernel language on the CPU; gpu-source/include/prelude/warp.h lists them. Each
// warp operation is one meeting of a warp's lanes.

namespace gpu {
namespace detail {

using Word = uint64_t;

// Whom a warp operation waits for: the named lanes, or with none, those that reach the same line.
struct Party {
    Lanes wanted;
    unsigned line;
    ANYGPU_INLINE Party(Lanes wanted, unsigned line = 0) : wanted(wanted), line(line) {}
};

// The next three read a meeting's offers before anything can make the thread wait again.
#define ANYGPU_MEET(offer) \
    anygpu_host::wait_for_lanes(party.wanted, anygpu_host::operation_site | party.line, offer, \
                                ANYGPU_CALLER)

// The offer of lane `source`. One that takes no part gives 0: CUDA leaves that undefined, but
// NVIDIA's own sample reductions rely on it.
ANYGPU_RUNTIME static Word exchange(Party party, Word offer, unsigned source) {
    const auto meeting = ANYGPU_MEET(offer);
    return meeting.lanes >> source & 1 ? meeting.offers[source] : 0;
}

// The lanes that offer `sought`.
ANYGPU_RUNTIME static Lanes poll(Party party, Word offer, Word sought) {
    const auto meeting = ANYGPU_MEET(offer);
    Lanes found = 0;
    ANYGPU_FOR_LANES(lane, meeting.lanes) found |= Lanes(meeting.offers[lane] == sought) << lane;
    return found;
}

ANYGPU_RUNTIME static int64_t combine(Party party, int64_t value, Reduction reduction) {
    const auto meeting = ANYGPU_MEET(value);
    int64_t total = meeting.offers[__builtin_ctzll(meeting.lanes)];
    ANYGPU_FOR_LANES(lane, meeting.lanes & (meeting.lanes - 1)) {
        total = ANYGPU_REDUCED(reduction, total, int64_t(meeting.offers[lane]));
    }
    return total;
}

// The lane that a shuffle reads, within segments of `width` lanes.
template <Shuffle mode>
ANYGPU_INLINE unsigned source_lane(unsigned lane, unsigned operand, unsigned width) {
    const unsigned place = lane & (width - 1);
    if constexpr (mode == Shuffle::index) {
        return (lane - place + (operand & (width - 1))) % warp_size;
    } else if constexpr (mode == Shuffle::up) {
        return place >= operand ? lane - operand : lane;
    } else if constexpr (mode == Shuffle::down) {
        return operand < width - place && lane + operand < warp_size ? lane + operand : lane;
    } else {
        const unsigned source = (lane ^ operand) % warp_size;
        return source <= (lane | (width - 1)) ? source : lane;
    }
}

template <Shuffle mode>
ANYGPU_INLINE Word shuffle_word(Party party, Word word, int operand, int width) {
    return exchange(party, word, source_lane<mode>(anygpu_host::lane_id(), operand, width));
}

template <Reduction reduction, class T> ANYGPU_INLINE T reduce(Party party, T value) {
    static_assert(T(0.5) == 0 && sizeof(T) <= 4, "warp reductions take 32-bit integers");
    return T(combine(party, value, reduction));
}

ANYGPU_INLINE Lanes vote(Party party, bool predicate) { return poll(party, predicate, true); }
ANYGPU_INLINE Lanes match(Party party, Word number) { return poll(party, number, number); }
ANYGPU_INLINE Party converged(unsigned line) { return {0, line}; }
ANYGPU_INLINE Lanes active_lanes(unsigned line) { return vote(converged(line), true); }
ANYGPU_INLINE void sync_block(unsigned line) { anygpu_host::barrier(false, line); }
[[noreturn]] ANYGPU_INLINE void trap() { anygpu_host::trap(); }

ANYGPU_INLINE void sync_lanes(Party party) {
    asm volatile("" ::: "memory");
    exchange(party, 0, 0);
    asm volatile("" ::: "memory");
}

ANYGPU_INLINE void before_poll() {
    anygpu_host::maybe_spinning();
#if ANYGPU_STRICT
    anygpu_host::note_poll();
#endif
    asm volatile("" ::: "memory");
}

ANYGPU_INLINE void copy_bytes(void* to, const void* from, size_t bytes) {
    __builtin_memcpy(to, from, bytes);
}

}  // namespace detail
}  // namespace gpu

static inline unsigned __lane_id() { return anygpu_host::lane_id(); }

// Shuffles, votes, matches and reductions: each is one meeting of a warp's lanes.

namespace anygpu_host {

#if ANYGPU_WARP_SIZE == 64
using Ballot = unsigned long long;
#else
using Ballot = unsigned;
#endif

// The lanes that a `*_sync` mask names. In a warp of 64, a full 32-bit mask means the whole warp,
// and any other 32-bit mask counts within the caller's half.
template <class Mask> static ANYGPU_INLINE Lanes named_lanes(Mask mask) {
    if (warpSize == 32) return uint32_t(mask);
    if (sizeof(Mask) == 8) return Lanes(mask);
    return uint32_t(mask) == ~0u ? all_lanes : Lanes(uint32_t(mask)) << (lane_id() & 32);
}

// Whom a warp operation waits for: the named lanes, or with none, those that reach the same line.
struct Party {
    Lanes wanted;
    unsigned line;
};

// These read a meeting's offers before any hook can make the thread wait again.
#define ANYGPU_MEET(offer) \
    wait_for_lanes(party.wanted, operation_site | party.line, offer, ANYGPU_CALLER)

// The offer of lane `source`. One that takes no part gives 0: CUDA leaves that undefined, but
// NVIDIA's own sample reductions rely on it.
ANYGPU_RUNTIME static uint64_t exchange(Party party, uint64_t offer, unsigned source) {
    const Meeting meeting = ANYGPU_MEET(offer);
    return meeting.lanes >> source & 1 ? meeting.offers[source] : 0;
}

struct Poll {
    Lanes present, matching;
};

// The lanes that take part, and those of them that offer `sought`.
ANYGPU_RUNTIME static Poll poll(Party party, uint64_t offer, uint64_t sought) {
    const Meeting meeting = ANYGPU_MEET(offer);
    Lanes found = 0;
    ANYGPU_FOR_LANES(lane, meeting.lanes) found |= Lanes(meeting.offers[lane] == sought) << lane;
    return {meeting.lanes, found};
}

enum class Reduction { add_, min_, max_, and_, or_, xor_ };

ANYGPU_RUNTIME static int64_t reduce(Party party, int64_t value, Reduction reduction) {
    const Meeting meeting = ANYGPU_MEET(value);
    int64_t total = meeting.offers[__builtin_ctzll(meeting.lanes)];
    ANYGPU_FOR_LANES(lane, meeting.lanes & (meeting.lanes - 1)) {
        const int64_t offer = meeting.offers[lane];
        switch (reduction) {
            case Reduction::add_: total += offer; break;
            case Reduction::min_: total = offer < total ? offer : total; break;
            case Reduction::max_: total = offer > total ? offer : total; break;
            case Reduction::and_: total &= offer; break;
            case Reduction::or_: total |= offer; break;
            case Reduction::xor_: total ^= offer; break;
        }
    }
    return total;
}

static ANYGPU_INLINE void sync(Party party) {
    asm volatile("" ::: "memory");
    exchange(party, 0, 0);
    asm volatile("" ::: "memory");
}

template <class T> ANYGPU_INLINE uint64_t to_offer(const T& value) {
    static_assert(sizeof(T) <= 8, "this warp operation takes values of at most 8 bytes");
    uint64_t offer = 0;
    __builtin_memcpy(&offer, &value, sizeof(T));
    return offer;
}

template <class T> static inline T shuffle(Party party, T value, unsigned source) {
    char* bytes = reinterpret_cast<char*>(&value);
    for (size_t at = 0; at < sizeof(T); at += 8) {
        const size_t size = sizeof(T) - at < 8 ? sizeof(T) - at : 8;
        uint64_t word = 0;
        __builtin_memcpy(&word, bytes + at, size);
        word = exchange(party, word, source);
        __builtin_memcpy(bytes + at, &word, size);
    }
    return value;
}

// The source lane of each kind of shuffle, within segments of `width` lanes.
static inline unsigned lane_at(int source, unsigned width) {
    return ((lane_id() & ~(width - 1)) | (source & (width - 1))) % warpSize;
}
static inline unsigned lane_up(unsigned delta, unsigned width) {
    return (lane_id() & (width - 1)) >= delta ? lane_id() - delta : lane_id();
}
static inline unsigned lane_down(unsigned delta, unsigned width) {
    const bool inside = delta < width - (lane_id() & (width - 1));
    return inside && lane_id() + delta < warpSize ? lane_id() + delta : lane_id();
}
static inline unsigned lane_xor(int bits, unsigned width) {
    const unsigned source = (lane_id() ^ bits) % warpSize;
    return source <= (lane_id() | (width - 1)) ? source : lane_id();
}

static inline Lanes vote(Party party, bool predicate) {
    return poll(party, predicate, true).matching;
}

// All the lanes if they offer the same value, and otherwise none.
static inline Lanes unanimous(Party party, uint64_t offer) {
    const Poll result = poll(party, offer, offer);
    return result.matching == result.present ? result.present : 0;
}

}  // namespace anygpu_host

#define ANYGPU_NAMED {anygpu_host::named_lanes(mask), line}
#define ANYGPU_WHOLE_WARP {anygpu_host::all_lanes, line}
#define ANYGPU_ACTIVE {0, line}

// Each shuffle with a mask, without one, and as the whole-warp call of `namespace gpu`.
#define ANYGPU_SHUFFLE(name, Operand, source) \
    template <class Mask, class T> \
    static inline T __##name##_sync(Mask mask, T value, Operand operand, int width = warpSize, \
                                    ANYGPU_SITE) { \
        return anygpu_host::shuffle(ANYGPU_NAMED, value, anygpu_host::source(operand, width)); \
    } \
    template <class T> \
    static inline T __##name(T value, Operand operand, int width = warpSize, ANYGPU_SITE) { \
        return anygpu_host::shuffle(ANYGPU_ACTIVE, value, anygpu_host::source(operand, width)); \
    } \
    namespace gpu { \
    template <class T> \
    static inline T name(T value, Operand operand, int width = warpSize, ANYGPU_SITE) { \
        const unsigned lane = anygpu_host::source(operand, width); \
        return anygpu_host::shuffle(ANYGPU_WHOLE_WARP, value, lane); \
    } \
    }

ANYGPU_SHUFFLE(shfl, int, lane_at)
ANYGPU_SHUFFLE(shfl_up, unsigned, lane_up)
ANYGPU_SHUFFLE(shfl_down, unsigned, lane_down)
ANYGPU_SHUFFLE(shfl_xor, int, lane_xor)

#define ANYGPU_VOTE(Result, name, answer) \
    template <class Mask> \
    static inline Result name##_sync(Mask mask, int predicate, ANYGPU_SITE) { \
        const anygpu_host::Party party = ANYGPU_NAMED; \
        return answer; \
    } \
    static inline Result name(int predicate, ANYGPU_SITE) { \
        const anygpu_host::Party party = ANYGPU_ACTIVE; \
        return answer; \
    }

ANYGPU_VOTE(anygpu_host::Ballot, __ballot, anygpu_host::vote(party, predicate))
ANYGPU_VOTE(int, __any, anygpu_host::vote(party, predicate) != 0)
ANYGPU_VOTE(int, __all, anygpu_host::vote(party, !predicate) == 0)
ANYGPU_VOTE(int, __uni, anygpu_host::unanimous(party, predicate != 0) != 0)

#define ANYGPU_REDUCE(name) \
    template <class Mask, class T> \
    static inline T __reduce_##name##sync(Mask mask, T value, ANYGPU_SITE) { \
        static_assert(T(0.5) == 0 && sizeof(T) <= 4, "warp reductions take 32-bit integers"); \
        return T(anygpu_host::reduce(ANYGPU_NAMED, value, anygpu_host::Reduction::name)); \
    }

ANYGPU_REDUCE(add_)
ANYGPU_REDUCE(min_)
ANYGPU_REDUCE(max_)
ANYGPU_REDUCE(and_)
ANYGPU_REDUCE(or_)
ANYGPU_REDUCE(xor_)

template <class Mask, class T>
static inline anygpu_host::Ballot __match_any_sync(Mask mask, T value, ANYGPU_SITE) {
    const uint64_t offer = anygpu_host::to_offer(value);
    return anygpu_host::poll(ANYGPU_NAMED, offer, offer).matching;
}

template <class Mask, class T>
static inline anygpu_host::Ballot __match_all_sync(Mask mask, T value, int* same, ANYGPU_SITE) {
    const anygpu_host::Ballot lanes =
        anygpu_host::unanimous(ANYGPU_NAMED, anygpu_host::to_offer(value));
    *same = lanes != 0;
    return lanes;
}

template <class Mask = unsigned> static inline void __syncwarp(Mask mask = ~0u, ANYGPU_SITE) {
    anygpu_host::sync(ANYGPU_NAMED);
}

static inline anygpu_host::Ballot __activemask(ANYGPU_SITE) {
    return anygpu_host::vote(ANYGPU_ACTIVE, true);
}

static inline unsigned __lane_id() { return anygpu_host::lane_id(); }

namespace gpu {

constexpr int warp_size = warpSize;

static inline uint64_t ballot(bool predicate, ANYGPU_SITE) {
    return anygpu_host::vote(ANYGPU_WHOLE_WARP, predicate);
}

static inline void sync_warp(ANYGPU_SITE) { anygpu_host::sync(ANYGPU_WHOLE_WARP); }

namespace detail {
[[noreturn]] static ANYGPU_INLINE void trap() { anygpu_host::trap(); }
}  // namespace detail

}  // namespace gpu

// Warp operations, over the hooks that the back end has given in `gpu::detail`:
//
//   Word, shuffle_word<Shuffle>(lanes, Word, int operand, int width)
//   Lanes vote(lanes, bool)              the lanes for which the predicate holds
//   Lanes match(lanes, number)           the lanes whose number has the same bits as this one's
//   Lanes active_lanes(line)             the lanes that are at this place together
//   converged(line)                      those lanes, in any form that the hooks take as `lanes`
//   sync_lanes(lanes), sync_block(line), copy_bytes(to, from, bytes), trap()

namespace gpu {
namespace detail {

// Shuffles any trivially copyable value, a word at a time.
template <Shuffle mode, class Party, class T>
ANYGPU_INLINE T shuffle(Party lanes, T value, int operand, int width) {
    constexpr int count = (sizeof(T) + sizeof(Word) - 1) / sizeof(Word);
#ifdef ANYGPU_AS_CUDA
    // NVIDIA's instruction reads five bits, so no operand leads out of the warp.
    operand &= warp_size - 1;
#endif
    Word words[count] = {};
    copy_bytes(words, &value, sizeof(T));
#pragma unroll
    for (int at = 0; at < count; ++at) {
        words[at] = shuffle_word<mode>(lanes, words[at], operand, width);
    }
    copy_bytes(&value, words, sizeof(T));
    return value;
}

}  // namespace detail

// The lanes for which the predicate holds.
ANYGPU_INLINE uint64_t ballot(bool predicate) {
    return detail::vote(detail::whole_warp, predicate);
}

// Waits for the warp, and orders its accesses to memory.
ANYGPU_INLINE void sync_warp() { detail::sync_lanes(detail::whole_warp); }

#define ANYGPU_SHUFFLES(define)      \
    define(shfl, index, int)         \
    define(shfl_up, up, unsigned)    \
    define(shfl_down, down, unsigned) \
    define(shfl_xor, butterfly, int)

// The value of another lane, within groups of `width` lanes.
#define ANYGPU_SHUFFLE_IN_WARP(name, mode, Operand)                                              \
    template <class T> ANYGPU_INLINE T name(T value, Operand operand, int width = warp_size) {   \
        return detail::shuffle<detail::Shuffle::mode>(detail::whole_warp, value, operand, width); \
    }
ANYGPU_SHUFFLES(ANYGPU_SHUFFLE_IN_WARP)

}  // namespace gpu

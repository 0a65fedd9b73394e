// The hooks that read other lanes on AMD's GPUs. A wave runs in lockstep, so naming the lanes that
// take part only narrows a vote. With `as_cuda` a wave of 64 holds two warps, and neither sees the
// other: a shuffle stays within its width, and a mask is cut down to the caller's half.
namespace gpu {
namespace detail {

using Word = unsigned;

// The part of a wave's mask that belongs to this lane's warp.
ANYGPU_INLINE Lanes in_own_warp(Lanes of_wave) {
#if ANYGPU_WAVE_SIZE > ANYGPU_WARP_SIZE
    of_wave >>= __lane_id() & warp_size;
#endif
    return of_wave & whole_warp;
}

template <Shuffle mode>
ANYGPU_INLINE Word shuffle_word([[maybe_unused]] Lanes named_lanes, Word word, int operand,
                                int width) {
    if constexpr (mode == Shuffle::index) {
        return __shfl(word, operand, width);
    } else if constexpr (mode == Shuffle::up) {
        return __shfl_up(word, operand, width);
    } else if constexpr (mode == Shuffle::down) {
        return __shfl_down(word, operand, width);
    } else {
        return __shfl_xor(word, operand, width);
    }
}

ANYGPU_INLINE Lanes vote(Lanes named_lanes, bool predicate) {
    return in_own_warp(__ballot(predicate)) & named_lanes;
}

ANYGPU_INLINE Lanes active_lanes(unsigned) { return in_own_warp(__builtin_amdgcn_read_exec()); }
ANYGPU_INLINE Lanes converged(unsigned line) { return active_lanes(line); }

template <Shuffle mode, class Party, class T> ANYGPU_INLINE T shuffle(Party, T, int, int);

template <class Number> __device__ Lanes match(Lanes lanes, Number number) {
    Lanes equal = 0;
    for (Lanes left = vote(lanes, true); left != 0; left &= left - 1) {
        const int lane = __ffsll(left) - 1;
        equal |= Lanes(shuffle<Shuffle::index>(lanes, number, lane, warp_size) == number) << lane;
    }
    return equal;
}

template <Reduction reduction, class T> __device__ T reduce(Lanes lanes, T value) {
    Lanes left = vote(lanes, true);
    T total = shuffle<Shuffle::index>(lanes, value, __ffsll(left) - 1, warp_size);
    while ((left &= left - 1) != 0) {
        const T next = shuffle<Shuffle::index>(lanes, value, __ffsll(left) - 1, warp_size);
        total = T(ANYGPU_REDUCED(reduction, total, next));
    }
    return total;
}

}  // namespace detail
}  // namespace gpu

// HIP's older type for bfloat16, which hipRTC has built in.
#if !defined(ANYGPU_HIP_BFLOAT16_H) && !defined(ANYGPU_HIP)
#define ANYGPU_HIP_BFLOAT16_H
#include <anygpu_narrow_float.h>

#define ANYGPU_BY_FLOATS(op)                                                        \
    ANYGPU_INLINE friend hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
        return hip_bfloat16(float(a) op float(b));                                  \
    }                                                                               \
    ANYGPU_INLINE hip_bfloat16& operator op##=(hip_bfloat16 other) {                \
        return *this = *this op other;                                              \
    }
#define ANYGPU_STEP(op, step)                                                         \
    ANYGPU_INLINE hip_bfloat16& operator op() { return *this = float(*this) + step; } \
    ANYGPU_INLINE hip_bfloat16 operator op(int) {                                     \
        const hip_bfloat16 old = *this;                                               \
        op *this;                                                                     \
        return old;                                                                   \
    }

// It compares as the `float` that it converts to.
struct hip_bfloat16 {
    enum truncate_t { truncate };

    unsigned short data;

    hip_bfloat16() = default;
    ANYGPU_INLINE explicit hip_bfloat16(float value)
        : data(gpu::narrow::encode<gpu::narrow::Brain16, gpu::narrow::Round::nearest>(value)) {}
    ANYGPU_INLINE explicit hip_bfloat16(float value, truncate_t)
        : data(gpu::narrow::encode<gpu::narrow::Brain16, gpu::narrow::Round::zero>(value)) {}
    template <class... Mode>
    ANYGPU_INLINE static hip_bfloat16 round_to_bfloat16(float value, Mode... mode) {
        return hip_bfloat16(value, mode...);
    }

    ANYGPU_INLINE operator float() const { return gpu::narrow::decode<gpu::narrow::Brain16>(data); }
    ANYGPU_INLINE hip_bfloat16& operator=(float value) { return *this = hip_bfloat16(value); }

    ANYGPU_INLINE hip_bfloat16 operator+() const { return *this; }
    ANYGPU_INLINE hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
    ANYGPU_BY_FLOATS(+) ANYGPU_BY_FLOATS(-) ANYGPU_BY_FLOATS(*) ANYGPU_BY_FLOATS(/)
    ANYGPU_STEP(++, 1) ANYGPU_STEP(--, -1)
};

#undef ANYGPU_BY_FLOATS
#undef ANYGPU_STEP

#endif

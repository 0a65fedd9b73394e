// The shapes and types that NVIDIA's tensor cores take, with the compiler's functions for each.
#ifndef ANYGPU_MMA_TENSOR_CORES_H
#define ANYGPU_MMA_TENSOR_CORES_H
#include <anygpu/mma/portable.h>

namespace gpu {
namespace mma {

// Loads and stores of one kind of fragment. The `order` is 0 for rows and 1 for columns.
template <class Use, int m, int n, int k, class T> struct Transfer {
    static constexpr bool exists = false;
};

// A product of factors of type `T`, added to an `Old` to give a `New`. The `orders` are those of A
// and B, as two bits.
template <int m, int n, int k, class T, class Old, class New> struct Product;

#ifdef ANYGPU_CUDA

#define ANYGPU_READ(Word, function)                                                  \
    static constexpr bool exists = true;                                             \
    template <int order>                                                             \
    static ANYGPU_INLINE void read(void* items, const void* tile, unsigned stride) { \
        function((Word*)items, (const Word*)tile, stride, order);                    \
    }
#define ANYGPU_FACTORS(m, n, k, T, Word, load_a, load_b)                             \
    template <> struct Transfer<matrix_a, m, n, k, T> { ANYGPU_READ(Word, load_a) }; \
    template <> struct Transfer<matrix_b, m, n, k, T> { ANYGPU_READ(Word, load_b) };
#define ANYGPU_SUMS(m, n, k, T, Word, load, store)                                        \
    template <> struct Transfer<accumulator, m, n, k, T> {                                \
        ANYGPU_READ(Word, load)                                                           \
        template <int order>                                                              \
        static ANYGPU_INLINE void write(void* tile, const void* items, unsigned stride) { \
            store((Word*)tile, (Word*)items, stride, order);                              \
        }                                                                                 \
    };
#define ANYGPU_PRODUCT(m, n, k, T, Word, Old, OldWord, New, NewWord, function)                    \
    template <> struct Product<m, n, k, T, Old, New> {                                            \
        template <int orders, bool saturates>                                                     \
        static ANYGPU_INLINE void compute(void* d, const void* a, const void* b, const void* c) { \
            function((NewWord*)d, (const Word*)a, (const Word*)b, (const OldWord*)c, orders,      \
                     saturates);                                                                  \
        }                                                                                         \
    };
#define ANYGPU_SHAPES(define) \
    define(16, 16, m16n16k16) define(32, 8, m32n8k16) define(8, 32, m8n32k16)

#if __CUDA_ARCH__ >= 700
#define ANYGPU_HALVES(m, n, shape)                                                                \
    ANYGPU_FACTORS(m, n, 16, __half, int, __hmma_##shape##_ld_a, __hmma_##shape##_ld_b)           \
    ANYGPU_SUMS(m, n, 16, __half, int, __hmma_##shape##_ld_c_f16, __hmma_##shape##_st_c_f16)      \
    ANYGPU_SUMS(m, n, 16, float, float, __hmma_##shape##_ld_c_f32, __hmma_##shape##_st_c_f32)     \
    ANYGPU_PRODUCT(m, n, 16, __half, int, __half, int, __half, int, __hmma_##shape##_mma_f16f16)  \
    ANYGPU_PRODUCT(m, n, 16, __half, int, __half, int, float, float, __hmma_##shape##_mma_f32f16) \
    ANYGPU_PRODUCT(m, n, 16, __half, int, float, float, __half, int, __hmma_##shape##_mma_f16f32) \
    ANYGPU_PRODUCT(m, n, 16, __half, int, float, float, float, float, __hmma_##shape##_mma_f32f32)
ANYGPU_SHAPES(ANYGPU_HALVES)
#undef ANYGPU_HALVES
#endif

#if __CUDA_ARCH__ >= 720
#define ANYGPU_BYTES(m, n, shape, T, tag)                                                      \
    ANYGPU_FACTORS(m, n, 16, T, int, __imma_##shape##_ld_a_##tag, __imma_##shape##_ld_b_##tag) \
    ANYGPU_PRODUCT(m, n, 16, T, int, int, int, int, int, __imma_##shape##_mma_##tag)
#define ANYGPU_INTEGERS(m, n, shape)             \
    ANYGPU_BYTES(m, n, shape, signed char, s8)   \
    ANYGPU_BYTES(m, n, shape, unsigned char, u8) \
    ANYGPU_SUMS(m, n, 16, int, int, __imma_##shape##_ld_c, __imma_##shape##_st_c_i32)
ANYGPU_SHAPES(ANYGPU_INTEGERS)
#undef ANYGPU_INTEGERS
#undef ANYGPU_BYTES
#endif

#if __CUDA_ARCH__ >= 800
#define ANYGPU_BRAINS(m, n, shape)                                           \
    ANYGPU_FACTORS(m, n, 16, __nv_bfloat16, int, __mma_bf16_##shape##_ld_a,  \
                   __mma_bf16_##shape##_ld_b)                                \
    ANYGPU_PRODUCT(m, n, 16, __nv_bfloat16, int, float, float, float, float, \
                   __mma_bf16_##shape##_mma_f32)
ANYGPU_SHAPES(ANYGPU_BRAINS)
#undef ANYGPU_BRAINS

ANYGPU_FACTORS(16, 16, 8, tf32, int, __mma_tf32_m16n16k8_ld_a, __mma_tf32_m16n16k8_ld_b)
ANYGPU_SUMS(16, 16, 8, float, float, __mma_tf32_m16n16k8_ld_c, __mma_m16n16k8_st_c_f32)
ANYGPU_PRODUCT(16, 16, 8, tf32, int, float, float, float, float, __mma_tf32_m16n16k8_mma_f32)

ANYGPU_FACTORS(8, 8, 4, double, double, __dmma_m8n8k4_ld_a, __dmma_m8n8k4_ld_b)
ANYGPU_SUMS(8, 8, 4, double, double, __dmma_m8n8k4_ld_c, __dmma_m8n8k4_st_c_f64)
ANYGPU_PRODUCT(8, 8, 4, double, double, double, double, double, double, __dmma_m8n8k4_mma_f64)
#endif

#undef ANYGPU_READ
#undef ANYGPU_FACTORS
#undef ANYGPU_SUMS
#undef ANYGPU_PRODUCT
#undef ANYGPU_SHAPES

#endif

}  // namespace mma
}  // namespace gpu

#endif

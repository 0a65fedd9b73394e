// Atomics, shuffles, loads and stores of one 16-bit float and its pairs; see narrow_float.h.

#define ANYGPU_ATOMIC_BY_SWAPS(Type, add)                                               \
    ANYGPU_WEAK Type atomicAdd(Type* address, Type value) {                             \
        return gpu::narrow::update(address, [=](Type old) { return add(old, value); }); \
    }
#define ANYGPU_ATOMIC_BY_PTX(Type, ptx_type, kind)                                          \
    ANYGPU_WEAK Type atomicAdd(Type* address, Type value) {                                 \
        gpu::narrow::Bits<Type> old;                                                        \
        asm volatile("atom.add.noftz." ptx_type " %0, [%1], %2;"                            \
                     : "=" kind(old) : "l"(address), ANYGPU_INPUT(kind, value) : "memory"); \
        return gpu::narrow::cast<Type>(old);                                                \
    }

// The CPU's own atomics take any type that has a `+`.
#if ANYGPU_HAS_PTX(ANYGPU_PICK(700, 900))
ANYGPU_ATOMIC_BY_PTX(ANYGPU_ONE, ANYGPU_PTX_TYPE, "h")
#elif !defined(ANYGPU_HOST) || !ANYGPU_HAS_OPERATORS
ANYGPU_ATOMIC_BY_SWAPS(ANYGPU_ONE, __hadd)
#endif
#if ANYGPU_HAS_PTX(ANYGPU_PICK(600, 900))
ANYGPU_ATOMIC_BY_PTX(ANYGPU_TWO, ANYGPU_PTX_TYPE "x2", "r")
#elif !defined(ANYGPU_HOST) || !ANYGPU_HAS_PAIR_OPERATORS
ANYGPU_ATOMIC_BY_SWAPS(ANYGPU_TWO, __hadd2)
#endif

// On the other targets these take any type already.
#ifdef ANYGPU_CUDA
#define ANYGPU_SHUFFLE_OF(Type, name, Operand)                                                     \
    ANYGPU_WEAK Type name(unsigned mask, Type value, Operand operand, int width = gpu::warp_size) { \
        return gpu::narrow::cast<Type>(                                                            \
            name(mask, unsigned(gpu::narrow::bits(value)), operand, width));                       \
    }
#define ANYGPU_LOAD_OF(Type, name)                                            \
    ANYGPU_WEAK Type name(const Type* address) {                              \
        return gpu::narrow::cast<Type>(                                       \
            name(reinterpret_cast<const gpu::narrow::Bits<Type>*>(address))); \
    }
#define ANYGPU_STORE_OF(Type, name)                                                          \
    ANYGPU_WEAK void name(Type* address, Type value) {                                       \
        name(reinterpret_cast<gpu::narrow::Bits<Type>*>(address), gpu::narrow::bits(value)); \
    }
#define ANYGPU_MOVES_OF(Type)                                                                   \
    ANYGPU_SHUFFLE_OF(Type, __shfl_sync, int) ANYGPU_SHUFFLE_OF(Type, __shfl_up_sync, unsigned) \
    ANYGPU_SHUFFLE_OF(Type, __shfl_xor_sync, int)                                               \
    ANYGPU_SHUFFLE_OF(Type, __shfl_down_sync, unsigned)                                         \
    ANYGPU_LOAD_OF(Type, __ldg) ANYGPU_LOAD_OF(Type, __ldca) ANYGPU_LOAD_OF(Type, __ldcg)       \
    ANYGPU_LOAD_OF(Type, __ldcs) ANYGPU_LOAD_OF(Type, __ldlu) ANYGPU_LOAD_OF(Type, __ldcv)      \
    ANYGPU_STORE_OF(Type, __stwb) ANYGPU_STORE_OF(Type, __stcg)                                 \
    ANYGPU_STORE_OF(Type, __stcs) ANYGPU_STORE_OF(Type, __stwt)
ANYGPU_MOVES_OF(ANYGPU_ONE)
ANYGPU_MOVES_OF(ANYGPU_TWO)
#endif

#undef ANYGPU_ATOMIC_BY_SWAPS
#undef ANYGPU_ATOMIC_BY_PTX
#undef ANYGPU_SHUFFLE_OF
#undef ANYGPU_LOAD_OF
#undef ANYGPU_STORE_OF
#undef ANYGPU_MOVES_OF

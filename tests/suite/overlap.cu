// Each kernel adds one to the items of a ring, and moves them so far that they change blocks.

__device__ __forceinline__ size_t source(unsigned len) { return (gpu::index() + 301) % len; }

__global__ void shift(unsigned* __restrict__ to, const unsigned* __restrict__ from, unsigned len) {
    to[gpu::index()] = from[source(len)] + 1;
}

#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 900
#define WAIT asm volatile("griddepcontrol.wait;" ::: "memory")
#else
#define WAIT
#endif

// With heading and body in different macros, these are not instrumented, so their own wait is their only one.
// The second has its load where a compiler may move a read-only one.
#define HEADING(name) \
    extern "C" __global__ void name(unsigned* to, const volatile unsigned* from, unsigned len)
#define BODY(before, after)                                                                    \
    {                                                                                          \
        before;                                                                                \
        const unsigned item = from[(gpu::index() + 301) & (len - 1)];                          \
        after;                                                                                 \
        to[gpu::index()] = item + 1;                                                           \
    }
HEADING(shift_after_own_wait) BODY(WAIT, )
HEADING(shift_before_own_wait) BODY(, WAIT)

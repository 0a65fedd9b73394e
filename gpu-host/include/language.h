// CUDA's keywords and built-in variables. No system header is included anywhere in the
// prelude: each would cost more than compiling a small kernel.

#define __CUDACC__ 1
// The first architecture whose threads are scheduled independently, as fibers are.
#ifndef ANYGPU_AS_CUDA
#define __CUDA_ARCH__ 700
#endif

#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((__aligned__(bytes)))
// These survive the preprocessor, and are rewritten after it.
#define __shared__ __shared__
#define __launch_bounds__ __launch_bounds__
#define __global__ __global__
#if ANYGPU_LOCKSTEP
#define __noinline__
#else
#define __noinline__ __noinline__
#endif

#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif
#define NULL __null

// Tells the next step which family of flags the compiler takes.
#ifdef __clang__
#define ANYGPU_EXPORT extern "C" __attribute__((__visibility__("default"), __used__))
namespace anygpu_compiled_by_clang {}
#else
#define ANYGPU_EXPORT \
    extern "C" __attribute__((__visibility__("default"), __used__, __externally_visible__))
#endif

// The runtime's own code, which must not call the hooks that watch a kernel's code.
#if !ANYGPU_INSTRUMENTED
#define ANYGPU_RUNTIME __attribute__((noinline))
#elif defined(__clang__)
#define ANYGPU_RUNTIME \
    __attribute__((noinline, no_sanitize("thread", "undefined", "coverage"), \
                   disable_sanitizer_instrumentation))
#else
#define ANYGPU_RUNTIME \
    __attribute__((noinline, no_sanitize("thread", "undefined"), no_sanitize_coverage))
#endif
#if ANYGPU_STRICT && defined(__clang__)
#define ANYGPU_RUNTIME_INLINE __attribute__((always_inline, no_sanitize("undefined"))) inline
#elif ANYGPU_STRICT
#define ANYGPU_RUNTIME_INLINE \
    __attribute__((always_inline, no_sanitize("thread", "undefined"), no_sanitize_coverage)) inline
#endif
#define ANYGPU_HOOK ANYGPU_EXPORT ANYGPU_RUNTIME
#define ANYGPU_CALLER __builtin_return_address(0)

typedef long clock_t;

// Strict mode puts this around a choice that is indexed. `compile/choices.rs` says why.
template <class T> __attribute__((always_inline)) constexpr T&& anygpu_chosen(T&& choice) {
    return static_cast<T&&>(choice);
}

extern "C" {
int printf(const char*, ...);
void* malloc(size_t) noexcept;
void free(void*) noexcept;
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
}

void* operator new(size_t bytes) { return malloc(bytes); }
void* operator new[](size_t bytes) { return malloc(bytes); }
void operator delete(void* memory) noexcept { free(memory); }
void operator delete[](void* memory) noexcept { free(memory); }
void operator delete(void* memory, size_t) noexcept { free(memory); }
void operator delete[](void* memory, size_t) noexcept { free(memory); }

// Internal linkage lets the compiler keep these in registers across a block's loop. The namespace
// marks them, in the symbol table, as thread-local variables that are not shared memory.
inline namespace anygpu_builtin {
static __thread uint3 threadIdx, blockIdx;
static __thread dim3 blockDim(0, 0, 0), gridDim(0, 0, 0);
}  // namespace anygpu_builtin

constexpr int warpSize = ANYGPU_WARP_SIZE;

namespace anygpu_host {

using gpu::detail::If, gpu::detail::Lanes, gpu::detail::Same, gpu::detail::whole_warp;

template <class To, class From> ANYGPU_INLINE To bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From));
    return __builtin_bit_cast(To, from);
}

}  // namespace anygpu_host

// The end of the prelude: macros around names that the rest of it uses unwrapped.

// The compiler's own atomic load counts as a poll too.
#define __atomic_load_n(...) (::anygpu_host::maybe_spinning(), __atomic_load_n(__VA_ARGS__))

#if ANYGPU_STRICT && !ANYGPU_LENIENT
// Two barriers on one line are still two barriers.
#define __syncthreads() __syncthreads(__LINE__ | __COUNTER__ << 20)
#endif

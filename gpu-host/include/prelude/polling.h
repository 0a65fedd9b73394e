// The end of the prelude: from here on, the compiler's own atomic load counts as a poll too.

#define __atomic_load_n(...) (::anygpu_host::maybe_spinning(), __atomic_load_n(__VA_ARGS__))

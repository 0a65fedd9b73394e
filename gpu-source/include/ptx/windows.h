// CUDA's conversions between pointers and the addresses that PTX's instructions take. An address in
// shared memory fits in 32 bits.
#if !defined(ANYGPU_PTX_WINDOWS_H) && !defined(ANYGPU_CUDA)
#define ANYGPU_PTX_WINDOWS_H

#ifdef ANYGPU_HIP
namespace anygpu_ptx {

using Shared = __attribute__((address_space(3))) char*;

ANYGPU_INLINE unsigned to_window_(size_t address) { return size_t(Shared((char*)address)); }
ANYGPU_INLINE size_t from_window_(unsigned offset) { return size_t((char*)Shared(size_t(offset))); }

}  // namespace anygpu_ptx
#else
// Static shared variables are thread-local, and so lie near this one.
inline namespace anygpu_builtin {
static __thread char anygpu_window_anchor;
}

namespace anygpu_ptx {

// Dynamic shared memory has the offsets below `dynamic_end`, and static variables those around
// `static_middle`. Both origins are round, so that an offset is aligned as its address is.
constexpr size_t origin_step = 1 << 20, dynamic_end = 2 * origin_step, static_middle = 1 << 30;

ANYGPU_INLINE size_t dynamic_origin() { return anygpu_host::dynamic_shared() & -origin_step; }
ANYGPU_INLINE size_t static_origin() {
    return (size_t(&anygpu_window_anchor) & -origin_step) - static_middle;
}

ANYGPU_INLINE unsigned to_window_(size_t address) {
    const size_t offset = address - dynamic_origin();
    return offset < dynamic_end ? offset : address - static_origin();
}
ANYGPU_INLINE size_t from_window_(unsigned offset) {
    return offset + (offset < dynamic_end ? dynamic_origin() : static_origin());
}

}  // namespace anygpu_ptx
#endif

ANYGPU_WEAK size_t __cvta_generic_to_global(const void* address) { return size_t(address); }
ANYGPU_WEAK void* __cvta_global_to_generic(size_t address) { return (void*)address; }
ANYGPU_WEAK size_t __cvta_generic_to_shared(const void* address) {
    return anygpu_ptx::to_window_(size_t(address));
}
ANYGPU_WEAK void* __cvta_shared_to_generic(size_t offset) {
    return (void*)anygpu_ptx::from_window_(offset);
}

#endif

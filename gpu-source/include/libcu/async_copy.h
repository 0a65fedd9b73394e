// Copies that a thread starts and later waits for. From `sm_80` on, NVIDIA's GPUs run those from
// global to shared memory in the background. Any other copy is complete when its call returns.
#ifndef ANYGPU_LIBCU_ASYNC_COPY_H
#define ANYGPU_LIBCU_ASYNC_COPY_H

#if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 800
#define ANYGPU_COPIES_IN_BACKGROUND 1
#endif

namespace gpu {
namespace async {

// A number of bytes, with the promise that it and both addresses are multiples of `alignment`.
template <size_t alignment> struct aligned_size_t {
    static constexpr size_t align = alignment;
    size_t value;
    constexpr explicit aligned_size_t(size_t value) : value(value) {}
    constexpr operator size_t() const { return value; }
};

// What a size of this type promises. Other libraries' sizes have an `align` too.
template <class Size, class = void> constexpr size_t alignment_of_size = 1;
template <class Size>
constexpr size_t alignment_of_size<Size, decltype(void(Size::align))> = Size::align;

template <class T> constexpr size_t alignment_of_item = alignof(T);
template <> inline constexpr size_t alignment_of_item<void> = 1;

// The group of a thread that copies alone.
struct Alone {
    static constexpr unsigned size() { return 1; }
    static constexpr unsigned thread_rank() { return 0; }
};

#ifdef ANYGPU_COPIES_IN_BACKGROUND
ANYGPU_INLINE unsigned shared_address(const void* address) {
    return unsigned(__cvta_generic_to_shared(address));
}

// Starts to copy `filled` bytes from global memory, and to clear the rest of the `bytes`.
template <size_t bytes>
ANYGPU_INLINE void start(void* to, const void* from, unsigned filled = bytes) {
    const size_t global = __cvta_generic_to_global(from);
    if constexpr (bytes == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     : : "r"(shared_address(to)), "l"(global), "r"(filled) : "memory");
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                     : : "r"(shared_address(to)), "l"(global), "n"(bytes), "r"(filled) : "memory");
    }
}

// Makes one batch of the copies that this thread has started since the last call.
ANYGPU_INLINE void commit() { asm volatile("cp.async.commit_group;" : : : "memory"); }

// Waits for all of this thread's batches but the `newest`. The instruction takes a constant, and
// waiting for more is harmless.
template <unsigned most = 8> ANYGPU_INLINE void wait_for_batches(size_t newest) {
    if (most == 0 || newest > most - 1) {
        asm volatile("cp.async.wait_group %0;" : : "n"(most) : "memory");
    } else if constexpr (most != 0) {
        wait_for_batches<most - 1>(newest);
    }
}

ANYGPU_INLINE void wait_for_all() { asm volatile("cp.async.wait_all;" : : : "memory"); }
#else
template <size_t bytes>
ANYGPU_INLINE void start(void* to, const void* from, unsigned filled = bytes) {
    memcpy(to, from, filled);
    memset(static_cast<char*>(to) + filled, 0, bytes - filled);
}
ANYGPU_INLINE void commit() {}
ANYGPU_INLINE void wait_for_batches(size_t) {}
ANYGPU_INLINE void wait_for_all() {}
#endif

template <size_t bytes> struct alignas(bytes) Piece { unsigned char content[bytes]; };

// Copies this thread's share of the pieces, and says whether that goes on in the background.
template <size_t piece, class Group>
ANYGPU_INLINE bool copy_pieces(const Group& group, char* to, const char* from, size_t bytes) {
#ifdef ANYGPU_COPIES_IN_BACKGROUND
    if constexpr (piece >= 4) {
        if (__isShared(to) && __isGlobal(from)) {
            // Shared memory is small enough for 32-bit offsets.
            const unsigned step = unsigned(group.size()) * piece;
#pragma unroll 1
            for (unsigned at = unsigned(group.thread_rank()) * piece; at < unsigned(bytes);
                 at += step) {
                start<piece>(to + at, from + at);
            }
            return true;
        }
    }
#endif
    for (size_t at = group.thread_rank() * piece; at < bytes; at += group.size() * piece) {
        *reinterpret_cast<Piece<piece>*>(to + at) =
            *reinterpret_cast<const Piece<piece>*>(from + at);
    }
    return false;
}

// The same, in the widest pieces that the types promise. If they promise too little for the
// hardware, the addresses themselves decide.
template <class Group, class To, class From, class Size>
ANYGPU_INLINE bool copy(const Group& group, To* to, const From* from, Size size) {
    constexpr size_t of_to = alignment_of_item<To>, of_from = alignment_of_item<From>;
    constexpr size_t of_items = of_to < of_from ? of_to : of_from;
    constexpr size_t promised =
        alignment_of_size<Size> > of_items ? alignment_of_size<Size> : of_items;
    constexpr size_t piece = promised < 16 ? promised : 16;
    char* const to_bytes = reinterpret_cast<char*>(to);
    const char* const from_bytes = reinterpret_cast<const char*>(from);
    const size_t bytes = size;
    if (piece >= 4 && (alignment_of_size<Size> >= piece || bytes % piece == 0)) {
        return copy_pieces<piece>(group, to_bytes, from_bytes, bytes);
    }
    if ((uintptr_t(to) | uintptr_t(from) | bytes) % 4 == 0) {
        return copy_pieces<4>(group, to_bytes, from_bytes, bytes);
    }
    return copy_pieces<1>(group, to_bytes, from_bytes, bytes);
}

}  // namespace async
}  // namespace gpu

#endif

// Joins `random/model.rs` and `random/fill.rs` to `gpu::Philox`.
#include <anygpu/random.h>

namespace randoms {

using rs::u32;
using rs::u64;

template <class Rust> RS_FN gpu::Philox generator(Rust from) { return {from.f_seed, from.f_sequence}; }

RS_FN rs::Array<u32, 4> cipher(rs::Array<u32, 4> counter, rs::Array<u32, 2> key) {
    const u32* words = counter.items;
    const uint4 block = gpu::philox(make_uint4(words[0], words[1], words[2], words[3]),
                                    make_uint2(key.items[0], key.items[1]));
    return {{block.x, block.y, block.z, block.w}};
}

template <class Rust> RS_FN u32 bits(Rust from, u64 index) { return generator(from).bits(index); }

template <class Rust, class Array> RS_FN void uniforms(Rust from, u64 first, Array* out) {
    generator(from).uniforms(first, out->items);
}

template <class Rust, class Array> RS_FN void normals(Rust from, u64 first, Array* out) {
    generator(from).normals(first, out->items);
}

template <class Rust, class T, class Array>
RS_FN void integers(Rust from, u64 first, T low, T high, Array* out) {
    generator(from).integers(first, low, high, out->items);
}

// Writes a group from `start` on, leaving out what lies outside the `length` items. A whole group
// at an aligned address is one store.
template <class T, u64 N> RS_FN void store(T* items, u64 length, u64 start, rs::Array<T, N> group) {
    struct alignas(N * sizeof(T)) Aligned { rs::Array<T, N> group; };
    const bool is_whole = start < length && length - start >= N;
    if (is_whole && reinterpret_cast<u64>(items + start) % sizeof(Aligned) == 0) {
        *reinterpret_cast<Aligned*>(items + start) = {group};
        return;
    }
#pragma unroll
    for (u64 lane = 0; lane < N; ++lane) {
        if (start + lane < length) items[start + lane] = group.items[lane];
    }
}

}  // namespace randoms

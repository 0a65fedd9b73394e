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

// Fills this block's tile of the `length` items, whose first has the index `first`. `draw` gives the
// group of items that one run of the cipher makes, and a tile has `groups` of those.
template <class T, class Draw> RS_FN void fill(T* items, u64 length, u64 first, u32 groups, Draw draw) {
    using Group = decltype(draw(first));
    struct alignas(sizeof(Group)) Aligned { Group group; };
    constexpr u64 size = sizeof(Group) / sizeof(T);

    const u64 earlier = (u64(blockIdx.y) * gridDim.x + blockIdx.x) * groups;
    const u64 counter = first / size + earlier;
    // The first group may start before the first item. Its place then wraps, and so is past the last.
    const u64 start = earlier * size - first % size;
    const bool is_whole = start < length && length - start >= groups * size;
    const bool is_aligned = (reinterpret_cast<u64>(items) + start * sizeof(T)) % sizeof(Group) == 0;
    const bool carries = u32(counter) + groups < groups;

    if (is_whole && is_aligned && !carries) {
        // Arithmetic sets the pace. Here there is no test for each group, and the counter's high
        // word is a constant, which spares the cipher part of its first two rounds.
        Aligned* const tile = reinterpret_cast<Aligned*>(items + start);
#pragma unroll 1
        for (u32 at = threadIdx.x; at < groups; at += RS_THREADS) {
            tile[at] = {draw((counter >> 32 << 32 | (u32(counter) + at)) * size)};
        }
        return;
    }
#pragma unroll 1
    for (u32 at = threadIdx.x; at < groups; at += RS_THREADS) {
        const Group group = draw((counter + at) * size);
#pragma unroll
        for (u64 lane = 0; lane < size; ++lane) {
            const u64 place = start + at * size + lane;
            if (place < length) items[place] = group.items[lane];
        }
    }
}

}  // namespace randoms

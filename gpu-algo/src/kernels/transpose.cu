// Transposes a matrix, a block for each tile. A tile passes through shared memory, so that both the
// reads and the writes run along rows.
#include "block.h"

namespace algo {

// A processor moves a tile with at most this many rows or columns directly.
constexpr unsigned thin = 8;

// An item of the caller's is `words` of `Item`. Only those of one word are staged: the others are so
// large that each fills its lines of cache.
//
// A tile has `threads * per_thread` items, in rows of `1 << width_bits`. That is narrow for a narrow
// matrix, and wide for a flat one. The pitches count the caller's items.
__global__ void __launch_bounds__(threads)
transpose(void* output, size_t output_pitch, const void* input, size_t input_pitch, size_t rows,
          size_t columns, unsigned width_bits, unsigned tiles_down) {
    constexpr unsigned area = threads * per_thread;
    const unsigned width = 1u << width_bits, height = area >> width_bits;
    const unsigned height_bits = count_of(height - 1);
    // Neighbouring blocks write neighbouring memory.
    const size_t top = size_t(blockIdx.x % tiles_down) * height;
    const size_t left = size_t(blockIdx.x / tiles_down) * width;
    const unsigned high = overlap(top, height, rows), wide = overlap(left, width, columns);
    const Item* __restrict__ from = static_cast<const Item*>(input) + (top * input_pitch + left) * words;
    Item* __restrict__ to = static_cast<Item*>(output) + (left * output_pitch + top) * words;

    if constexpr (words > 1) {
        for (size_t at = threadIdx.x; at < size_t(high) * wide * words; at += threads) {
            const unsigned item = at / words, word = at % words, row = item % high, column = item / high;
            to[(column * output_pitch + row) * words + word] =
                from[(row * input_pitch + column) * words + word];
        }
    } else {
        // An odd pitch spreads a column over the banks. It costs most in rows of two.
        const unsigned pitch = width | 1;
        using Tile = Room<Item, area * 3 / 2>;
        if constexpr (is_serial) {
            Tile room;
            Item* const tile = room.items();
            // Rows that lie a power of two apart would evict each other, unless they are few or short.
            const bool is_copied = high > thin && wide > thin;
            for (size_t row = 0; is_copied && row < high; ++row) {
                memcpy(tile + row * pitch, from + row * input_pitch, wide * sizeof(Item));
            }
            const Item* const source = is_copied ? tile : from;
            const size_t step = is_copied ? pitch : input_pitch;
            for (size_t column = 0; column < wide; ++column) {
#ifdef ANYGPU_HOST
#pragma GCC unroll 8
#endif
                for (size_t row = 0; row < high; ++row) {
                    to[column * output_pitch + row] = source[row * step + column];
                }
            }
        } else {
            __shared__ Tile room;
            Item* const tile = room.items();
            // All of a thread's reads are under way before it stores the first.
            Item own[per_thread] = {};
#pragma unroll
            for (unsigned turn = 0; turn < per_thread; ++turn) {
                const unsigned at = turn * threads + threadIdx.x;
                const unsigned row = at >> width_bits, column = at & (width - 1);
                if (row < high && column < wide) own[turn] = from[row * input_pitch + column];
            }
#pragma unroll
            for (unsigned turn = 0; turn < per_thread; ++turn) {
                const unsigned at = turn * threads + threadIdx.x;
                tile[(at >> width_bits) * pitch + (at & (width - 1))] = own[turn];
            }
            sync_block();
#pragma unroll
            for (unsigned turn = 0; turn < per_thread; ++turn) {
                const unsigned at = turn * threads + threadIdx.x;
                const unsigned column = at >> height_bits, row = at & (height - 1);
                if (row < high && column < wide) {
                    to[column * output_pitch + row] = tile[row * pitch + column];
                }
            }
        }
    }
}

}  // namespace algo

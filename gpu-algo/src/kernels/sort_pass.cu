// One stable pass of a radix sort, which reads and writes each key once.
//
// A block draws a tile by ticket, counts its digits and posts the counts. It then orders the tile in
// shared memory, by when the earlier tiles have posted too, and writes each digit's keys as one run.
#include "radix.h"
#include "words.h"

namespace algo {

constexpr unsigned part_size = lanes * per_thread;
constexpr unsigned tile_size = warps * part_size;

// A value that all lanes share, of which NVIDIA's compiler then knows nothing.
template <class T>
__device__ __forceinline__ T opaque(T value) {
#ifdef ANYGPU_CUDA
    return gpu::shfl(lane() == 0 ? value : T(0), 0);
#else
    return value;
#endif
}

// The bits of one pass, which start at `shift` and stop short of `end`.
struct Digit {
    unsigned shift;
    unsigned mask;

    __device__ Digit(unsigned shift, unsigned end)
        : shift(shift), mask(end - shift < digit_bits ? (1u << (end - shift)) - 1 : digits - 1) {}

    __device__ __forceinline__ unsigned of(Key key) const { return unsigned(key >> shift) & mask; }
};

// The sum of `value` over the digits below this thread's. Every thread of the block calls it.
template <class T>
__device__ __forceinline__ T sum_of_lower_digits(T value) {
    constexpr unsigned digit_warps = digits / lanes;
    __shared__ T of_warps[digit_warps];
    T lower = 0;
    if (warp() < digit_warps) {
        const T scanned = warp_scan(value, Sum());
        if (lane() == lanes - 1) of_warps[warp()] = scanned;
        lower = scanned - value;
    }
    sync_block();
#pragma unroll
    for (unsigned other = 0; other + 1 < digit_warps; ++other) {
        if (other < warp()) lower += of_warps[other];
    }
    return lower;
}

// The lanes in which `bit` of the digit is as it is in this one.
__device__ __forceinline__ Lanes agreeing_on(unsigned digit, unsigned bit,
                                             [[maybe_unused]] int minus_one) {
#ifdef ANYGPU_CUDA
    // The votes keep the integer unit busy, so the complement is a multiply-add, which runs elsewhere.
    unsigned agreeing;
    asm volatile("{\n"
                 ".reg .pred set;\n"
                 "setp.ne.u32 set, %1, 0;\n"
                 "vote.sync.ballot.b32 %0, set, 0xffffffff;\n"
                 "@!set mad.lo.s32 %0, %0, %2, %2;\n"
                 "}"
                 : "=r"(agreeing)
                 : "r"(digit & 1 << bit), "r"(minus_one));
    return agreeing;
#else
    const Lanes set = ballot(digit >> bit & 1);
    return digit >> bit & 1 ? set : ~set;
#endif
}

__device__ __forceinline__ Lanes in_all_three(Lanes a, Lanes b, Lanes c) {
#ifdef ANYGPU_CUDA
    // The compiler would spend two instructions here. 0x80 is the truth table of a & b & c.
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
    return a;
#else
    return a & b & c;
#endif
}

// The lanes whose digit is the same as this one's.
__device__ __forceinline__ Lanes lanes_with(unsigned digit, int minus_one) {
    const auto on = [=](unsigned bit) { return agreeing_on(digit, bit, minus_one); };
    Lanes same = on(0) & on(1);
#pragma unroll
    for (unsigned bit = 2; bit < digit_bits; bit += 2) same = in_all_three(same, on(bit), on(bit + 1));
    return same;
}

// How many keys of the earlier tiles have the digit whose posts start at `column`.
__device__ __forceinline__ Count in_earlier_tiles(const Count* column, unsigned tile, Count parity) {
    Patience<backoff_nanoseconds> patience;
    Count sum = 0;
    for (unsigned unread = tile;;) {
        Count seen[window];
#pragma unroll
        for (unsigned back = 0; back < window; ++back) {
            seen[back] = back < unread ? load_shared_word(column + size_t(unread - 1 - back) * digits)
                                       : parity | is_running;
        }
#pragma unroll
        for (Count post : seen) {
            if ((post & odd_pass) != parity) {
                patience.wait();
                break;
            }
            sum += post % is_running;
            if (post & is_running) return sum;
            --unread;
        }
    }
}

// Loads a warp's part, a row of neighbours at a time. Rows past the end get `filler`.
template <class T>
__device__ __forceinline__ void load_rows(T (&rows)[per_thread], const T* part, unsigned present,
                                          T filler) {
    if (present == part_size) {
#pragma unroll
        for (unsigned row = 0; row < per_thread; ++row) rows[row] = part[row * lanes + lane()];
    } else {
#pragma unroll
        for (unsigned row = 0; row < per_thread; ++row) {
            rows[row] = row * lanes + lane() < present ? part[row * lanes + lane()] : filler;
        }
    }
}

// Keys are encoded as the first pass reads them, and decoded as the last one writes them. `tickets`
// is zero before and after. The dynamic shared memory holds a tile of keys and one of values.
__global__ void __launch_bounds__(threads, resident_blocks)
sort_pass(Key* keys_out, const Key* keys_in, void* values_out, const void* values_in, size_t count,
          Key flip_all, Key flip_negative, unsigned begin, unsigned end, unsigned pass,
          unsigned* tickets, const Count* starts, Count* posts) {
    extern __shared__ Bytes16 dynamic_room[];
    // First each warp's count of each digit, then the place in the tile of its next such key.
    __shared__ unsigned places[warps][digits];
    // What to add to a place in the tile, to get the place in the output.
    __shared__ Count shifts[digits];
    __shared__ unsigned drawn;
    Key* const tile_keys = reinterpret_cast<Key*>(dynamic_room);
    Item* const tile_values = reinterpret_cast<Item*>(tile_keys + tile_size);
    const Flips flips{flip_all, flip_negative};
    Digit digit(begin + pass * digit_bits, end);
    const Count parity = pass % 2 ? odd_pass : 0;

    if (threadIdx.x == 0) drawn = atomicInc(tickets, gridDim.x - 1);
    unsigned* const own_places = places[warp()];
#pragma unroll
    for (unsigned first = 0; first < digits; first += lanes) own_places[first + lane()] = 0;
    sync_block();
    const unsigned tile = drawn;
    const size_t first = size_t(tile) * tile_size + warp() * part_size;
    const unsigned present = overlap(first, part_size, count);

    // The filler has the highest digit and comes last, so it stays at the end of the last tile.
    const bool encodes = pass == 0 && flips.any();
    Key keys[per_thread];
    load_rows(keys, keys_in + first, present, encodes ? flips.decode(highest_key) : highest_key);
    if (encodes) {
#pragma unroll
        for (Key& key : keys) key = flips.encode(key);
    }
#pragma unroll
    for (Key key : keys) atomicAdd(own_places + digit.of(key), 1u);
    Item values[per_thread];
    if (has_values) load_rows(values, static_cast<const Item*>(values_in) + first, present, Item{});
    sync_block();

    const bool has_digit = threadIdx.x < digits;
    Count* const post = posts + size_t(tile) * digits + threadIdx.x;
    unsigned in_tile = 0;
    if (has_digit) {
#pragma unroll
        for (unsigned other = 0; other < warps; ++other) in_tile += places[other][threadIdx.x];
        store_shared_word(post, parity | in_tile);
    }
    const unsigned start_in_tile = sum_of_lower_digits(in_tile);
    if (has_digit) {
        unsigned place = start_in_tile;
#pragma unroll
        for (unsigned other = 0; other < warps; ++other) {
            const unsigned in_warp = places[other][threadIdx.x];
            places[other][threadIdx.x] = place;
            place += in_warp;
        }
    }
    sync_block();

    // Working the digits out again is cheaper than a register for each.
    digit.shift = opaque(digit.shift);
    // The compiler would turn a multiplication by a known -1 back into an integer addition.
    const int minus_one = opaque(-1);
    const Lanes lanes_above = ~lanes_below() << 1;
#pragma unroll
    for (unsigned row = 0; row < per_thread; ++row) {
        const unsigned own_digit = digit.of(keys[row]);
        const Lanes same = lanes_with(own_digit, minus_one);
        const unsigned place = own_places[own_digit] + count_of(same & lanes_below());
        sync_warp();
        if ((same & lanes_above) == 0) own_places[own_digit] = place + 1;
        sync_warp();
        tile_keys[place] = keys[row];
        if (has_values) tile_values[place] = values[row];
    }

    if (has_digit) {
        const Count start = starts[pass * digits + threadIdx.x];
        const Count earlier = in_earlier_tiles(posts + threadIdx.x, tile, parity);
        store_shared_word(post, parity | is_running | (earlier + in_tile) % is_running);
        shifts[threadIdx.x] = start + earlier - start_in_tile;
    }
    sync_block();

    const bool decodes = digit.shift + digit_bits >= end && flips.any();
    const auto write = [&](unsigned place, bool decoded) {
        const Key key = tile_keys[place];
        const Count target = shifts[digit.of(key)] + place;
        keys_out[target] = decoded ? flips.decode(key) : key;
        if (has_values) static_cast<Item*>(values_out)[target] = tile_values[place];
    };
    const unsigned in_all = overlap(size_t(tile) * tile_size, tile_size, count);
    if (in_all == tile_size && !decodes) {
#pragma unroll
        for (unsigned row = 0; row < per_thread; ++row) write(row * threads + threadIdx.x, false);
    } else {
#pragma unroll 4
        for (unsigned place = threadIdx.x; place < in_all; place += threads) write(place, decodes);
    }
}

}  // namespace algo

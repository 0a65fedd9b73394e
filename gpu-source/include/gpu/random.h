// `gpu::Philox`: random numbers that depend only on a seed, a sequence and an index. They are those
// of Rust's `anygpu::random::Philox`, whose kernels run this code.
//
// The user's macros are in force here, so no name is as short as `T` or `N`.
#pragma once
#include <anygpu/curand/philox.h>

namespace gpu {

// The block cipher Philox4x32-10, as Random123 defines it.
ANYGPU_WEAK uint4 philox(uint4 counter, uint2 key) { return generators::philox(counter, key); }

namespace draws {

using generators::Wide;

// Each distribution enciphers with a key of its own, so that their numbers are independent.
// `random/model.rs` in `gpu-loops` has the same constants.
enum Kind : unsigned { of_bits, of_uniforms, of_normals, of_integers, kind_count };
constexpr Wide key_spacing = 0xd1342543de82ef95;

// The bits that an item is made from. A block of the cipher holds `per_block` of them.
template <bool is_wide> struct WordFor { using Type = unsigned; };
template <> struct WordFor<true> { using Type = Wide; };
template <class Item> using Word = typename WordFor<sizeof(Item) == 8>::Type;
template <class Item> constexpr unsigned per_block = 16 / sizeof(Word<Item>);

template <class Item> struct Two { Item even, odd; };

// The block that holds an index. `attempt` counts the words that were rejected for it.
template <class Item, class Generator>
ANYGPU_INLINE uint4 block_of(Generator from, Kind kind, Wide index, Wide attempt = 0) {
    const Wide purpose = kind + kind_count * ((sizeof(Item) == 8) + 2 * attempt);
    const Wide key = from.seed + purpose * key_spacing, place = index / per_block<Item>;
    return generators::philox(
        make_uint4(unsigned(place), place >> 32, unsigned(from.sequence), from.sequence >> 32),
        make_uint2(unsigned(key), key >> 32));
}

// The words of an index and of its neighbour, from their block.
template <class Item> ANYGPU_INLINE Two<Word<Item>> words_of(uint4 block, Wide index) {
    if constexpr (sizeof(Item) == 8) {
        return {Wide(block.y) << 32 | block.x, Wide(block.w) << 32 | block.z};
    } else {
        return {index & 2 ? block.z : block.x, index & 2 ? block.w : block.y};
    }
}

template <class Item> ANYGPU_INLINE Item one_of(Two<Item> both, Wide index) {
    return index & 1 ? both.odd : both.even;
}

// The top bits of a word as a fraction below 1. It is exact, so every target agrees.
ANYGPU_WEAK float fraction(unsigned word) { return (word >> 8) * 0x1p-24f; }
ANYGPU_WEAK double fraction(Wide word) { return (word >> 11) * 0x1p-53; }

// NVIDIA's instruction errs by about a unit in the last place, and correcting that takes many more.
ANYGPU_WEAK float quick_root(float square) {
#ifdef ANYGPU_CUDA
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(square));
    return square;
#else
    return sqrtf(square);
#endif
}

// A distribution makes the items of an even index and of the next from their words.

template <class Real> struct Uniform {
    static_assert(Real(0.5) != 0 && sizeof(Real) >= 4, "uniform numbers are float or double");
    static constexpr Kind kind = of_uniforms;

    ANYGPU_INLINE Two<Real> operator()(Two<Word<Real>> words, Wide) const {
        return {fraction(words.even), fraction(words.odd)};
    }
};

template <class Real> struct Normal {
    static_assert(Real(0.5) != 0 && sizeof(Real) >= 4, "normal numbers are float or double");
    static constexpr Kind kind = of_normals;

    ANYGPU_INLINE Two<Real> operator()(Two<Word<Real>> words, Wide) const {
        if constexpr (sizeof(Real) == 4) {
            // NVIDIA's quick sine is accurate only within half a turn of zero.
            const float angle = int(words.odd) * (0x1p-32f * generators::full_turn);
            const float radius = quick_root(-2 * logf(generators::unit_float(words.even)));
            const float2 point = generators::from_polar(radius, angle);
            return {point.x, point.y};
        } else {
            const double unit = generators::unit_double(words.even >> 11);
            const double2 point = generators::on_circle(unit, fraction(words.odd));
            return {point.x, point.y};
        }
    }
};

ANYGPU_WEAK unsigned high_product(unsigned left, unsigned right) { return __umulhi(left, right); }
ANYGPU_WEAK Wide high_product(Wide left, Wide right) { return __umul64hi(left, right); }

// Lemire's method: scale a word to the range, and reject the few that would favour some values.
template <class Item, class Generator> struct Integers {
    static_assert(Item(0.5) == 0 && sizeof(Item) <= 8, "integers have at most 64 bits");
    static constexpr Kind kind = of_integers;
    Generator from;
    Word<Item> low, span;

    ANYGPU_INLINE Item scaled(Word<Item> word, Wide index) const {
        // The first test spares nearly every word the division.
        for (Wide attempt = 1; word * span < span && word * span < (0 - span) % span; ++attempt) {
            const uint4 block = block_of<Item>(from, of_integers, index, attempt);
            word = one_of(words_of<Item>(block, index), index);
        }
        return Item(low + high_product(word, span));
    }

    ANYGPU_INLINE Two<Item> operator()(Two<Word<Item>> words, Wide index) const {
        return {scaled(words.even, index), scaled(words.odd, index + 1)};
    }
};

// The items of the indices from `first` on. Each block is enciphered once.
template <class Generator, class Distribution, class Item, size_t item_count>
ANYGPU_INLINE void draw(Generator from, Distribution make, Wide first, Item (&items)[item_count]) {
    if constexpr (item_count == 1) {
        const uint4 block = block_of<Item>(from, Distribution::kind, first);
        items[0] = one_of(make(words_of<Item>(block, first), first & ~Wide(1)), first);
    } else {
        const size_t skipped = first % per_block<Item>;
#pragma unroll
        for (size_t start = 0; start < item_count + per_block<Item> - 1; start += per_block<Item>) {
            if (start >= skipped + item_count) break;
            const uint4 block = block_of<Item>(from, Distribution::kind, first - skipped + start);
#pragma unroll
            for (size_t lane = 0; lane < per_block<Item>; lane += 2) {
                // A place before the first item wraps, and so is past the last.
                const size_t place = start + lane - skipped;
                const Two<Item> both = make(words_of<Item>(block, lane), first + place);
                if (place < item_count) items[place] = both.even;
                if (place + 1 < item_count) items[place + 1] = both.odd;
            }
        }
    }
}

}  // namespace draws

// A generator with no state: `gpu::Philox{seed}`, or `gpu::Philox{seed, sequence}`. The plural
// functions give the numbers of consecutive indices, and are quicker than as many single calls.
struct Philox {
    unsigned long long seed = 0, sequence = 0;

    // The same seed with another sequence.
    ANYGPU_INLINE Philox with_sequence(unsigned long long other) const { return {seed, other}; }

    // 32 bits. They are `curand`'s after `curand_init(seed, sequence, index)` of a Philox state.
    ANYGPU_INLINE unsigned bits(size_t index) const {
        const uint4 block = draws::block_of<unsigned>(*this, draws::of_bits, index);
        return draws::one_of(draws::words_of<unsigned>(block, index), index);
    }

    // From 0 up to but not including 1.
    template <class Real, size_t item_count>
    ANYGPU_INLINE void uniforms(size_t first, Real (&items)[item_count]) const {
        draws::draw(*this, draws::Uniform<Real>{}, first, items);
    }

    // With a mean of 0 and a deviation of 1.
    template <class Real, size_t item_count>
    ANYGPU_INLINE void normals(size_t first, Real (&items)[item_count]) const {
        draws::draw(*this, draws::Normal<Real>{}, first, items);
    }

    // From `low` up to but not including `high`, with no bias.
    template <class Item, size_t item_count>
    ANYGPU_INLINE void integers(size_t first, Item low, Item high, Item (&items)[item_count]) const {
        GPU_ASSERT(low < high);
        const draws::Word<Item> start = low, end = high;
        draws::draw(*this, draws::Integers<Item, Philox>{*this, start, end - start}, first, items);
    }

    template <class Real> ANYGPU_INLINE Real uniform(size_t index) const {
        Real item[1];
        uniforms(index, item);
        return item[0];
    }

    template <class Real> ANYGPU_INLINE Real normal(size_t index) const {
        Real item[1];
        normals(index, item);
        return item[0];
    }

    template <class Item> ANYGPU_INLINE Item integer(size_t index, Item low, Item high) const {
        Item item[1];
        integers(index, low, high, item);
        return item[0];
    }
};

}  // namespace gpu

// The CPU's reduction of the rows of a tile. `tiles.h` follows it in one text.

namespace rows {

// Keeps a partial result for each place in a stretch of a row, so that the loop along the stretch
// can use vectors without reordering anything. The partial results go to a `tally` now and then,
// which keeps a float's error small.
template <class T, class Tally> struct Partials {
    static constexpr rs::u32 width = sizeof(T) <= 4 ? 256 : sizeof(T) <= 16 ? 64 : 1;
    Tally& tally;
    rs::u32 stretches = 0;
    alignas(64) alignas(T) T partials[width];

    RS_FN explicit Partials(Tally& tally) : tally(tally) { clear(); }

    // Adds the terms from `index` up to `end` on the last axis.
    template <rs::u64 N, class Term> RS_FN void add_row(rs::Array<rs::u64, N> index, rs::u64 end, Term& term) {
        for (rs::u64 first = index.items[N - 1]; first < end; first += width) {
            const rs::u64 count = end - first < width ? end - first : width;
            for (rs::u64 place = 0; place < count; ++place) {
                index.items[N - 1] = first + place;
                RS_BEGIN_POINT();
                partials[place] = tally.combine(partials[place], term(index));
            }
            if (++stretches == Tally::tier) hand_over();
        }
    }

    RS_FN void hand_over() {
        for (rs::u32 half = width / 2; half > 0; half /= 2) {
            for (rs::u32 place = 0; place < half; ++place) {
                partials[place] = tally.combine(partials[place], partials[place + half]);
            }
        }
        tally.add(partials[0]);
        clear();
    }

    RS_FN void clear() {
        const T identity = tally.identity;
        for (T& partial : partials) partial = identity;
        stretches = 0;
    }
};

}  // namespace rows

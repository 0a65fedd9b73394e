// Finds the bin of an item of a histogram. An item that has none gets a number past the last bin.
#pragma once
#include "settings.h"

namespace algo {

constexpr unsigned no_bin = ~0u;

// A negative key turns into a number of at least 2^31, which is past every bin.
template <class T>
__device__ __forceinline__ unsigned bin_of_key(T key) {
    if constexpr (sizeof(T) > sizeof(unsigned)) {
        return uint64_t(key) >> 32 ? no_bin : unsigned(key);
    } else {
        return unsigned(key);
    }
}

// Bins of equal width. Its Rust twin is `Edges`.
struct Edges {
    // Edge `i` is `start + i * step`, rounded to a `Real`.
    double start;
    double step;
    // The lowest number past the last bin, and the bins in a unit.
    double beyond;
    double scale;
    // How far, in bins, rounding can move an item's position relative to an edge.
    double margin;
};

template <class Real>
class EvenBins {
public:
    __device__ EvenBins(const Edges& edges, unsigned bins)
        : start_(edges.start), step_(edges.step), lowest_(Real(edges.start)),
          beyond_(Real(edges.beyond)), scale_(Real(edges.scale)),
          clear_of_edges_(Real(0.5 - edges.margin)), last_(bins - 1) {}

    __device__ __forceinline__ unsigned of(Real item) const {
        // A NaN fails this too.
        if (!(item >= lowest_ && item < beyond_)) return no_bin;
        const Real position = (item - lowest_) * scale_;
        const unsigned guess = unsigned(position);
        const Real off_centre = position - Real(guess) - Real(0.5);
        if (off_centre < clear_of_edges_ && -off_centre < clear_of_edges_) return guess;
        return by_edges(item, guess < last_ ? guess : last_, last_, start_, step_);
    }

    // The lower edge of a bin, or of the one after the last.
    __device__ __forceinline__ Real lower_edge(unsigned bin) const {
        return bin > last_ ? beyond_ : edge(bin, start_, step_);
    }

    // As `of`, with no branch, by a table of `lower_edge`. The margin must be under a quarter.
    template <class EdgeAt>
    __device__ __forceinline__ unsigned in_table(Real item, EdgeAt edge_at) const {
        Real position = (item - lowest_) * scale_ + Real(0.5);
        // A NaN goes to the first edge, and then below it.
        position = position > 0 ? position : 0;
        position = position < Real(last_ + 1) ? position : Real(last_ + 1);
        const int nearest = int(position);
        return nearest - !(item >= edge_at(nearest));
    }

private:
    // Few items come here, so it is kept out of the unrolled loop.
    __device__ __noinline__ static unsigned by_edges(Real item, unsigned bin, unsigned last,
                                                     double start, double step) {
        while (bin > 0 && item < edge(bin, start, step)) --bin;
        while (bin < last && item >= edge(bin + 1, start, step)) ++bin;
        return bin;
    }

    __device__ __forceinline__ static Real edge(unsigned number, double start, double step) {
#ifdef ANYGPU_HOST
        return Real(start + number * step);
#else
        // A plain product would be fused with the sum, and then round unlike the CPU's.
        return Real(start + fma(double(number), step, 0.0));
#endif
    }

    double start_, step_;
    Real lowest_, beyond_, scale_, clear_of_edges_;
    unsigned last_;
};

}  // namespace algo

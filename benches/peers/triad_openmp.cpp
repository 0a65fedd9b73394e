// The loop that the CPU back end's triad is measured against.

#include <cstddef>

extern "C" void triad(double scalar, double* __restrict__ a, const double* __restrict__ b,
                      const double* __restrict__ c, std::size_t n) {
#pragma omp parallel for schedule(static)
    for (std::size_t i = 0; i < n; ++i) a[i] = b[i] + scalar * c[i];
}

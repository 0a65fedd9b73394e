// The work of `kernels.cu`, written for a CPU. `-fopt-info-vec` shows that g++ 12 vectorises every
// inner loop but the histogram's and the sparse product's, which no vector instruction suits.

#include <math.h>

// glibc's vector form, which its header declares only under -ffast-math.
extern "C" __attribute__((simd("notinbranch"))) float expf(float) noexcept;

#define KERNEL(name) \
    extern "C" void name(float* __restrict out, const float* __restrict a, \
                         const float* __restrict b, const unsigned* __restrict keys, int n)

KERNEL(stencil_2d) {
#pragma omp parallel for
    for (int y = 1; y < n - 1; ++y) {
#pragma omp simd
        for (int at = y * n + 1; at < y * n + n - 1; ++at) {
            out[at] = 0.25f * (a[at - n] + a[at + n] + a[at - 1] + a[at + 1]);
        }
    }
}

KERNEL(stencil_3d) {
#pragma omp parallel for collapse(2)
    for (int z = 1; z < n - 1; ++z) {
        for (int y = 1; y < n - 1; ++y) {
            const int row = (z * n + y) * n;
#pragma omp simd
            for (int at = row + 1; at < row + n - 1; ++at) {
                const float plane = a[at - 1] + a[at + 1] + a[at - n] + a[at + n];
                out[at] = plane + a[at - n * n] + a[at + n * n] - 6.0f * a[at];
            }
        }
    }
}

KERNEL(product) {
#pragma omp parallel for
    for (int row = 0; row < n; ++row) {
        float* sums = out + row * n;
        for (int column = 0; column < n; ++column) sums[column] = 0;
        for (int k = 0; k < n; ++k) {
            const float factor = a[row * n + k];
#pragma omp simd
            for (int column = 0; column < n; ++column) sums[column] += factor * b[k * n + column];
        }
    }
}

KERNEL(forces) {
#pragma omp parallel for
    for (int own = 0; own < n; ++own) {
        const float x = a[own], y = a[n + own], z = a[2 * n + own];
        float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
        for (int other = 0; other < n; ++other) {
            const float dx = a[other] - x, dy = a[n + other] - y, dz = a[2 * n + other] - z;
            const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            const float pull = a[3 * n + other] * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        out[own] = ax;
        out[n + own] = ay;
        out[2 * n + own] = az;
    }
}

KERNEL(sum) {
    float total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (int at = 0; at < n; ++at) total += a[at];
    out[0] = total;
}

KERNEL(histogram) {
    unsigned* bins = (unsigned*)out;
#pragma omp parallel for reduction(+ : bins[ : 256])
    for (int at = 0; at < n; ++at) bins[keys[at] % 256] += 1;
}

KERNEL(sparse) {
    const int* starts = (const int*)keys;
    const int* columns = starts + n + 1;
#pragma omp parallel for
    for (int row = 0; row < n; ++row) {
        float sum = 0;
        // Gathers make this loop slower.
#pragma omp simd simdlen(1) reduction(+ : sum)
        for (int at = starts[row]; at < starts[row + 1]; ++at) sum += a[at] * b[columns[at]];
        out[row] = sum;
    }
}

KERNEL(rates) {
#pragma omp parallel for simd
    for (int at = 0; at < n; ++at) {
        const float heat = a[at], rate = b[at] * expf(-2.0f / (heat < 0.1f ? 1 : heat));
        out[at] = heat < 0.1f ? 0 : heat > 0.8f ? rate * (1.8f - heat) : rate;
    }
}

KERNEL(nudge) {
#pragma omp parallel for simd
    for (int at = 0; at < n; ++at) out[at] = a[at] + 1;
}

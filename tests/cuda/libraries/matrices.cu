// nvcuda::wmma, in each of its types and shapes.
// check: skip mod.rs compiles it, for fewer targets
#include <mma.h>

namespace library = nvcuda::wmma;
#include "matrices.h"

using library::col_major, library::row_major;

__global__ void products(TEST) {
    check_product<32, 16, 16, 16, half, float, row_major, col_major>(words, scratch);
    check_product<32, 32, 8, 16, half, half, col_major, col_major>(words, scratch);
    check_product<32, 8, 32, 16, __nv_bfloat16, float, row_major, row_major>(words, scratch);
    check_product<32, 16, 16, 16, signed char, int, col_major, row_major>(words, scratch);
    check_product<32, 16, 16, 8, library::precision::tf32, float, row_major, col_major, float>(
        words, scratch);
    check_product<32, 8, 8, 4, double, double, row_major, col_major>(words, scratch);
}

// Kernels that rely on the places of a fragment's items find them where tensor cores have them.
__global__ void places(TEST) {
    __shared__ __align__(32) float reals[256];
    __shared__ __align__(32) half halves[256];
    for (int place = RANK; place < 256; place += threads) halves[place] = reals[place] = place;
    __syncthreads();
    library::fragment<library::accumulator, 16, 16, 16, float> c;
    library::fragment<library::matrix_a, 16, 16, 16, half, row_major> a;
    library::fragment<library::matrix_b, 16, 16, 16, half, col_major> b;
    static_assert(c.num_elements == 8 && a.num_elements == 16 && sizeof(b) == 32);
    library::load_matrix_sync(c, reals, 16, library::mem_row_major);
    library::load_matrix_sync(a, halves, 16);
    library::load_matrix_sync(b, halves, 16);
    for (int at = 0; at < 8; ++at) {
        const int first = RANK % 32 / 4 * 16 + RANK % 4 * 2 + at % 2;
        CHECK(c.x[at] == first + at / 2 % 2 * 128 + at / 4 * 8 && float(a.x[at]) == c.x[at]);
        CHECK(float(b.x[at]) == first + at / 2 % 2 * 8 + at / 4 * 128);
    }

    const float rounded = library::__float_to_tf32(real_sample(RANK));
    CHECK(fabsf(rounded - real_sample(RANK)) <= fabsf(rounded) * 0x1p-11f);
    CHECK(library::__float_to_tf32(1 + 0x1p-11f + words[0]) == 1 + 0x1p-10f);
    Recorder{words}(rounded);
}

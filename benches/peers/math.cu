// cuBLAS and cuFFT called as a CUDA program would: handles and plans made once, and nothing between
// the calls. Formats are numbered float, double, complex float, complex double.
// check: skip it is host code for nvcc
#include <cublas_v2.h>
#include <cufft.h>

namespace {

cudaStream_t stream() {
    static cudaStream_t made = nullptr;
    if (!made) cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking);
    return made;
}

cublasHandle_t handle() {
    static cublasHandle_t made = nullptr;
    if (!made) {
        cublasCreate(&made);
        cublasSetStream(made, stream());
    }
    return made;
}

cufftHandle plan;

// `count` products of matrices that are stored by rows, with `a` square. One column makes a vector.
template <class Item, class Gemm, class Gemms, class Gemv, class Gemvs>
int multiply(Gemm gemm, Gemms gemms, Gemv gemv, Gemvs gemvs, void* const* arrays, int count, int n,
             int columns) {
    const Item one{1}, zero{0};
    Item *out = (Item*)arrays[0], *a = (Item*)arrays[1], *b = (Item*)arrays[2];
    const long long square = (long long)n * n;
    const auto N = CUBLAS_OP_N, T = CUBLAS_OP_T;
    if (columns == 1 && count == 1) return gemv(handle(), T, n, n, &one, a, n, b, 1, &zero, out, 1);
    if (columns == 1) {
        return gemvs(handle(), T, n, n, &one, a, n, square, b, 1, n, &zero, out, 1, n, count);
    }
    if (count == 1) return gemm(handle(), N, N, n, n, n, &one, b, n, a, n, &zero, out, n);
    return gemms(handle(), N, N, n, n, n, &one, b, n, square, a, n, square, &zero, out, n, square, count);
}

}  // namespace

#define MULTIPLY(Item, letter)                                                    \
    multiply<Item>(cublas##letter##gemm_v2, cublas##letter##gemmStridedBatched,   \
                   cublas##letter##gemv_v2, cublas##letter##gemvStridedBatched,   \
                   arrays, count, side, columns)

extern "C" int product(int format, void* const* arrays, int count, int side, int columns) {
    switch (format) {
        case 0: return MULTIPLY(float, S);
        case 1: return MULTIPLY(double, D);
        case 2: return MULTIPLY(cuComplex, C);
        default: return MULTIPLY(cuDoubleComplex, Z);
    }
}

// Replaces the one plan. `type` is a `cufftType`.
extern "C" int make_plan(int type, int rank, int* lengths, int count) {
    if (plan) cufftDestroy(plan);
    const int made = cufftPlanMany(&plan, rank, lengths, nullptr, 1, 0, nullptr, 1, 0, cufftType(type), count);
    return made ? made : cufftSetStream(plan, stream());
}

extern "C" int transform(int type, void* out, void* input, int direction) {
    switch (type) {
        case CUFFT_C2C: return cufftExecC2C(plan, (cufftComplex*)input, (cufftComplex*)out, direction);
        case CUFFT_R2C: return cufftExecR2C(plan, (float*)input, (cufftComplex*)out);
        case CUFFT_C2R: return cufftExecC2R(plan, (cufftComplex*)input, (float*)out);
        case CUFFT_Z2Z: return cufftExecZ2Z(plan, (double2*)input, (double2*)out, direction);
        case CUFFT_D2Z: return cufftExecD2Z(plan, (double*)input, (double2*)out);
        default: return cufftExecZ2D(plan, (double2*)input, (double*)out);
    }
}

// cuFFT does not scale, so its users follow an inverse with this.
extern "C" int scale(int format, void* reals, long long count, double factor) {
    const float single = factor;
    return format == 0 ? cublasSscal_64(handle(), count, &single, (float*)reals, 1)
                       : cublasDscal_64(handle(), count, &factor, (double*)reals, 1);
}

extern "C" int finish() { return cudaStreamSynchronize(stream()); }

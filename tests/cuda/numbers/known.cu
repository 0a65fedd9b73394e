// Values that can be worked out by hand, of each family of intrinsics. `one` keeps the compiler
// from folding the calls. A check that fails leaves its line.
struct __half;
#include <cuComplex.h>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp8.h>
#include <thrust/complex.h>

#define CHECK(...) if (!(__VA_ARGS__)) *line = __LINE__

template <class Left, class Right> constexpr bool same = false;
template <class Both> constexpr bool same<Both, Both> = true;
#define HAS_TYPE(Type, ...) static_assert(same<decltype(__VA_ARGS__), Type>)

HAS_TYPE(unsigned, min(1, 1u));
HAS_TYPE(unsigned long long, max(1ll, 1ull));
HAS_TYPE(int, min('a', short(1)));
HAS_TYPE(double, max(1.0f, 1.0));
HAS_TYPE(double, fmax(1.0f, 1.0));
HAS_TYPE(double, pow(2, 3));
HAS_TYPE(double, std::sqrt(2));
HAS_TYPE(float, rsqrt(1.0f));
HAS_TYPE(long, abs(-1l));

// A source's own definition wins, and does not change what the others do.
__device__ __half __hmax(__half, __half) { return 7.0f; }
static __device__ __nv_bfloat16 hrint(__nv_bfloat16) { return 7.0f; }
__device__ __nv_bfloat162 atomicAdd(__nv_bfloat162*, __nv_bfloat162) { return {7.0f, 7.0f}; }
#ifndef ANYGPU_CUDA
__device__ unsigned __vsub4(unsigned, unsigned) { return 7; }
__device__ float __fdiv_ru(float, float) { return 7; }
#endif

__device__ void own_definitions(float one, int* line) {
    __nv_bfloat162 pair{one, one};
    CHECK(float(__hmax(__half(one), __half(one))) == 7 && float(hrint(pair.x)) == 7);
    CHECK(float(atomicAdd(&pair, pair).x) == 7 && float(h2rint(pair).x) == 1);
    CHECK(float(__hadd_sat(pair.x, pair.y)) == 1);
#ifndef ANYGPU_CUDA
    CHECK(__vsub4(1u, 1u) == 7 && __fdiv_ru(one, one) == 7 && __frcp_ru(one) == 1);
#endif
}

__device__ void narrow(float one, int* line) {
    CHECK(__half_as_ushort(__float2half_rz(1e6f * one)) == 0x7bff);
    CHECK(__half_as_ushort(__float2half_rd(-1e-20f * one)) == 0x8001);
    CHECK(__half2float(__int2half_ru(2049 * int(one))) == 2050 && __half2int_rn(2.5f * one) == 2);
    // Rounding to a float or a double first would make these ties.
    CHECK(__bfloat162ll_rz(__ll2bfloat16_rn((257ll << 53) + int(one))) == 258ll << 53);
    CHECK(float(__hfma(__nv_bfloat16(7 * one), 37.0f, -1e-30f)) == 258);
    CHECK((unsigned char)__nv_bfloat16(300 * one) == 255 && __half2uint_rd(-one) == 0);

    const __half2 pair = __floats2half2_rn(one, NAN), zeros = __float2half2_rn(one - 1);
    CHECK(__hgt2_mask(pair, zeros) == 0xffff && __hbgtu2(pair, zeros) && !(pair > zeros));
    CHECK(__high2float(__hmin2(pair, zeros)) == 0 && __hisnan(__hmin2_nan(pair, zeros).y));
    CHECK(float(__hfma_relu(pair.x, -pair.x, zeros.x)) == 0 && __hisinf(-CUDART_INF_FP16) == -1);
    CHECK(__half_raw(hexp2(pair.x)).x == 0x4000);
    CHECK(float(__hcmadd({0.0f, one}, {0.0f, one}, zeros).x) == -1);

    __nv_bfloat16 counter = one;
    CHECK(float(counter++) == 1 && counter == 2 && counter * 0.25f == 0.5f);
    CHECK(hip_bfloat16(259 * one, hip_bfloat16::truncate) + hip_bfloat16(2.0f) == 260.0f);
}

__device__ void tiny(float one, int* line) {
    const __nv_fp8_e4m3 coarse(16.5f * one);
    CHECK(float(__half(__nv_cvt_fp8_to_halfraw(coarse.__x, __NV_E4M3))) == 16 && int(coarse) == 16);
    CHECK(float(__nv_fp8_e4m3(1e9 * one)) == 448 && float(__nv_fp8_e5m2(-1e9f * one)) == -57344);
    CHECK(__nv_cvt_float_to_fp8(1e9f * one, __NV_NOSAT, __NV_E5M2) == 0x7c);
    CHECK(__nv_fp8x4_e4m3(make_float4(0, one, -one, 0x1p-9f)).__x == 0x01b83800);
    CHECK(float(__nv_fp8_e8m0(5 * one)) == 8);
    // AMD's variants have a bias that is larger by one, and no negative zero.
    const __hip_fp8_e4m3_fnuz large = 1e9f * one, unit = one, zero = -1e-9f * one, nan = NAN * one;
    CHECK(float(large) == 240 && unit.__x == 0x40 && zero.__x == 0 && nan.__x == 0x80);
    CHECK(isnan(float(nan)) && float(__hip_fp8_e5m2_fnuz(1e9f * one)) == 57344);
}

__device__ void packed(unsigned one, int* line) {
    CHECK(__vaddus4(0xff017f80 * one, 0x01010180) == 0xff0280ff);
    CHECK(__vsubss2(0x80007fff * one, 0x0001ffff) == 0x80007fff);
    CHECK(__vcmplts4(0x80000100 * one, 0) == 0xff000000);
    CHECK(__vsadu4(0x01020304 * one, 0x04030201) == 8);
    CHECK(__dp2a_hi(int(0xffff0002 * one), 0x03040000, 1) == 6);
    CHECK(__vimax3_s32_relu(-one, -2, -3) == 0);
    CHECK(__fns(0b10110 * one, 0, 3) == 4 && __hadd(INT_MIN, -int(one)) == -(1 << 30) - 1);
    CHECK(min(-int(one), 2u) == 2);
}

__device__ void directed(float one, int* line) {
    CHECK(__fadd_ru(one, 1e-30f) == 1 + 0x1p-23f && __dsub_rz(one, 1e-300) == 1 - 0x1p-53);
    CHECK(signbit(__fadd_rd(one, -one)) && __dmul_ru(1e-300 * one, 1e-300) == 0x1p-1074);
    CHECK(__fmul_rz(1e30f * one, 1e30f) == 0x1.fffffep127f && __fdiv_rd(one, 3) == 0x1.555554p-2f);
    CHECK(__dsqrt_rd(2.0 * one) == 0x1.6a09e667f3bccp0);
    CHECK(__fma_rd(one, one, -1e-300) == 1 - 0x1p-53);
    CHECK(__ull2float_rz(~0ull * int(one)) == 0x1.fffffep63f);
    CHECK(__float2ll_rn(NAN * one) == LLONG_MIN);
}

__device__ bool near(double found, double wanted) { return fabs(found - wanted) < 1e-6; }

__device__ void functions(float one, int* line) {
    CHECK(near(erfcx(30.0 * one), 0.0187958889) && near(cyl_bessel_i1f(one), 0.5651591040));
    const float sides[] = {3 * one, 4};
    CHECK(near(y0(1.0 * one), 0.0882569642) && near(jnf(2, one), 0.1149034849));
    CHECK(near(normf(2, sides), 5));

    CHECK(near(erfcinv(0x1p-1074 * one), 27.2132932108) && !isnan(int(one)));
    CHECK(near(rhypotf(0x3p126f * one, 0x3p126f) * 0x3p126, M_SQRT1_2));

    thrust::complex<float> z(2 * one, 3);
    CHECK((z *= z) == thrust::complex<double>(-5, 12) && near(abs(z), 13));
    CHECK(near(sqrt(z).imag(), 3));
    cuda::std::complex<double> sum;
    CHECK((sum += 2 * one) == 2 && near(cuda::std::acos(sum).imag(), -1.3169578969));
    CHECK(near(pow(z, 0.5f).real(), 2) && near(thrust::polar(2 * one, 1.0f).real(), 1.0806046117));
    CHECK(near(cuCdivf(make_cuComplex(-5, 12), make_cuComplex(2 * one, 3)).y, 3));
    CHECK(hipCsqabs(hipConj(make_hipDoubleComplex(3, 4 * one))) == 25);
}

__global__ void known(__half2 pair, const __nv_fp8_e4m3* code, int* line) {
    const float one = pair.x;
    CHECK(float(*code) == 1 && float(pair.y) == 2);
    own_definitions(one, line);
    narrow(one, line);
    tiny(one, line);
    packed(one, line);
    directed(one, line);
    functions(one, line);
}

//! The headers of number types and their intrinsics.

use super::Header;

pub(super) const OWN: &[Header] = headers! {
    "cuda/bf16.h": "cuda_bf16.h cuda_bf16.hpp",
    "cuda/cu_complex.h": "cuComplex.h",
    "cuda/fp16.h": "cuda_fp16.h cuda_fp16.hpp hip/hip_fp16.h",
    "cuda/fp8.h": "cuda_fp8.h",
    "cuda/numbers/complex.h": "cuda/std/complex thrust/complex.h",
    "hip/bf16.h": "hip/hip_bf16.h",
    "hip/bfloat16.h": "hip/hip_bfloat16.h",
    "hip/complex.h": "hip/hip_complex.h",
    "hip/fp8.h": "hip/hip_fp8.h",

    // What nvcc knows with no header. The renaming comes first, so that the others see its names.
    "hip/repairs.h": "anygpu_hip_repairs.h" for "__fadd_ __fsub_ __fmul_ __dadd_ __dsub_ __dmul_ \
        __fsqrt_ __frsqrt_ __saturatef __hadd __rhadd __uhadd __urhadd __float2int __float2uint \
        __float2ll __float2ull __double2int __double2uint __double2ll __double2ull atomicCAS",
    "hip/min_max.h": "anygpu_hip_min_max.h" for "min max",
    "cuda/numbers/directed.h": "anygpu_directed.h" for "__fadd_ __fsub_ __fmul_ __fdiv_ __frcp_ \
        __fsqrt_ __fma __dadd_ __dsub_ __dmul_ __ddiv_ __drcp_ __dsqrt_ __double2float __int2float \
        __uint2float __ll2float __ull2float __ll2double __ull2double",
    "cuda/numbers/extra_math.h": "anygpu_extra_math.h" for "cospi( cyl_bessel erfcinv( erfcx \
        erfinv( exp10( j0( j1( normcdf( normcdfinv( rcbrt( remquo( rsqrt( scalbln sincos( \
        sincospi( sinpi( __finite __isinf __isnan __signbit",
    "cuda/numbers/bessel.h": "anygpu_bessel.h" for "jn( jnf( y0( y0f( y1( y1f( yn( ynf(",
    "cuda/numbers/norm.h": "anygpu_norm.h" for "norm( normf( rnorm( rnormf(",
    "cuda/numbers/packed.h": "anygpu_packed.h" for "__v __dp2a __dp4a __fns __nv_bswap",
    "cuda/numbers/promoted_math.h": "anygpu_promoted_math.h" for "ceil( cos( exp( fabs( floor( \
        fmax( fmin( log( log2( pow( round( sin( sqrt(",
    "cuda/numbers/promoted_rare_math.h": "anygpu_promoted_rare_math.h" for "acos( acosh( asin( \
        asinh( atan( atan2( atanh( cbrt( copysign( cosh( erf( erfc( exp2( expm1( fdim( fma( fmod( \
        hypot( ilogb( isfinite( isinf( isnan( ldexp( lgamma( llrint( llround( log10( log1p( logb( lrint( \
        lround( nearbyint( nextafter( remainder( rint( scalbn( signbit( sinh( tan( tanh( tgamma( \
        trunc(",

    // The parts of those above.
    "cuda/narrow/all.h": "anygpu_narrow_all.h",
    "cuda/narrow/arithmetic.h": "anygpu_narrow_arithmetic.h",
    "cuda/narrow/conversions.h": "anygpu_narrow_conversions.h",
    "cuda/narrow/math.h": "anygpu_narrow_math.h",
    "cuda/narrow/memory.h": "anygpu_narrow_memory.h",
    "cuda/narrow/operators.h": "anygpu_narrow_operators.h",
    "cuda/narrow/renamed.h": "anygpu_narrow_renamed.h",
    "cuda/narrow/types.h": "anygpu_narrow_types.h",
    "cuda/narrow_float.h": "anygpu_narrow_float.h",
    "cuda/numbers/complex_pairs.h": "anygpu_complex_pairs.h",
    "cuda/numbers/rounding.h": "anygpu_rounding.h",
    "cuda/numbers/tiny_float.h": "anygpu_tiny_float.h",
};

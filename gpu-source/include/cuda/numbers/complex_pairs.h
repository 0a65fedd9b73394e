// Complex numbers as `float2` and `double2`, for cuComplex.h and for HIP's twin of it.
#ifndef ANYGPU_COMPLEX_PAIRS_H
#define ANYGPU_COMPLEX_PAIRS_H

namespace gpu {
namespace detail {

// The quotient of two complex numbers. Scaling keeps the divisor's square from overflowing.
template <class Result, class Real>
ANYGPU_INLINE Result complex_quotient(Real real, Real imag, Real by_real, Real by_imag) {
    const Real scale = 1 / (::fabs(by_real) + ::fabs(by_imag));
    const Real a = real * scale, b = imag * scale, c = by_real * scale, d = by_imag * scale;
    const Real factor = 1 / (c * c + d * d);
    return {(a * c + b * d) * factor, (b * c - a * d) * factor};
}

}  // namespace detail
}  // namespace gpu

#define ANYGPU_COMPLEX_OF(prefix, Name, Real, f)                                                 \
    typedef Real##2 prefix##Name;                                                                \
    ANYGPU_WEAK Real##2 make_##prefix##Name(Real real, Real imag) { return {real, imag}; }       \
    ANYGPU_WEAK Real prefix##Creal##f(Real##2 z) { return z.x; }                                 \
    ANYGPU_WEAK Real prefix##Cimag##f(Real##2 z) { return z.y; }                                 \
    ANYGPU_WEAK Real prefix##Cabs##f(Real##2 z) { return ::hypot##f(z.x, z.y); }                 \
    ANYGPU_WEAK Real##2 prefix##Conj##f(Real##2 z) { return {z.x, -z.y}; }                       \
    ANYGPU_WEAK Real##2 prefix##Cadd##f(Real##2 a, Real##2 b) { return {a.x + b.x, a.y + b.y}; } \
    ANYGPU_WEAK Real##2 prefix##Csub##f(Real##2 a, Real##2 b) { return {a.x - b.x, a.y - b.y}; } \
    ANYGPU_WEAK Real##2 prefix##Cmul##f(Real##2 a, Real##2 b) {                                  \
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                   \
    }                                                                                            \
    ANYGPU_WEAK Real##2 prefix##Cdiv##f(Real##2 a, Real##2 b) {                                  \
        return gpu::detail::complex_quotient<Real##2, Real>(a.x, a.y, b.x, b.y);                 \
    }                                                                                            \
    ANYGPU_WEAK Real##2 prefix##Cfma##f(Real##2 a, Real##2 b, Real##2 c) {                       \
        return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x};                       \
    }

#define ANYGPU_COMPLEX_PAIRS(prefix)                                                               \
    ANYGPU_COMPLEX_OF(prefix, FloatComplex, float, f)                                              \
    ANYGPU_COMPLEX_OF(prefix, DoubleComplex, double, )                                             \
    typedef float2 prefix##Complex;                                                                \
    ANYGPU_WEAK float2 make_##prefix##Complex(float real, float imag) { return {real, imag}; }     \
    ANYGPU_WEAK double2 prefix##ComplexFloatToDouble(float2 z) { return {z.x, z.y}; }              \
    ANYGPU_WEAK float2 prefix##ComplexDoubleToFloat(double2 z) { return {float(z.x), float(z.y)}; }

#endif

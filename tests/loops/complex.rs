//! The complex numbers of `num-complex`, in C++ kernels and in Rust ones.

use std::ops::Mul;

use anygpu::loops::Sum;
use anygpu::prelude::*;
use anygpu::{Grid, Result};
use num_complex::{Complex, Complex32, Complex64};

use crate::rig::{assert_error, awkward_floats, is_same_float};

anygpu::kernels!(
    mod cpp,
    source = r#"
    #include <cuComplex.h>
    #include <thrust/complex.h>

    struct Pair { float re, im; };
    __global__ void mix(cuFloatComplex* out, const Pair* pairs, thrust::complex<double> factor) {
        const auto product = factor * thrust::complex<double>(pairs[1].re, pairs[1].im);
        out[1] = make_cuFloatComplex(product.real(), product.imag());
    }
    template <class T> __global__ void square(T* item) { *item *= *item; }"#,
    types = { cuFloatComplex = Complex32, Pair = Complex32, thrust::complex = Complex },
);

#[allow(unsafe_code, reason = "a C++ kernel's launch is unsafe")]
pub fn complex_numbers_reach_cpp<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (cpp, one) = (cpp::load(&stream.device())?, Launch::new(1, 1));
    let pairs = Grid::upload(stream, [1, 2], &[Complex32::ZERO, Complex32::new(1.0, 2.0)])?;
    let (mut out, mut wide) = (stream.zeros::<Complex32>(2)?, stream.zeros::<Complex64>(2)?);
    // SAFETY: there is one thread, and each buffer has two items.
    unsafe {
        cpp.mix(stream, one, &mut out, &*pairs, Complex64::I)?;
        cpp.square::<Complex32>(stream, one, out.slice_mut(1..)?)?;
    }
    assert_eq!(stream.download(&out)?, [Complex32::ZERO, Complex32::new(3.0, -4.0)]);

    let mix = cpp.module().kernel("mix")?;
    // SAFETY: the launch is refused.
    let result = unsafe { mix.launch(stream, one, (&mut wide, &*pairs, Complex64::I)) };
    assert_error(result, ErrorKind::InvalidArgument, "Complex<f64>");
    Ok(())
}

/// What must have the host's bits.
#[device]
#[allow(clippy::op_ref)]
#[rustfmt::skip]
fn arithmetic(a: Complex64, b: Complex64) -> [Complex64; 26] {
    let (x, mut updated) = (b.im, [a; 4]);
    updated[0] += b;
    updated[1] *= b;
    updated[2] /= &b;
    updated[3] -= x;
    updated[0] -= [a, b].into_iter().sum::<Complex64>() * b;
    let single = Complex::new(a.re as f32, a.im as f32);
    let single = 2.0 / (square(single) + Complex32::I);
    let flags = [a == b, a.is_nan(), a.is_finite(), a.is_infinite()];
    let flags = flags.iter().fold(0.0, |code, &flag| 2.0 * code + f64::from(u8::from(flag)));
    let [sum, product, quotient, difference] = updated;
    [
        a + b, &a - &b, a * b, a / b, -a,
        a + x, a - x, a * x, a / x, x + a, x - a, x * a, x / a,
        sum, product, quotient, difference,
        a.conj().scale(x).unscale(3.0), a.inv(), a.powu(0), a.powu(6), a.powi(-3),
        Complex::new(a.norm_sqr(), a.l1_norm()), Complex::from(flags), Complex::i(),
        Complex { re: single.re as f64, im: single.im as f64 },
    ]
}

#[device]
fn square<T: Real>(z: Complex<T>) -> Complex<T>
where
    Complex<T>: Mul<Output = Complex<T>>,
{
    z * z
}

/// What rests on the device's own functions of floats.
#[device]
#[rustfmt::skip]
fn functions(a: Complex64, b: Complex64) -> [Complex64; 16] {
    let (radius, phase) = a.to_polar();
    [
        Complex::new(a.norm(), a.arg()), Complex::from_polar(radius, phase), Complex::cis(b.re),
        a.sqrt(), a.exp(), a.ln(), a.powf(b.re), a.powc(b), a.finv(), a.fdiv(b),
        a.sin(), a.cos(), a.tan(), a.sinh(), a.cosh(), a.tanh(),
    ]
}

pub fn complex_numbers_compute_as_on_the_host<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let pairs: Vec<[Complex64; 2]> = bytemuck::cast_slice(&awkward_floats(4 * 3000)).to_vec();
    let (mut exact, mut close) = (stream.zeros(pairs.len())?, stream.zeros(pairs.len())?);
    let (step, count) = (Complex32::new(1.0, -2.0), pairs.len());
    let total = stream.reduce(
        (&stream.upload(&pairs)?, &mut exact, &mut close),
        Sum,
        kernel!(|([a, b], exact, close)| {
            *exact = arithmetic(a, b);
            *close = functions(a, b);
            step
        }),
    )?;
    assert_eq!(total, step * count as f32);

    let is_same =
        |a: Complex64, b: Complex64| is_same_float(a.re, b.re) && is_same_float(a.im, b.im);
    let (exact, close): (Vec<[Complex64; 26]>, Vec<[Complex64; 16]>) =
        (stream.download(&exact)?, stream.download(&close)?);
    for (([a, b], exact), close) in pairs.into_iter().zip(exact).zip(close) {
        for (at, (found, expected)) in exact.into_iter().zip(arithmetic(a, b)).enumerate() {
            assert!(is_same(found, expected), "{at} of {a} and {b} is {found}, not {expected}");
        }
        for (at, (found, expected)) in close.into_iter().zip(functions(a, b)).enumerate() {
            let size =
                [expected.re, expected.im].map(|part| part.is_finite().then_some(part.abs()));
            let tolerance = 1e-11 * size.into_iter().flatten().sum::<f64>();
            let is_close = |a: f64, b: f64| is_same_float(a, b) || (a - b).abs() <= tolerance;
            let is_close = is_close(found.re, expected.re) && is_close(found.im, expected.im);
            assert!(is_close, "function {at} of {a} and {b} is {found}, not {expected}");
        }
    }
    Ok(())
}

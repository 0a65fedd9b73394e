//! The complex numbers of `num-complex`, in C++ kernels and in Rust ones.

use anygpu::prelude::*;
use anygpu::{Grid, Result};
use num_complex::{Complex, Complex32, Complex64};

use crate::rig::assert_error;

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

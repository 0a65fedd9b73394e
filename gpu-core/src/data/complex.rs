//! The complex numbers of `num-complex`, as items, arguments and symbols.
//!
//! One stands for any C++ pair of its floats, such as a `cuFloatComplex` or a
//! `thrust::complex<double>`. C++ aligns those to their whole size, and Rust only to a part's. The
//! items of a buffer or a grid meet C++'s rule, since they lie at multiples of their size. A view
//! that is cast from floats must start at an even float.

use gpu_source::Layout;
use num_complex::Complex;

use super::{CppType, DeviceCopy, Real};

// SAFETY: it is a `#[repr(C)]` pair of floats.
unsafe impl<T: Real> DeviceCopy for Complex<T> {
    fn layout() -> Layout {
        Layout::complex(T::layout())
    }
}

/// The source includes `<thrust/complex.h>` or `<cuda/std/complex>`, which every back end has.
impl<T: Real> CppType for Complex<T> {
    const CPP_NAME: &'static str =
        if size_of::<T>() == 4 { "thrust::complex<float>" } else { "thrust::complex<double>" };
}

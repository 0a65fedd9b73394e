//! The four types of number that the libraries compute with.

use bytemuck::Pod;
use gpu_core::Real;
use num_complex::Complex;

/// An element of a matrix: `f32`, `f64`, or a `Complex` of either. The trait is sealed.
#[diagnostic::on_unimplemented(
    note = "a `MatrixElement` is `f32`, `f64`, or a `Complex` of either",
    note = "in generic code, add the bound `anygpu::math::MatrixElement`, beside any `Real`"
)]
pub trait MatrixElement: Pod + sealed::Sealed {}

impl MatrixElement for f32 {}
impl MatrixElement for f64 {}
impl<T: Real> MatrixElement for Complex<T> {}

pub(crate) use sealed::Format;

pub(crate) fn is_double<T: Real>() -> bool {
    size_of::<T>() == size_of::<f64>()
}

mod sealed {
    use super::{Complex, Real, is_double};

    /// An element's type as a value, so that the libraries' callers are compiled once.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Format {
        F32,
        F64,
        ComplexF32,
        ComplexF64,
    }

    pub trait Sealed {
        fn format() -> Format;

        fn unit() -> Self;
    }

    impl Sealed for f32 {
        fn format() -> Format {
            Format::F32
        }

        fn unit() -> Self {
            1.0
        }
    }

    impl Sealed for f64 {
        fn format() -> Format {
            Format::F64
        }

        fn unit() -> Self {
            1.0
        }
    }

    impl<T: Real> Sealed for Complex<T> {
        fn format() -> Format {
            if is_double::<T>() { Format::ComplexF64 } else { Format::ComplexF32 }
        }

        fn unit() -> Self {
            Self::new(T::from_f64(1.0), T::from_f64(0.0))
        }
    }
}

//! The twins of the methods of `num_complex::Complex`.
//!
//! Each has the receiver of the method that it stands for, and is built on the parts alone, since
//! `T: Real` does not give the host a complex number's operators.

use gpu_core::Real;
use num_complex::Complex;

use super::{Describe, FromTwin, Value};
use crate::device;

#[device]
#[allow(dead_code, reason = "only a device runs it")]
fn product<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re }
}

#[device]
#[allow(dead_code, reason = "only a device runs it")]
fn real<T: Real>(re: T) -> Complex<T> {
    Complex { re, im: T::from_f64(0.0) }
}

impl<T: Real> FromTwin<T> for Complex<T> {
    fn from_on_device(value: T) -> (Self, impl Describe) {
        real::on_device(value)
    }
}

/// Gives a trait and its one `impl` the same methods.
macro_rules! twins {
    ($(fn $name:ident $arguments:tt -> $output:ty $body:block)*) => {
        #[device]
        #[allow(clippy::wrong_self_convention, clippy::new_ret_no_self)]
        pub trait ComplexTwins<T: Real>: Value {
            $(fn $name $arguments -> $output;)*
        }

        #[device]
        impl<T: Real> ComplexTwins<T> for Complex<T> {
            $(fn $name $arguments -> $output $body)*
        }
    };
}

twins! {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }

    fn i() -> Complex<T> {
        Complex { re: T::from_f64(0.0), im: T::from_f64(1.0) }
    }

    fn cis(phase: T) -> Complex<T> {
        Complex { re: phase.cos(), im: phase.sin() }
    }

    fn from_polar(radius: T, phase: T) -> Complex<T> {
        Self::cis(phase).scale(radius)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn conj(&self) -> Complex<T> {
        Complex { re: self.re, im: -self.im }
    }

    fn scale(&self, factor: T) -> Complex<T> {
        Complex { re: self.re * factor, im: self.im * factor }
    }

    fn unscale(&self, divisor: T) -> Complex<T> {
        Complex { re: self.re / divisor, im: self.im / divisor }
    }

    fn inv(&self) -> Complex<T> {
        self.conj().unscale(self.norm_sqr())
    }

    fn finv(self) -> Complex<T> {
        let norm = self.norm();
        self.conj().unscale(norm).unscale(norm)
    }

    fn fdiv(self, divisor: Complex<T>) -> Complex<T> {
        product(self, divisor.finv())
    }

    fn powu(&self, exponent: u32) -> Complex<T> {
        // A product with one could change a zero's sign, so the first factor is taken as it is.
        let (mut power, mut square, mut left) = (None, *self, exponent);
        while left != 0 {
            if left & 1 == 1 {
                power = Some(power.map_or(square, |power| product(power, square)));
            }
            (square, left) = (product(square, square), left >> 1);
        }
        power.unwrap_or(real(T::from_f64(1.0)))
    }

    fn powi(&self, exponent: i32) -> Complex<T> {
        let base = if exponent < 0 { self.inv() } else { *self };
        base.powu(exponent.unsigned_abs())
    }

    fn powf(self, exponent: T) -> Complex<T> {
        if exponent == T::from_f64(0.0) {
            return real(T::from_f64(1.0));
        }
        Self::from_polar(self.norm().powf(exponent), self.arg() * exponent)
    }

    fn powc(self, exponent: Complex<T>) -> Complex<T> {
        if exponent == real(T::from_f64(0.0)) {
            return real(T::from_f64(1.0));
        }
        product(exponent, self.ln()).exp()
    }

    fn sqrt(self) -> Complex<T> {
        let zero = T::from_f64(0.0);
        // The root of a number on an axis is exact, where a sine and a cosine would leave a residue.
        if self.im == zero {
            let root = self.re.abs().sqrt();
            return match self.re.is_sign_positive() {
                true => Complex { re: root, im: self.im },
                false => Complex { re: zero, im: root.copysign(self.im) },
            };
        }
        if self.re == zero {
            let root = (self.im.abs() * T::from_f64(0.5)).sqrt();
            return Complex { re: root, im: root.copysign(self.im) };
        }
        Self::from_polar(self.norm().sqrt(), self.arg() * T::from_f64(0.5))
    }

    fn exp(self) -> Complex<T> {
        let (radius, zero) = (self.re.exp(), T::from_f64(0.0));
        // These limits exist, though the polar form would give a NaN.
        if self.im == zero && !self.re.is_finite() {
            Complex { re: radius, im: self.im }
        } else if self.re.is_infinite() && !self.im.is_finite() {
            Complex { re: radius, im: if radius == zero { zero } else { T::NAN } }
        } else {
            Self::from_polar(radius, self.im)
        }
    }

    fn ln(self) -> Complex<T> {
        Complex { re: self.norm().ln(), im: self.arg() }
    }

    fn sin(self) -> Complex<T> {
        Complex { re: self.re.sin() * self.im.cosh(), im: self.re.cos() * self.im.sinh() }
    }

    fn cos(self) -> Complex<T> {
        Complex { re: self.re.cos() * self.im.cosh(), im: -self.re.sin() * self.im.sinh() }
    }

    fn tan(self) -> Complex<T> {
        let Complex { re, im } = self.scale(T::from_f64(2.0));
        Complex { re: re.sin(), im: im.sinh() }.unscale(re.cos() + im.cosh())
    }

    fn sinh(self) -> Complex<T> {
        let Complex { re, im } = Complex { re: self.im, im: self.re }.sin();
        Complex { re: im, im: re }
    }

    fn cosh(self) -> Complex<T> {
        Complex { re: self.im, im: self.re }.cos().conj()
    }

    fn tanh(self) -> Complex<T> {
        let Complex { re, im } = Complex { re: self.im, im: self.re }.tan();
        Complex { re: im, im: re }
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    fn is_infinite(self) -> bool {
        !self.is_finite() && !self.is_nan()
    }
}

//! The methods of floats: their twins, and the methods themselves for code that has only `T: Real`.

use std::cmp::Ordering;

use gpu_core::Real;
use gpu_macros::intrinsics;

use crate::__device::{DeviceType, Header};

macro_rules! floats {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        /// The constants and methods of a float, for every [`Real`].
        ///
        /// Device code always has them. Import this trait to have them in generic code on the host
        /// too; it needs no bound beside `Real`. It is not in the prelude, since its names would
        /// clash with those of other crates' traits. It cannot be implemented outside anygpu.
        ///
        /// ```
        /// # use gpu_core::Real;
        /// # use gpu_loops::Float;
        /// fn time_step<T: Real>(spacing: T, velocity: [T; 2]) -> T {
        ///     spacing / velocity[0].hypot(velocity[1]).max(T::ONE)
        /// }
        /// assert_eq!(time_step(10.0f32, [3.0, 4.0]), 2.0);
        /// ```
        pub trait Float: Real {
            /// Zero, with a positive sign.
            const ZERO: Self;
            /// One.
            const ONE: Self;
            /// The gap between one and the next larger number.
            const EPSILON: Self;
            /// Positive infinity.
            const INFINITY: Self;
            /// Negative infinity.
            const NEG_INFINITY: Self;
            /// Not a number.
            const NAN: Self;
            /// The largest finite number.
            const MAX: Self;
            /// The most negative finite number.
            const MIN: Self;
            /// The smallest positive normal number.
            const MIN_POSITIVE: Self;

            $(
                #[doc = concat!("As [`f64::", stringify!($name), "`].")]
                fn $name(self, $($argument: $type),*) -> $output;
            )*
        }

        // The one `impl` must cover every `Real`. Each is one of two types, told apart by size.
        impl<T: Real> Float for T {
            const ZERO: Self = either(0.0, 0.0);
            const ONE: Self = either(1.0, 1.0);
            const EPSILON: Self = either(f32::EPSILON, f64::EPSILON);
            const INFINITY: Self = either(f32::INFINITY, f64::INFINITY);
            const NEG_INFINITY: Self = either(f32::NEG_INFINITY, f64::NEG_INFINITY);
            const NAN: Self = either(f32::NAN, f64::NAN);
            const MAX: Self = either(f32::MAX, f64::MAX);
            const MIN: Self = either(f32::MIN, f64::MIN);
            const MIN_POSITIVE: Self = either(f32::MIN_POSITIVE, f64::MIN_POSITIVE);

            $(
                #[inline]
                fn $name(self, $($argument: $type),*) -> $output {
                    match size_of::<T>() {
                        4 => same(f32::$name(same(self), $(same($argument)),*)),
                        _ => same(f64::$name(same(self), $(same($argument)),*)),
                    }
                }
            )*
        }

        #[intrinsics("rs::floats", Header::NUMBERS)]
        #[doc(hidden)]
        pub trait FloatTwins: Real {
            $(fn $name(self, $($argument: $type),*) -> $output;)*
            fn total_cmp(&self, other: &Self) -> Ordering;
            fn from_f64(value: f64) -> Self;
            fn to_f64(self) -> f64;
        }
    };
}

floats! {
    abs() -> Self; signum() -> Self; recip() -> Self; sqrt() -> Self; cbrt() -> Self;
    floor() -> Self; ceil() -> Self; trunc() -> Self; fract() -> Self;
    round() -> Self; round_ties_even() -> Self;
    exp() -> Self; exp2() -> Self; exp_m1() -> Self;
    ln() -> Self; log2() -> Self; log10() -> Self; ln_1p() -> Self; log(base: Self) -> Self;
    sin() -> Self; cos() -> Self; tan() -> Self; sin_cos() -> (Self, Self);
    asin() -> Self; acos() -> Self; atan() -> Self; atan2(other: Self) -> Self;
    sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self; acosh() -> Self; atanh() -> Self;
    to_degrees() -> Self; to_radians() -> Self;
    powi(exponent: i32) -> Self; powf(exponent: Self) -> Self; hypot(other: Self) -> Self;
    min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
    copysign(sign: Self) -> Self; mul_add(factor: Self, term: Self) -> Self;
    rem_euclid(divisor: Self) -> Self; div_euclid(divisor: Self) -> Self;
    is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool;
    is_normal() -> bool; is_subnormal() -> bool;
    is_sign_positive() -> bool; is_sign_negative() -> bool;
}

impl<T: Real> FloatTwins for T {}

/// `value`, as the type that it is known to have.
#[inline]
fn same<From: 'static, To: Copy + 'static>(value: From) -> To {
    *(&value as &dyn std::any::Any).downcast_ref().expect("a `Real` is the float of its size")
}

const fn either<T: Real>(single: f32, double: f64) -> T {
    // SAFETY: `Real` is sealed, so `T` is the float of its size.
    unsafe {
        match size_of::<T>() {
            4 => std::mem::transmute_copy(&single),
            _ => std::mem::transmute_copy(&double),
        }
    }
}

#[intrinsics("rs::floats", Header::NUMBERS)]
#[doc(hidden)]
pub trait BitTwins: Real {
    type Bits: DeviceType;

    fn to_bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
}

impl BitTwins for f32 {
    type Bits = u32;
}

impl BitTwins for f64 {
    type Bits = u64;
}

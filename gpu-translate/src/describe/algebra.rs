//! The complex numbers of `num-complex` and the vectors and matrices of `glam` on a device.
//!
//! `lower/algebra.rs` has the meaning of their operators, and `gpu-loops` has their methods.

use super::number::sealed;
use super::{Operator, Summable, op};

/// `+`, `-`, `*` or `/`, its assigning form, or negation.
pub trait Basic {}

macro_rules! basic {
    ($($operator:ident)*) => {$(impl Basic for op::$operator {})*};
}

basic!(Add Sub Mul Div Neg AddAssign SubAssign MulAssign DivAssign);

/// Lets a device do the basic operators between each pair of types, or references to them. An
/// operator that the pair lacks is refused in the native copy.
macro_rules! operators {
    (@one [$($generics:tt)*] $left:ty, $right:ty) => {
        // SAFETY: the type's crate has the only such `impl`, and the lowering does as that does.
        #[diagnostic::do_not_recommend]
        unsafe impl<O: Basic, $($generics)*> Operator<O, $right> for $left {}
    };
    ($generics:tt $($left:ty, $right:ty;)*) => {$(
        operators!(@one $generics $left, $right);
        operators!(@one $generics $left, &$right);
        operators!(@one $generics &$left, $right);
        operators!(@one $generics &$left, &$right);
    )*};
}

#[cfg(feature = "complex")]
mod complex {
    use std::ops::Add;

    use num_complex::Complex;

    use super::*;
    use crate::describe::RealOnDevice;

    crate::plain_struct!(unsafe [T: RealOnDevice] Complex<T> as "Complex"; re: T, im: T);
    operators!([T: RealOnDevice] Complex<T>, Complex<T>; Complex<T>, T;);
    operators!([] f32, Complex<f32>; f64, Complex<f64>;);

    impl<T: RealOnDevice> sealed::Summable for Complex<T> {}

    impl<T: RealOnDevice> Summable for Complex<T>
    where
        Self: Add<Output = Self>,
    {
        const ANYGPU_ZERO: Self = Self::new(T::ANYGPU_ZERO, T::ANYGPU_ZERO);
    }
}

#[cfg(feature = "glam")]
mod geometry {
    use glam::{DMat2, DMat3, DVec2, DVec3, Mat2, Mat3, Vec2, Vec3};

    use super::*;

    macro_rules! types {
        ($($type:ident of $real:ident: $($field:ident)* = $part:ident;)*) => {$(
            crate::plain_struct!(unsafe [] $type as stringify!($type); $($field: $part),*);
            operators!([] $type, $type; $type, $real; $real, $type;);

            impl sealed::Summable for $type {}

            impl Summable for $type {
                const ANYGPU_ZERO: Self = Self::ZERO;
            }
        )*};
    }

    types! {
        Vec2 of f32: x y = f32;
        Vec3 of f32: x y z = f32;
        Mat2 of f32: x_axis y_axis = Vec2;
        Mat3 of f32: x_axis y_axis z_axis = Vec3;
        DVec2 of f64: x y = f64;
        DVec3 of f64: x y z = f64;
        DMat2 of f64: x_axis y_axis = DVec2;
        DMat3 of f64: x_axis y_axis z_axis = DVec3;
    }

    operators!([] Mat2, Vec2; Mat3, Vec3; DMat2, DVec2; DMat3, DVec3;);

    macro_rules! indexing {
        ($($vector:ident)*) => {$(
            // SAFETY: an index picks a component, in the order of the fields.
            unsafe impl Operator<op::Index, usize> for $vector {}
        )*};
    }

    indexing!(Vec2 Vec3 DVec2 DVec3);
}

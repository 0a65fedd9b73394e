//! The twins of the methods of `glam`'s vectors. Each rounds in the order that `glam` does.

use std::ops::{Add, Mul, Sub};

use glam::{DVec2, DVec3, Vec2, Vec3};
use gpu_core::Real;

use super::{Describe, FromTwin, Value};
use crate::device;

/// What vectors of every size have.
#[device]
#[allow(clippy::wrong_self_convention)]
pub trait VectorTwins<T: Real, const N: usize>:
    Value + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Mul<T, Output = Self>
{
    fn from_array(components: [T; N]) -> Self;
    fn to_array(&self) -> [T; N];

    /// Not `glam`'s: the vector of `combine` of each two components.
    fn anygpu_zip(self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        let (left, right) = (self.to_array(), other.to_array());
        Self::from_array(std::array::from_fn(|axis| combine(left[axis], right[axis])))
    }

    /// Not `glam`'s: all the components, combined from the left.
    fn anygpu_fold(self, combine: impl Fn(T, T) -> T) -> T {
        let components = self.to_array();
        (1..N).fold(components[0], |total, axis| combine(total, components[axis]))
    }

    fn splat(value: T) -> Self {
        Self::from_array([value; N])
    }

    fn map(self, change: impl Fn(T) -> T) -> Self {
        self.anygpu_zip(self, |component, _| change(component))
    }

    fn abs(self) -> Self {
        self.map(|component| component.abs())
    }

    fn signum(self) -> Self {
        self.map(|component| component.signum())
    }

    fn recip(self) -> Self {
        self.map(|component| component.recip())
    }

    fn round(self) -> Self {
        self.map(|component| component.round())
    }

    fn floor(self) -> Self {
        self.map(|component| component.floor())
    }

    fn ceil(self) -> Self {
        self.map(|component| component.ceil())
    }

    fn trunc(self) -> Self {
        self.map(|component| component.trunc())
    }

    fn fract(self) -> Self {
        self.map(|component| component.fract())
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        self.anygpu_zip(divisor, |a, b| a.rem_euclid(b))
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        let (a, b, c) = (self.to_array(), factor.to_array(), term.to_array());
        Self::from_array(std::array::from_fn(|axis| a[axis].mul_add(b[axis], c[axis])))
    }

    fn min(self, other: Self) -> Self {
        self.anygpu_zip(other, |a, b| if a < b { a } else { b })
    }

    fn max(self, other: Self) -> Self {
        self.anygpu_zip(other, |a, b| if a > b { a } else { b })
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        self.max(min).min(max)
    }

    fn min_element(self) -> T {
        self.anygpu_fold(|a, b| if a < b { a } else { b })
    }

    fn max_element(self) -> T {
        self.anygpu_fold(|a, b| if a > b { a } else { b })
    }

    fn element_sum(self) -> T {
        self.anygpu_fold(|a, b| a + b)
    }

    fn element_product(self) -> T {
        self.anygpu_fold(|a, b| a * b)
    }

    fn is_finite(self) -> bool {
        self.to_array().iter().all(|component| component.is_finite())
    }

    fn is_nan(self) -> bool {
        self.to_array().iter().any(|component| component.is_nan())
    }

    fn dot(self, other: Self) -> T {
        (self * other).element_sum()
    }

    fn length_squared(self) -> T {
        self.dot(self)
    }

    fn length(self) -> T {
        self.length_squared().sqrt()
    }

    fn length_recip(self) -> T {
        self.length().recip()
    }

    fn distance_squared(self, other: Self) -> T {
        (self - other).length_squared()
    }

    fn distance(self, other: Self) -> T {
        (self - other).length()
    }

    fn normalize(self) -> Self {
        self * self.length_recip()
    }

    fn try_normalize(self) -> Option<Self> {
        let scale = self.length_recip();
        (scale > T::from_f64(0.0) && scale < T::INFINITY).then_some(self * scale)
    }

    fn normalize_or_zero(self) -> Self {
        self.try_normalize().unwrap_or(Self::splat(T::from_f64(0.0)))
    }

    fn lerp(self, end: Self, share: T) -> Self {
        self * (T::from_f64(1.0) - share) + end * share
    }

    fn midpoint(self, other: Self) -> Self {
        (self + other) * T::from_f64(0.5)
    }

    fn project_onto(self, axis: Self) -> Self {
        axis * (self.dot(axis) / axis.length_squared())
    }

    fn reject_from(self, axis: Self) -> Self {
        self - self.project_onto(axis)
    }

    fn reflect(self, normal: Self) -> Self {
        self - normal * (T::from_f64(2.0) * self.dot(normal))
    }
}

#[device]
#[allow(clippy::wrong_self_convention)]
pub trait Vector2Twins<T: Real, Longer>: Value {
    fn new(x: T, y: T) -> Self;
    fn extend(self, z: T) -> Longer;
    fn perp(self) -> Self;
    fn perp_dot(self, other: Self) -> T;
    fn as_vec2(self) -> Vec2;
    fn as_dvec2(self) -> DVec2;
}

#[device]
#[allow(clippy::wrong_self_convention)]
pub trait Vector3Twins<T: Real, Shorter>: Value {
    fn new(x: T, y: T, z: T) -> Self;
    fn truncate(self) -> Shorter;
    fn cross(self, other: Self) -> Self;
    fn as_vec3(self) -> Vec3;
    fn as_dvec3(self) -> DVec3;
}

macro_rules! arrays {
    ($vector:ident, $real:ident, $size:literal, $($axis:ident)*) => {
        #[device]
        impl VectorTwins<$real, $size> for $vector {
            fn from_array([$($axis),*]: [$real; $size]) -> Self {
                Self { $($axis),* }
            }

            fn to_array(&self) -> [$real; $size] {
                [$(self.$axis),*]
            }
        }

        impl FromTwin<[$real; $size]> for $vector {
            fn from_on_device(value: [$real; $size]) -> (Self, impl Describe) {
                Self::from_array_on_device(value)
            }
        }
    };
}

macro_rules! vectors {
    ($real:ident, $two:ident, $three:ident) => {
        arrays!($two, $real, 2, x y);
        arrays!($three, $real, 3, x y z);

        #[device]
        impl Vector2Twins<$real, $three> for $two {
            fn new(x: $real, y: $real) -> Self {
                Self { x, y }
            }

            fn extend(self, z: $real) -> $three {
                $three { x: self.x, y: self.y, z }
            }

            fn perp(self) -> Self {
                Self { x: -self.y, y: self.x }
            }

            fn perp_dot(self, other: Self) -> $real {
                self.x * other.y - self.y * other.x
            }

            fn as_vec2(self) -> Vec2 {
                Vec2 { x: self.x as f32, y: self.y as f32 }
            }

            fn as_dvec2(self) -> DVec2 {
                DVec2 { x: self.x as f64, y: self.y as f64 }
            }
        }

        #[device]
        impl Vector3Twins<$real, $two> for $three {
            fn new(x: $real, y: $real, z: $real) -> Self {
                Self { x, y, z }
            }

            fn truncate(self) -> $two {
                $two { x: self.x, y: self.y }
            }

            fn cross(self, other: Self) -> Self {
                Self {
                    x: self.y * other.z - self.z * other.y,
                    y: self.z * other.x - self.x * other.z,
                    z: self.x * other.y - self.y * other.x,
                }
            }

            fn as_vec3(self) -> Vec3 {
                Vec3 { x: self.x as f32, y: self.y as f32, z: self.z as f32 }
            }

            fn as_dvec3(self) -> DVec3 {
                DVec3 { x: self.x as f64, y: self.y as f64, z: self.z as f64 }
            }
        }
    };
}

vectors!(f32, Vec2, Vec3);
vectors!(f64, DVec2, DVec3);

//! The twins of the methods of `glam`'s matrices. Each rounds in the order that `glam` does.

use glam::{DMat2, DMat3, DVec2, DVec3, Mat2, Mat3, Vec2, Vec3};
use gpu_core::Real;

use super::Value;
use super::vectors::VectorTwins;
use crate::device;

/// What matrices of every size have. A column is a `V`.
#[device]
pub trait MatrixTwins<T: Real, V: VectorTwins<T, N>, const N: usize>: Value {
    fn from_cols_array_2d(columns: &[[T; N]; N]) -> Self;
    fn to_cols_array_2d(&self) -> [[T; N]; N];

    fn from_diagonal(diagonal: V) -> Self {
        let (mut columns, diagonal) = ([[T::from_f64(0.0); N]; N], diagonal.to_array());
        for axis in 0..N {
            columns[axis][axis] = diagonal[axis];
        }
        Self::from_cols_array_2d(&columns)
    }

    fn diagonal(&self) -> V {
        let columns = self.to_cols_array_2d();
        V::from_array(std::array::from_fn(|axis| columns[axis][axis]))
    }

    #[track_caller]
    fn col(&self, index: usize) -> V {
        V::from_array(self.to_cols_array_2d()[index])
    }

    #[track_caller]
    fn row(&self, index: usize) -> V {
        self.transpose().col(index)
    }

    fn transpose(&self) -> Self {
        let columns = self.to_cols_array_2d();
        Self::from_cols_array_2d(&std::array::from_fn(|row| columns.map(|column| column[row])))
    }
}

#[device]
pub trait Matrix2Twins<T: Real, V>: Value {
    fn from_cols(x_axis: V, y_axis: V) -> Self;
    fn determinant(&self) -> T;
    fn inverse(&self) -> Self;
}

#[device]
pub trait Matrix3Twins<T: Real, V>: Value {
    fn from_cols(x_axis: V, y_axis: V, z_axis: V) -> Self;
    fn determinant(&self) -> T;
    fn inverse(&self) -> Self;
}

macro_rules! arrays {
    ($matrix:ident, $vector:ident, $real:ident, $size:literal, $($axis:ident)*) => {
        #[device]
        impl MatrixTwins<$real, $vector, $size> for $matrix {
            fn from_cols_array_2d(columns: &[[$real; $size]; $size]) -> Self {
                let [$($axis),*] = *columns;
                Self::from_cols($($vector::from_array($axis)),*)
            }

            fn to_cols_array_2d(&self) -> [[$real; $size]; $size] {
                [$(self.$axis.to_array()),*]
            }
        }
    };
}

macro_rules! matrices {
    ($real:ident, $two:ident of $pair:ident, $three:ident of $triple:ident) => {
        arrays!($two, $pair, $real, 2, x_axis y_axis);
        arrays!($three, $triple, $real, 3, x_axis y_axis z_axis);

        #[device]
        impl Matrix2Twins<$real, $pair> for $two {
            fn from_cols(x_axis: $pair, y_axis: $pair) -> Self {
                // The host's `Mat2` is one SIMD register, so it has no struct literal.
                let mut matrix = Self::ZERO;
                matrix.x_axis = x_axis;
                matrix.y_axis = y_axis;
                matrix
            }

            fn determinant(&self) -> $real {
                self.x_axis.perp_dot(self.y_axis)
            }

            fn inverse(&self) -> Self {
                let [[a, c], [b, d]] = self.to_cols_array_2d();
                Self::from_cols_array_2d(&[[d, -c], [-b, a]]) * self.determinant().recip()
            }
        }

        #[device]
        impl Matrix3Twins<$real, $triple> for $three {
            fn from_cols(x_axis: $triple, y_axis: $triple, z_axis: $triple) -> Self {
                Self { x_axis, y_axis, z_axis }
            }

            fn determinant(&self) -> $real {
                self.x_axis.dot(self.y_axis.cross(self.z_axis))
            }

            fn inverse(&self) -> Self {
                let Self { x_axis: x, y_axis: y, z_axis: z } = *self;
                let cofactors = Self::from_cols(y.cross(z), z.cross(x), x.cross(y));
                cofactors.transpose() * self.determinant().recip()
            }
        }
    };
}

matrices!(f32, Mat2 of Vec2, Mat3 of Vec3);
matrices!(f64, DMat2 of DVec2, DMat3 of DVec3);

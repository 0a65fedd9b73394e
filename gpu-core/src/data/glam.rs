//! The vectors and matrices of `glam` in two and three dimensions, as items, arguments and symbols.

use glam::{DMat2, DMat3, DVec2, DVec3, Mat2, Mat3, Vec2, Vec3};
use gpu_source::{Layout, Shape};

use super::{DeviceCopy, layout_of};

macro_rules! arrays {
    ($($real:ty: $($type:ident),*;)*) => {$($(
        // SAFETY: it is `Pod`, and holds nothing but its components.
        unsafe impl DeviceCopy for $type {
            fn layout() -> Layout {
                layout_of::<Self>(stringify!($type), Shape::Array(Box::new(<$real>::layout())))
            }
        }
    )*)*};
}

arrays! {
    f32: Vec2, Vec3, Mat2, Mat3;
    f64: DVec2, DVec3, DMat2, DMat3;
}

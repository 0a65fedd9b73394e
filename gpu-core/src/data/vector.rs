//! Rust twins of `float4` and its kin, with CUDA's sizes and alignments.
//!
//! HIP differs for `double4`, `longlong4` and `ulonglong4`, which it aligns to 32 bytes and CUDA to
//! 16, so a struct that holds one is not laid out alike on the two.
//!
//! Rust kernels can use all but the vectors of 16-bit floats, with their fields, `new` and `==`.
//!
//! ```
//! # use gpu_core::vector::Float4;
//! let point = Float4::new(1.0, 2.0, 3.0, 0.0);
//! assert_eq!((point.z, align_of::<Float4>()), (3.0, 16));
//! ```

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use gpu_source::{Field, Layout, Shape};

use super::device_copy::layout_of;
use super::on_device::vector_on_device;
use super::{CppType, DeviceCopy};

macro_rules! vector {
    ($name:ident, $cpp:expr, $item:ty, $align:literal, $count:literal, $($field:ident),*) => {
        #[doc = concat!("The twin of `", $cpp, "`, aligned to ", $align, " bytes.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align($align))]
        pub struct $name {
            $(
                #[doc = concat!("The component `", stringify!($field), "`.")]
                pub $field: $item,
            )*
        }

        impl $name {
            /// The vector with these components.
            #[inline]
            pub const fn new($($field: $item),*) -> Self {
                Self { $($field),* }
            }
        }

        impl From<[$item; $count]> for $name {
            #[inline]
            fn from([$($field),*]: [$item; $count]) -> Self {
                Self { $($field),* }
            }
        }

        impl From<$name> for [$item; $count] {
            #[inline]
            fn from(vector: $name) -> Self {
                [$(vector.$field),*]
            }
        }

        const _: () = assert!(size_of::<$name>() == size_of::<[$item; $count]>());

        // SAFETY: its fields are numbers.
        unsafe impl Zeroable for $name {}

        // SAFETY: its fields are numbers, and the assertion above rules out padding.
        unsafe impl Pod for $name {}

        // SAFETY: its fields are numbers, and the compiler gives their offsets.
        unsafe impl DeviceCopy for $name {
            #[inline]
            fn layout() -> Layout {
                let fields = vec![
                    $(Field::new(stringify!($field), offset_of!(Self, $field), <$item>::layout())),*
                ];
                layout_of::<Self>(stringify!($name), Shape::Struct(fields))
            }
        }

        impl CppType for $name {
            const CPP_NAME: &'static str = $cpp;
        }
    };
}

macro_rules! families {
    ($($stem:ident $cpp:literal of $item:ty, aligned $two:literal $three:literal $four:literal;)*) => {
        pastey::paste! {$(
            vector!([<$stem 2>], concat!($cpp, "2"), $item, $two, 2, x, y);
            vector!([<$stem 3>], concat!($cpp, "3"), $item, $three, 3, x, y, z);
            vector!([<$stem 4>], concat!($cpp, "4"), $item, $four, 4, x, y, z, w);
            vector_on_device!([<$stem 2>], $item, x, y);
            vector_on_device!([<$stem 3>], $item, x, y, z);
            vector_on_device!([<$stem 4>], $item, x, y, z, w);
        )*}
    };
}

families! {
    Char "char" of i8, aligned 2 1 4;
    Uchar "uchar" of u8, aligned 2 1 4;
    Short "short" of i16, aligned 4 2 8;
    Ushort "ushort" of u16, aligned 4 2 8;
    Int "int" of i32, aligned 8 4 16;
    Uint "uint" of u32, aligned 8 4 16;
    Longlong "longlong" of i64, aligned 16 8 16;
    Ulonglong "ulonglong" of u64, aligned 16 8 16;
    Float "float" of f32, aligned 8 4 16;
    Double "double" of f64, aligned 16 8 16;
}

#[cfg(feature = "half")]
vector!(Half2, "__half2", half::f16, 4, 2, x, y);
#[cfg(feature = "half")]
vector!(Bfloat162, "__nv_bfloat162", half::bf16, 4, 2, x, y);

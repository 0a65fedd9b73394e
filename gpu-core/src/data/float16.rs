//! The 16-bit floats of the `half` crate, as items, arguments and symbols.
//!
//! [`struct@f16`] is `__half` of `cuda_fp16.h`, and [`bf16`] is `__nv_bfloat16` of `cuda_bf16.h`. The
//! source includes those headers, which every back end has. Their pairs are in
//! [`vector`](crate::vector).

use gpu_source::{Layout, Shape};
#[doc(no_inline)]
pub use half::{bf16, f16};

use super::{CppType, DeviceCopy, layout_of};

macro_rules! halves {
    ($($rust:ident = $cpp:literal as $shape:ident;)*) => {$(
        // SAFETY: it is a transparent wrapper of its 16 bits.
        unsafe impl DeviceCopy for $rust {
            fn layout() -> Layout {
                layout_of::<Self>(stringify!($rust), Shape::$shape)
            }
        }

        impl CppType for $rust {
            const CPP_NAME: &'static str = $cpp;
        }
    )*};
}

halves! {
    f16 = "__half" as Float;
    bf16 = "__nv_bfloat16" as BrainFloat;
}

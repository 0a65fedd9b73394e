//! The Rust types that a texture can hold.

use bytemuck::Pod;

use crate::backend::{ChannelKind, TexelFormat};
use crate::vector::*;

/// A type that a texture can hold: an `f32`, an `f16` or an integer of up to 32 bits, or two or four
/// of them as an array or a [vector](crate::vector).
#[diagnostic::on_unimplemented(
    message = "a texture cannot hold `{Self}`",
    note = "a texel has 1, 2 or 4 channels, each an `f32`, an `f16` or an integer of up to 32 bits"
)]
pub trait Texel: Pod + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// Its size is the type's.
        const FORMAT: crate::backend::TexelFormat;
    }
}

pub(super) fn format_of<T: Texel>() -> TexelFormat {
    T::FORMAT
}

macro_rules! texels {
    ($($channel:ty: $kind:ident $(, $vector:ty)*;)*) => {$(
        texels!(@one $channel, $channel, $kind);
        texels!(@one [$channel; 2], $channel, $kind);
        texels!(@one [$channel; 4], $channel, $kind);
        $(texels!(@one $vector, $channel, $kind);)*
    )*};
    (@one $texel:ty, $channel:ty, $kind:ident) => {
        impl Texel for $texel {}
        impl sealed::Sealed for $texel {
            const FORMAT: TexelFormat = TexelFormat {
                kind: ChannelKind::$kind,
                channel_bytes: size_of::<$channel>() as u8,
                channels: (size_of::<$texel>() / size_of::<$channel>()) as u8,
            };
        }
    };
}

texels! {
    u8: Unsigned, Uchar2, Uchar4;
    u16: Unsigned, Ushort2, Ushort4;
    u32: Unsigned, Uint2, Uint4;
    i8: Signed, Char2, Char4;
    i16: Signed, Short2, Short4;
    i32: Signed, Int2, Int4;
    f32: Float, Float2, Float4;
}

#[cfg(feature = "half")]
texels! { half::f16: Float, Half2; }

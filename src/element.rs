//! The items that other libraries understand, and how a grid's shape stands to theirs.

use std::any::type_name;
use std::fmt;

use gpu_core::{Pod, vector};

/// An item that can pass to NumPy and to other libraries of arrays. The trait is sealed.
///
/// It is an integer of up to 64 bits, `f32` or `f64`, or with those features a half float or a
/// complex number. An array or a [`vector`] of such numbers is one too, and adds an axis to the
/// shape: `n` items of `[f64; 3]` are an array of shape `(n, 3)`. Booleans arrive as `u8`.
#[diagnostic::on_unimplemented(
    note = "an `Element` is a number, or an array or a vector of numbers",
    note = "`cast` sees a buffer of structs as numbers, and `grid` gives those a shape",
    note = "in generic code, add the bound `anygpu::npy::Element` or `anygpu::dlpack::Element`"
)]
pub trait Element: Pod + Send + Sync + Sealed {}

pub trait Sealed {
    const NUMBER: Number;

    /// The axes within one item, outermost first.
    fn axes() -> Vec<usize> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    BrainFloat,
    Complex,
}

/// The type of an array's numbers. It prints as Rust spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub kind: Kind,
    pub bytes: u8,
}

impl Number {
    /// Whether `found` can be read as this type. Not every byte is a `bool`, so those are bytes.
    pub fn accepts(self, found: Self) -> bool {
        self == found || (self == u8::NUMBER && found == Self { kind: Kind::Bool, bytes: 1 })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = 8 * u32::from(self.bytes);
        match self.kind {
            Kind::Bool => f.write_str("`bool`, which is read as `u8`"),
            Kind::Signed => write!(f, "`i{bits}`"),
            Kind::Unsigned => write!(f, "`u{bits}`"),
            Kind::Float => write!(f, "`f{bits}`"),
            Kind::BrainFloat => write!(f, "`bf{bits}`"),
            Kind::Complex => write!(f, "`Complex<f{}>`", bits / 2),
        }
    }
}

/// The shape that another library sees in a grid of `T`.
pub fn array_shape<T: Element>(grid: &[usize]) -> Vec<usize> {
    [grid, &T::axes()].concat()
}

/// The shape of the grid of `T` that holds an array of `shape`, or a phrase for what is wrong. A
/// lone item, which has no axes, becomes one cell on one axis.
pub fn grid_shape<T: Element, const N: usize>(shape: &[usize]) -> Result<[usize; N], String> {
    let inner = T::axes();
    let outer = shape.strip_suffix(&inner[..]);
    match outer.map(|outer| if outer.is_empty() { &[1] } else { outer }.try_into()) {
        Some(Ok(outer)) => Ok(outer),
        _ => {
            let found = format!("has rank {}, with the shape {shape:?}", shape.len());
            let (item, rank) = (type_name::<T>(), N + inner.len());
            Err(if inner.is_empty() {
                format!("{found}, but a grid of rank {N} was asked for")
            } else {
                format!(
                    "{found}, but a grid of `{item}` with rank {N} needs rank {rank}, and a shape \
                     that ends in {inner:?}"
                )
            })
        }
    }
}

macro_rules! numbers {
    ($kind:ident: $($number:ty),*) => {$(
        impl Element for $number {}

        impl Sealed for $number {
            const NUMBER: Number = Number { kind: Kind::$kind, bytes: size_of::<Self>() as u8 };
        }
    )*};
}

numbers!(Signed: i8, i16, i32, i64, isize);
numbers!(Unsigned: u8, u16, u32, u64, usize);
numbers!(Float: f32, f64);
#[cfg(feature = "half")]
numbers!(Float: gpu_core::float16::f16);
#[cfg(feature = "half")]
numbers!(BrainFloat: gpu_core::float16::bf16);
#[cfg(feature = "complex")]
numbers!(Complex: num_complex::Complex<f32>, num_complex::Complex<f64>);

impl<T: Element, const K: usize> Element for [T; K] {}

impl<T: Element, const K: usize> Sealed for [T; K] {
    const NUMBER: Number = T::NUMBER;

    fn axes() -> Vec<usize> {
        array_shape::<T>(&[K])
    }
}

macro_rules! vectors {
    ($home:ident; $($number:ty: $($vector:ident),*;)*) => {$($(
        impl Element for $home::$vector {}

        impl Sealed for $home::$vector {
            const NUMBER: Number = <$number>::NUMBER;

            fn axes() -> Vec<usize> {
                vec![size_of::<Self>() / size_of::<$number>()]
            }
        }
    )*)*};
}

#[cfg(feature = "glam")]
vectors!(glam; f32: Vec2, Vec3; f64: DVec2, DVec3;);

vectors! {
    vector;
    i8: Char2, Char3, Char4;
    u8: Uchar2, Uchar3, Uchar4;
    i16: Short2, Short3, Short4;
    u16: Ushort2, Ushort3, Ushort4;
    i32: Int2, Int3, Int4;
    u32: Uint2, Uint3, Uint4;
    i64: Longlong2, Longlong3, Longlong4;
    u64: Ulonglong2, Ulonglong3, Ulonglong4;
    f32: Float2, Float3, Float4;
    f64: Double2, Double3, Double4;
}

//! The types that the primitives compute with, and what the kernels need to know of each.

use std::fmt::Debug;

#[cfg(feature = "half")]
use gpu_core::float16::{bf16, f16};
use gpu_core::{CppType, Pod};

/// A type that can be added and compared: an integer of 8 to 64 bits, `f32`, `f64`, or with the
/// feature `half`, `f16` or `bf16`. Those two are computed with in `f32`, and rounded once for each
/// result.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    note = "a `Number` is an integer of 8 to 64 bits, `f16`, `bf16`, `f32` or `f64`",
    note = "in generic code, add the bound `anygpu::algo::Number`, beside any `Real`"
)]
pub trait Number: Key + sealed::Number {}

/// A [`Number`] that is an integer. The trait is sealed.
#[diagnostic::on_unimplemented(
    note = "an `IntegerKey` has 8 to 64 bits; `histogram_even` takes floats"
)]
pub trait IntegerKey: Number {}

/// A [`Number`] of at most 32 bits, which has a wider type to add up in. The trait is sealed.
#[diagnostic::on_unimplemented(note = "a `Narrow` number has at most 32 bits")]
pub trait Narrow: Number {
    /// `u64` or `i64` for integers, `f32` for the half floats, and `f64` for `f32`.
    type Wide: Number;
}

/// A type that can be sorted: a [`Number`], `u128` or `i128`. The trait is sealed.
#[diagnostic::on_unimplemented(note = "a `Key` is an integer of 8 to 128 bits, or a float")]
pub trait Key: CppType + Pod + Debug + sealed::Key {}

/// A type of indices, offsets and counts: `u32` or `u64`. The trait is sealed.
#[diagnostic::on_unimplemented(note = "an `Index` is `u32` or `u64`")]
pub trait Index: Number {}

/// A type of flags, of which zero is false: an integer of 8 to 32 bits. The trait is sealed.
#[diagnostic::on_unimplemented(note = "a `Flag` is an integer of 8 to 32 bits")]
pub trait Flag: CppType + sealed::Flag {}

macro_rules! flags {
    ($($flag:ty: $unsigned:ty),*) => {$(
        impl Flag for $flag {}

        impl sealed::Flag for $flag {
            type Unsigned = $unsigned;
        }
    )*};
}

flags!(u8: u8, i8: u8, u16: u16, i16: u16, u32: u32, i32: u32);

impl Index for u32 {}
impl Index for u64 {}

macro_rules! integers {
    ($($integer:ty),*) => {$(impl IntegerKey for $integer {})*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! narrow {
    ($($narrow:ty: $wide:ty),*) => {$(
        impl Narrow for $narrow {
            type Wide = $wide;
        }
    )*};
}

narrow!(u8: u64, u16: u64, u32: u64, i8: i64, i16: i64, i32: i64, f32: f64);
#[cfg(feature = "half")]
narrow!(f16: f32, bf16: f32);

/// A type that a kernel computes with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Computed {
    pub cpp: &'static str,
    pub size: usize,
}

impl Computed {
    pub fn of<T: CppType>() -> Self {
        Self { cpp: T::CPP_NAME, size: size_of::<T>() }
    }

    /// `f32` for the half floats, and otherwise the number's own type.
    pub fn for_number<T: Number>() -> Self {
        let is_float = T::ENCODING == sealed::Encoding::SignAndMagnitude;
        if is_float && size_of::<T>() < size_of::<f32>() {
            Self::of::<f32>()
        } else {
            Self::of::<T>()
        }
    }
}

pub(crate) mod sealed {
    use std::ops::{BitAnd, BitXor};

    use gpu_core::{CppType, Pod};

    pub trait Number {
        /// The type that sums and products are read as. It is unsigned for the integers, whose
        /// overflow then wraps in C++ too.
        type Wrapping: super::Number;
        /// What `min` and `max` start from. For floats it is NaN, which any number beats.
        const MIN_IDENTITY: Self;
        const MAX_IDENTITY: Self;
        /// The same where a NaN wins. For floats it is an infinity.
        const MIN_OR_NAN_IDENTITY: Self;
        const MAX_OR_NAN_IDENTITY: Self;
    }

    pub trait Flag {
        type Unsigned: super::Number;
    }

    pub trait Key {
        type Bits: Bits;
        const ENCODING: Encoding;
    }

    /// An unsigned integer.
    pub trait Bits:
        CppType + Pod + Ord + Into<u128> + BitAnd<Output = Self> + BitXor<Output = Self>
    {
        /// The low bits of `wide`.
        fn truncate(wide: u128) -> Self;
    }

    /// How a key's bits give its order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Encoding {
        Unsigned,
        TwosComplement,
        SignAndMagnitude,
    }
}

macro_rules! numbers {
    ($($number:ty: $wrapping:ty, $min:ident, $max:ident, $min_or_nan:ident, $max_or_nan:ident;)*) => {$(
        impl Number for $number {}

        impl sealed::Number for $number {
            type Wrapping = $wrapping;
            const MIN_IDENTITY: Self = Self::$min;
            const MAX_IDENTITY: Self = Self::$max;
            const MIN_OR_NAN_IDENTITY: Self = Self::$min_or_nan;
            const MAX_OR_NAN_IDENTITY: Self = Self::$max_or_nan;
        }
    )*};
}

#[cfg(feature = "half")]
numbers! {
    f16: f16, NAN, NAN, INFINITY, NEG_INFINITY;
    bf16: bf16, NAN, NAN, INFINITY, NEG_INFINITY;
}

numbers! {
    u8: u8, MAX, MIN, MAX, MIN;
    i8: u8, MAX, MIN, MAX, MIN;
    u16: u16, MAX, MIN, MAX, MIN;
    i16: u16, MAX, MIN, MAX, MIN;
    u32: u32, MAX, MIN, MAX, MIN;
    i32: u32, MAX, MIN, MAX, MIN;
    u64: u64, MAX, MIN, MAX, MIN;
    i64: u64, MAX, MIN, MAX, MIN;
    f32: f32, NAN, NAN, INFINITY, NEG_INFINITY;
    f64: f64, NAN, NAN, INFINITY, NEG_INFINITY;
}

macro_rules! keys {
    ($($bits:ty { $($(#[$only:meta])? $key:ty: $encoding:ident),* })*) => {$(
        impl sealed::Bits for $bits {
            #[inline]
            fn truncate(wide: u128) -> Self {
                wide as Self
            }
        }
        $(
            $(#[$only])?
            impl Key for $key {}

            $(#[$only])?
            impl sealed::Key for $key {
                type Bits = $bits;
                const ENCODING: sealed::Encoding = sealed::Encoding::$encoding;
            }
        )*
    )*};
}

keys! {
    u8 { u8: Unsigned, i8: TwosComplement }
    u16 {
        u16: Unsigned,
        i16: TwosComplement,
        #[cfg(feature = "half")] f16: SignAndMagnitude,
        #[cfg(feature = "half")] bf16: SignAndMagnitude
    }
    u32 { u32: Unsigned, i32: TwosComplement, f32: SignAndMagnitude }
    u64 { u64: Unsigned, i64: TwosComplement, f64: SignAndMagnitude }
    u128 { u128: Unsigned, i128: TwosComplement }
}

//! Bounds for device code that is generic over numbers.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

use super::{Operator, Scalar, Structural, Value, op};

/// Any integer or float that a device has, with its arithmetic and its comparisons.
///
/// Use it as a bound where a kernel is generic over both kinds. It cannot be implemented outside
/// anygpu.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number that a device has")]
pub trait Number:
    sealed::Sealed
    + Value
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + Operator<op::Add>
    + Operator<op::Sub>
    + Operator<op::Mul>
    + Operator<op::Div>
    + Operator<op::AddAssign>
    + Operator<op::SubAssign>
    + Operator<op::MulAssign>
    + Operator<op::DivAssign>
    + Operator<op::PartialEq>
    + Operator<op::PartialOrd>
    + Structural<op::PartialEq>
    + Structural<op::PartialOrd>
{
    /// The least value, zero, one, and the greatest value.
    #[doc(hidden)]
    const ANYGPU_LANDMARKS: [Self; 4];
}

/// What a device can add up: a number, a complex number, or a small vector or matrix.
#[diagnostic::on_unimplemented(message = "a device cannot add up values of `{Self}`")]
pub trait Summable: sealed::Summable + Value + Add<Output = Self> + Operator<op::Add> {
    #[doc(hidden)]
    const ANYGPU_ZERO: Self;
}

impl<T: Number> sealed::Summable for T {}

impl<T: Number> Summable for T {
    const ANYGPU_ZERO: Self = T::ANYGPU_LANDMARKS[1];
}

/// An integer that a device has.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer that a device has")]
pub trait Integer: Number + Scalar + Ord {}

/// A number with atomic arithmetic: an integer or a float of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic arithmetic",
    note = "use an integer or a float of 32 or 64 bits"
)]
pub trait AtomicNumber: Number {}

macro_rules! atomic {
    ($($number:ty),*) => {$(impl AtomicNumber for $number {})*};
}

atomic!(i32, i64, isize, u32, u64, usize, f32, f64);

/// All that a device needs of a `Real`, which has this as a hidden supertrait.
pub trait RealOnDevice: AtomicNumber + Operator<op::Neg> {}

pub(super) mod sealed {
    pub trait Sealed {}
    pub trait Summable {}
}

macro_rules! numbers {
    ($kind:ident, $least:ident, $greatest:ident: $($number:ident)*) => {$(
        impl sealed::Sealed for $number {}

        impl $kind for $number {}

        impl Number for $number {
            const ANYGPU_LANDMARKS: [Self; 4] = [Self::$least, 0 as Self, 1 as Self, Self::$greatest];
        }
    )*};
}

numbers!(RealOnDevice, NEG_INFINITY, INFINITY: f32 f64);
numbers!(Integer, MIN, MAX: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

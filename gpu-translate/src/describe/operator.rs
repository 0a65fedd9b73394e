//! Which operators a device can run, and whether the lowering or a user's `impl` does the work.

use std::cmp::Ordering;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::{Callee, Scalar};

/// What an operator does for some operands.
#[derive(Clone, Copy, Debug)]
pub enum Implementation {
    /// What the language or the standard library does, which the lowering knows.
    Standard,
    /// It calls this method.
    Method(Callee),
    /// It calls `index`, or where it writes `index_mut`, if that is a device function too.
    Index(Callee, Option<Callee>),
}

/// The operator `O`, with `Self` on its left and `Right` on its right, can run on a device.
///
/// # Safety
/// The implementation is that of the operator's `impl`. Only the macros implement this.
#[diagnostic::on_unimplemented(
    message = "this operator of `{Self}` cannot run on a device",
    label = "no device function does this",
    note = "put `#[device]` on the operator's `impl`, or above the `#[derive]` that makes it"
)]
pub unsafe trait Operator<O, Right: ?Sized = Self> {
    #[doc(hidden)]
    fn anygpu_operator() -> Implementation {
        Implementation::Standard
    }
}

/// The comparison `O` goes field by field, down to numbers, as a derived one does.
///
/// # Safety
/// The type's own comparison gives the same answer as comparing its fields in order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared as a part of another value on a device",
    note = "derive its comparison below `#[device]`, or compare the parts one by one"
)]
pub unsafe trait Structural<O> {}

/// A type for each operator, named after its trait.
#[allow(missing_docs)]
pub mod op {
    /// An operator whose meaning for numbers the lowering knows.
    pub trait Arithmetic {}
    /// `PartialEq` or `PartialOrd`.
    pub trait Comparison {}
    /// `Index` or `IndexMut`.
    pub trait Indexing {}

    macro_rules! operators {
        ($kind:ident: $($name:ident)*) => {$(
            #[derive(Debug)]
            pub enum $name {}

            impl $kind for $name {}
        )*};
    }

    operators!(Arithmetic: Add Sub Mul Div Rem Shl Shr BitAnd BitOr BitXor Neg Not);
    operators!(Arithmetic: AddAssign SubAssign MulAssign DivAssign RemAssign ShlAssign ShrAssign);
    operators!(Arithmetic: BitAndAssign BitOrAssign BitXorAssign);
    operators!(Comparison: PartialEq PartialOrd);
    operators!(Indexing: Index IndexMut);
}

/// A scalar, or a reference to one. Only the standard library has operators between two of these.
pub trait Operand {}

macro_rules! standard {
    ($([$($generics:tt)*] $operator:ty, $left:ty, $right:ty;)*) => {$(
        // SAFETY: the standard library has the only such `impl`.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Operator<$operator, $right> for $left {}
    )*};
}

macro_rules! structural {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        // SAFETY: the standard library compares these part by part.
        unsafe impl<O: op::Comparison, $($generics)*> Structural<O> for $type {}

        standard!([O: op::Comparison, $($generics)*] O, $type, Self;);
    )*};
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl Operand for $scalar {}

        // SAFETY: it is a number.
        unsafe impl<O: op::Comparison> Structural<O> for $scalar {}

        standard! {
            [O, R: Operand] O, $scalar, R;
            [O: op::Arithmetic, R: Operand] O, &$scalar, R;
        }
    )*};
}

impl<T: Scalar> Operand for &T {}

scalars!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);

structural! {
    [] ();
    [] Ordering;
    [T: Structural<O>, const N: usize] [T; N];
    [T: Structural<O>] [T];
    [T: Structural<O>] Option<T>;
    [T: Structural<O>, E: Structural<O>] Result<T, E>;
}

macro_rules! tuple {
    ($($item:ident $index:tt)*) => {
        structural!([$($item: Structural<O>),*] ($($item,)*););
    };
}

crate::for_each_tuple!(tuple);

// SAFETY: references compare as their targets do.
unsafe impl<O: op::Comparison, T: Structural<O> + ?Sized> Structural<O> for &T {}

/// Operators that look through references, which the lowering follows.
macro_rules! through_references {
    ($([$($generics:tt)*] $operator:ty, $left:ty, $right:ty;)*) => {$(
        // SAFETY: the standard library, or indexing itself, passes the operator on to the targets.
        #[diagnostic::do_not_recommend]
        unsafe impl<L, R: ?Sized, $($generics)*> Operator<$operator, $right> for $left
        where
            L: Operator<$operator, R> + ?Sized,
        {
            fn anygpu_operator() -> Implementation {
                L::anygpu_operator()
            }
        }
    )*};
}

through_references! {
    [] op::PartialEq, &L, &R;
    [] op::PartialEq, &L, &mut R;
    [] op::PartialEq, &mut L, &R;
    [] op::PartialEq, &mut L, &mut R;
    [] op::PartialOrd, &L, &R;
    [] op::PartialOrd, &mut L, &mut R;
    [] op::Index, &L, R;
    [] op::Index, &mut L, R;
}

macro_rules! indices {
    ($($index:ty),*) => {$(
        standard! {
            [T] op::Index, [T], $index;
            [T, const N: usize] op::Index, [T; N], $index;
        }
    )*};
}

indices!(usize, Range<usize>, RangeFrom<usize>, RangeTo<usize>, RangeFull);
indices!(RangeInclusive<usize>, RangeToInclusive<usize>);

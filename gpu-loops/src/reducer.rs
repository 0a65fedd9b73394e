//! The operators of reductions and scans.

use gpu_translate::describe::{Number, Summable, Value};

use crate::closure::Callable;
use crate::{Closure, ClosureCode, device};

/// An operator that combines many `T` into one.
///
/// It must be associative, or nearly so, as for floats. A reduction needs it to be commutative too,
/// and a scan does not. The order is the same on every run for one shape and one device. A tuple of
/// reducers combines tuples, and an array of them arrays. For an operator of your own, use
/// [`combine`], or implement this trait under [`#[device]`](macro@crate::device).
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot combine values of `{T}`",
    note = "give a tuple of reducers for a tuple of results, and an array for an array"
)]
pub trait Reducer<T>: Value {
    /// The value that changes nothing when it is combined, which is also the result of no points.
    fn identity(&self) -> T;

    /// Combines two values.
    fn combine(&self, a: T, b: T) -> T;
}

macro_rules! reducers {
    ($($(#[$doc:meta])* $name:ident[$($generics:tt)*] $type:ty = $identity:expr, |$a:ident, $b:ident| $combine:expr;)*) => {$(
        $(#[$doc])*
        #[device]
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        #[device]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Reducer<$type> for $name {
            fn identity(&self) -> $type {
                $identity
            }

            #[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
            fn combine(&self, $a: $type, $b: $type) -> $type {
                $combine
            }
        }
    )*};
}

reducers! {
    /// Adds up numbers, complex numbers, vectors or matrices. A float's error grows much as a tree's
    /// does.
    Sum[T: Summable] T = T::ANYGPU_ZERO, |a, b| a + b;
    /// Multiplies numbers.
    Product[T: Number] T = const { T::ANYGPU_LANDMARKS[2] }, |a, b| a * b;
    /// The largest number, or a NaN if there is one, so that a blow-up shows.
    Max[T: Number] T = const { T::ANYGPU_LANDMARKS[0] }, |a, b| if (a > b) | (a != a) { a } else { b };
    /// The smallest number, or a NaN if there is one.
    Min[T: Number] T = const { T::ANYGPU_LANDMARKS[3] }, |a, b| if (a < b) | (a != a) { a } else { b };
    /// Whether any is true.
    Any[] bool = false, |a, b| a | b;
    /// Whether all are true.
    All[] bool = true, |a, b| a & b;
}

#[device]
impl<T: Value, O: Reducer<T>, const K: usize> Reducer<[T; K]> for [O; K] {
    fn identity(&self) -> [T; K] {
        self.map(|reducer| reducer.identity())
    }

    fn combine(&self, a: [T; K], b: [T; K]) -> [T; K] {
        std::array::from_fn(|index| self[index].combine(a[index], b[index]))
    }
}

/// Calls a macro with lists of up to eight pairs of type names, each with its number.
macro_rules! for_each_pairing {
    ($each:ident) => {
        $each! {
            (A0 B0 0, A1 B1 1)
            (A0 B0 0, A1 B1 1, A2 B2 2)
            (A0 B0 0, A1 B1 1, A2 B2 2, A3 B3 3)
            (A0 B0 0, A1 B1 1, A2 B2 2, A3 B3 3, A4 B4 4)
            (A0 B0 0, A1 B1 1, A2 B2 2, A3 B3 3, A4 B4 4, A5 B5 5)
            (A0 B0 0, A1 B1 1, A2 B2 2, A3 B3 3, A4 B4 4, A5 B5 5, A6 B6 6)
            (A0 B0 0, A1 B1 1, A2 B2 2, A3 B3 3, A4 B4 4, A5 B5 5, A6 B6 6, A7 B7 7)
        }
    };
}
pub(crate) use for_each_pairing;

macro_rules! tuples {
    ($(($($reducer:ident $value:ident $number:tt),*))*) => {$(
        #[device]
        impl<$($value, $reducer: Reducer<$value>),*> Reducer<($($value,)*)> for ($($reducer,)*) {
            fn identity(&self) -> ($($value,)*) {
                ($(self.$number.identity(),)*)
            }

            fn combine(&self, a: ($($value,)*), b: ($($value,)*)) -> ($($value,)*) {
                ($(self.$number.combine(a.$number, b.$number),)*)
            }
        }
    )*};
}

for_each_pairing!(tuples);

/// The reducer that [`combine`] makes.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Combine<T, F> {
    identity: T,
    operator: F,
}

/// A reducer from its identity and a kernel that combines a pair. The kernel captures nothing.
///
/// ```
/// # use gpu_loops::{combine, kernel};
/// // The largest value, with the first index at which it stands.
/// let peak = combine((f32::MIN, 0usize), kernel!(|(a, b)| {
///     if b.0 > a.0 || (b.0 == a.0 && b.1 < a.1) { b } else { a }
/// }));
/// ```
pub fn combine<T: Value, K: ClosureCode>(
    identity: T,
    operator: Closure<(T, T), T, K>,
) -> Combine<T, Closure<(T, T), T, K>>
where
    Closure<(T, T), T, K>: Value,
{
    Combine { identity, operator }
}

#[device]
impl<T: Value, F: Callable<(T, T), Output = T> + Value> Reducer<T> for Combine<T, F> {
    fn identity(&self) -> T {
        self.identity
    }

    fn combine(&self, a: T, b: T) -> T {
        self.operator.call((a, b))
    }
}

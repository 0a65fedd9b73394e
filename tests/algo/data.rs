//! Seeded inputs, and `std`'s arithmetic and order for each type.

use std::cmp::Ordering;

use anygpu::Pod;
use anygpu::algo::{Key, Number};
use anygpu::float16::{bf16, f16};
use fastrand::Rng;

/// Items with any bits. Among floats, some are NaNs.
pub fn random<T: Pod>(len: usize) -> Vec<T> {
    let mut items = vec![T::zeroed(); len];
    Rng::with_seed(len as u64).fill(bytemuck::cast_slice_mut(&mut items));
    items
}

/// An offset that is aligned for some lengths and not for others.
pub fn offset_for(len: usize) -> usize {
    [0, 1, 0, 3, 2][len % 5]
}

pub trait Ordered: Key + PartialOrd {
    /// The values at which an order or a sum is most likely to go wrong.
    const SPECIAL: &[Self];

    fn order(&self, other: &Self) -> Ordering;

    /// Random items, of which about a quarter are special.
    fn awkward(len: usize) -> Vec<Self> {
        let mut rng = Rng::with_seed(!len as u64);
        let pick = |item| *Self::SPECIAL.get(rng.usize(..4 * Self::SPECIAL.len())).unwrap_or(&item);
        random(len).into_iter().map(pick).collect()
    }
}

pub trait Arithmetic: Ordered + Number {
    const ONE: Self;

    /// Items whose sums and sums of products are the same in any order.
    fn exact(len: usize) -> Vec<Self>;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
}

macro_rules! ordered_integers {
    ($($integer:ty),*) => {$(
        impl Ordered for $integer {
            const SPECIAL: &[Self] = &[0, 1, !0, Self::MIN, Self::MAX];

            fn order(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
        }
    )*};
}

macro_rules! arithmetic {
    ($number:ty, $exact:expr, $plus:expr, $times:expr) => {
        impl Arithmetic for $number {
            const ONE: Self = 1 as Self;

            fn exact(len: usize) -> Vec<Self> {
                $exact(len)
            }

            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            fn greatest(self, other: Self) -> Self {
                self.max(other)
            }
        }
    };
    (integers: $($integer:ty),*) => {
        $(arithmetic!($integer, random, Self::wrapping_add, Self::wrapping_mul);)*
    };
    (floats: $($float:ty),*) => {$(
        arithmetic!($float, small_whole_numbers, std::ops::Add::add, std::ops::Mul::mul);
    )*};
}

macro_rules! ordered_floats {
    ($($float:ty: $zero:expr, $negative_zero:expr, $negative_nan:expr;)*) => {$(
        impl Ordered for $float {
            const SPECIAL: &[Self] =
                &[$zero, $negative_zero, Self::NAN, $negative_nan, Self::INFINITY, Self::NEG_INFINITY];

            fn order(&self, other: &Self) -> Ordering {
                self.total_cmp(other)
            }
        }
    )*};
}

ordered_floats! {
    f16: f16::ZERO, f16::NEG_ZERO, f16::from_bits(!0);
    bf16: bf16::ZERO, bf16::NEG_ZERO, bf16::from_bits(!0);
    f32: 0.0, -0.0, -f32::NAN;
    f64: 0.0, -0.0, -f64::NAN;
}

fn small_whole_numbers<T: From<i8>>(len: usize) -> Vec<T> {
    random::<i8>(len).into_iter().map(|byte| T::from(byte % 4)).collect()
}

ordered_integers!(u8, i8, u16, i16, u32, i32, u64, i64, u128, i128);
arithmetic!(integers: u8, i8, u16, i16, u32, i32, u64, i64);
arithmetic!(floats: f32, f64);

/// Calls a generic check with each number of 32 or 64 bits.
macro_rules! each_number {
    ($check:ident($rig:expr)) => {
        $check::<u32, _>($rig)?;
        $check::<i32, _>($rig)?;
        $check::<f32, _>($rig)?;
        $check::<u64, _>($rig)?;
        $check::<i64, _>($rig)?;
        $check::<f64, _>($rig)?;
    };
}
pub(crate) use each_number;

/// Floats of very different sizes, whose sum depends on the order.
pub fn rounding(len: usize) -> Vec<f32> {
    random::<i16>(len).into_iter().map(|bits| f32::from(bits).powi(3) * 1e-7).collect()
}

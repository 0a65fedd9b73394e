//! Turns a key's type and an order into a sort of unsigned numbers.

use super::Order;
use crate::Key;
use crate::types::sealed::{Bits, Encoding};

pub(super) const DIGIT_BITS: u32 = 8;

/// The flips are those of `Flips` in `radix.h`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan<U> {
    pub flip_all: U,
    pub flip_negative: U,
    pub begin: u32,
    pub end: u32,
}

impl<U: Bits> Plan<U> {
    const WIDTH: u32 = u8::BITS * size_of::<U>() as u32;

    pub fn new<K: Key<Bits = U>>(order: &Order) -> Result<Self, String> {
        let width = Self::WIDTH;
        let bits = order.bits.clone().unwrap_or(0..width);
        if bits.start > bits.end || bits.end > width {
            return Err(format!("the bits {bits:?} are not a range within a key of {width} bits"));
        }
        let Self { flip_all, flip_negative, .. } = Self::ascending::<K>();
        let reversal = U::truncate(if order.is_descending { u128::MAX } else { 0 });
        Ok(Self { flip_all: flip_all ^ reversal, flip_negative, begin: bits.start, end: bits.end })
    }

    /// The smallest key first, by all its bits.
    pub fn ascending<K: Key<Bits = U>>() -> Self {
        let sign = 1u128 << (Self::WIDTH - 1);
        let (all, negative) = match K::ENCODING {
            Encoding::Unsigned => (0, 0),
            Encoding::TwosComplement => (sign, 0),
            Encoding::SignAndMagnitude => (sign, sign - 1),
        };
        let (flip_all, flip_negative) = (U::truncate(all), U::truncate(negative));
        Self { flip_all, flip_negative, begin: 0, end: Self::WIDTH }
    }

    pub fn passes(&self) -> u32 {
        (self.end - self.begin).div_ceil(DIGIT_BITS)
    }

    /// Whether every bit counts, so that equal ranks mean equal keys.
    pub fn takes_whole_keys(&self) -> bool {
        self.end - self.begin == Self::WIDTH
    }

    /// The unsigned number that stands for `key`.
    #[inline]
    pub fn encode(&self, key: U) -> U {
        self.by_sign(key) ^ self.flip_all
    }

    #[inline]
    pub fn decode(&self, encoded: U) -> U {
        self.by_sign(encoded ^ self.flip_all)
    }

    #[inline]
    fn by_sign(&self, key: U) -> U {
        if key.into() >> (Self::WIDTH - 1) == 1 { key ^ self.flip_negative } else { key }
    }

    /// The bits that count. There is at least one.
    pub fn mask(&self) -> U {
        U::truncate(u128::MAX >> (u128::BITS - (self.end - self.begin)) << self.begin)
    }
}

//! The numbers as the host works them out. A device runs `gpu/random.h` instead, which must agree.
//!
//! None of these functions has a hazard. They are `unsafe` only because they name C++.

use std::f64::consts::TAU;

use gpu_core::Real;

use super::{Integer, Philox, RANDOM};
use crate::device;

const ROUNDS: u32 = 10;
const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// Each distribution enciphers with a key of its own, so that their numbers are independent.
#[derive(Clone, Copy)]
enum Kind {
    Bits,
    Uniforms,
    Normals,
    Integers,
}

const KIND_COUNT: u64 = 4;
const KEY_SPACING: u64 = 0xd134_2543_de82_ef95;

#[device]
#[unsafe(cpp = "randoms::cipher")]
#[unsafe(header = RANDOM)]
#[inline]
pub(super) unsafe fn cipher(mut block: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..ROUNDS {
        let [right_low, right_high] = halves(u64::from(block[0]) * MULTIPLIERS[0]);
        let [left_low, left_high] = halves(u64::from(block[2]) * MULTIPLIERS[1]);
        block =
            [left_high ^ block[1] ^ key[0], left_low, right_high ^ block[3] ^ key[1], right_low];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    block
}

#[inline]
fn halves(whole: u64) -> [u32; 2] {
    [whole as u32, (whole >> 32) as u32]
}

/// The bits of the word that a `T` is made from.
const fn width<T>() -> u32 {
    if size_of::<T>() == 8 { 64 } else { 32 }
}

/// How many of a `T`'s words one block of the cipher holds.
pub(super) const fn per_block<T>() -> usize {
    (128 / width::<T>()) as usize
}

/// The word of an index. `attempt` counts the words that were rejected for it.
#[inline]
fn word<T>(from: Philox, kind: Kind, index: usize, attempt: u64) -> u64 {
    let purpose = kind as u64 + KIND_COUNT * (u64::from(width::<T>() == 64) + 2 * attempt);
    let key = from.seed.wrapping_add(purpose.wrapping_mul(KEY_SPACING));
    let (place, lane) = (index / per_block::<T>(), index % per_block::<T>());
    let ([a, b], [c, d]) = (halves(place as u64), halves(from.sequence));
    let block = super::philox([a, b, c, d], halves(key)).map(u64::from);
    if width::<T>() == 64 { block[2 * lane + 1] << 32 | block[2 * lane] } else { block[lane] }
}

#[inline]
fn set_each<T>(items: &mut [T], first: usize, make: impl Fn(usize) -> T) {
    for (place, item) in items.iter_mut().enumerate() {
        *item = make(first.wrapping_add(place));
    }
}

/// The top bits of a word, as many as a `T` holds, as a fraction below 1.
#[inline]
fn fraction<T: Real>(word: u64) -> f64 {
    let digits = if width::<T>() == 64 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
    (word >> (width::<T>() - digits)) as f64 / (1u64 << digits) as f64
}

#[device]
#[unsafe(cpp = "randoms::bits")]
#[unsafe(header = RANDOM)]
#[inline]
pub(super) unsafe fn bits(from: Philox, index: usize) -> u32 {
    word::<u32>(from, Kind::Bits, index, 0) as u32
}

#[device]
#[unsafe(cpp = "randoms::uniforms")]
#[unsafe(header = RANDOM)]
#[inline]
pub(super) unsafe fn uniforms<T: Real, const N: usize>(
    from: Philox,
    first: usize,
    items: &mut [T; N],
) {
    set_each(items, first, |index| {
        T::from_f64(fraction::<T>(word::<T>(from, Kind::Uniforms, index, 0)))
    });
}

/// The transform of Box and Muller gives an even index its sine, and the next its cosine.
#[device]
#[unsafe(cpp = "randoms::normals")]
#[unsafe(header = RANDOM)]
#[inline]
pub(super) unsafe fn normals<T: Real, const N: usize>(
    from: Philox,
    first: usize,
    items: &mut [T; N],
) {
    set_each(items, first, |index| {
        let [even, odd] = [index & !1, index | 1].map(|at| word::<T>(from, Kind::Normals, at, 0));
        // Half a step more keeps the logarithm finite. It is rounded as on a device.
        let (unit, turns) = match width::<T>() {
            64 => (fraction::<T>(even) + 0.5f64.powi(54), fraction::<T>(odd)),
            _ => {
                let step = 0.5f64.powi(32);
                (f64::from(even as f32 + 0.5) * step, f64::from(odd as i32) * step)
            }
        };
        let (radius, angle) = ((-2.0 * unit.ln()).sqrt(), TAU * turns);
        T::from_f64(radius * if index & 1 == 0 { angle.sin() } else { angle.cos() })
    });
}

/// Lemire's method: scale a word to the range, and reject the few that would favour some values.
#[device]
#[unsafe(cpp = "randoms::integers")]
#[unsafe(header = RANDOM)]
#[inline]
pub(super) unsafe fn integers<T: Integer, const N: usize>(
    from: Philox,
    first: usize,
    low: T,
    high: T,
    items: &mut [T; N],
) {
    let own_bits = u64::MAX >> (64 - 8 * size_of::<T>());
    let span = u128::from(to_bits(high).wrapping_sub(to_bits(low)) & own_bits);
    let words = 1u128 << width::<T>();
    let surplus = words % span;
    set_each(items, first, |index| {
        let mut attempt = 0;
        loop {
            let scaled = u128::from(word::<T>(from, Kind::Integers, index, attempt)) * span;
            if scaled % words >= surplus {
                let bits = to_bits(low).wrapping_add((scaled / words) as u64);
                break T::anygpu_unpack(&bits.to_le_bytes());
            }
            attempt += 1;
        }
    });
}

/// The bits of an integer, with zeros above them.
#[inline]
fn to_bits<T: Integer>(value: T) -> u64 {
    let mut bytes = [0; 8];
    T::anygpu_pack(&value, &mut bytes[..size_of::<T>()]);
    u64::from_le_bytes(bytes)
}

//! Random numbers from a counter, for kernels, for the host, and as fills.
//!
//! A [`Philox`] has no state. A number depends only on the seed, the sequence and its index, so any
//! thread of any device can work out any number. The manual's page is `docs/random.md`.
//!
//! ```
//! # use gpu_core::{GpuBackend, Result, Stream};
//! # use gpu_loops::random::Philox;
//! # use gpu_loops::{Loops, Sum, kernel};
//! fn estimate_pi<B: GpuBackend>(stream: &Stream<B>, darts: usize) -> Result<f64> {
//!     let random = Philox::new(2024);
//!     let hits = stream.reduce(0..darts, Sum, kernel!(|dart| {
//!         let [x, y] = random.uniforms::<f64, 2>(2 * dart);
//!         u64::from(x * x + y * y < 1.0)
//!     }))?;
//!     Ok(4.0 * hits as f64 / darts as f64)
//! }
//! ```

mod fill;
mod model;

use std::ops::Range;

use gpu_core::{DeviceCopy, Layout, Real};
use gpu_translate::describe::Header;
pub use gpu_translate::describe::Integer;

use crate::device;

const RANDOM: Header = Header::new("loops/random.h", include_str!("../kernels/random.h"));

/// The block cipher Philox4x32-10 of Salmon, Moraes, Dror and Shaw, as Random123 defines it.
///
/// ```
/// # use gpu_loops::random::philox;
/// assert_eq!(philox([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// ```
#[device]
#[inline]
pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    // SAFETY: it only computes.
    unsafe { model::cipher(counter, key) }
}

/// A generator of random numbers that has no state: each number has an index.
///
/// Each seed has 2^64 sequences, and each of those has 2^64 numbers of every distribution. All are
/// independent, so `uniform(7)` says nothing of `normal(7)`. The same call gives the same number
/// again. Integers and uniform numbers have the same bits on the host and on every device, and
/// normal ones agree to within rounding.
///
/// It stands for `gpu::Philox` of `<anygpu/random.h>` in a C++ kernel.
///
/// ```
/// # use gpu_loops::random::Philox;
/// let (step, particle) = (3, 1000);
/// let random = Philox::new(42).with_sequence(step);
/// assert!((1..7).contains(&random.integer(particle, 1..7)));
/// let kick: [f64; 3] = random.normals(3 * particle);
/// assert_eq!(kick[1], random.normal(3 * particle + 1));
/// ```
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Philox {
    seed: u64,
    sequence: u64,
}

// SAFETY: it is two `u64`.
unsafe impl DeviceCopy for Philox {
    fn layout() -> Layout {
        let mut layout = <[u64; 2]>::layout();
        layout.name = "Philox".to_owned();
        layout
    }
}

#[device]
impl Philox {
    /// Sequence 0 of this seed. Any seed is as good as any other.
    #[inline]
    pub const fn new(seed: u64) -> Self {
        Self { seed, sequence: 0 }
    }

    /// The same seed with another sequence, such as one for each step or for each walker.
    #[inline]
    #[must_use]
    pub const fn with_sequence(self, sequence: usize) -> Self {
        Self { seed: self.seed, sequence: sequence as u64 }
    }

    /// 32 random bits. They are those of cuRAND's Philox state with this seed, subsequence and offset.
    #[inline]
    pub fn bits(self, index: usize) -> u32 {
        // SAFETY: it only computes.
        unsafe { model::bits(self, index) }
    }

    /// A number from 0 up to but not including 1. It is a multiple of 2^-24 or of 2^-53.
    #[inline]
    pub fn uniform<T: Real>(self, index: usize) -> T {
        self.uniforms::<T, 1>(index)[0]
    }

    /// A normal number with a mean of 0 and a deviation of 1. It is always finite.
    #[inline]
    pub fn normal<T: Real>(self, index: usize) -> T {
        self.normals::<T, 1>(index)[0]
    }

    /// An integer of `range`, each of which is exactly as likely.
    ///
    /// # Panics
    /// If the range is empty.
    #[inline]
    #[track_caller]
    pub fn integer<T: Integer>(self, index: usize, range: Range<T>) -> T {
        self.integers::<T, 1>(index, range)[0]
    }

    /// The [`uniform`](Self::uniform) numbers of `N` indices from `first` on.
    ///
    /// One run of the cipher serves four indices, or two for a type of 64 bits. So this is quicker
    /// than `N` calls, and quickest where `first` is a multiple of that count.
    #[inline]
    pub fn uniforms<T: Real, const N: usize>(self, first: usize) -> [T; N] {
        let mut items = [T::from_f64(0.0); N];
        // SAFETY: it writes only the items.
        unsafe { model::uniforms(self, first, &mut items) };
        items
    }

    /// The [`normal`](Self::normal) numbers of `N` indices from `first` on.
    #[inline]
    pub fn normals<T: Real, const N: usize>(self, first: usize) -> [T; N] {
        let mut items = [T::from_f64(0.0); N];
        // SAFETY: it writes only the items.
        unsafe { model::normals(self, first, &mut items) };
        items
    }

    /// The [`integer`](Self::integer)s of `N` indices from `first` on.
    ///
    /// # Panics
    /// If the range is empty.
    #[inline]
    #[track_caller]
    pub fn integers<T: Integer, const N: usize>(self, first: usize, range: Range<T>) -> [T; N] {
        assert!(range.start < range.end, "an empty range has no random integer");
        let mut items = [range.start; N];
        // SAFETY: it writes only the items.
        unsafe { model::integers(self, first, range.start, range.end, &mut items) };
        items
    }
}

//! Fills: one loop, in which each point enciphers a block and stores its items.

use std::ops::Range;

use gpu_core::{GpuBackend, Real, Result, Slice, Stream};
use gpu_translate::describe::probe::never;

use super::model::per_block;
use super::{Integer, Philox, RANDOM};
use crate::launch::Call;
use crate::{Value, atomic, device, kernel};

/// Each fill gives `items[i]` the number of the index `first + i`. So a rank that holds part of an
/// array passes the index at which its part starts, and the whole is the same for any number of
/// ranks. A fill is one launch, does not wait, and is ordered and batched as a loop is.
impl Philox {
    /// Fills a buffer, its view or a grid with [`uniform`](Self::uniform) numbers.
    ///
    /// ```
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::random::Philox;
    /// fn own_part<B: GpuBackend>(stream: &Stream<B>, rank: usize) -> Result<Buffer<f32, B>> {
    ///     let mut part = stream.zeros(1000)?;
    ///     Philox::new(42).fill_uniform(stream, &mut part, 1000 * rank)?;
    ///     Ok(part)
    /// }
    /// ```
    ///
    /// # Errors
    /// Those of a [loop](crate::Loops).
    #[track_caller]
    pub fn fill_uniform<T: Real, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        items: &mut Slice<T, B>,
        first: usize,
    ) -> Result<()> {
        fill(&Call::new("fill_uniform", stream)?, items, first, Uniform(self))
    }

    /// Fills it with `mean + deviation * normal`, of the [`normal`](Self::normal) numbers.
    ///
    /// # Errors
    /// `InvalidArgument` unless the mean and the deviation are finite and the deviation is at least
    /// 0, and those of a [loop](crate::Loops).
    #[track_caller]
    pub fn fill_normal<T: Real, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        items: &mut Slice<T, B>,
        first: usize,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        let call = Call::new("fill_normal", stream)?;
        if !mean.to_f64().is_finite() || !(0.0..f64::INFINITY).contains(&deviation.to_f64()) {
            return Err(call.invalid(format!(
                "no normal distribution has a mean of {mean} and a deviation of {deviation}"
            )));
        }
        fill(&call, items, first, Normal { from: self, mean, deviation })
    }

    /// Fills it with the [`integer`](Self::integer)s of `range`.
    ///
    /// # Errors
    /// `InvalidArgument` if the range is empty, and those of a [loop](crate::Loops).
    #[track_caller]
    pub fn fill_integers<T: Integer, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        items: &mut Slice<T, B>,
        first: usize,
        range: Range<T>,
    ) -> Result<()> {
        let call = Call::new("fill_integers", stream)?;
        if range.is_empty() {
            return Err(call.invalid("an empty range has no random integer".to_owned()));
        }
        fill(&call, items, first, Integers { from: self, low: range.start, high: range.end })
    }
}

#[device]
#[allow(dead_code, reason = "only a device runs it")]
trait Distribution<T>: Value {
    fn draw<const N: usize>(&self, first: usize) -> [T; N];
}

#[device]
#[derive(Clone, Copy)]
struct Uniform(Philox);

#[device]
#[derive(Clone, Copy)]
struct Normal<T> {
    from: Philox,
    mean: T,
    deviation: T,
}

#[device]
#[derive(Clone, Copy)]
struct Integers<T> {
    from: Philox,
    low: T,
    high: T,
}

#[device]
impl<T: Real> Distribution<T> for Uniform {
    fn draw<const N: usize>(&self, first: usize) -> [T; N] {
        self.0.uniforms(first)
    }
}

#[device]
impl<T: Real> Distribution<T> for Normal<T> {
    fn draw<const N: usize>(&self, first: usize) -> [T; N] {
        self.from.normals::<T, N>(first).map(|normal| normal.mul_add(self.deviation, self.mean))
    }
}

#[device]
impl<T: Integer> Distribution<T> for Integers<T> {
    fn draw<const N: usize>(&self, first: usize) -> [T; N] {
        self.from.integers(first, self.low..self.high)
    }
}

/// Writes those of `group` that fall within the items, if it is laid down from `start` on.
///
/// # Safety
/// No other thread reaches those items.
#[device]
#[unsafe(cpp = "randoms::store")]
#[unsafe(header = RANDOM)]
unsafe fn store<T, const N: usize>(_items: *mut T, _len: usize, _start: usize, _group: [T; N]) {
    never()
}

#[track_caller]
fn fill<T: Value, B: GpuBackend>(
    call: &Call<'_, B>,
    items: &mut Slice<T, B>,
    first: usize,
    distribution: impl Distribution<T>,
) -> Result<()> {
    match per_block::<T>() {
        2 => fill_random::<2, _, _, _>(call, items, first, distribution),
        _ => fill_random::<4, _, _, _>(call, items, first, distribution),
    }
}

/// Its name is the kernel's, in profiles.
#[track_caller]
fn fill_random<const N: usize, T: Value, D: Distribution<T>, B: GpuBackend>(
    call: &Call<'_, B>,
    items: &mut Slice<T, B>,
    first: usize,
    distribution: D,
) -> Result<()> {
    let (first_block, skipped) = (first / N, first % N);
    call.for_each::<1, _, _>(
        &(0..(skipped + items.len()).div_ceil(N), atomic(items)),
        &kernel!(|(block, items)| {
            let group = distribution.draw::<N>(first_block.wrapping_add(block).wrapping_mul(N));
            let start = block.wrapping_mul(N).wrapping_sub(skipped);
            // SAFETY: each block has items of its own.
            unsafe { store(items.items[0], items.len, start, group) }
        }),
    )
}

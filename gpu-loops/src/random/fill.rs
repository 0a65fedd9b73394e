//! Fills. Each run of the cipher makes a group of items, and each block takes a tile of groups.

use std::ops::Range;

use gpu_core::{GpuBackend, Real, Result, Slice, Stream};
use gpu_translate::describe::probe::never;

use super::model::per_block;
use super::{Integer, Philox, RANDOM};
use crate::launch::{Arguments, Call, Family, Geometry, Recipe, entry_of};
use crate::{Value, device};

/// The threads of a block on a GPU.
const THREADS: u32 = 256;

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
    pub fn fill_integer<T: Integer, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        items: &mut Slice<T, B>,
        first: usize,
        range: Range<T>,
    ) -> Result<()> {
        let call = Call::new("fill_integer", stream)?;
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

/// Sets the items of this block's tile, which has `groups` groups, to what `draw` gives.
///
/// # Safety
/// The launch alone reaches the `len` items.
#[device]
#[unsafe(cpp = "randoms::fill")]
#[unsafe(header = RANDOM)]
unsafe fn fill_tile<T, const N: usize>(
    _items: *mut T,
    _len: usize,
    _first: usize,
    _groups: u32,
    _draw: impl Fn(usize) -> [T; N],
) {
    never()
}

#[device]
#[allow(dead_code, reason = "only a device runs it")]
unsafe fn entry<const N: usize, T, D: Distribution<T>>(
    items: *mut T,
    len: usize,
    first: usize,
    groups: u32,
    distribution: D,
) {
    // SAFETY: passed on to the caller.
    unsafe { fill_tile(items, len, first, groups, |index| distribution.draw::<N>(index)) }
}

#[track_caller]
fn fill<T: Value, D: Distribution<T>, B: GpuBackend>(
    call: &Call<'_, B>,
    items: &mut Slice<T, B>,
    first: usize,
    distribution: D,
) -> Result<()> {
    let size = per_block::<T>();
    let entry = match size {
        2 => entry_of!(entry::on_device::<2, T, D>, _, _, _, _, _),
        _ => entry_of!(entry::on_device::<4, T, D>, _, _, _, _, _),
    };
    let (name, family) = (|| "fill_random".to_owned(), Family::Team(THREADS));
    let program = call.program(Recipe { entry, name, family })?;

    // A thread takes several groups only if the tiles still fill the device twice over.
    let (groups, tuning) = ((first % size + items.len()).div_ceil(size), call.tuning());
    let rounds = (groups / (2 * tuning.filling_threads)).clamp(1, tuning.rounds as usize);
    let tile = THREADS * rounds as u32;
    let geometry = call.checked(Geometry::of_teams([groups.div_ceil(tile as usize)]))?;

    let mut arguments = Arguments::default();
    arguments.memory(items, 0, true);
    arguments.value(&items.len());
    arguments.value(&first);
    arguments.value(&tile);
    arguments.value(&distribution);
    // SAFETY: the pieces are in the entry's order, and the items are borrowed.
    unsafe { call.launch(program, tuning.variant(program, [groups]), geometry.grid(), &arguments) }
}

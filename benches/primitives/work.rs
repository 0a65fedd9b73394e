//! The same work on the same random data, through anygpu and through CUB.

use std::time::Instant;

use anygpu::algo::{self, Code, Number, Operator};
use anygpu::prelude::*;

use crate::cub::{Cub, Job, Type, Work};
use crate::support::{Figure, Result, interleave};

/// SplitMix64's finaliser, as a source of random bits on the device.
pub const MIX: &str = "__device__ uint64_t mix(uint64_t z) {
    z *= 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}";

pub trait Item: Number {
    const TYPE: Type;
    /// A random item for the index `i`, and the median of those.
    const RANDOM: &str;
    const MEDIAN: Self;
    /// How far two sums may differ, as a share of their size.
    const TOLERANCE: f64 = 0.0;
}

impl Item for u32 {
    const TYPE: Type = Type::U32;
    const RANDOM: &str = "unsigned(mix(i + 1))";
    const MEDIAN: Self = 1 << 31;
}

impl Item for u64 {
    const TYPE: Type = Type::U64;
    const RANDOM: &str = "mix(i + 1)";
    const MEDIAN: Self = 1 << 63;
}

impl Item for f64 {
    const TYPE: Type = Type::F64;
    const RANDOM: &str = "mix(i + 1) / 18446744073709551616.0";
    const MEDIAN: Self = 0.5;
    const TOLERANCE: f64 = 1e-11;
}

/// What one contender writes. A sort works in `items`, and the others write there.
struct Side<T> {
    items: Buffer<T, Cuda>,
    values: Buffer<u32, Cuda>,
    count: Buffer<u64, Cuda>,
    sum: Pinned<T, Cuda>,
}

struct Input<T> {
    stream: Stream<Cuda>,
    items: Buffer<T, Cuda>,
    flags: Buffer<u8, Cuda>,
}

pub struct Arrays<T> {
    input: Input<T>,
    sides: [Side<T>; 2],
}

impl<T: Item> Input<T> {
    /// Gives a sort its input again, and then times `run`, which ends with a wait.
    fn time(
        &self,
        work: Work,
        side: &mut Side<T>,
        run: impl FnOnce(&mut Side<T>) -> Result,
    ) -> Result<f64> {
        if matches!(work, Work::Sort | Work::SortByKey) {
            self.stream.copy(&mut side.items, &self.items)?;
            algo::iota(&self.stream, &mut side.values, 0)?;
        }
        self.stream.synchronize()?;
        let start = Instant::now();
        run(side)?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn run(&self, work: Work, side: &mut Side<T>) -> Result {
        let (stream, x) = (&self.stream, &self.items);
        match work {
            Work::Sum => {
                side.sum.as_mut_slice()?[0] = algo::sum(stream, x)?;
                return Ok(());
            }
            Work::ExclusiveSum => algo::exclusive_sum(stream, &mut side.items, x)?,
            Work::SelectIf => {
                let below = Code::new("x < limit").value("limit", T::MEDIAN);
                // SAFETY: the predicate only computes.
                unsafe {
                    algo::select_if_into(stream, &mut side.count, &mut side.items, x, &below)?
                }
            }
            Work::SelectFlagged => {
                algo::select_into(stream, &mut side.count, &mut side.items, x, &self.flags)?
            }
            Work::Sort => algo::sort(stream, &mut side.items)?,
            Work::SortByKey => algo::sort_by_key(stream, &mut side.items, &mut side.values)?,
        }
        Ok(stream.synchronize()?)
    }
}

/// How many items of `a` differ from those of `b` by more than a share `tolerance`.
pub fn differences<V: Number>(
    stream: &Stream<Cuda>,
    a: &Slice<V, Cuda>,
    b: &Slice<V, Cuda>,
    tolerance: f64,
) -> Result<u64> {
    let differs =
        Code::new("a[i] != b[i] && !(fabs(double(a[i]) - double(b[i])) < tolerance * b[i])")
            .reads("a", a)
            .reads("b", b)
            .value("tolerance", tolerance);
    // SAFETY: the two sides' arrays are of one length.
    Ok(unsafe { algo::map_reduce(stream, a.len(), &differs, &Operator::sum())? })
}

impl<T: Item> Arrays<T> {
    pub fn new(stream: &Stream<Cuda>, len: usize) -> Result<Self> {
        let (mut items, mut flags) = (stream.zeros(len)?, stream.zeros(len)?);
        // SAFETY: the expressions only compute.
        unsafe {
            algo::map(stream, &mut items, len, &Code::new(T::RANDOM).header(MIX))?;
            algo::map(stream, &mut flags, len, &Code::new("mix(~i) & 1").header(MIX))?;
        }
        let side = || -> Result<_> {
            let (items, values) = (stream.zeros(len)?, stream.zeros(len)?);
            Ok(Side { items, values, count: stream.zeros(1)?, sum: stream.pinned(1)? })
        };
        Ok(Self {
            input: Input { stream: stream.clone(), items, flags },
            sides: [side()?, side()?],
        })
    }

    /// Does `work` once, which compiles its kernels.
    pub fn warm(&mut self, work: Work) -> Result {
        self.input.run(work, &mut self.sides[0])
    }

    /// Times anygpu and CUB in turn, and checks that they agree.
    pub fn compare(&mut self, work: Work, cub: &Cub) -> Result<[Figure; 2]> {
        let (input, stream, len) = (&self.input, &self.input.stream, self.input.items.len());
        for side in &mut self.sides {
            stream.fill(&mut side.items, T::MEDIAN)?;
        }
        let [ours, theirs] = &mut self.sides;
        let (spare_items, spare_values) = (stream.zeros::<T>(len)?, stream.zeros::<u32>(len)?);
        let sum = stream.zeros::<T>(1)?;
        let (items, output) = match work {
            Work::Sort | Work::SortByKey => (&theirs.items, &spare_items),
            _ => (&input.items, &theirs.items),
        };
        let limit = T::MEDIAN;
        let job = Job {
            work,
            item: T::TYPE,
            count: len.try_into()?,
            items: items.device_ptr(),
            output: output.device_ptr(),
            values: theirs.values.device_ptr(),
            spare_values: spare_values.device_ptr(),
            flags: input.flags.device_ptr(),
            limit: (&raw const limit).cast(),
            answer: if work == Work::Sum { sum.device_ptr() } else { theirs.count.device_ptr() },
            host_answer: theirs.sum.device_ptr(),
        };
        // SAFETY: with no scratch memory it touches no array.
        let scratch = stream.zeros::<u8>(unsafe { cub.run(&job, DevicePtr::NULL, 0)? })?;
        let run_cub = |_: &mut Side<T>| {
            // SAFETY: the arrays have `len` items, and `time` leaves the device idle.
            unsafe { cub.run(&job, scratch.device_ptr(), scratch.len()) }.map(drop)
        };
        let rounds = ((1 << 29) / len).clamp(11, 301);
        let figures = interleave(
            rounds,
            [&mut || input.time(work, ours, |side| input.run(work, side)), &mut || {
                input.time(work, theirs, run_cub)
            }],
        )?;

        let tolerance = if work == Work::ExclusiveSum { T::TOLERANCE } else { 0.0 };
        let wrong = differences(stream, &ours.items, &theirs.items, tolerance)?
            + differences(stream, &ours.values, &theirs.values, 0.0)?
            + differences(stream, &ours.count, &theirs.count, 0.0)?
            + differences(stream, &ours.sum, &theirs.sum, T::TOLERANCE)?;
        if wrong > 0 {
            return Err(
                format!("{work:?} of {len} items differs from CUB's in {wrong} places").into()
            );
        }
        Ok(figures)
    }
}

//! Histograms and reductions by key beside CUB's, whose speed depends on how the keys are spread.

use anygpu::algo::{self, Code, Number};
use anygpu::prelude::*;

use crate::cub::{Cub, KeyedJob, KeyedWork};
use crate::support::{Figure, Result, interleave, time};
use crate::work::{MIX, differences};

/// A name, and a number from 0 up to 1 for the index `i` of `len`, given the uniform `u`.
type Spread = (&'static str, &'static str);

const UNIFORM: Spread = ("uniform", "u");
/// Half of the items lie in the first 256th of the range, and a sixth in its first millionth.
const SKEWED: Spread = ("skewed", "pow(u, 8.0)");
const SORTED: Spread = ("sorted", "i / len");
const EQUAL: Spread = ("all equal", "0.5");

/// A name, and the chance that a run starts at the index `i`.
type Runs = (&'static str, &'static str);

const SINGLE: Runs = ("runs of 1", "1.0");
const SHORT: Runs = ("runs of about 4", "0.25");
const LONG: Runs = ("runs of about 1,000", "0.001");
const MIXED: Runs = ("runs of 2 among runs of 50,000", "(mix(i / 50000) % 2 ? 0.5 : 0.0)");

#[derive(Clone, Copy)]
pub enum Case {
    Bins(KeyedWork, usize, Spread),
    Runs(KeyedWork, Runs),
}

impl Case {
    pub fn all() -> Vec<Self> {
        use KeyedWork::*;
        let mut cases = Vec::new();
        let shapes = [16, 256, 4096, 1 << 16, 1 << 20].map(|bins| (HistogramU32, bins));
        for (work, bins) in shapes.into_iter().chain([(HistogramU8, 256), (HistogramF32, 256)]) {
            cases.extend([UNIFORM, SKEWED].map(|spread| Self::Bins(work, bins, spread)));
        }
        cases.push(Self::Bins(HistogramU32, 1 << 20, SORTED));
        cases.push(Self::Bins(HistogramU32, 256, EQUAL));
        cases.push(Self::Bins(HistogramF32, 256, EQUAL));
        cases.push(Self::Bins(HistogramF32, 1 << 14, SKEWED));
        for work in [SumByKey32, SumByKey64] {
            cases.extend([SINGLE, SHORT, LONG, MIXED].map(|runs| Self::Runs(work, runs)));
        }
        for work in [RunLengths, Unique] {
            cases.extend([SHORT, LONG].map(|runs| Self::Runs(work, runs)));
        }
        cases
    }

    pub fn name(self) -> String {
        match self {
            Self::Bins(work, bins, (spread, _)) => {
                format!("{}, {bins} bins, {spread}", work.name())
            }
            Self::Runs(work, (runs, _)) => format!("{}, {runs}", work.name()),
        }
    }

    /// Times anygpu and CUB in turn on `len` items, and checks that they agree.
    pub fn compare(self, stream: &Stream<Cuda>, cub: &Cub, len: usize) -> Result<[Figure; 2]> {
        let bench = Bench { stream, cub, len };
        match self {
            Self::Bins(work @ KeyedWork::HistogramU8, bins, spread) => {
                bench.bins::<u8>(work, bins, spread, algo::histogram)
            }
            Self::Bins(work @ KeyedWork::HistogramU32, bins, spread) => {
                bench.bins::<u32>(work, bins, spread, algo::histogram)
            }
            Self::Bins(work, bins, spread) => {
                bench.bins::<f32>(work, bins, spread, |on, out, x| {
                    algo::histogram_even(on, out, x, 0.0..bins as f64)
                })
            }
            Self::Runs(work @ KeyedWork::SumByKey32, runs) => {
                bench.runs::<u32, f32>(work, runs, algo::sum_by_key_into)
            }
            Self::Runs(work @ KeyedWork::SumByKey64, runs) => {
                bench.runs::<u64, f64>(work, runs, algo::sum_by_key_into)
            }
            Self::Runs(work @ KeyedWork::RunLengths, runs) => {
                bench.runs::<u32, u32>(work, runs, |on, found, out, lengths, keys, _| {
                    algo::run_lengths_into(on, found, out, lengths, keys)
                })
            }
            Self::Runs(work, runs) => {
                bench.runs::<u32, u32>(work, runs, |on, found, out, _, keys, _| {
                    algo::unique_into(on, found, out, keys)
                })
            }
        }
    }
}

struct Bench<'a> {
    stream: &'a Stream<Cuda>,
    cub: &'a Cub,
    len: usize,
}

type Array<T> = Slice<T, Cuda>;

impl Bench<'_> {
    /// An array of `expression`, which may use the uniform number `u`.
    fn array<T: Number>(&self, expression: &str, scale: usize) -> Result<Buffer<T, Cuda>> {
        let text =
            format!("[&](double u) {{ return {expression}; }}((mix(i + 1) >> 11) * 0x1p-53)");
        let code = Code::new(&text).header(MIX).value("len", self.len as f64).value("scale", scale);
        let mut array = self.stream.zeros(self.len)?;
        // SAFETY: the expressions only compute.
        unsafe { algo::map(self.stream, &mut array, self.len, &code)? };
        Ok(array)
    }

    fn race(
        &self,
        mut ours: impl FnMut() -> anygpu::Result<()>,
        job: &KeyedJob,
    ) -> Result<[Figure; 2]> {
        // SAFETY: with no scratch memory it touches no array.
        let bytes = unsafe { self.cub.run_keyed(job, DevicePtr::NULL, 0)? };
        let scratch = self.stream.zeros::<u8>(bytes.max(1))?;
        let finish = || Ok(self.stream.synchronize()?);
        finish()?;
        // SAFETY: the arrays are as long as the job says, and each contender leaves the device idle.
        let theirs = || unsafe { self.cub.run_keyed(job, scratch.device_ptr(), bytes) }.map(drop);
        interleave(
            ((1 << 28) / self.len).clamp(5, 51),
            [&mut || time(1, || Ok(ours()?), finish), &mut || time(1, theirs, || Ok(()))],
        )
    }

    fn bins<T: Number>(
        &self,
        work: KeyedWork,
        bins: usize,
        (_, spread): Spread,
        ours: impl Fn(&Stream<Cuda>, &mut Array<u32>, &Array<T>) -> anygpu::Result<()>,
    ) -> Result<[Figure; 2]> {
        let (stream, keys) = (self.stream, self.array::<T>(&format!("scale * ({spread})"), bins)?);
        let (mut counts, theirs) = (stream.zeros(bins)?, stream.zeros(bins)?);
        let job = KeyedJob {
            work,
            count: self.len.try_into()?,
            bins: bins.try_into()?,
            keys: keys.device_ptr(),
            values: DevicePtr::NULL,
            out_keys: DevicePtr::NULL,
            totals: theirs.device_ptr(),
            runs: DevicePtr::NULL,
        };
        let figures = self.race(|| ours(stream, &mut counts, &keys), &job)?;
        agreed(work, differences(stream, &counts, &theirs, 0.0)?, figures)
    }

    fn runs<K: Number, T: Number>(
        &self,
        work: KeyedWork,
        (_, chance): Runs,
        ours: impl Fn(
            &Stream<Cuda>,
            &mut Array<u64>,
            &mut Array<K>,
            &mut Array<T>,
            &Array<K>,
            &Array<T>,
        ) -> anygpu::Result<()>,
    ) -> Result<[Figure; 2]> {
        let (stream, len) = (self.stream, self.len);
        let mut keys = stream.zeros::<K>(len)?;
        algo::inclusive_sum(stream, &mut keys, &*self.array(&format!("u < {chance}"), 0)?)?;
        // Small whole numbers have the same sum in any order.
        let values = self.array::<T>("mix(~i) % 4", 0)?;
        let side =
            || -> Result<_> { Ok((stream.zeros(1)?, stream.zeros(len)?, stream.zeros(len)?)) };
        let ((mut runs, mut out_keys, mut totals), theirs) = (side()?, side()?);
        let job = KeyedJob {
            work,
            count: len.try_into()?,
            bins: 0,
            keys: keys.device_ptr(),
            values: values.device_ptr(),
            runs: theirs.0.device_ptr(),
            out_keys: theirs.1.device_ptr(),
            totals: theirs.2.device_ptr(),
        };
        let run = || ours(stream, &mut runs, &mut out_keys, &mut totals, &keys, &values);
        let figures = self.race(run, &job)?;
        let wrong = differences(stream, &runs, &theirs.0, 0.0)?
            + differences(stream, &out_keys, &theirs.1, 0.0)?
            + differences(stream, &totals, &theirs.2, 0.0)?;
        agreed(work, wrong, figures)
    }
}

fn agreed(work: KeyedWork, wrong: u64, figures: [Figure; 2]) -> Result<[Figure; 2]> {
    match wrong {
        0 => Ok(figures),
        _ => Err(format!("{work:?} differs from CUB's in {wrong} places").into()),
    }
}

//! Transforms on the CPU. RustFFT and RealFFT transform one line, and this takes them along each
//! axis in NumPy's order.
//!
//! The entry is not generic, so those crates are compiled here once for each precision, and never in
//! a user's crate.

use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;
use std::{iter, slice};

use gpu_core::backend::Outcome;
use gpu_core::{Real, host_memory};
use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{FftDirection, FftNum, FftPlanner};

use super::{Kind, Transform};
use crate::cells::{AXES, Frame, dense};
use crate::recent::Recent;
use crate::threads;

const LAST: usize = AXES - 1;

/// Lines that are not contiguous are gathered so many at a time, which uses whole cache lines.
const BUNDLE: usize = 16;

/// A transform takes about as long for each cell as so many multiplications in a product.
const OPERATIONS_FOR_A_CELL: usize = 32;

/// # Safety
/// The frames are in the host's memory, have the transform's shapes and items, and are the same or
/// share no cell. Nothing else writes them or reads the output meanwhile.
pub unsafe fn transform(
    transform: &Transform,
    out: Frame,
    input: Frame,
    threads: usize,
) -> Outcome<()> {
    static SINGLE: Plans<f32> = Plans::new();
    static DOUBLE: Plans<f64> = Plans::new();
    // SAFETY: passed on to the caller.
    unsafe {
        if transform.is_double {
            Job { transform, plans: &DOUBLE, threads }.run(out, input)
        } else {
            Job { transform, plans: &SINGLE, threads }.run(out, input)
        }
    }
}

/// Each is made by a planner of its own, since a planner keeps all that it has ever made.
struct Plans<T> {
    complex: Recent<(usize, FftDirection), Arc<dyn rustfft::Fft<T>>>,
    real_forward: Recent<usize, Arc<dyn RealToComplex<T>>>,
    real_inverse: Recent<usize, Arc<dyn ComplexToReal<T>>>,
}

impl<T> Plans<T> {
    const fn new() -> Self {
        Self { complex: Recent::new(), real_forward: Recent::new(), real_inverse: Recent::new() }
    }
}

fn cached<K: Copy + PartialEq, V: Clone>(plans: &Recent<K, V>, key: K, plan: impl Fn() -> V) -> V {
    plans.get(&key).unwrap_or_else(|| {
        let plan = plan();
        plans.insert(key, plan.clone());
        plan
    })
}

fn zeros<T: bytemuck::Pod>(len: usize) -> Outcome<Vec<T>> {
    host_memory::collect(len, iter::repeat_n(T::zeroed(), len))
}

/// The index of cell `number` of `shape`, in row-major order.
fn index_in(shape: [usize; AXES], mut number: usize) -> [usize; AXES] {
    let mut index = [0; AXES];
    for axis in (0..AXES).rev() {
        (number, index[axis]) = (number / shape[axis], number % shape[axis]);
    }
    index
}

fn cell<T>(frame: &Frame, index: [usize; AXES]) -> *mut T {
    let items: usize = iter::zip(index, frame.strides).map(|(at, stride)| at * stride).sum();
    with_exposed_provenance_mut(frame.first + items * size_of::<T>())
}

/// Transforms a copy of a row of the input into a row of the output, with some scratch memory.
type RowWork<'a, O, I, T> = &'a (dyn Fn(&mut [O], &mut [I], &mut [Complex<T>]) + Sync);

struct Job<'a, T> {
    transform: &'a Transform,
    plans: &'a Plans<T>,
    threads: usize,
}

impl<T: Real + FftNum> Job<'_, T> {
    /// # Safety
    /// As for [`transform`].
    unsafe fn run(&self, out: Frame, input: Frame) -> Outcome<()> {
        const FITS: &str = "the rows have the plan's lengths, and the ends are real";
        let length = self.transform.shape[LAST];
        let scale = <T as Real>::from_f64(self.transform.scale);
        // SAFETY: passed on to the caller. The scratch spectrum is ours, and has the input's shape.
        unsafe {
            match self.transform.kind {
                Kind::Forward | Kind::Inverse => {
                    let plan = self.complex_plan(length);
                    let scratch = plan.get_inplace_scratch_len();
                    self.rows::<Complex<T>, _>(out, input, scratch, &|out, row, scratch| {
                        plan.process_with_scratch(row, scratch);
                        iter::zip(out, row).for_each(|(out, value)| *out = *value * scale);
                    })?;
                    self.other_axes(out, out).map(drop)
                }
                Kind::RealForward => {
                    let make = || RealFftPlanner::new().plan_fft_forward(length);
                    let plan = cached(&self.plans.real_forward, length, make);
                    self.rows(out, input, plan.get_scratch_len(), &|out, row, scratch| {
                        plan.process_with_scratch(row, out, scratch).expect(FITS);
                        out.iter_mut().for_each(|value| *value = *value * scale);
                    })?;
                    self.other_axes(out, out).map(drop)
                }
                Kind::RealInverse => {
                    let make = || RealFftPlanner::new().plan_fft_inverse(length);
                    let plan = cached(&self.plans.real_inverse, length, make);
                    let cells =
                        if self.transform.rank > 1 { input.shape.iter().product() } else { 0 };
                    let mut spectrum = host_memory::with_capacity::<Complex<T>>(cells)?;
                    let room = dense(spectrum.as_mut_ptr().expose_provenance(), input.shape);
                    let input = self.other_axes(room, input)?;
                    self.rows(out, input, plan.get_scratch_len(), &|out, row, scratch| {
                        let row: &mut [Complex<T>] = row;
                        row[0].im = T::zero();
                        if length.is_multiple_of(2) {
                            row[length / 2].im = T::zero();
                        }
                        plan.process_with_scratch(row, out, scratch).expect(FITS);
                        out.iter_mut().for_each(|value| *value *= scale);
                    })
                }
            }
        }
    }

    fn complex_plan(&self, length: usize) -> Arc<dyn rustfft::Fft<T>> {
        let is_inverse = self.transform.kind.is_inverse();
        let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
        let make = || FftPlanner::new().plan_fft(length, direction);
        cached(&self.plans.complex, (length, direction), make)
    }

    fn operations(&self) -> usize {
        self.transform.shape.iter().product::<usize>().saturating_mul(OPERATIONS_FOR_A_CELL)
    }

    /// # Safety
    /// As for [`transform`], with frames of `O` and of `I` that have as many rows.
    unsafe fn rows<O, I: bytemuck::Pod>(
        &self,
        out: Frame,
        input: Frame,
        scratch: usize,
        work: RowWork<'_, O, I, T>,
    ) -> Outcome<()> {
        let mut starts = out.shape;
        starts[LAST] = 1;
        threads::share(self.threads, starts.iter().product(), self.operations(), &|rows| {
            let (mut row, mut scratch) = (zeros(input.shape[LAST])?, zeros(scratch)?);
            for index in rows.map(|number| index_in(starts, number)) {
                // SAFETY: each is a row of its frame, and no other thread has it. The first is no
                // longer borrowed when the second is.
                let out = unsafe {
                    row.copy_from_slice(slice::from_raw_parts(
                        cell(&input, index),
                        input.shape[LAST],
                    ));
                    slice::from_raw_parts_mut(cell(&out, index), out.shape[LAST])
                };
                work(out, &mut row, &mut scratch);
            }
            Ok(())
        })
    }

    /// Transforms `input` along all the chosen axes but the last, and returns where the result is:
    /// in `out`, or still in `input` if there was nothing to do.
    ///
    /// # Safety
    /// As for [`transform`], with complex frames of one shape.
    unsafe fn other_axes(&self, out: Frame, mut input: Frame) -> Outcome<Frame> {
        for axis in (AXES - self.transform.rank..LAST).rev().filter(|&axis| out.shape[axis] > 1) {
            // SAFETY: passed on to the caller.
            unsafe { self.along(axis, out, input)? };
            input = out;
        }
        Ok(input)
    }

    /// # Safety
    /// As for [`other_axes`](Self::other_axes).
    unsafe fn along(&self, axis: usize, out: Frame, input: Frame) -> Outcome<()> {
        let (length, width) = (out.shape[axis], out.shape[LAST]);
        let plan = self.complex_plan(length);
        let mut starts = out.shape;
        (starts[axis], starts[LAST]) = (1, width.div_ceil(BUNDLE));
        threads::share(self.threads, starts.iter().product(), self.operations(), &|bundles| {
            let mut lines = zeros::<Complex<T>>(BUNDLE.min(width) * length)?;
            let mut scratch = zeros(plan.get_inplace_scratch_len())?;
            for mut index in bundles.map(|number| index_in(starts, number)) {
                index[LAST] *= BUNDLE;
                let count = BUNDLE.min(width - index[LAST]);
                let (from, to) =
                    (cell::<Complex<T>>(&input, index), cell::<Complex<T>>(&out, index));
                for place in 0..length {
                    for line in 0..count {
                        // SAFETY: the cell is in this bundle, which no other thread has.
                        lines[line * length + place] =
                            unsafe { from.add(place * input.strides[axis] + line).read() };
                    }
                }
                plan.process_with_scratch(&mut lines[..count * length], &mut scratch);
                for place in 0..length {
                    for line in 0..count {
                        let value = lines[line * length + place];
                        // SAFETY: as above.
                        unsafe { to.add(place * out.strides[axis] + line).write(value) };
                    }
                }
            }
            Ok(())
        })
    }
}

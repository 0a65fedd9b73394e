//! Runs, by which one thread walks several cells along any axis.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

use gpu_core::Result;
use gpu_translate::describe::Value;

use super::strided::{Strided, invalid};
use super::{GridView, GridViewMut, Windows};
use crate::__device::Standard;
use crate::device;
use crate::launch::{Arguments, Space};
use crate::producer::{Cursor, Producer};
use crate::target::prefetch_next_line;

/// Cells in a line, `step` items apart.
#[device]
#[derive(Clone, Copy, Debug)]
struct Line<T> {
    first: *mut T,
    step: usize,
    len: usize,
}

#[device]
impl<T> Line<T> {
    /// The cell at `place`, which may be up to `reach` past either end.
    #[track_caller]
    fn cell(&self, place: isize, reach: usize) -> *mut T {
        if (place as usize).wrapping_add(reach) >= self.len.wrapping_add(reach).wrapping_add(reach)
        {
            Standard::refuse_place(place, self.len, reach);
        }
        // SAFETY: the cell is within the line or its reach, which are in the memory.
        unsafe { self.first.offset(place.wrapping_mul(self.step as isize)) }
    }
}

/// A line of cells to read, with `R` more at each end. Its places are `isize`, and go from `-R` to
/// `len + R - 1`.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Run<'a, T, const R: usize>(Line<T>, PhantomData<&'a T>);

/// A line of cells to write. Its places are `isize`, as those of a [`Run`] are.
#[device]
#[derive(Debug)]
pub struct RunMut<'a, T>(Line<T>, PhantomData<&'a mut T>);

impl<'a, T, const R: usize> Run<'a, T, R> {
    /// A run over the host's memory, for a unit test of a device function. The first and the last
    /// `R` items are its reach.
    ///
    /// # Panics
    /// If there are not that many.
    #[track_caller]
    pub fn new(items: &'a [T]) -> Self {
        let len = items[R..][R..].len();
        Self(Line { first: items.as_ptr().wrapping_add(R).cast_mut(), step: 1, len }, PhantomData)
    }
}

impl<'a, T> RunMut<'a, T> {
    /// A run over the host's memory, for a unit test of a device function.
    pub fn new(items: &'a mut [T]) -> Self {
        Self(Line { len: items.len(), first: items.as_mut_ptr(), step: 1 }, PhantomData)
    }
}

macro_rules! runs {
    ($([$($generics:tt)*] $run:ty, $reach:expr;)*) => {$(
        #[device]
        #[allow(clippy::len_without_is_empty, reason = "a loop never makes an empty run")]
        impl<T: Value, $($generics)*> $run {
            /// The number of its own cells. The last run of a line may be shorter than the others.
            pub fn len(&self) -> usize {
                self.0.len
            }

            /// The places of its own cells, which are `0..len`.
            pub fn places(&self) -> Range<isize> {
                0..self.0.len as isize
            }
        }

        #[device]
        impl<T: Value, $($generics)*> Index<isize> for $run {
            type Output = T;

            #[track_caller]
            fn index(&self, place: isize) -> &T {
                // SAFETY: it is one of the run's cells, which no other thread writes.
                unsafe { &*self.0.cell(place, $reach) }
            }
        }
    )*};
}

runs! {
    [const R: usize] Run<'_, T, R>, R;
    [] RunMut<'_, T>, 0;
}

#[device]
impl<T: Value> IndexMut<isize> for RunMut<'_, T> {
    #[track_caller]
    fn index_mut(&mut self, place: isize) -> &mut T {
        // SAFETY: it is one of the run's cells, which are this thread's alone.
        unsafe { &mut *self.0.cell(place, 0) }
    }
}

/// The producer of the runs of a grid, which are `S`. Along their axis it has a point for each run.
#[derive(Debug)]
pub struct Runs<'a, T, const N: usize, B, S> {
    cells: Strided<'a, T, N, B>,
    axis: usize,
    length: usize,
    item: PhantomData<fn() -> S>,
}

impl<'a, T, const N: usize, B, S> Runs<'a, T, N, B, S> {
    #[inline]
    #[track_caller]
    fn new(cells: Strided<'a, T, N, B>, axis: usize, length: usize) -> Result<Self> {
        let extent = cells.extent("runs", axis)?;
        if length == 0 {
            return Err(invalid("runs", "a run needs at least one cell".to_owned()));
        }
        Ok(Self { cells, axis, length: length.min(extent.max(1)), item: PhantomData })
    }

    /// The number of points along each axis, for a producer that is to be zipped with this one.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        let mut shape = self.cells.shape;
        shape[self.axis] = shape[self.axis].div_ceil(self.length);
        shape
    }
}

impl<'a, T, const N: usize, B> GridView<'a, T, N, B> {
    /// Cuts each line along `axis` into [`Run`]s of `length` cells, one for each thread.
    ///
    /// # Errors
    /// `InvalidArgument` if there is no such axis, or `length` is 0.
    #[inline]
    #[track_caller]
    pub fn runs(self, axis: usize, length: usize) -> Result<Runs<'a, T, N, B, Run<'a, T, 0>>> {
        Runs::new(self.cells, axis, length)
    }
}

impl<'a, T, const N: usize, const R: usize, B> Windows<'a, T, N, R, B> {
    /// As [`GridView::runs`] for the windows' centres, with a reach of `R` along the axis.
    ///
    /// # Errors
    /// As for [`GridView::runs`].
    #[inline]
    #[track_caller]
    pub fn runs(self, axis: usize, length: usize) -> Result<Runs<'a, T, N, B, Run<'a, T, R>>> {
        Runs::new(self.centres, axis, length)
    }
}

impl<'a, T, const N: usize, B> GridViewMut<'a, T, N, B> {
    /// As [`GridView::runs`], and each is a [`RunMut`].
    ///
    /// # Errors
    /// As for [`GridView::runs`].
    #[inline]
    #[track_caller]
    pub fn runs(self, axis: usize, length: usize) -> Result<Runs<'a, T, N, B, RunMut<'a, T>>> {
        Runs::new(self.cells, axis, length)
    }
}

/// Where the runs are. The axis is not a field, since indexing by it would push a thread's index out
/// of its registers.
#[device]
#[derive(Clone, Copy, Debug)]
struct Cuts<const N: usize> {
    /// The items from one point to the next.
    strides: [usize; N],
    /// The cells of a line from one point to the next, which is 0 on the other axes.
    advances: [usize; N],
    step: usize,
    length: usize,
    extent: usize,
}

#[device]
#[derive(Debug)]
pub struct RunCursor<T, const N: usize, S>(*mut T, Cuts<N>, PhantomData<S>);

#[device]
impl<T, const N: usize, S> RunCursor<T, N, S> {
    /// # Safety
    /// `index` is a run's.
    unsafe fn line(&self, index: [usize; N]) -> Line<T> {
        let Cuts { strides, advances, step, length, extent } = self.1;
        let (mut offset, mut left) = (0usize, extent);
        for axis in 0..N {
            offset = offset.wrapping_add(index[axis].wrapping_mul(strides[axis]));
            left = left.wrapping_sub(index[axis].wrapping_mul(advances[axis]));
        }
        // SAFETY: passed on to the caller.
        let line = Line { first: unsafe { self.0.add(offset) }, step, len: left.min(length) };
        // SAFETY: it has no requirements.
        unsafe { prefetch_next_line(line.first, step, line.len) };
        line
    }
}

macro_rules! producers {
    ($([$($generics:tt)*] $name:ident, $run:ty, $write:literal;)*) => {$(
        #[device]
        impl<'a, T: Value, const N: usize, $($generics)*> Cursor<N> for RunCursor<T, N, $run> {
            type Item = $run;

            unsafe fn at(&self, index: [usize; N]) -> $run {
                // SAFETY: the index is a run's, and no two runs have a cell of their own in common.
                $name(unsafe { self.line(index) }, PhantomData)
            }
        }

        impl<'a, T: Value, const N: usize, B, $($generics)*> Producer<N> for Runs<'a, T, N, B, $run> {
            type Item = $run;
            type Cursor = RunCursor<T, N, $run>;

            #[inline]
            fn pack<'s>(&'s self, space: &mut Space<N>, arguments: &mut Arguments<'s>) {
                space.meet(self.shape());
                arguments.address(self.cells.first, self.cells.memory, $write);
                arguments.value(&self.cuts());
            }
        }
    )*};
}

producers! {
    [const R: usize] Run, Run<'a, T, R>, false;
    [] RunMut, RunMut<'a, T>, true;
}

impl<T, const N: usize, B, S> Runs<'_, T, N, B, S> {
    #[inline]
    fn cuts(&self) -> Cuts<N> {
        let Self { cells, axis, length, .. } = *self;
        let (mut strides, mut advances) = (cells.strides, [0; N]);
        strides[axis] *= length;
        advances[axis] = length;
        Cuts { strides, advances, step: cells.strides[axis], length, extent: cells.shape[axis] }
    }
}

//! A box of cells in a buffer, on the host and on a device.

use std::fmt;
use std::ops::{Deref, Range};

use gpu_core::{Error, ErrorKind, GridFrame, Result, Slice};
use gpu_translate::describe::Value;

use crate::device;
use crate::launch::Arguments;

/// Unless it is empty, all its cells lie within `memory`. The last stride is 1.
pub struct Strided<'a, T, const N: usize, B> {
    pub(super) memory: &'a Slice<T, B>,
    pub(super) frame: GridFrame<N>,
}

impl<T, const N: usize, B> Deref for Strided<'_, T, N, B> {
    type Target = GridFrame<N>;

    #[inline]
    fn deref(&self) -> &GridFrame<N> {
        &self.frame
    }
}

#[cold]
#[track_caller]
pub(super) fn invalid(call: &'static str, message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, call, message)
}

/// The strides of a whole grid and the number of its cells, unless those overflow.
pub(super) fn dense<const N: usize>(shape: [usize; N]) -> Option<([usize; N], usize)> {
    const { assert!(N >= 1 && N <= 4, "a grid has one to four axes") };
    let (mut strides, mut cells) = ([1; N], 1usize);
    for axis in (0..N).rev() {
        strides[axis] = cells;
        cells = cells.checked_mul(shape[axis].max(1))?;
    }
    Some((strides, if shape.contains(&0) { 0 } else { cells }))
}

/// The strides of a whole grid of `len` items, or what is wrong.
pub(super) fn strides_for<const N: usize>(
    shape: [usize; N],
    len: usize,
) -> Result<[usize; N], String> {
    match dense(shape) {
        Some((strides, cells)) if cells == len => Ok(strides),
        Some((_, cells)) => {
            Err(format!("the shape {shape:?} has {cells} cells, and the memory has {len} items"))
        }
        None => Err(format!("the shape {shape:?} has too many cells to count")),
    }
}

impl<'a, T, const N: usize, B> Strided<'a, T, N, B> {
    #[inline]
    #[track_caller]
    pub(super) fn new(
        call: &'static str,
        memory: &'a Slice<T, B>,
        shape: [usize; N],
    ) -> Result<Self> {
        match strides_for(shape, memory.len()) {
            Ok(strides) => {
                let first = memory.device_ptr().address();
                Ok(Self { memory, frame: GridFrame { first, shape, strides } })
            }
            Err(reason) => Err(invalid(call, reason)),
        }
    }

    /// The cells in `range` along one axis, which the caller has checked.
    #[inline]
    pub(super) fn narrowed(mut self, axis: usize, range: Range<usize>) -> Self {
        let items = range.start.wrapping_mul(self.strides[axis]);
        self.frame.first = self.first.wrapping_add(items.wrapping_mul(size_of::<T>()));
        self.frame.shape[axis] = range.len();
        self
    }

    #[inline]
    pub(super) fn interior(self, borders: [usize; N]) -> Self {
        (0..N).fold(self, |inner, axis| {
            let (extent, border) = (self.shape[axis], borders[axis]);
            inner.narrowed(axis, border.min(extent)..extent.saturating_sub(border))
        })
    }

    #[inline]
    #[track_caller]
    pub(super) fn extent(&self, call: &'static str, axis: usize) -> Result<usize> {
        match self.shape.get(axis) {
            Some(extent) => Ok(*extent),
            None => Err(invalid(call, format!("there is no axis {axis} in a grid of {N} axes"))),
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn part(self, call: &'static str, axis: usize, range: Range<usize>) -> Result<Self> {
        let extent = self.extent(call, axis)?;
        if range.start <= range.end && range.end <= extent {
            return Ok(self.narrowed(axis, range));
        }
        Err(invalid(
            call,
            format!(
                "the range {range:?} is out of bounds for axis {axis}, which has {extent} cells"
            ),
        ))
    }
}

impl<'a, T, B> Strided<'a, T, 1, B> {
    /// All the items of `memory`.
    #[inline]
    pub(super) fn line(memory: &'a Slice<T, B>) -> Self {
        let first = memory.device_ptr().address();
        Self { memory, frame: GridFrame { first, shape: [memory.len()], strides: [1] } }
    }
}

impl<'a, T: Value, const N: usize, B> Strided<'a, T, N, B> {
    /// Adds the pieces of a [`Cells`].
    #[inline]
    pub(super) fn pack(&self, arguments: &mut Arguments<'a>, write: bool) {
        arguments.address(self.first, self.memory, write);
        arguments.value(&self.strides);
    }
}

impl<T, const N: usize, B> Clone for Strided<'_, T, N, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize, B> Copy for Strided<'_, T, N, B> {}

impl<T, const N: usize, B> fmt::Debug for Strided<'_, T, N, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} from {:#x} in {:?}", self.shape, self.first, self.memory)
    }
}

/// Where a grid's cells are on a device.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Cells<T, const N: usize> {
    pub(super) first: *mut T,
    pub(super) strides: [usize; N],
}

#[device]
impl<T, const N: usize> Cells<T, N> {
    /// The cell at `index`, whose parts may be negative numbers that have wrapped.
    ///
    /// # Safety
    /// That is within the memory.
    pub(super) unsafe fn cell(&self, index: [usize; N]) -> *mut T {
        let mut offset = index[const { N - 1 }];
        for axis in 0..const { N - 1 } {
            offset = offset.wrapping_add(index[axis].wrapping_mul(self.strides[axis]));
        }
        // SAFETY: passed on to the caller.
        unsafe { self.first.offset(offset.cast_signed()) }
    }
}

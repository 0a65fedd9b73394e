//! A grid as a kernel sees it when it captures one.

use std::marker::PhantomData;
use std::ops::Index;

use gpu_translate::describe::Value;

use super::strided::{Cells, Strided, strides_for};
use super::{Grid, GridView, GridViewMut};
use crate::__device::Standard;
use crate::closure::{Capture, InArguments};
use crate::device;
use crate::launch::Arguments;

/// A grid that device code reads at any index, as in `field[[y, x]]`. Each axis is checked.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Field<'a, T, const N: usize> {
    pub(super) cells: Cells<T, N>,
    shape: [usize; N],
    borrow: PhantomData<&'a T>,
}

impl<'a, T, const N: usize> Field<'a, T, N> {
    /// A field over the host's memory, for a unit test of a device function.
    ///
    /// # Panics
    /// If the shape has not as many cells as there are items.
    #[track_caller]
    pub fn new(items: &'a [T], shape: [usize; N]) -> Self {
        let strides = strides_for(shape, items.len()).expect("the items fit the shape");
        Self {
            cells: Cells { first: items.as_ptr().cast_mut(), strides },
            shape,
            borrow: PhantomData,
        }
    }
}

#[device]
impl<'a, T: Value, const N: usize> Field<'a, T, N> {
    /// The number of cells along each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// Whether there is a cell at `index`.
    pub fn contains(&self, index: [usize; N]) -> bool {
        (0..N).fold(true, |is_inside, axis| is_inside & (index[axis] < self.shape[axis]))
    }

    /// The cell at `index`, unless that is outside.
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        // SAFETY: each axis has been checked.
        if self.contains(index) { Some(unsafe { self.get_unchecked(index) }) } else { None }
    }

    /// The cell at `index`, or `outside`. In a hot loop this costs less than a test and an index.
    pub fn get_or(&self, index: [usize; N], outside: T) -> T {
        // SAFETY: each axis has been checked.
        if self.contains(index) { unsafe { *self.get_unchecked(index) } } else { outside }
    }

    /// The cell at `index`, with no check.
    ///
    /// # Safety
    /// Each part of `index` is less than the length of its axis.
    pub unsafe fn get_unchecked(&self, index: [usize; N]) -> &'a T {
        // SAFETY: passed on to the caller.
        unsafe { &*self.cells.cell(index) }
    }
}

#[device]
impl<T: Value, const N: usize> Index<[usize; N]> for Field<'_, T, N> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        for axis in 0..N {
            if index[axis] >= self.shape[axis] {
                Standard::refuse_on_axis(index[axis], self.shape[axis], axis);
            }
        }
        // SAFETY: each axis has been checked.
        unsafe { self.get_unchecked(index) }
    }
}

/// A grid or a view of one, or a reference to either.
pub trait Gridded<T, const N: usize> {
    type Backend;

    fn strided(&self) -> Strided<'_, T, N, Self::Backend>;
}

macro_rules! gridded {
    ($([$($generics:tt)*] $grid:ty, $backend:ty, |$it:ident| $cells:expr;)*) => {$(
        impl<T, const N: usize, $($generics)*> Gridded<T, N> for $grid {
            type Backend = $backend;

            #[inline]
            fn strided(&self) -> Strided<'_, T, N, $backend> {
                let $it = self;
                $cells
            }
        }
    )*};
}

gridded! {
    [B] Grid<T, N, B>, B, |grid| grid.cells();
    [B] GridView<'_, T, N, B>, B, |view| view.cells;
    [B] GridViewMut<'_, T, N, B>, B, |view| view.cells;
    [G: Gridded<T, N>] &G, G::Backend, |grid| G::strided(grid);
    [G: Gridded<T, N>] &mut G, G::Backend, |grid| G::strided(grid);
}

#[derive(Debug)]
pub struct AsField<T, const N: usize>(PhantomData<T>);

#[diagnostic::do_not_recommend]
impl<G: Gridded<T, N>, T: Value, const N: usize> Capture<AsField<T, N>> for G {
    type Seen<'a>
        = Field<'a, T, N>
    where
        Self: 'a;
    type Passed = InArguments;

    #[inline]
    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>) {
        let cells = self.strided();
        cells.pack(arguments, false);
        arguments.value(&cells.shape);
    }
}

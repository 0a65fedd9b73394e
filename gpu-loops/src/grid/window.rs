//! Windows, through which a stencil reads a cell's neighbours.

use std::marker::PhantomData;
use std::ops::Index;

use gpu_translate::describe::Value;

use self::edge::{CLAMP, INSIDE, PAD, WRAP};
use super::strided::{Cells, Strided};
use super::{Field, Grid, GridView};
use crate::__device::Standard;
use crate::device;
use crate::launch::{Arguments, Space};
use crate::producer::{Cursor, Producer};

/// What a window gives past the edge of its grid: the values of `EDGE` in [`Windows`].
///
/// You need them only to spell out that type. Each kernel's compiler sees its rules as constants.
pub mod edge {
    /// There is no edge within reach.
    pub const INSIDE: u8 = 0;
    /// The cell from the opposite side.
    pub const WRAP: u8 = 1;
    /// The nearest cell of the grid.
    pub const CLAMP: u8 = 2;
    /// A value of the caller's.
    pub const PAD: u8 = 3;
}

/// As `INSIDE`, but only the cells of the other colour may be read.
pub(super) const OTHER_COLOUR: u8 = 4;

/// The cells within `R` of a centre along each axis, by their offsets, as in `window[[-1, 0]]`.
///
/// An offset past `R` is a fault. That test costs nothing for offsets that are constants.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Window<'a, T, const N: usize, const R: usize> {
    /// Its first cell is the centre.
    around: Cells<T, N>,
    rule: u8,
    centre: [usize; N],
    shape: [usize; N],
    padding: Option<T>,
    borrow: PhantomData<&'a T>,
}

impl<'a, T: Value, const N: usize, const R: usize> Window<'a, T, N, R> {
    /// A window on the host's memory, for a unit test of a device function.
    ///
    /// # Panics
    /// If the shape has not as many cells as there are items, or the window reaches past an edge.
    #[track_caller]
    pub fn new(items: &'a [T], shape: [usize; N], centre: [usize; N]) -> Self {
        let fits = |axis: usize| centre[axis] >= R && centre[axis].saturating_add(R) < shape[axis];
        assert!(
            (0..N).all(fits),
            "a window of radius {R} at {centre:?} leaves the shape {shape:?}"
        );
        // SAFETY: the whole window is inside.
        unsafe { Self::inside(&Field::new(items, shape).cells, centre, INSIDE) }
    }
}

#[device]
impl<T: Value, const N: usize, const R: usize> Window<'_, T, N, R> {
    /// # Safety
    /// All the cells that `rule` allows are within the memory, and nothing writes them.
    pub(super) unsafe fn inside(cells: &Cells<T, N>, centre: [usize; N], rule: u8) -> Self {
        // SAFETY: passed on to the caller.
        let around = Cells { first: unsafe { cells.cell(centre) }, strides: cells.strides };
        Self { around, rule, centre, shape: [0; N], padding: None, borrow: PhantomData }
    }
}

#[device]
impl<T: Value, const N: usize, const R: usize> Index<[isize; N]> for Window<'_, T, N, R> {
    type Output = T;

    #[track_caller]
    fn index(&self, offset: [isize; N]) -> &T {
        let (mut steps, mut parity, mut is_outside) = ([0; N], 0, false);
        for axis in 0..N {
            if offset[axis].unsigned_abs() > R {
                Standard::refuse_offset(offset[axis], R, axis);
            }
            parity ^= offset[axis];
            let (centre, extent) = (self.centre[axis] as isize, self.shape[axis] as isize);
            let mut to = centre.wrapping_add(offset[axis]);
            // The centre is inside, so an offset can only pass the edge that it points to.
            let is_low = |to: isize| offset[axis] < 0 && to < 0;
            let is_high = |to: isize| offset[axis] > 0 && to >= extent;
            match self.rule {
                WRAP => {
                    // An axis that is shorter than the radius is passed several times.
                    for _ in 0..R {
                        to = to.wrapping_add(if is_low(to) { extent } else { 0 });
                        to = to.wrapping_sub(if is_high(to) { extent } else { 0 });
                    }
                }
                CLAMP if is_low(to) => to = 0,
                CLAMP if is_high(to) => to = extent.wrapping_sub(1),
                PAD => is_outside |= is_low(to) || is_high(to),
                _ => {}
            }
            steps[axis] = to.wrapping_sub(centre) as usize;
        }
        assert!(
            self.rule != OTHER_COLOUR || parity & 1 == 1,
            "the offset leads to the colour that is being written"
        );
        match &self.padding {
            Some(padding) if is_outside => padding,
            // SAFETY: the rule has kept the cell within the memory.
            _ => unsafe { &*self.around.cell(steps) },
        }
    }
}

/// The producer of a [`Window`] at each point. `EDGE` is its rule for the [`edge`]s.
#[derive(Debug)]
pub struct Windows<'a, T, const N: usize, const R: usize, B, const EDGE: u8 = INSIDE> {
    pub(super) centres: Strided<'a, T, N, B>,
    padding: Option<T>,
}

impl<'a, T, const N: usize, B> GridView<'a, T, N, B> {
    /// A [`Window`] of radius `R` around each cell of [`interior(R)`](Self::interior), so that every
    /// neighbour exists.
    #[inline]
    pub fn windows<const R: usize>(self) -> Windows<'a, T, N, R, B> {
        Windows { centres: self.interior(R).cells, padding: None }
    }

    /// A window around every cell, which goes round to the far side at each edge.
    #[inline]
    pub fn wrapping_windows<const R: usize>(self) -> Windows<'a, T, N, R, B, WRAP> {
        Windows { centres: self.cells, padding: None }
    }

    /// A window around every cell, which repeats the last cell past each edge.
    #[inline]
    pub fn clamped_windows<const R: usize>(self) -> Windows<'a, T, N, R, B, CLAMP> {
        Windows { centres: self.cells, padding: None }
    }

    /// A window around every cell, which gives `padding` past each edge.
    #[inline]
    pub fn padded_windows<const R: usize>(self, padding: T) -> Windows<'a, T, N, R, B, PAD> {
        Windows { centres: self.cells, padding: Some(padding) }
    }
}

impl<T, const N: usize, B> Grid<T, N, B> {
    /// As [`GridView::wrapping_windows`].
    #[inline]
    pub fn wrapping_windows<const R: usize>(&self) -> Windows<'_, T, N, R, B, WRAP> {
        self.view().wrapping_windows()
    }

    /// As [`GridView::clamped_windows`].
    #[inline]
    pub fn clamped_windows<const R: usize>(&self) -> Windows<'_, T, N, R, B, CLAMP> {
        self.view().clamped_windows()
    }

    /// As [`GridView::padded_windows`].
    #[inline]
    pub fn padded_windows<const R: usize>(&self, padding: T) -> Windows<'_, T, N, R, B, PAD> {
        self.view().padded_windows(padding)
    }
}

impl<T: Copy, const N: usize, const R: usize, B, const EDGE: u8> Clone
    for Windows<'_, T, N, R, B, EDGE>
{
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy, const N: usize, const R: usize, B, const EDGE: u8> Copy
    for Windows<'_, T, N, R, B, EDGE>
{
}

#[device]
#[derive(Debug)]
pub struct WindowCursor<'a, T, const N: usize, const R: usize, const EDGE: u8> {
    centres: Cells<T, N>,
    shape: [usize; N],
    padding: Option<T>,
    borrow: PhantomData<&'a T>,
}

#[device]
impl<'a, T: Value, const N: usize, const R: usize, const EDGE: u8> Cursor<N>
    for WindowCursor<'a, T, N, R, EDGE>
{
    type Item = Window<'a, T, N, R>;

    unsafe fn at(&self, index: [usize; N]) -> Self::Item {
        // SAFETY: with no rule for the edges the centres are an interior, and a rule keeps inside.
        let inside = unsafe { Window::inside(&self.centres, index, EDGE) };
        let padding = if EDGE == PAD { Some(self.padding.unwrap()) } else { None };
        Window { shape: self.shape, padding, ..inside }
    }
}

impl<'a, T: Value, const N: usize, const R: usize, B, const EDGE: u8> Producer<N>
    for Windows<'a, T, N, R, B, EDGE>
{
    type Item = Window<'a, T, N, R>;
    type Cursor = WindowCursor<'a, T, N, R, EDGE>;

    #[inline]
    fn pack<'s>(&'s self, space: &mut Space<N>, arguments: &mut Arguments<'s>) {
        const { assert!(R <= i32::MAX as usize, "this radius is larger than any grid") };
        space.meet(self.centres.shape);
        self.centres.pack(arguments, false);
        arguments.value(&self.centres.shape);
        arguments.value(&self.padding);
    }
}

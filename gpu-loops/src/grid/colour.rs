//! The two colours of a chequerboard, for sweeps that update a grid in place.

use std::marker::PhantomData;

use gpu_translate::describe::Value;

use super::strided::{Cells, Strided};
use super::window::OTHER_COLOUR;
use super::{Grid, GridViewMut, Window};
use crate::device;
use crate::launch::{Arguments, Space};
use crate::producer::{Cursor, Producer};

/// Half of a grid's cells, no two of which share a face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::exhaustive_enums, reason = "a sum is even or odd")]
pub enum Colour {
    /// The cells whose indices have an even sum.
    Red,
    /// The cells whose indices have an odd sum.
    Black,
}

/// The producer that [`GridViewMut::colour`] makes.
#[derive(Debug)]
pub struct Coloured<'a, T, const N: usize, B> {
    interior: Strided<'a, T, N, B>,
    /// That of the sum of a point's indices within the interior.
    parity: usize,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T, const N: usize, B> GridViewMut<'a, T, N, B> {
    /// The cells of one colour in [`interior(1)`](Self::interior). Each item is the cell as a
    /// `&mut T`, and a [`Window`] on its neighbours of the other colour, whose offsets have an odd sum.
    ///
    /// It zips with producers that have the interior's shape, and the loop passes over their points
    /// of the other colour.
    #[inline]
    pub fn colour(self, colour: Colour) -> Coloured<'a, T, N, B> {
        Coloured {
            interior: self.interior(1).cells,
            parity: (colour as usize + N) % 2,
            borrow: PhantomData,
        }
    }
}

impl<T, const N: usize, B> Grid<T, N, B> {
    /// As [`GridViewMut::colour`].
    #[inline]
    pub fn colour(&mut self, colour: Colour) -> Coloured<'_, T, N, B> {
        self.view_mut().colour(colour)
    }
}

#[device]
#[derive(Debug)]
pub struct ColourCursor<'a, T, const N: usize>(Cells<T, N>, PhantomData<&'a T>);

#[device]
impl<'a, T: Value, const N: usize> Cursor<N> for ColourCursor<'a, T, N> {
    type Item = (&'a mut T, Window<'a, T, N, 1>);

    const IS_COLOURED: bool = true;

    unsafe fn at(&self, index: [usize; N]) -> Self::Item {
        // SAFETY: the index is in the interior. The loop writes one colour, and the window reads
        // only the other.
        unsafe { (&mut *self.0.cell(index), Window::inside(&self.0, index, OTHER_COLOUR)) }
    }
}

impl<'a, T: Value, const N: usize, B> Producer<N> for Coloured<'a, T, N, B> {
    type Item = (&'a mut T, Window<'a, T, N, 1>);
    type Cursor = ColourCursor<'a, T, N>;

    #[inline]
    fn pack<'s>(&'s self, space: &mut Space<N>, arguments: &mut Arguments<'s>) {
        space.meet(self.interior.shape);
        space.meet_parity(self.parity);
        self.interior.pack(arguments, true);
    }
}

//! Arrays on the host, and the same arrays in different places on a device.

use anygpu::math::Complex;
use anygpu::math::MatrixElement;
use anygpu::prelude::*;
use anygpu::{GridView, GridViewMut, Result};
use num_complex::Complex64;

/// An element, as the tests see it.
pub trait Number: MatrixElement {
    /// The error that is allowed, as a share of the largest result.
    const TOLERANCE: f64;

    fn narrowed(value: Complex64) -> Self;
    fn widened(self) -> Complex64;
}

macro_rules! reals {
    ($($real:ty: $tolerance:literal),*) => {$(
        impl Number for $real {
            const TOLERANCE: f64 = $tolerance;

            fn narrowed(value: Complex64) -> Self {
                Self::from_f64(value.re)
            }

            fn widened(self) -> Complex64 {
                self.to_f64().into()
            }
        }
    )*};
}

reals!(f32: 1e-5, f64: 1e-13);

impl<T: Real + Number> Number for Complex<T> {
    const TOLERANCE: f64 = T::TOLERANCE;

    fn narrowed(value: Complex64) -> Self {
        Self::new(T::from_f64(value.re), T::from_f64(value.im))
    }

    fn widened(self) -> Complex64 {
        Complex::new(self.re.to_f64(), self.im.to_f64())
    }
}

/// Cells in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub shape: [usize; 4],
    pub cells: Vec<Complex64>,
}

pub fn indices([a, b, c, d]: [usize; 4]) -> impl Iterator<Item = [usize; 4]> {
    (0..a * b * c * d).map(move |at| [at / (b * c * d), at / (c * d) % b, at / d % c, at % d])
}

impl Array {
    pub fn from_fn(shape: [usize; 4], cell: impl FnMut([usize; 4]) -> Complex64) -> Self {
        Self { shape, cells: indices(shape).map(cell).collect() }
    }

    /// Values that a `T` holds exactly.
    pub fn random<T: Number>(random: &mut fastrand::Rng, shape: [usize; 4]) -> Self {
        let mut part = || 2.0 * random.f64() - 1.0;
        Self::from_fn(shape, |_| T::narrowed(Complex::new(part(), part())).widened())
    }

    /// An axis of one cell takes any index.
    pub fn at(&self, index: [usize; 4]) -> Complex64 {
        let axes = self.shape.iter().zip(index);
        self.cells[axes.fold(0, |place, (extent, at)| place * extent + at % extent)]
    }
}

/// Where a view's cells lie in their buffer.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Whole,
    /// Together, from the second item. Reals are then not aligned as pairs are.
    Shifted,
    /// Inside a larger grid.
    Interior,
}

pub const PLACES: [Place; 3] = [Place::Whole, Place::Shifted, Place::Interior];

/// What a buffer holds outside its view.
const MARGIN: Complex64 = Complex::new(1e6, -1e6);

/// An array on a device, with the last `N` of its axes.
pub struct Held<T, const N: usize, B> {
    buffer: Buffer<T, B>,
    shape: [usize; 4],
    shift: usize,
    border: usize,
}

impl<T: Number, const N: usize, B: GpuBackend> Held<T, N, B> {
    pub fn new(stream: &Stream<B>, array: &Array, place: Place) -> Result<Self> {
        let (shift, border) = match place {
            Place::Whole => (0, 0),
            Place::Shifted => (1, 0),
            Place::Interior => (0, 1),
        };
        let mut held = Self { buffer: stream.zeros(0)?, shape: array.shape, shift, border };
        let mut items = vec![T::narrowed(MARGIN); shift + held.outer().iter().product::<usize>()];
        held.places().zip(&array.cells).for_each(|(at, &cell)| items[at] = T::narrowed(cell));
        held.buffer = stream.upload(&items)?;
        Ok(held)
    }

    fn outer(&self) -> [usize; N] {
        std::array::from_fn(|axis| self.shape[4 - N + axis] + 2 * self.border)
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        indices(self.shape).map(|index| {
            let axes = self.outer().into_iter().zip(&index[4 - N..]);
            self.shift + axes.fold(0, |place, (extent, at)| place * extent + at + self.border)
        })
    }

    pub fn read(&self, call: impl FnOnce(GridView<'_, T, N, B>) -> Result<()>) -> Result<()> {
        call(self.buffer.slice(self.shift..)?.grid(self.outer())?.interior(self.border))
    }

    pub fn write(
        &mut self,
        call: impl FnOnce(GridViewMut<'_, T, N, B>) -> Result<()>,
    ) -> Result<()> {
        let outer = self.outer();
        call(self.buffer.slice_mut(self.shift..)?.grid_mut(outer)?.interior(self.border))
    }

    /// The cells now. It asserts that nothing around them has changed.
    pub fn array(&self, stream: &Stream<B>) -> Result<Array> {
        let (mut items, margin) = (stream.download(&self.buffer)?, T::narrowed(MARGIN));
        let take = |at| std::mem::replace(&mut items[at], margin).widened();
        let cells = self.places().map(take).collect();
        assert!(items.iter().all(|item| item.widened() == margin.widened()), "a margin changed");
        Ok(Array { shape: self.shape, cells })
    }
}

#[track_caller]
pub fn assert_close(found: &Array, expected: &Array, tolerance: f64, what: &str) {
    assert_eq!(found.shape, expected.shape, "{what}");
    let largest = expected.cells.iter().map(|cell| cell.norm()).fold(0.0, f64::max);
    for (at, (found, expected)) in found.cells.iter().zip(&expected.cells).enumerate() {
        let error = (found - expected).norm();
        assert!(error <= tolerance * largest, "{what}: cell {at} is {found}, not {expected}");
    }
}

/// Asserts the kind of an error, its call, some of its words, and that it names the test's own line.
#[track_caller]
pub fn assert_refused(result: Result<()>, call: &str, words: &str) {
    let error = result.expect_err(words);
    assert_eq!((error.kind(), error.call()), (ErrorKind::InvalidArgument, call), "{error}");
    assert!(error.message().contains(words), "{error}");
    assert_eq!(error.location().file(), std::panic::Location::caller().file(), "{error}");
}

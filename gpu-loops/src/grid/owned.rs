//! The grid that owns its memory.

use std::ops::{Deref, DerefMut};

use gpu_core::{Buffer, GpuBackend, GridFrame, Pod, Result, Slice, Stream};

use super::strided::{Strided, dense, invalid, strides_for};
use super::{GridView, GridViewMut, Windows};

/// An array with `N` axes in a device's memory: a buffer with a shape.
///
/// Its cells are stored row by row, so neighbours along the last axis are neighbours in memory. It
/// dereferences to the [`Slice`] of its cells in that order, so it can be copied, filled and
/// downloaded as a buffer can.
///
/// A loop takes `&grid` or `&mut grid`, or any part of its [`view`](Self::view) or
/// [`view_mut`](Self::view_mut). For a stencil, [`windows`](Self::windows) gives the kernel each
/// cell's neighbours.
///
/// ```
/// use anygpu::Grid;
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let mut heights = Grid::<usize, 2, _>::zeros(stream, [3, 4])?;
///
/// // The interior is every cell that is at least one cell away from the edge.
/// stream.for_each(heights.interior_mut(1), kernel!(|height| *height = 7))?;
/// assert_eq!(heights.shape(), [3, 4]);
/// assert_eq!(stream.download(&heights)?, [0, 0, 0, 0, 0, 7, 7, 0, 0, 0, 0, 0]);
/// # Ok::<(), anygpu::Error>(())
/// ```
#[derive(Debug)]
pub struct Grid<T, const N: usize, B> {
    buffer: Buffer<T, B>,
    pub(super) frame: GridFrame<N>,
}

impl<T: Pod, const N: usize, B: GpuBackend> Grid<T, N, B> {
    /// Allocates a grid whose bits are all zero.
    ///
    /// # Errors
    /// `OutOfMemory`; `InvalidArgument` if the size overflows.
    #[track_caller]
    pub fn zeros(stream: &Stream<B>, shape: [usize; N]) -> Result<Self> {
        let Some((_, cells)) = dense(shape) else {
            return Err(invalid(
                "Grid::zeros",
                format!("the shape {shape:?} has too many cells to count"),
            ));
        };
        Self::from_buffer(stream.zeros(cells)?, shape)
    }

    /// Allocates a grid, and copies `cells` to it.
    ///
    /// # Errors
    /// `OutOfMemory`; `InvalidArgument` if the shape has not as many cells.
    #[track_caller]
    pub fn upload(stream: &Stream<B>, shape: [usize; N], cells: &[T]) -> Result<Self> {
        match strides_for(shape, cells.len()) {
            Ok(_) => Self::from_buffer(stream.upload(cells)?, shape),
            Err(reason) => Err(invalid("Grid::upload", reason)),
        }
    }
}

impl<T, const N: usize, B> Grid<T, N, B> {
    /// Gives a buffer a shape.
    ///
    /// # Errors
    /// `InvalidArgument` if the shape has not as many cells as the buffer has items. The buffer is
    /// then dropped; [`grid`](super::AsGrid::grid) makes the same test and only borrows it.
    #[track_caller]
    pub fn from_buffer(buffer: Buffer<T, B>, shape: [usize; N]) -> Result<Self> {
        let frame = Strided::new("Grid::from_buffer", &buffer, shape)?.frame;
        Ok(Self { buffer, frame })
    }

    /// The buffer, without its shape.
    pub fn into_buffer(self) -> Buffer<T, B> {
        self.buffer
    }

    /// Names the grid in memory reports and faults.
    #[must_use]
    pub fn with_label(mut self, label: impl AsRef<str>) -> Self {
        self.buffer.set_label(label);
        self
    }

    /// The number of cells along each axis.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.frame.shape
    }

    #[inline]
    pub(super) fn cells(&self) -> Strided<'_, T, N, B> {
        Strided { memory: &self.buffer, frame: self.frame }
    }

    /// All the cells, to read.
    #[inline]
    pub fn view(&self) -> GridView<'_, T, N, B> {
        GridView::new(self.cells())
    }

    /// All the cells, to write.
    #[inline]
    pub fn view_mut(&mut self) -> GridViewMut<'_, T, N, B> {
        GridViewMut::new(self.cells())
    }

    /// The cells that are at least `border` from every edge, to read.
    #[inline]
    pub fn interior(&self, border: usize) -> GridView<'_, T, N, B> {
        self.view().interior(border)
    }

    /// The cells that are at least `border` from every edge, to write.
    #[inline]
    pub fn interior_mut(&mut self, border: usize) -> GridViewMut<'_, T, N, B> {
        self.view_mut().interior(border)
    }

    /// As [`GridView::windows`].
    #[inline]
    pub fn windows<const R: usize>(&self) -> Windows<'_, T, N, R, B> {
        self.view().windows()
    }
}

impl<T, const N: usize, B> Deref for Grid<T, N, B> {
    type Target = Slice<T, B>;

    #[inline]
    fn deref(&self) -> &Slice<T, B> {
        &self.buffer
    }
}

impl<T, const N: usize, B> DerefMut for Grid<T, N, B> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T, B> {
        &mut self.buffer
    }
}

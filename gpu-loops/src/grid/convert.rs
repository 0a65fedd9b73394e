//! Lets a function take any grid, view or buffer as `impl Into<GridView>`, copies a grid, and
//! brings a view's cells to the host.

use gpu_core::{
    Borrowed, Buffer, GpuBackend, GridFrame, Managed, OuterCall, Pinned, Pitch, Pod, Result, Slice,
    Stream, View, ViewMut,
};

use super::strided::Strided;
use super::{Grid, GridView, GridViewMut};

macro_rules! from_grids {
    ($($from:ty => $view:ident, |$it:ident| $cells:expr;)*) => {$(
        impl<'a, T, const N: usize, B> From<$from> for $view<'a, T, N, B> {
            #[inline]
            fn from($it: $from) -> Self {
                Self::new($cells)
            }
        }
    )*};
}

from_grids! {
    &'a Grid<T, N, B> => GridView, |grid| grid.cells();
    &'a GridView<'_, T, N, B> => GridView, |view| view.cells;
    &'a GridViewMut<'_, T, N, B> => GridView, |view| view.cells;
    &'a mut Grid<T, N, B> => GridViewMut, |grid| grid.cells();
    &'a mut GridViewMut<'_, T, N, B> => GridViewMut, |view| view.cells;
}

macro_rules! from_slices {
    ($($from:ty),*) => {$(
        impl<'a, T, B> From<&'a $from> for GridView<'a, T, 1, B> {
            #[inline]
            fn from(items: &'a $from) -> Self {
                Self::new(Strided::line(items))
            }
        }

        impl<'a, T, B> From<&'a mut $from> for GridViewMut<'a, T, 1, B> {
            #[inline]
            fn from(items: &'a mut $from) -> Self {
                Self::new(Strided::line(items))
            }
        }
    )*};
}

from_slices!(Slice<T, B>, Buffer<T, B>, ViewMut<'_, T, B>, Pinned<T, B>, Managed<T, B>, Borrowed<T, B>);

impl<'a, T, B> From<&'a View<'_, T, B>> for GridView<'a, T, 1, B> {
    #[inline]
    fn from(items: &'a View<'_, T, B>) -> Self {
        Self::new(Strided::line(items))
    }
}

impl<'a, T, const N: usize, B> GridView<'a, T, N, B> {
    /// The memory that holds the cells, and where they are in it, for anygpu's other crates. Those
    /// of a [`GridViewMut`] come from its `view`, and are declared with `Access::new`.
    #[doc(hidden)]
    #[inline]
    pub fn parts(&self) -> (&'a Slice<T, B>, GridFrame<N>) {
        (self.cells.memory, self.cells.frame)
    }
}

impl<T: Pod, const N: usize, B: GpuBackend> Grid<T, N, B> {
    /// A new grid with the same shape and cells, and no label. The copy is queued on the device,
    /// and the call does not wait.
    ///
    /// # Errors
    /// `OutOfMemory`, and those of [`Stream::copy`].
    #[track_caller]
    pub fn try_clone(&self, stream: &Stream<B>) -> Result<Self> {
        let _outer = OuterCall::enter("Grid::try_clone");
        // SAFETY: the copy writes every item, and if it fails the buffer is dropped unread.
        let mut cells = unsafe { stream.uninit(self.len())? };
        stream.copy(&mut cells, self)?;
        Self::from_buffer(cells, self.shape())
    }
}

impl<T: Pod, const N: usize, B: GpuBackend> GridView<'_, T, N, B> {
    /// Waits for the stream, and copies the cells to the host in row-major order. Cells that lie
    /// apart are first packed on the device.
    ///
    /// # Errors
    /// As for [`Stream::download`].
    #[track_caller]
    pub fn download(&self, stream: &Stream<B>) -> Result<Vec<T>> {
        let _outer = OuterCall::enter("download");
        let (memory, GridFrame { first, shape, strides }) = self.parts();
        if shape.contains(&0) {
            return stream.download(&memory.slice(..0)?);
        }
        let start = (first - memory.device_ptr().address()) / size_of::<T>().max(1);
        let count: usize = shape.iter().product();
        let last: usize = (0..N).map(|axis| (shape[axis] - 1) * strides[axis]).sum();
        if last + 1 == count {
            return stream.download(&memory.slice(start..start + count)?);
        }

        // The missing axes come first, with one cell each.
        let (mut extents, mut steps) = ([1; 4], [strides[0] * shape[0]; 4]);
        extents[4 - N..].copy_from_slice(&shape);
        steps[4 - N..].copy_from_slice(&strides);
        let [boxes, planes, rows, columns] = extents;
        let (from, to) =
            (Pitch::planes(steps[2], steps[1] / steps[2]), Pitch::planes(columns, rows));
        let mut packed = stream.zeros(count)?;
        for index in 0..boxes {
            let source = memory.slice(start + index * steps[0]..)?;
            let mut target = packed.slice_mut(index * (count / boxes)..)?;
            stream.copy_pitched(&mut target, to, &source, from, [columns, rows, planes])?;
        }
        stream.download(&packed)
    }
}

//! A view of a grid with its number of axes as a value, so that one body serves every number.

use gpu_core::{Access, GridFrame, Result, Slice};
use gpu_loops::{GridView, GridViewMut};

use crate::call::invalid;

/// The most axes of a grid. A frame with fewer is padded in front with axes of one cell.
pub const AXES: usize = 4;

pub type Frame = GridFrame<AXES>;

/// Unless it is empty, all its cells lie within `memory`, and no two are the same.
#[derive(Debug)]
pub struct Cells<'a, T, B> {
    pub memory: &'a Slice<T, B>,
    pub frame: Frame,
    pub axes: usize,
}

/// The frame of cells that lie together from the address `first`.
pub fn dense(first: usize, shape: [usize; AXES]) -> Frame {
    let strides = std::array::from_fn(|axis| shape[axis + 1..].iter().product());
    Frame { first, shape, strides }
}

impl<'a, T, B> Cells<'a, T, B> {
    pub fn of<const N: usize>(view: GridView<'a, T, N, B>) -> Self {
        let (memory, GridFrame { first, shape, strides }) = view.parts();
        let mut frame = Frame { first, shape: [1; AXES], strides: [1; AXES] };
        frame.shape[AXES - N..].copy_from_slice(&shape);
        frame.strides[AXES - N..].copy_from_slice(&strides);
        Self { memory, frame, axes: N }
    }

    /// Cells that the caller may write, for as long as it has them.
    pub fn of_mut<const N: usize>(view: &'a mut GridViewMut<'_, T, N, B>) -> Self {
        Self::of(view.view())
    }

    /// All of `memory`, which has as many items as `shape` has cells and is the caller's to write.
    pub fn scratch(memory: &'a Slice<T, B>, shape: [usize; AXES]) -> Self {
        Self { memory, frame: dense(memory.device_ptr().address(), shape), axes: AXES }
    }

    /// The shape as the user gave it.
    pub fn shape(&self) -> &[usize] {
        &self.frame.shape[AXES - self.axes..]
    }

    pub fn count(&self) -> usize {
        self.frame.shape.iter().product()
    }

    pub fn is_dense(&self) -> bool {
        let Frame { shape, strides, .. } = self.frame;
        let together = dense(0, shape).strides;
        (0..AXES).all(|axis| shape[axis] == 1 || strides[axis] == together[axis])
    }

    pub fn reading(&self) -> Access<'a> {
        Access::new(self.memory, false)
    }

    pub fn writing(&self) -> Access<'a> {
        Access::new(self.memory, true)
    }

    /// Rust aligns a complex number as one float, and a GPU faults unless it is aligned as two. The
    /// CPU refuses the same views, so that a program that works there works everywhere.
    #[track_caller]
    pub fn require_aligned(&self, role: &str) -> Result<()> {
        if self.count() == 0 || self.frame.first.is_multiple_of(size_of::<T>()) {
            return Ok(());
        }
        Err(invalid(format!(
            "{role} is not aligned to {} bytes: complex numbers that are cast from floats must start \
             at an even float",
            size_of::<T>()
        )))
    }
}

impl<T, B> Clone for Cells<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, B> Copy for Cells<'_, T, B> {}

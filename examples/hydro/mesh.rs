//! The mesh, and the block of it that one rank owns.

use std::ops::Range;

use crate::kernels::{Cell, HALO};

/// A rectangle of equal cells. Each pair is x, then y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mesh {
    pub cells: [usize; 2],
    pub low: [f64; 2],
    pub high: [f64; 2],
}

impl Mesh {
    pub fn cell_size(&self) -> [f64; 2] {
        [0, 1].map(|axis| (self.high[axis] - self.low[axis]) / self.cells[axis] as f64)
    }

    pub fn centre(&self, cell: [usize; 2]) -> [f64; 2] {
        let size = self.cell_size();
        [0, 1].map(|axis| self.low[axis] + (cell[axis] as f64 + 0.5) * size[axis])
    }
}

/// Some columns and rows of the mesh. A field holds them row by row, inside a halo.
#[derive(Clone, Debug)]
pub struct Block(pub [Range<usize>; 2]);

impl Block {
    pub fn size(&self) -> [usize; 2] {
        self.0.each_ref().map(Range::len)
    }

    /// The length of its field.
    pub fn field_len(&self) -> usize {
        self.size().map(|cells| cells + 2 * HALO).iter().product()
    }

    /// Each cell's place in the mesh, and its index in the field.
    pub fn cells(&self) -> impl Iterator<Item = ([usize; 2], usize)> {
        let [columns, rows] = &self.0;
        let pitch = columns.len() + 2 * HALO;
        rows.clone().zip(HALO..).flat_map(move |(y, row)| {
            columns.clone().zip(HALO..).map(move |(x, column)| ([x, y], row * pitch + column))
        })
    }

    /// Copies its `field` to its place among all the cells of `mesh`.
    pub fn paste(&self, field: &[Cell], mesh: &Mesh, whole: &mut [Cell]) {
        for ([x, y], index) in self.cells() {
            whole[y * mesh.cells[0] + x] = field[index];
        }
    }
}

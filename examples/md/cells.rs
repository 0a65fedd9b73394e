//! Cell lists: atoms in the order of their cells, so that each finds its neighbours nearby.

use anygpu::Result;
use anygpu::loops::{Sum, atomic};
use anygpu::prelude::*;
use glam::DVec3;

use crate::fluid::{Atom, CUTOFF};

/// The cutoff spans at most this many cells.
const REACH: usize = 2;

/// A periodic cube, cut into `cells` cells along each edge.
#[device]
#[derive(Clone, Copy)]
pub struct Cube {
    pub edge: f64,
    cells: usize,
}

impl Cube {
    /// It is `None` if the cube is so small that an atom would meet one cell from two sides.
    pub fn new(edge: f64, atoms: usize) -> Option<Self> {
        // A thin gas needs no more cells than it has atoms.
        let most = ((atoms as f64).cbrt() as usize).max(2 * REACH + 1);
        let cells = ((edge / CUTOFF * REACH as f64) as usize).min(most);
        (cells > 2 * REACH).then_some(Self { edge, cells })
    }
}

#[device]
impl Cube {
    /// A point's cell along each axis. Rounding may have left the point on the far wall.
    fn place(self, point: DVec3) -> [usize; 3] {
        let scaled = point * (self.cells as f64 / self.edge);
        scaled.to_array().map(|place| (place as usize).min(self.cells - 1))
    }

    fn number(self, [x, y, z]: [usize; 3]) -> usize {
        (x * self.cells + y) * self.cells + z
    }

    /// The cell that lies `step - REACH` on from `place`, and how far its periodic image is moved.
    fn beside(self, place: usize, step: usize) -> (usize, f64) {
        match place + step {
            sum if sum < REACH => (sum + self.cells - REACH, -self.edge),
            sum if sum >= self.cells + REACH => (sum - self.cells - REACH, self.edge),
            sum => (sum - REACH, 0.0),
        }
    }

    /// Calls `visit` with the way from each other atom within the cutoff to the atom `own`.
    #[allow(clippy::needless_range_loop, reason = "the index also tells an atom from itself")]
    pub fn neighbours(
        self,
        atoms: &[Atom],
        starts: &[u32],
        own: usize,
        mut visit: impl FnMut(DVec3),
    ) {
        let (position, width) = (atoms[own].position, 2 * REACH + 1);
        let [x, y, z] = self.place(position);
        for step in 0..width * width * width {
            let (x, y) =
                (self.beside(x, step / width / width), self.beside(y, step / width % width));
            let z = self.beside(z, step % width);
            let (cell, image) =
                (self.number([x.0, y.0, z.0]), position - DVec3::new(x.1, y.1, z.1));
            for other in starts[cell] as usize..starts[cell + 1] as usize {
                let apart = image - atoms[other].position;
                if other != own && apart.length_squared() < CUTOFF * CUTOFF {
                    visit(apart);
                }
            }
        }
    }
}

/// The atoms in the order of their cells, and where each cell starts among them.
pub fn sort<B: GpuBackend>(
    stream: &Stream<B>,
    cube: Cube,
    atoms: &Buffer<Atom, B>,
) -> Result<(Buffer<Atom, B>, Buffer<u32, B>)> {
    let (count, ends) = (atoms.len(), cube.cells.pow(3) + 1);
    let (mut sizes, mut starts) = (stream.zeros::<u32>(ends)?, stream.zeros::<u32>(ends)?);
    let (mut members, mut sorted) = (stream.zeros::<usize>(count)?, stream.zeros::<Atom>(count)?);
    stream.for_each(
        (atoms, atomic(&mut sizes)),
        kernel!(|(atom, sizes)| sizes.add(cube.number(cube.place(atom.position)), 1)),
    )?;
    stream.exclusive_scan(&mut starts, &sizes, Sum, kernel!(|size| size))?;
    stream.for_each(
        (atoms, 0..count, atomic(&mut sizes), atomic(&mut members)),
        kernel!(|(atom, index, sizes, members)| {
            let cell = cube.number(cube.place(atom.position));
            members.store((starts[cell] + sizes.fetch_sub(cell, 1) - 1) as usize, index);
        }),
    )?;
    // Threads came to a cell in any order. Keeping its atoms in their old one makes runs repeatable.
    stream.for_each(
        (atoms, 0..count, atomic(&mut sorted)),
        kernel!(|(atom, index, sorted)| {
            let cell = cube.number(cube.place(atom.position));
            let (start, end) = (starts[cell] as usize, starts[cell + 1] as usize);
            sorted.store(start + (start..end).filter(|&at| members[at] < index).count(), atom);
        }),
    )?;
    Ok((sorted, starts))
}

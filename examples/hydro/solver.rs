//! The fields on the device, and the loops that advance them.

use anygpu::loops::{Max, Sum, indices};
use anygpu::prelude::*;
use anygpu::{Grid, Result};

use crate::clock::{Clock, Limits};
use crate::deck::Deck;
use crate::gas::Cell;
use crate::mesh::{Block, HALO, Mesh, X, Y, grid_axis};
use crate::stages::LONGEST_RUN;
use crate::sweep::{advance_run, mirror_image};
use crate::team::{Job, Team};

/// Sums over the whole mesh.
#[derive(Clone, Copy, Debug)]
pub struct Totals {
    pub mass: f64,
    pub internal_energy: f64,
    pub kinetic_energy: f64,
}

impl Totals {
    pub fn energy(&self) -> f64 {
        self.internal_energy + self.kinetic_energy
    }
}

pub struct Solver<'job, B: GpuBackend> {
    stream: Stream<B>,
    team: Team<'job, B>,
    mesh: Mesh,
    block: Block,
    limits: Limits,
    run_length: [usize; 2],
    /// This rank's block, inside its halo. A sweep writes `next`, and then the two change places.
    gas: Grid<Cell, 2, B>,
    next: Grid<Cell, 2, B>,
    highest_rate: Buffer<f64, B>,
    clock: Buffer<Clock, B>,
    steps_queued: u64,
}

impl<'job, B: GpuBackend> Solver<'job, B> {
    /// Sets up this rank's block, with the gas that `initial` gives for each cell of the mesh.
    pub fn new(
        job: &'job Job,
        device: &Device<B>,
        deck: &Deck,
        initial: impl Fn([usize; 2]) -> Cell,
    ) -> Result<Self> {
        let stream = device.stream();
        let team = Team::new(job, stream, deck.mesh)?;
        let block = team.block();
        let mut cells = vec![Cell::EMPTY; block.field_len()];
        block.cells().for_each(|(place, index)| cells[index] = initial(place));

        let mut solver = Self {
            gas: Grid::upload(stream, block.field_shape(), &cells)?.with_label("gas"),
            next: Grid::zeros(stream, block.field_shape())?.with_label("gas between sweeps"),
            highest_rate: stream.zeros(1)?.with_label("highest crossing rate"),
            clock: stream.zeros(1)?.with_label("clock"),
            run_length: choose_run_length(device.info(), &block),
            limits: Limits::of(deck),
            mesh: deck.mesh,
            stream: stream.clone(),
            team,
            block,
            steps_queued: 0,
        };
        // The clock starts with dt = 0, so these sweeps move nothing. They find the first real dt,
        // and going both ways compiles every kernel before any step is timed.
        solver.sweep_both::<X, Y>()?;
        solver.sweep_both::<Y, X>()?;
        solver.tick()?;
        Ok(solver)
    }

    /// Takes `steps` steps, or fewer if the end time comes first, and waits only once.
    pub fn advance(&mut self, steps: u64) -> Result<Clock> {
        self.stream.clone().batch(|_| (0..steps).try_for_each(|_| self.step()))?;
        Ok(self.stream.download(&self.clock)?[0])
    }

    fn step(&mut self) -> Result<()> {
        // Alternating the order makes the splitting second order in time.
        if self.steps_queued.is_multiple_of(2) {
            self.sweep_both::<X, Y>()?;
        } else {
            self.sweep_both::<Y, X>()?;
        }
        self.steps_queued += 1;
        self.tick()
    }

    fn sweep_both<const FIRST: usize, const SECOND: usize>(&mut self) -> Result<()> {
        self.sweep::<FIRST>(false)?;
        self.sweep::<SECOND>(true)
    }

    /// Advances the gas along `AXIS`. The last sweep of a step also finds the highest crossing rate,
    /// while it has each new cell in registers.
    fn sweep<const AXIS: usize>(&mut self, is_last: bool) -> Result<()> {
        self.fill_ghosts::<AXIS>()?;
        let (along, length) = (grid_axis(AXIS), self.run_length[AXIS]);
        let runs = (
            self.gas.windows::<HALO>().runs(along, length)?,
            self.next.interior_mut(HALO).runs(along, length)?,
        );
        let (clock, per_length) = (&self.clock, self.mesh.cell_size().map(f64::recip));
        if is_last {
            let advance = kernel!(|(before, after)| {
                let ratio = clock[0].dt * per_length[AXIS];
                advance_run::<AXIS>(before, after, ratio, |cell| {
                    cell.primitive().crossing_rate(per_length)
                })
            });
            self.stream.reduce_into(&mut self.highest_rate, runs, Max, advance)?;
        } else {
            let advance = kernel!(|(before, after)| {
                advance_run::<AXIS>(before, after, clock[0].dt * per_length[AXIS], |_| 0.0);
            });
            self.stream.for_each(runs, advance)?;
        }
        std::mem::swap(&mut self.gas, &mut self.next);
        Ok(())
    }

    /// Fills the halo at each end of `AXIS`, from another rank's block or as a wall's mirror.
    fn fill_ghosts<const AXIS: usize>(&mut self) -> Result<()> {
        self.team.fill_halo(&self.stream, AXIS, &mut self.gas)?;
        let [low_wall, high_wall] = self.block.walls(&self.mesh, AXIS);
        let widths = if AXIS == X { [0, HALO] } else { [HALO, 0] };
        let (ghosts, inside) = self.gas.view_mut().split_ghosts(widths)?;
        self.stream.for_each(
            ghosts,
            kernel!(|(index, ghost)| {
                let is_wall = if index[grid_axis(AXIS)] < 0 { low_wall } else { high_wall };
                if is_wall {
                    *ghost = mirror_image::<AXIS>(inside, index);
                }
            }),
        )
    }

    fn tick(&mut self) -> Result<()> {
        self.team.take_largest(&self.stream, &mut self.highest_rate)?;
        self.stream.for_each(
            (&mut self.clock, &self.highest_rate),
            kernel!(|(clock, highest_rate)| clock.tick(self.limits, highest_rate)),
        )
    }

    pub fn totals(&self) -> Result<Totals> {
        let terms = kernel!(|cell: Cell| {
            let [u, v] = cell.velocity();
            let kinetic = 0.5 * (cell.momentum_x * u + cell.momentum_y * v);
            [cell.density, cell.energy - kinetic, kinetic]
        });
        let sums = self.stream.reduce(self.gas.interior(HALO), [Sum; 3], terms)?;
        let area: f64 = self.mesh.cell_size().iter().product();
        let [mass, internal_energy, kinetic_energy] =
            self.team.add_up(&self.stream, sums)?.map(|sum| sum * area);
        Ok(Totals { mass, internal_energy, kinetic_energy })
    }

    /// A hash of every bit of the gas, which does not depend on how the mesh is cut.
    pub fn checksum(&self) -> Result<u64> {
        let (cells, [left, bottom]) = (self.gas.interior(HALO), self.block.corner());
        let sum = self.stream.reduce(
            (cells, indices(cells.shape())),
            Sum,
            kernel!(|(cell, [row, column])| hash(cell, [left + column, bottom + row])),
        )?;
        Ok(self.team.add_up(&self.stream, [sum])?[0])
    }

    /// On the leading rank, every cell of the mesh, row by row.
    pub fn gather(&self) -> Result<Option<Vec<Cell>>> {
        self.team.gather(&self.stream, &self.gas)
    }

    /// How many cells along each axis one thread updates.
    pub fn run_length(&self) -> [usize; 2] {
        self.run_length
    }
}

/// About how much of the device's memory one of `ranks` needs, in bytes.
pub fn memory_needed(device: &DeviceInfo, deck: &Deck, ranks: usize) -> f64 {
    let cells: f64 = deck.mesh.cells.map(|cells| (cells + 2 * HALO) as f64).iter().product();
    // There are two fields. On the CPU, the two copies for the output come from the same memory.
    let fields = if device.is_cpu { 4.0 } else { 2.0 };
    fields * size_of::<Cell>() as f64 * cells / ranks as f64
}

/// Long runs repeat less work at their ends, but a GPU also needs enough of them to fill it.
fn choose_run_length(device: &DeviceInfo, block: &Block) -> [usize; 2] {
    const THREADS_PER_MULTIPROCESSOR: usize = 512;
    // Along x, neighbouring threads are a run apart, so long runs spoil coalescing.
    const LONGEST_ON_GPU: [usize; 2] = [3, 32];
    if device.is_cpu {
        return [LONGEST_RUN; 2];
    }
    let threads = device.multiprocessors as usize * THREADS_PER_MULTIPROCESSOR;
    let filling = block.size().iter().product::<usize>() / threads;
    LONGEST_ON_GPU.map(|longest| filling.clamp(1, longest))
}

/// Mixes a cell's bits with its place. The hash has 32 bits, so that a sum of many does not overflow.
#[device]
fn hash(cell: Cell, [x, y]: [usize; 2]) -> u64 {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let words = cell.quantities().map(|quantity| quantity.to_bits());
    words.into_iter().fold(mix(x as u64, y as u64), mix) >> 32
}

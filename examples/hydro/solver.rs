//! The fields on the device, and the launches that advance them.

use anygpu::prelude::*;
use anygpu::{Result, algo};

use crate::deck::Deck;
use crate::kernels::{Axis, BLOCK_THREADS, Cell, Clock, HALO, Parameters, euler};
use crate::mesh::Block;
use crate::team::{Job, Team};

const COURANT_NUMBER: f64 = 0.8;
/// It is even, as the order of the sweeps alternates.
pub const STEPS_IN_GRAPH: u64 = 10;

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
    kernels: euler::Kernels<B>,
    team: Team<'job, B>,
    block: Block,
    run_length: [usize; 2],
    /// The gas, and the gas between the two sweeps of a step.
    fields: [Buffer<Cell, B>; 2],
    /// Each run's highest crossing rate, and the highest of those.
    rates: Buffer<f64, B>,
    highest_rate: Buffer<f64, B>,
    clock: Buffer<Clock, B>,
    steps_queued: u64,
    /// None with several ranks: MPI calls cannot be captured.
    graph: Option<Graph<B>>,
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
        let run_length = choose_run_length(device.info(), &block);

        // Rounding each operation alone gives the same bits on every device, however the mesh is cut.
        let kernels = euler::load_with(device, CompileOptions::new().fused_multiply_add(false))?;
        stream.write_symbol(&kernels.parameters()?, &parameters(deck, &block, run_length))?;

        let field = |label| stream.zeros(block.field_len()).map(|field| field.with_label(label));
        let mut fields = [field("gas")?, field("gas between sweeps")?];
        let mut cells = vec![Cell::default(); block.field_len()];
        block.cells().for_each(|(place, index)| cells[index] = initial(place));
        stream.write(&mut fields[0], &cells)?;

        let most_runs = runs(&block, run_length, Axis::X).max(runs(&block, run_length, Axis::Y));
        let mut solver = Self {
            rates: stream.zeros(most_runs)?.with_label("crossing rates"),
            highest_rate: stream.zeros(1)?.with_label("highest crossing rate"),
            clock: stream.zeros(1)?.with_label("clock"),
            stream: stream.clone(),
            kernels,
            team,
            block,
            run_length,
            fields,
            steps_queued: 0,
            graph: None,
        };
        // The clock starts with dt = 0, so this step moves nothing. It finds the first real dt.
        solver.queue_step(stream, 0)?;
        if job.size() == 1 {
            let steps = |stream: &Stream<B>| {
                (0..STEPS_IN_GRAPH).try_for_each(|step| solver.queue_step(stream, step))
            };
            solver.graph = Some(stream.capture(steps)?);
        }
        Ok(solver)
    }

    /// Takes `steps` steps, or fewer if the end time comes first, and waits only once.
    pub fn advance(&mut self, steps: u64) -> Result<Clock> {
        let (stream, end) = (self.stream.clone(), self.steps_queued + steps);
        while self.steps_queued < end {
            let step = self.steps_queued;
            match &self.graph {
                Some(graph) if step.is_multiple_of(2) && end - step >= STEPS_IN_GRAPH => {
                    // SAFETY: it holds the launches of `queue_step`, whose memory is all the device's.
                    unsafe { graph.replay(&stream)? };
                    self.steps_queued += STEPS_IN_GRAPH;
                }
                _ => {
                    self.queue_step(&stream, step)?;
                    self.steps_queued += 1;
                }
            }
        }
        Ok(stream.download(&self.clock)?[0])
    }

    fn queue_step(&mut self, stream: &Stream<B>, step: u64) -> Result<()> {
        // Alternating the order makes the splitting second order in time.
        let axes = if step.is_multiple_of(2) { [Axis::X, Axis::Y] } else { [Axis::Y, Axis::X] };
        let Self { kernels, team, block, rates, highest_rate, clock, .. } = self;
        let [before, after] = &mut self.fields;
        for axis in axes {
            let lines = threads(block.size()[1 - axis as usize]);
            let sweep = threads(runs(block, self.run_length, axis));
            team.fill_halo(stream, axis, before)?;
            // SAFETY: both fields hold the block that the parameters describe, and `rates` has an
            // item for each run. Each thread writes its own line's halo, or its own run.
            unsafe {
                kernels.reflect(stream, lines, axis, &mut *before)?;
                let is_last = axis == axes[1];
                kernels.sweep(
                    stream,
                    sweep,
                    axis,
                    &*before,
                    &mut *after,
                    &*clock,
                    &mut *rates,
                    is_last,
                )?;
            }
            std::mem::swap(before, after);
        }
        let measured = rates.slice(..runs(block, self.run_length, axes[1]))?;
        algo::max_into(stream, highest_rate, &measured)?;
        team.take_largest(stream, highest_rate)?;
        // SAFETY: one thread touches one item of each.
        unsafe { kernels.tick(stream, Launch::new(1, 1), clock, &*highest_rate) }
    }

    pub fn totals(&self) -> Result<Totals> {
        let (stream, runs) = (&self.stream, runs(&self.block, self.run_length, Axis::Y));
        let (mut sums, mut totals) = (stream.zeros::<f64>(3 * runs)?, stream.zeros::<f64>(3)?);
        // SAFETY: each run's thread writes one item in each third of `sums`.
        unsafe { self.kernels.tally(stream, threads(runs), &self.fields[0], &mut sums, runs)? };
        for part in 0..3 {
            let terms = sums.slice(part * runs..(part + 1) * runs)?;
            algo::sum_into(stream, &mut *totals.slice_mut(part..=part)?, &terms)?;
        }
        self.team.add_up(stream, &mut totals)?;
        let totals = stream.download(&totals)?;
        Ok(Totals { mass: totals[0], internal_energy: totals[1], kinetic_energy: totals[2] })
    }

    /// A hash of every bit of the gas, which does not depend on how the mesh is cut.
    pub fn checksum(&self) -> Result<u64> {
        let field = self.stream.download(&self.fields[0])?;
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let hashes = self.block.cells().map(|([x, y], index)| {
            field[index]
                .quantities()
                .map(f64::to_bits)
                .into_iter()
                .fold(mix(x as u64, y as u64), mix)
        });
        // Only the high halves are added, so the sum over ranks does not overflow.
        let mut sum =
            self.stream.upload(&[hashes.map(|hash| hash >> 32).fold(0, u64::wrapping_add)])?;
        self.team.add_up(&self.stream, &mut sum)?;
        Ok(self.stream.download(&sum)?[0])
    }

    /// On the leading rank, every cell of the mesh, row by row.
    pub fn gather(&self) -> Result<Option<Vec<Cell>>> {
        self.team.gather(&self.stream, &self.fields[0])
    }

    /// How many cells along each axis one thread updates.
    pub fn run_length(&self) -> [usize; 2] {
        self.run_length
    }
}

/// About how much of the device's memory one of `ranks` needs, in bytes.
pub fn memory_needed(device: &DeviceInfo, deck: &Deck, ranks: usize) -> f64 {
    let cells: f64 = deck.mesh.cells.map(|cells| (cells + 2 * HALO) as f64).iter().product();
    // Two fields and the sums. On the CPU, the two copies for the output come from the same memory.
    let fields = if device.is_cpu { 4.25 } else { 2.25 };
    fields * size_of::<Cell>() as f64 * cells / ranks as f64
}

/// Long runs repeat less work at their ends, but a GPU also needs enough of them to fill it.
fn choose_run_length(device: &DeviceInfo, block: &Block) -> [usize; 2] {
    const THREADS_PER_MULTIPROCESSOR: usize = 512;
    // Along x, neighbouring threads are a run apart, so long runs spoil coalescing.
    const LONGEST_ON_GPU: [usize; 2] = [3, 32];
    const ON_CPU: [usize; 2] = [64, 32];
    if device.is_cpu {
        return ON_CPU;
    }
    let threads = device.multiprocessors as usize * THREADS_PER_MULTIPROCESSOR;
    let filling = block.size().iter().product::<usize>() / threads;
    LONGEST_ON_GPU.map(|longest| filling.clamp(1, longest))
}

fn runs(block: &Block, run_length: [usize; 2], axis: Axis) -> usize {
    let (along, size) = (axis as usize, block.size());
    size[along].div_ceil(run_length[along]) * size[1 - along]
}

fn threads(count: usize) -> Launch<'static> {
    let blocks = count.div_ceil(BLOCK_THREADS as usize);
    Launch::new(u32::try_from(blocks).unwrap_or(u32::MAX), BLOCK_THREADS)
}

fn parameters(deck: &Deck, block: &Block, run_length: [usize; 2]) -> Parameters {
    Parameters {
        cell_size: deck.mesh.cell_size(),
        courant_number: COURANT_NUMBER,
        initial_timestep: deck.initial_timestep,
        max_timestep: deck.max_timestep,
        timestep_rise: deck.timestep_rise,
        end_time: deck.end_time,
        cells: block.size().map(|cells| cells as i32),
        run_length: run_length.map(|cells| cells as i32),
        low_wall: [0, 1].map(|axis| block.0[axis].start == 0),
        high_wall: [0, 1].map(|axis| block.0[axis].end == deck.mesh.cells[axis]),
    }
}

//! What strict mode keeps of a launch: while it runs, and for as long as cells name its threads.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use gpu_core::backend::{LaunchRequest, StreamHandle};

use super::Shadow;
use super::order::{self, Place};
use crate::memory::registry;
use crate::module::{Kernel, Module};
use crate::run::abi::{Finding, Range, Signals};
use crate::run::{BlockRunner, QueuedLaunch};

/// Half the numbers that a cell has for threads. A launch with more is not checked for races.
pub(super) const MOST_THREADS: u32 = 1 << 29;
/// A block of one thread may be a Rust kernel's tile, whose points take these numbers in turn.
const POINTS_PER_TILE: u64 = 1024;
/// With more such blocks, the numbers would run out too often.
const MOST_TILES: u64 = 1 << 16;
/// How far before a kernel's own code a cell can place an access, for functions that it calls.
const SITES_BEFORE_KERNEL: usize = 64 << 10;

pub(crate) struct LaunchRecord {
    pub(super) place: Place,
    pub(super) name: (StreamHandle, u64),
    pub(super) module: Weak<Module>,
    pub(super) kernel: usize,
    /// Where the sites in its cells count from, as an offset in the library that may wrap.
    pub(crate) site_origin: usize,
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
    /// The numbers that each block takes for its threads, and that the launch does, or else 0.
    pub(crate) threads_per_block: u32,
    pub(crate) threads: u32,
    /// After a fence, a flag may have ordered it before a launch on another stream.
    pub(crate) has_fenced: AtomicBool,
}

pub(crate) struct WatchedLaunch {
    pub(crate) record: Arc<LaunchRecord>,
    /// One for each block. They are made when the launch starts, as many launches may be queued.
    signals: OnceLock<Vec<Signals>>,
}

impl WatchedLaunch {
    pub(crate) fn new(request: &LaunchRequest<'_>, stream: StreamHandle, kernel: &Kernel) -> Self {
        let count = |axes: [u32; 3]| axes.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let (blocks, block_threads) = (count(request.grid), count(request.block));
        let is_tiled = block_threads == 1 && blocks <= MOST_TILES;
        let per_block = if is_tiled { POINTS_PER_TILE } else { block_threads };
        let threads = blocks.saturating_mul(per_block);
        let record = LaunchRecord {
            place: order::place_launch(stream),
            name: (stream, request.tag),
            module: kernel.module.clone(),
            kernel: kernel.number,
            site_origin: kernel.image.address.wrapping_sub(SITES_BEFORE_KERNEL),
            grid: request.grid,
            block: request.block,
            threads_per_block: per_block as u32,
            threads: if threads < MOST_THREADS.into() { threads as u32 } else { 0 },
            has_fenced: AtomicBool::new(false),
        };
        Self { record: Arc::new(record), signals: OnceLock::new() }
    }

    /// It is empty if the launch is not checked for races.
    pub(crate) fn signals(&self) -> &[Signals] {
        let blocks = (self.record.threads / self.record.threads_per_block) as usize;
        self.signals.get_or_init(|| (0..blocks).map(|_| Signals::default()).collect())
    }
}

/// Tells the other blocks which of this block's accesses come before the grid's barrier. They read
/// that until the next barrier, which this block may reach first, so the barriers take turns.
pub(crate) fn note_grid_barrier(runner: &mut BlockRunner<'_>) {
    let (worker, Some(watched)) = (&mut runner.worker, &runner.launch.watched) else { return };
    if let Some(signals) = watched.signals().get(worker.first_block as usize) {
        let phases = &signals.at_grid_barrier[worker.grid_barriers as usize % 2];
        phases.store(worker.barrier_phases as u16, Ordering::Relaxed);
    }
    worker.grid_barriers += 1;
}

/// What strict mode keeps of a module.
#[derive(Default)]
pub(crate) struct WatchedModule {
    variables: OnceLock<Arc<Shadow>>,
    /// The warnings that its kernels have raised, with their two addresses in the code.
    pub(super) told: Mutex<HashSet<(Finding, usize, usize)>>,
    /// Whether its code computes with floats between two addresses.
    pub(crate) computes: Mutex<HashMap<(usize, usize), bool>>,
}

/// The records of a buffer, or of the variables of the launch's module.
pub(super) fn shadow_at(launch: &QueuedLaunch, address: usize) -> Option<Arc<Shadow>> {
    match registry::find(address) {
        Some(region) => region.shadow,
        None => Some(shadow_of_variables(launch)),
    }
}

pub(super) fn shadow_of_variables(launch: &QueuedLaunch) -> Arc<Shadow> {
    let make = || {
        let sections = launch.module.image.sections.iter().filter(|(_, writable)| *writable);
        let start = sections.clone().map(|(range, _)| range.start).min().unwrap_or(0);
        let end = sections.map(|(range, _)| range.end).max().unwrap_or(0);
        Shadow::new(launch.base + start, end - start, false)
    };
    Arc::clone(launch.module.watched.variables.get_or_init(make))
}

/// Whether the launch that has this `thread` at `address` may have come before the running one,
/// and the threads that have the same answer.
pub(crate) fn is_before(launch: &QueuedLaunch, address: usize, thread: u32) -> (bool, Range) {
    let visit = shadow_at(launch, address).and_then(|shadow| shadow.visit_of(thread));
    match visit.zip(launch.watched.as_ref()) {
        Some((visit, own)) => {
            let has_fenced = visit.launch.has_fenced.load(Ordering::Relaxed);
            (has_fenced || own.record.place.follows(&visit.launch.place), visit.threads())
        }
        None => (true, Range { start: 0, size: thread as usize + 1 }),
    }
}

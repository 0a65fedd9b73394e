//! What a queue holds during a batch, and the driver's graphs that it keeps for work that repeats.

use std::sync::Arc;

use super::{GraphSteps, Runs, Sequence};
use crate::Error;
use crate::backend::{GraphHandle, GraphLoop};

#[derive(Default)]
pub(crate) struct Batch {
    /// The thread that opened it. No other thread's work is held.
    pub owner: usize,
    /// The commands that the back end does not have yet, and their positions.
    pub held: Sequence,
    pub positions: Vec<u64>,
    pub runs: Runs,
    /// The back end's refusal of a held command. Later work may depend on that command, so all of it
    /// fails until the batch ends.
    pub refusal: Option<Error>,
}

/// A driver's graph, and the commands that it would run if it were launched now.
pub(crate) struct KeptGraph {
    pub hash: u64,
    /// None until it is built.
    pub handle: Option<GraphHandle>,
    pub sequence: Sequence,
    pub repetition: Option<GraphLoop>,
    pub steps: Arc<GraphSteps>,
    /// `Context::frees` when it was built. A driver's copies and fills may remember allocations.
    pub frees: u64,
    /// The position of its last launch, and `KeptGraphs::clock` at the time.
    pub position: u64,
    pub used_at: u64,
    /// Whether it only waits to be destroyed.
    pub is_stale: bool,
}

#[derive(Default)]
pub(crate) struct KeptGraphs {
    pub graphs: Vec<KeptGraph>,
    /// Counts the searches for a graph.
    pub clock: u64,
}

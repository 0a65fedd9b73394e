//! The driver's graphs that a queue keeps for its batches and device loops.
//!
//! Such a graph owns nothing. Every address in it is set anew before each launch, and it is
//! destroyed ahead of any module that it names. A thread takes it out of the list to use it.

use std::sync::Arc;

use super::nodes::unless_unsupported;
use super::{Tags, Ticket};
use crate::Result;
use crate::backend::{GraphHandle, GraphLoop};
use crate::context::DeviceCall;
use crate::state::{GraphSteps, KeptGraph, Queue, Sequence};

const MOST_GRAPHS: usize = 128;
/// A graph gives way to another only after so many runs without it. A loop with more runs than fit
/// thus keeps some graphs, rather than build each over and over.
const LONGEST_IDLE: u64 = 2048;

impl Queue {
    /// Takes out the graph for `sequence`, whose keys have this hash.
    pub fn take_graph(
        &self,
        call: DeviceCall<'_>,
        hash: u64,
        sequence: &Sequence,
        repetition: Option<&GraphLoop>,
    ) -> Option<KeptGraph> {
        let kept = &mut *self.graphs.lock();
        kept.clock += 1;
        let index = kept.graphs.iter().position(|graph| {
            (graph.hash, graph.is_stale) == (hash, false)
                && graph.repetition.map(|it| it.decided_by) == repetition.map(|it| it.decided_by)
                && graph.sequence.has_the_form_of(sequence)
        })?;
        let graph = &mut kept.graphs[index];
        if sequence.has_transfers() && graph.frees != call.context.frees() {
            graph.is_stale = true;
            return None;
        }
        if !graph.steps.has_the_shapes_of(sequence.each_step()) {
            graph.steps = Arc::new(graph.steps.revised(sequence.steps().ok()?));
        }
        Some(kept.graphs.swap_remove(index))
    }

    /// Destroys the graphs that are no longer wanted, and returns whether there is room for another.
    pub fn make_room_for_graph(&self, call: DeviceCall<'_>) -> bool {
        let kept = &mut *self.graphs.lock();
        let (is_full, clock) = (kept.graphs.len() >= MOST_GRAPHS, kept.clock);
        call.destroy_kept(&mut kept.graphs, |graph| {
            let is_idle = is_full && clock - graph.used_at > LONGEST_IDLE;
            (graph.is_stale || is_idle) && graph.position <= self.completed()
        });
        kept.graphs.len() < MOST_GRAPHS
    }

    /// Puts a graph in the list. If that is full, it stays only until its launch is finished.
    pub fn keep_graph(&self, graph: KeptGraph) {
        if graph.handle.is_some() {
            let kept = &mut *self.graphs.lock();
            let is_stale = graph.is_stale || kept.graphs.len() >= MOST_GRAPHS;
            kept.graphs.push(KeptGraph { used_at: kept.clock, is_stale, ..graph });
        }
    }

    /// Destroys every graph. The queue's work is finished.
    pub(super) fn destroy_graphs(&self, call: DeviceCall<'_>) {
        call.destroy_kept(&mut self.graphs.lock().graphs, |_| true);
    }
}

impl KeptGraph {
    /// One for `sequence` that is not built yet.
    pub fn new(
        call: DeviceCall<'_>,
        hash: u64,
        sequence: &Sequence,
        is_loop: bool,
    ) -> Result<Self> {
        let mut steps = GraphSteps::new(sequence.steps().map_err(|status| call.error(status))?);
        steps.is_loop = is_loop;
        Ok(Self {
            hash,
            handle: None,
            sequence: Sequence::default(),
            repetition: None,
            steps: Arc::new(steps),
            frees: call.context.frees(),
            position: 0,
            used_at: 0,
            is_stale: false,
        })
    }

    /// Builds or updates the graph so that it runs `sequence`, and queues it. If that cannot be done,
    /// it queues nothing and returns false, unless the device is dead.
    ///
    /// # Safety
    /// The graph is for `sequence`, and for the queue of `ticket`. Queueing each command would be
    /// sound, as often as `repetition` says.
    pub unsafe fn launch(
        &mut self,
        call: DeviceCall<'_>,
        sequence: &Sequence,
        repetition: Option<GraphLoop>,
        ticket: Ticket,
    ) -> Result<bool> {
        // SAFETY: passed on to the caller.
        let launched = call.without_unwinding(|| unsafe {
            let Some(handle) = self.prepare(call, sequence, repetition, ticket)? else {
                return Ok(false);
            };
            self.position = ticket.position;
            call.graph_launch(handle, ticket.stream).map(|()| true)
        });
        self.is_stale = !matches!(launched, Ok(true));
        launched.or_else(|error| if error.is_fatal() { Err(error) } else { Ok(false) })
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn prepare(
        &mut self,
        call: DeviceCall<'_>,
        sequence: &Sequence,
        repetition: Option<GraphLoop>,
        ticket: Ticket,
    ) -> Result<Option<GraphHandle>> {
        let tags = Tags { slot: ticket.slot, steps: &self.steps };
        let mut handle = self.handle;
        // SAFETY: passed on to the caller. The graph is out of its list, so it is this thread's.
        unsafe {
            if let Some(handle) = handle {
                for index in 0..sequence.len() {
                    let difference = sequence.difference(&self.sequence, index);
                    if !sequence.update_graph(call, handle, tags, index, difference)? {
                        return Ok(None);
                    }
                }
                if let Some(new) = repetition.filter(|_| repetition != self.repetition)
                    && unless_unsupported(call.graph_update_loop(handle, &new))?.is_none()
                {
                    return Ok(None);
                }
            }
            self.repetition = repetition;
            self.sequence.copy_from(sequence).map_err(|status| call.error(status))?;
            if handle.is_none() {
                handle = sequence.create_graph(call, tags, repetition.as_ref())?;
            }
        }
        self.handle = handle;
        Ok(handle)
    }
}

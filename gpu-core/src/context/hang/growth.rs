//! Calls that wait for the whole GPU only now and then, when the driver enlarges a store of its own.
//!
//! On an H200 with CUDA 13.0, those were about every 40th new stream, the first launch of about every
//! 12th graph, and the first launch of a kernel with a large stack. Nothing tells which call it will
//! be, so each is made on an idle device.

use std::collections::HashSet;

use super::Watchdog;
use super::backlog::Task;
use crate::backend::{
    GraphHandle, GraphNode, KernelHandle, LaunchRequest, Outcome, Priority, Status, StreamHandle,
};

/// Streams are made so many at a time, so that most new ones need not wait for the device.
const STREAMS_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct Reserves {
    pub streams: Vec<StreamHandle>,
    /// Those that have been launched. A handle may be used again, so none outlives its object here.
    pub kernels: HashSet<KernelHandle>,
    pub graphs: HashSet<GraphHandle>,
}

impl Watchdog {
    pub(super) fn create_stream(&self, priority: Priority) -> Outcome<StreamHandle> {
        self.check()?;
        let create = || self.inner.stream_create(priority);
        if self.info.is_cpu || priority != Priority::Normal {
            return self.when_idle(create);
        }
        if let Some(spare) = self.reserves.lock().streams.pop() {
            return Ok(spare);
        }
        self.when_idle(|| {
            let first = create()?;
            let spares = Vec::from_iter((1..STREAMS_AT_ONCE).map_while(|_| create().ok()));
            self.reserves.lock().streams.extend(spares);
            Ok(first)
        })
    }

    /// Makes a `call` that queues `request`.
    ///
    /// # Safety
    /// The kernel and the stream are live.
    pub(super) unsafe fn launch(
        &self,
        request: &LaunchRequest<'_>,
        stream: StreamHandle,
        call: impl FnOnce() -> Outcome<()>,
    ) -> Outcome<()> {
        let is_first = self.reserves.lock().kernels.insert(request.kernel);
        // SAFETY: passed on to the caller.
        unsafe {
            let has_stack =
                || self.inner.kernel_attributes(request.kernel).map(|it| it.local_bytes > 0);
            let may_grow = is_first && has_stack().unwrap_or(true);
            self.enqueue_growing(may_grow, stream, Task::Launch(request.tag), call)
        }
    }

    /// Makes a `call` that builds a graph of `nodes`.
    ///
    /// Each copy or fill of a graph takes a place in the driver's queue, so one launch could fill that.
    /// Such a graph is refused, and the core then queues its steps one by one.
    pub(super) fn create_graph(
        &self,
        nodes: &[GraphNode<'_>],
        call: impl FnOnce() -> Outcome<GraphHandle>,
    ) -> Outcome<GraphHandle> {
        if !nodes.iter().all(|node| matches!(node, GraphNode::Launch(_))) {
            return Err(Status::unsupported("copies and fills in graphs, with a timeout"));
        }
        self.when_idle(call)
    }

    /// Makes a `call` that queues `graph`.
    ///
    /// # Safety
    /// `stream` is live.
    pub(super) unsafe fn launch_graph(
        &self,
        graph: GraphHandle,
        stream: StreamHandle,
        call: impl FnOnce() -> Outcome<()>,
    ) -> Outcome<()> {
        let is_first = self.reserves.lock().graphs.insert(graph);
        // SAFETY: passed on to the caller.
        unsafe { self.enqueue_growing(is_first, stream, Task::Graph, call) }
    }

    /// # Safety
    /// `stream` is live.
    unsafe fn enqueue_growing(
        &self,
        may_grow: bool,
        stream: StreamHandle,
        task: Task,
        call: impl FnOnce() -> Outcome<()>,
    ) -> Outcome<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            match may_grow && !self.info.is_cpu {
                true => self.when_idle(|| call().inspect(|()| self.note_queued(stream, task))),
                false => self.enqueue(stream, task, call),
            }
        }
    }
}

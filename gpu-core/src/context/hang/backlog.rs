//! The unfinished tasks of each stream, with an event behind each that tells when it is done.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::WatchedStream;
use crate::backend::{Erased, Outcome, StreamHandle};
use crate::state::EventLease;

/// A driver's call blocks when its queue is full: with CUDA 13.0, at 1021 launches, or at 734 with 4 KB
/// of arguments each. Streams share those queues, so the bound is for the whole device.
const MOST_TASKS: usize = 256;
/// A stream may always have this many, so that no other can keep it from running.
const OWN_TASKS: usize = 4;

/// A graph counts as several tasks, since a loop may take more than one place in the driver's queue.
const GRAPH_WEIGHT: usize = 8;

/// What one call queued.
#[derive(Clone)]
pub(super) enum Task {
    /// With the tag under which the journal has it.
    Launch(u64),
    Graph,
    /// A wait for an event of another stream.
    Behind(WatchedStream),
    /// With its name in messages.
    Other(&'static str),
}

impl Task {
    fn weight(&self) -> usize {
        if matches!(self, Self::Graph) { GRAPH_WEIGHT } else { 1 }
    }
}

pub(super) struct Backlog {
    tasks: VecDeque<(Task, Arc<EventLease>)>,
    pub moved_at: Instant,
}

impl Backlog {
    pub fn first(&self) -> Option<&Task> {
        self.tasks.front().map(|(task, _)| task)
    }
}

/// Only streams with tasks are listed, and only their events are asked about. So nothing here needs
/// a stream to stay alive, which a borrowed one may not.
#[derive(Default)]
pub(super) struct Backlogs {
    of_streams: HashMap<StreamHandle, Backlog>,
    tasks: usize,
}

impl Backlogs {
    pub fn get_mut(&mut self, stream: StreamHandle) -> Option<&mut Backlog> {
        self.of_streams.get_mut(&stream)
    }

    pub fn push(&mut self, stream: StreamHandle, task: Task, end: Arc<EventLease>) {
        self.tasks += task.weight();
        let new = || Backlog { tasks: VecDeque::new(), moved_at: Instant::now() };
        self.of_streams.entry(stream).or_insert_with(new).tasks.push_back((task, end));
    }

    /// Each stream, with the event behind its last task.
    pub fn ends(&self) -> Vec<(StreamHandle, Arc<EventLease>)> {
        let end_of = |backlog: &Backlog| backlog.tasks.back().map(|(_, end)| Arc::clone(end));
        self.of_streams.iter().filter_map(|(on, backlog)| Some((*on, end_of(backlog)?))).collect()
    }

    /// Drops the tasks of `stream` that are finished.
    pub fn refresh(&mut self, backend: &dyn Erased, stream: StreamHandle) -> Outcome<()> {
        let Some(backlog) = self.of_streams.get_mut(&stream) else { return Ok(()) };
        // SAFETY: the lease keeps the event alive.
        let is_finished =
            |(_, end): &(Task, Arc<EventLease>)| unsafe { backend.event_query(end.event) };
        if !backlog.tasks.front().map_or(Ok(true), is_finished)? {
            return Ok(());
        }
        let finished = backlog.tasks.partition_point(|task| matches!(is_finished(task), Ok(true)));
        self.tasks -= backlog.tasks.drain(..finished).map(|(task, _)| task.weight()).sum::<usize>();
        backlog.moved_at = Instant::now();
        if backlog.tasks.is_empty() {
            self.of_streams.remove(&stream);
        }
        Ok(())
    }

    /// Whether `stream` may be given another task.
    pub fn make_room(&mut self, backend: &dyn Erased, stream: StreamHandle) -> Outcome<bool> {
        if self.tasks < MOST_TASKS {
            return Ok(true);
        }
        for busy in Vec::from_iter(self.of_streams.keys().copied()) {
            self.refresh(backend, busy)?;
        }
        let own = self.of_streams.get(&stream).map_or(0, |backlog| backlog.tasks.len());
        Ok(self.tasks < MOST_TASKS || own < OWN_TASKS)
    }
}

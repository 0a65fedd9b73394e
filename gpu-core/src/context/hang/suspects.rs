//! Naming the launch that a wait has given up on.

use super::backlog::Task;
use super::{Watchdog, WatchedStream};
use crate::backend::{FaultDetail, Status, StreamHandle};
use crate::context::sources::Sources;
use crate::error::Verdict;
use crate::{ErrorKind, Fault, Suspect};

/// What a stream that does not move is doing.
#[derive(Default)]
struct Stall {
    launches: Vec<Suspect>,
    /// Whether the one launch is known to run. Otherwise it may be waiting for room on the device.
    has_started: bool,
    /// The task, if it is no launch.
    other: Option<&'static str>,
}

impl Watchdog {
    /// The error for a wait that `cause` has held up for too long.
    pub(super) fn describe_hang(&self, cause: Option<WatchedStream>) -> (Status, Fault) {
        let mut message =
            format!("no progress for {} s (ANYGPU_TIMEOUT)", self.limit.as_secs_f64());
        let stream = cause.as_ref().map(|cause| cause.1);
        let owner = cause.and_then(|cause| cause.0.upgrade());
        let owner = owner.as_deref().unwrap_or(self);
        let stall = stream.map(|stream| owner.stall_of(stream)).unwrap_or_default();
        if !std::ptr::eq(owner, self) {
            message += &format!(
                " on {}:{}, which holds up a wait",
                owner.info.backend, owner.info.ordinal
            );
        } else if stall.launches.is_empty() {
            message += &format!(" in {}", stall.other.unwrap_or("work that anygpu did not queue"));
        }
        let mut suspects = stall.launches;
        let mut is_certain = suspects.len() == 1;
        if !stall.has_started {
            let ends = owner.backlogs.lock().ends();
            let others = ends.iter().filter(|(other, _)| Some(*other) != stream);
            let mut others =
                Vec::from_iter(others.flat_map(|(on, _)| owner.stall_of(*on).launches));
            gpu_source::sort::by_key(&mut others, Suspect::stream);
            is_certain &= others.is_empty() && !owner.queues.all().iter().any(|it| it.is_exposed());
            suspects.extend(others);
        }
        let unknown = Fault::new(&FaultDetail::default(), None);
        let mut fault = Fault { verdict: Verdict::Hangs, suspects, certain: is_certain, ..unknown };
        // With no line in the kernel, only the launch's own file is read.
        Sources::default().quote(&mut fault, false);
        (Status::new(ErrorKind::Timeout, message).fatal(), fault)
    }

    fn stall_of(&self, stream: StreamHandle) -> Stall {
        let (Some((task, _)), Some(queue)) = (self.look_at(stream), self.queue_on(stream)) else {
            return Stall::default();
        };
        let journal = queue.journal.lock();
        let (pending, announced) =
            (journal.pending(queue.id, queue.completed()), journal.announced());
        match task {
            Task::Launch(tag) => {
                let has_started = announced == tag || (self.info.is_cpu && !queue.is_exposed());
                Stall { launches: pending.tagged(tag), has_started, other: None }
            }
            Task::Graph => Stall {
                launches: pending.running(announced),
                has_started: false,
                other: Some("a graph"),
            },
            Task::Behind(_) => {
                Stall { other: Some("a wait for another stream"), ..Stall::default() }
            }
            Task::Other(name) => Stall { other: Some(name), ..Stall::default() },
        }
    }
}

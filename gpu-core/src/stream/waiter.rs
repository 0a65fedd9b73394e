//! The threads that sleep for futures.
//!
//! A queue's events pass in order, so one thread serves a whole line of them. An event that is
//! awaited after a later one starts another line, as it must not wait for that one. A thread ends
//! with its line, and keeps no device open between events.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Poll, Waker};

use super::event::Recorded;
use crate::backend::Status;
use crate::error::Site;
use crate::lock::lock;
use crate::{ErrorKind, Result};

static LINES: Mutex<Vec<Arc<Line>>> = Mutex::new(Vec::new());

/// Where a waiter leaves the outcome for a future.
#[derive(Default)]
pub(super) struct Signal(Mutex<(Option<Result<()>>, Option<Waker>)>);

/// Both are weak, so that a future which is dropped holds nothing.
struct Request {
    event: Weak<Recorded>,
    signal: Weak<Signal>,
    site: Site,
}

struct Line {
    /// The address of the queue.
    queue: usize,
    /// The position of the last event to join, and those that wait. Locked inside [`LINES`].
    waiting: Mutex<(u64, VecDeque<Request>)>,
}

impl Signal {
    /// A signal that is set once `event` is passed, or its work has faulted.
    pub fn after(event: &Arc<Recorded>, site: Site) -> Result<Arc<Self>> {
        let signal = Arc::new(Self::default());
        let request =
            Request { event: Arc::downgrade(event), signal: Arc::downgrade(&signal), site };
        let queue = Arc::as_ptr(&event.lane.queue).addr();
        let mut lines = lock(&LINES);
        let may_join =
            |line: &Arc<Line>| line.queue == queue && lock(&line.waiting).0 <= event.position;
        let index = match lines.iter().position(may_join) {
            Some(index) => index,
            None => {
                lines.push(Line::start(queue).map_err(|status| site.error(status))?);
                lines.len() - 1
            }
        };
        let (last, requests) = &mut *lock(&lines[index].waiting);
        while requests.back().is_some_and(|request| request.signal.strong_count() == 0) {
            requests.pop_back();
        }
        *last = event.position;
        requests.push_back(request);
        Ok(signal)
    }

    /// The outcome, or else a promise to wake `waker` for it.
    pub fn poll(&self, waker: &Waker) -> Poll<Result<()>> {
        let (outcome, sleeper) = &mut *lock(&self.0);
        match outcome.take() {
            Some(outcome) => Poll::Ready(outcome),
            None => {
                *sleeper = Some(waker.clone());
                Poll::Pending
            }
        }
    }

    fn set(&self, outcome: Result<()>) {
        let (_, sleeper) = std::mem::replace(&mut *lock(&self.0), (Some(outcome), None));
        if let Some(waker) = sleeper {
            waker.wake();
        }
    }
}

impl Line {
    /// The caller holds [`LINES`], so the thread finds the first request.
    fn start(queue: usize) -> Result<Arc<Self>, Status> {
        let line = Arc::new(Self { queue, waiting: Mutex::default() });
        let served = Arc::clone(&line);
        let serve = move || {
            while let Some(request) = served.next() {
                // A waker that panics must not strand the rest.
                let _ = catch_unwind(AssertUnwindSafe(|| request.serve()));
            }
        };
        match std::thread::Builder::new().name("anygpu-await".to_owned()).spawn(serve) {
            Ok(_) => Ok(line),
            Err(error) => {
                let message = format!("cannot start a thread to wait with: {error}");
                Err(Status::new(ErrorKind::OutOfMemory, message))
            }
        }
    }

    /// The next request. If there is none, the line ends.
    fn next(self: &Arc<Self>) -> Option<Request> {
        let mut lines = lock(&LINES);
        let request = lock(&self.waiting).1.pop_front();
        if request.is_none() {
            lines.retain(|line| !Arc::ptr_eq(line, self));
        }
        request
    }
}

impl Request {
    fn serve(self) {
        let Some(event) = self.event.upgrade().filter(|_| self.signal.strong_count() > 0) else {
            return;
        };
        let outcome = event.sleep(self.site);
        // Before the task wakes, as it may go straight on to close or reset the device.
        drop(event);
        if let Some(signal) = self.signal.upgrade() {
            signal.set(outcome);
        }
    }
}

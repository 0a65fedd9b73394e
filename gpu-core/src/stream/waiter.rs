//! The threads that sleep for futures.
//!
//! A queue's events pass in order, so one thread serves a whole line of them. An event that is
//! awaited after a later one starts another line, as it must not wait for that one. A thread ends
//! with its line, and keeps no device open between events.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};

use super::event::EventCore;
use crate::backend::Status;
use crate::error::Site;
use crate::lock::Lock;
use crate::{ErrorKind, Result};

static WAITERS: Lock<Vec<Arc<Waiter>>> = Lock::new(Vec::new());

/// Where a waiter leaves the outcome for a future.
#[derive(Default)]
pub(super) struct Signal(Lock<(Option<Result<()>>, Option<Waker>)>);

/// Both are weak, so that a future which is dropped holds nothing.
struct WaitRequest {
    event: Weak<EventCore>,
    signal: Weak<Signal>,
    site: Site,
}

struct Waiter {
    /// The address of the queue.
    queue: usize,
    /// The position of the last event to join, and those that wait. Locked inside [`WAITERS`].
    waiting: Lock<(u64, VecDeque<WaitRequest>)>,
}

impl Signal {
    /// A signal that is set once `event` is passed, or its work has faulted.
    pub fn after(event: &Arc<EventCore>, site: Site) -> Result<Arc<Self>> {
        let signal = Arc::new(Self::default());
        let request =
            WaitRequest { event: Arc::downgrade(event), signal: Arc::downgrade(&signal), site };
        let queue = Arc::as_ptr(&event.home.queue).addr();
        let mut waiters = WAITERS.lock();
        let may_join = |waiter: &Arc<Waiter>| {
            waiter.queue == queue && waiter.waiting.lock().0 <= event.position
        };
        let index = match waiters.iter().position(may_join) {
            Some(index) => index,
            None => {
                waiters.push(Waiter::start(queue).map_err(|status| site.error(status))?);
                waiters.len() - 1
            }
        };
        let (last, requests) = &mut *waiters[index].waiting.lock();
        while requests.back().is_some_and(|request| request.signal.strong_count() == 0) {
            requests.pop_back();
        }
        *last = event.position;
        requests.push_back(request);
        Ok(signal)
    }

    /// The outcome, or else a promise to wake `waker` for it.
    pub fn poll(&self, waker: &Waker) -> Poll<Result<()>> {
        let (outcome, sleeper) = &mut *self.0.lock();
        match outcome.take() {
            Some(outcome) => Poll::Ready(outcome),
            None => {
                *sleeper = Some(waker.clone());
                Poll::Pending
            }
        }
    }

    fn set(&self, outcome: Result<()>) {
        let (_, sleeper) = std::mem::replace(&mut *self.0.lock(), (Some(outcome), None));
        if let Some(waker) = sleeper {
            waker.wake();
        }
    }
}

impl Waiter {
    /// The caller holds [`WAITERS`], so the thread finds the first request.
    fn start(queue: usize) -> Result<Arc<Self>, Status> {
        let waiter = Arc::new(Self { queue, waiting: Lock::default() });
        let served = Arc::clone(&waiter);
        let serve = move || {
            while let Some(request) = served.next() {
                // A waker that panics must not strand the rest.
                let _ = catch_unwind(AssertUnwindSafe(|| request.serve()));
            }
        };
        match crate::threads::spawn("anygpu-await", Box::new(serve)) {
            Ok(_) => Ok(waiter),
            Err(error) => {
                let message = format!("cannot start a thread to wait with: {error}");
                Err(Status::new(ErrorKind::OutOfMemory, message))
            }
        }
    }

    /// The next request. If there is none, the line ends.
    fn next(self: &Arc<Self>) -> Option<WaitRequest> {
        let mut waiters = WAITERS.lock();
        let request = self.waiting.lock().1.pop_front();
        if request.is_none() {
            waiters.retain(|waiter| !Arc::ptr_eq(waiter, self));
        }
        request
    }
}

impl WaitRequest {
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

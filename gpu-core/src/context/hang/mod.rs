//! `ANYGPU_TIMEOUT`: waits that end with an error once they see no progress.
//!
//! No driver lets a call be interrupted, so none may be entered that could block. With a timeout, a
//! device's back end is wrapped in [`Watched`], which polls in place of waiting, keeps the driver's
//! queues short, and lets the work finish ahead of a call that would wait for it. Without one,
//! nothing here runs.
//!
//! After a timeout the work still runs. The wrapper then refuses every call, frees included, so all
//! that the work can reach is leaked.

mod backend;
mod backlog;
mod poll;
mod suspects;
mod textures;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, Weak};
use std::time::{Duration, Instant};

pub(super) use backend::Watched;
use backlog::{Backlogs, Task};
pub use poll::poll_until;

use super::{Context, DeviceCall};
use crate::Fault;
use crate::backend::{DeviceInfo, Erased, EventHandle, EventKind, Outcome, Status, StreamHandle};
use crate::lock::Lock;
use crate::state::{EventLease, Queue, Queues, SpareEvents};

/// How often a wait looks for progress in the time that it is allowed, at the least.
const LOOKS_PER_LIMIT: u32 = 16;
const LONGEST_LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// A longer gap between two looks means that the process was stopped, and the CPU's kernels with it.
const LONGEST_COUNTED_GAP: Duration = Duration::from_secs(1);
/// Streams are looked at one after another, so a chain of waits can seem to be a ring.
const LONGEST_CHAIN: usize = 1024;

/// The stream that each event was last recorded on, by the back end's name and the event's address.
/// All devices share it, since a stream may wait for another device's event.
static RECORDED: Lock<BTreeMap<(&str, usize), WatchedStream>> = Lock::new(BTreeMap::new());

#[derive(Clone)]
struct WatchedStream(Weak<Watchdog>, StreamHandle);

/// One device's back end, and what is known of its unfinished work.
pub(crate) struct Watchdog {
    pub inner: Box<dyn Erased>,
    limit: Duration,
    info: DeviceInfo,
    /// Shared with the context, which cannot be reached while it closes.
    queues: Arc<Queues>,
    context: Weak<Context>,
    this: Weak<Self>,
    /// Shared by calls that queue work, and exclusive to one that needs the work finished.
    admission: RwLock<()>,
    backlogs: Lock<Backlogs>,
    spare_events: SpareEvents,
    hang: OnceLock<(Status, Fault)>,
}

impl Watchdog {
    pub(super) fn new(
        inner: Box<dyn Erased>,
        limit: Duration,
        info: &DeviceInfo,
        queues: &Arc<Queues>,
        context: &Weak<Context>,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            inner,
            limit,
            info: info.clone(),
            queues: Arc::clone(queues),
            context: Weak::clone(context),
            this: Weak::clone(this),
            admission: RwLock::default(),
            backlogs: Lock::default(),
            spare_events: SpareEvents::default(),
            hang: OnceLock::new(),
        })
    }

    /// Fails once any wait has timed out.
    fn check(&self) -> Outcome<()> {
        self.hang.get().map_or(Ok(()), |(status, _)| Err(status.clone()))
    }

    /// Kills the device. The next checked call, which may be the one that is waiting, names the hang.
    fn give_up(&self, hang: impl FnOnce() -> (Status, Fault)) {
        self.hang.get_or_init(hang);
        if let Some(context) = self.context.upgrade() {
            context.dead.store(true, Ordering::Release);
        }
    }

    /// Polls `is_done` for as long as `stream` makes progress.
    fn wait(
        &self,
        stream: Option<StreamHandle>,
        mut is_done: impl FnMut() -> Outcome<bool>,
    ) -> Outcome<()> {
        let interval = LONGEST_LOOK_INTERVAL.min(self.limit / LOOKS_PER_LIMIT);
        let (mut looked_at, mut stalled) = (Instant::now(), Duration::ZERO);
        poll_until(|| {
            self.check()?;
            let now = Instant::now();
            if is_done()? {
                return Ok(true);
            }
            if now - looked_at < interval {
                return Ok(false);
            }
            let cause = stream.and_then(|stream| self.cause_of_stall(stream, looked_at));
            match (stream, &cause) {
                (Some(_), None) => stalled = Duration::ZERO,
                _ => stalled += LONGEST_COUNTED_GAP.min(now - looked_at),
            }
            looked_at = Instant::now();
            if stalled >= self.limit {
                self.give_up(|| self.describe_hang(cause));
            }
            self.check().map(|()| false)
        })
    }

    /// The stream that holds `stream` up, which is itself unless it waits for another. There is none
    /// if any stream of that chain has moved after `since`.
    fn cause_of_stall(&self, stream: StreamHandle, since: Instant) -> Option<WatchedStream> {
        let mut link = WatchedStream(Weak::clone(&self.this), stream);
        for _ in 0..LONGEST_CHAIN {
            let Some(watchdog) = link.0.upgrade() else { break };
            match watchdog.look_at(link.1) {
                Some((_, moved_at)) if moved_at > since => return None,
                Some((Task::Behind(other), _)) => link = other,
                _ => break,
            }
        }
        Some(link)
    }

    /// The first unfinished task of a stream, and when the stream was last seen to move.
    fn look_at(&self, stream: StreamHandle) -> Option<(Task, Instant)> {
        let mut backlogs = self.backlogs.lock();
        // A failure shows in the wait's own query.
        let _ = backlogs.refresh(&*self.inner, stream);
        let backlog = backlogs.get_mut(stream)?;
        if matches!(backlog.first()?, Task::Graph)
            && self.queue_on(stream).is_some_and(|queue| queue.journal.lock().take_announcement())
        {
            backlog.moved_at = Instant::now();
        }
        Some((backlog.first()?.clone(), backlog.moved_at))
    }

    /// A borrowed stream may have had several queues, of which the last is in use.
    fn queue_on(&self, stream: StreamHandle) -> Option<Arc<Queue>> {
        self.queues.all().into_iter().rfind(|queue| queue.ran_on(stream))
    }

    /// # Safety
    /// `stream` is live.
    unsafe fn record(&self, stream: StreamHandle) -> Outcome<Arc<EventLease>> {
        let spare = self.spare_events.lock().pop();
        let event = spare.map_or_else(|| self.inner.event_create(EventKind::Ordering), Ok)?;
        let lease = Arc::new(EventLease { event, spares: Arc::clone(&self.spare_events) });
        // SAFETY: the lease owns the event, and the caller vouches for the stream.
        unsafe { self.inner.event_record(event, stream) }.map(|()| lease)
    }

    /// # Safety
    /// `event` is live.
    unsafe fn wait_for_event(
        &self,
        stream: Option<StreamHandle>,
        event: EventHandle,
    ) -> Outcome<()> {
        // SAFETY: passed on to the caller. The real wait returns at once, and flushes `printf`.
        unsafe {
            self.wait(stream, || self.inner.event_query(event))?;
            self.inner.event_sync(event)
        }
    }

    /// Waits for the work so far, and not for what other threads add meanwhile.
    ///
    /// # Safety
    /// `stream` is live.
    unsafe fn wait_for_stream(&self, stream: StreamHandle) -> Outcome<()> {
        self.check()?;
        // SAFETY: passed on to the caller, and the lease keeps the event alive.
        unsafe { self.wait_for_event(Some(stream), self.record(stream)?.event) }
    }

    fn wait_for_all_streams(&self) -> Outcome<()> {
        self.check()?;
        let mut ends = self.backlogs.lock().ends();
        // Foreign code may have queued work that no backlog has.
        for queue in self.queues.all().iter().filter(|queue| queue.is_exposed()) {
            if let Some(_state) = queue.state.try_lock()
                && let Some(stream) = queue.handle()
            {
                // SAFETY: the handle is destroyed only under the lock that is held here.
                ends.push((stream, unsafe { self.record(stream) }?));
            }
        }
        // SAFETY: each lease keeps its event alive.
        ends.iter().try_for_each(|(on, end)| unsafe { self.wait_for_event(Some(*on), end.event) })
    }

    /// Makes a `call` that would wait inside the driver, once `finish` has left it nothing to wait for.
    fn after<T>(
        &self,
        finish: impl Fn() -> Outcome<()>,
        call: impl FnOnce() -> Outcome<T>,
    ) -> Outcome<T> {
        // Other threads may queue work during the first wait, which is the long one. Any failure
        // but a timeout is left to the call, which may be a clean-up after a fault.
        let _ = finish();
        let _alone = self.admission.write().unwrap_or_else(PoisonError::into_inner);
        let _ = finish();
        self.check()?;
        call()
    }

    /// Makes a `call` in which a GPU's driver may wait for the whole device.
    fn when_idle<T>(&self, call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        match self.info.is_cpu {
            true => self.check().and_then(|()| call()),
            false => self.after(|| self.wait_for_all_streams(), call),
        }
    }

    /// Makes a `call` that queues `task`, once the driver surely has room for it.
    ///
    /// # Safety
    /// `stream` is live.
    unsafe fn enqueue(
        &self,
        stream: StreamHandle,
        task: Task,
        call: impl FnOnce() -> Outcome<()>,
    ) -> Outcome<()> {
        self.wait(Some(stream), || self.backlogs.lock().make_room(&*self.inner, stream))?;
        let _admitted = self.admission.read().unwrap_or_else(PoisonError::into_inner);
        self.check()?;
        call()?;
        // SAFETY: passed on to the caller.
        unsafe { self.note_queued(stream, task) };
        Ok(())
    }

    /// The work is queued, so a failure must not show. The next task's event then covers both.
    ///
    /// # Safety
    /// `stream` is live.
    unsafe fn note_queued(&self, stream: StreamHandle, task: Task) {
        let mut backlogs = self.backlogs.lock();
        // SAFETY: passed on to the caller.
        if let Ok(end) = unsafe { self.record(stream) } {
            backlogs.push(stream, task, end);
        }
    }

    fn key_of(&self, event: EventHandle) -> (&'static str, usize) {
        (self.info.backend, event.as_raw::<()>().addr())
    }

    fn stream_of(&self, event: EventHandle) -> Option<WatchedStream> {
        RECORDED.lock().get(&self.key_of(event)).cloned()
    }

    /// Nothing runs.
    fn destroy_events(&self) {
        *self.backlogs.lock() = Backlogs::default();
        let events = std::mem::take(&mut *self.spare_events.lock());
        for event in events {
            // SAFETY: a spare event has no other owner.
            let _ = unsafe { self.inner.event_destroy(event) };
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.destroy_events();
    }
}

impl Context {
    /// The timeout that some wait has met, and the work that it found running.
    pub fn hang(&self) -> Option<&(Status, Fault)> {
        self.watchdog.as_ref()?.hang.get()
    }

    /// Gives this device up too, because the work that hangs on `other` can reach its memory.
    /// Returns whether that was done.
    pub(super) fn share_hang_of(&self, other: &Self) -> bool {
        let Some((watchdog, hang)) = self.watchdog.as_ref().zip(other.hang()) else { return false };
        watchdog.give_up(|| hang.clone());
        true
    }
}

impl DeviceCall<'_> {
    /// Has the end of the foreign work that was just queued on `stream` count as progress.
    ///
    /// # Safety
    /// `stream` is a live stream of this device.
    pub unsafe fn note_foreign_work(self, stream: StreamHandle) {
        if let Some(watchdog) = &self.context.watchdog {
            // SAFETY: passed on to the caller.
            let noted = unsafe { watchdog.enqueue(stream, Task::Other("foreign work"), || Ok(())) };
            self.defer(noted, "event_query");
        }
    }

    /// On a device that hangs, puts `queue` behind the work of all its streams, which no checked call
    /// can do any more. Returns whether that was done. The caller's `Stream` keeps the handle alive.
    pub(super) fn follow_hung_work(self, queue: &Queue) -> bool {
        let hung = self.context.watchdog.as_ref().filter(|watchdog| watchdog.check().is_err());
        let Some((watchdog, stream)) = hung.zip(queue.handle()) else { return false };
        // A call that was admitted before the timeout has its task listed once this is granted.
        let _alone = watchdog.admission.write().unwrap_or_else(PoisonError::into_inner);
        let ends = watchdog.backlogs.lock().ends();
        // SAFETY: the stream is live, and each lease keeps its event alive.
        let follow =
            |end: &EventLease| unsafe { watchdog.inner.stream_wait_event(stream, end.event) };
        ends.iter().all(|(other, end)| *other == stream || follow(end).is_ok())
    }
}

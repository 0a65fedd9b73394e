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
mod calls;
mod growth;
mod lookout;
mod poll;
mod suspects;
mod textures;

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock, Weak};
use std::time::{Duration, Instant};

pub(super) use backend::Watched;
use backlog::{Backlogs, Task};
use growth::Reserves;
pub use poll::poll_until;

use super::Context;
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
static RECORDED: LazyLock<Lock<HashMap<(&str, usize), WatchedStream>>> =
    LazyLock::new(Lock::default);

/// A back end's name, and an ordinal.
type Gpu = (&'static str, usize);
/// It lists a device that was dropped while it hung, too.
static WATCHDOGS: Lock<Vec<(Gpu, Weak<Watchdog>)>> = Lock::new(Vec::new());

#[derive(Clone)]
struct WatchedStream(Weak<Watchdog>, StreamHandle);

impl WatchedStream {
    /// The stream that holds this one up, which is itself unless it waits for another. There is none
    /// if any stream of that chain has moved after `since`.
    fn cause_of_stall(&self, since: Instant) -> Option<Self> {
        let mut link = self.clone();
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
}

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
    reserves: Lock<Reserves>,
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
        let watchdog = Arc::new_cyclic(|this| Self {
            inner,
            limit,
            info: info.clone(),
            queues: Arc::clone(queues),
            context: Weak::clone(context),
            this: Weak::clone(this),
            admission: RwLock::default(),
            backlogs: Lock::default(),
            spare_events: SpareEvents::default(),
            reserves: Lock::default(),
            hang: OnceLock::new(),
        });
        lookout::start(&watchdog);
        let mut all = WATCHDOGS.lock();
        all.retain(|(_, other)| other.strong_count() > 0);
        all.push(((info.backend, info.ordinal), Arc::downgrade(&watchdog)));
        watchdog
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
        stream: Option<&WatchedStream>,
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
            let cause = stream.and_then(|stream| stream.cause_of_stall(looked_at));
            match (stream, &cause) {
                (Some(_), None) => stalled = Duration::ZERO,
                _ => stalled += LONGEST_COUNTED_GAP.min(now - looked_at),
            }
            looked_at = now;
            if stalled >= self.limit {
                self.give_up(|| self.describe_hang(cause));
            }
            self.check().map(|()| false)
        })
    }

    fn watched(&self, stream: StreamHandle) -> WatchedStream {
        WatchedStream(Weak::clone(&self.this), stream)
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
        stream: Option<&WatchedStream>,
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
        unsafe { self.wait_for_event(Some(&self.watched(stream)), self.record(stream)?.event) }
    }

    /// Waits for all that the driver's own wait for the device would, as far as anygpu knows of it.
    fn wait_for_all_streams(&self) -> Outcome<()> {
        self.check()?;
        for watchdog in self.on_the_same_gpu() {
            for (stream, end) in watchdog.ends_of_streams()? {
                // SAFETY: the lease keeps the event alive, and it is of this back end.
                unsafe { self.wait_for_event(Some(&watchdog.watched(stream)), end.event)? };
            }
        }
        Ok(())
    }

    /// This one, and those of the other `Device`s on a vendor's GPU, which have that vendor's handles.
    fn on_the_same_gpu(&self) -> Vec<Arc<Self>> {
        if !matches!(self.info.backend, "cuda" | "hip") {
            return Vec::from_iter(self.this.upgrade());
        }
        let (all, own) = (WATCHDOGS.lock(), (self.info.backend, self.info.ordinal));
        all.iter().filter(|(gpu, _)| *gpu == own).filter_map(|(_, it)| it.upgrade()).collect()
    }

    /// An event behind the work of each stream that may have any.
    fn ends_of_streams(&self) -> Outcome<Vec<(StreamHandle, Arc<EventLease>)>> {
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
        Ok(ends)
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

    fn wait_for_room(&self, stream: StreamHandle) -> Outcome<()> {
        self.wait(Some(&self.watched(stream)), || {
            self.backlogs.lock().make_room(&*self.inner, stream)
        })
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
        self.wait_for_room(stream)?;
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

    /// Destroys its own streams and events. Nothing runs.
    fn release(&self) {
        let Reserves { streams, .. } = std::mem::take(&mut *self.reserves.lock());
        for stream in streams {
            // SAFETY: a spare stream has never been used.
            let _ = unsafe { self.inner.stream_destroy(stream) };
        }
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
        self.release();
    }
}

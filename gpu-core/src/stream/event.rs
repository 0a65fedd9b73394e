//! Events: points in a stream's work that can be waited for and timed.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::StreamCore;
use crate::backend::{EventHandle, EventKind};
use crate::context::{DeviceCall, DeviceQueue, LiveHandle};
use crate::error::Site;
use crate::state::{EventLease, Fence};
use crate::{GpuBackend, Result, Stream};

/// The work that a stream had queued when [`Stream::record`] was called, and when it finished.
///
/// `event.await` and `(&event).await` wait for it as [`Stream::finished`] does.
pub struct Event<B> {
    pub(super) shared: Arc<EventCore>,
    backend: PhantomData<fn() -> B>,
}

/// The lease drops first, so that the device still finds its event when it closes.
pub(super) struct EventCore {
    lease: Arc<EventLease>,
    kind: EventKind,
    pub position: u64,
    pub home: Arc<DeviceQueue>,
    _alive: LiveHandle,
}

impl<B: GpuBackend> Stream<B> {
    /// An event for the work queued so far.
    ///
    /// # Errors
    /// `InvalidArgument` in a capture.
    #[track_caller]
    pub fn record(&self) -> Result<Event<B>> {
        let shared = EventCore::on(self.core(), Site::caller("record"), EventKind::Timing)?;
        Ok(Event { shared, backend: PhantomData })
    }

    /// Puts this stream's later work behind `event`, which may be of another device. The host does
    /// not wait. Buffers need no such call; memory behind raw pointers does.
    ///
    /// # Errors
    /// `InvalidArgument` in a capture, or for an event of another back end.
    #[track_caller]
    pub fn wait(&self, event: &Event<B>) -> Result<()> {
        let (call, queue) = self.core().live(Site::caller("wait"), "a wait for an event")?;
        let EventCore { lease, position, home, .. } = &*event.shared;
        home.context.at(call.site).usable()?;
        if !call.context.is_akin_to(&home.context) {
            let message =
                format!("the event is of {}, which is another back end", home.context.label);
            return Err(call.invalid(message));
        }
        let fence = Fence { queue: home.queue.id, position: *position };
        let fence = Arc::ptr_eq(&home.context, &self.core().home.context).then_some(fence);
        // SAFETY: the lease keeps the event alive, and `B` is its type of back end.
        unsafe { queue.follow_event(call, lease.event, fence) }.map(drop)
    }
}

impl<B: GpuBackend> Event<B> {
    /// Whether its work is finished. It does not block.
    ///
    /// # Errors
    /// Any fault in that work.
    #[track_caller]
    pub fn is_done(&self) -> Result<bool> {
        self.shared.is_done(Site::caller("is_done"))
    }

    /// The back end's own event, for foreign code to wait for. It is valid for as long as any clone
    /// of this one lives, and must not be recorded again.
    pub fn raw_handle(&self) -> EventHandle {
        self.shared.lease.event
    }

    /// Waits for its work.
    ///
    /// # Errors
    /// Any fault in that work.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.shared.wait(Site::caller("synchronize"))
    }

    /// The time on the device from `start` to this event, or zero if `start` came later. It waits
    /// for both.
    ///
    /// # Errors
    /// `InvalidArgument` if they are of different devices; any fault in their work.
    #[track_caller]
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        let (start, end) = (&*start.shared, &*self.shared);
        let call = end.at(Site::caller("elapsed_since"));
        if !Arc::ptr_eq(&start.home.context, &end.home.context) {
            return Err(call.invalid("the event belongs to another device".to_owned()));
        }
        start.wait(call.site)?;
        end.wait(call.site)?;
        // SAFETY: both are finished timing events, kept alive by their leases.
        let seconds = unsafe { call.event_elapsed(start.lease.event, end.lease.event)? };
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }
}

impl EventCore {
    pub fn on(stream: &StreamCore, site: Site, kind: EventKind) -> Result<Arc<Self>> {
        let (call, queue) = stream.live(site, "an event")?;
        let (position, lease) = queue.record(call, kind)?;
        let home = Arc::clone(&stream.home);
        Ok(Arc::new(Self { lease, kind, position, _alive: LiveHandle::new(&home.context), home }))
    }

    pub fn is_done(&self, site: Site) -> Result<bool> {
        // SAFETY: the lease keeps the event alive.
        let done = unsafe { self.at(site).event_query(self.lease.event)? };
        if done {
            self.home.queue.finish(self.position);
        }
        Ok(done)
    }

    /// As [`wait`](Self::wait), and the thread sleeps whatever the kind of event. It always
    /// returns, since a task is waiting to be woken.
    pub fn sleep(&self, site: Site) -> Result<()> {
        let call = self.at(site);
        call.without_unwinding(|| {
            if self.kind != EventKind::Sleeping && !call.context.info.event_waits_sleep {
                call.sleep_behind(&self.lease)?;
            }
            self.wait(site)
        })
    }

    fn at(&self, site: Site) -> DeviceCall<'_> {
        self.home.context.at(site)
    }

    fn wait(&self, site: Site) -> Result<()> {
        // SAFETY: the lease keeps the event alive.
        unsafe { self.at(site).event_sync(self.lease.event)? };
        self.home.queue.finish(self.position);
        Ok(())
    }
}

impl<B> Clone for Event<B> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), backend: PhantomData }
    }
}

impl<B> fmt::Debug for Event<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DeviceQueue { context, queue } = &*self.shared.home;
        write!(f, "Event(on stream {} of {})", queue.id, context.label)
    }
}

//! Events: points in a stream's work that can be waited for and timed.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::Lane;
use crate::backend::EventKind;
use crate::context::{Alive, Driver};
use crate::error::Site;
use crate::order::{Fence, Lease};
use crate::{GpuBackend, Result, Stream};

/// The work that a stream had queued when [`Stream::record`] was called, and when it finished.
pub struct Event<B> {
    shared: Arc<Recorded>,
    backend: PhantomData<fn() -> B>,
}

/// The lease drops first, so that the device still finds its event when it closes.
struct Recorded {
    lease: Lease,
    position: u64,
    lane: Arc<Lane>,
    _alive: Alive,
}

impl<B: GpuBackend> Stream<B> {
    /// An event for the work queued so far.
    ///
    /// # Errors
    /// `InvalidArgument` in a capture.
    #[track_caller]
    pub fn record(&self) -> Result<Event<B>> {
        let (driver, queue) = self.core().live(Site::caller("record"), "an event")?;
        let position = queue.issued();
        // SAFETY: this `Stream` keeps the handle alive.
        let lease = unsafe { driver.record(EventKind::Timing, queue.opened(driver)?)? };
        let lane = Arc::clone(&self.core().lane);
        let recorded = Recorded { lease, position, _alive: Alive::new(&lane.context), lane };
        Ok(Event { shared: Arc::new(recorded), backend: PhantomData })
    }

    /// Puts this stream's later work behind `event`, which may be of another device. The host does
    /// not wait. Buffers need no such call; memory behind raw pointers does.
    ///
    /// # Errors
    /// `InvalidArgument` in a capture.
    #[track_caller]
    pub fn wait(&self, event: &Event<B>) -> Result<()> {
        let (driver, queue) = self.core().live(Site::caller("wait"), "a wait for an event")?;
        let Recorded { lease, position, lane, .. } = &*event.shared;
        lane.context.at(driver.site).usable()?;
        let fence = Fence { queue: lane.queue.id, position: *position };
        let fence = Arc::ptr_eq(&lane.context, &self.core().lane.context).then_some(fence);
        // SAFETY: the lease keeps the event alive, and `B` is its type of back end.
        unsafe { queue.follow_event(driver, lease.event(), fence) }.map(drop)
    }
}

impl<B: GpuBackend> Event<B> {
    /// Whether its work is finished. It does not block.
    ///
    /// # Errors
    /// Any fault in that work.
    #[track_caller]
    pub fn is_done(&self) -> Result<bool> {
        let recorded = &*self.shared;
        // SAFETY: the lease keeps the event alive.
        let done = unsafe {
            recorded.driver(Site::caller("is_done")).event_query(recorded.lease.event())?
        };
        if done {
            recorded.lane.queue.finish(recorded.position);
        }
        Ok(done)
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
        let driver = end.driver(Site::caller("elapsed_since"));
        if !Arc::ptr_eq(&start.lane.context, &end.lane.context) {
            return Err(driver.invalid("the event belongs to another device".to_owned()));
        }
        start.wait(driver.site)?;
        end.wait(driver.site)?;
        // SAFETY: both are finished timing events, kept alive by their leases.
        let seconds = unsafe { driver.event_elapsed(start.lease.event(), end.lease.event())? };
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }
}

impl Recorded {
    fn driver(&self, site: Site) -> Driver<'_> {
        self.lane.context.at(site)
    }

    fn wait(&self, site: Site) -> Result<()> {
        // SAFETY: the lease keeps the event alive.
        unsafe { self.driver(site).event_sync(self.lease.event())? };
        self.lane.queue.finish(self.position);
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
        let Lane { context, queue } = &*self.shared.lane;
        write!(f, "Event(on stream {} of {})", queue.id, context.label)
    }
}

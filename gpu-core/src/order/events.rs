//! Recycled events. One is recorded again only when nobody holds it any more.

use std::sync::{Arc, Mutex};

use crate::Result;
use crate::backend::{EventHandle, EventKind, StreamHandle};
use crate::context::{Driver, fork};
use crate::lock::lock;

type Spares = Arc<Mutex<Vec<EventHandle>>>;

/// A device's spare events, by kind.
#[derive(Default)]
pub(crate) struct Events {
    ordering: Spares,
    timing: Spares,
    sleeping: Spares,
}

/// A recorded event, which becomes a spare again when this drops.
pub(crate) struct Lease {
    event: EventHandle,
    home: Spares,
}

impl Lease {
    pub fn event(&self) -> EventHandle {
        self.event
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !fork::in_child() {
            lock(&self.home).push(self.event);
        }
    }
}

impl Driver<'_> {
    /// An event that stands for the work of `stream` so far.
    ///
    /// # Safety
    /// `stream` is a live stream of this device.
    pub unsafe fn record(self, kind: EventKind, stream: StreamHandle) -> Result<Lease> {
        let events = &self.context.events;
        let home = match kind {
            EventKind::Ordering => &events.ordering,
            EventKind::Timing => &events.timing,
            EventKind::Sleeping => &events.sleeping,
        };
        let spare = lock(home).pop();
        let event = match spare {
            Some(event) => event,
            None => self.event_create(kind)?,
        };
        let lease = Lease { event, home: Arc::clone(home) };
        // SAFETY: the lease owns the event, and the caller vouches for the stream.
        unsafe { self.event_record(event, stream)? };
        Ok(lease)
    }

    pub fn release_events(self) {
        let Events { ordering, timing, sleeping } = &self.context.events;
        for spares in [ordering, timing, sleeping] {
            let events = std::mem::take(&mut *lock(spares));
            for event in events {
                // SAFETY: a spare event has no other owner.
                self.defer(unsafe { self.backend().event_destroy(event) }, "event_destroy");
            }
        }
    }
}

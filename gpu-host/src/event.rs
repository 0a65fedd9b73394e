//! An event: a remembered position in a stream, and perhaps the time at which it was reached.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use gpu_core::ErrorKind;
use gpu_core::backend::{EventHandle, EventKind, Outcome, Status};

use crate::stream::{Mark, Operation, Stream};
use crate::sync::lock;

pub(crate) struct Event {
    timed: bool,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    mark: Option<Mark>,
    time: Option<Arc<OnceLock<Instant>>>,
}

impl Event {
    pub(crate) fn new(kind: EventKind) -> Self {
        Self { timed: kind == EventKind::Timing, record: Mutex::default() }
    }

    /// # Safety
    /// The handle is an event's that is live for `'a`.
    pub(crate) unsafe fn from_handle<'a>(handle: EventHandle) -> &'a Self {
        // SAFETY: a handle points into an `Arc`, which the event's context holds.
        unsafe { &*handle.as_raw() }
    }

    pub(crate) fn record(&self, stream: &Arc<Stream>) -> Outcome<()> {
        let time = self.timed.then(Arc::default);
        if let Some(time) = &time {
            stream.push(Operation::Timestamp(Arc::clone(time)))?;
        }
        *lock(&self.record) = Record { mark: Some(stream.mark()), time };
        Ok(())
    }

    /// What the event stands for now, unless it was never recorded.
    pub(crate) fn mark(&self) -> Option<Mark> {
        lock(&self.record).mark.clone()
    }

    pub(crate) fn seconds_until(&self, end: &Self) -> Outcome<f64> {
        let (start, end) = (self.time()?, end.time()?);
        Ok(end.duration_since(start).as_secs_f64() - start.duration_since(end).as_secs_f64())
    }

    fn time(&self) -> Outcome<Instant> {
        let time = lock(&self.record).time.as_ref().and_then(|time| time.get().copied());
        time.ok_or_else(|| {
            Status::new(ErrorKind::InvalidArgument, "the event is not a finished timing event")
        })
    }
}

//! The checks that look at a launch's memory before and after it: for new NaNs, and for writes into
//! guard bands.
//!
//! The CPU runs them in the order of the stream, so they change nothing about what waits for what.
//! On any other device the launching thread waits for the stream, and then runs them itself.

mod digest;
mod guards;
mod nan;
mod plan;
mod reader;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use self::reader::Reader;
use crate::backend::{FaultDetail, Inspection, Status, StreamHandle};
use crate::context::DeviceCall;
use crate::lock::Lock;
use crate::state::{Flagged, Queue, Watch, WatchState};
use crate::{ErrorKind, Result};

/// The bit of `Queue::detours` that sends every launch past the checks.
const WATCHED: usize = 1 << (usize::BITS - 1);

/// One run of a watched launch.
struct Round {
    watch: Arc<Watch>,
    state: Arc<WatchState>,
    /// Its stream and its tag.
    launch: (StreamHandle, u64),
    /// Its place among the launches of its kernel, from 1.
    number: u64,
    /// What each written array held beforehand; none if NaNs are not looked for this time.
    before: Lock<Option<Vec<Arc<Flagged>>>>,
}

/// A part of a round, which gives its findings.
type Step = fn(&Round, Reader<'_>) -> Result<Vec<Status>>;

impl Queue {
    /// Has the queue's launches checked from now on.
    pub fn watch_launches(&self) {
        self.detours.fetch_or(WATCHED, Ordering::Relaxed);
    }
}

impl Watch {
    /// Calls `enqueue`, which queues the launch with this stream and tag, between the checks.
    ///
    /// # Safety
    /// The stream's order is locked, and the operation that is being queued keeps the memory alive.
    #[cold]
    pub(super) unsafe fn around(
        self: &Arc<Self>,
        call: DeviceCall<'_>,
        launch: (StreamHandle, u64),
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let state = Arc::clone(&call.context.watch);
        let number =
            *state.launches.lock().entry(self.kernel).and_modify(|count| *count += 1).or_insert(1);
        let (watch, before) = (Arc::clone(self), Lock::default());
        let round = Arc::new(Round { watch, state, launch, number, before });
        // SAFETY: passed on to the caller.
        unsafe {
            round.inspect(call, Round::look_before)?;
            enqueue()?;
            round.inspect(call, Round::look_after)
        }
    }
}

impl Round {
    /// Runs `step` behind the stream's work so far.
    ///
    /// # Safety
    /// As for [`Watch::around`].
    unsafe fn inspect(self: &Arc<Self>, call: DeviceCall<'_>, step: Step) -> Result<()> {
        let (stream, round) = (self.launch.0, Arc::clone(self));
        // Reading in place cannot fail.
        let in_place = Inspection::new(move || step(&round, Reader::InPlace).unwrap_or_default());
        if call.context.info.is_cpu {
            // SAFETY: the lock keeps the stream alive.
            match unsafe { call.backend().stream_inspect(stream, &in_place) } {
                Ok(()) => return Ok(()),
                // The next call meets it. Otherwise a quick kernel would fail its own launch, by chance.
                Err(status) if status.is_fatal() => return Ok(()),
                Err(status) if status.kind() == ErrorKind::Unsupported => {}
                Err(status) => return Err(call.failed(status, "stream_inspect".to_owned())),
            }
        }
        // SAFETY: as above.
        unsafe { call.stream_sync(stream)? };
        for finding in step(self, Reader::Copying(call, stream))? {
            call.context.take_finding(finding).map_err(|fault| call.give_up(fault, "launch"))?;
        }
        Ok(())
    }

    fn look_before(&self, reader: Reader<'_>) -> Result<Vec<Status>> {
        self.note_old_nans(reader)?;
        self.find_earlier_overruns(reader)
    }

    fn look_after(&self, reader: Reader<'_>) -> Result<Vec<Status>> {
        let mut findings = self.find_overruns(reader)?;
        findings.extend(self.find_new_nan(reader)?);
        Ok(findings)
    }

    fn detail(&self) -> FaultDetail {
        FaultDetail { launch: Some(self.launch), ..FaultDetail::default() }
    }
}

fn finding(message: String, detail: FaultDetail) -> Status {
    Status::new(ErrorKind::KernelFault, message).with_detail(detail)
}

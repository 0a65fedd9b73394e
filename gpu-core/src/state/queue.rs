//! The state behind one stream.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use super::{Batch, Fences, Journal, KeptGraphs, QueueBuffers};
use crate::backend::{EventHandle, Priority, StreamHandle};
use crate::error::Site;
use crate::fork;
use crate::lock::{Lock, ShortLock};

/// Aligned so that threads on different streams share no cache line.
#[repr(align(128))]
#[derive(Default)]
pub(crate) struct Queue {
    /// Never reused on its device. The default stream's is 0.
    pub id: usize,
    pub priority: Priority,
    /// The stream of another owner that it began on, and the call that borrowed that.
    pub borrowed: Option<(StreamHandle, Site)>,
    /// Empty only while there is no unfinished work, which other threads rely on with no lock.
    /// Written under `state`.
    pub handle: HandleCell,
    /// The position of the last operation, which a batch may still be holding. Written under `state`.
    pub(super) issued: AtomicU64,
    /// The last position that is proved finished.
    pub(super) completed: AtomicU64,
    /// Whether foreign code has had the raw handle, and may queue work that is not counted.
    pub exposed: AtomicBool,
    /// Counts an open batch, and the loops that are being recorded. Its top bit is for checks.
    pub detours: AtomicUsize,
    pub state: Lock<QueueState>,
    pub graphs: Lock<KeptGraphs>,
    pub journal: ShortLock<Journal>,
    pub buffers: ShortLock<QueueBuffers>,
}

/// An optional handle. It holds the complement, since null is a vendor's default stream.
#[derive(Default)]
pub(crate) struct HandleCell(AtomicUsize);

impl HandleCell {
    #[inline]
    fn get(&self) -> Option<StreamHandle> {
        let complement = self.0.load(Ordering::Acquire);
        let raw = std::ptr::with_exposed_provenance_mut::<()>(!complement);
        (complement != 0).then(|| StreamHandle::from_raw(raw))
    }

    pub fn set(&self, handle: Option<StreamHandle>) {
        let complement = handle.map_or(0, |handle| !handle.as_raw::<()>().addr());
        self.0.store(complement, Ordering::Release);
    }
}

/// What changes in one atomic step with each operation.
#[derive(Default)]
pub(crate) struct QueueState {
    /// Work of other queues that this one's next operation is already behind.
    pub seen: Fences,
    /// The length of `seen` after finished work was last taken out of it.
    pub pruned: usize,
    /// Events at rising positions.
    pub marks: VecDeque<(u64, Arc<EventLease>)>,
    /// The open batch, and otherwise the last one, for the sake of what it has learned.
    pub batch: Option<Box<Batch>>,
    pub spare_batch: Option<Box<Batch>>,
    /// The first position that a batch has not handed to the back end.
    pub first_held: Option<u64>,
    /// Whether a thread is watching for work that is held too long.
    pub has_timer: bool,
}

pub(crate) type SpareEvents = Arc<Lock<Vec<EventHandle>>>;

/// A recorded event, which becomes a spare again when this drops.
pub(crate) struct EventLease {
    pub event: EventHandle,
    pub spares: SpareEvents,
}

impl Drop for EventLease {
    fn drop(&mut self) {
        if !fork::in_child() {
            self.spares.lock().push(self.event);
        }
    }
}

impl Queue {
    #[inline]
    pub fn handle(&self) -> Option<StreamHandle> {
        self.handle.get()
    }

    pub fn is_exposed(&self) -> bool {
        self.exposed.load(Ordering::Relaxed)
    }

    /// Whether its work ran on `stream`.
    pub fn ran_on(&self, stream: StreamHandle) -> bool {
        self.handle() == Some(stream) || self.borrowed.is_some_and(|(lent, _)| lent == stream)
    }

    #[inline]
    pub fn issued(&self) -> u64 {
        self.issued.load(Ordering::Acquire)
    }

    /// The caller holds `state`.
    #[inline]
    pub fn set_issued(&self, position: u64) {
        self.issued.store(position, Ordering::Release);
    }

    #[inline]
    pub fn completed(&self) -> u64 {
        self.completed.load(Ordering::Acquire)
    }

    /// Notes proof that the work up to `position` is finished.
    pub fn finish(&self, position: u64) {
        self.completed.fetch_max(position, Ordering::AcqRel);
    }
}

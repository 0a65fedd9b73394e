//! What the rest of the core asks of the timeout. Without one, each of these does nothing.

use std::sync::PoisonError;

use super::backlog::Task;
use crate::Fault;
use crate::backend::{Status, StreamHandle};
use crate::context::{Context, DeviceCall};
use crate::state::{EventLease, Queue};

impl Context {
    /// The timeout that some wait has met, and the work that it found running.
    pub fn hang(&self) -> Option<&(Status, Fault)> {
        self.watchdog.as_ref()?.hang.get()
    }

    /// Gives this device up too, because the work that hangs on `other` can reach its memory.
    /// Returns whether that was done.
    pub(in crate::context) fn share_hang_of(&self, other: &Self) -> bool {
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
        // SAFETY: passed on to the caller.
        unsafe { self.note(stream, Task::Other("foreign work")) };
    }

    /// As [`note_foreign_work`](Self::note_foreign_work), for work that the journal has at `position`.
    ///
    /// # Safety
    /// `stream` is a live stream of this device.
    pub unsafe fn note_raw_work(self, stream: StreamHandle, position: u64) {
        // SAFETY: passed on to the caller.
        unsafe { self.note(stream, Task::Launch(position)) };
    }

    /// # Safety
    /// `stream` is a live stream of this device.
    unsafe fn note(self, stream: StreamHandle, task: Task) {
        let Some(watchdog) = &self.context.watchdog else { return };
        // SAFETY: passed on to the caller.
        unsafe { watchdog.note_queued(stream, task) };
        self.defer(watchdog.wait_for_room(stream), "event_query");
    }

    /// On a device that hangs, puts `queue` behind the work of all its streams, which no checked call
    /// can do any more. Returns whether that was done. The caller's `Stream` keeps the handle alive.
    pub(in crate::context) fn follow_hung_work(self, queue: &Queue) -> bool {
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

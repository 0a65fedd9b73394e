//! The back end's stream behind a queue: opening it, giving back a borrowed one, and closing it.

use crate::backend::{EventKind, StreamHandle};
use crate::context::{Context, DeviceCall};
use crate::state::{Queue, QueueState};
use crate::{Result, fork};

impl Queue {
    /// The back end's stream, created on first use.
    #[inline]
    pub(super) fn open(
        &self,
        call: DeviceCall<'_>,
        _held: &mut QueueState,
    ) -> Result<StreamHandle> {
        if let Some(handle) = self.handle() {
            return Ok(handle);
        }
        let handle = call.stream_create(self.priority)?;
        self.handle.set(Some(handle));
        Ok(handle)
    }

    /// As [`open`](Self::open), for a caller whose `Stream` keeps the handle alive.
    pub fn opened(&self, call: DeviceCall<'_>) -> Result<StreamHandle> {
        self.open(call, &mut self.state.lock())
    }

    /// Notes that the user's last handle is gone.
    pub fn retire(&self, context: &Context) {
        if fork::in_child() {
            return;
        }
        if let Some((lent, site)) = self.borrowed {
            self.give_back(context.at(site), lent);
        }
        context.queues.retire(self.id);
    }

    /// Lets go of a borrowed stream. Its unfinished work must still be waited for, so a stream of
    /// our own takes its place, behind that work. Only if that fails does this wait.
    fn give_back(&self, call: DeviceCall<'_>, lent: StreamHandle) {
        let _state = self.state.lock();
        let mut successor = None;
        // SAFETY: the borrow lasts until this call returns, and the lease owns its event.
        let succeed = || unsafe {
            let end = call.record(EventKind::Ordering, lent)?;
            let stream = successor.insert(call.stream_create(self.priority)?);
            call.stream_wait_event(*stream, end.event)
        };
        if self.completed() < self.issued()
            && let Err(error) = call.without_unwinding(succeed)
        {
            // SAFETY: as above.
            unsafe { call.drain_or_abort(Some(lent), &error) };
            self.finish(self.issued());
            call.keep(error);
        }
        self.handle.set(successor);
    }

    /// Gives up the marks, the graphs, the slot and any stream. The work is finished.
    pub fn close(&self, call: DeviceCall<'_>, state: &mut QueueState) {
        *state = QueueState::default();
        self.destroy_graphs(call);
        let journal = std::mem::take(&mut *self.journal.lock());
        call.context.blame_slots.give_back(journal.slot());
        if let Some(handle) = self.handle() {
            self.handle.set(None);
            // SAFETY: the stream is idle and ours, and `state` keeps every other thread from it.
            let outcome = unsafe { call.backend().stream_destroy(handle) };
            call.defer(outcome, "stream_destroy");
        }
    }
}

impl DeviceCall<'_> {
    /// Destroys every stream. Nothing runs, and a queue that is used again opens a new one.
    pub fn release_queues(self) {
        for queue in self.context.queues.all() {
            queue.close(self, &mut queue.state.lock());
        }
    }
}

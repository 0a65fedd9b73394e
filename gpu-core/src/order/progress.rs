//! Learning how far a queue has come: marks, waits on the host, and polls.

use std::sync::Arc;

use crate::Result;
use crate::backend::{Erased, EventKind};
use crate::context::DeviceCall;
use crate::state::{EventLease, Fence, Fences, Queue, QueueState};

/// Marks that a queue keeps. Losing an old one only makes a wait for it longer.
const MOST_MARKS: usize = 1024;

/// An event that is passed once the work up to a position is finished.
pub(crate) type Mark = (u64, Arc<EventLease>);

impl Queue {
    /// The position of the last operation that the back end has.
    pub(super) fn sent(&self, state: &QueueState) -> u64 {
        state.first_held.map_or(self.issued(), |first| first - 1)
    }

    fn send_up_to(
        &self,
        call: DeviceCall<'_>,
        state: &mut QueueState,
        position: u64,
    ) -> Result<()> {
        if position > self.sent(state) { self.send_held(call, state) } else { Ok(()) }
    }

    /// The earliest mark at or after `position`, recorded now if there is none. There is no need
    /// of one if the work is known to be finished.
    pub(super) fn mark(
        &self,
        call: DeviceCall<'_>,
        state: &mut QueueState,
        position: u64,
    ) -> Result<Option<Mark>> {
        self.send_up_to(call, state, position)?;
        let completed = self.completed();
        let Some(handle) = self.handle().filter(|_| completed < position) else { return Ok(None) };
        let stale = state.marks.partition_point(|(marked, _)| *marked <= completed);
        state.marks.drain(..stale);
        if let Some(mark) = state.mark_after(position) {
            return Ok(Some(mark.clone()));
        }
        if state.marks.len() == MOST_MARKS {
            state.marks.pop_front();
        }
        // SAFETY: the handle is destroyed only under the lock that `state` proves is held.
        let lease = unsafe { call.record(EventKind::Ordering, handle)? };
        let mark = (self.sent(state), Arc::new(lease));
        state.marks.push_back(mark.clone());
        Ok(Some(mark))
    }

    /// An event for the work so far. It takes a position, so no two of a queue's events tie.
    pub fn record(&self, call: DeviceCall<'_>, kind: EventKind) -> Result<Mark> {
        let mut state = self.state.lock();
        self.send_held(call, &mut state)?;
        let handle = self.open(call, &mut state)?;
        // SAFETY: the handle is destroyed only under the lock that is held here.
        let lease = unsafe { call.record(kind, handle)? };
        self.set_issued(self.issued() + 1);
        Ok((self.issued(), Arc::new(lease)))
    }

    /// Whether the work up to `position` is finished. It leaves a mark for the next poll to find.
    pub(super) fn poll(
        &self,
        call: DeviceCall<'_>,
        state: &mut QueueState,
        position: u64,
    ) -> Result<bool> {
        self.send_up_to(call, state, position)?;
        let Some(handle) = self.handle() else { return Ok(true) };
        let (reached, finished) = match state.mark_after(position) {
            // SAFETY: the mark's lease keeps the event alive.
            Some((marked, lease)) => (*marked, unsafe { call.event_query(lease.event)? }),
            // SAFETY: the handle is destroyed only under the lock that `state` proves is held.
            None => (self.sent(state), unsafe { call.stream_query(handle)? }),
        };
        if finished {
            self.finish(reached);
        } else {
            self.mark(call, state, position)?;
        }
        Ok(finished)
    }

    /// Waits for all the work so far. The caller's `Stream` keeps the handle alive.
    pub fn synchronize(&self, call: DeviceCall<'_>) -> Result<()> {
        let position = self.issued();
        self.send(call)?;
        let Some(handle) = self.handle() else { return call.usable() };
        // SAFETY: a stream is destroyed only after its last `Stream` has dropped.
        unsafe { call.stream_sync(handle)? };
        self.finish(position);
        Ok(())
    }

    /// Whether all the work so far is finished. The caller's `Stream` keeps the handle alive.
    pub fn is_idle(&self, call: DeviceCall<'_>) -> Result<bool> {
        let position = self.issued();
        self.send(call)?;
        let Some(handle) = self.handle() else { return call.usable().map(|()| true) };
        // SAFETY: a stream is destroyed only after its last `Stream` has dropped.
        let idle = unsafe { call.stream_query(handle)? };
        if idle {
            self.finish(position);
        }
        Ok(idle)
    }

    /// Learns whether the work that the back end has is finished, unless another thread has the order.
    pub fn note_if_idle(&self, backend: &dyn Erased) {
        let Some(state) = self.state.try_lock() else { return };
        // SAFETY: the handle is destroyed only under the lock that is held here.
        let is_idle = |handle| matches!(unsafe { backend.stream_query(handle) }, Ok(true));
        if self.completed() < self.issued() && self.handle().is_some_and(is_idle) {
            self.finish(self.sent(&state));
        }
    }

    /// As [`synchronize`](Self::synchronize), for work that uses memory which the caller is about
    /// to give back. It returns, with the first error, only once that work cannot be running, or
    /// has timed out.
    pub fn settle(&self, call: DeviceCall<'_>) -> Result<()> {
        let Err(error) = call.without_unwinding(|| self.synchronize(call)) else {
            return Ok(());
        };
        if let Some(handle) = self.handle() {
            // SAFETY: a stream is destroyed only after its last `Stream` has dropped.
            unsafe { call.drain_or_abort(Some(handle), &error) };
        }
        Err(error)
    }
}

impl QueueState {
    fn mark_after(&self, position: u64) -> Option<&Mark> {
        self.marks.get(self.marks.partition_point(|(marked, _)| *marked < position))
    }
}

impl<'a> DeviceCall<'a> {
    /// A mark for `fence`, unless it is known to be passed.
    pub fn mark_for(self, fence: Fence) -> Result<Option<Mark>> {
        match self.context.queues.pending(fence) {
            Some(queue) => queue.mark(self, &mut queue.state.lock(), fence.position),
            None => Ok(None),
        }
    }

    /// Blocks until the work behind `fences` is finished.
    pub fn wait_for(self, fences: &Fences) -> Result<()> {
        self.usable()?;
        for fence in fences.iter() {
            let Some(queue) = self.context.queues.pending(fence) else { continue };
            let mark = queue.mark(self, &mut queue.state.lock(), fence.position)?;
            if let Some((position, lease)) = mark {
                // SAFETY: the lease keeps the event alive.
                unsafe { self.event_sync(lease.event)? };
                queue.finish(position);
            }
        }
        // A borrowed stream that was given back after a timeout counts as finished.
        self.usable()
    }

    pub fn poll(self) -> Poll<'a> {
        Poll { call: self, running: Vec::new() }
    }
}

/// One round of asking whether fences are passed. It never blocks, and a failure counts as no.
pub(crate) struct Poll<'a> {
    call: DeviceCall<'a>,
    /// Fences found running in this round, so that later ones on their queues need no call.
    running: Vec<Fence>,
}

impl Poll<'_> {
    pub fn finished(&mut self, fence: Fence) -> bool {
        let Some(queue) = self.call.context.queues.pending(fence) else { return true };
        let behind = |slow: &Fence| slow.queue == fence.queue && slow.position <= fence.position;
        if self.running.iter().any(behind) {
            return false;
        }
        let finished = queue.state.try_lock().is_some_and(|mut state| {
            matches!(queue.poll(self.call, &mut state, fence.position), Ok(true))
        });
        if !finished {
            self.running.push(fence);
        }
        finished
    }

    pub fn all_finished(&mut self, fences: &Fences) -> bool {
        fences.iter().all(|fence| self.finished(fence))
    }
}

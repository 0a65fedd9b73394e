//! Numbering, ordering and enqueueing one operation, as one atomic step.
//!
//! No thread holds two queues' locks. An operation that needs another queue's mark lets go of its
//! own, inserts the wait, and starts again; the position that it gave up counts as an empty one.

use super::Access;
use crate::Result;
use crate::backend::{DevicePtr, EventHandle, StreamHandle};
use crate::context::DeviceCall;
use crate::state::{Fence, Fences, History, Queue, QueueState, Touch, Work};
use crate::trace::{self, Activity};

/// With this many other queues seen, a queue forgets those whose work is finished.
const MOST_SEEN: usize = 64;

/// What an operation touches, and how it is accounted for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Operation<'a> {
    pub accesses: &'a [Access<'a>],
    /// What to blame for a fault; none for work that the core has proved harmless.
    pub work: Option<&'a Work>,
    /// Whether somebody is likely to wait for exactly this operation.
    pub marked: bool,
    /// What a timeline shows, where `work` does not say.
    pub shown: Option<&'a Activity>,
}

impl<'a> Operation<'a> {
    pub fn on(accesses: &'a [Access<'a>]) -> Self {
        Self { accesses, ..Self::default() }
    }

    pub fn shown_as(self, activity: &'a Activity) -> Self {
        Self { shown: Some(activity), ..self }
    }

    /// A graph has none: it times each of its steps.
    fn activity(&self) -> Option<Activity> {
        match self.work {
            Some(Work::Single(step)) => Some(Activity::Step(*step)),
            _ => self.shown.copied(),
        }
    }
}

/// An operation's place in its queue.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub stream: StreamHandle,
    pub position: u64,
    /// Where kernels announce themselves; null if they need not.
    pub slot: DevicePtr,
}

/// Counts a position as issued when it drops. Histories name the position already, so that has to
/// happen even if a `tracing` subscriber panics, or other streams would wait for it for ever.
struct Issue<'a> {
    queue: &'a Queue,
    position: u64,
}

impl Drop for Issue<'_> {
    #[inline]
    fn drop(&mut self) {
        self.queue.set_issued(self.position);
    }
}

impl Queue {
    /// Orders the queue behind all that conflicts with `operation`, then calls `enqueue`.
    #[inline]
    pub fn submit(
        &self,
        call: DeviceCall<'_>,
        operation: Operation<'_>,
        enqueue: impl FnOnce(Ticket) -> Result<()>,
    ) -> Result<Fence> {
        call.usable()?;
        let mut waited = false;
        let (mut state, stream, fence) = loop {
            let mut state = self.state.lock();
            self.send_held(call, &mut state)?;
            let stream = self.open(call, &mut state)?;
            let fence = Fence { queue: self.id, position: self.issued() + 1 };
            let Some(blockers) = claim(call, &state.seen, operation.accesses, fence) else {
                break (state, stream, fence);
            };
            self.set_issued(fence.position);
            drop(state);
            for blocker in blockers.iter() {
                waited |= self.follow(call, blocker)?;
            }
        };
        let position = fence.position;
        let issue = Issue { queue: self, position };
        let slot = match operation.work {
            Some(work) => self.log(call, &mut state, position, work),
            None => Ok(DevicePtr::NULL),
        };
        let enqueued = slot.and_then(|slot| {
            let activity = if trace::is_watched() { operation.activity() } else { None };
            let enqueue = || enqueue(Ticket { stream, position, slot });
            // SAFETY: the order is locked.
            unsafe { call.timed((self.id, stream), activity, enqueue) }
        });
        drop(issue);
        // A replay that failed part of the way has still queued its first steps.
        if enqueued.is_err() && matches!(operation.work, Some(Work::Single(_))) {
            self.journal.lock().withdraw(position);
        }
        enqueued?;
        // Data that came from another stream usually goes on to one. A mark now spares that stream
        // a wait for whatever is queued here in the meantime. Without it, the wait is only longer.
        if waited || operation.marked {
            let _ = self.mark(call, &mut state, position);
        }
        drop(state);
        if call.context.settings.sync {
            self.synchronize(call)?;
        }
        Ok(fence)
    }

    /// Counts `accesses` as an operation that does nothing. The queue's later work goes behind what
    /// conflicts with them, and their later uses go behind the queue's work so far.
    pub fn order(&self, call: DeviceCall<'_>, accesses: &[Access<'_>]) -> Result<()> {
        self.submit(call, Operation::on(accesses), |_| Ok(())).map(drop)
    }

    /// Puts later work behind `fence`. Returns whether that took a wait.
    #[cold]
    pub fn follow(&self, call: DeviceCall<'_>, fence: Fence) -> Result<bool> {
        match call.mark_for(fence)? {
            Some((position, lease)) => {
                // SAFETY: the lease keeps the event alive.
                unsafe { self.follow_event(call, lease.event, Some(Fence { position, ..fence }))? };
                Ok(true)
            }
            None => {
                self.state.lock().note_seen(call, fence);
                Ok(false)
            }
        }
    }

    /// Puts later work behind `event`, which stands for `fence` if it is of this device.
    ///
    /// # Safety
    /// `event` is live, recorded, and of this type of back end.
    pub unsafe fn follow_event(
        &self,
        call: DeviceCall<'_>,
        event: EventHandle,
        fence: Option<Fence>,
    ) -> Result<Fence> {
        call.usable()?;
        let mut state = self.state.lock();
        self.send_held(call, &mut state)?;
        let stream = self.open(call, &mut state)?;
        // SAFETY: the lock keeps the stream alive, and the caller the event.
        unsafe { call.stream_wait_event(stream, event)? };
        let position = self.issued() + 1;
        self.set_issued(position);
        if let Some(fence) = fence {
            state.note_seen(call, fence);
        }
        Ok(Fence { queue: self.id, position })
    }

    /// Enters `work` in the journal, and returns the queue's slot.
    #[inline]
    pub(super) fn log(
        &self,
        call: DeviceCall<'_>,
        state: &mut QueueState,
        position: u64,
        work: &Work,
    ) -> Result<DevicePtr> {
        let mut journal = self.journal.lock();
        if journal.is_full() {
            drop(journal);
            self.make_room_in_journal(call, state)?;
            journal = self.journal.lock();
        }
        journal.push(position, work.clone());
        Ok(journal.slot())
    }

    #[cold]
    fn make_room_in_journal(&self, call: DeviceCall<'_>, state: &mut QueueState) -> Result<()> {
        if self.journal.lock().slot().is_null() && !call.context.info.is_cpu {
            let slot = call.take_slot()?;
            self.journal.lock().set_slot(slot);
        }
        if self.journal.lock().trim(self.completed()) {
            return Ok(());
        }
        // The slot proves too little, so ask the driver, and leave a mark for the next time.
        let sent = self.sent(state);
        while self.completed() < sent && self.poll(call, state, self.completed() + 1)? {}
        self.mark(call, state, sent)?;
        let mut journal = self.journal.lock();
        let grown = if journal.trim(self.completed()) { Ok(()) } else { journal.grow() };
        drop(journal);
        grown.map_err(|status| call.error(status))
    }
}

impl QueueState {
    fn note_seen(&mut self, call: DeviceCall<'_>, fence: Fence) {
        if self.seen.len() > MOST_SEEN.max(2 * self.pruned) {
            self.seen.retain(|known| call.context.queues.pending(known).is_some());
            self.pruned = self.seen.len();
        }
        self.seen.add(fence);
    }
}

/// Records `accesses` at `fence`, up to the first that has to wait; returns what for.
#[inline(always)]
pub(super) fn claim(
    call: DeviceCall<'_>,
    seen: &Fences,
    accesses: &[Access<'_>],
    fence: Fence,
) -> Option<Fences> {
    for access in accesses {
        let (touch, history) = (access.touch(), &mut *access.history().lock());
        if !history.repeat(touch, fence, seen)
            && let blockers @ Some(_) = claim_anew(call, seen, history, touch, fence)
        {
            return blockers;
        }
    }
    None
}

#[inline(never)]
fn claim_anew(
    call: DeviceCall<'_>,
    seen: &Fences,
    history: &mut History,
    touch: Touch,
    fence: Fence,
) -> Option<Fences> {
    let is_finished = |other| call.context.queues.pending(other).is_none();
    // All threads share the table of queues, so finished work enters `seen` and is not asked about
    // again, as long as there is room.
    let crowded = seen.len() >= MOST_SEEN;
    let blocks = |other: &Fence| {
        other.queue != fence.queue && !seen.covers(*other) && !(crowded && is_finished(*other))
    };
    let blockers: Fences = history.conflicts(touch).filter(blocks).collect();
    if !blockers.is_empty() {
        return Some(blockers);
    }
    history.record(touch, fence);
    if history.is_crowded() {
        history.compact(is_finished);
    }
    None
}

//! The slower way that commands take while a batch is open on their queue, a loop is recorded, or
//! launches are checked.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Action, Command, Operation};
use crate::Result;
use crate::context::DeviceCall;
use crate::state::Queue;

thread_local! {
    /// The queue whose loop this thread is recording.
    static RECORDED: Cell<*const Queue> = const { Cell::new(std::ptr::null()) };
}

/// While it lives, this thread may not use the queue itself. Such work would run at once, and not in
/// the loop.
pub(crate) struct LoopRecording<'a> {
    queue: &'a Queue,
    outer: *const Queue,
}

impl<'a> LoopRecording<'a> {
    pub fn on(queue: &'a Queue) -> Self {
        queue.detours.fetch_add(1, Ordering::Relaxed);
        Self { queue, outer: RECORDED.replace(queue) }
    }

    /// Runs `work`, which the core means to happen at once.
    pub fn suspended<R>(queue: &'a Queue, work: impl FnOnce() -> R) -> R {
        queue.detours.fetch_add(1, Ordering::Relaxed);
        let _suspension = Self { queue, outer: RECORDED.replace(std::ptr::null()) };
        work()
    }
}

impl Drop for LoopRecording<'_> {
    fn drop(&mut self) {
        RECORDED.set(self.outer);
        self.queue.detours.fetch_sub(1, Ordering::Release);
    }
}

impl Queue {
    /// Fails if this thread is recording a loop for the queue.
    #[inline]
    pub fn refuse_beside_a_loop(&self, call: DeviceCall<'_>) -> Result<()> {
        if self.detours.load(Ordering::Relaxed) != 0 && std::ptr::eq(RECORDED.get(), self) {
            let reason = "this call would not be a part of the loop; use the stream that \
                          `repeat_until` gives its body";
            return Err(call.invalid(reason.to_owned()));
        }
        Ok(())
    }
}

impl Command<'_> {
    /// Returns whether the command has been dealt with.
    ///
    /// # Safety
    /// As for [`queue_on`](Self::queue_on).
    #[inline(never)]
    pub(super) unsafe fn take_detour(
        self,
        call: DeviceCall<'_>,
        queue: &Arc<Queue>,
    ) -> Result<bool> {
        queue.refuse_beside_a_loop(call)?;
        if let Action::Launch(launch) = self.action
            && call.context.settings.checks.watches_memory()
            && let Some(watch) = launch.watch(call, self.accesses, true)
        {
            launch.submit(call, queue, Operation::on(self.accesses), |ticket, announces| {
                let place = (ticket.stream, ticket.position);
                // SAFETY: passed on to the caller, and the order is locked during this closure.
                unsafe { watch.around(call, place, || launch.enqueue(call, ticket, announces)) }
            })?;
            return Ok(true);
        }
        // SAFETY: passed on to the caller.
        unsafe { queue.hold(call, self) }
    }
}

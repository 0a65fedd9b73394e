//! Giving back all that the core holds on a device, when it closes or is reset.

use std::mem::ManuallyDrop;

use crate::context::{Context, DeviceCall};
use crate::error::Site;
use crate::lock::Lock;
use crate::state::Resource;
use crate::stream::StreamCore;
use crate::{Result, fork};

/// The addresses of the devices that wait for their work in order to close. No `Arc` leads to them.
static CLOSING: Lock<Vec<usize>> = Lock::new(Vec::new());

/// Lists a device as closing, until it drops.
struct Closing<'a>(&'a Context);

impl<'a> Closing<'a> {
    fn list(context: &'a Context) -> Self {
        CLOSING.lock().push(std::ptr::from_ref(context).expose_provenance());
        Self(context)
    }
}

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        CLOSING.lock().retain(|address| *address != std::ptr::from_ref(self.0).addr());
    }
}

pub(super) fn for_each_closing(mut visit: impl FnMut(&Context)) {
    for address in CLOSING.lock().iter() {
        // SAFETY: a listed device is borrowed by its `Closing`, whose drop waits for this lock.
        visit(unsafe { &*std::ptr::with_exposed_provenance(*address) });
    }
}

impl DeviceCall<'_> {
    fn finish_queues(self) {
        for (queue, position) in self.context.queues.tails() {
            queue.finish(position);
        }
    }

    /// Destroys what the core made for itself. No handle is alive, and nothing runs. It makes no
    /// checked call, since a subscriber could panic in one.
    fn release_everything(self) {
        self.flush_free_lists();
        self.reap_resources();
        self.release_idle_segments();
        self.release_staging();
        self.release_scanner();
        self.release_queues();
        self.release_events();
        self.release_timeline();
        self.release_blame_slots();
    }

    /// Resets the device of the default stream `stream`, unless the user still holds something on it.
    ///
    /// # Safety
    /// Nothing that any library created on the device is used again, and no other thread uses the
    /// device during the call.
    pub unsafe fn reset_device(self, stream: &StreamCore) -> Result<()> {
        if fork::in_child() || self.context.hang().is_some() {
            return self.usable();
        }
        stream.locals.clear();
        super::device_locals(stream).clear();
        let context = self.context;
        let (buffers, handles) = (context.live_buffers(), context.live_handles());
        // A dead device refuses `device_free`, so its raw allocations go with the reset.
        let excused = if context.is_dead() { context.ledger.raw.lock().len() } else { 0 };
        if buffers.len() > excused || handles > 0 {
            let mut error = self.invalid(format!(
                "cannot reset a device that is in use: {} allocations and {handles} streams, \
                 events, modules or graphs are alive",
                buffers.len()
            ));
            if let Some(buffer) = buffers.first() {
                error = error.note(format!("the largest is {buffer}"));
            }
            return Err(error);
        }
        // SAFETY: no stream is given.
        if unsafe { self.drain(None) } {
            self.finish_queues();
        } else {
            self.synchronize()?;
        }
        let raw = std::mem::take(&mut *context.ledger.raw.lock());
        for (ptr, index) in raw {
            context.delist(&stream.home.queue, index);
            self.destroy(Resource::Memory(ptr));
        }
        self.release_everything();
        // SAFETY: the core holds nothing any more, and the caller answers for other libraries.
        let outcome = unsafe { self.backend().reset() };
        outcome.map_err(|status| self.failed(status, "reset()".to_owned()))?;
        context.revive();
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let call = self.at(Site::caller("drop"));
        let ran_nothing = || self.queues.tails().iter().all(|(queue, _)| queue.handle().is_none());
        if fork::in_child() {
            return;
        }
        if !ran_nothing() {
            let closing = Closing::list(self);
            // SAFETY: no stream is given.
            let is_quiet = unsafe { call.drain(None) };
            drop(closing);
            // Blame needs the journals, which count as finished from here on.
            self.report_unmet_fault();
            if !is_quiet {
                return;
            }
            call.finish_queues();
        }
        call.release_everything();
        // SAFETY: this is the field's last use.
        unsafe { ManuallyDrop::drop(&mut self.backend) };
    }
}

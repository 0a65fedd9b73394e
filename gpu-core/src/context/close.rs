//! Giving back all that the core holds on a device, when it closes or is reset.

use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering;

use super::{Context, Driver, fork};
use crate::Result;
use crate::error::Site;
use crate::lock::lock;

/// How often a failing wait is tried before the device is given up and leaked.
const WAIT_ATTEMPTS: usize = 3;

impl Driver<'_> {
    /// Waits until nothing runs on the device. A device that a fault has killed runs nothing.
    fn quiesce(self) -> bool {
        let quiet = (0..WAIT_ATTEMPTS)
            .any(|_| self.backend().sync().map_or_else(|status| status.is_fatal(), |()| true));
        if quiet {
            for (queue, position) in self.context.queues.tails() {
                queue.finish(position);
            }
        }
        quiet
    }

    /// Destroys what the core made for itself. No handle is alive, and nothing runs.
    fn release_everything(self) {
        self.flush_shelves();
        self.reap();
        self.release_idle_segments();
        self.release_staging();
        self.release_queues();
        self.release_events();
        self.release_timeline();
        self.release_board();
    }

    /// Resets the device, unless the user still holds something on it.
    ///
    /// # Safety
    /// As for `GpuBackend::reset`.
    pub unsafe fn reset_device(self) -> Result<()> {
        if fork::in_child() {
            return self.usable();
        }
        let (buffers, handles) = (self.context.live_buffers(), self.context.live_handles());
        if !buffers.is_empty() || handles > 0 {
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
        if !self.quiesce() {
            self.synchronize()?;
        }
        self.release_everything();
        // SAFETY: the core holds nothing any more, and the caller answers for other libraries.
        let outcome = unsafe { self.backend().reset() };
        outcome.map_err(|status| self.failed(status, "reset()".to_owned()))?;
        *lock(&self.context.death) = None;
        self.context.dead.store(false, Ordering::Release);
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let driver = self.at(Site::caller("drop"));
        let ran_nothing = || self.queues.tails().iter().all(|(queue, _)| queue.handle().is_none());
        if fork::in_child() || !(ran_nothing() || driver.quiesce()) {
            return;
        }
        driver.release_everything();
        // SAFETY: this is the field's last use.
        unsafe { ManuallyDrop::drop(&mut self.backend) };
    }
}

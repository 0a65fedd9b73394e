//! What `gpu-math` needs to drive a vendor's library, which it trusts more than foreign code.

use std::sync::Arc;

use crate::backend::{Outcome, StreamHandle};
use crate::error::Site;
use crate::order::Access;
use crate::{GpuBackend, Result, Stream};

impl<B: GpuBackend> Stream<B> {
    /// Runs `enqueue` as one operation of the stream, with the device current.
    ///
    /// Unlike [`external`](Self::external), it lends the handle only for the call. So later batches
    /// still hold work back, and faults and timelines name the call.
    ///
    /// # Safety
    /// `enqueue` makes no call of anygpu's, since the stream is locked. Its work stays within
    /// `accesses`, and nothing is queued through the handle after it returns.
    ///
    /// # Errors
    /// As for [`external`](Self::external); a fault of the device, or else the status of `enqueue`.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn library_call(
        &self,
        accesses: &[Access<'_>],
        enqueue: &mut dyn FnMut(StreamHandle) -> Outcome<()>,
    ) -> Result<()> {
        let (call, queue) = self.core().live(Site::caller("library_call"), "a library's call")?;
        accesses.iter().try_for_each(|access| access.region.check_device(call))?;
        call.bind()?;
        let queued = self.core().submit_raw_on(call, accesses, |stream| {
            enqueue(stream).map_err(|status| call.error(status))
        });
        if queued.is_err() {
            // A library reports an earlier kernel's fault as a failure of its own.
            queue.is_idle(call)?;
        }
        queued
    }

    /// A function that waits for the whole device, makes it current, and says whether both worked.
    /// It holds no stream, so a local value may keep it, to destroy a library's object as it drops.
    #[doc(hidden)]
    pub fn device_waiter(&self) -> Box<dyn Fn() -> bool + Send + Sync> {
        let context = Arc::clone(&self.core().home.context);
        Box::new(move || {
            let call = context.at(Site::caller("drop"));
            // SAFETY: no stream is given.
            call.usable().is_ok() && unsafe { call.drain(None) } && call.backend().bind().is_ok()
        })
    }
}

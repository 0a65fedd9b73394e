//! Sharing a stream with foreign code: ours lent out, and theirs borrowed.

use std::sync::atomic::Ordering;

use super::StreamCore;
use crate::backend::StreamHandle;
use crate::context::DeviceCall;
use crate::error::Site;
use crate::order::{Access, Operation, Ticket};
use crate::state::Queue;
use crate::{GpuBackend, Result, Stream};

impl<B: GpuBackend> Stream<B> {
    /// Lets foreign code, such as a vendor's library, queue work on the back end's own stream.
    ///
    /// That work is ordered as one operation with `accesses`: behind what conflicts with them, and
    /// ahead of their later uses and of their memory's reuse. The device is current on this thread
    /// while `enqueue` runs, and afterwards.
    ///
    /// # Errors
    /// `InvalidArgument` if some memory is of another device, or in a capture.
    #[track_caller]
    pub fn external<R>(
        &self,
        accesses: &[Access<'_>],
        enqueue: impl FnOnce(StreamHandle) -> R,
    ) -> Result<R> {
        /// Records the accesses behind the foreign work, even if `enqueue` panics.
        struct Closing<F: FnMut()>(F);
        impl<F: FnMut()> Drop for Closing<F> {
            fn drop(&mut self) {
                (self.0)();
            }
        }

        let (call, queue) = self.core.order_foreign(Site::caller("external"), accesses)?;
        call.bind()?;
        let handle = expose(call, queue)?;
        let mut noted = Ok(());
        let closing = Closing(|| {
            // SAFETY: this `Stream` keeps the handle alive.
            unsafe { call.note_foreign_work(handle) };
            let ordered = call.without_unwinding(|| queue.order(call, accesses));
            noted = ordered.inspect_err(|_| drop(queue.settle(call)));
        });
        let output = enqueue(handle);
        drop(closing);
        noted.map(|()| output)
    }

    /// Orders `accesses` as an operation that does nothing. This stream's later work goes behind
    /// what conflicts with them, and their later uses go behind this stream's work so far.
    ///
    /// # Errors
    /// As for [`external`](Self::external).
    #[doc(hidden)]
    #[track_caller]
    pub fn order_accesses(&self, accesses: &[Access<'_>]) -> Result<()> {
        self.core.order_foreign(Site::caller("order_accesses"), accesses).map(drop)
    }

    /// The back end's own stream, which is valid for as long as any clone of this one lives.
    ///
    /// Work that is queued on it is in stream order, but is not ordered against other streams or
    /// the reuse of a buffer's memory: queue that inside [`external`](Self::external).
    ///
    /// # Errors
    /// `InvalidArgument` in a capture.
    #[track_caller]
    pub fn raw_handle(&self) -> Result<StreamHandle> {
        let (call, queue) = self.core().live(Site::caller("raw_handle"), "foreign work")?;
        expose(call, queue)
    }
}

impl StreamCore {
    fn order_foreign(
        &self,
        site: Site,
        accesses: &[Access<'_>],
    ) -> Result<(DeviceCall<'_>, &Queue)> {
        let (call, queue) = self.live(site, "foreign work")?;
        accesses.iter().try_for_each(|access| access.region.check_device(call))?;
        for Access { region, write, .. } in accesses {
            region.allocation().times_lent[usize::from(*write)].fetch_add(1, Ordering::Relaxed);
        }
        if let Some(handle) = queue.handle().filter(|_| queue.is_exposed()) {
            // SAFETY: this stream keeps the handle alive.
            unsafe { call.note_foreign_work(handle) };
        }
        let lend = |ticket: Ticket| {
            let written = accesses.iter().filter(|it| it.write && call.context.info.is_strict);
            written.map(|it| it.region).filter(|it| it.bytes > 0).try_for_each(|region| {
                // SAFETY: the access keeps the region until the stream has passed this operation.
                unsafe { call.stream_lend(ticket.stream, region.ptr, region.bytes) }
            })
        };
        queue.submit(call, Operation::on(accesses), lend).map(|_| (call, queue))
    }
}

fn expose(call: DeviceCall<'_>, queue: &Queue) -> Result<StreamHandle> {
    queue.exposed.store(true, Ordering::Relaxed);
    queue.send(call)?;
    queue.opened(call)
}

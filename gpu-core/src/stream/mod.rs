//! Streams: ordered queues of work on a device.

mod batch;
mod capture;
mod event;
mod fingerprint;
mod finished;
mod foreign;
mod library;
mod locals;
mod notes;
mod state;
mod waiter;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub(crate) use capture::{Capture, CaptureGuard, CapturedLaunch, CapturedRegion, Recording};
pub use event::Event;
use fingerprint::Fingerprint;
pub use finished::Finished;
pub(crate) use locals::Locals;
pub use notes::RangeGuard;
pub(crate) use state::{Role, StreamCore};

use crate::context::DeviceQueue;
use crate::error::Site;
use crate::{GpuBackend, Result};

/// A queue of work for a device.
///
/// The work of one stream runs in order, and may overlap with that of other streams. Most calls
/// only queue their work and return at once. Those that bring a result to the host, such as
/// [`download`](Self::download), wait for it. The loops that run Rust kernels are methods of a
/// stream too, from the trait `anygpu::loops::Loops`.
///
/// When two streams touch the same memory and one of them writes, the later call's work waits for
/// the earlier one's. You need no event for that:
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let (writer, reader) = (device.stream(), device.new_stream()?);
///
/// let mut squares = writer.zeros::<usize>(4)?;
/// writer.for_each((&mut squares, 0..4), kernel!(|(square, i)| *square = i * i))?;
/// assert_eq!(reader.download(&squares)?, [0, 1, 4, 9]);
/// # Ok::<(), anygpu::Error>(())
/// ```
///
/// A clone is a handle on the same stream, and any thread may use it. Dropping a stream does not
/// wait, and its queued work still runs.
pub struct Stream<B> {
    core: Arc<StreamCore>,
    backend: PhantomData<fn() -> B>,
}

impl<B> Stream<B> {
    pub(crate) fn from_core(core: Arc<StreamCore>) -> Self {
        Self { core, backend: PhantomData }
    }

    #[inline]
    pub(crate) fn core(&self) -> &Arc<StreamCore> {
        &self.core
    }
}

impl<B: GpuBackend> Stream<B> {
    /// Its number in faults and traces, which its device never reuses. The default stream's is 0.
    pub fn id(&self) -> usize {
        self.core.home.queue.id
    }

    /// Whether this is the stream that [`capture`](Self::capture) hands to its closure, which
    /// records work rather than runs it.
    pub fn is_capturing(&self) -> bool {
        self.core.capture.is_some()
    }

    /// Waits for the work queued so far.
    ///
    /// # Errors
    /// Any fault in that work; `InvalidArgument` in a capture.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        let (call, queue) = self.core.live(Site::caller("synchronize"), "a wait")?;
        queue.synchronize(call)
    }

    /// Whether the work queued so far is finished. It does not block.
    ///
    /// # Errors
    /// As for [`synchronize`](Self::synchronize).
    #[track_caller]
    pub fn is_idle(&self) -> Result<bool> {
        let (call, queue) = self.core.live(Site::caller("is_idle"), "a query")?;
        queue.is_idle(call)
    }

    /// This stream's own value of type `T`, made by `create` on first use.
    ///
    /// Libraries keep scratch memory here. The value drops with the stream, or at a reset, so it
    /// must not hold the `Stream` or its `Device`; buffers and kernels are fine.
    ///
    /// # Errors
    /// Those of `create`, which is then tried again next time.
    pub fn local<T: Send + Sync + 'static>(
        &self,
        create: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        self.core.locals.get_or_create(create)
    }

    /// As [`local`](Self::local), without the lock and the reference count that a launch would notice.
    ///
    /// # Safety
    /// The result is not used after a reset of the device.
    ///
    /// # Errors
    /// As for [`local`](Self::local).
    #[doc(hidden)]
    #[inline]
    pub unsafe fn borrow_local<T: Send + Sync + 'static>(
        &self,
        create: impl FnOnce() -> Result<T>,
    ) -> Result<&T> {
        // SAFETY: passed on to the caller, as only a reset clears them.
        unsafe { self.core.locals.borrow(create) }
    }
}

impl<B> Clone for Stream<B> {
    fn clone(&self) -> Self {
        Self::from_core(Arc::clone(&self.core))
    }
}

impl<B> fmt::Debug for Stream<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DeviceQueue { context, queue } = &*self.core.home;
        write!(f, "Stream({} on {})", queue.id, context.label)
    }
}

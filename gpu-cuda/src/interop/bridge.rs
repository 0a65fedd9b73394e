//! One stream that both libraries hold, and what keeps it alive for each.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::CudaStream;
use gpu_core::backend::StreamHandle;
use gpu_core::{Device, Error, ErrorKind, GpuBackend, Result, Stream};

use super::{Scope, checked, context, require_context};

/// `CU_STREAM_PER_THREAD`, which the bindings lack.
const PER_THREAD_STREAM: usize = 2;

/// Our streams that cudarc holds. Its handle may outlive the bridge, in a slice or a `CudaBlas`, and
/// cannot own anything, so each stream is kept here until that handle is gone.
static HELD: Mutex<Vec<Held>> = Mutex::new(Vec::new());

struct Held {
    /// A strong share, or `Arc::into_inner` could take the handle out and leave no trace of it.
    handle: Arc<CudaStream>,
    _stream: Box<dyn Any + Send>,
}

/// One CUDA stream, as anygpu's [`Stream`] and as cudarc's. Make it once, and keep it.
///
/// Work that the two queue on it runs in the order of the calls. Memory crosses in a
/// [`scope`](Self::scope). Do not begin one of cudarc's captures on it: its graphs keep no memory
/// alive, of either library.
pub struct Bridge<B> {
    ours: Stream<B>,
    theirs: Arc<CudaStream>,
    _release: Release,
}

/// Lets go of the streams that cudarc no longer holds. It is the bridge's last field to drop.
struct Release;

impl Drop for Release {
    fn drop(&mut self) {
        let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
        let unused: Vec<_> =
            held.extract_if(.., |held| Arc::get_mut(&mut held.handle).is_some()).collect();
        drop(held);
        drop(unused);
    }
}

impl<B: GpuBackend> Bridge<B> {
    /// Shares `stream` with cudarc.
    ///
    /// # Errors
    /// `Unsupported` if its device is not CUDA's; `InvalidArgument` in a capture.
    #[track_caller]
    pub fn new(stream: &Stream<B>) -> Result<Self> {
        let device = stream.device();
        let (context, handle) = (context(&device)?, stream.raw_handle()?);
        // SAFETY: the stream is of this context, `HELD` keeps it, and a scope orders shared memory.
        let theirs = unsafe { context.wrap_borrowed_stream(handle.as_raw()) };
        // A context of the user's own that has one stream has tracked none of its work.
        checked(&device, theirs.join(&context.default_stream()))?;
        let entry = Held { handle: Arc::clone(&theirs), _stream: Box::new(stream.clone()) };
        HELD.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
        Ok(Self { ours: stream.clone(), theirs, _release: Release })
    }

    /// Shares cudarc's `stream`, which may be its default one, with `device`.
    ///
    /// # Errors
    /// `Unsupported` if the device is not CUDA's; `InvalidArgument` if the stream is not in its
    /// primary context, or is the per-thread stream.
    #[track_caller]
    pub fn from_cudarc(device: &Device<B>, stream: &Arc<CudaStream>) -> Result<Self> {
        require_context(device, &*context(device)?, stream.context())?;
        if stream.cu_stream().addr() == PER_THREAD_STREAM {
            let message = "the per-thread stream cannot be shared: each thread has another";
            return Err(Error::new(ErrorKind::InvalidArgument, "Bridge::from_cudarc", message));
        }
        // SAFETY: it is one stream of the primary context, and its borrower holds it to the end.
        let ours = unsafe { device.borrow_stream(StreamHandle::from_raw(stream.cu_stream()))? };
        ours.local(|| Ok(Arc::clone(stream)))?;
        Ok(Self { ours, theirs: Arc::clone(stream), _release: Release })
    }

    /// The stream, for anygpu's calls.
    pub fn stream(&self) -> &Stream<B> {
        &self.ours
    }

    /// The stream, for cudarc's calls and its libraries.
    pub fn cudarc_stream(&self) -> &Arc<CudaStream> {
        &self.theirs
    }

    /// Runs `body`, in which each library may use the other's memory. The host does not wait: the
    /// work that `body` queues is ordered behind that memory's earlier uses, and ahead of its later
    /// uses and its reuse, even if `body` panics.
    ///
    /// # Errors
    /// Those of `body`, and any fault that has killed the device.
    #[track_caller]
    pub fn scope<'env, R, E: From<Error>>(
        &'env self,
        body: impl FnOnce(&Scope<'env, B>) -> Result<R, E>,
    ) -> Result<R, E> {
        let scope = Scope::new(self);
        let output = body(&scope);
        let closed = scope.close();
        let output = output?;
        closed?;
        Ok(output)
    }
}

impl<B> Clone for Bridge<B> {
    fn clone(&self) -> Self {
        Self { ours: self.ours.clone(), theirs: Arc::clone(&self.theirs), _release: Release }
    }
}

impl<B> fmt::Debug for Bridge<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bridge").field(&self.ours).finish()
    }
}

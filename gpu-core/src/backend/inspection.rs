//! A check of memory that the host makes between two operations of a stream.

use std::fmt;
use std::sync::Arc;

use super::Status;

/// What [`stream_inspect`](super::GpuBackend::stream_inspect) runs. A clone is the same check.
#[derive(Clone)]
pub struct Inspection(Arc<dyn Fn() -> Vec<Status> + Send + Sync>);

impl Inspection {
    pub(crate) fn new(check: impl Fn() -> Vec<Status> + Send + Sync + 'static) -> Self {
        Self(Arc::new(check))
    }

    /// Makes the check, and returns its findings.
    ///
    /// # Safety
    /// It is called once, when the stream's earlier work is finished and its later work has not
    /// started. It reads and writes the device's memory in place.
    pub unsafe fn run(&self) -> Vec<Status> {
        (self.0)()
    }
}

impl fmt::Debug for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Inspection")
    }
}

//! What each stream keeps for its loops.

use std::sync::{Arc, Mutex, MutexGuard};

use gpu_core::{GpuBackend, Result, Stream};

use super::kept::{Kept, Mailboxes, Posts, lock};
use super::library::Library;

const LABEL: &str = "anygpu::loops scratch";

pub(crate) struct Scratch<B> {
    pub library: Arc<Library<B>>,
    pub mailboxes: Mailboxes<B>,
    partials: Mutex<Kept<u8, B>>,
    posts: Mutex<Posts<B>>,
}

impl<B: GpuBackend> Scratch<B> {
    /// # Safety
    /// The result is not used after a reset of the device.
    #[inline]
    pub unsafe fn of(stream: &Stream<B>) -> Result<&Self> {
        let create = || {
            Ok(Self {
                library: Library::of(&stream.device())?,
                mailboxes: Mailboxes::new("anygpu::loops answer"),
                partials: Mutex::new(Kept::new(LABEL)),
                posts: Mutex::new(Posts::new(LABEL)),
            })
        };
        // SAFETY: passed on to the caller.
        unsafe { stream.borrow_local(create) }
    }

    /// A reduction's count of finished blocks, which is zero between launches, and then its blocks'
    /// results.
    pub fn partials(&self) -> MutexGuard<'_, Kept<u8, B>> {
        lock(&self.partials)
    }

    /// What the tiles of a scan or a selection tell each other.
    pub fn posts(&self) -> MutexGuard<'_, Posts<B>> {
        lock(&self.posts)
    }
}

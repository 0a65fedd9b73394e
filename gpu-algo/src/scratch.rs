//! The small buffers that each stream keeps for its primitives.

use std::sync::{Arc, Mutex};

use gpu_core::{GpuBackend, Result, Stream};
use gpu_loops::__algo::{Kept, Mailboxes, Posts};

use crate::library::Library;

const LABEL: &str = "anygpu::algo scratch";

pub(crate) struct Scratch<B> {
    pub library: Arc<Library<B>>,
    pub buffers: Mutex<Buffers<B>>,
    pub mailboxes: Mailboxes<B>,
}

pub(crate) struct Buffers<B> {
    /// A count of blocks or of tickets, which is zero between launches.
    pub arrivals: Kept<u32, B>,
    /// The results of a reduction's blocks, which mean nothing between launches.
    pub partials: Kept<u8, B>,
    /// The counts of a sort's digits or of a histogram's bins, which are zero between launches.
    pub totals: Kept<u64, B>,
    pub posts: Posts<B>,
}

impl<B: GpuBackend> Scratch<B> {
    pub fn of(stream: &Stream<B>) -> Result<Arc<Self>> {
        stream.local(|| {
            let buffers = Buffers {
                arrivals: Kept::new(LABEL),
                partials: Kept::new(LABEL),
                totals: Kept::new(LABEL),
                posts: Posts::new(LABEL),
            };
            Ok(Self {
                library: Library::of(&stream.device())?,
                buffers: Mutex::new(buffers),
                mailboxes: Mailboxes::new("anygpu::algo answer"),
            })
        })
    }
}

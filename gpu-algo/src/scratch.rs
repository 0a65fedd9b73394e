//! The small buffers that each stream keeps for its primitives.
//!
//! Every kernel leaves them ready for the next. So no launch is spent on clearing them, a graph can
//! be replayed with the same arguments, and threads that share a stream may interleave their launches.

use std::sync::{Arc, Mutex};

use gpu_core::{Buffer, DeviceCopy, GpuBackend, Pinned, Pod, Result, Slice, Stream};

use crate::library::Library;

pub(crate) struct Scratch<B> {
    pub library: Arc<Library<B>>,
    pub buffers: Mutex<Buffers<B>>,
    /// Host memory that kernels write answers to. A call takes one out for as long as it waits.
    pub mailboxes: Mutex<Vec<Pinned<u8, B>>>,
}

pub(crate) struct Buffers<B> {
    /// A count of blocks, which is zero between launches.
    pub arrivals: Kept<u32, B>,
    /// The results of a reduction's blocks, which mean nothing between launches.
    pub partials: Kept<u8, B>,
}

/// A buffer that starts as zeros, and is replaced when it is too short.
pub(crate) struct Kept<T, B>(Option<Buffer<T, B>>);

impl<T: Pod + DeviceCopy, B: GpuBackend> Kept<T, B> {
    #[track_caller]
    pub fn at_least(&mut self, stream: &Stream<B>, len: usize) -> Result<&mut Slice<T, B>> {
        let buffer = match self.0.take() {
            Some(buffer) if buffer.len() >= len => buffer,
            // SAFETY: a capture zeroes each allocation once, which spares every replay a fill.
            _ if stream.is_capturing() => unsafe { stream.uninit(len)? },
            _ => stream.zeros(len.next_power_of_two())?.with_label("anygpu::algo scratch"),
        };
        Ok(self.0.insert(buffer))
    }
}

impl<B: GpuBackend> Scratch<B> {
    pub fn of(stream: &Stream<B>) -> Result<Arc<Self>> {
        stream.local(|| {
            let buffers = Buffers { arrivals: Kept(None), partials: Kept(None) };
            Ok(Self {
                library: Library::of(&stream.device())?,
                buffers: Mutex::new(buffers),
                mailboxes: Mutex::default(),
            })
        })
    }
}

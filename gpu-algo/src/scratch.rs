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
    /// A count of blocks or of tickets, which is zero between launches.
    pub arrivals: Kept<u32, B>,
    /// The results of a reduction's blocks, which mean nothing between launches.
    pub partials: Kept<u8, B>,
    /// A sort's count of each digit, which is zero between launches.
    pub digit_totals: Kept<u64, B>,
    /// The ticket counter and the posts of `chain.h`, and how many launches have used them.
    posts: Kept<u64, B>,
    chained_launches: u32,
}

/// As in `chain.h`.
const COUNTER_WORDS: usize = 32;

/// A post names its launch in 30 bits, so old ones are dropped before that number comes round. A graph
/// needs no such care: each replay writes anew every post that the next one reads.
const LAUNCHES_BETWEEN_CLEARINGS: u32 = 1 << 29;

impl<B: GpuBackend> Buffers<B> {
    /// The scratch memory for one launch in which `tiles` tiles pass on totals of type `T`.
    #[track_caller]
    pub fn posts_for<T>(&mut self, stream: &Stream<B>, tiles: usize) -> Result<&mut Slice<u64, B>> {
        self.chained_launches = (self.chained_launches + 1) % LAUNCHES_BETWEEN_CLEARINGS;
        if self.chained_launches == 0 {
            self.posts = Kept(None);
        }
        // There is a post for each tile and each group, and on the CPU each tile is a group.
        let words = 2 * tiles * size_of::<T>().div_ceil(size_of::<u32>());
        self.posts.at_least(stream, COUNTER_WORDS + words)
    }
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
            let buffers = Buffers {
                arrivals: Kept(None),
                partials: Kept(None),
                digit_totals: Kept(None),
                posts: Kept(None),
                chained_launches: 0,
            };
            Ok(Self {
                library: Library::of(&stream.device())?,
                buffers: Mutex::new(buffers),
                mailboxes: Mutex::default(),
            })
        })
    }
}

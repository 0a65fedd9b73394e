//! One call of a primitive: its stream, its scratch memory, and the checks that all of them share.

use std::sync::{Arc, MutexGuard};

use gpu_core::{
    DeviceInfo, Error, ErrorKind, GpuBackend, Kernel, Launch, Pinned, Pod, Result, Slice, Stream,
};

use crate::library::lock;
use crate::scratch::{Buffers, Scratch};
use crate::source::Recipe;
use crate::tuning::Tuning;

/// The largest item that a reduction or a scan combines.
const LARGEST_COMBINED: usize = 128;

pub(crate) struct Call<'a, B> {
    /// The public function, for errors.
    name: &'static str,
    pub stream: &'a Stream<B>,
    pub tuning: Tuning,
    scratch: Arc<Scratch<B>>,
}

impl<'a, B: GpuBackend> Call<'a, B> {
    pub fn new(name: &'static str, stream: &'a Stream<B>) -> Result<Self> {
        let scratch = Scratch::of(stream)?;
        Ok(Self { name, stream, tuning: scratch.library.tuning(), scratch })
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.scratch.library.info
    }

    pub fn buffers(&self) -> MutexGuard<'_, Buffers<B>> {
        lock(&self.scratch.buffers)
    }

    #[track_caller]
    pub fn kernel(&self, recipe: Recipe<'_>) -> Result<Kernel<B>> {
        self.scratch.library.kernel(self.stream, recipe)
    }

    #[track_caller]
    pub fn invalid(&self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::InvalidArgument, self.name, message)
    }

    /// Refuses an argument, called `what`, whose length is not `wanted`.
    #[track_caller]
    pub fn check_len(&self, what: &str, len: usize, wanted: usize) -> Result<()> {
        if len == wanted {
            return Ok(());
        }
        Err(self.invalid(format!("the length of {what} is {len}, and must be {wanted}")))
    }

    /// Refuses a type that is too large to pass between the threads of a block.
    #[track_caller]
    pub fn check_combinable<T>(&self) -> Result<()> {
        if (1..=LARGEST_COMBINED).contains(&size_of::<T>()) {
            return Ok(());
        }
        let (name, size) = (std::any::type_name::<T>(), size_of::<T>());
        Err(self.invalid(format!(
            "`{name}` has {size} bytes, and an operator combines items of 1 to {LARGEST_COMBINED}"
        )))
    }

    /// A launch of `blocks` blocks.
    #[track_caller]
    pub fn grid(&self, blocks: usize, threads: usize) -> Result<Launch<'static>> {
        match u32::try_from(blocks) {
            Ok(blocks) => Ok(Launch::new(blocks, threads as u32)),
            Err(_) => {
                Err(self.invalid(format!("the input needs {blocks} blocks, too many for a grid")))
            }
        }
    }

    /// Host memory for one `T`, which a kernel can write and [`receive`](Self::receive) reads.
    #[track_caller]
    pub fn mailbox(&self) -> Result<Pinned<u8, B>> {
        if self.stream.is_capturing() {
            let name = self.name;
            return Err(self.invalid(format!(
                "`{name}` waits for its answer, so it cannot be captured; `{name}_into` can"
            )));
        }
        let spare = lock(&self.scratch.mailboxes).pop();
        match spare {
            Some(mailbox) => Ok(mailbox),
            None => Ok(self.stream.pinned(LARGEST_COMBINED)?.with_label("anygpu::algo answer")),
        }
    }

    /// Waits for the stream, and takes what its kernel left in `mailbox`.
    #[track_caller]
    pub fn receive<T: Pod>(&self, mailbox: Pinned<u8, B>) -> Result<T> {
        self.stream.synchronize()?;
        let answer = bytemuck::pod_read_unaligned(&mailbox.as_slice()?[..size_of::<T>()]);
        lock(&self.scratch.mailboxes).push(mailbox);
        Ok(answer)
    }

    /// The bytes of `scalar`, which must be one item long.
    #[track_caller]
    pub fn scalar<'s, T: Pod>(
        &self,
        scalar: &'s mut Slice<T, B>,
    ) -> Result<gpu_core::ViewMut<'s, u8, B>> {
        self.check_len("the result", scalar.len(), 1)?;
        scalar.cast_mut()
    }
}

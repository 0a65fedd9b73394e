//! One call of a primitive: its stream, its scratch memory, and the checks that all of them share.

use std::sync::{Arc, MutexGuard};

use bytemuck::checked::{self, CheckedBitPattern};
use gpu_core::{
    DeviceInfo, DevicePtr, Error, ErrorKind, GpuBackend, Kernel, KernelArg, Launch, OuterCall,
    Pinned, Pod, Result, Slice, Stream, ViewMut,
};

use crate::Index;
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
    _outer: OuterCall,
}

impl<'a, B: GpuBackend> Call<'a, B> {
    /// Until it is dropped, every error on this thread names `name` and the caller's line.
    #[track_caller]
    pub fn new(name: &'static str, stream: &'a Stream<B>) -> Result<Self> {
        let outer = OuterCall::enter(name);
        let scratch = Scratch::of(stream)?;
        Ok(Self { name, stream, tuning: scratch.library.tuning(), scratch, _outer: outer })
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

    /// Refuses more items than an `I` can count.
    #[track_caller]
    pub fn check_countable<I: Index>(&self, count: usize) -> Result<()> {
        if size_of::<I>() >= size_of::<usize>() || u32::try_from(count).is_ok() {
            return Ok(());
        }
        Err(self.invalid(format!("`u32` cannot count {count} items; use an output of `u64`")))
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

    /// Refuses a type with no bytes.
    #[track_caller]
    pub fn check_movable<T>(&self) -> Result<()> {
        if size_of::<T>() > 0 {
            return Ok(());
        }
        Err(self.invalid(format!("`{}` has no bytes to move", std::any::type_name::<T>())))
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

    /// The most blocks that a reduction starts.
    pub fn most_blocks(&self) -> usize {
        self.tuning.most_blocks(self.info())
    }

    /// Host memory for an answer, which a kernel can write and [`receive`](Self::receive) reads.
    #[track_caller]
    pub fn mailbox(&self) -> Result<Pinned<u8, B>> {
        self.scratch.mailboxes.take(self.name, self.stream, LARGEST_COMBINED)
    }

    /// Waits for the stream, and takes what its kernel left in `mailbox`.
    #[track_caller]
    pub fn receive<T: CheckedBitPattern>(&self, mailbox: Pinned<u8, B>) -> Result<T> {
        let read = |bytes: &[u8]| checked::pod_read_unaligned(&bytes[..size_of::<T>()]);
        self.scratch.mailboxes.receive(self.stream, mailbox, read)
    }

    /// The bytes of `scalar`, which must be one item long.
    #[track_caller]
    pub fn scalar<'s, T: Pod>(&self, scalar: &'s mut Slice<T, B>) -> Result<ViewMut<'s, u8, B>> {
        self.check_len("`result`", scalar.len(), 1)?;
        scalar.cast_mut()
    }

    #[track_caller]
    pub fn index_check(&self) -> Result<IndexCheck<B>> {
        if self.stream.is_capturing() {
            return Ok(IndexCheck(None));
        }
        let mut mailbox = self.mailbox()?;
        mailbox.as_mut_slice()?.fill(0);
        Ok(IndexCheck(Some(mailbox)))
    }

    /// Waits for the position of a bad index, if there is one. A capture learns of none.
    #[track_caller]
    pub fn culprit(&self, check: IndexCheck<B>) -> Result<Option<usize>> {
        let Some(mailbox) = check.0 else { return Ok(None) };
        Ok(self.receive::<usize>(mailbox)?.checked_sub(1))
    }
}

/// Where a kernel reports a bad index, as `refuse` in `words.h` does. A capture has no such place.
pub(crate) struct IndexCheck<B>(Option<Pinned<u8, B>>);

impl<B: GpuBackend> IndexCheck<B> {
    /// The kernel's argument.
    pub fn place(&mut self) -> Box<dyn KernelArg<B> + '_> {
        match &mut self.0 {
            Some(mailbox) => Box::new(mailbox),
            None => Box::new(DevicePtr::NULL),
        }
    }
}

/// A function that returns an answer to the host, and its twin that leaves it on the device. `$queue`
/// queues the work, for the bytes `$answer`. The docs before an `unsafe` go to both functions.
macro_rules! with_answer {
    (
        $(#[$doc:meta])*
        [$($(#[$hazards:meta])+ $safety:ident)?]
        $name:ident, $into:ident[$($generics:tt)*]($($argument:ident: $type:ty),*)
            -> $host:ty, $device:ty = |$call:ident, $answer:ident| $queue:expr
    ) => {
        $(#[$doc])*
        /// In a capture it is refused, as it waits for the stream.
        ///
        $($(#[$hazards])+)?
        #[track_caller]
        pub $($safety)? fn $name<$($generics)*, B: GpuBackend>(
            stream: &Stream<B>,
            $($argument: $type),*
        ) -> Result<$host> {
            let $call = Call::new(stringify!($name), stream)?;
            let mut mailbox = $call.mailbox()?;
            let $answer = &mut *mailbox;
            $queue?;
            $call.receive(mailbox)
        }

        #[doc = concat!("As [`", stringify!($name), "()`], with the answer in the one item of `result`.")]
        /// It does not wait, and can be captured.
        ///
        $($(#[$hazards])+)?
        ///
        /// # Errors
        #[doc = concat!("Those of [`", stringify!($name), "()`] for its input;")]
        /// `InvalidArgument` if `result` is not one item long.
        #[track_caller]
        pub $($safety)? fn $into<$($generics)*, B: GpuBackend>(
            stream: &Stream<B>,
            result: &mut Slice<$device, B>,
            $($argument: $type),*
        ) -> Result<()> {
            let $call = Call::new(stringify!($into), stream)?;
            let $answer = &mut *$call.scalar(result)?;
            $queue
        }
    };
}
pub(crate) use with_answer;

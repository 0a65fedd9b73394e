//! Questions about an array of flags: whether any is set, whether all are, and how many.

use gpu_core::{GpuBackend, KernelArg, Result, Slice, Stream};

use crate::call::{Call, with_answer};
use crate::reduce::Terms;
use crate::source::Value;
use crate::{Flag, Operator};

/// The struct of `items.h` that turns a total into a `u32` of zero or one.
const TRUTH: Value = Value::Type("algo::Truth");

impl<B: GpuBackend> Call<'_, B> {
    /// Queues a test of whether the flags' largest or smallest, as `operator` chooses, is set.
    #[track_caller]
    fn queue_test<F: Flag>(
        &self,
        answer: &mut Slice<u8, B>,
        flags: &Slice<F, B>,
        operator: Operator<'_, F::Unsigned>,
    ) -> Result<()> {
        let terms = Terms::items(flags.arg(), flags.len());
        // SAFETY: the flags have the bits of their unsigned type, and each caller has room for a `u32`.
        unsafe { self.queue_reduce((answer, TRUTH), terms, &operator) }
    }

    #[track_caller]
    fn queue_count<F: Flag>(&self, answer: &mut Slice<u8, B>, flags: &Slice<F, B>) -> Result<()> {
        let terms = Terms::flags(flags.arg(), flags.len());
        let operator = Operator::<F::Unsigned>::sum().computed_in::<u64>();
        // SAFETY: the flags have the bits of their unsigned type, and each caller has room for a `u64`.
        unsafe { self.queue_reduce((answer, Value::of::<u64>()), terms, &operator) }
    }
}

with_answer! {
    /// Whether any of the `flags` is not zero. With none, it is false. On the device, the answer is
    /// 1 or 0.
    ///
    /// # Errors
    /// `InvalidArgument` for memory of another device; any fault in earlier work.
    [] any, any_into[F: Flag](flags: &Slice<F, B>) -> bool, u32
        = |call, answer| call.queue_test(answer, flags, Operator::max())
}

with_answer! {
    /// Whether none of the `flags` is zero. With none, it is true. On the device, the answer is 1 or 0.
    ///
    /// # Errors
    /// As for [`any`].
    [] all, all_into[F: Flag](flags: &Slice<F, B>) -> bool, u32
        = |call, answer| call.queue_test(answer, flags, Operator::min())
}

with_answer! {
    /// How many of the `flags` are not zero.
    ///
    /// ```
    /// # use gpu_core::{GpuBackend, Result, Stream};
    /// # fn example<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    /// let escaped = stream.upload(&[0u8, 1, 0, 7])?;
    /// assert_eq!(gpu_algo::count(stream, &escaped)?, 2);
    /// assert!(gpu_algo::any(stream, &escaped)? && !gpu_algo::all(stream, &escaped)?);
    /// # Ok(()) }
    /// # example(gpu_core::Device::<gpu_host::Host>::open(0)?.stream())?;
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`any`].
    [] count, count_into[F: Flag](flags: &Slice<F, B>) -> usize, u64
        = |call, answer| call.queue_count(answer, flags)
}

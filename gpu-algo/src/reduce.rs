//! Reductions: many items to one, in one launch.

use gpu_core::{Arg, CppType, DevicePtr, GpuBackend, KernelArg, Pod, Result, Slice, Stream};

use crate::call::{Call, with_answer};
use crate::code::{self, Form, WITH_CODE, WITHOUT_CODE};
use crate::source::{File, Recipe, Value, WIDEST_ACCESS, kernel_file};
use crate::{Code, Narrow, Number, Operator};

const FILE: File = kernel_file!("reduce.cu");

/// A block on the CPU is worth starting only for this many bytes.
const LEAST_SERIAL_BYTES: usize = 64 << 10;

/// What is combined.
pub(crate) struct Terms<'a, B> {
    /// One of the `Terms` of `items.h`.
    kind: &'static str,
    count: usize,
    /// The second is the first again, unless the terms are products.
    arrays: [Arg<'a, B>; 2],
    code: Option<&'a Code<'a, B>>,
}

impl<'a, B> Terms<'a, B> {
    pub fn items(items: Arg<'a, B>, count: usize) -> Self {
        Self { kind: "Terms::items", count, arrays: [items; 2], code: None }
    }

    /// A one for each item that is not zero.
    pub fn flags(flags: Arg<'a, B>, count: usize) -> Self {
        Self { kind: "Terms::flags", ..Self::items(flags, count) }
    }

    /// The items with their places.
    fn placed(items: Arg<'a, B>, count: usize) -> Self {
        Self { kind: "Terms::placed", ..Self::items(items, count) }
    }

    fn products(arrays: [Arg<'a, B>; 2], count: usize) -> Self {
        Self { kind: "Terms::products", count, arrays, code: None }
    }

    fn code(code: &'a Code<'a, B>, count: usize) -> Self {
        Self { kind: "Terms::code", count, arrays: [DevicePtr::NULL.arg(); 2], code: Some(code) }
    }
}

/// What a search for the smallest or the largest item gives.
#[derive(Clone, Copy)]
enum Sought {
    Item,
    /// Its place, as a `u64`.
    Place,
}

impl<B: GpuBackend> Call<'_, B> {
    /// Queues a reduction, whose total goes to the start of `answer` as an `answer_type`.
    ///
    /// # Safety
    /// The user's code in `operator` and `terms` is sound, any arrays hold their count of `T`, and
    /// `answer` can hold the answer.
    #[track_caller]
    pub unsafe fn queue_reduce<T: CppType + Pod>(
        &self,
        (answer, answer_type): (&mut Slice<u8, B>, Value),
        terms: Terms<'_, B>,
        operator: &Operator<'_, T>,
    ) -> Result<()> {
        self.check_combinable::<T>()?;
        let Terms { kind, count, arrays: [first, second], code } = terms;
        let user = match code {
            Some(code) => {
                let parameters = &format!("{} i", code.index);
                let form = Form { returns: Some(T::CPP_NAME), parameters };
                operator.around(code.text(self, form)?, code.header)
            }
            None => operator.text(),
        };
        let tile = self.tuning.reduce;
        let per_thread =
            (tile.per_thread * WIDEST_ACCESS / size_of::<T>()).clamp(1, tile.per_thread);
        let [stored, item, combine] = operator.settings();
        let settings = &[
            stored,
            item,
            combine,
            ("Answer", answer_type),
            ("terms", Value::Constant(kind)),
            if code.is_some() { WITH_CODE } else { WITHOUT_CODE },
            ("threads", Value::Number(tile.threads)),
            ("per_thread", Value::Number(per_thread)),
        ];
        let kernel =
            self.kernel(Recipe { file: &FILE, kernel: "algo::reduce", settings, user: &user })?;

        let block_bytes = match tile.threads {
            1 => LEAST_SERIAL_BYTES,
            threads => threads * tile.per_thread * WIDEST_ACCESS,
        };
        let most_blocks = self.most_blocks();
        let blocks =
            count.saturating_mul(size_of::<T>()).div_ceil(block_bytes).clamp(1, most_blocks);
        let buffers = &mut *self.buffers();
        let partial_bytes = size_of::<T>().max(size_of::<(u64, u64)>());
        let partials = buffers.partials.at_least(self.stream, most_blocks * partial_bytes)?;
        let arrivals = buffers.arrivals.at_least(self.stream, 1)?;
        let identity = operator.identity.arg();
        // The check for NaNs goes by an argument's type. What follows the answer in a mailbox is stale.
        let (mut bytes, single, double);
        let answer = match answer_type {
            Value::Type(f32::CPP_NAME) => {
                bytes = answer.slice_mut(..size_of::<f32>())?;
                single = bytes.cast_mut::<f32>()?;
                single.arg()
            }
            Value::Type(f64::CPP_NAME) => {
                bytes = answer.slice_mut(..size_of::<f64>())?;
                double = bytes.cast_mut::<f64>()?;
                double.arg()
            }
            _ => answer.arg(),
        };
        let own = [first, second, count.arg(), identity, partials.arg(), arrivals.arg(), answer];
        let launch = self.grid(blocks, tile.threads)?;
        // SAFETY: the kernel reads `count` items of each array and writes a partial result for each
        // block. The caller vouches for the rest.
        unsafe { kernel.launch_args(self.stream, launch, &code::arguments(&own, code)) }
    }

    /// Queues the sum of `x`, or of its products with `y`.
    #[track_caller]
    fn queue_sum<T: Number>(
        &self,
        answer: &mut Slice<u8, B>,
        x: &Slice<T, B>,
        y: Option<&Slice<T, B>>,
    ) -> Result<()> {
        let (x, second) = (x.cast::<T::Wrapping>()?, y.unwrap_or(x).cast::<T::Wrapping>()?);
        self.check_len("`y`", second.len(), x.len())?;
        let terms = match y {
            Some(_) => Terms::products([x.arg(), second.arg()], x.len()),
            None => Terms::items(x.arg(), x.len()),
        };
        let answer = (answer, Value::of::<T::Wrapping>());
        // SAFETY: there is no user's code, and every answer's place holds a `T`.
        unsafe { self.queue_reduce(answer, terms, &Operator::<T::Wrapping>::sum()) }
    }

    /// Queues a search for the smallest or the largest item, or for its place.
    #[track_caller]
    fn queue_extreme<T: Number>(
        &self,
        answer: &mut Slice<u8, B>,
        (x, sought): (&Slice<T, B>, Sought),
        operator: Operator<'_, T>,
    ) -> Result<()> {
        if x.is_empty() {
            return Err(self.invalid("the input is empty, so it has no smallest or largest item"));
        }
        let (terms, answer_type) = match sought {
            Sought::Item => (Terms::items(x.arg(), x.len()), Value::of::<T>()),
            Sought::Place => (Terms::placed(x.arg(), x.len()), Value::Type("uint64_t")),
        };
        // SAFETY: there is no user's code, and each caller gives room for its kind of answer.
        unsafe { self.queue_reduce((answer, answer_type), terms, &operator) }
    }
}

with_answer! {
    /// The sum of `x`, which is zero if `x` is empty.
    ///
    /// Integers wrap. Floats are added in a tree that depends only on the length and the device, so
    /// every run gives the same bits. None of `n` items is rounded more than `log2(n) + 64` times.
    /// Half floats add up in `f32`, and the total is rounded back. [`widening_sum`] keeps a total
    /// that is too large for the items' type.
    ///
    /// # Errors
    /// `InvalidArgument` for memory of another device; any fault in earlier work.
    [] sum, sum_into[T: Number](x: &Slice<T, B>) -> T, T
        = |call, answer| call.queue_sum(answer, x, None)
}

with_answer! {
    /// As [`sum`], in the items' [wider type](Narrow::Wide).
    ///
    /// ```
    /// # use gpu_core::{GpuBackend, Result, Stream};
    /// # fn example<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    /// let pixels = stream.upload(&[200u8, 100])?;
    /// assert_eq!(gpu_algo::widening_sum(stream, &pixels)?, 300);
    /// # Ok(()) }
    /// # example(gpu_core::Device::<gpu_host::Host>::open(0)?.stream())?;
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`sum`].
    [] widening_sum, widening_sum_into[T: Narrow](x: &Slice<T, B>) -> T::Wide, T::Wide
        // SAFETY: there is no user's code, and the answer's place holds the wider type.
        = |call, answer| unsafe {
            let operator = Operator::<T>::sum().computed_in::<T::Wide>();
            let terms = Terms::items(x.arg(), x.len());
            call.queue_reduce((answer, Value::of::<T::Wide>()), terms, &operator)
        }
}

with_answer! {
    /// The sum of the products of `x` and `y`, by the rules of [`sum`].
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ; otherwise as for [`sum`].
    [] dot, dot_into[T: Number](x: &Slice<T, B>, y: &Slice<T, B>) -> T, T
        = |call, answer| call.queue_sum(answer, x, Some(y))
}

with_answer! {
    /// The smallest item of `x`. As with [`f64::min`], it is a NaN only if every item is.
    /// [`min_or_nan`] hides none.
    ///
    /// # Errors
    /// `InvalidArgument` if `x` is empty; otherwise as for [`sum`].
    [] min, min_into[T: Number](x: &Slice<T, B>) -> T, T
        = |call, answer| call.queue_extreme(answer, (x, Sought::Item), Operator::min())
}

with_answer! {
    /// The index of the first item of `x` that equals its [`min`], or 0 if every item is a NaN.
    ///
    /// # Errors
    /// As for [`min`].
    [] argmin, argmin_into[T: Number](x: &Slice<T, B>) -> usize, u64
        = |call, answer| call.queue_extreme(answer, (x, Sought::Place), Operator::min())
}

with_answer! {
    /// The largest item of `x`. As with [`f64::max`], it is a NaN only if every item is.
    /// [`max_or_nan`] hides none.
    ///
    /// # Errors
    /// `InvalidArgument` if `x` is empty; otherwise as for [`sum`].
    [] max, max_into[T: Number](x: &Slice<T, B>) -> T, T
        = |call, answer| call.queue_extreme(answer, (x, Sought::Item), Operator::max())
}

with_answer! {
    /// The index of the first item of `x` that equals its [`max`], or 0 if every item is a NaN.
    ///
    /// # Errors
    /// As for [`max`].
    [] argmax, argmax_into[T: Number](x: &Slice<T, B>) -> usize, u64
        = |call, answer| call.queue_extreme(answer, (x, Sought::Place), Operator::max())
}

with_answer! {
    /// The smallest item of `x`, or a NaN if any item is one.
    ///
    /// # Errors
    /// As for [`min`].
    [] min_or_nan, min_or_nan_into[T: Number](x: &Slice<T, B>) -> T, T
        = |call, answer| call.queue_extreme(answer, (x, Sought::Item), Operator::min_or_nan())
}

with_answer! {
    /// The index of the first NaN in `x`, or its [`argmin`] if there is none.
    ///
    /// # Errors
    /// As for [`min`].
    [] argmin_or_nan, argmin_or_nan_into[T: Number](x: &Slice<T, B>) -> usize, u64
        = |call, answer| call.queue_extreme(answer, (x, Sought::Place), Operator::min_or_nan())
}

with_answer! {
    /// The largest item of `x`, or a NaN if any item is one.
    ///
    /// # Errors
    /// As for [`max`].
    [] max_or_nan, max_or_nan_into[T: Number](x: &Slice<T, B>) -> T, T
        = |call, answer| call.queue_extreme(answer, (x, Sought::Item), Operator::max_or_nan())
}

with_answer! {
    /// The index of the first NaN in `x`, or its [`argmax`] if there is none.
    ///
    /// # Errors
    /// As for [`max`].
    [] argmax_or_nan, argmax_or_nan_into[T: Number](x: &Slice<T, B>) -> usize, u64
        = |call, answer| call.queue_extreme(answer, (x, Sought::Place), Operator::max_or_nan())
}

with_answer! {
    /// Combines the items of `x` with `operator`, in the same order on every run. An empty `x` gives
    /// the identity.
    ///
    /// # Errors
    /// `Compile`, naming the operator's line; `InvalidArgument` for items over 128 bytes, or that
    /// differ from their C++ twin; otherwise as for [`sum`].
    [
        /// # Safety
        /// The operator is C++, and Rust's compiler does not check it. Many threads call it at
        /// once, on any two of the items, its identity and its own results. For all of those it
        /// must have no undefined behaviour, such as a signed overflow, an access out of bounds or
        /// a data race.
        unsafe
    ] reduce, reduce_into[T: CppType + Pod](x: &Slice<T, B>, operator: &Operator<'_, T>) -> T, T
        // SAFETY: passed on to the caller.
        = |call, answer| unsafe {
            call.queue_reduce((answer, Value::of::<T>()), Terms::items(x.arg(), x.len()), operator)
        }
}

with_answer! {
    /// As [`reduce`], over the values of the expression `term` for each `i` below `count`. The
    /// values are never stored, and each is computed once.
    ///
    /// # Errors
    /// `InvalidArgument` for an argument's name that cannot be used; otherwise as for [`reduce`].
    [
        /// # Safety
        /// The term and the operator are C++, and Rust's compiler does not check them.
        /// - `term` runs for all `i` at once. It stays within its arrays, reads nothing
        ///   uninitialised, and has no data race.
        /// - The operator has no undefined behaviour for any two of the terms, its identity and its
        ///   own results.
        unsafe
    ] map_reduce, map_reduce_into[T: CppType + Pod](
        count: usize, term: &Code<'_, B>, operator: &Operator<'_, T>
    ) -> T, T
        // SAFETY: passed on to the caller.
        = |call, answer| unsafe {
            call.queue_reduce((answer, Value::of::<T>()), Terms::code(term, count), operator)
        }
}

//! Runs of equal keys: their keys, their lengths, and reductions of their values.

use gpu_core::{Arg, CppType, DevicePtr, GpuBackend, KernelArg, Pod, Result, Slice, Stream};

use crate::call::{Call, with_answer};
use crate::source::{File, Recipe, Value, kernel_file};
use crate::tuning::Tile;
use crate::{Index, Key, Number, Operator};

const FILE: File = kernel_file!("runs.cu");

/// What is written beside each run's key.
enum Totals<'a, T, B> {
    None,
    Lengths(&'a mut Slice<T, B>),
    /// The output, and the values that are combined.
    Values(&'a mut Slice<T, B>, &'a Slice<T, B>),
}

impl<B: GpuBackend> Call<'_, B> {
    /// # Safety
    /// The user's code in `operator` is sound, and `answer` can hold a `u64`.
    #[track_caller]
    unsafe fn queue_runs<K: Key, T: CppType + Pod>(
        &self,
        answer: &mut Slice<u8, B>,
        (out_keys, keys): (&mut Slice<K, B>, &Slice<K, B>),
        totals: Totals<'_, T, B>,
        operator: &Operator<'_, T>,
    ) -> Result<()> {
        self.check_combinable::<T>()?;
        let (count, null) = (keys.len(), DevicePtr::NULL);
        let (out_totals, values): (Option<Arg<'_, B>>, _) = match &totals {
            Totals::None => {
                self.check_len("`out`", out_keys.len(), count)?;
                (None, None)
            }
            Totals::Lengths(lengths) => {
                self.check_len("`lengths`", lengths.len(), count)?;
                (Some(lengths.arg()), None)
            }
            Totals::Values(out, values) => {
                self.check_len("`values`", values.len(), count)?;
                self.check_len("`out_values`", out.len(), count)?;
                (Some(out.arg()), Some(values.arg()))
            }
        };
        self.check_len("`out_keys`", out_keys.len(), count)?;

        let item_size = operator.computed.size;
        let total_size = if out_totals.is_some() { item_size } else { 0 };
        let Tile { threads, per_thread } = self.tuning.run_items(size_of::<K>() + total_size);
        // Beside a larger item, a wide count takes only what would be padding.
        let is_wide = count > u32::MAX as usize || item_size > size_of::<u32>();
        let (count_type, count_size) = match is_wide {
            true => (Value::of::<u64>(), size_of::<u64>()),
            false => (Value::of::<u32>(), size_of::<u32>()),
        };
        let [window, backoff, prefetch] = self.tuning.chain_settings();
        let [stored, item, combine] = operator.settings();
        let settings = &[
            ("Key", Value::of::<K::Bits>()),
            ("Count", count_type),
            stored,
            item,
            combine,
            ("has_totals", Value::Switch(out_totals.is_some())),
            ("has_values", Value::Switch(values.is_some())),
            ("threads", Value::Number(threads)),
            ("per_thread", Value::Number(per_thread)),
            window,
            backoff,
            prefetch,
        ];
        let user = &operator.text();
        let kernel = self.kernel(Recipe { file: &FILE, kernel: "algo::runs", settings, user })?;
        // With no keys, one block still writes the count.
        let tiles = count.div_ceil(threads * per_thread).max(1);
        let launch = self.grid(tiles, threads)?;
        // As `Carry` in the kernel.
        let carry_align = count_size.max(align_of::<T>());
        let carry_size = carry_align + item_size.next_multiple_of(carry_align);
        let (out_keys, keys) = (out_keys.cast_mut::<K::Bits>()?, keys.cast::<K::Bits>()?);
        let mut buffers = self.buffers();
        let posts = buffers.posts.for_launch(self.stream, tiles, carry_size)?;
        let arguments = [
            out_keys.arg(),
            out_totals.unwrap_or(null.arg()),
            keys.arg(),
            values.unwrap_or(null.arg()),
            count.arg(),
            operator.identity.arg(),
            answer.arg(),
            posts.arg(),
        ];
        // SAFETY: each array has `count` items, and there are no more runs than that. The caller
        // vouches for the rest.
        unsafe { kernel.launch_args(self.stream, launch, &arguments) }
    }

    #[track_caller]
    fn queue_run_lengths<K: Key, I: Index>(
        &self,
        answer: &mut Slice<u8, B>,
        keys: (&mut Slice<K, B>, &Slice<K, B>),
        lengths: &mut Slice<I, B>,
    ) -> Result<()> {
        self.check_countable::<I>(keys.1.len())?;
        // SAFETY: there is no user's code, and both callers give room for a count.
        unsafe { self.queue_runs(answer, keys, Totals::Lengths(lengths), &Operator::sum()) }
    }
}

with_answer! {
    /// Copies the first of each run of equal `keys` to the front of `out`, in order, and returns how
    /// many runs there are. The rest of `out` is left as it was.
    ///
    /// Only neighbours form a run, so sort the keys first to get each one once. Keys are equal if
    /// their bits are, as in a sort: -0 differs from 0, and a NaN equals itself.
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ, or for memory of another device; any fault in
    /// earlier work.
    [] unique, unique_into[K: Key](out: &mut Slice<K, B>, keys: &Slice<K, B>) -> usize, u64
        // SAFETY: there is no user's code.
        = |call, answer| unsafe {
            call.queue_runs(answer, (out, keys), Totals::None, &Operator::<u32>::sum())
        }
}

with_answer! {
    /// As [`unique`], and writes the length of each run to the front of `lengths`.
    ///
    /// # Errors
    /// `InvalidArgument` if an item of `lengths` cannot hold the number of keys; otherwise as for
    /// [`unique`].
    [] run_lengths, run_lengths_into[K: Key, I: Index](
        out_keys: &mut Slice<K, B>, lengths: &mut Slice<I, B>, keys: &Slice<K, B>
    ) -> usize, u64 = |call, answer| call.queue_run_lengths(answer, (out_keys, keys), lengths)
}

macro_rules! built_in {
    ($($(#[$doc:meta])* $name:ident, $into:ident: $operator:ident;)*) => {$(
        with_answer! {
            $(#[$doc])*
            ///
            /// # Errors
            /// `InvalidArgument` unless all four arrays are of one length; otherwise as for
            /// [`unique`].
            [] $name, $into[K: Key, T: Number](
                out_keys: &mut Slice<K, B>,
                out_values: &mut Slice<T, B>,
                keys: &Slice<K, B>,
                values: &Slice<T, B>
            ) -> usize, u64
                // SAFETY: there is no user's code.
                = |call, answer| unsafe {
                    let totals = Totals::Values(out_values, values);
                    call.queue_runs(answer, (out_keys, keys), totals, &Operator::$operator())
                }
        }
    )*};
}

built_in! {
    /// As [`unique`], and writes the sum of each run's `values` to the front of `out_values`. The
    /// sums follow the rules of [`sum`](crate::sum), so floats give the same bits on every run.
    ///
    /// ```
    /// # use gpu_core::{GpuBackend, Result, Stream};
    /// # fn example<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    /// let (cell_of, masses) = (stream.upload(&[4u32, 4, 9])?, stream.upload(&[1.0, 2.0, 4.0])?);
    /// let (mut cells, mut totals) = (stream.zeros(3)?, stream.zeros(3)?);
    /// let runs = gpu_algo::sum_by_key(stream, &mut cells, &mut totals, &cell_of, &masses)?;
    /// assert_eq!(stream.download(&cells.slice(..runs)?)?, [4, 9]);
    /// assert_eq!(stream.download(&totals.slice(..runs)?)?, [3.0, 4.0]);
    /// # Ok(()) }
    /// # example(gpu_core::Device::<gpu_host::Host>::open(0)?.stream())?;
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    sum_by_key, sum_by_key_into: sum;
    /// As [`sum_by_key`], for each run's smallest value, as [`min`](crate::min) finds it.
    min_by_key, min_by_key_into: min;
    /// As [`sum_by_key`], for each run's largest value, as [`max`](crate::max) finds it.
    max_by_key, max_by_key_into: max;
}

with_answer! {
    /// As [`sum_by_key`], with any `operator`. It need not be commutative.
    ///
    /// # Errors
    /// Those of [`reduce`](crate::reduce()) for the operator, and of [`sum_by_key`].
    [
        /// # Safety
        /// The operator is C++, and Rust's compiler does not check it. Many threads call it at
        /// once, on any two of the values, its identity and its own results. For all of those it
        /// must have no undefined behaviour, such as a signed overflow, an access out of bounds or
        /// a data race.
        unsafe
    ] reduce_by_key, reduce_by_key_into[K: Key, T: CppType + Pod](
        out_keys: &mut Slice<K, B>,
        out_values: &mut Slice<T, B>,
        keys: &Slice<K, B>,
        values: &Slice<T, B>,
        operator: &Operator<'_, T>
    ) -> usize, u64
        // SAFETY: passed on to the caller.
        = |call, answer| unsafe {
            call.queue_runs(answer, (out_keys, keys), Totals::Values(out_values, values), operator)
        }
}

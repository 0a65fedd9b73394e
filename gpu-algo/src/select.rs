//! Selection and stable partition, by flags or by a predicate.

use gpu_core::{Arg, CppType, DevicePtr, GpuBackend, KernelArg, Pod, Result, Slice, Stream};

use crate::call::{Call, with_answer};
use crate::code::{self, Form, WITH_CODE, WITHOUT_CODE};
use crate::source::{File, Recipe, Setting, UserText, Value, kernel_file};
use crate::tuning::LARGEST_STAGED;
use crate::{Code, Flag};

const FILE: File = kernel_file!("select.cu");

/// Whether the other items follow the chosen ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rest {
    Dropped,
    Appended,
}

/// What chooses the items, with their type erased.
struct Choice<'a, B> {
    types: [Setting; 3],
    user: UserText,
    code: Option<&'a Code<'a, B>>,
    /// The flags, and the size of one.
    flags: Option<(Arg<'a, B>, usize)>,
}

impl<B: GpuBackend> Call<'_, B> {
    #[track_caller]
    fn queue_flagged<T: Pod, F: Flag>(
        &self,
        answer: &mut Slice<u8, B>,
        (out, x): (&mut Slice<T, B>, &Slice<T, B>),
        flags: &Slice<F, B>,
        rest: Rest,
    ) -> Result<()> {
        self.check_movable::<T>()?;
        self.check_len("`flags`", flags.len(), x.len())?;
        self.check_len("`out`", out.len(), x.len())?;
        let choice = Choice {
            types: [
                ("Item", Value::moved::<T>()),
                ("Passed", Value::Type("void")),
                ("Flag", Value::of::<F::Unsigned>()),
            ],
            user: UserText::default(),
            code: None,
            flags: Some((flags.arg(), size_of::<F>())),
        };
        let (count, out, x) = (x.len(), out.cast_mut::<u8>()?, x.cast::<u8>()?);
        // SAFETY: there is no user's code, and the three arrays have `count` items.
        unsafe {
            self.queue_select(answer, [out.arg(), x.arg()], count, size_of::<T>(), &choice, rest)
        }
    }

    /// # Safety
    /// As for [`select_if`].
    #[track_caller]
    unsafe fn queue_tested<T: CppType + Pod>(
        &self,
        answer: &mut Slice<u8, B>,
        (out, x): (&mut Slice<T, B>, &Slice<T, B>),
        predicate: &Code<'_, B>,
        rest: Rest,
    ) -> Result<()> {
        self.check_movable::<T>()?;
        self.check_len("`out`", out.len(), x.len())?;
        let parameters = &format!("const {}& x, {} i", T::CPP_NAME, predicate.index);
        let item = Value::of::<T>();
        let choice = Choice {
            types: [("Item", item), ("Passed", item), ("Flag", Value::of::<u8>())],
            user: predicate.text(self, Form { returns: Some("bool"), parameters })?,
            code: Some(predicate),
            flags: None,
        };
        // SAFETY: the arrays are of one length, and the caller vouches for the predicate.
        unsafe {
            self.queue_select(answer, [out.arg(), x.arg()], x.len(), size_of::<T>(), &choice, rest)
        }
    }

    /// # Safety
    /// The output, the input and any flags have `count` items. `answer` can hold a `u64`. Any code
    /// is sound, and gives the same answer each time.
    #[track_caller]
    unsafe fn queue_select(
        &self,
        answer: &mut Slice<u8, B>,
        [out, x]: [Arg<'_, B>; 2],
        count: usize,
        item_size: usize,
        choice: &Choice<'_, B>,
        rest: Rest,
    ) -> Result<()> {
        let tile = self.tuning.select;
        let (flags, flag_size) = choice.flags.unwrap_or((DevicePtr::NULL.arg(), 0));
        let is_staged = item_size <= LARGEST_STAGED;
        let per_thread = self.tuning.selected_per_thread(item_size, flag_size);
        let [window, backoff, prefetch] = self.tuning.chain_settings();
        let [item, passed, flag] = choice.types;
        let settings = &[
            item,
            passed,
            flag,
            if choice.code.is_some() { WITH_CODE } else { WITHOUT_CODE },
            ("has_flags", Value::Switch(choice.flags.is_some())),
            ("is_staged", Value::Switch(is_staged)),
            ("threads", Value::Number(tile.threads)),
            ("per_thread", Value::Number(per_thread)),
            window,
            backoff,
            prefetch,
        ];
        let user = &choice.user;
        let kernel = self.kernel(Recipe { file: &FILE, kernel: "algo::select", settings, user })?;
        // With no items, one block still writes the count.
        let tiles = count.div_ceil(tile.threads * per_thread).max(1);
        let launch = self.grid(tiles, tile.threads)?;
        let mut buffers = self.buffers();
        for takes_rest in [false, true].into_iter().take(1 + usize::from(rest == Rest::Appended)) {
            let posts = buffers.posts.for_launch(self.stream, tiles, size_of::<u64>())?;
            let own = [out, x, count.arg(), flags, takes_rest.arg(), answer.arg(), posts.arg()];
            // SAFETY: the two launches together write each item of the input once, at most.
            unsafe {
                kernel.launch_args(self.stream, launch, &code::arguments(&own, choice.code))?
            };
        }
        Ok(())
    }
}

with_answer! {
    /// Copies the items of `x` whose flag is not zero to the front of `out`, in order, and returns
    /// how many they are. The rest of `out` is left as it was.
    ///
    /// # Errors
    /// `InvalidArgument` unless all three are of one length, for items of no size, or for memory of
    /// another device; any fault in earlier work.
    [] select, select_into[T: Pod, F: Flag](out: &mut Slice<T, B>, x: &Slice<T, B>, flags: &Slice<F, B>)
        -> usize, u64 = |call, answer| call.queue_flagged(answer, (out, x), flags, Rest::Dropped)
}

with_answer! {
    /// As [`select`], and the other items follow, also in order.
    ///
    /// # Errors
    /// As for [`select`].
    [] partition, partition_into[T: Pod, F: Flag](
        out: &mut Slice<T, B>, x: &Slice<T, B>, flags: &Slice<F, B>
    ) -> usize, u64 = |call, answer| call.queue_flagged(answer, (out, x), flags, Rest::Appended)
}

with_answer! {
    /// As [`select`], for the items that satisfy `predicate`: an expression of the item `x` and its
    /// index `i`.
    ///
    /// # Errors
    /// `Compile`, naming the predicate's line; otherwise as for [`select`].
    [
        /// # Safety
        /// The predicate is C++, and Rust's compiler does not check it. For every item it must:
        /// - stay within its arrays, and read nothing uninitialised;
        /// - write nothing that it reads or writes for another item, since all are tested at once;
        /// - give the same answer each time that it is asked.
        unsafe
    ] select_if, select_if_into[T: CppType + Pod](
        out: &mut Slice<T, B>, x: &Slice<T, B>, predicate: &Code<'_, B>
    ) -> usize, u64
        // SAFETY: passed on to the caller.
        = |call, answer| unsafe { call.queue_tested(answer, (out, x), predicate, Rest::Dropped) }
}

with_answer! {
    /// As [`select_if`], and the other items follow, also in order.
    ///
    /// # Errors
    /// As for [`select_if`].
    [
        /// # Safety
        /// The predicate is C++, and Rust's compiler does not check it. For every item it must:
        /// - stay within its arrays, and read nothing uninitialised;
        /// - write nothing that it reads or writes for another item, since all are tested at once;
        /// - give the same answer each time that it is asked.
        unsafe
    ] partition_if, partition_if_into[T: CppType + Pod](
        out: &mut Slice<T, B>, x: &Slice<T, B>, predicate: &Code<'_, B>
    ) -> usize, u64
        // SAFETY: passed on to the caller.
        = |call, answer| unsafe { call.queue_tested(answer, (out, x), predicate, Rest::Appended) }
}

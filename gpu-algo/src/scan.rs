//! Scans: each output is the combination of the inputs up to it.

use gpu_core::{CppType, GpuBackend, Pod, Result, Slice, Stream};

use crate::call::Call;
use crate::source::{File, Recipe, Value, WIDEST_ACCESS, kernel_file};
use crate::{Number, Operator};

const FILE: File = kernel_file!("scan.cu");

impl<B: GpuBackend> Call<'_, B> {
    /// # Safety
    /// The user's code in `operator` is sound.
    #[track_caller]
    unsafe fn queue_scan<T: CppType + Pod>(
        &self,
        out: &mut Slice<T, B>,
        x: &Slice<T, B>,
        operator: &Operator<'_, T>,
        is_inclusive: bool,
    ) -> Result<()> {
        self.check_combinable::<T>()?;
        self.check_len("`out`", out.len(), x.len())?;
        let tile = self.tuning.scan;
        // As `Pack` in `block.h`.
        let pack = if WIDEST_ACCESS.is_multiple_of(size_of::<T>()) {
            WIDEST_ACCESS
        } else {
            size_of::<T>()
        };
        let packs = (tile.per_thread * WIDEST_ACCESS / pack).clamp(1, tile.per_thread);
        let [window, backoff, prefetch] = self.tuning.chain_settings();
        let [stored, item, combine] = operator.settings();
        let settings = &[
            stored,
            item,
            combine,
            ("threads", Value::Number(tile.threads)),
            ("per_thread", Value::Number(packs)),
            window,
            backoff,
            prefetch,
        ];
        let user = &operator.text();
        let kernel = self.kernel(Recipe { file: &FILE, kernel: "algo::scan", settings, user })?;
        let tiles = x.len().div_ceil(tile.threads * packs * pack / size_of::<T>());
        let launch = self.grid(tiles, tile.threads)?;
        let mut buffers = self.buffers();
        let posts = buffers.posts.for_launch(self.stream, tiles, operator.computed.size)?;
        let arguments = (out, x, x.len(), operator.identity, is_inclusive, posts);
        // SAFETY: the tiles cover the two arrays, which are of one length, and there are posts for them.
        unsafe { kernel.launch(self.stream, launch, arguments) }
    }

    #[track_caller]
    fn queue_running_sum<T: Number>(
        &self,
        out: &mut Slice<T, B>,
        x: &Slice<T, B>,
        is_inclusive: bool,
    ) -> Result<()> {
        let (mut out, x) = (out.cast_mut::<T::Wrapping>()?, x.cast()?);
        // SAFETY: there is no user's code.
        unsafe { self.queue_scan(&mut out, &x, &Operator::sum(), is_inclusive) }
    }
}

/// Sets each item of `out` to the sum of the items of `x` before it. The first is zero.
///
/// Integers wrap. Floats are added in a tree that depends only on the place and the device, so every
/// run gives the same bits, with the accuracy of [`sum`](crate::sum). It does not wait, and can be
/// captured.
///
/// # Errors
/// `InvalidArgument` if the lengths differ, or for memory of another device.
#[track_caller]
pub fn exclusive_sum<T: Number, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
) -> Result<()> {
    Call::new("exclusive_sum", stream)?.queue_running_sum(out, x, false)
}

/// As [`exclusive_sum`], with each item's own value counted in.
///
/// # Errors
/// As for [`exclusive_sum`].
#[track_caller]
pub fn inclusive_sum<T: Number, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
) -> Result<()> {
    Call::new("inclusive_sum", stream)?.queue_running_sum(out, x, true)
}

/// As [`exclusive_sum`], with any `operator`. The first item is its identity.
///
/// # Safety
/// The operator is C++, and Rust's compiler does not check it. Many threads call it at once, on any
/// two of the items, its identity and its own results. For all of those it must have no undefined
/// behaviour, such as a signed overflow, an access out of bounds or a data race.
///
/// # Errors
/// Those of [`reduce`](crate::reduce()) for the operator, and of [`exclusive_sum`].
#[track_caller]
pub unsafe fn exclusive_scan<T: CppType + Pod, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
    operator: &Operator<'_, T>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe { Call::new("exclusive_scan", stream)?.queue_scan(out, x, operator, false) }
}

/// As [`exclusive_scan`], with each item's own value counted in.
///
/// # Safety
/// The operator is C++, and Rust's compiler does not check it. Many threads call it at once, on any
/// two of the items, its identity and its own results. For all of those it must have no undefined
/// behaviour, such as a signed overflow, an access out of bounds or a data race.
///
/// # Errors
/// As for [`exclusive_scan`].
#[track_caller]
pub unsafe fn inclusive_scan<T: CppType + Pod, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
    operator: &Operator<'_, T>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe { Call::new("inclusive_scan", stream)?.queue_scan(out, x, operator, true) }
}

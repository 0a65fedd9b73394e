//! Gather, scatter and iota.

use gpu_core::{Arg, DevicePtr, GpuBackend, KernelArg, Launch, Pod, Result, Slice, Stream};

use crate::call::Call;
use crate::source::{File, Recipe, UserText, Value, WIDEST_ACCESS, kernel_file};
use crate::types::Computed;
use crate::{Index, Number};

const PERMUTE: File = kernel_file!("permute.cu");
const IOTA: File = kernel_file!("iota.cu");

/// Which side the indices point into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Gather,
    Scatter,
}

impl<B: GpuBackend> Call<'_, B> {
    /// Queues the move. The other side has an item for each index. A bad index goes to `culprit`, or
    /// with none faults the launch.
    #[track_caller]
    pub fn queue_permute<T: Pod, I: Index>(
        &self,
        direction: Direction,
        (out, x): (&mut Slice<T, B>, &Slice<T, B>),
        indices: &Slice<I, B>,
        culprit: Option<Arg<'_, B>>,
    ) -> Result<()> {
        self.check_movable::<T>()?;
        let (name, direct, limit) = match direction {
            Direction::Gather => ("`out`", out.len(), x.len()),
            Direction::Scatter => ("`x`", x.len(), out.len()),
        };
        self.check_len(name, direct, indices.len())?;
        // The CPU has no wider atomic store.
        let widest = if self.info().is_cpu { size_of::<u64>() } else { WIDEST_ACCESS };
        let word = align_of::<T>().min(widest);
        let words = size_of::<T>() / word;
        let settings = &[
            ("Item", Value::Moved(word, word)),
            ("Index", Value::of::<I>()),
            ("words", Value::Number(words)),
            ("is_gather", Value::Switch(direction == Direction::Gather)),
        ];
        let user = &UserText::default();
        let kernel =
            self.kernel(Recipe { file: &PERMUTE, kernel: "algo::permute", settings, user })?;
        let (out, x) = (out.cast_mut::<u8>()?, x.cast::<u8>()?);
        let (faults, culprit) = (culprit.is_none(), culprit.unwrap_or(DevicePtr::NULL.arg()));
        let arguments =
            [out.arg(), x.arg(), indices.arg(), direct.arg(), limit.arg(), faults.arg(), culprit];
        // SAFETY: one side is as long as the indices, and the kernel checks each against the other.
        unsafe { kernel.launch_args(self.stream, Launch::strided(direct * words), &arguments) }
    }

    #[track_caller]
    fn permute<T: Pod, I: Index>(
        &self,
        direction: Direction,
        (out, x): (&mut Slice<T, B>, &Slice<T, B>),
        indices: &Slice<I, B>,
    ) -> Result<()> {
        let limit = if direction == Direction::Gather { x.len() } else { out.len() };
        let mut check = self.index_check()?;
        self.queue_permute(direction, (out, x), indices, Some(check.place().arg()))?;
        let Some(position) = self.culprit(check)? else { return Ok(()) };
        let index = self.stream.download(&indices.slice(position..=position)?)?[0];
        Err(self.invalid(format!(
            "`indices[{position}]` is {index:?}, which is out of bounds for a length of {limit}"
        )))
    }
}

/// Sets `out[i]` to `x[indices[i]]`.
///
/// It waits for the stream, to report a bad index. In a capture it does not, and a bad index faults
/// the replay. Either way no memory outside the arrays is touched.
///
/// # Errors
/// `InvalidArgument` if `out` is not as long as `indices`, for items of no size or memory of another
/// device, or if an index is out of bounds. The items with good indices have been moved by then.
#[track_caller]
pub fn gather<T: Pod, I: Index, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
    indices: &Slice<I, B>,
) -> Result<()> {
    Call::new("gather", stream)?.permute(Direction::Gather, (out, x), indices)
}

/// Sets `out[indices[i]]` to `x[i]`, and checks the indices as [`gather`] does.
///
/// Where an index repeats, that item of `out` may mix its sources, though each aligned number of up
/// to 8 bytes comes whole from one of them.
///
/// # Errors
/// `InvalidArgument` if `x` is not as long as `indices`; otherwise as for [`gather`].
#[track_caller]
pub fn scatter<T: Pod, I: Index, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
    indices: &Slice<I, B>,
) -> Result<()> {
    Call::new("scatter", stream)?.permute(Direction::Scatter, (out, x), indices)
}

/// As [`gather`], but it does not wait, and so suits a batch.
///
/// A bad index faults the launch, as one in a Rust kernel does, and no memory outside the arrays is
/// touched. The next call that waits returns a `KernelFault` with the index, the length and the line
/// of this call. Like any fault, that ends the use of the device.
///
/// # Errors
/// Those of [`gather`], but for a bad index.
#[track_caller]
pub fn gather_no_wait<T: Pod, I: Index, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
    indices: &Slice<I, B>,
) -> Result<()> {
    Call::new("gather_no_wait", stream)?.queue_permute(Direction::Gather, (out, x), indices, None)
}

/// As [`scatter`], but it does not wait. A bad index is a fault, as in [`gather_no_wait`].
///
/// # Errors
/// Those of [`scatter`], but for a bad index.
#[track_caller]
pub fn scatter_no_wait<T: Pod, I: Index, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
    indices: &Slice<I, B>,
) -> Result<()> {
    Call::new("scatter_no_wait", stream)?.queue_permute(Direction::Scatter, (out, x), indices, None)
}

/// Sets `out[i]` to `first + i`. Integers wrap. It does not wait, and can be captured.
///
/// # Errors
/// `InvalidArgument` for memory of another device.
#[track_caller]
pub fn iota<T: Number, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    first: T,
) -> Result<()> {
    let item = Value::Type(Computed::for_number::<T::Wrapping>().cpp);
    let settings = &[("Stored", Value::of::<T::Wrapping>()), ("Item", item)];
    let user = &UserText::default();
    let recipe = Recipe { file: &IOTA, kernel: "algo::iota", settings, user };
    let call = Call::new("iota", stream)?;
    let kernel = call.kernel(recipe)?;
    let (count, first) = (out.len(), bytemuck::cast::<T, T::Wrapping>(first));
    let arguments = (out.cast_mut::<T::Wrapping>()?, count, first);
    // SAFETY: the kernel writes `count` items.
    unsafe { kernel.launch(stream, Launch::strided(count), arguments) }
}

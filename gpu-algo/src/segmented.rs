//! Reductions of many segments of one array.

use gpu_core::{CppType, GpuBackend, KernelArg, Pod, Result, Slice, Stream};

use crate::call::Call;
use crate::source::{File, Recipe, Value, kernel_file};
use crate::{Index, Number, Operator};

const FILE: File = kernel_file!("segmented.cu");

/// A team grows until each of its threads has about this many items of an average segment.
const ITEMS_PER_MEMBER: usize = 4;

/// How many threads share a segment: a power of two within a warp, or the whole block.
fn team_size(average_len: usize, threads: usize, warp_size: usize) -> usize {
    match (average_len / ITEMS_PER_MEMBER).next_power_of_two() {
        wanted if wanted >= threads => threads,
        wanted => wanted.min(warp_size),
    }
}

impl<B: GpuBackend> Call<'_, B> {
    /// # Safety
    /// The user's code in `operator` is sound.
    #[track_caller]
    unsafe fn reduce_segments<T: CppType + Pod, I: Index>(
        &self,
        out: &mut Slice<T, B>,
        x: &Slice<T, B>,
        offsets: &Slice<I, B>,
        operator: &Operator<'_, T>,
    ) -> Result<()> {
        self.check_combinable::<T>()?;
        self.check_len("`offsets`", offsets.len(), out.len() + 1)?;
        let (segments, count, threads) = (out.len(), x.len(), self.tuning.reduce.threads);
        let [stored, item, combine] = operator.settings();
        let settings = &[
            stored,
            item,
            combine,
            ("Index", Value::of::<I>()),
            ("threads", Value::Number(threads)),
        ];
        let user = &operator.text();
        let kernel =
            self.kernel(Recipe { file: &FILE, kernel: "algo::segmented_reduce", settings, user })?;
        let team = team_size(count / segments.max(1), threads, self.info().warp_size as usize);
        let blocks = segments.div_ceil(threads / team).min(self.most_blocks());
        let launch = self.grid(blocks, threads)?;
        let mut check = self.index_check()?;
        let (identity, team) = (operator.identity, team as u32);
        {
            let culprit = check.place();
            let own = [out.arg(), segments.arg(), x.arg(), count.arg(), offsets.arg()];
            let arguments = [&own[..], &[identity.arg(), team.arg(), culprit.arg()]].concat();
            // SAFETY: there is an offset on each side of each segment, and the kernel checks them.
            unsafe { kernel.launch_args(self.stream, launch, &arguments)? };
        }
        let Some(segment) = self.culprit(check)? else { return Ok(()) };
        let ends = self.stream.download(&offsets.slice(segment..=segment + 1)?)?;
        Err(self.invalid(format!(
            "segment {segment} is {:?}..{:?}, which is not a range within a length of {count}",
            ends[0], ends[1]
        )))
    }
}

macro_rules! built_in {
    ($($(#[$doc:meta])* $name:ident: $operator:ident in $computed:ty;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// `InvalidArgument` unless `offsets` is one longer than `out`, never falls, and stays within
        /// the length of `x`.
        #[track_caller]
        pub fn $name<T: Number, I: Index, B: GpuBackend>(
            stream: &Stream<B>,
            out: &mut Slice<T, B>,
            x: &Slice<T, B>,
            offsets: &Slice<I, B>,
        ) -> Result<()> {
            let call = Call::new(stringify!($name), stream)?;
            let (mut out, x) = (out.cast_mut::<$computed>()?, x.cast()?);
            // SAFETY: there is no user's code.
            unsafe { call.reduce_segments(&mut out, &x, offsets, &Operator::$operator()) }
        }
    )*};
}

built_in! {
    /// Sets `out[s]` to the sum of `x[offsets[s]..offsets[s + 1]]`. It follows the rules of
    /// [`sum`](crate::sum), and checks the offsets as [`gather`](crate::gather) does its indices.
    segmented_sum: sum in T::Wrapping;
    /// As [`segmented_sum`], for the smallest item. An empty segment gets the largest integer, or NaN.
    segmented_min: min in T;
    /// As [`segmented_sum`], for the largest item. An empty segment gets the smallest integer, or NaN.
    segmented_max: max in T;
    /// As [`segmented_min`], but a segment that holds a NaN gets a NaN, and an empty one of floats
    /// gets infinity.
    segmented_min_or_nan: min_or_nan in T;
    /// As [`segmented_max`], but a segment that holds a NaN gets a NaN, and an empty one of floats
    /// gets minus infinity.
    segmented_max_or_nan: max_or_nan in T;
}

/// As [`segmented_sum`], with any `operator`. An empty segment gets its identity.
///
/// # Safety
/// The operator is C++, and Rust's compiler does not check it. Many threads call it at once, on any
/// two of the items, its identity and its own results. For all of those it must have no undefined
/// behaviour, such as a signed overflow, an access out of bounds or a data race.
///
/// # Errors
/// Those of [`reduce`](crate::reduce()) for the operator, and of [`segmented_sum`].
#[track_caller]
pub unsafe fn segmented_reduce<T: CppType + Pod, I: Index, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    x: &Slice<T, B>,
    offsets: &Slice<I, B>,
    operator: &Operator<'_, T>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe { Call::new("segmented_reduce", stream)?.reduce_segments(out, x, offsets, operator) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_team_is_part_of_a_warp_or_the_whole_block() {
        let teams = [0, 7, 12, 400, 1024].map(|len| super::team_size(len, 256, 32));
        assert_eq!(teams, [1, 1, 4, 32, 256]);
        assert_eq!(super::team_size(1000, 1, 32), 1);
    }
}

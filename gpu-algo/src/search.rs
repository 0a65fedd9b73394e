//! Binary searches of one sorted array for many needles.

use gpu_core::{GpuBackend, Result, Slice, Stream};

use crate::call::Call;
use crate::sort::Plan;
use crate::source::{File, Recipe, UserText, Value, kernel_file};
use crate::{Index, Key};

const FILE: File = kernel_file!("search.cu");

/// Beyond so many blocks, each takes several tiles.
const MOST_BLOCKS: usize = 1 << 20;

impl<B: GpuBackend> Call<'_, B> {
    #[track_caller]
    fn queue_search<K: Key, I: Index>(
        &self,
        out: &mut Slice<I, B>,
        (sorted, needles): (&Slice<K, B>, &Slice<K, B>),
        is_upper: bool,
    ) -> Result<()> {
        self.check_len("`out`", out.len(), needles.len())?;
        self.check_countable::<I>(sorted.len())?;
        let tile = self.tuning.search;
        let settings = &[
            ("Key", Value::of::<K::Bits>()),
            ("Index", Value::of::<I>()),
            ("threads", Value::Number(tile.threads)),
            ("per_thread", Value::Number(tile.per_thread)),
        ];
        let user = &UserText::default();
        let kernel = self.kernel(Recipe { file: &FILE, kernel: "algo::search", settings, user })?;
        let (count, needle_count) = (sorted.len(), needles.len());
        let tiles = needle_count.div_ceil(tile.threads * tile.per_thread);
        let launch = self.grid(tiles.min(MOST_BLOCKS), tile.threads)?;
        let Plan { flip_all, flip_negative, .. } = Plan::ascending::<K>();
        let (sorted, needles) = (sorted.cast::<K::Bits>()?, needles.cast::<K::Bits>()?);
        let arguments =
            (out, sorted, count, needles, needle_count, flip_all, flip_negative, is_upper);
        // SAFETY: there is a place for each needle, and a search stays within `count` items in any order.
        unsafe { kernel.launch(self.stream, launch, arguments) }
    }
}

/// Sets `out[i]` to the number of items of `sorted` that are less than `needles[i]`: the first place
/// where that needle could be inserted.
///
/// `sorted` is in the order that [`sort`](crate::sort()) gives, so -0 is less than 0, and NaNs have
/// their places too. If it is not, each answer is some number up to its length. The needles may be in
/// any order. It does not wait, and can be captured.
///
/// ```
/// # use gpu_core::{GpuBackend, Result, Stream};
/// # fn example<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
/// // Where each cell's particles start, once they are sorted by cell.
/// let (cell_of, cells) = (stream.upload(&[0u32, 0, 2])?, stream.upload(&[0, 1, 2, 3])?);
/// let mut starts = stream.zeros::<u32>(4)?;
/// gpu_algo::lower_bound(stream, &mut starts, &cell_of, &cells)?;
/// assert_eq!(stream.download(&starts)?, [0, 2, 2, 3]);
/// # Ok(()) }
/// # example(gpu_core::Device::<gpu_host::Host>::open(0)?.stream())?;
/// # Ok::<(), gpu_core::Error>(())
/// ```
///
/// # Errors
/// `InvalidArgument` if `out` is not as long as `needles`, if its items cannot hold the length of
/// `sorted`, or for memory of another device.
#[track_caller]
pub fn lower_bound<K: Key, I: Index, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<I, B>,
    sorted: &Slice<K, B>,
    needles: &Slice<K, B>,
) -> Result<()> {
    Call::new("lower_bound", stream)?.queue_search(out, (sorted, needles), false)
}

/// As [`lower_bound`], with the items that equal the needle counted in: the last place where it
/// could be inserted.
///
/// # Errors
/// As for [`lower_bound`].
#[track_caller]
pub fn upper_bound<K: Key, I: Index, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<I, B>,
    sorted: &Slice<K, B>,
    needles: &Slice<K, B>,
) -> Result<()> {
    Call::new("upper_bound", stream)?.queue_search(out, (sorted, needles), true)
}

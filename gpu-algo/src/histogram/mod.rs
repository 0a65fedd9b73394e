//! Histograms, of integer keys and of even bins over a range.

mod edges;
mod plan;

use std::ops::RangeBounds;

use gpu_core::{DevicePtr, GpuBackend, KernelArg, Launch, Result, Slice, Stream};

use crate::call::Call;
use crate::source::{File, Recipe, UserText, Value, kernel_file};
use crate::types::Computed;
use crate::{Index, IntegerKey, Number};
use edges::Edges;
use plan::{Method, Plan, Work};

const FILE: File = kernel_file!("histogram.cu");
const ADD_TALLIES: File = kernel_file!("add_tallies.cu");

/// The kernel numbers bins in 32 bits, and keeps the upper half for items that have none.
const MOST_BINS: usize = 1 << 31;

impl<B: GpuBackend> Call<'_, B> {
    /// With no `edges`, the items are integers that name their bins.
    #[track_caller]
    fn queue_histogram<T: Number, C: Index>(
        &self,
        counts: &mut Slice<C, B>,
        items: &Slice<T, B>,
        edges: Option<Edges>,
    ) -> Result<()> {
        let (bins, count) = (counts.len(), items.len());
        if bins > MOST_BINS {
            return Err(self.invalid(format!("`counts` has {bins} bins, and may have 2^31")));
        }
        self.check_countable::<C>(count)?;
        let real =
            if Edges::are_f32::<T>() { Computed::of::<f32>() } else { Computed::of::<f64>() };
        let edge_size = edges.filter(Edges::suit_a_table).map(|_| real.size);
        let work = Work { bins, count, item_size: size_of::<T>(), edge_size };
        let (plan, tile) = (Plan::new(self.info(), &self.tuning, work), self.tuning.histogram);
        let settings = &[
            ("Stored", Value::of::<T>()),
            ("Count", Value::of::<C>()),
            ("Real", Value::Type(real.cpp)),
            ("has_edges", Value::Switch(edges.is_some())),
            ("has_edge_table", Value::Switch(plan.has_edge_table)),
            ("tallies_all", Value::Switch(plan.method != Method::Frequent)),
            ("threads", Value::Number(tile.threads)),
            ("per_thread", Value::Number(tile.per_thread)),
        ];
        let user = &UserText::default();
        let kernel =
            self.kernel(Recipe { file: &FILE, kernel: "algo::histogram", settings, user })?;
        let mut spilled = None;
        match plan.method {
            Method::OneLaunch => {}
            Method::Shared | Method::Frequent => self.stream.fill(counts, C::zeroed())?,
            Method::Spilled => {
                // SAFETY: each block clears its own table.
                spilled = Some(unsafe { self.stream.uninit::<u32>(plan.blocks * (bins + 1))? });
            }
        }

        let mut guard = self.buffers();
        let buffers = &mut *guard;
        let scratch = match plan.method {
            Method::OneLaunch => Some((
                buffers.totals.at_least(self.stream, bins.max(1))?,
                buffers.arrivals.at_least(self.stream, 1)?,
            )),
            _ => None,
        };
        let (tables, null) = (spilled.as_mut(), DevicePtr::NULL);
        let (bins, span, edges) = (bins as u32, plan.span as u32, edges.unwrap_or_default());
        let arguments = [
            counts.arg(),
            bins.arg(),
            items.arg(),
            count.arg(),
            edges.arg(),
            span.arg(),
            plan.table_bits.arg(),
            tables.as_ref().map_or(null.arg(), |tables| tables.arg()),
            scratch.as_ref().map_or(null.arg(), |(totals, _)| totals.arg()),
            scratch.as_ref().map_or(null.arg(), |(_, arrivals)| arrivals.arg()),
        ];
        let grid = (plan.blocks as u32, plan.rows as u32);
        let launch = Launch::new(grid, tile.threads as u32).shared_bytes(plan.shared_bytes);
        // SAFETY: the kernel adds only to bins that exist, and the plan has room for its tallies.
        unsafe { kernel.launch_args(self.stream, launch, &arguments)? };
        drop(guard);
        match &spilled {
            Some(tables) => self.add_tallies(counts, tables),
            None => Ok(()),
        }
    }

    /// Sets `counts` to the sum of the `tables`, each of which has one more tally.
    #[track_caller]
    fn add_tallies<C: Index>(
        &self,
        counts: &mut Slice<C, B>,
        tables: &Slice<u32, B>,
    ) -> Result<()> {
        let (settings, user) = (&[("Count", Value::of::<C>())], &UserText::default());
        let kernel = self.kernel(Recipe {
            file: &ADD_TALLIES,
            kernel: "algo::add_tallies",
            settings,
            user,
        })?;
        let bins = counts.len();
        let arguments = (counts, bins, tables, tables.len() / (bins + 1));
        // SAFETY: the kernel reads whole tables, and writes a count for each bin.
        unsafe { kernel.launch(self.stream, Launch::strided(bins), arguments) }
    }
}

/// Sets `counts[k]` to the number of `keys` that equal `k`.
///
/// A key that is negative, or past the last bin, is counted nowhere. The counts are exact, and so
/// the same on every run and device. It does not wait, and can be captured.
///
/// ```
/// # use gpu_core::{GpuBackend, Result, Stream};
/// # fn example<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
/// let (cells, mut counts) = (stream.upload(&[2, 0, 2, -1])?, stream.zeros::<u32>(3)?);
/// gpu_algo::histogram(stream, &mut counts, &cells)?;
/// assert_eq!(stream.download(&counts)?, [1, 0, 2]);
/// # Ok(()) }
/// # example(gpu_core::Device::<gpu_host::Host>::open(0)?.stream())?;
/// # Ok::<(), gpu_core::Error>(())
/// ```
///
/// # Errors
/// `InvalidArgument` for more than 2^31 bins, for more keys than one count can hold, or for memory
/// of another device.
#[track_caller]
pub fn histogram<K: IntegerKey, C: Index, B: GpuBackend>(
    stream: &Stream<B>,
    counts: &mut Slice<C, B>,
    keys: &Slice<K, B>,
) -> Result<()> {
    Call::new("histogram", stream)?.queue_histogram(counts, keys, None)
}

/// Cuts `range` into as many equal bins as there are `counts`, and counts the items of `x` in each.
///
/// A bin holds its lower edge and not its upper one. With `low..=high` the last bin also holds
/// `high`, as in NumPy. NaNs and items outside the range are counted nowhere.
///
/// Edge `i` is `low + i * ((high - low) / bins)` in `f64`. For `f32` and half floats it is then
/// rounded to `f32`, and integers are compared as `f64`. So an item on an edge falls in the same bin
/// on every device. Otherwise it is as [`histogram`](histogram()).
///
/// # Errors
/// `InvalidArgument` if there are no bins, if the range is not finite and rising, or if the bins are
/// too narrow for their edges to differ; otherwise as for [`histogram`](histogram()).
#[track_caller]
pub fn histogram_even<T: Number, C: Index, B: GpuBackend>(
    stream: &Stream<B>,
    counts: &mut Slice<C, B>,
    x: &Slice<T, B>,
    range: impl RangeBounds<f64>,
) -> Result<()> {
    let call = Call::new("histogram_even", stream)?;
    let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
    match Edges::new(bounds, counts.len(), Edges::are_f32::<T>()) {
        Ok(edges) => call.queue_histogram(counts, x, Some(edges)),
        Err(reason) => Err(call.invalid(reason)),
    }
}

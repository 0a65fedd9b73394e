//! The launches of a radix sort: one that counts all digits, then one for each pass.

use gpu_core::{DevicePtr, GpuBackend, Kernel, KernelArg, Pod, Result, Slice};

use super::plan::{DIGIT_BITS, Plan};
use crate::call::Call;
use crate::permute::Direction;
use crate::source::{File, Recipe, UserText, Value, WIDEST_ACCESS, kernel_file};
use crate::tuning::Tile;
use crate::types::sealed::Bits;
use crate::{Index, iota};

const COUNT: File = kernel_file!("sort_count.cu");
const PASS: File = kernel_file!("sort_pass.cu");

const DIGITS: usize = 1 << DIGIT_BITS;
const COUNT_THREADS: usize = 512;
/// What a block of `sort_count` reads in one round.
const COUNT_ROUND_BYTES: usize = COUNT_THREADS * 4 * WIDEST_ACCESS;
const COUNT_BLOCKS_PER_MULTIPROCESSOR: usize = 4;
/// A block of `sort_count` tallies in 32 bits.
const MOST_COUNTED_BY_A_BLOCK: usize = 1 << 31;

/// Larger values move once, after a sort of their indices, and not in every pass.
const LARGEST_CARRIED: usize = 16;

/// The bytes of some values, and their type.
struct Values<'a, B> {
    bytes: &'a mut Slice<u8, B>,
    item: Value,
}

impl<B: GpuBackend> Call<'_, B> {
    /// There are at least two keys, a value for each, and at least one pass.
    #[track_caller]
    pub(super) fn queue_sort<U: Bits, V: Pod>(
        &self,
        keys: &mut Slice<U, B>,
        values: Option<&mut Slice<V, B>>,
        plan: Plan<U>,
    ) -> Result<()> {
        let is_wide = keys.len() >= self.tuning.wide_sort_from;
        match values {
            Some(values) if size_of::<V>() > LARGEST_CARRIED && is_wide => {
                self.sort_indices::<U, V, u64>(keys, values, plan)
            }
            Some(values) if size_of::<V>() > LARGEST_CARRIED => {
                self.sort_indices::<U, V, u32>(keys, values, plan)
            }
            _ => {
                let mut bytes = match values {
                    Some(values) => Some(values.cast_mut()?),
                    None => None,
                };
                let values =
                    bytes.as_deref_mut().map(|bytes| Values { bytes, item: Value::moved::<V>() });
                if is_wide {
                    self.run_passes::<U, u64>(keys, values, plan)
                } else {
                    self.run_passes::<U, u32>(keys, values, plan)
                }
            }
        }
    }

    #[track_caller]
    fn sort_indices<U: Bits, V: Pod, I: Index>(
        &self,
        keys: &mut Slice<U, B>,
        values: &mut Slice<V, B>,
        plan: Plan<U>,
    ) -> Result<()> {
        // SAFETY: `iota` and the copy fill them.
        let (mut indices, mut unsorted) =
            unsafe { (self.stream.uninit::<I>(keys.len())?, self.stream.uninit(keys.len())?) };
        iota(self.stream, &mut indices, I::zeroed())?;
        // A gather in order is a copy that also loads the last step's kernel, so that step cannot run
        // out of memory with the keys already moved.
        self.queue_permute(Direction::Gather, (&mut unsorted, values), &indices, None)?;
        let carried = Values { bytes: &mut indices.cast_mut()?, item: Value::moved::<I>() };
        self.run_passes::<U, I>(keys, Some(carried), plan)?;
        self.queue_permute(Direction::Gather, (values, &unsorted), &indices, None)
    }

    /// The kernel of a pass and its tile, for `count` values of this type and size. `C` counts keys.
    #[track_caller]
    fn pass_kernel<U: Bits, C: Index>(
        &self,
        value: Option<Value>,
        record_bytes: usize,
        count: usize,
    ) -> Result<(Kernel<B>, Tile)> {
        // A narrow key still takes a whole register.
        let held_bytes = record_bytes + size_of::<u32>().saturating_sub(size_of::<U>());
        let class = held_bytes.next_power_of_two().ilog2() - size_of::<u32>().ilog2();
        let is_long = count >= self.tuning.long_sort_from;
        let chosen = if is_long { self.tuning.long_sort } else { self.tuning.sort }[class as usize];
        let Tile { threads, per_thread } = chosen.tile;
        // The static arrays of `sort_pass`, with some to spare.
        let warps = threads / self.info().warp_size as usize;
        let fixed = (warps + 3) * DIGITS * size_of::<u32>();
        let most_blocks = self.info().max_threads_per_multiprocessor as usize / threads;
        let resident_blocks = chosen.resident_blocks.min(most_blocks).max(1);
        let room = (self.info().max_shared_memory / resident_blocks).saturating_sub(fixed);
        let per_thread = (room / (threads * record_bytes)).clamp(1, per_thread);
        let settings = &[
            ("Key", Value::of::<U>()),
            ("Count", Value::of::<C>()),
            ("Item", value.unwrap_or(Value::moved::<u8>())),
            ("has_values", Value::Switch(value.is_some())),
            ("threads", Value::Number(threads)),
            ("per_thread", Value::Number(per_thread)),
            ("resident_blocks", Value::Number(resident_blocks)),
            ("window", Value::Number(self.tuning.sort_window)),
            ("backoff_nanoseconds", Value::Number(self.tuning.backoff_nanoseconds)),
        ];
        let user = &UserText::default();
        let kernel =
            self.kernel(Recipe { file: &PASS, kernel: "algo::sort_pass", settings, user })?;
        Ok((kernel, Tile { threads, per_thread }))
    }

    /// Queues `sort_count`, which fills `starts` and `posts`.
    #[track_caller]
    fn count_digits<U: Bits, C: Index>(
        &self,
        keys: &Slice<U, B>,
        plan: Plan<U>,
        starts: &mut Slice<C, B>,
        posts: &mut Slice<C, B>,
    ) -> Result<()> {
        let settings = &[
            ("Key", Value::of::<U>()),
            ("Count", Value::of::<C>()),
            ("threads", Value::Number(COUNT_THREADS)),
        ];
        let user = &UserText::default();
        let kernel =
            self.kernel(Recipe { file: &COUNT, kernel: "algo::sort_count", settings, user })?;
        let blocks = (keys.len() * size_of::<U>())
            .div_ceil(COUNT_ROUND_BYTES)
            .min(self.info().multiprocessors as usize * COUNT_BLOCKS_PER_MULTIPROCESSOR)
            .max(keys.len().div_ceil(MOST_COUNTED_BY_A_BLOCK));
        let launch = self.grid(blocks, COUNT_THREADS)?;
        let buffers = &mut *self.buffers();
        let totals = buffers.totals.at_least(self.stream, starts.len())?;
        let arrivals = buffers.arrivals.at_least(self.stream, 1)?;
        let Plan { flip_all, flip_negative, begin, end } = plan;
        let (count, post_count) = (keys.len(), posts.len());
        let arguments = (
            keys,
            count,
            flip_all,
            flip_negative,
            begin,
            end,
            totals,
            arrivals,
            starts,
            posts,
            post_count,
        );
        // SAFETY: `totals` and `starts` have an item for each digit of each pass.
        unsafe { kernel.launch(self.stream, launch, arguments) }
    }

    #[track_caller]
    fn run_passes<U: Bits, C: Index>(
        &self,
        keys: &mut Slice<U, B>,
        values: Option<Values<'_, B>>,
        plan: Plan<U>,
    ) -> Result<()> {
        let (stream, count, passes) = (self.stream, keys.len(), plan.passes());
        let value_bytes = values.as_ref().map_or(0, |values| values.bytes.len());
        let record_bytes = size_of::<U>() + value_bytes / count;
        let (kernel, tile) = self.pass_kernel::<U, C>(
            values.as_ref().map(|values| values.item),
            record_bytes,
            count,
        )?;
        let tile_size = tile.threads * tile.per_thread;
        let tiles = count.div_ceil(tile_size);
        let launch = self.grid(tiles, tile.threads)?.shared_bytes(tile_size * record_bytes);

        // SAFETY: `sort_count` fills the tables, and each pass the arrays that the next one reads.
        let (mut spare_keys, mut spare_values, mut tables) = unsafe {
            let tables = stream.uninit::<C>((passes as usize + tiles) * DIGITS)?;
            (stream.uninit::<U>(count)?, stream.uninit::<u8>(value_bytes)?, tables)
        };
        let (mut starts, mut posts) = tables.split_at_mut(passes as usize * DIGITS)?;
        self.count_digits(keys, plan, &mut starts, &mut posts)?;

        let (mut keys_in, mut keys_out) = (keys, &mut *spare_keys);
        let mut values = values.map(|values| (values.bytes, &mut *spare_values));
        let Plan { flip_all, flip_negative, begin, end } = plan;
        for pass in 0..passes {
            let mut buffers = self.buffers();
            let tickets = buffers.arrivals.at_least(stream, 1)?;
            let [values_in, values_out] = match &values {
                Some((values_in, values_out)) => [values_in.arg(), values_out.arg()],
                None => [DevicePtr::NULL.arg(); 2],
            };
            let arguments = [
                keys_out.arg(),
                keys_in.arg(),
                values_out,
                values_in,
                count.arg(),
                flip_all.arg(),
                flip_negative.arg(),
                begin.arg(),
                end.arg(),
                pass.arg(),
                tickets.arg(),
                starts.arg(),
                posts.arg(),
            ];
            // SAFETY: the starts were counted from these same keys, so the pass permutes them.
            unsafe { kernel.launch_args(stream, launch, &arguments)? };
            (keys_in, keys_out) = (keys_out, keys_in);
            values = values.map(|(values_in, values_out)| (values_out, values_in));
        }
        if passes % 2 == 1 {
            stream.copy(keys_out, keys_in)?;
            if let Some((values_in, values_out)) = values {
                stream.copy(values_out, values_in)?;
            }
        }
        Ok(())
    }
}

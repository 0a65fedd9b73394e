//! The shapes of the kernels on each kind of device.
//!
//! **This module is no part of the promised API: any release may change or remove it.** It is
//! reachable only so that anygpu's benchmark can try other shapes, and its tests can run a GPU's
//! kernels on the CPU.

use gpu_core::{Device, DeviceInfo, GpuBackend, Result};

use crate::library::Library;
use crate::source::{Setting, Value, WIDEST_ACCESS};

/// A selection moves larger items straight to the output, and not through shared memory.
pub(crate) const LARGEST_STAGED: usize = 32;

/// On the CPU, the tree within a longer tile of runs would round too often.
const MOST_SERIAL_RUN_ITEMS: usize = 8192;

/// A block of a scan or a selection waits for earlier tiles, so a multiprocessor needs others to run.
const RESIDENT_CHAINED_BLOCKS: usize = 4;
/// Room for such a block's ticket and its warps' totals, and for what the driver reserves.
const BYTES_BESIDE_A_TILE: usize = 2 << 10;

/// The size of a block, and each thread's share of its tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// Threads in a block.
    pub threads: usize,
    /// Keys for a sort or a search, and runs of 16 bytes for the other kernels.
    pub per_thread: usize,
}

/// The shape of a sort's pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortTile {
    /// It has at least a thread for each digit.
    pub tile: Tile,
    /// The blocks that must fit a multiprocessor. The tile shrinks until they do.
    pub resident_blocks: usize,
}

/// Every choice that changes speed and no result, but for the rounding of floating-point sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// The tile of a reduction.
    pub reduce: Tile,
    /// The most blocks of a reduction, for each multiprocessor.
    pub reduce_blocks: usize,
    /// The tile of a scan. An odd share keeps threads off each other's banks of shared memory.
    pub scan: Tile,
    /// The tile of a selection.
    pub select: Tile,
    /// The tiles of a reduction by key whose key and total have up to 8 bytes, and more.
    pub runs: [Tile; 2],
    /// A histogram's block, and the runs of 16 bytes that each thread loads at once.
    pub histogram: Tile,
    /// The most blocks of a histogram, for each multiprocessor.
    pub histogram_blocks: usize,
    /// How much shared memory a histogram's block may fill with copies of its tallies.
    pub histogram_copy_bytes: usize,
    /// How many times a histogram may read its items, to tally more bins than fit one block.
    pub histogram_rows: usize,
    /// A search's block, and the needles that each thread seeks at once.
    pub search: Tile,
    /// The tile of a sparse product, whose share counts entries.
    pub sparse: Tile,
    /// The tile of a transpose. Its threads are a power of two.
    pub transpose: Tile,
    /// The tiles of a sort whose key and value have up to 4, 8, 16 and 32 bytes.
    pub sort: [SortTile; 4],
    /// The same for a long sort. A larger tile writes each digit in longer runs, which pays once
    /// there are tiles enough to keep the device busy.
    pub long_sort: [SortTile; 4],
    /// The length from which a sort is long.
    pub long_sort_from: usize,
    /// How many earlier groups of tiles a scan reads at once.
    pub scan_window: usize,
    /// How many earlier tiles a sort reads at once.
    pub sort_window: usize,
    /// The sleep between two looks at an unfinished tile.
    pub backoff_nanoseconds: usize,
    /// How many bytes ahead of its own tile a scan or a selection has the cache fetch; 0 for none.
    pub prefetch_bytes: usize,
    /// The length from which a sort counts in 64 bits. It is at most 2^30.
    pub wide_sort_from: usize,
    /// Whether a sort outside a capture runs on rayon's threads. Only for the CPU.
    pub sorts_with_rayon: bool,
}

impl Tile {
    /// A block of `threads`, each with a share of `per_thread`.
    pub const fn new(threads: usize, per_thread: usize) -> Self {
        Self { threads, per_thread }
    }
}

impl SortTile {
    /// As [`Tile::new`], with room for `resident_blocks`.
    pub const fn new(threads: usize, per_thread: usize, resident_blocks: usize) -> Self {
        Self { tile: Tile::new(threads, per_thread), resident_blocks }
    }
}

impl Tuning {
    /// Chosen on a Hopper GPU, with `cargo bench --bench primitives -- tune`.
    pub const NVIDIA: Self = Self {
        reduce: Tile::new(512, 4),
        reduce_blocks: 4,
        scan: Tile::new(256, 9),
        select: Tile::new(256, 8),
        runs: [Tile::new(256, 10), Tile::new(256, 11)],
        histogram: Tile::new(1024, 2),
        histogram_blocks: 2,
        histogram_copy_bytes: 72 << 10,
        histogram_rows: 6,
        search: Tile::new(256, 2),
        sparse: Tile::new(128, 6),
        transpose: Tile::new(256, 2),
        sort: [
            SortTile::new(256, 48, 3),
            SortTile::new(384, 26, 2),
            SortTile::new(256, 28, 2),
            SortTile::new(256, 12, 2),
        ],
        long_sort: [
            SortTile::new(384, 48, 2),
            SortTile::new(384, 52, 1),
            SortTile::new(384, 40, 1),
            SortTile::new(256, 12, 2),
        ],
        long_sort_from: 1 << 23,
        scan_window: 4,
        sort_window: 4,
        backoff_nanoseconds: 0,
        prefetch_bytes: 2 << 20,
        wide_sort_from: 1 << 30,
        sorts_with_rayon: false,
    };

    /// Smaller tiles, so that several blocks share a compute unit's 64 KiB. They are not measured.
    pub const AMD: Self = Self {
        scan: Tile::new(256, 3),
        select: Tile::new(256, 3),
        runs: [Tile::new(256, 4); 2],
        histogram: Tile::new(512, 2),
        histogram_blocks: 4,
        histogram_copy_bytes: 16 << 10,
        sort: [
            SortTile::new(256, 16, 1),
            SortTile::new(256, 12, 1),
            SortTile::new(256, 6, 1),
            SortTile::new(256, 3, 1),
        ],
        long_sort_from: usize::MAX,
        backoff_nanoseconds: 100,
        ..Self::NVIDIA
    };

    /// Blocks of one thread run as plain loops, with no fibers.
    pub const CPU: Self = Self {
        reduce: Tile::new(1, 4),
        reduce_blocks: 8,
        scan: Tile::new(1, 2048),
        select: Tile::new(1, 8192),
        runs: [Tile::new(1, 4096); 2],
        histogram: Tile::new(1, 1),
        histogram_blocks: 4,
        histogram_rows: 1,
        search: Tile::new(1, 32),
        sparse: Tile::new(1, 8192),
        transpose: Tile::new(1, 1024),
        sorts_with_rayon: true,
        ..Self::AMD
    };

    /// What `info`'s device uses unless it is told otherwise.
    pub fn of(info: &DeviceInfo) -> Self {
        match info.backend {
            _ if info.is_cpu => Self::CPU,
            "cuda" => Self::NVIDIA.within(info.max_shared_memory),
            _ => Self::AMD,
        }
    }

    /// Shrinks the tiles of scans and selections until enough of them fit in `shared_bytes`. On
    /// NVIDIA's GPUs, the most that one block can have is about all that a multiprocessor has.
    fn within(mut self, shared_bytes: usize) -> Self {
        let room = (shared_bytes / RESIDENT_CHAINED_BLOCKS).saturating_sub(BYTES_BESIDE_A_TILE);
        let share = |tile: Tile| (room / (tile.threads * WIDEST_ACCESS)).clamp(1, tile.per_thread);
        self.select.per_thread = share(self.select);
        self.runs = self.runs.map(|tile| Tile::new(tile.threads, share(tile)));
        // This rounds down to an odd share.
        self.scan.per_thread = (share(self.scan) - 1) | 1;
        self
    }

    /// How many items of a selection's tile each thread takes. A predicate has flags of no size.
    pub fn selected_per_thread(&self, item_size: usize, flag_size: usize) -> usize {
        // Tiny items would unroll the loops too far.
        let bytes = (item_size.min(LARGEST_STAGED) + flag_size).max(size_of::<u32>());
        // The kernel is fastest on whole batches of 4.
        match self.select.per_thread * WIDEST_ACCESS / bytes {
            few @ ..4 => few.max(1),
            many => many / 4 * 4,
        }
    }

    /// The tile of runs whose key and total have `record_size` bytes. Its share counts items.
    pub fn run_items(&self, record_size: usize) -> Tile {
        let tile = self.runs[usize::from(record_size > size_of::<u64>())];
        let fitting = tile.per_thread * WIDEST_ACCESS / record_size;
        let items = match tile.threads {
            1 => fitting.clamp(1, MOST_SERIAL_RUN_ITEMS),
            // This rounds down to an odd share, which has a bit for each item in one word.
            _ => (fitting.clamp(1, u32::BITS as usize) - 1) | 1,
        };
        Tile::new(tile.threads, items)
    }

    /// The most blocks that a reduction starts. A back end need not know its multiprocessors.
    pub(crate) fn most_blocks(&self, info: &DeviceInfo) -> usize {
        info.multiprocessors.max(1) as usize * self.reduce_blocks
    }

    /// The settings of `chain.h` and `tile.h`.
    pub(crate) fn chain_settings(&self) -> [Setting; 3] {
        [
            ("window", Value::Number(self.scan_window)),
            ("backoff_nanoseconds", Value::Number(self.backoff_nanoseconds)),
            ("prefetch_bytes", Value::Number(self.prefetch_bytes)),
        ]
    }

    /// Makes later calls on `device` use these shapes.
    ///
    /// # Safety
    /// Each field is as its documentation says, and none that counts something is zero. Only the CPU
    /// has blocks of one thread, or sorts with rayon. A tile has at most 2^16 items.
    ///
    /// # Errors
    /// Those of the device.
    pub unsafe fn apply<B: GpuBackend>(self, device: &Device<B>) -> Result<()> {
        Library::of(device).map(|library| library.set_tuning(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nvidia_with(kibibytes: usize) -> Tuning {
        let mut info = DeviceInfo::default();
        (info.backend, info.max_shared_memory) = ("cuda", kibibytes << 10);
        Tuning::of(&info)
    }

    #[test]
    fn tiles_shrink_on_cards_with_little_shared_memory() {
        let (t4, consumer, a100, h100) = (64, 99, 163, 227);
        let shares = |tuning: Tuning| (tuning.scan.per_thread, tuning.select.per_thread);
        assert_eq!([0, t4, consumer].map(nvidia_with).map(shares), [(1, 1), (3, 3), (5, 5)]);
        assert_eq!(shares(nvidia_with(a100)), shares(Tuning::NVIDIA));
        assert_eq!(nvidia_with(h100), Tuning::NVIDIA);
    }

    #[test]
    fn a_device_that_names_no_multiprocessors_still_gets_blocks() {
        let info = DeviceInfo::default();
        assert_eq!(Tuning::of(&info).most_blocks(&info), Tuning::AMD.reduce_blocks);
    }
}

//! Chooses where a histogram's blocks keep their tallies, and how many blocks there are.

use gpu_core::DeviceInfo;

use crate::source::WIDEST_ACCESS;
use crate::tuning::Tuning;

const TALLY_BYTES: usize = size_of::<u32>();
/// A block tallies in 32 bits.
const MOST_ITEMS_OF_A_BLOCK: usize = 1 << 31;
/// Up to so many bins, one block moves the totals sooner than a launch could clear the counts.
const MOST_BINS_IN_ONE_LAUNCH: usize = 4096;
/// Room for a block's static shared memory, and for what the driver reserves.
const BYTES_BESIDE_TALLIES: usize = 2 << 10;
/// A tally is cleared and read once, which pays if a block has so many items for it.
const ITEMS_PER_TALLY: usize = 2;
/// A block on the CPU is worth starting only for so many items.
const LEAST_SERIAL_ITEMS: usize = 16 << 10;
/// So many copies let a CPU overlap the additions to one bin.
const SERIAL_COPIES: usize = 4;
/// The table of frequent bins has up to 2^12 slots of two words.
const MOST_SLOT_BITS: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Every bin has a tally in shared memory, and the counts need not be cleared first.
    OneLaunch,
    /// Every bin has a tally in the shared memory of one row of blocks.
    Shared,
    /// Every bin has a tally in each block's part of a scratch buffer. It is for the CPU.
    Spilled,
    /// Only frequent bins have a tally.
    Frequent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Plan {
    pub method: Method,
    /// The rows of the grid. Each reads all the items, and counts those in its `span` bins.
    pub rows: usize,
    pub span: usize,
    /// The blocks of a row.
    pub blocks: usize,
    /// The logarithm of the copies of each tally, or of the slots for frequent bins.
    pub table_bits: u32,
    pub shared_bytes: usize,
}

impl Plan {
    pub fn new(
        info: &DeviceInfo,
        tuning: &Tuning,
        bins: usize,
        count: usize,
        item_size: usize,
    ) -> Self {
        let tile = tuning.histogram;
        let is_serial = tile.threads == 1;
        let (least_items, most_copies) = match is_serial {
            true => (LEAST_SERIAL_ITEMS, SERIAL_COPIES),
            false => (
                tile.threads * tile.per_thread * WIDEST_ACCESS / item_size,
                info.warp_size as usize,
            ),
        };
        let multiprocessors = info.multiprocessors.max(1) as usize;
        // The blocks of a row, if each has `shared_bytes`. All rows run at once, and share their reads.
        let blocks = |rows: usize, shared_bytes: usize| {
            let fitting = info.max_shared_memory / (shared_bytes + BYTES_BESIDE_TALLIES);
            let most = multiprocessors * fitting.clamp(1, tuning.histogram_blocks) / rows;
            count.div_ceil(least_items).min(most).max(count.div_ceil(MOST_ITEMS_OF_A_BLOCK)).max(1)
        };

        // One tally is for the items of no bin.
        let room = info.max_shared_memory.saturating_sub(BYTES_BESIDE_TALLIES) / TALLY_BYTES;
        let rows = bins.div_ceil(room.max(2) - 1).max(1);
        let is_few = rows == 1 && bins <= MOST_BINS_IN_ONE_LAUNCH;
        let worth_tallying = count / ITEMS_PER_TALLY / bins.max(1);
        if is_few || (rows <= tuning.histogram_rows && worth_tallying > 0) {
            let span = bins.div_ceil(rows);
            let worth_copying = count / blocks(rows, 0) / ITEMS_PER_TALLY;
            let words = (tuning.histogram_copy_bytes / TALLY_BYTES).min(room).min(worth_copying);
            let table_bits = (words / (span + 1)).clamp(1, most_copies).ilog2();
            let shared_bytes = ((span + 1) << table_bits) * TALLY_BYTES;
            let most = if is_serial { worth_tallying.max(1) } else { usize::MAX };
            let blocks = blocks(rows, shared_bytes).min(most);
            let method = if is_few { Method::OneLaunch } else { Method::Shared };
            return Self { method, rows, span, blocks, table_bits, shared_bytes };
        }

        let one_row = |method, blocks, table_bits, shared_bytes| Self {
            method,
            rows: 1,
            span: bins,
            blocks,
            table_bits,
            shared_bytes,
        };
        // An atomic addition costs a CPU several plain ones, so a few of its cores may be left out.
        let spilling = worth_tallying.min(multiprocessors);
        let fewest = multiprocessors.div_ceil(4).max(count.div_ceil(MOST_ITEMS_OF_A_BLOCK));
        if is_serial && spilling >= fewest {
            return one_row(Method::Spilled, spilling, 0, 0);
        }
        let slot_bits = (room / 2).max(2).ilog2().min(MOST_SLOT_BITS);
        let shared_bytes = (2 * TALLY_BYTES) << slot_bits;
        one_row(Method::Frequent, blocks(1, shared_bytes), slot_bits, shared_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_plan_covers_its_bins_within_the_limits_of_a_block() {
        let sizes = [0, 1, 255, 4097, 57_599, 57_600, 1 << 20, 1 << 31];
        for (tuning, kibibytes) in [(Tuning::NVIDIA, 227), (Tuning::AMD, 64), (Tuning::CPU, 227)] {
            let mut info = DeviceInfo::default();
            (info.multiprocessors, info.warp_size, info.max_shared_memory) =
                (3, 32, kibibytes << 10);
            for bins in sizes {
                for count in sizes.into_iter().chain([1 << 35]) {
                    let plan = Plan::new(&info, &tuning, bins, count, 4);
                    assert!(plan.rows * plan.span >= bins, "{plan:?}");
                    assert!(plan.shared_bytes < info.max_shared_memory, "{plan:?}");
                    assert!(count / plan.blocks <= MOST_ITEMS_OF_A_BLOCK, "{plan:?}");
                    assert!(plan.method != Method::OneLaunch || plan.rows == 1, "{plan:?}");
                }
            }
        }
    }
}

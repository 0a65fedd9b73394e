//! Chooses where a histogram's blocks keep their tallies, and how many blocks there are.

use gpu_core::DeviceInfo;

use crate::source::WIDEST_ACCESS;
use crate::tuning::Tuning;

const TALLY_BYTES: usize = size_of::<u32>();
const BYTE_VALUES: usize = 1 << u8::BITS;
/// A block tallies in 32 bits.
const MOST_ITEMS_OF_A_BLOCK: usize = 1 << 31;
/// The kernel counts the bytes up to a tally in 32 bits.
const MOST_TALLIES_OF_A_BLOCK: usize = (1 << u32::BITS) / TALLY_BYTES;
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
    /// Every bin has a tally in each block's own table, and a second launch adds those up. It is for
    /// the CPU, where atomic additions are slow.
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
    pub has_edge_table: bool,
    pub shared_bytes: usize,
}

/// What a histogram counts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Work {
    pub bins: usize,
    pub count: usize,
    pub item_size: usize,
    /// The size of an edge, if there are any and they can be looked up.
    pub edge_size: Option<usize>,
}

impl Plan {
    pub fn new(info: &DeviceInfo, tuning: &Tuning, work: Work) -> Self {
        let Work { bins, count, item_size, edge_size } = work;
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
        let fewest = count.div_ceil(MOST_ITEMS_OF_A_BLOCK).max(1);
        // The blocks of a row, if each has `shared_bytes`. All rows run at once, and share their reads.
        let blocks = |rows: usize, shared_bytes: usize| {
            let fitting = info.max_shared_memory / (shared_bytes + BYTES_BESIDE_TALLIES);
            let most = multiprocessors * fitting.clamp(1, tuning.histogram_blocks) / rows;
            count.div_ceil(least_items).min(most).max(fewest)
        };

        // Bytes have a tally for each value, and other items one for each bin. One more takes the rest.
        let tallies = if item_size == 1 { BYTE_VALUES } else { bins };
        let room = info.max_shared_memory.saturating_sub(BYTES_BESIDE_TALLIES);
        let most_tallies = (room / TALLY_BYTES).saturating_sub(1).max(BYTE_VALUES);
        let rows = tallies.div_ceil(most_tallies).max(1);
        let is_few = rows == 1 && bins <= MOST_BINS_IN_ONE_LAUNCH;
        let worth_tallying = count / ITEMS_PER_TALLY / tallies.max(1);
        if item_size == 1 || is_few || (rows <= tuning.histogram_rows && worth_tallying > 0) {
            let span = tallies.div_ceil(rows);
            let fits = |size: &usize| (span + 1) * (TALLY_BYTES + size) <= room;
            let edge_size = edge_size.filter(|size| is_few && item_size > 1 && fits(size));
            let copy_bytes = (span + 1) * (TALLY_BYTES + edge_size.unwrap_or(0));
            let worth_copying = count / blocks(rows, 0) / ITEMS_PER_TALLY / (span + 1);
            let copies = (tuning.histogram_copy_bytes.min(room) / copy_bytes).min(worth_copying);
            let table_bits = copies.clamp(1, most_copies).ilog2();
            let shared_bytes = copy_bytes << table_bits;
            let most = if is_serial { worth_tallying.max(1) } else { usize::MAX };
            return Self {
                method: if is_few { Method::OneLaunch } else { Method::Shared },
                rows,
                span,
                blocks: blocks(rows, shared_bytes).min(most.max(fewest)),
                table_bits,
                has_edge_table: edge_size.is_some(),
                shared_bytes,
            };
        }

        let one_row = |method, blocks, table_bits, shared_bytes| Self {
            method,
            rows: 1,
            span: bins,
            blocks,
            table_bits,
            has_edge_table: false,
            shared_bytes,
        };
        // An atomic addition costs a CPU several plain ones, so a few of its cores may be left out.
        let spilling = (count / bins).min(multiprocessors);
        let can_spill = is_serial && bins < MOST_TALLIES_OF_A_BLOCK;
        if can_spill && spilling >= multiprocessors.div_ceil(4).max(fewest) {
            return one_row(Method::Spilled, spilling, 0, 0);
        }
        let slot_bits = (room / (2 * TALLY_BYTES)).max(2).ilog2().min(MOST_SLOT_BITS);
        let shared_bytes = (2 * TALLY_BYTES) << slot_bits;
        one_row(Method::Frequent, blocks(1, shared_bytes), slot_bits, shared_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_plan_covers_its_bins_within_the_limits_of_a_block() {
        let sizes = [0, 1, 255, 4097, 57_599, 57_600, 1 << 20, 1 << 30, 1 << 31];
        for (tuning, kibibytes) in [(Tuning::NVIDIA, 227), (Tuning::AMD, 64), (Tuning::CPU, 227)] {
            let mut info = DeviceInfo::default();
            (info.multiprocessors, info.warp_size, info.max_shared_memory) =
                (3, 32, kibibytes << 10);
            for bins in sizes {
                for count in sizes.into_iter().chain([1 << 35]) {
                    let plan = Plan::new(
                        &info,
                        &tuning,
                        Work { bins, count, item_size: 8, edge_size: Some(8) },
                    );
                    assert!(plan.rows * plan.span >= bins, "{plan:?}");
                    assert!(plan.shared_bytes < info.max_shared_memory, "{plan:?}");
                    assert!(count / plan.blocks <= MOST_ITEMS_OF_A_BLOCK, "{plan:?}");
                    let reaches_last_tally = u32::try_from(plan.span * TALLY_BYTES).is_ok();
                    assert!(plan.method == Method::Frequent || reaches_last_tally, "{plan:?}");
                    assert!(plan.method != Method::OneLaunch || plan.rows == 1, "{plan:?}");
                }
            }
        }
    }
}

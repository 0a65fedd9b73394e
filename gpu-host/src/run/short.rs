//! Runs a launch on its stream's own thread, if calling the helpers would take longer than the work.
//!
//! Only a kernel's earlier launches can tell how long it takes. So one that was short starts alone,
//! and gets help for the rest of its blocks as soon as it turns out longer.

use std::cell::Cell;
use std::ops::Range;
use std::time::{Duration, Instant};

/// About what sharing a launch among many cores costs, by the short kernel of `benches/everyday`.
const LONGEST_ALONE: Duration = Duration::from_micros(5);
/// A shared launch that took no longer than this may have been all overhead.
const SUSPECT: Duration = Duration::from_micros(12);
/// After a launch was too long to run alone, so many short ones are shared before the next try.
const REST: u8 = 200;
/// A prime, since the addresses of kernels are aligned.
const SLOTS: usize = 31;

#[derive(Clone, Copy)]
struct Record {
    /// A kernel's address and its number of blocks.
    launch: (usize, u64),
    /// How many more short launches it takes until the next one runs alone.
    wait: u8,
    /// Whether the last one ran alone, and took too long.
    was_slow: bool,
}

thread_local! {
    static RECORDS: [Cell<Record>; SLOTS] =
        const { [const { Cell::new(Record { launch: (0, 0), wait: 0, was_slow: false }) }; _] };
}

/// Covers `0..blocks` with a call of `alone`, or of `shared`, or of one and then the other.
/// `alone` takes pieces of at least `least` blocks, and `shared` the blocks that are left.
pub(super) fn run(
    kernel: usize,
    blocks: u64,
    least: u64,
    alone: impl FnOnce(&mut dyn Iterator<Item = Range<u64>>),
    shared: impl FnOnce(Range<u64>),
) {
    let (launch, slot) = ((kernel, blocks), kernel.wrapping_add(blocks as usize) % SLOTS);
    let known = RECORDS.with(|records| records[slot].get());
    let mut wait = if known.launch == launch { known.wait } else { 1 };
    let (start, mut next) = (Instant::now(), 0);
    if wait == 0 {
        alone(&mut std::iter::from_fn(|| {
            if next == blocks || (next > 0 && start.elapsed() > LONGEST_ALONE) {
                return None;
            }
            let end = (4 * next).max(least).min(blocks);
            Some(std::mem::replace(&mut next, end)..end)
        }));
    }
    if next < blocks {
        shared(next..blocks);
    }
    let time = start.elapsed();
    let was_slow = wait == 0 && time > LONGEST_ALONE;
    // One slow launch may only have met a cold cache.
    if was_slow && (known.was_slow || time > SUSPECT) {
        wait = REST;
    } else if time < SUSPECT {
        wait = wait.saturating_sub(1);
    }
    RECORDS.with(|records| records[slot].set(Record { launch, wait, was_slow }));
}

#[test]
fn each_block_runs_once_and_a_launch_that_turns_out_long_gets_help() {
    let launch = |pause| {
        let (mut own, mut rest) = (Vec::new(), 100..100);
        let take = |piece| {
            own.extend(piece);
            std::thread::sleep(pause);
        };
        run(1, 100, 2, |pieces| pieces.for_each(take), |left| rest = left);
        assert!(own.iter().copied().chain(rest).eq(0..100));
        own.len()
    };
    assert_eq!(launch(Duration::ZERO), 0);
    RECORDS.with(|records| {
        records[101 % SLOTS].set(Record { launch: (1, 100), wait: 0, was_slow: false })
    });
    assert_eq!([launch(2 * SUSPECT), launch(Duration::ZERO)], [2, 0]);
}

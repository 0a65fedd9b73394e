//! Large copies of slices, in pieces through pinned slots.
//!
//! A driver stages ordinary memory on one thread, at a fraction of the bus's speed. Here several
//! threads each fill or drain one slot while the device works on their other. The device never sees
//! the slice, so a failure cannot leave it in use.

use std::mem::MaybeUninit;
use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::slots::{Slot, WHOLE};
use crate::Result;
use crate::context::Driver;
use crate::lock::lock;
use crate::memory::Region;
use crate::order::Queue;

/// Below this, waking threads costs more than they save: up to 150 µs each in a virtual machine.
const SMALLEST: usize = 16 << 20;
/// Each thread should have this much to copy.
const BYTES_PER_THREAD: usize = 4 << 20;
/// With eight, an H100's host read at 0.75 of the pinned rate; sixteen are no faster than twelve.
const MOST_THREADS: usize = 12;
/// Pieces for each thread, so that the first and the last, which overlap nothing, are short.
const PIECES_PER_THREAD: usize = 4;

/// How one copy is shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Plan {
    threads: usize,
    piece: usize,
}

impl Plan {
    fn new(bytes: usize, cores: usize) -> Option<Self> {
        let threads = cores.min(MOST_THREADS).min(bytes / BYTES_PER_THREAD);
        (bytes >= SMALLEST && threads > 1).then(|| {
            let piece = (bytes / (threads * PIECES_PER_THREAD)).next_multiple_of(4096);
            Self { threads, piece: piece.min(WHOLE.bytes) }
        })
    }

    fn of(driver: Driver<'_>, bytes: usize) -> Option<Self> {
        if driver.context.info.is_cpu { None } else { Self::new(bytes, threads_allowed()) }
    }

    /// Runs `work` on each thread, this one included, with two slots of its own. Returns false if
    /// there are no slots to be had.
    fn run(
        self,
        driver: Driver<'_>,
        work: impl Fn(&[Arc<Slot>]) -> Result<()> + Sync,
    ) -> Result<bool> {
        let Some(crew) = crew(driver) else { return Ok(false) };
        let mut slots = Vec::new();
        while slots.len() < 2 * self.threads {
            let Some(slot) = driver.context.staging.whole.take(driver, WHOLE)? else { break };
            slots.push(slot);
        }
        let mut pairs = slots.chunks_exact(2);
        let Some(mine) = pairs.next() else { return Ok(false) };
        let failure = Mutex::new(None);
        let run = |pair| {
            if let Err(error) = work(pair) {
                lock(&failure).get_or_insert(error);
            }
        };
        crew.in_place_scope(|scope| {
            pairs.for_each(|pair| scope.spawn(|_| run(pair)));
            run(mine);
        });
        lock(&failure).take().map_or(Ok(true), Err)
    }
}

/// The device's helper threads. There is one for each pair of slots but the caller's, so a helper
/// never waits behind another copy.
fn crew<'a>(driver: Driver<'a>) -> Option<&'a ThreadPool> {
    let start = || {
        let builder = ThreadPoolBuilder::new().num_threads(threads_allowed() - 1);
        builder.thread_name(|index| format!("anygpu-copy-{index}")).build().ok()
    };
    driver.context.staging.crew.get_or_init(start).as_ref()
}

fn threads_allowed() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    let cores = CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    MOST_THREADS.min(*cores)
}

/// Returns false, having done nothing, if the copy is better left to the driver.
pub(super) fn upload(driver: Driver<'_>, queue: &Queue, dst: &Region, src: &[u8]) -> Result<bool> {
    let Some(plan) = Plan::of(driver, src.len()) else { return Ok(false) };
    let pieces = Mutex::new(src.chunks(plan.piece).enumerate());
    plan.run(driver, |slots| {
        for slot in slots.iter().cycle() {
            let Some((index, piece)) = lock(&pieces).next() else { break };
            slot.wait(driver)?;
            // SAFETY: this thread holds the slot, which is idle and no smaller than a piece. The
            // part lies in `dst`, and ends with this call.
            let part = unsafe {
                piece.as_ptr().copy_to_nonoverlapping(slot.ptr.as_raw(), piece.len());
                dst.part(index * plan.piece, piece.len(), piece.len())
            };
            slot.transfer(driver, queue, &part, 0, true, true)?;
        }
        Ok(())
    })
}

/// Returns false, having done nothing, if the copy is better left to the driver.
pub(super) fn download(
    driver: Driver<'_>,
    queue: &Queue,
    src: &Region,
    dst: &mut [MaybeUninit<u8>],
) -> Result<bool> {
    let Some(plan) = Plan::of(driver, dst.len()) else { return Ok(false) };
    let pieces = Mutex::new(dst.chunks_mut(plan.piece).enumerate());
    plan.run(driver, |slots| {
        let mut arriving: Option<(&Slot, &mut [MaybeUninit<u8>])> = None;
        for slot in slots.iter().cycle() {
            let next = lock(&pieces).next();
            if let Some((index, piece)) = &next {
                // SAFETY: the part lies in `src`, and ends with this call.
                let part = unsafe { src.part(index * plan.piece, piece.len(), piece.len()) };
                slot.transfer(driver, queue, &part, 0, false, true)?;
            }
            if let Some((filled, piece)) = arriving {
                filled.wait(driver)?;
                // SAFETY: this thread holds the slot, and the device has finished filling it.
                unsafe {
                    piece.as_mut_ptr().copy_from_nonoverlapping(filled.ptr.as_raw(), piece.len())
                };
            }
            let Some((_, piece)) = next else { break };
            arriving = Some((slot, piece));
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plans_stay_within_the_cores_and_the_slots() {
        assert_eq!(Plan::new(SMALLEST - 1, 16), None);
        assert_eq!(Plan::new(512 << 20, 1), None);
        assert_eq!(Plan::new(512 << 20, 3), Some(Plan { threads: 3, piece: WHOLE.bytes }));
        assert_eq!(
            Plan::new(512 << 20, 64),
            Some(Plan { threads: MOST_THREADS, piece: WHOLE.bytes })
        );
    }
}

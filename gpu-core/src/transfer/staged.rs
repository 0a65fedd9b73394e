//! Large copies of slices, in pieces through pinned slots.
//!
//! A driver stages ordinary memory on one thread, at a fraction of the bus's speed. Here several
//! threads each fill or drain one slot while the device works on their other. The device never sees
//! the slice, so a failure cannot leave it in use.

use std::mem::MaybeUninit;
use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock};

use super::slots::{Slot, WHOLE};
use crate::Result;
use crate::context::Driver;
use crate::lock::lock;
use crate::memory::Region;
use crate::order::Queue;

/// Below this, starting threads costs more than they save.
const SMALLEST: usize = 4 << 20;
/// Each thread should have this much to copy.
const BYTES_PER_THREAD: usize = 2 << 20;
const MOST_THREADS: usize = 8;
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
        static CORES: OnceLock<usize> = OnceLock::new();
        if bytes < SMALLEST || driver.context.info.is_cpu {
            return None;
        }
        Self::new(
            bytes,
            *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get)),
        )
    }

    /// Runs `work` on each thread, this one included, with two slots of its own. Returns false if
    /// there are no slots to be had.
    fn run(
        self,
        driver: Driver<'_>,
        work: impl Fn(&[Arc<Slot>]) -> Result<()> + Sync,
    ) -> Result<bool> {
        let mut slots = Vec::new();
        while slots.len() < 2 * self.threads {
            let Some(slot) = driver.context.staging.whole.take(driver, WHOLE)? else { break };
            slots.push(slot);
        }
        let mut pairs = slots.chunks_exact(2);
        let Some(mine) = pairs.next() else { return Ok(false) };
        std::thread::scope(|scope| {
            let work = &work;
            let spawn = |pair| std::thread::Builder::new().spawn_scoped(scope, move || work(pair));
            // A thread that cannot start leaves its pieces to the others.
            let helpers: Vec<_> = pairs.filter_map(|pair| spawn(pair).ok()).collect();
            helpers.into_iter().fold(work(mine), |done, helper| {
                done.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })?;
        Ok(true)
    }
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

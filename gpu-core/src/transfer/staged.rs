//! Large copies of slices, in pieces through pinned slots.
//!
//! A driver stages ordinary memory on one thread, at a fraction of the bus's speed. Here several
//! threads each fill or drain one slot while the device works on their other. The device never sees
//! the slice, so a failure cannot leave it in use.

use std::mem::MaybeUninit;
use std::num::NonZero;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::slots::WHOLE;
use crate::Result;
use crate::context::DeviceCall;
use crate::lock::{Lock, ShortLock};
use crate::order::Region;
use crate::state::{Queue, StagingSlot};

/// Below this, waking threads costs more than they save: up to 150 µs each in a virtual machine.
const SMALLEST: usize = 16 << 20;
/// Each thread should have this much to copy.
const BYTES_PER_THREAD: usize = 4 << 20;
/// With eight, an H100's host read at 0.75 of the pinned rate; sixteen are no faster than twelve.
const MOST_THREADS: usize = 12;
/// The fewest pieces for each thread.
const PIECES_PER_THREAD: usize = 4;

/// Nothing overlaps the filling of an upload's first pieces, nor the draining of a read's last ones,
/// so those shrink to this.
const SHORTEST_PIECE: usize = 256 << 10;

/// How one copy is shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct CopyPlan {
    threads: usize,
    longest_piece: usize,
}

impl CopyPlan {
    fn new(bytes: usize, cores: usize) -> Option<Self> {
        let threads = cores.min(MOST_THREADS).min(bytes / BYTES_PER_THREAD);
        (bytes >= SMALLEST && threads > 1).then(|| {
            let piece = (bytes / (threads * PIECES_PER_THREAD)).next_multiple_of(4096);
            Self { threads, longest_piece: piece.min(WHOLE.bytes) }
        })
    }

    fn of(call: DeviceCall<'_>, bytes: usize) -> Option<Self> {
        if call.context.info.is_cpu { None } else { Self::new(bytes, threads_allowed()) }
    }

    /// The length of a piece that lies `distance` bytes from the end at which pieces are short. They
    /// grow by half while each thread takes one, which the threads can keep up with.
    fn piece(self, distance: usize) -> usize {
        let piece = SHORTEST_PIECE + distance / (2 * self.threads);
        piece.next_multiple_of(4096).min(self.longest_piece)
    }

    /// Runs `work` on each thread, this one included, with two slots of its own. Returns false if
    /// there are no slots to be had.
    fn run(
        self,
        call: DeviceCall<'_>,
        work: impl Fn(&[Arc<StagingSlot>]) -> Result<()> + Sync,
    ) -> Result<bool> {
        let Some(helpers) = helpers(call) else { return Ok(false) };
        let mut slots = Vec::new();
        while slots.len() < 2 * self.threads {
            let Some(slot) = call.context.staging.whole.take(call, WHOLE)? else { break };
            slots.push(slot);
        }
        let mut pairs = slots.chunks_exact(2);
        let Some(mine) = pairs.next() else { return Ok(false) };
        let failure = Lock::new(None);
        let run = |pair| {
            if let Err(error) = work(pair) {
                failure.lock().get_or_insert(error);
            }
        };
        let share_out = || {
            helpers.in_place_scope(|scope| {
                pairs.for_each(|pair| scope.spawn(|_| run(pair)));
                run(mine);
            });
        };
        // A worker of the caller's own rayon pool would run that pool's other jobs while it waited,
        // and they may want a lock that the caller holds. A plain thread only blocks.
        if rayon_core::current_thread_index().is_none() {
            share_out();
        } else if !std::thread::scope(|scope| {
            std::thread::Builder::new().spawn_scoped(scope, share_out).is_ok()
        }) {
            return Ok(false);
        }
        failure.lock().take().map_or(Ok(true), Err)
    }
}

/// The device's helper threads. There is one for each pair of slots but the caller's, so a helper
/// never waits behind another copy.
fn helpers<'a>(call: DeviceCall<'a>) -> Option<&'a ThreadPool> {
    let start = || {
        let builder = ThreadPoolBuilder::new().num_threads(threads_allowed() - 1);
        builder.thread_name(|index| format!("anygpu-copy-{index}")).build().ok()
    };
    call.context.staging.helpers.get_or_init(start).as_ref()
}

fn threads_allowed() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    let cores = CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    MOST_THREADS.min(*cores)
}

/// The device as one copy's threads share it. They call it one at a time, and spin for their turns:
/// met at a lock of the driver's or the queue's they would sleep, at 35 µs a piece.
struct Turns<'a> {
    call: DeviceCall<'a>,
    queue: &'a Queue,
    turn: Lock<()>,
}

impl<'a> Turns<'a> {
    /// A wait longer than this is for other work than the copy, and may as well block.
    const PATIENCE: Duration = Duration::from_millis(5);

    fn new(call: DeviceCall<'a>, queue: &'a Queue) -> Self {
        Self { call, queue, turn: Lock::default() }
    }

    fn transfer(&self, slot: &StagingSlot, part: &Region, up: bool) -> Result<()> {
        let _turn = self.turn.spin();
        slot.transfer(self.call, self.queue, part, 0, up, true)
    }

    fn wait(&self, slot: &StagingSlot) -> Result<()> {
        let (fences, start) = (slot.fences(), Instant::now());
        let finished =
            || self.turn.try_lock().is_some_and(|_turn| self.call.poll().all_finished(&fences));
        while !fences.is_empty() && !finished() && start.elapsed() < Self::PATIENCE {
            std::thread::yield_now();
        }
        slot.wait(self.call)
    }
}

/// Returns false, having done nothing, if the copy is better left to the driver.
pub(super) fn upload(
    call: DeviceCall<'_>,
    queue: &Queue,
    dst: &Region,
    src: &[u8],
) -> Result<bool> {
    let Some(plan) = CopyPlan::of(call, src.len()) else { return Ok(false) };
    let (total, mut rest) = (src.len(), src);
    let pieces = std::iter::from_fn(|| {
        let offset = total - rest.len();
        let piece = rest.split_off(..plan.piece(offset).min(rest.len()))?;
        (!piece.is_empty()).then_some((offset, piece))
    });
    let (turns, pieces) = (Turns::new(call, queue), ShortLock::new(pieces));
    plan.run(call, |slots| {
        for slot in slots.iter().cycle() {
            let Some((offset, piece)) = pieces.lock().next() else { break };
            turns.wait(slot)?;
            // SAFETY: this thread holds the slot, which is idle and no smaller than a piece. The
            // part lies in `dst`, and ends with this call.
            let part = unsafe {
                piece.as_ptr().copy_to_nonoverlapping(slot.ptr.as_raw(), piece.len());
                dst.part(offset, piece.len(), piece.len())
            };
            turns.transfer(slot, &part, true)?;
        }
        Ok(())
    })
}

/// Returns false, having done nothing, if the copy is better left to the driver.
pub(super) fn download(
    call: DeviceCall<'_>,
    queue: &Queue,
    src: &Region,
    dst: &mut [MaybeUninit<u8>],
) -> Result<bool> {
    let Some(plan) = CopyPlan::of(call, dst.len()) else { return Ok(false) };
    let (total, mut rest) = (dst.len(), dst);
    let pieces = std::iter::from_fn(|| {
        let offset = total - rest.len();
        let piece = rest.split_off_mut(..plan.piece(rest.len()).min(rest.len()))?;
        (!piece.is_empty()).then_some((offset, piece))
    });
    let (turns, pieces) = (Turns::new(call, queue), ShortLock::new(pieces));
    plan.run(call, |slots| {
        let mut arriving: Option<(&StagingSlot, &mut [MaybeUninit<u8>])> = None;
        for slot in slots.iter().cycle() {
            let next = pieces.lock().next();
            if let Some((offset, piece)) = &next {
                // SAFETY: the part lies in `src`, and ends with this call.
                let part = unsafe { src.part(*offset, piece.len(), piece.len()) };
                turns.transfer(slot, &part, false)?;
            }
            if let Some((filled, piece)) = arriving {
                turns.wait(filled)?;
                let (dst, src) = (piece.as_mut_ptr().cast::<u8>(), filled.ptr.as_raw());
                // SAFETY: this thread holds the slot, and the device has finished filling it.
                unsafe { copy_past_cache(dst, src, piece.len()) };
            }
            let Some((_, piece)) = next else { break };
            arriving = Some((slot, piece));
        }
        Ok(())
    })
}

/// A `memcpy` that does not first read the destination into the cache, as one of this size would.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping`, and `src` is initialised.
unsafe fn copy_past_cache(dst: *mut u8, src: *const u8, bytes: usize) {
    cfg_if::cfg_if! {
        // Unoptimised, a loop of our own is a fifth as fast as the C library's.
        if #[cfg(all(target_arch = "x86_64", any(test, not(debug_assertions))))] {
            use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

            const LINE: usize = 64;
            let start = dst.align_offset(LINE).min(bytes);
            let end = bytes - (bytes - start) % LINE;
            // SAFETY: the three parts make up the caller's ranges, and the middle one's stores are
            // aligned. The fence makes those visible as ordinary stores are.
            unsafe {
                dst.copy_from_nonoverlapping(src, start);
                for at in (start..end).step_by(size_of::<__m128i>()) {
                    _mm_stream_si128(dst.add(at).cast(), _mm_loadu_si128(src.add(at).cast()));
                }
                _mm_sfence();
                dst.add(end).copy_from_nonoverlapping(src.add(end), bytes - end);
            }
        } else {
            // SAFETY: passed on to the caller.
            unsafe { dst.copy_from_nonoverlapping(src, bytes) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plans_stay_within_the_cores_and_the_slots() {
        let plan = CopyPlan::new;
        assert_eq!(plan(SMALLEST - 1, 16), None);
        assert_eq!(plan(512 << 20, 1), None);
        assert_eq!(plan(512 << 20, 3), Some(CopyPlan { threads: 3, longest_piece: WHOLE.bytes }));
        assert_eq!(
            plan(512 << 20, 64),
            Some(CopyPlan { threads: MOST_THREADS, longest_piece: WHOLE.bytes })
        );
    }

    #[test]
    fn a_copy_past_the_cache_takes_any_alignment_and_length() {
        let source: Vec<u8> = (1..=255).collect();
        for (start, bytes) in (0..70).flat_map(|start| [0, 5, 64, 200].map(|bytes| (start, bytes)))
        {
            let (mut found, mut wanted) = ([0u8; 300], [0u8; 300]);
            wanted[start..][..bytes].copy_from_slice(&source[..bytes]);
            // SAFETY: both ranges are in bounds.
            unsafe { copy_past_cache(found[start..].as_mut_ptr(), source.as_ptr(), bytes) };
            assert_eq!(found, wanted);
        }
    }
}

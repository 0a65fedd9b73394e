//! Cooperative launches. Shared memory is thread-local and a block keeps its thread to its end, so
//! each block gets a thread of its own, which sleeps at the grid's barrier.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use gpu_core::ErrorKind;
use gpu_core::backend::{FaultDetail, Status};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::abi::Worker;
use super::thread_memory::MAX_GUARDS;
use super::{BlockRunner, QueuedLaunch, runner};
use crate::context::Context;
use crate::sync::{lock, spin_until};
use crate::{cores, strict};

const MOST_BLOCKS: u32 = 256;
/// Each of a kernel's threads has a stack for as long as the launch runs.
const MOST_THREADS: u32 = 1 << 16;
/// How often a block at the barrier looks whether a fault has killed the device.
const FAULT_POLL: Duration = Duration::from_millis(10);

/// The threads of the last launch. Mapping their stacks anew would take longer than most kernels.
static IDLE: Mutex<Option<ThreadPool>> = Mutex::new(None);

/// The most blocks of this size in a cooperative launch. One for each core always fits.
pub(crate) fn most_blocks(block_threads: u32) -> u32 {
    (MOST_THREADS / block_threads.max(1)).min(MOST_BLOCKS).max(cores::count() as u32)
}

#[derive(Default)]
pub(super) struct GridBarrier {
    /// How often all the blocks have met.
    meetings: AtomicU64,
    attendance: Mutex<Attendance>,
    changed: Condvar,
}

#[derive(Default)]
struct Attendance {
    arrived: u64,
    has_a_block_ended: bool,
}

/// Why a block cannot pass the barrier.
enum Failure {
    DeviceIsDead,
    BlockEnded,
    NotCooperative,
}

impl GridBarrier {
    fn wait(&self, blocks: u64, device_is_dead: &AtomicBool) -> Result<(), Failure> {
        let mut attendance = lock(&self.attendance);
        let before = self.meetings.load(Ordering::Relaxed);
        attendance.arrived += 1;
        if attendance.arrived == blocks {
            attendance.arrived = 0;
            self.meetings.store(before + 1, Ordering::Release);
            self.changed.notify_all();
            return Ok(());
        }
        let have_met = || self.meetings.load(Ordering::Acquire) != before;
        drop(attendance);
        if blocks <= cores::count() as u64 && spin_until(have_met) {
            return Ok(());
        }
        let mut attendance = lock(&self.attendance);
        while !have_met() {
            if device_is_dead.load(Ordering::Relaxed) {
                return Err(Failure::DeviceIsDead);
            }
            if attendance.has_a_block_ended {
                return Err(Failure::BlockEnded);
            }
            let woken = self.changed.wait_timeout(attendance, FAULT_POLL);
            (attendance, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        Ok(())
    }

    fn note_end_of_block(&self) {
        lock(&self.attendance).has_a_block_ended = true;
        self.changed.notify_all();
    }
}

/// Runs all the blocks of `launch` side by side.
pub(super) fn run(launch: &QueuedLaunch, barrier: &GridBarrier, context: &Context) {
    let blocks = launch.blocks() as usize;
    let kept = lock(&IDLE).take().filter(|threads| threads.current_num_threads() == blocks);
    let started = kept.map_or_else(|| start_threads(blocks), Ok);
    let threads = match started {
        Ok(threads) => threads,
        Err(status) => return context.kill(status),
    };
    threads.broadcast(|thread| {
        let block = thread.index() as u64;
        runner::work(launch, context, std::iter::once(block..block + 1));
        barrier.note_end_of_block();
    });
    if is_worth_keeping(blocks, launch.block.iter().product()) {
        *lock(&IDLE) = Some(threads);
    }
}

/// Whether a launch's threads are kept, with their stacks, for the next one. Idle stacks must leave
/// half of the guard pages to those that are mapped later.
fn is_worth_keeping(blocks: usize, block_threads: u32) -> bool {
    blocks * (block_threads.next_power_of_two() as usize + 1) <= MAX_GUARDS / 2
}

fn start_threads(count: usize) -> Result<ThreadPool, Status> {
    let builder = ThreadPoolBuilder::new().num_threads(count);
    let builder = builder.thread_name(|_| "anygpu-block".to_owned());
    builder.start_handler(|_| cores::keep_to_own()).build().map_err(|cause| {
        let message =
            format!("cannot start a thread for each of the grid's {count} blocks: {cause}");
        Status::new(ErrorKind::OutOfMemory, message)
    })
}

/// The type of [`wait_for_grid`].
pub(crate) type GridWait = unsafe extern "C" fn(*mut Worker) -> bool;

/// Waits for the launch's other blocks. It gives false if the launch has faulted.
///
/// # Safety
/// `worker` is the pointer that a runner gave to the library, which is calling back.
pub(crate) unsafe extern "C" fn wait_for_grid(worker: *mut Worker) -> bool {
    // SAFETY: the worker is the first field of its runner, and the device outlives both.
    let (device_is_dead, runner) = unsafe { (&*(*worker).device_is_dead, BlockRunner::of(worker)) };
    strict::note_grid_barrier(runner);
    let BlockRunner { worker, launch, .. } = runner;
    let waited = match &launch.barrier {
        Some(barrier) => barrier.wait(launch.blocks(), device_is_dead),
        None => Err(Failure::NotCooperative),
    };
    let message = match waited {
        Ok(()) => return true,
        Err(Failure::DeviceIsDead) => return false,
        Err(Failure::BlockEnded) => "a block waits at the grid's barrier for one that has ended",
        Err(Failure::NotCooperative) => "the grid's barrier needs `Launch::cooperative`",
    };
    let mut detail = FaultDetail::default();
    detail.launch = Some((launch.stream, launch.tag));
    detail.thread = Some((worker.block_index, worker.thread_index));
    launch.fault.get_or_init(|| Status::new(ErrorKind::KernelFault, message).with_detail(detail));
    device_is_dead.store(true, Ordering::SeqCst);
    false
}

#[test]
fn idle_threads_leave_guard_pages_for_other_stacks() {
    assert!(is_worth_keeping(16, 256) && !is_worth_keeping(64, 256) && !is_worth_keeping(16, 257));
}

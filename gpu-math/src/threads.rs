//! Shares the CPU's work among threads that last for one pass.
//!
//! They are not rayon's: a rayon worker that waits runs other jobs, which may want a lock that our
//! caller holds.

use std::ops::Range;
use std::panic::resume_unwind;
use std::thread;

use gpu_core::backend::Outcome;

/// Starting a thread takes tens of microseconds, and so many operations take several times that.
const LEAST_OPERATIONS: usize = 1 << 21;

/// Has `work` done on each of `0..pieces` once, by at most `threads` threads. All the pieces
/// together take about so many `operations`.
pub fn share(
    threads: usize,
    pieces: usize,
    operations: usize,
    work: &(dyn Fn(Range<usize>) -> Outcome<()> + Sync),
) -> Outcome<()> {
    let threads = threads.min(operations / LEAST_OPERATIONS).max(1);
    let each = pieces.div_ceil(threads).max(1);
    let from = |start: usize| work(start..pieces.min(start + each));
    thread::scope(|scope| {
        let start_helper =
            |start| (start, thread::Builder::new().spawn_scoped(scope, move || from(start)));
        let helpers: Vec<_> = (each..pieces).step_by(each).map(start_helper).collect();
        from(0)?;
        helpers.into_iter().try_for_each(|(start, helper)| match helper {
            Ok(helper) => helper.join().unwrap_or_else(|panic| resume_unwind(panic)),
            // The system has no room for another thread.
            Err(_) => from(start),
        })
    })
}

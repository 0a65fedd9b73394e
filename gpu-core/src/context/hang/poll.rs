//! Waiting by asking again and again.

use std::time::{Duration, Instant};

use crate::backend::Outcome;

/// How long a wait spins before it starts to sleep. AMD's runtime spins for as long in its own.
const SPIN: Duration = Duration::from_micros(100);

/// Each sleep is this fraction of the wait so far, which bounds how late the wait ends.
const SLEEP_DIVISOR: u32 = 16;

const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// Returns once `is_done` says yes, or fails.
pub fn poll_until(mut is_done: impl FnMut() -> Outcome<bool>) -> Outcome<()> {
    let start = Instant::now();
    while !is_done()? {
        match start.elapsed() {
            waited if waited < SPIN => std::thread::yield_now(),
            waited => std::thread::sleep(LONGEST_SLEEP.min(waited / SLEEP_DIVISOR)),
        }
    }
    Ok(())
}

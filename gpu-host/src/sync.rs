//! Locks that ignore poisoning, since a back end never panics, and a short spin before sleeping.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// About what it costs to put a thread to sleep and wake it again.
const SPIN: Duration = Duration::from_micros(30);

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    signal.wait(guard).unwrap_or_else(PoisonError::into_inner)
}

/// Polls `done` for a moment, and says whether it came true.
pub(crate) fn spin_until(done: impl Fn() -> bool) -> bool {
    if done() {
        return true;
    }
    let start = Instant::now();
    while crate::system::cores() > 1 && start.elapsed() < SPIN {
        if done() {
            return true;
        }
        std::hint::spin_loop();
    }
    false
}

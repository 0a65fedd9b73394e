//! Locks that ignore poisoning, since a back end never panics, and a short spin before sleeping.

use std::sync::atomic::{AtomicUsize, Ordering};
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
    spin_for(SPIN, done)
}

fn spin_for(patience: Duration, done: impl Fn() -> bool) -> bool {
    if done() {
        return true;
    }
    let start = Instant::now();
    while crate::cores::count() > 1 && start.elapsed() < patience {
        if done() {
            return true;
        }
        std::hint::spin_loop();
    }
    false
}

/// Wakes the threads that wait for a change to some atomics, which both sides use with `SeqCst`.
/// While none of them sleeps, it takes no lock.
pub(crate) struct Signal {
    sleepers: AtomicUsize,
    mutex: Mutex<()>,
    changed: Condvar,
}

impl Signal {
    pub(crate) const fn new() -> Self {
        Self { sleepers: AtomicUsize::new(0), mutex: Mutex::new(()), changed: Condvar::new() }
    }

    /// Polls for as long as `patience`, and then sleeps. A thread that is woken in vain polls again,
    /// as the next change may be close behind the one that it missed.
    pub(crate) fn wait_until(&self, patience: Duration, done: impl Fn() -> bool) {
        while !spin_for(patience, &done) {
            let guard = lock(&self.mutex);
            self.sleepers.fetch_add(1, Ordering::SeqCst);
            if !done() {
                drop(wait(&self.changed, guard));
            }
            self.sleepers.fetch_sub(1, Ordering::SeqCst);
        }
    }

    /// Wakes up to `count` threads, after a change.
    pub(crate) fn wake(&self, count: usize) {
        let sleepers = self.sleepers.load(Ordering::SeqCst);
        if sleepers == 0 {
            return;
        }
        drop(lock(&self.mutex));
        if sleepers <= count {
            self.changed.notify_all();
        } else {
            (0..count).for_each(|_| self.changed.notify_one());
        }
    }
}

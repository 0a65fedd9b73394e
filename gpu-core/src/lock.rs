//! The core's locks, and the order in which a thread may take them.
//!
//! A thread that holds a lock takes only locks of a later rank, and never two of one rank.
//!
//! | Rank | Locks | What they guard |
//! |---|---|---|
//! | 1 | `ModuleBinaries::constants`, `GraphCore::built_graphs`, `Function::fits` | A module's constants, the driver's graphs, a kernel's limits |
//! | 2 | `Staging::whole`, `Staging::shared`, `Staging::filling`, `Turns::turn` | The pinned slots that copies of slices pass through |
//! | 3 | `Queue::state`, `Capture::recording` | The order of one stream's work |
//! | 3a | `WatchState::scanner` | The kernel that looks for NaNs, and its scratch memory |
//! | 4 | `Queue::graphs`, `Capture::fingerprint`, `Context::death`, `Context::timeline` | The graphs that a stream keeps, a loop's body, the first fault, and the work that is being timed |
//! | 4a, 4b | `Watchdog::admission`, then `Watchdog::backlogs` | With a timeout, the unfinished work. They are taken inside calls of the back end |
//! | 5 | `Allocation::history`, `StagingSlot::fences`, `Pools::device`, `Pools::pinned`, `Context::deferred_frees`, `MemoryLedger::peak`, `WAITERS` | Which work uses which memory, and who awaits it |
//! | 6 | `Queue::buffers` | The buffers that were allocated on one stream |
//! | 7 | `Context::queues`, `Queue::journal`, and every other lock | Lists and tables |
//!
//! The back end is called only under ranks 1 to 4. No lock is poisoned by a panic, because the data
//! behind each is whole at every point that can panic.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

/// A mutex that ignores poisoning.
#[derive(Debug, Default)]
pub(crate) struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Takes the lock without ever sleeping, for threads that cannot afford to be woken.
    pub fn spin(&self) -> MutexGuard<'_, T> {
        spin_for(|| self.try_lock())
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Tries until `attempt` succeeds. It yields now and then, in case the holder was preempted.
#[cold]
fn spin_for<G>(attempt: impl Fn() -> Option<G>) -> G {
    const ATTEMPTS_BETWEEN_YIELDS: u32 = 64;
    loop {
        for _ in 0..ATTEMPTS_BETWEEN_YIELDS {
            if let Some(guard) = attempt() {
                return guard;
            }
            std::hint::spin_loop();
        }
        std::thread::yield_now();
    }
}

/// A lock for a few instructions of bookkeeping. It takes one atomic exchange where `Mutex` takes
/// two. That does not show in a launch, but with `Mutex` the driver benchmark's `uninit` and drop
/// takes a fifth longer.
#[derive(Default)]
pub(crate) struct ShortLock<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `held` gives one thread at a time access to the value, as a mutex does.
unsafe impl<T: Send> Sync for ShortLock<T> {}
impl<T> std::panic::RefUnwindSafe for ShortLock<T> {}

pub(crate) struct ShortGuard<'a, T> {
    lock: &'a ShortLock<T>,
    borrow: PhantomData<&'a mut T>,
}

impl<T> ShortLock<T> {
    pub fn new(value: T) -> Self {
        Self { held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn lock(&self) -> ShortGuard<'_, T> {
        let if_free = || (!self.held.load(Ordering::Relaxed)).then(|| self.try_lock())?;
        self.try_lock().unwrap_or_else(|| spin_for(if_free))
    }

    #[inline]
    pub fn try_lock(&self) -> Option<ShortGuard<'_, T>> {
        if self.held.swap(true, Ordering::Acquire) {
            return None;
        }
        Some(ShortGuard { lock: self, borrow: PhantomData })
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

impl<T> Deref for ShortGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for ShortGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for ShortGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.held.store(false, Ordering::Release);
    }
}

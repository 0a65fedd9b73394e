//! Locks. None is poisoned: the data behind each is whole at every point that can panic.
//!
//! They are taken in this order: a module's symbols or a graph, the staging slots, a queue's order,
//! the record of a fault or a timeline, and then the rest, which call no back end. Of those, a
//! history, a slot, a pool and the graveyard take the table of queues, and the peak takes a shelf;
//! those two are last.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// A lock for a few instructions of bookkeeping. It takes one atomic exchange where `Mutex` takes
/// two, and a launch passes through one for each argument.
#[derive(Default)]
pub(crate) struct Spin<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `held` gives one thread at a time access to the value, as a mutex does.
unsafe impl<T: Send> Sync for Spin<T> {}
impl<T> std::panic::RefUnwindSafe for Spin<T> {}

pub(crate) struct SpinGuard<'a, T> {
    lock: &'a Spin<T>,
    borrow: PhantomData<&'a mut T>,
}

impl<T> Spin<T> {
    /// Spins this often before yielding, in case the holder was preempted.
    const SPINS: u32 = 64;

    pub fn new(value: T) -> Self {
        Self { held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn lock(&self) -> SpinGuard<'_, T> {
        self.try_lock().unwrap_or_else(|| self.contend())
    }

    #[inline]
    pub fn try_lock(&self) -> Option<SpinGuard<'_, T>> {
        if self.held.swap(true, Ordering::Acquire) {
            return None;
        }
        Some(SpinGuard { lock: self, borrow: PhantomData })
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    #[cold]
    fn contend(&self) -> SpinGuard<'_, T> {
        loop {
            for _ in 0..Self::SPINS {
                if !self.held.load(Ordering::Relaxed)
                    && let Some(guard) = self.try_lock()
                {
                    return guard;
                }
                std::hint::spin_loop();
            }
            std::thread::yield_now();
        }
    }
}

impl<T> Deref for SpinGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for SpinGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for SpinGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.held.store(false, Ordering::Release);
    }
}

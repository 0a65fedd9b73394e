//! The state behind one stream, and the table of a device's queues.
//!
//! A queue leaves the table only when its work is finished, so a fence on an absent queue is passed.

use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::{Fence, Fences, Lease};
use crate::Result;
use crate::backend::{Priority, StreamHandle};
use crate::blame::Journal;
use crate::context::Driver;
use crate::lock::{Spin, lock, try_lock};
use crate::memory::Shelf;

/// Aligned so that threads on different streams share no cache line.
#[repr(align(128))]
#[derive(Default)]
pub(crate) struct Queue {
    /// Never reused on its device. The default stream's is 0.
    pub id: usize,
    pub priority: Priority,
    /// Null until first used, and again once destroyed. Written under `order`.
    handle: AtomicPtr<()>,
    /// The position of the last operation that the back end has. Written under `order`.
    issued: AtomicU64,
    /// The last position that is proved finished.
    completed: AtomicU64,
    /// Whether the user's last handle is gone.
    retired: AtomicBool,
    /// Whether foreign code has had the raw handle, and may queue work that is not counted.
    pub exposed: AtomicBool,
    pub(super) order: Mutex<Order>,
    pub journal: Spin<Journal>,
    pub shelf: Spin<Shelf>,
}

/// What changes in one atomic step with each operation.
#[derive(Default)]
pub(super) struct Order {
    /// Work of other queues that this one's next operation is already behind.
    pub seen: Fences,
    /// Events at rising positions.
    pub marks: VecDeque<(u64, Arc<Lease>)>,
}

impl Queue {
    #[inline]
    pub fn handle(&self) -> Option<StreamHandle> {
        let raw = self.handle.load(Ordering::Acquire);
        (!raw.is_null()).then(|| StreamHandle::from_raw(raw))
    }

    /// The back end's stream, created on first use.
    #[inline]
    pub(super) fn open(&self, driver: Driver<'_>, _held: &mut Order) -> Result<StreamHandle> {
        if let Some(handle) = self.handle() {
            return Ok(handle);
        }
        let handle = driver.stream_create(self.priority)?;
        self.handle.store(handle.as_raw(), Ordering::Release);
        Ok(handle)
    }

    /// As [`open`](Self::open), for a caller whose `Stream` keeps the handle alive.
    pub fn opened(&self, driver: Driver<'_>) -> Result<StreamHandle> {
        self.open(driver, &mut lock(&self.order))
    }

    #[inline]
    pub fn issued(&self) -> u64 {
        self.issued.load(Ordering::Acquire)
    }

    /// The caller holds `order`.
    #[inline]
    pub(super) fn set_issued(&self, position: u64) {
        self.issued.store(position, Ordering::Release);
    }

    #[inline]
    pub fn completed(&self) -> u64 {
        self.completed.load(Ordering::Acquire)
    }

    /// Notes proof that the work up to `position` is finished.
    pub fn finish(&self, position: u64) {
        self.completed.fetch_max(position, Ordering::AcqRel);
    }

    pub fn retire(&self) {
        self.retired.store(true, Ordering::Release);
    }

    /// Destroys the back end's stream, whose work is finished.
    fn close(&self, driver: Driver<'_>, order: &mut Order) {
        *order = Order::default();
        let journal = std::mem::take(&mut *self.journal.lock());
        driver.context.board.give_back(journal.slot());
        let raw = self.handle.swap(ptr::null_mut(), Ordering::AcqRel);
        if !raw.is_null() {
            // SAFETY: the stream is idle, and the swap made this its only owner.
            let outcome = unsafe { driver.backend().stream_destroy(StreamHandle::from_raw(raw)) };
            driver.defer(outcome, "stream_destroy");
        }
    }
}

/// A device's queues, by rising id.
#[derive(Default)]
pub(crate) struct Queues(Spin<Table>);

#[derive(Default)]
struct Table {
    queues: Vec<Arc<Queue>>,
    next_id: usize,
}

impl Queues {
    pub fn add(&self, priority: Priority) -> Arc<Queue> {
        let mut table = self.0.lock();
        let queue = Arc::new(Queue { id: table.next_id, priority, ..Queue::default() });
        table.next_id += 1;
        table.queues.push(Arc::clone(&queue));
        queue
    }

    pub fn all(&self) -> Vec<Arc<Queue>> {
        self.0.lock().queues.clone()
    }

    /// As [`all`](Self::all), for a signal handler.
    pub fn try_all(&self) -> Option<Vec<Arc<Queue>>> {
        self.0.try_lock().map(|table| table.queues.clone())
    }

    pub fn count(&self) -> usize {
        self.0.lock().queues.len()
    }

    /// Each queue with its last position.
    pub fn tails(&self) -> Vec<(Arc<Queue>, u64)> {
        self.0.lock().queues.iter().map(|queue| (Arc::clone(queue), queue.issued())).collect()
    }

    /// The queue of a fence that is not yet proved finished.
    pub fn pending(&self, fence: Fence) -> Option<Arc<Queue>> {
        let table = self.0.lock();
        let index = table.queues.binary_search_by_key(&fence.queue, |queue| queue.id).ok()?;
        Some(&table.queues[index]).filter(|queue| queue.completed() < fence.position).cloned()
    }
}

impl Driver<'_> {
    /// Destroys the dropped streams that have gone idle.
    pub fn reap_queues(self) {
        let mut queues = self.context.queues.all();
        queues.retain(|queue| queue.retired.load(Ordering::Acquire));
        for queue in queues {
            let Some(mut order) = try_lock(&queue.order) else { continue };
            if let Some(handle) = queue.handle() {
                // SAFETY: the handle is destroyed only under the lock that is held here.
                if !matches!(unsafe { self.stream_query(handle) }, Ok(true)) {
                    continue;
                }
                queue.finish(queue.issued());
                queue.close(self, &mut order);
            }
            drop(order);
            self.flush_shelf(&queue);
            // Its shelf lists the buffers allocated on it, for as long as one lives.
            if queue.shelf.lock().is_empty() {
                self.context.queues.0.lock().queues.retain(|other| other.id != queue.id);
            }
        }
    }

    /// Destroys every stream. Nothing runs, and a queue that is used again opens a new one.
    pub fn release_queues(self) {
        for queue in self.context.queues.all() {
            queue.close(self, &mut lock(&queue.order));
        }
    }
}

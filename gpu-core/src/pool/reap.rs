//! Destroying what was dropped, once its work is proved finished. Only calls that may wait do this.

use std::sync::Arc;

use crate::Result;
use crate::backend::MemoryInfo;
use crate::context::{DeferredFree, DeviceCall};
use crate::state::{Queue, ResourceKind, walk_waitlist};

impl DeviceCall<'_> {
    /// Waits for all queued work, then releases what was waiting for it.
    pub fn synchronize(self) -> Result<()> {
        self.usable()?;
        let issued = self.context.queues.tails();
        self.send_batches()?;
        self.sync()?;
        for (queue, position) in issued {
            queue.finish(position);
        }
        self.reap();
        Ok(())
    }

    /// The driver's figures, after it has been given all that can be freed without waiting.
    pub fn memory_info_after_reaping(self) -> Result<MemoryInfo> {
        self.usable()?;
        self.reap();
        self.memory_info()
    }

    /// Destroys every dropped resource and stream whose work is finished.
    pub fn reap(self) {
        self.reap_resources();
        self.reap_queues(usize::MAX);
    }

    pub fn reap_resources(self) {
        self.reap_modules();
        self.reap_kind(ResourceKind::Memory);
        self.reap_kind(ResourceKind::Pinned);
    }

    /// A graph drops ahead of the modules that it runs, and has to be destroyed before them.
    pub fn reap_modules(self) {
        let modules = self.take_finished(ResourceKind::Module);
        self.reap_kind(ResourceKind::Graph);
        self.destroy_all(modules);
    }

    /// As [`reap`](Self::reap), for one kind of resource other than modules.
    pub fn reap_kind(self, kind: ResourceKind) {
        self.destroy_all(self.take_finished(kind));
    }

    /// The resources stay listed while they are polled, for a thread that is short of memory.
    fn take_finished(self, kind: ResourceKind) -> Vec<DeferredFree> {
        let list = self.context.deferred_frees.of(kind);
        walk_waitlist(
            |from| list.lock().waitlist.first_from(from),
            |fence, key| {
                self.poll().finished(fence).then(|| list.lock().pass(key, fence)).is_some()
            },
        );
        std::mem::take(&mut list.lock().ready)
    }

    fn destroy_all(self, frees: Vec<DeferredFree>) {
        frees.into_iter().for_each(|free| self.context.at(free.origin).destroy(free.resource));
    }

    /// Destroys the dropped streams that have gone idle, until it has met `most_busy` that have not.
    pub fn reap_queues(self, most_busy: usize) {
        let retired = self.context.queues.retired_in_turn();
        retired.filter(|queue| !self.close_if_idle(queue)).take(most_busy).for_each(drop);
    }

    fn close_if_idle(self, queue: &Arc<Queue>) -> bool {
        let Some(mut state) = queue.state.try_lock() else { return false };
        if let Some(handle) = queue.handle() {
            // SAFETY: the handle is destroyed only under the lock that is held here.
            if !matches!(unsafe { self.stream_query(handle) }, Ok(true)) {
                return false;
            }
            queue.finish(queue.issued());
        }
        queue.close(self, &mut state);
        drop(state);
        queue.buffers.lock().is_closed = true;
        self.flush_free_list(queue);
        self.context.account_for_closed(queue);
        true
    }

    /// Returns a queue's kept allocations to the pool.
    pub fn flush_free_list(self, queue: &Queue) {
        let free_list = queue.buffers.lock().take_free_list();
        free_list
            .into_iter()
            .filter_map(Arc::into_inner)
            .for_each(|allocation| allocation.release(self.context));
    }

    /// It visits every queue, so it misses nothing that another thread is about to flush.
    pub fn flush_free_lists(self) {
        self.context.queues.all().iter().for_each(|queue| self.flush_free_list(queue));
    }
}

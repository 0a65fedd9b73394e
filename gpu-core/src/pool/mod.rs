//! The stream-ordered pool behind buffers.
//!
//! A dropped block of device memory is free at once, and carries the work that still uses it: its
//! next owner is ordered behind that work, which on the same stream costs nothing. A block of pinned
//! memory comes back only when that work is finished, since the host may touch it at any time.

mod owned;
mod reap;

pub(crate) use owned::Owned;

use crate::backend::{DevicePtr, MemoryType, Status};
use crate::context::{Context, DeviceCall};
use crate::state::{
    Arena, Block, Fence, Fences, Resource, ResourceKind, SegmentChoice, walk_waitlist,
};
use crate::units::Bytes;
use crate::{Error, ErrorKind, Result};

/// The state of a device's pool of device memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatistics {
    /// Bytes that the pool holds from the driver.
    pub held: usize,
    /// The most that `held` has been.
    pub peak_held: usize,
    /// Bytes of that in live buffers, each rounded up to 256.
    pub in_use: usize,
    /// How often the pool has asked the driver for memory.
    pub driver_allocations: u64,
    /// The most that it may hold.
    pub limit: Option<usize>,
    /// Bytes that the pool of pinned memory holds.
    pub pinned_held: usize,
}

impl Context {
    pub fn return_to_pool(&self, block: Block, fences: Fences) {
        let is_pending = |fence| self.queues.pending(fence).is_some();
        self.pools.device.lock().arena.put(block, fences, is_pending);
    }

    pub fn pool_statistics(&self) -> PoolStatistics {
        let kept: usize =
            self.queues.all().iter().map(|queue| queue.buffers.lock().kept_bytes()).sum();
        let pinned_held = self.pools.pinned.lock().arena.held;
        let pool = self.pools.device.lock();
        PoolStatistics {
            held: pool.arena.held,
            peak_held: pool.peak_held,
            in_use: pool.arena.used.saturating_sub(kept),
            driver_allocations: pool.driver_allocations,
            limit: pool.limit,
            pinned_held,
        }
    }
}

impl DeviceCall<'_> {
    /// A block for `queue`, and the work that it must be ordered behind.
    ///
    /// In order of preference: a block that wastes little and needs no wait; a new segment, while
    /// the pool is within its budget; such a block behind a wait; a new segment in place of idle
    /// ones; any block; a new segment all the same.
    pub fn take_block(
        self,
        kind: MemoryType,
        bytes: usize,
        queue: usize,
    ) -> Result<(Block, Fences)> {
        const THRIFTY: &[SegmentChoice] = &[SegmentChoice::Snug, SegmentChoice::Split];
        let size = Block::size_for(bytes).unwrap_or(usize::MAX);
        let pool = self.context.pools.of(kind);
        let is_pending = |fence| self.context.queues.pending(fence).is_some();
        let take = |fits: &[SegmentChoice], may_wait: bool| {
            let (arena, only_user) = (&mut pool.lock().arena, (!may_wait).then_some(queue));
            let (block, mut fences) =
                fits.iter().find_map(|choice| arena.take(size, *choice, only_user))?;
            fences.retain(is_pending);
            Some((block, fences))
        };
        let take_any =
            || take(&[SegmentChoice::Any], false).or_else(|| take(&[SegmentChoice::Any], true));
        let excess =
            || Some(pool.lock().arena.excess_after_growth(size)).filter(|bytes| *bytes > 0);

        let found = take(THRIFTY, false)
            .or_else(|| {
                self.gather_free_blocks(kind, queue);
                take(THRIFTY, false)
            })
            .or_else(|| excess().and_then(|_| take(THRIFTY, true)))
            .or_else(|| {
                // A size that can never fit should cost the pool nothing.
                self.shed(kind, excess().filter(|_| size <= self.context.info.total_memory)?);
                excess().and_then(|_| take_any())
            });
        if let Some(found) = found {
            return Ok(found);
        }
        match self.grow(kind, Arena::segment_for(size), size) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
            grown => return Ok((grown?, Fences::default())),
        }
        if let Some(found) = take_any() {
            return Ok(found);
        }
        self.release_for_retry(kind, bytes)?;
        match take_any() {
            Some(found) => Ok(found),
            None => Ok((self.grow(kind, size, size)?, Fences::default())),
        }
    }

    /// Brings back what streams keep for themselves, and learns which gaps have become idle.
    fn gather_free_blocks(self, kind: MemoryType, queue: usize) {
        if kind == MemoryType::Host {
            return self.reap_kind(ResourceKind::Pinned);
        }
        let (queues, pool) = (&self.context.queues, &self.context.pools.device);
        queues.take_with_free_blocks().iter().for_each(|queue| self.flush_free_list(queue));
        // The taker is behind its own work already, so the driver is not asked about that.
        let is_passed = |fence: Fence| match fence.queue == queue {
            true => queues.pending(fence).is_none(),
            false => self.poll().finished(fence),
        };
        walk_waitlist(
            |from| pool.lock().arena.waitlist.first_from(from),
            |fence, gap| is_passed(fence).then(|| pool.lock().arena.pass(gap, fence)).is_some(),
        );
    }

    /// Asks the driver for a segment, within the limit.
    fn grow(self, kind: MemoryType, segment: usize, size: usize) -> Result<Block> {
        let mut pool = self.context.pools.of(kind).lock();
        let taken = pool.arena.held.saturating_add(pool.promised);
        let promise = if pool.limit.is_some() { segment } else { 0 };
        if let Some(limit) = pool.limit.filter(|limit| taken.saturating_add(segment) > *limit) {
            drop(pool);
            let message = format!(
                "out of memory: asked for {}, with {} free of the pool's limit of {}",
                Bytes(size),
                Bytes(limit.saturating_sub(taken)),
                Bytes(limit)
            );
            return Err(
                self.list_largest_sites(self.error(Status::new(ErrorKind::OutOfMemory, message)))
            );
        }
        pool.promised += promise;
        drop(pool);
        let allocated = self.allocate_once(kind, segment);
        let mut pool = self.context.pools.of(kind).lock();
        pool.promised -= promise;
        let block = pool.arena.grow(allocated?, segment, size);
        pool.driver_allocations += 1;
        pool.peak_held = pool.peak_held.max(pool.arena.held);
        Ok(block)
    }

    fn allocate_once(self, kind: MemoryType, bytes: usize) -> Result<DevicePtr> {
        // Drivers disagree on what an absurd size is, and managed memory would even grant one.
        let absurd = match kind {
            MemoryType::Host => bytes > isize::MAX as usize / 2,
            _ => bytes > self.context.info.total_memory,
        };
        let allocated = match kind {
            _ if absurd => Err(self.error(ErrorKind::OutOfMemory.into())),
            MemoryType::Host => self.malloc_host(bytes),
            MemoryType::Managed => self.malloc_managed(bytes),
            _ => self.malloc(bytes),
        };
        allocated.map_err(|error| self.explain_if_short(error, kind, bytes))
    }

    /// Adds the sizes to the error of an allocation, if that ran out of memory.
    pub fn explain_if_short(self, error: Error, kind: MemoryType, bytes: usize) -> Error {
        match error.kind() {
            ErrorKind::OutOfMemory => self.explain_shortage(error, kind, bytes),
            _ => error,
        }
    }

    /// An allocation of the driver's own, for which the pool makes room if it has to.
    pub fn allocate_unpooled(self, kind: MemoryType, bytes: usize) -> Result<DevicePtr> {
        if kind == MemoryType::Managed && !self.context.info.supports_managed {
            return Err(self.error(Status::unsupported("managed memory")));
        }
        let allocate = |bytes| self.make_room_for(kind, bytes, || self.allocate_once(kind, bytes));
        match self.context.settings.checks.guard {
            true => self.allocate_guarded(bytes, allocate),
            false => allocate(bytes),
        }
    }

    /// Calls `allocate`, and again after the pool has given back all it can if memory is short.
    pub fn make_room_for<T>(
        self,
        kind: MemoryType,
        bytes: usize,
        allocate: impl Fn() -> Result<T>,
    ) -> Result<T> {
        self.reap_kind(ResourceKind::Memory);
        match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.release_for_retry(kind, bytes)?;
                allocate()
            }
            allocated => allocated,
        }
    }

    /// Makes all the room there is to make, unless `bytes` could never fit.
    fn release_for_retry(self, kind: MemoryType, bytes: usize) -> Result<()> {
        if kind != MemoryType::Host && bytes > self.context.info.total_memory {
            return Ok(());
        }
        self.trim_pools()
    }

    /// Gives every idle segment back to the driver, after waiting for the work that uses it.
    pub fn trim_pools(self) -> Result<()> {
        self.flush_free_lists();
        self.wait_for(&self.context.deferred_frees.memory_fences())?;
        self.reap();
        self.release_idle_segments();
        self.wait_for(&self.context.deferred_frees.memory_fences())?;
        self.reap();
        Ok(())
    }

    pub fn release_idle_segments(self) {
        self.shed(MemoryType::Device, usize::MAX);
        self.shed(MemoryType::Host, usize::MAX);
    }

    fn shed(self, kind: MemoryType, bytes: usize) {
        let segments = self.context.pools.of(kind).lock().arena.shed(bytes);
        for (ptr, fences) in segments {
            self.context.deferred_frees.push(Resource::Memory(ptr), fences, self.site);
        }
        self.reap_kind(ResourceKind::Memory);
    }
}

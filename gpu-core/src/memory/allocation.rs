//! One allocation: its history, its owners, and what happens when the last of them lets go.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use super::shelf::Record;
use super::{Block, Region};
use crate::Result;
use crate::backend::{DevicePtr, MemoryType};
use crate::context::{Driver, Remains, fork};
use crate::error::Site;
use crate::lock::{Spin, lock};
use crate::order::{Fence, Fences, History, Queue, Touch};
use crate::stream::Lane;

pub(crate) enum Origin {
    /// A block of the device's pool or of its pinned pool.
    Pool(Block),
    /// Things to destroy after the last use: an allocation of the driver's, a module's binaries or
    /// a graph's instances. Empty and foreign buffers have none.
    Parts(Mutex<Vec<Remains>>),
}

pub(crate) struct Allocation {
    pub ptr: DevicePtr,
    pub kind: MemoryType,
    pub origin: Origin,
    pub history: Spin<History>,
    /// The queue that it was allocated on, whose shelf lists it.
    pub home: Arc<Queue>,
    /// Its place on that shelf. Modules and graphs have none.
    pub record: Option<usize>,
    /// The address of its device's `Context`, which its owners keep alive.
    pub device: usize,
    pub site: Site,
}

/// A share in an allocation, held by a buffer, a module or a graph.
#[derive(Clone)]
pub(crate) struct Owned {
    allocation: ManuallyDrop<Arc<Allocation>>,
    pub lane: Arc<Lane>,
}

impl Owned {
    /// Allocates `bytes` for use on `lane`. Work that used the memory before is ordered ahead of
    /// that lane's next operation.
    #[inline]
    pub fn allocate(lane: &Arc<Lane>, site: Site, kind: MemoryType, bytes: usize) -> Result<Self> {
        let driver = lane.context.at(site);
        driver.usable()?;
        let reused = (kind == MemoryType::Device)
            .then(|| lane.queue.shelf.lock().reuse(bytes, site.location))
            .flatten();
        let allocation = match reused {
            Some((allocation, grew)) => {
                if grew {
                    lane.context.note_growth(&lane.queue);
                }
                allocation
            }
            None => Arc::new(allocate_afresh(lane, driver, kind, bytes)?),
        };
        Ok(Self { allocation: ManuallyDrop::new(allocation), lane: Arc::clone(lane) })
    }

    /// An owner of no memory, whose uses are ordered all the same and whose parts outlive them.
    pub fn anchor(lane: &Arc<Lane>, site: Site) -> Self {
        Self::unowned(lane, site, DevicePtr::NULL, MemoryType::Device)
    }

    /// Orders the uses of the memory at `ptr`, and never frees it.
    pub fn unowned(lane: &Arc<Lane>, site: Site, ptr: DevicePtr, kind: MemoryType) -> Self {
        let allocation = Allocation::new(lane, site, ptr, kind, Origin::Parts(Mutex::default()));
        Self { allocation: ManuallyDrop::new(Arc::new(allocation)), lane: Arc::clone(lane) }
    }

    /// Another share in the allocation behind `region`, which is of `lane`'s device.
    pub fn share(region: &Region, lane: &Arc<Lane>) -> Self {
        let raw = region.allocation_ptr().as_ptr().cast_const();
        // SAFETY: a region points into the `Arc` of an owner that outlives the borrow of it.
        let allocation = unsafe {
            Arc::increment_strong_count(raw);
            Arc::from_raw(raw)
        };
        Self { allocation: ManuallyDrop::new(allocation), lane: Arc::clone(lane) }
    }

    #[inline]
    pub fn allocation(&self) -> &Allocation {
        &self.allocation
    }

    /// # Safety
    /// The region is not used after the last share in this allocation has dropped.
    #[inline]
    pub unsafe fn region(&self, ptr: DevicePtr, len: usize, bytes: usize) -> Region {
        let raw = Arc::as_ptr(&self.allocation).cast_mut();
        // SAFETY: an `Arc` is never null, and the caller bounds the region's life.
        unsafe { Region::new(NonNull::new_unchecked(raw), ptr, len, bytes) }
    }

    /// # Safety
    /// As for [`region`](Self::region).
    pub unsafe fn everything(&self) -> Region {
        // SAFETY: passed on to the caller.
        unsafe { self.region(DevicePtr::NULL, 0, usize::MAX) }
    }

    /// Has `remains` destroyed after the last use of this anchor.
    pub fn attach(&self, remains: Remains) {
        if let Origin::Parts(parts) = &self.allocation.origin {
            lock(parts).push(remains);
        }
    }

    pub fn update_record<R>(&self, update: impl FnOnce(&mut Record) -> R) -> Option<R> {
        let index = self.allocation.record?;
        self.allocation.home.shelf.lock().record_mut(index).map(update)
    }
}

impl Allocation {
    fn new(lane: &Lane, site: Site, ptr: DevicePtr, kind: MemoryType, origin: Origin) -> Self {
        let (home, device) = (Arc::clone(&lane.queue), Arc::as_ptr(&lane.context).addr());
        Self { ptr, kind, origin, history: Spin::default(), home, record: None, device, site }
    }

    /// Hands the memory back, to be reused or freed once its last uses are finished.
    pub fn release(mut self, driver: Driver<'_>) {
        let context = driver.context;
        let mut fences = self.history.get_mut().fences();
        fences.retain(|fence| context.queues.pending(fence).is_some());
        match self.origin {
            Origin::Pool(block) if self.kind == MemoryType::Device => {
                context.return_to_pool(block, fences);
            }
            Origin::Pool(block) => {
                context.graveyard.bury(Remains::Pinned(block), fences, self.site)
            }
            Origin::Parts(parts) => {
                for remains in std::mem::take(&mut *lock(&parts)) {
                    // Only the CPU's free is known not to wait for other work.
                    if context.info.is_cpu && fences.is_empty() {
                        context.at(self.site).destroy(remains);
                    } else {
                        context.graveyard.bury(remains, fences.clone(), self.site);
                    }
                }
            }
        }
    }
}

#[cold]
fn allocate_afresh(
    lane: &Lane,
    driver: Driver<'_>,
    kind: MemoryType,
    bytes: usize,
) -> Result<Allocation> {
    let (ptr, origin, fences) = if bytes == 0 {
        (DevicePtr::NULL, Origin::Parts(Mutex::default()), Fences::default())
    } else if driver.context.settings.pool && kind != MemoryType::Managed {
        let (block, fences) = driver.take_block(kind, bytes, lane.queue.id)?;
        (block.ptr(), Origin::Pool(block), fences)
    } else {
        let ptr = driver.allocate_unpooled(kind, bytes)?;
        (ptr, Origin::Parts(Mutex::new(vec![Remains::Memory(ptr)])), Fences::default())
    };
    let mut allocation = Allocation::new(lane, driver.site, ptr, kind, origin);
    let queue = &lane.queue;
    let mut foreign = fences.iter().filter(|fence| fence.queue != queue.id);
    if let Err(error) = foreign.try_for_each(|fence| queue.follow(driver, fence).map(drop)) {
        if let Origin::Pool(block) = allocation.origin {
            driver.context.return_to_pool(block, fences.clone());
        }
        return Err(error);
    }
    if !fences.is_empty() {
        let after_them = Fence { queue: queue.id, position: queue.issued() };
        allocation.history.get_mut().record(Touch::WRITE_ALL, after_them);
    }
    allocation.record =
        Some(driver.context.enlist(queue, Record::new(ptr, kind, bytes, driver.site.location)));
    Ok(allocation)
}

impl Drop for Owned {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mut shared = unsafe { ManuallyDrop::take(&mut self.allocation) };
        if fork::in_child() {
            return std::mem::forget(shared);
        }
        let lane = &*self.lane;
        let reusable = Arc::get_mut(&mut shared).is_some_and(|allocation| {
            allocation.kind == MemoryType::Device
                && matches!(allocation.origin, Origin::Pool(block) if super::Shelf::suits(block))
                && Arc::ptr_eq(&allocation.home, &lane.queue)
                && allocation.history.get_mut().recycle_on(lane.queue.id)
        });
        let leaving = if reusable { lane.queue.shelf.lock().keep(shared) } else { Some(shared) };
        if let Some(allocation) = leaving.and_then(Arc::into_inner) {
            if let (false, Some(index)) = (reusable, allocation.record) {
                lane.context.delist(&allocation.home, index);
            }
            let driver = lane.context.at(allocation.site);
            allocation.release(driver);
        }
    }
}

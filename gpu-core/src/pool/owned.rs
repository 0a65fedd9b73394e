//! One allocation: its history, its owners, and what happens when the last of them lets go.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::backend::{DevicePtr, MemoryType};
use crate::context::{Context, DeviceCall, DeviceQueue};
use crate::error::{BufferRecord, Site};
use crate::lock::{Lock, ShortLock};
use crate::order::Region;
use crate::state::{Allocation, Fence, Fences, Origin, QueueBuffers, Resource, Touch};
use crate::{Result, fork};

/// A share in an allocation, held by a buffer, a module or a graph.
#[derive(Clone)]
pub(crate) struct Owned {
    allocation: ManuallyDrop<Arc<Allocation>>,
    pub home: Arc<DeviceQueue>,
}

impl Owned {
    /// Allocates `bytes` for use on `home`. Work that used the memory before is ordered ahead of
    /// that queue's next operation.
    #[inline]
    pub fn allocate(
        home: &Arc<DeviceQueue>,
        site: Site,
        kind: MemoryType,
        bytes: usize,
    ) -> Result<Self> {
        let call = home.context.at(site);
        call.usable()?;
        let reused = (kind == MemoryType::Device)
            .then(|| home.queue.buffers.lock().reuse(bytes, site.location))
            .flatten();
        let allocation = match reused {
            Some((allocation, grew)) => {
                if grew {
                    home.context.note_growth(&home.queue);
                }
                allocation
            }
            None => Arc::new(allocate_afresh(home, call, kind, bytes)?),
        };
        Ok(Self { allocation: ManuallyDrop::new(allocation), home: Arc::clone(home) })
    }

    /// An owner of no memory, whose uses are ordered all the same and whose parts outlive them.
    pub fn anchor(home: &Arc<DeviceQueue>, site: Site) -> Self {
        Self::unowned(home, site, DevicePtr::NULL, MemoryType::Device)
    }

    /// Orders the uses of the memory at `ptr`, and never frees it.
    pub fn unowned(home: &Arc<DeviceQueue>, site: Site, ptr: DevicePtr, kind: MemoryType) -> Self {
        let allocation = Allocation::new(home, site, ptr, kind, Origin::Parts(Lock::default()));
        Self { allocation: ManuallyDrop::new(Arc::new(allocation)), home: Arc::clone(home) }
    }

    /// The owner of `resource`, which holds `bytes` of device memory. Reports list it at `ptr`.
    pub fn adopt(
        home: &Arc<DeviceQueue>,
        site: Site,
        ptr: DevicePtr,
        bytes: usize,
        resource: Resource,
    ) -> Self {
        let (kind, origin) = (MemoryType::Device, Origin::Parts(Lock::new(vec![resource])));
        let record = BufferRecord::new(ptr, kind, bytes, site.location);
        let record = Some(home.context.enlist(&home.queue, record));
        let allocation = Allocation { record, ..Allocation::new(home, site, ptr, kind, origin) };
        Self { allocation: ManuallyDrop::new(Arc::new(allocation)), home: Arc::clone(home) }
    }

    /// Another share in the allocation behind `region`, which is of `home`'s device.
    pub fn share(region: &Region, home: &Arc<DeviceQueue>) -> Self {
        let raw = region.allocation_ptr().as_ptr().cast_const();
        // SAFETY: a region points into the `Arc` of an owner that outlives the borrow of it.
        let allocation = unsafe {
            Arc::increment_strong_count(raw);
            Arc::from_raw(raw)
        };
        Self { allocation: ManuallyDrop::new(allocation), home: Arc::clone(home) }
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
    /// The region is not used after the last share in this allocation has dropped.
    pub unsafe fn everything(&self) -> Region {
        // SAFETY: passed on to the caller.
        unsafe { self.region(DevicePtr::NULL, 0, usize::MAX) }
    }

    /// Has `resource` destroyed after the last use of this anchor.
    pub fn attach(&self, resource: Resource) {
        if let Origin::Parts(parts) = &self.allocation.origin {
            parts.lock().push(resource);
        }
    }

    pub fn update_record<R>(&self, update: impl FnOnce(&mut BufferRecord) -> R) -> Option<R> {
        let index = self.allocation.record?;
        self.allocation.queue.buffers.lock().record_mut(index).map(update)
    }
}

impl Allocation {
    fn new(
        home: &DeviceQueue,
        site: Site,
        ptr: DevicePtr,
        kind: MemoryType,
        origin: Origin,
    ) -> Self {
        let (queue, device) = (Arc::clone(&home.queue), Arc::as_ptr(&home.context).addr());
        let (history, times_lent) = (ShortLock::default(), Default::default());
        Self { ptr, kind, origin, history, queue, record: None, device, site, times_lent }
    }

    /// Hands the memory back, to be reused or freed once its last uses are finished.
    pub fn release(mut self, context: &Context) {
        let mut fences = self.history.get_mut().fences();
        fences.retain(|fence| context.queues.pending(fence).is_some());
        match self.origin {
            Origin::Pool(block) if self.kind == MemoryType::Device => {
                context.return_to_pool(block, fences);
            }
            Origin::Pool(block) => {
                context.deferred_frees.push(Resource::Pinned(block), fences, self.site)
            }
            Origin::Parts(mut parts) => {
                // A later part may refer to an earlier one, as a texture does to its array.
                for resource in parts.get_mut().drain(..).rev() {
                    // Only the CPU's free is known not to wait for other work.
                    if context.info.is_cpu && fences.is_empty() {
                        context.at(self.site).destroy(resource);
                    } else {
                        context.deferred_frees.push(resource, fences.clone(), self.site);
                    }
                }
            }
        }
    }
}

#[cold]
fn allocate_afresh(
    home: &DeviceQueue,
    call: DeviceCall<'_>,
    kind: MemoryType,
    bytes: usize,
) -> Result<Allocation> {
    let (ptr, origin, fences) = if bytes == 0 {
        (DevicePtr::NULL, Origin::Parts(Lock::default()), Fences::default())
    } else if call.context.settings.pool && kind != MemoryType::Managed {
        let (block, fences) = call.take_block(kind, bytes, home.queue.id)?;
        (block.ptr(), Origin::Pool(block), fences)
    } else {
        let ptr = call.allocate_unpooled(kind, bytes)?;
        (ptr, Origin::Parts(Lock::new(vec![Resource::Memory(ptr)])), Fences::default())
    };
    let mut allocation = Allocation::new(home, call.site, ptr, kind, origin);
    let queue = &home.queue;
    let mut foreign = fences.iter().filter(|fence| fence.queue != queue.id);
    if let Err(error) = foreign.try_for_each(|fence| queue.follow(call, fence).map(drop)) {
        if let Origin::Pool(block) = allocation.origin {
            call.context.return_to_pool(block, fences.clone());
        }
        return Err(error);
    }
    if !fences.is_empty() {
        let after_them = Fence { queue: queue.id, position: queue.issued() };
        allocation.history.get_mut().record(Touch::WRITE_ALL, after_them);
    }
    allocation.record =
        Some(call.context.enlist(queue, BufferRecord::new(ptr, kind, bytes, call.site.location)));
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
        let home = &*self.home;
        let reusable = Arc::get_mut(&mut shared).is_some_and(|allocation| {
            allocation.kind == MemoryType::Device
                && matches!(allocation.origin, Origin::Pool(block) if QueueBuffers::suits(block))
                && Arc::ptr_eq(&allocation.queue, &home.queue)
                && allocation.history.get_mut().recycle_on(home.queue.id)
        });
        if reusable
            && let mut buffers = home.queue.buffers.lock()
            && !buffers.is_closed
        {
            let evicted = buffers.keep(shared);
            home.context.queues.note_drop(home.queue.id, &mut buffers);
            drop(buffers);
            if let Some(allocation) = evicted.and_then(Arc::into_inner) {
                allocation.release(&home.context);
            }
        } else if let Some(allocation) = Arc::into_inner(shared) {
            if let Some(index) = allocation.record {
                home.context.delist(&allocation.queue, index);
            }
            allocation.release(&home.context);
        }
    }
}

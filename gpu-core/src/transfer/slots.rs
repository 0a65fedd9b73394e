//! The pinned memory that copies from slices pass through: at most 72 MiB a device, made on first
//! use. A slot is reused only when nobody holds it and the work that used it is finished.

use std::sync::Arc;

use super::copy::HostCopy;
use crate::context::DeviceCall;
use crate::lock::ShortLock;
use crate::order::Region;
use crate::state::{Fences, Queue, Resource, SlotList, StagingSlot};
use crate::{ErrorKind, Result};

/// The largest upload that is parked. Above it the driver wins, by overlapping its two copies.
const SMALL_UPLOAD: usize = 64 << 10;
const CACHE_LINE: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct SlotClass {
    pub bytes: usize,
    most: usize,
}

/// Slots that many small uploads share.
const SHARED: SlotClass = SlotClass { bytes: 1 << 20, most: 24 };
/// Slots for one piece each of a large copy: two for each of twelve threads. The bus rests for about
/// 3 µs after each piece, so on an H200 half this size gets 0.87 of its rate, and this gets 0.93.
/// Twice this size gains 3% on a quiet host, and loses a quarter on one whose memory is busy.
pub(super) const WHOLE: SlotClass = SlotClass { bytes: 2 << 20, most: 24 };

impl StagingSlot {
    /// Queues a copy between `region` and the bytes of this slot from `offset` on.
    pub fn transfer(
        &self,
        call: DeviceCall<'_>,
        queue: &Queue,
        region: &Region,
        offset: usize,
        up: bool,
        marked: bool,
    ) -> Result<()> {
        let copy = HostCopy { region, host: self.ptr.byte_add(offset), up, marked };
        // SAFETY: the fence keeps the slot from reuse.
        unsafe { copy.submit(call, queue, |fence| self.fences.lock().add(fence)) }
    }

    /// Whether the slot that is being filled has no other holder than its list, and no copy left.
    fn is_spent(self: &Arc<Self>, call: DeviceCall<'_>) -> bool {
        if Arc::strong_count(self) > 2 {
            return false;
        }
        // Pairs with the release in the last holder's drop, as `Arc::get_mut` would.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        let mut fences = self.fences.lock();
        fences.retain(|fence| call.context.queues.pending(fence).is_some());
        fences.is_empty()
    }

    pub fn fences(&self) -> Fences {
        self.fences.lock().clone()
    }

    /// Waits for the copies that use this slot.
    pub fn wait(&self, call: DeviceCall<'_>) -> Result<()> {
        call.wait_for(&self.fences())?;
        *self.fences.lock() = Fences::default();
        Ok(())
    }
}

impl SlotList {
    /// An idle slot: an old one, or a new one, or else an old one after waiting for it. There is
    /// none if all are held, or if the host has no memory to pin.
    pub(super) fn take(
        &self,
        call: DeviceCall<'_>,
        class: SlotClass,
    ) -> Result<Option<Arc<StagingSlot>>> {
        let mut slots = self.0.lock();
        let mut poll = call.poll();
        let unheld = |slot: &Arc<StagingSlot>| Arc::strong_count(slot) == 1;
        let idle = slots.iter().position(|slot| unheld(slot) && poll.all_finished(&slot.fences()));
        let slot = if idle.is_none() && slots.len() < class.most {
            match call.malloc_host(class.bytes) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => return Ok(None),
                ptr => Arc::new(StagingSlot { ptr: ptr?, fences: ShortLock::default() }),
            }
        } else {
            let index = idle.or_else(|| slots.iter().position(unheld));
            let Some(slot) = index.and_then(|index| slots.remove(index)) else { return Ok(None) };
            slot
        };
        slots.push_back(Arc::clone(&slot));
        drop(slots);
        // Pairs with the release in the last holder's drop, as `Arc::get_mut` would.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        slot.wait(call)?;
        Ok(Some(slot))
    }
}

/// Copies a small `src` to pinned memory and queues the upload from there. Returns false if it is
/// not small, or no slot can be had.
pub(super) fn park(call: DeviceCall<'_>, queue: &Queue, dst: &Region, src: &[u8]) -> Result<bool> {
    if src.len() > SMALL_UPLOAD {
        return Ok(false);
    }
    let staging = &call.context.staging;
    let room = src.len().next_multiple_of(CACHE_LINE);
    let mut filling = staging.filling.lock();
    // A slot whose uploads are all known to be done starts again, where the CPU's cache is warm.
    if let Some((slot, used)) = filling.as_mut().filter(|_| room > CACHE_LINE)
        && slot.is_spent(call)
    {
        *used = 0;
    }
    let (slot, offset) = match filling.take().filter(|(_, used)| used + room <= SHARED.bytes) {
        Some(current) => current,
        None => {
            drop(filling);
            let Some(slot) = staging.shared.take(call, SHARED)? else { return Ok(false) };
            filling = staging.filling.lock();
            (slot, 0)
        }
    };
    *filling = Some((Arc::clone(&slot), offset + room));
    drop(filling);
    // SAFETY: these bytes of the slot were reserved above, for this call alone.
    unsafe { src.as_ptr().copy_to_nonoverlapping(slot.ptr.byte_add(offset).as_raw(), src.len()) };
    slot.transfer(call, queue, dst, offset, true, false)?;
    Ok(true)
}

impl DeviceCall<'_> {
    /// Frees every slot. Nothing runs.
    pub fn release_staging(self) {
        let staging = &self.context.staging;
        *staging.filling.lock() = None;
        for list in [&staging.whole, &staging.shared] {
            let slots = std::mem::take(&mut *list.0.lock());
            slots.iter().for_each(|slot| self.destroy(Resource::Memory(slot.ptr)));
        }
    }
}

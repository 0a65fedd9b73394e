//! One device's allocations. It refuses what the machine could not back, and never overcommits.

use std::alloc::Layout;
use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use gpu_core::ErrorKind;
use gpu_core::backend::{DevicePtr, FaultDetail, MemoryInfo, MemoryType, Outcome, Status};

use super::POISON;
use super::registry::{self, Content, Region};
use crate::builder::Settings;
use crate::sync::lock;
use crate::system;
use crate::target::Target;

const ALIGNMENT: usize = 256;
/// From this size on, an allocation is worth asking the system how much is free.
const LARGE: usize = 32 << 20;
const STRICT_MARGIN: usize = 4096;
/// How much freed memory strict mode keeps out of use, besides the latest allocation freed.
const QUARANTINE_BYTES: usize = 256 << 20;

/// Bytes in the live allocations of all devices. The system does not count untouched pages.
static PROMISED: AtomicUsize = AtomicUsize::new(0);

/// Memory from the allocator, which is in the registry for as long as this lives.
struct Allocation {
    base: usize,
    layout: Layout,
    region: Region,
}

impl Allocation {
    fn new(size: usize, kind: MemoryType, target: Target) -> Option<Self> {
        let margin = if target.checks_accesses() { STRICT_MARGIN } else { 0 };
        let bytes = size.max(1).checked_add(2 * margin)?;
        let layout = Layout::from_size_align(bytes, ALIGNMENT).ok()?;
        // SAFETY: the layout is not empty.
        let base = std::ptr::NonNull::new(unsafe { std::alloc::alloc(layout) })?;
        let base = base.as_ptr().expose_provenance();
        let region = Region { margin, ..Region::live(base + margin, size, kind, target) };
        registry::insert(region.clone());
        Some(Self { base, layout, region })
    }

    /// Gives the system advice on the whole pages inside the allocation.
    fn advise(&self, advice: libc::c_int) {
        // SAFETY: the pages are this allocation's, and nothing needs their contents.
        unsafe { system::advise(self.base, self.layout.size(), advice) };
    }

    /// The bytes that count against the device's limit.
    fn device_bytes(&self) -> usize {
        if self.region.memory_type() == MemoryType::Host { 0 } else { self.region.size }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        registry::remove(self.base);
        // SAFETY: `new` allocated it with this layout.
        unsafe {
            std::alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.base), self.layout)
        };
    }
}

#[derive(Default)]
struct Ledger {
    live: HashMap<usize, Allocation>,
    used: usize,
    quarantine: VecDeque<Allocation>,
    quarantined_bytes: usize,
}

pub(crate) struct Heap {
    capacity: usize,
    target: Target,
    ledger: Mutex<Ledger>,
}

impl Heap {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self { capacity: settings.memory, target: settings.target, ledger: Mutex::default() }
    }

    pub(crate) fn info(&self) -> MemoryInfo {
        let room = (self.capacity - lock(&self.ledger).used).min(unpromised());
        MemoryInfo::new(room.min(system::available_memory()), self.capacity)
    }

    pub(crate) fn allocate(&self, bytes: usize, kind: MemoryType) -> Outcome<DevicePtr> {
        let out_of_memory = || Status::new(ErrorKind::OutOfMemory, "out of memory");
        let mut ledger = lock(&self.ledger);
        let fits_device = kind == MemoryType::Host || bytes <= self.capacity - ledger.used;
        let fits_machine =
            bytes <= unpromised() && (bytes < LARGE || bytes <= system::available_memory());
        if !(fits_device && fits_machine) {
            return Err(out_of_memory());
        }
        let allocation = Allocation::new(bytes, kind, self.target).ok_or_else(out_of_memory)?;
        let start = DevicePtr::from_address(allocation.region.start);
        if bytes >= LARGE {
            allocation.advise(libc::MADV_HUGEPAGE);
        }
        if self.target.checks_accesses() {
            // SAFETY: the allocation is new, and holds `bytes` from `start`.
            unsafe { start.as_raw::<u8>().write_bytes(POISON, bytes) };
        }
        PROMISED.fetch_add(bytes, Ordering::Relaxed);
        ledger.used += allocation.device_bytes();
        ledger.live.insert(start.address(), allocation);
        Ok(start)
    }

    /// Frees an allocation. If a kernel may be `still_in_use` of it, its memory stays mapped.
    pub(crate) fn free(&self, pointer: DevicePtr, still_in_use: bool) -> Outcome<()> {
        let mut ledger = lock(&self.ledger);
        let Some(mut allocation) = ledger.live.remove(&pointer.address()) else {
            return Err(self.bad_free(pointer));
        };
        ledger.used -= allocation.device_bytes();
        PROMISED.fetch_sub(allocation.region.size, Ordering::Relaxed);
        if !(self.target.checks_accesses() || still_in_use) {
            return Ok(());
        }
        while !still_in_use && ledger.quarantined_bytes > QUARANTINE_BYTES {
            let oldest = ledger.quarantine.pop_front();
            ledger.quarantined_bytes -= oldest.map_or(0, |oldest| oldest.layout.size());
        }
        allocation.region.shadow = None;
        registry::insert(Region { content: Content::Freed, ..allocation.region.clone() });
        if allocation.region.size >= LARGE {
            allocation.advise(libc::MADV_DONTNEED);
        }
        ledger.quarantined_bytes += allocation.layout.size();
        ledger.quarantine.push_back(allocation);
        Ok(())
    }

    fn bad_free(&self, pointer: DevicePtr) -> Status {
        let region = registry::find(pointer.address());
        let cause = match &region {
            Some(Region { content: Content::Freed, .. }) => "double free: it was freed before",
            Some(Region { content: Content::Variable(..), .. }) => "it is a module's variable",
            Some(region) if region.start == pointer.address() => "it belongs to another device",
            Some(_) => "it is not the start of its allocation",
            None => "it is not an allocation of this device",
        };
        let mut detail = FaultDetail::default();
        detail.allocation = region.map(|region| DevicePtr::from_address(region.start));
        let is_strict = self.target.checks_accesses();
        let kind = if is_strict { ErrorKind::KernelFault } else { ErrorKind::InvalidArgument };
        Status::new(kind, format!("cannot free {pointer:?}: {cause}")).with_detail(detail)
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        let bytes = lock(&self.ledger).live.values().map(|live| live.region.size).sum();
        PROMISED.fetch_sub(bytes, Ordering::Relaxed);
    }
}

fn unpromised() -> usize {
    system::total_memory().saturating_sub(PROMISED.load(Ordering::Relaxed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn margins_cannot_wrap_a_size_round() {
        let target = Target { strict: true, ..Target::DEFAULT };
        assert!(Allocation::new(usize::MAX - 100, MemoryType::Device, target).is_none());
    }
}

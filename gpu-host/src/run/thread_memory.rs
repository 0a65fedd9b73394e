//! The memory that a thread needs to run blocks: stacks, dynamic shared memory and scratch space.
//! It is mapped once for each thread, and takes real memory only where it is touched.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::crash::{self, SignalStack};
use super::{MAX_SHARED_BYTES, SCRATCH_BYTES};
use crate::strict::SHADOW_BYTES;
use crate::system;

/// A GPU thread's 512 KiB of local memory, and room for `printf`.
pub(super) const STACK_BYTES: usize = 576 << 10;
/// Each guard page takes two of the process's 65,530 mappings. Stacks beyond this go unguarded.
pub(super) const MAX_GUARDS: usize = 16 << 10;

/// Bytes on each side of dynamic shared memory, so that an overrun lands in nothing else.
const SHARED_MARGIN: usize = 4096;

static GUARDS: AtomicUsize = AtomicUsize::new(0);

/// Zeroed pages.
pub(crate) struct Mapping {
    pub(crate) range: Range<usize>,
    guards: usize,
}

impl Mapping {
    pub(crate) fn new(bytes: usize) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping changes no other.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return None;
        }
        // SAFETY: the advice changes no contents. Huge pages would make each stack resident.
        unsafe { libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE) };
        let start = start.expose_provenance();
        Some(Self { range: start..start + bytes, guards: 0 })
    }

    /// Makes a page of the mapping inaccessible, unless the process has too many such pages.
    fn guard(&mut self, page: usize) {
        if GUARDS.load(Ordering::Relaxed) < MAX_GUARDS {
            GUARDS.fetch_add(1, Ordering::Relaxed);
            self.guards += 1;
            let page = std::ptr::with_exposed_provenance_mut(page);
            // SAFETY: the page is this mapping's, and unused.
            unsafe { libc::mprotect(page, system::page_size(), libc::PROT_NONE) };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        GUARDS.fetch_sub(self.guards, Ordering::Relaxed);
        let start = std::ptr::with_exposed_provenance_mut(self.range.start);
        // SAFETY: `new` mapped the range.
        unsafe { libc::munmap(start, self.range.len()) };
    }
}

/// A row of stacks, each above a guard page.
pub(crate) struct Stacks {
    pub(crate) mapping: Mapping,
    pub(super) tops: Vec<usize>,
}

impl Stacks {
    fn new(row: usize, count: usize) -> Option<Self> {
        let stride = STACK_BYTES + system::page_size();
        let mut mapping = Mapping::new(count * stride)?;
        crash::note_stacks(row, &mapping);
        let tops = (0..count).map(|index| {
            let bottom = mapping.range.start + index * stride;
            mapping.guard(bottom);
            // Tops at the same offset in their pages would all compete for one set of the cache.
            bottom + stride - index * 320 % 4096
        });
        Some(Self { tops: tops.collect(), mapping })
    }
}

pub(crate) struct ThreadMemory {
    /// The stack of the loop over blocks.
    pub(crate) lead: Stacks,
    pub(crate) fibers: Option<Stacks>,
    /// Its address must never change: each library remembers it.
    shared: Mapping,
    pub(crate) scratch: Mapping,
    /// Strict mode's records of accesses to shared memory, and the time of the latest.
    shadow: Option<Mapping>,
    pub(super) time: u64,
    _signal_stack: SignalStack,
}

impl ThreadMemory {
    pub(super) fn new() -> Option<Self> {
        Some(Self {
            lead: Stacks::new(0, 1)?,
            fibers: None,
            shared: Mapping::new(MAX_SHARED_BYTES + 2 * SHARED_MARGIN)?,
            scratch: Mapping::new(SCRATCH_BYTES)?,
            shadow: None,
            time: 0,
            _signal_stack: SignalStack::install()?,
        })
    }

    pub(super) fn dynamic_shared(&self) -> usize {
        self.shared.range.start + SHARED_MARGIN
    }

    /// Makes room for the records of this many bytes of shared memory.
    pub(super) fn reserve_shadow(&mut self, shared_bytes: usize) -> Option<()> {
        let bytes = (shared_bytes * SHADOW_BYTES).next_power_of_two();
        if self.shadow.as_ref().is_none_or(|shadow| shadow.range.len() < bytes) {
            self.shadow = Some(Mapping::new(bytes)?);
        }
        Some(())
    }

    pub(crate) fn shadow_start(&self) -> usize {
        self.shadow.as_ref().map_or(0, |shadow| shadow.range.start)
    }

    /// The tops of at least `count` stacks. No fiber may be suspended.
    pub(super) fn fiber_stacks(&mut self, count: usize) -> Option<&[usize]> {
        if self.fibers.as_ref().is_none_or(|stacks| stacks.tops.len() < count) {
            self.fibers = Stacks::new(1, count.next_power_of_two());
        }
        self.fibers.as_ref().map(|stacks| &stacks.tops[..])
    }
}

//! The process's record of which addresses belong to the CPU's devices.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock, Weak};

use gpu_core::backend::MemoryType;

use crate::module::Module;
use crate::run::abi::Range;
use crate::strict::Shadow;
use crate::target::Target;

static REGIONS: RwLock<BTreeMap<usize, Region>> = RwLock::new(BTreeMap::new());

#[derive(Clone)]
pub(crate) struct Region {
    pub(crate) start: usize,
    pub(crate) size: usize,
    /// Bytes at each end that belong to nothing else, so that an overrun has one culprit.
    pub(crate) margin: usize,
    pub(crate) content: Content,
    /// Strict mode's records of live memory.
    pub(crate) shadow: Option<Arc<Shadow>>,
}

#[derive(Clone)]
pub(crate) enum Content {
    Live(MemoryType),
    /// Freed in strict mode, and not yet given back to the allocator.
    Freed,
    /// The stand-in for a module's variable of this number.
    Variable(Weak<Module>, usize),
}

impl Region {
    /// Memory with no margins, of a device with this target.
    pub(crate) fn live(start: usize, size: usize, kind: MemoryType, target: Target) -> Self {
        let starts_unwritten = kind == MemoryType::Device && target.checks_accesses();
        let shadow = target.strict.then(|| Shadow::new(start, size, starts_unwritten));
        Self { start, size, margin: 0, content: Content::Live(kind), shadow }
    }

    pub(crate) fn holds(&self, address: usize, bytes: usize) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset <= self.size && bytes <= self.size - offset
    }

    pub(crate) fn memory_type(&self) -> MemoryType {
        match self.content {
            Content::Live(kind) => kind,
            Content::Freed => MemoryType::Unregistered,
            Content::Variable(..) => MemoryType::Device,
        }
    }
}

/// Adds a region, or replaces the one with the same start.
pub(crate) fn insert(region: Region) {
    let mut regions = REGIONS.write().unwrap_or_else(PoisonError::into_inner);
    regions.insert(region.start - region.margin, region);
}

/// Adds a region with no margins, unless it overlaps another. Returns whether it did.
pub(crate) fn insert_if_vacant(region: Region) -> bool {
    let mut regions = REGIONS.write().unwrap_or_else(PoisonError::into_inner);
    let last_before_end = regions.range(..region.start + region.size).next_back();
    let is_vacant = last_before_end
        .is_none_or(|(_, other)| other.start + other.size.max(1) + other.margin <= region.start);
    if is_vacant {
        regions.insert(region.start, region);
    }
    is_vacant
}

/// Forgets the region whose lower margin begins at `base`.
pub(crate) fn remove(base: usize) {
    REGIONS.write().unwrap_or_else(PoisonError::into_inner).remove(&base);
}

/// The region that has `address` in it or in its margins.
pub(crate) fn find(address: usize) -> Option<Region> {
    let regions = REGIONS.read().unwrap_or_else(PoisonError::into_inner);
    let (base, region) = regions.range(..=address).next_back()?;
    (address - base < region.size.max(1) + 2 * region.margin).then(|| region.clone())
}

/// The addresses between the last region that starts by `address` and the next one.
pub(crate) fn gap_around(address: usize) -> Range {
    let regions = REGIONS.read().unwrap_or_else(PoisonError::into_inner);
    let start = regions.range(..=address).next_back().map_or(0, |(_, it)| it.start + it.size);
    let end = regions.range(address..).next().map_or(usize::MAX, |(base, _)| *base);
    Range { start, size: end.saturating_sub(start) }
}

pub(crate) fn memory_type(address: usize) -> MemoryType {
    let region = find(address).filter(|region| region.holds(address, region.size.min(1)));
    region.map_or(MemoryType::Unregistered, |region| region.memory_type())
}

//! Decides whether a kernel may touch an address.

use std::sync::Arc;

use gpu_core::backend::DevicePtr;

use super::watched::shadow_of_variables;
use super::{SHADOW_BYTES, Shadow, Verdict};
use crate::memory::POISON;
use crate::memory::registry::{self, Content};
use crate::run::abi::{Permit, Range, Records};
use crate::run::{BlockRunner, MAX_SHARED_BYTES};

/// An address this close to a shared array is taken to have overrun it.
const NEARBY: usize = 4096;
/// An address below this is a null pointer with an offset.
const NULL_REACH: usize = 1 << 16;

/// A shared array of the running block.
pub(super) struct SharedArray<'a> {
    /// Dynamic shared memory has no one name.
    name: Option<&'a str>,
    pub(super) range: Range,
    /// The number of bytes of shared memory whose records come before its own.
    position: usize,
}

impl SharedArray<'_> {
    pub(super) fn title(&self) -> String {
        self.name.map_or("dynamic shared memory".to_owned(), |name| format!("shared `{name}`"))
    }

    /// Bytes from the array to `address`, or 0 inside it.
    fn distance(&self, address: usize) -> usize {
        let Range { start, size } = self.range;
        start.saturating_sub(address).max((address + 1).saturating_sub(start + size))
    }
}

fn shared_arrays<'a>(runner: &BlockRunner<'a>) -> impl Iterator<Item = SharedArray<'a>> {
    let (storage, dynamic) = (runner.worker.static_shared, runner.worker.dynamic_shared);
    let variables = runner.launch.module.image.thread_locals.iter();
    let fixed = variables.filter_map(move |variable| {
        let range = Range { start: storage.start + variable.offset, size: variable.size };
        Some(SharedArray {
            name: Some(variable.shared_name.as_ref()?),
            range,
            position: variable.offset,
        })
    });
    fixed.chain([SharedArray { name: None, range: dynamic, position: storage.size }])
}

/// The shared array that `address` is in, or that it has overrun.
pub(super) fn shared_array_near<'a>(
    runner: &BlockRunner<'a>,
    address: usize,
) -> Option<SharedArray<'a>> {
    let address = address.min(isize::MAX as usize);
    let near = |array: &SharedArray<'_>| match array.name {
        None if address >= array.range.start => {
            address - array.range.start < MAX_SHARED_BYTES + NEARBY
        }
        _ => array.distance(address) <= NEARBY,
    };
    shared_arrays(runner).filter(near).min_by_key(|array| array.distance(address))
}

pub(crate) fn poison_shared_memory(runner: &BlockRunner<'_>) {
    for SharedArray { range, .. } in shared_arrays(runner) {
        let start = DevicePtr::from_address(range.start).as_raw::<u8>();
        // SAFETY: the memory is this thread's own, and no block is using it.
        unsafe { start.write_bytes(POISON, range.size) };
    }
}

/// The memory that is the kernel's own without being shared, and whether it may write each part.
fn private_memory<'a>(runner: &'a BlockRunner<'_>) -> impl Iterator<Item = (Range, bool)> + 'a {
    let (launch, image) = (runner.launch, &runner.launch.module.image);
    let stacks = [Some(&runner.memory.lead), runner.memory.fibers.as_ref()].into_iter().flatten();
    let mappings = stacks.map(|stacks| &stacks.mapping).chain([&runner.memory.scratch]);
    let mappings = mappings.map(|mapping| (mapping.range.start, mapping.range.len(), true));
    let arguments = (runner.worker.arguments.addr(), launch.argument_bytes(), false);
    let runtime = image.thread_locals.iter().filter(|variable| variable.shared_name.is_none());
    let storage = runner.worker.static_shared.start;
    let runtime = runtime.map(move |variable| (storage + variable.offset, variable.size, true));
    let sections = image.sections.iter();
    let sections =
        sections.map(|(range, writable)| (launch.base + range.start, range.len(), *writable));
    let all = mappings.chain([arguments]).chain(runtime).chain(sections);
    all.map(|(start, size, writable)| (Range { start, size }, writable))
}

/// A permit, and the records that it points to.
type Grant = (Permit, Option<Arc<Shadow>>);

fn grant(runner: &BlockRunner<'_>, range: Range, shadow: Option<Arc<Shadow>>) -> Grant {
    let watched = shadow.as_ref().zip(runner.launch.watched.as_ref());
    let records = watched.map_or_else(Records::default, |(it, launch)| it.records(&launch.record));
    (Permit { range, writable: true, records, ..Permit::default() }, shadow)
}

/// Lets a kernel write anything, as it could with no checks.
pub(crate) fn allow(runner: &BlockRunner<'_>, access: Range) -> Grant {
    let region = registry::find(access.start).filter(|it| it.holds(access.start, access.size));
    if let Some(region) = region {
        return grant(runner, Range { start: region.start, size: region.size }, region.shadow);
    }
    let shared = shared_arrays(runner).map(|array| array.range);
    let mut own = private_memory(runner).map(|(range, _)| range).chain(shared);
    let around = || registry::gap_around(access.start);
    grant(runner, own.find(|range| range.holds(access)).unwrap_or_else(around), None)
}

pub(crate) fn judge(
    runner: &BlockRunner<'_>,
    access: Range,
    writes: bool,
) -> Result<Grant, Verdict> {
    let verb = if writes { "write" } else { "read" };
    let what =
        || format!("{verb} of {} byte{}", access.size, if access.size == 1 { "" } else { "s" });
    let at = DevicePtr::from_address(access.start);

    if let Some(region) = registry::find(access.start) {
        let range = Range { start: region.start, size: region.size };
        let message = match region.content {
            Content::Live(_) if range.holds(access) => {
                return Ok(grant(runner, range, region.shadow));
            }
            Content::Live(_) => overrun(&what(), access, range, "a buffer"),
            Content::Freed => format!("use after free: {} from freed memory at {at:?}", what()),
            Content::Variable(..) => {
                format!(
                    "illegal address: {} through a symbol's address, which only copies take",
                    what()
                )
            }
        };
        let allocation = Some(DevicePtr::from_address(region.start));
        return Err(Verdict { allocation, ..Verdict::new(message) });
    }
    if let Some((range, writable)) = private_memory(runner).find(|(range, _)| range.holds(access)) {
        if writes && !writable {
            return Err(Verdict::new(format!("illegal address: {} to constant data", what())));
        }
        let offset = access.start.wrapping_sub(runner.launch.base);
        let mut sections = runner.launch.module.image.sections.iter();
        let is_variable = writable && sections.any(|(section, _)| section.contains(&offset));
        let (permit, shadow) =
            grant(runner, range, is_variable.then(|| shadow_of_variables(runner.launch)));
        return Ok((Permit { writable, ..permit }, shadow));
    }
    Err(Verdict::new(match shared_array_near(runner, access.start) {
        Some(array) if array.range.holds(access) => {
            let shadow = runner.memory.shadow_start() + array.position * SHADOW_BYTES;
            return Ok((Permit { shadow, ..grant(runner, array.range, None).0 }, None));
        }
        Some(array) => overrun(&what(), access, array.range, &array.title()),
        None if access.start < NULL_REACH => {
            format!("illegal address: {} through a null pointer, at {at:?}", what())
        }
        None => format!(
            "illegal address: {} at {at:?}, which is plain host memory or far outside any buffer",
            what()
        ),
    }))
}

fn overrun(what: &str, access: Range, array: Range, title: &str) -> String {
    let offset = access.start.wrapping_sub(array.start) as isize;
    let side = if offset < 0 { "before the start" } else { "past the end" };
    format!("out of bounds: {what} at offset {offset}, {side} of {title} of {} bytes", array.size)
}

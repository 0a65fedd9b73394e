//! Copies between memory that the device can reach. All are asynchronous.

use std::ops::RangeBounds;

use bytemuck::Pod;

use crate::backend::{DevicePtr, MemcpyKind, MemoryType, PitchedCopy};
use crate::context::DeviceCall;
use crate::error::Site;
use crate::memory::resolve;
use crate::order::{Operation, Region};
use crate::state::{Fence, Queue, Transfer};
use crate::stream::StreamCore;
use crate::trace::Activity;
use crate::{Buffer, GpuBackend, Result, Slice, Stream, Tracked};

impl<B: GpuBackend> Stream<B> {
    /// Queues a copy of `src` to `dst`. Either may be device, pinned or managed memory.
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ, or either is of another device.
    #[track_caller]
    pub fn copy<T: Pod>(&self, dst: &mut Slice<T, B>, src: &Slice<T, B>) -> Result<()> {
        let site = Site::caller("copy");
        same_length(self.core().at(site), dst.len(), src.len())?;
        self.core().copy(site, dst.region(), src.region())
    }

    /// Queues a copy of the items in `range` to index `to` of the same memory. The two may overlap.
    ///
    /// # Errors
    /// `InvalidArgument` if either is out of bounds, or the memory is of another device.
    #[track_caller]
    pub fn copy_within<T: Pod>(
        &self,
        memory: &mut Slice<T, B>,
        range: impl RangeBounds<usize>,
        to: usize,
    ) -> Result<()> {
        let (site, core) = (Site::caller("copy_within"), self.core());
        memory.region().check_device(core.at(site))?;
        let from = resolve(site, &range, memory.len())?;
        let to = resolve(site, &(to..to.saturating_add(from.len())), memory.len())?;
        let (distance, len) = (from.start.abs_diff(to.start), from.len());
        same_length(core.at(site), to.len(), len)?;
        // SAFETY: both ranges are in bounds, and the parts end with this call.
        let (dst, src) = unsafe { (memory.part(to), memory.part(from)) };
        if distance == 0 {
            core.at(site).usable()
        } else if distance >= len {
            core.copy(site, &dst, &src)
        } else {
            // No vendor defines a copy between ranges that overlap.
            let scratch = Buffer::<T, B>::allocate(core, site, MemoryType::Device, len)?;
            core.copy(site, scratch.region(), &src)?;
            core.copy(site, &dst, scratch.region())
        }
    }
}

pub(super) fn same_length(call: DeviceCall<'_>, dst: usize, src: usize) -> Result<()> {
    if dst == src {
        return Ok(());
    }
    Err(call.invalid(format!(
        "the lengths differ: the source has {src} items and the destination {dst}"
    )))
}

fn direction(dst_on_host: bool, src_on_host: bool) -> MemcpyKind {
    match (src_on_host, dst_on_host) {
        (true, true) => MemcpyKind::HostToHost,
        (true, false) => MemcpyKind::HostToDevice,
        (false, true) => MemcpyKind::DeviceToHost,
        (false, false) => MemcpyKind::DeviceToDevice,
    }
}

/// A copy between a region and as many bytes of the host's, which no history tracks.
#[derive(Clone, Copy)]
pub(super) struct HostCopy<'a> {
    pub region: &'a Region,
    pub host: DevicePtr,
    /// Whether the region is the destination.
    pub up: bool,
    /// As for an [`Operation`].
    pub marked: bool,
}

impl HostCopy<'_> {
    /// Queues the copy. If the back end takes it, `lent` is told the fence at which it is done, even
    /// if the call then fails.
    ///
    /// # Safety
    /// Until that fence the host's bytes stay valid, and nothing uses them in conflict with the copy.
    pub unsafe fn submit(
        self,
        call: DeviceCall<'_>,
        queue: &Queue,
        lent: impl FnOnce(Fence),
    ) -> Result<()> {
        let Self { region, host, up, marked } = self;
        let (dst, src, kind) = if up {
            (region.ptr, host, direction(region.is_pinned(), true))
        } else {
            (host, region.ptr, direction(true, region.is_pinned()))
        };
        let (accesses, activity) = ([region.access(up)], Activity::copy(kind, region.bytes));
        let operation = Operation { marked, ..Operation::on(&accesses) };
        let submitted = queue.submit(call, operation.shown_as(&activity), |ticket| {
            // SAFETY: the region's history keeps and orders it, and the caller the host's bytes.
            unsafe { call.memcpy_async(dst, src, region.bytes, kind, ticket.stream)? };
            lent(Fence { queue: queue.id, position: ticket.position });
            Ok(())
        });
        submitted.map(drop)
    }
}

impl StreamCore {
    /// The regions are equally large, and do not overlap.
    pub fn copy(&self, site: Site, dst: &Region, src: &Region) -> Result<()> {
        let row = [dst.bytes; 2];
        self.copy_box(site, (dst, row), (src, row), [dst.bytes, 1, 1])
    }

    /// Each region spans its side of the box, whose pitches and extent are in bytes.
    pub(super) fn copy_box(
        &self,
        site: Site,
        (dst, dst_pitch): (&Region, [usize; 2]),
        (src, src_pitch): (&Region, [usize; 2]),
        extent: [usize; 3],
    ) -> Result<()> {
        let kind = direction(dst.is_pinned(), src.is_pinned());
        let copy = PitchedCopy { dst: dst.ptr, dst_pitch, src: src.ptr, src_pitch, extent, kind };
        // SAFETY: the box lies in the two regions.
        unsafe { self.transfer(site, &Transfer::Copy(copy), &[dst.writing(), src.reading()]) }
    }
}

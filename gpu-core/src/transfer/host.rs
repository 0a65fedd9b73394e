//! Copies to and from ordinary slices. Each is finished with its slice when it returns.
//!
//! A small upload is parked in pinned memory and waits for nothing; a large copy goes through pinned
//! slots on several threads; the rest is left to the driver, and waited for.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::copy::{HostCopy, same_length};
use super::{slots, staged};
use crate::backend::{DevicePtr, MemoryType};
use crate::context::DeviceCall;
use crate::error::Site;
use crate::order::Region;
use crate::pool::Owned;
use crate::state::Queue;
use crate::stream::StreamCore;
use crate::{Buffer, Error, ErrorKind, GpuBackend, Result, Slice, Stream, Tracked, host_memory};

pub(super) fn bytes_of<T: Pod>(items: &[T]) -> &[u8] {
    // SAFETY: `Pod` has no padding. Unlike `cast_slice`, this takes items of no size too.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

/// # Safety
/// Only initialised bytes are written through the result, if `T` needs them.
unsafe fn raw_bytes_mut<T>(items: &mut [T]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: the bytes are those of `items`, which stays borrowed.
    unsafe { std::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), size_of_val(items)) }
}

impl<B: GpuBackend> Stream<B> {
    /// Allocates a copy of `items`. The call is finished with the slice when it returns.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros) and [`write`](Self::write).
    #[track_caller]
    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<T, B>> {
        let site = Site::caller("upload");
        self.core().live(site, "a copy from a host slice")?;
        let buffer = Buffer::allocate(self.core(), site, MemoryType::Device, items.len())?;
        self.core().write(site, buffer.region(), bytes_of(items))?;
        Ok(buffer)
    }

    /// Copies `src` to `dst`, in stream order. The call is finished with `src` when it returns; up
    /// to 64 KiB, it does not wait for the stream to get there.
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ, `dst` is of another device, or in a capture.
    #[track_caller]
    pub fn write<T: Pod>(&self, dst: &mut Slice<T, B>, src: &[T]) -> Result<()> {
        let site = Site::caller("write");
        same_length(self.core().at(site), dst.len(), src.len())?;
        self.core().write(site, dst.region(), bytes_of(src))
    }

    /// Waits for the stream and for all writes to `src`, and copies `src` to `dst`.
    ///
    /// # Errors
    /// Any fault in the work that is waited for; otherwise as for [`write`](Self::write).
    #[track_caller]
    pub fn read<T: Pod>(&self, src: &Slice<T, B>, dst: &mut [T]) -> Result<()> {
        let site = Site::caller("read");
        same_length(self.core().at(site), dst.len(), src.len())?;
        // SAFETY: any bytes of a buffer are a valid `Pod`.
        self.core().read(site, src.region(), unsafe { raw_bytes_mut(dst) })
    }

    /// As [`read`](Self::read), into a new `Vec`.
    ///
    /// # Errors
    /// As for [`read`](Self::read); `OutOfMemory` if the host has no room.
    #[track_caller]
    pub fn download<T: Pod>(&self, src: &Slice<T, B>) -> Result<Vec<T>> {
        self.core().download(Site::caller("download"), src.region(), src.len())
    }
}

impl StreamCore {
    /// `src` is as large as the region.
    pub fn write(&self, site: Site, dst: &Region, src: &[u8]) -> Result<()> {
        let (call, queue) = self.live(site, "a copy from a host slice")?;
        dst.check_device(call)?;
        if src.is_empty()
            || slots::park(call, queue, dst, src)?
            || staged::upload(call, queue, dst, src)?
        {
            return Ok(());
        }
        self.copy_slice(call, dst, src.as_ptr().into(), true)
    }

    /// `dst` is as large as the region, and is wholly written on success.
    pub fn read(&self, site: Site, src: &Region, dst: &mut [MaybeUninit<u8>]) -> Result<()> {
        let (call, queue) = self.live(site, "a copy to a host slice")?;
        src.check_device(call)?;
        if dst.is_empty() || staged::download(call, queue, src, dst)? {
            return Ok(());
        }
        self.copy_slice(call, src, dst.as_mut_ptr().into(), false)
    }

    /// Copies between `region` and as many bytes at `host`.
    ///
    /// After a timeout the copy is still queued, so a device that has one is lent pinned memory of
    /// its own in place of the slice. That is never used again, as the device is then dead.
    fn copy_slice(
        &self,
        call: DeviceCall<'_>,
        region: &Region,
        host: DevicePtr,
        up: bool,
    ) -> Result<()> {
        let queue = &self.home.queue;
        if call.context.settings.timeout.is_none() {
            return copy_and_wait(call, queue, region, host, up);
        }
        let most = region.bytes.min(slots::WHOLE.bytes);
        let owner = match Owned::allocate(&self.home, call.site, MemoryType::Host, most) {
            // Such a device starts a copy of ordinary memory only once its stream is idle.
            Err(error)
                if error.kind() == ErrorKind::OutOfMemory
                    && call.memory_type(host)? == MemoryType::Unregistered =>
            {
                return copy_and_wait(call, queue, region, host, up);
            }
            owner => owner?,
        };
        let pinned = owner.allocation().ptr.as_raw::<u8>();
        (0..region.bytes).step_by(most).try_for_each(|offset| {
            let (piece, bytes) = (host.byte_add(offset).as_raw(), most.min(region.bytes - offset));
            // SAFETY: the piece lies in the slice and the part in the region. The host touches the
            // pinned memory, which is this call's own, only while no copy is queued.
            unsafe {
                if up {
                    pinned.copy_from_nonoverlapping(piece, bytes);
                }
                copy_and_wait(call, queue, &region.part(offset, bytes, bytes), pinned.into(), up)?;
                if !up {
                    pinned.copy_to_nonoverlapping(piece, bytes);
                }
            }
            Ok(())
        })
    }

    /// The region holds `len` items of `T`.
    pub fn download<T: Pod>(&self, site: Site, src: &Region, len: usize) -> Result<Vec<T>> {
        let mut items =
            host_memory::with_capacity(len).map_err(|status| self.at(site).error(status))?;
        host_memory::prefer_huge_pages(&mut items.spare_capacity_mut()[..len]);
        // SAFETY: a successful read writes all `len` items, and any bytes are a valid `Pod`.
        unsafe {
            self.read(site, src, raw_bytes_mut(&mut items.spare_capacity_mut()[..len]))?;
            items.set_len(len);
        }
        Ok(items)
    }
}

/// Lends `host`, which is as large as `region`, to the driver.
fn copy_and_wait(
    call: DeviceCall<'_>,
    queue: &Queue,
    region: &Region,
    host: DevicePtr,
    up: bool,
) -> Result<()> {
    // Such a fault can end a wait while the copy runs on, and then the process must abort. So any
    // that earlier work holds is met first, while nothing is lent.
    let faults_are_global = call.context.info.faults_are_global;
    if faults_are_global {
        queue.order(call, &[region.access(up)])?;
        queue.synchronize(call)?;
    }
    let mut lent = false;
    let copy = HostCopy { region, host, up, marked: false };
    // SAFETY: `settle` outlasts the copy.
    let submitted = call.without_unwinding(|| unsafe { copy.submit(call, queue, |_| lent = true) });
    // It also replaces the status of a call that did queue its work.
    lent |= faults_are_global && submitted.as_ref().is_err_and(Error::is_fatal);
    let settled = if lent { queue.settle(call) } else { Ok(()) };
    submitted.and(settled)
}

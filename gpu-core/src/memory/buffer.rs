//! Owned device memory, and the calls that allocate it.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::slice::slice_wrapper_mut;
use crate::backend::MemoryType;
use crate::context::DeviceCall;
use crate::error::{ItemType, Site};
use crate::order::Region;
use crate::pool::Owned;
use crate::state::{Fill, POISON, Transfer};
use crate::stream::StreamCore;
use crate::{GpuBackend, Result, Stream};

/// What every back end aligns its allocations to.
const ALIGNMENT: usize = 256;

/// An array of `T` in a device's memory, like a `Vec` of fixed length.
///
/// [`Stream::upload`] and [`Stream::zeros`] make one. The host cannot index it, but copies its
/// items back with [`Stream::download`]. It dereferences to a [`Slice`](crate::Slice), whose
/// methods give its length and views of its parts.
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let mut heights = stream.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
/// assert_eq!(heights.len(), 4);
///
/// stream.fill(&mut heights.slice_mut(2..)?, 0.0)?;
/// assert_eq!(stream.download(&heights)?, [1.0, 2.0, 0.0, 0.0]);
/// # Ok::<(), anygpu::Error>(())
/// ```
///
/// Any stream of its device may use a buffer, and uses that conflict run in the order of their
/// calls. A buffer may move to another thread.
///
/// You may drop a buffer while queued work still uses it. The drop does not wait, and the memory is
/// reused only after that work. There is one exception: if the buffer is the last thing alive of a
/// device from [`Device::new`](crate::Device::new), dropping it closes that device, which waits.
pub struct Buffer<T, B> {
    pub(super) region: Region,
    pub(super) owner: Owned,
    types: PhantomData<(T, fn() -> B)>,
}

slice_wrapper_mut!(Buffer<T, B>, region);

#[inline]
pub(super) fn size_in_bytes<T>(call: DeviceCall<'_>, len: usize) -> Result<usize> {
    let item = size_of::<T>();
    let bytes = len.checked_mul(item).filter(|bytes| *bytes <= isize::MAX as usize);
    bytes.ok_or_else(|| call.invalid(format!("the size of {len} items of {item} bytes overflows")))
}

impl<T, B> Buffer<T, B> {
    /// Uninitialised memory of `kind`, except in a capture.
    #[inline]
    pub(crate) fn allocate(
        stream: &StreamCore,
        site: Site,
        kind: MemoryType,
        len: usize,
    ) -> Result<Self> {
        const { assert!(align_of::<T>() <= ALIGNMENT, "items may be aligned to at most 256 bytes") };
        let bytes = size_in_bytes::<T>(stream.at(site), len)?;
        let owner = Owned::allocate(&stream.home, site, kind, bytes)?;
        // SAFETY: the buffer holds the owner for as long as it holds the region.
        let region = unsafe { owner.region(owner.allocation().ptr, len, bytes) };
        if stream.home.context.settings.is_checking {
            owner.update_record(|record| record.item = Some(ItemType::of::<T>()));
        }
        // A buffer from a capture may be read before any replay.
        if let Some(capture) = &stream.capture {
            capture.initialise(&region, |parent| parent.zero(site, &region))?;
        }
        Ok(Self { region, owner, types: PhantomData })
    }

    /// Names the buffer in memory reports and faults.
    pub fn set_label(&mut self, label: impl AsRef<str>) {
        let label = Some(label.as_ref().into());
        self.owner.update_record(|record| record.label = label);
    }

    /// As [`set_label`](Self::set_label), in a chain: `stream.zeros(n)?.with_label("density")`.
    #[must_use]
    pub fn with_label(mut self, label: impl AsRef<str>) -> Self {
        self.set_label(label);
        self
    }

    /// The label, if it has one.
    pub fn label(&self) -> Option<String> {
        self.owner.update_record(|record| record.label.clone())?.map(|label| label.to_string())
    }
}

impl<B: GpuBackend> Stream<B> {
    /// Allocates `len` items, all bits zero.
    ///
    /// # Errors
    /// `OutOfMemory`, after the pool has given back all it can; `InvalidArgument` if the size
    /// overflows.
    #[track_caller]
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T, B>> {
        let site = Site::caller("zeros");
        let buffer = Buffer::allocate(self.core(), site, MemoryType::Device, len)?;
        self.core().zero(site, &buffer.region)?;
        Ok(buffer)
    }

    /// Allocates `len` items and leaves them as they are. From a warm pool this calls no driver.
    ///
    /// # Safety
    /// No item is read before it is written, whether by a kernel, a copy or a download.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    #[inline]
    #[track_caller]
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T, B>> {
        let (core, site) = (self.core(), Site::caller("uninit"));
        let buffer = Buffer::allocate(core, site, MemoryType::Device, len)?;
        if core.home.context.settings.checks.nan {
            poison(core, site, &buffer.region)?;
        }
        Ok(buffer)
    }
}

/// Covers stale bytes, which could look like NaNs and so hide new ones.
#[cold]
fn poison(stream: &StreamCore, site: Site, region: &Region) -> Result<()> {
    // Strict mode has a poison of its own, and a capture has zeroed the memory.
    if stream.home.context.info.is_strict || stream.capture.is_some() {
        return Ok(());
    }
    let words = region.bytes / size_of_val(&POISON);
    let filled = words * size_of_val(&POISON);
    let rest = Fill::new(region.ptr.byte_add(filled), 0, 1, region.bytes - filled);
    // SAFETY: the two fills are the region.
    [Fill::new(region.ptr, POISON, 4, words), rest].into_iter().try_for_each(|fill| unsafe {
        stream.transfer(site, &Transfer::Fill(fill), &[region.writing()])
    })
}

//! Memory that another library owns, tracked for as long as it is borrowed.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::buffer::size_in_bytes;
use super::slice::slice_wrapper_mut;
use crate::backend::{DevicePtr, MemoryType};
use crate::context::DeviceCall;
use crate::error::Site;
use crate::order::Region;
use crate::pool::Owned;
use crate::{GpuBackend, Result, Stream, fork};

/// Another owner's array of `T`, from [`Stream::borrow_memory`]. It dereferences to a
/// [`Slice`](crate::Slice), and any stream of the device may use it.
///
/// Dropping it does not wait. It puts the stream that borrowed it behind all its uses, so the owner
/// may go on to use or free the memory in that stream's order.
pub struct Borrowed<T, B> {
    region: Region,
    owner: Owned,
    stream: Stream<B>,
    items: PhantomData<T>,
}

slice_wrapper_mut!(Borrowed<T, B>, region);

impl<B: GpuBackend> Stream<B> {
    /// Borrows the `len` items at `ptr`, which are device, pinned or managed memory of another
    /// owner. On the CPU, outside strict mode, ordinary memory serves too. Their uses on any stream
    /// are ordered behind the work that this stream has so far.
    ///
    /// # Safety
    /// - The items lie in one allocation, which the device can read, and write if they are written
    ///   here. They are initialised before they are read.
    /// - Any foreign use of them so far is finished, or is queued on this stream.
    /// - They stay valid until the result has dropped and this stream has finished the work that it
    ///   had by then. Meanwhile nothing else writes them, nor reads them if they are written here.
    /// - On the CPU, a wait that returns a fatal error does not prove that: a kernel of another
    ///   stream may run on. Memory that this device did not allocate is then leaked, not reused.
    ///   The same goes for a `Timeout` on any device.
    ///
    /// # Errors
    /// `InvalidArgument` if `ptr` is not aligned or is no memory that the device knows, if the size
    /// overflows, or in a capture.
    #[track_caller]
    pub unsafe fn borrow_memory<T: Pod>(
        &self,
        ptr: DevicePtr,
        len: usize,
    ) -> Result<Borrowed<T, B>> {
        let site = Site::caller("borrow_memory");
        let (call, _) = self.core().live(site, "a borrow of foreign memory")?;
        let bytes = size_in_bytes::<T>(call, len)?;
        let owner = match bytes {
            0 => Owned::anchor(&self.core().home, site),
            _ => {
                let kind = kind_of(call, ptr, bytes, align_of::<T>())?;
                Owned::unowned(&self.core().home, site, ptr, kind)
            }
        };
        // SAFETY: the region lives beside its owner.
        let region = unsafe { owner.region(owner.allocation().ptr, len, bytes) };
        note_write(&owner, &region)?;
        Ok(Borrowed { region, owner, stream: self.clone(), items: PhantomData })
    }
}

/// The kind of the `bytes` at `ptr`, if both their ends are memory that the device can use.
fn kind_of(call: DeviceCall<'_>, ptr: DevicePtr, bytes: usize, align: usize) -> Result<MemoryType> {
    let refuse =
        |why: &str| Err(call.invalid(format!("cannot borrow the {bytes} bytes at {ptr:?}: {why}")));
    if ptr.is_null() || ptr.address().checked_add(bytes).is_none() {
        return refuse("they are not a range of addresses");
    }
    if !ptr.address().is_multiple_of(align) {
        return refuse(&format!("the items must be aligned to {align} bytes"));
    }
    let info = &call.context.info;
    match (call.memory_type(ptr)?, call.memory_type(ptr.byte_add(bytes - 1))?) {
        (first, last) if first != last => refuse("they run past the end of their allocation"),
        (MemoryType::Unregistered, _) if info.is_cpu && !info.is_strict => Ok(MemoryType::Device),
        (MemoryType::Unregistered, _) => refuse("they are not device, pinned or managed memory"),
        (kind, _) => Ok(kind),
    }
}

/// Counts the owner's work on the borrowing stream as a write: behind the uses so far, and ahead
/// of the later ones.
fn note_write(owner: &Owned, region: &Region) -> Result<()> {
    let call = owner.home.context.at(owner.allocation().site);
    owner.home.queue.order(call, &[region.writing()])
}

impl<T, B> Drop for Borrowed<T, B> {
    fn drop(&mut self) {
        if fork::in_child() {
            return;
        }
        let call = self.stream.core().at(self.owner.allocation().site);
        if let Err(error) = call.without_unwinding(|| note_write(&self.owner, &self.region)) {
            // A batch that fails to send never runs what it held.
            let _ = call.send_batches();
            call.hand_back(&self.owner.home.queue, &error);
            call.keep(error);
        }
    }
}

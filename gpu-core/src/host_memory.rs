//! Allocations on the host whose size a user decides. Rust's own abort the process when memory is
//! short; each of these gives `OutOfMemory` and changes nothing.

use crate::ErrorKind;
use crate::backend::{Outcome, Status};
use crate::units::Bytes;

/// The failure to get room for `len` items of `T`.
#[cold]
pub fn shortage<T>(len: usize) -> Status {
    let bytes = Bytes(len.saturating_mul(size_of::<T>()));
    Status::new(ErrorKind::OutOfMemory, format!("out of memory: asked for {bytes} on the host"))
}

/// An empty list with room for `len` items.
///
/// # Errors
/// `OutOfMemory`.
pub fn with_capacity<T>(len: usize) -> Outcome<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| shortage::<T>(len))?;
    Ok(items)
}

/// The list of `items`, of which there are at most `most`.
///
/// # Errors
/// `OutOfMemory`.
pub fn collect<T>(most: usize, items: impl Iterator<Item = T>) -> Outcome<Vec<T>> {
    let mut list = with_capacity(most)?;
    list.extend(items);
    Ok(list)
}

/// A copy of `bytes`.
///
/// # Errors
/// `OutOfMemory`.
pub fn copy_of(bytes: &[u8]) -> Outcome<Vec<u8>> {
    let mut copy = with_capacity(bytes.len())?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

/// `len` zeros, whose pages take no memory until they are touched.
///
/// # Errors
/// `OutOfMemory`.
pub fn zeros(len: usize) -> Outcome<Vec<u8>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| shortage::<u8>(len))
}

/// Asks for large pages behind new memory that is about to be filled. Faults on small ones take
/// several times as long as the copy that fills them.
pub(crate) fn prefer_huge_pages<T>(memory: &mut [std::mem::MaybeUninit<T>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range is whole pages of `memory`, and the advice changes none of its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

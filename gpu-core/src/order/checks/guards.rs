//! `ANYGPU_GUARD`: a band of known bytes at each end of every allocation, and who changed them.

use std::sync::atomic::Ordering;

use super::{Reader, Round, finding};
use crate::Result;
use crate::backend::{DevicePtr, FaultDetail, MemcpyKind, Status};
use crate::context::DeviceCall;
use crate::state::{BAND_BYTES, Guard, Resource};

/// The tag of no launch.
const NOBODY: u64 = u64::MAX;

/// The bytes of the bands of the allocation with this number.
///
/// As floats they are small numbers, which arithmetic changes where it would keep a NaN. Neighbours
/// differ in each byte, so that a copy from one band to another shows, but not much in magnitude, so
/// that a sum shows too.
fn pattern(number: u8) -> [u8; 4] {
    let varied = |step: u8| 0x80 | number.wrapping_mul(step).wrapping_add(step) & 0x3f;
    [varied(1), varied(3), varied(5), 0xa4 | number & 1]
}

impl Guard {
    /// The offset of each band from the allocation.
    fn bands(&self) -> [isize; 2] {
        [self.bytes.cast_signed(), -BAND_BYTES.cast_signed()]
    }

    fn at(&self, offset: isize) -> DevicePtr {
        DevicePtr::from_address(self.ptr.address().wrapping_add_signed(offset))
    }

    fn band(&self) -> Vec<u8> {
        self.pattern.repeat(BAND_BYTES / self.pattern.len())
    }

    /// The offset of the changed byte that is nearest to the allocation. It mends the bands, so that
    /// the next launch is not blamed too.
    fn take_damage(&self, reader: Reader<'_>) -> Result<Option<isize>> {
        let (band, mut nearest) = (self.band(), None);
        for start in self.bands() {
            let changed = reader.read(self.at(start), BAND_BYTES, |bytes| {
                let mut changed = (0..BAND_BYTES).filter(|index| bytes[*index] != band[*index]);
                let search = || if start < 0 { changed.next_back() } else { changed.next() };
                (bytes != band).then(search).flatten()
            })?;
            if let Some(index) = changed {
                nearest.get_or_insert(start + index.cast_signed());
                reader.write(self.at(start), &band)?;
            }
        }
        Ok(nearest)
    }

    fn describe(&self, offset: isize, item_bytes: Option<usize>) -> String {
        let (unit, size) = item_bytes.map_or(("byte", 1), |size| ("item", size));
        let side = if offset < 0 { "before the start" } else { "past the end" };
        let (index, count) = (offset.div_euclid(size.cast_signed()), self.bytes / size);
        format!("write to {unit} {index}, {side} of a buffer of {count} {unit}s")
    }
}

impl DeviceCall<'_> {
    /// Has `allocate` make room for `bytes` and two bands, and gives the memory between those.
    pub fn allocate_guarded(
        self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<DevicePtr>,
    ) -> Result<DevicePtr> {
        let (whole, state) = (allocate(bytes.saturating_add(2 * BAND_BYTES))?, &self.context.watch);
        let pattern = pattern(state.guards_made.fetch_add(1, Ordering::Relaxed));
        let guard = Guard { ptr: whole.byte_add(BAND_BYTES), bytes, pattern };
        let band = guard.band();
        // SAFETY: both bands lie in the new allocation, and each copy is done on return.
        let filled = guard.bands().into_iter().try_for_each(|start| unsafe {
            self.memcpy(guard.at(start), band.as_ptr().into(), BAND_BYTES, MemcpyKind::Default)
        });
        filled.inspect_err(|_| self.destroy(Resource::Memory(whole)))?;
        state.guards.lock().insert(guard.ptr, guard);
        Ok(guard.ptr)
    }
}

impl Round {
    pub(super) fn find_overruns(&self, reader: Reader<'_>) -> Result<Vec<Status>> {
        self.check_guards(reader, self.launch.1, "")
    }

    /// Finds what was written through a pointer that no launch declared, or by foreign work.
    pub(super) fn find_earlier_overruns(&self, reader: Reader<'_>) -> Result<Vec<Status>> {
        let kernel = self.watch.kernel;
        let culprit = format!(", by work before kernel `{kernel}` that did not declare the buffer");
        self.check_guards(reader, NOBODY, &culprit)
    }

    fn check_guards(&self, reader: Reader<'_>, tag: u64, culprit: &str) -> Result<Vec<Status>> {
        let mut findings = Vec::new();
        for (guard, item_bytes) in &self.watch.guards {
            if let Some(offset) = guard.take_damage(reader)? {
                let (launch, allocation) = (Some((self.launch.0, tag)), Some(guard.ptr));
                let write = guard.describe(offset, *item_bytes);
                let detail = FaultDetail { launch, allocation, ..FaultDetail::default() };
                findings.push(finding(format!("out of bounds: {write}{culprit}"), detail));
            }
        }
        Ok(findings)
    }
}

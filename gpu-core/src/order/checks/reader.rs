//! How a check reaches the memory of its launch, at a moment when the stream does nothing.

use std::sync::Arc;

use crate::backend::{DevicePtr, MemcpyKind, StreamHandle};
use crate::context::DeviceCall;
use crate::state::{Flagged, FloatArray, WORD_BYTES};
use crate::{Result, host_memory};

/// The most that is downloaded at once.
const PIECE_BYTES: usize = 8 << 20;

/// Only a `Round` makes one, and uses it for the memory of its own `Watch`. That memory is alive, and
/// no ordered work writes it meanwhile.
#[derive(Clone, Copy)]
pub(super) enum Reader<'a> {
    InPlace,
    Copying(DeviceCall<'a>, StreamHandle),
}

impl<'a> Reader<'a> {
    /// Calls `look` on so many `bytes` at `ptr`.
    pub fn read<R>(self, ptr: DevicePtr, bytes: usize, look: impl FnOnce(&[u8]) -> R) -> Result<R> {
        let Self::Copying(call, _) = self else {
            // SAFETY: see the type. The back end that runs an inspection has the host's memory.
            return Ok(look(unsafe { std::slice::from_raw_parts(ptr.as_raw(), bytes) }));
        };
        let mut copy = host_memory::zeros(bytes).map_err(|status| call.error(status))?;
        // SAFETY: see the type. The copy is done on return.
        unsafe { call.memcpy(copy.as_mut_ptr().into(), ptr, bytes, MemcpyKind::Default)? };
        Ok(look(&copy))
    }

    pub fn write(self, ptr: DevicePtr, bytes: &[u8]) -> Result<()> {
        // SAFETY: as in `read`.
        unsafe {
            let Self::Copying(call, _) = self else {
                ptr.as_raw::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                return Ok(());
            };
            call.memcpy(ptr, bytes.as_ptr().into(), bytes.len(), MemcpyKind::Default)
        }
    }

    /// The floats of `array` that count.
    pub fn flagged(self, array: &FloatArray) -> Result<Arc<Flagged>> {
        match self.digest(array)? {
            None => self.scan(array),
            Some((_, 0)) => Ok(Arc::default()),
            Some((call, digest)) => call.flagged_behind(digest, || self.scan(array)),
        }
    }

    /// Whether any float of `array` counts.
    pub fn has_flagged(self, array: &FloatArray) -> Result<bool> {
        match self.digest(array)? {
            None => Ok(!self.scan(array)?.is_empty()),
            Some((_, digest)) => Ok(digest != 0),
        }
    }

    fn scan(self, array: &FloatArray) -> Result<Arc<Flagged>> {
        let mut flagged = Flagged::default();
        for start in (0..array.bytes).step_by(PIECE_BYTES) {
            let scan = |bytes: &[u8]| array.floats.scan(bytes, start / WORD_BYTES, &mut flagged);
            self.read(array.ptr.byte_add(start), PIECE_BYTES.min(array.bytes - start), scan)?;
        }
        Ok(Arc::new(flagged))
    }

    fn digest(self, array: &FloatArray) -> Result<Option<(DeviceCall<'a>, u64)>> {
        let Self::Copying(call, stream) = self else { return Ok(None) };
        // SAFETY: see the type.
        Ok(unsafe { call.digest(array, stream)? }.map(|digest| (call, digest)))
    }
}

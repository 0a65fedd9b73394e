//! Fills with a value of any size, with no kernel, so that they need no compiler.

use bytemuck::Pod;

use super::bytes_of;
use crate::backend::{DevicePtr, MemoryType};
use crate::error::Site;
use crate::order::Region;
use crate::pool::Owned;
use crate::state::{Fill, Transfer};
use crate::stream::StreamCore;
use crate::{Buffer, GpuBackend, Result, Slice, Stream, Tracked};

/// A wide value is repeated on the host to this size, and doubled on the device from there.
const SEED_BYTES: usize = 64 << 10;

impl Fill {
    /// The fill of `bytes` at `dst` with `pattern`, if that repeats every byte or aligned word.
    fn of(dst: DevicePtr, bytes: usize, pattern: &[u8]) -> Option<Self> {
        if bytes == 0 || pattern.iter().all(|byte| *byte == pattern[0]) {
            let value = pattern.first().map_or(0, |byte| u32::from(*byte));
            return Some(Self::new(dst, value, 1, bytes));
        }
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let repeats =
            (0..pattern.len() * 4).all(|index| pattern[index % pattern.len()] == word[index % 4]);
        let aligned = dst.address().is_multiple_of(4) && bytes.is_multiple_of(4);
        (repeats && aligned).then_some(Self::new(dst, u32::from_ne_bytes(word), 4, bytes / 4))
    }
}

impl<B: GpuBackend> Stream<B> {
    /// Queues a fill of `memory` with `value`.
    ///
    /// # Errors
    /// `InvalidArgument` if the memory is of another device.
    #[track_caller]
    pub fn fill<T: Pod>(&self, memory: &mut Slice<T, B>, value: T) -> Result<()> {
        self.core().fill(Site::caller("fill"), memory.region(), bytes_of(&[value]))
    }

    /// As [`upload`](Self::upload) of a few words, for a value that must never hold other bits. No
    /// failure leaves it unset, and in a capture it is set at once and at each replay.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    #[doc(hidden)]
    #[track_caller]
    pub fn allocate_words(&self, words: &[u32]) -> Result<Buffer<u32, B>> {
        let (core, site, bytes) = (self.core(), Site::caller("upload"), bytes_of(words));
        let buffer = Buffer::allocate(core, site, MemoryType::Device, words.len())?;
        let region = buffer.region();
        let initialise = |stream: &StreamCore| match Fill::of(region.ptr, region.bytes, bytes) {
            // SAFETY: the fill is the region.
            Some(fill) => unsafe {
                let fill = Transfer::Fill(Fill { initialises: true, ..fill });
                stream.transfer(site, &fill, &[region.writing()])
            },
            None => stream.write(site, region, bytes),
        };
        match &core.capture {
            Some(capture) => capture
                .initialise(region, initialise)
                .and_then(|()| core.fill(site, region, bytes))?,
            None => initialise(core)?,
        }
        Ok(buffer)
    }

    /// Sets all the words of such a buffer, in one command.
    ///
    /// # Errors
    /// As for [`fill`](Self::fill).
    #[doc(hidden)]
    #[track_caller]
    pub fn set_words(&self, memory: &mut Slice<u32, B>, words: &[u32]) -> Result<()> {
        assert_eq!(memory.len(), words.len());
        self.core().fill(Site::caller("write"), memory.region(), bytes_of(words))
    }
}

impl StreamCore {
    /// The region holds a whole number of `pattern`.
    pub fn fill(&self, site: Site, region: &Region, pattern: &[u8]) -> Result<()> {
        match Fill::of(region.ptr, region.bytes, pattern) {
            // SAFETY: the fill is the region.
            Some(fill) => unsafe {
                self.transfer(site, &Transfer::Fill(fill), &[region.writing()])
            },
            None => self.fill_by_doubling(site, region, pattern),
        }
    }

    fn fill_by_doubling(&self, site: Site, region: &Region, pattern: &[u8]) -> Result<()> {
        region.check_device(self.at(site))?;
        let seed = pattern.repeat((SEED_BYTES.min(region.bytes) / pattern.len()).max(1));
        // SAFETY: every part lies in the region, and ends with this call.
        let part = |offset, bytes| unsafe { region.part(offset, bytes, bytes) };
        let mut filled = seed.len();
        match &self.capture {
            None => self.write(site, &part(0, filled), &seed)?,
            // A graph takes no host memory, so it keeps the seed on the device.
            Some(capture) => {
                let owner = Owned::allocate(&self.home, site, MemoryType::Device, filled)?;
                // SAFETY: the owner outlives the region.
                let kept = unsafe { owner.region(owner.allocation().ptr, filled, filled) };
                capture.initialise(&kept, |parent| parent.write(site, &kept, &seed))?;
                capture.note_input(pattern);
                self.copy(site, &part(0, filled), &kept)?;
            }
        }
        while filled < region.bytes {
            let bytes = filled.min(region.bytes - filled);
            self.copy(site, &part(filled, bytes), &part(0, bytes))?;
            filled += bytes;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_patterns_that_repeat_within_a_word_are_fills() {
        let unit = |address, bytes, pattern: &[u8]| {
            Fill::of(DevicePtr::from_address(address), bytes, pattern).map(|fill| fill.unit)
        };
        assert_eq!(unit(1, 24, &[7; 8]), Some(1));
        assert_eq!(unit(4, 24, &[1, 2]), Some(4));
        assert_eq!(unit(4, 24, &[1, 2, 3, 4, 1, 2, 3, 4]), Some(4));
        assert_eq!(unit(2, 24, &[1, 2]), None);
        assert_eq!(unit(4, 22, &[1, 2]), None);
        assert_eq!(unit(4, 24, &[1, 2, 3]), None);
        assert_eq!(unit(4, 24, &[1, 2, 3, 4, 1, 2]), None);
        assert_eq!(unit(4, 24, &1.0f64.to_ne_bytes()), None);
    }
}

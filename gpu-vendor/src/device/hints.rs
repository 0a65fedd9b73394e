//! The vendor's numbers for attributes of a device and for advice about memory, and the calls that
//! take them.

use std::ffi::{c_int, c_uint};

use gpu_core::backend::{Advice, DeviceAttribute, DevicePtr, Outcome, Place, Status};

use super::{Vendor, VendorDevice};

/// A vendor's number for each kind of [`Advice`].
#[derive(Debug)]
pub struct AdviceNumbers {
    /// To set that memory is seldom written, and to unset it.
    pub read_mostly: [c_uint; 2],
    /// To set its preferred place, and to unset it.
    pub preferred_location: [c_uint; 2],
    /// To set that a place uses it, and to unset it.
    pub accessed_by: [c_uint; 2],
}

impl<V: Vendor> VendorDevice<V> {
    /// The vendor's number for a place.
    pub(super) fn number_of(&self, place: Place) -> c_int {
        if place == Place::Host { V::NUMBERS.host_device } else { self.device }
    }

    pub(super) fn ask_for(&self, attribute: DeviceAttribute) -> Outcome<usize> {
        let Some((_, number)) = V::NUMBERS.attributes.iter().find(|(it, _)| *it == attribute)
        else {
            return Err(Status::unsupported(&format!("the attribute {attribute:?}")));
        };
        // SAFETY: the call writes one number.
        let value =
            unsafe { V::output(|out| self.calls.device_attribute(out, *number, self.device)) }?;
        Ok(value.cast_unsigned() as usize)
    }

    /// # Safety
    /// As for `GpuBackend::mem_advise`.
    pub(super) unsafe fn advise(
        &self,
        ptr: DevicePtr,
        bytes: usize,
        advice: Advice,
    ) -> Outcome<()> {
        let AdviceNumbers { read_mostly, preferred_location, accessed_by } = V::NUMBERS.advice;
        let (number, place) = match advice {
            Advice::SetReadMostly => (read_mostly[0], Place::Device),
            Advice::UnsetReadMostly => (read_mostly[1], Place::Device),
            Advice::SetPreferredLocation(place) => (preferred_location[0], place),
            Advice::UnsetPreferredLocation => (preferred_location[1], Place::Device),
            Advice::SetAccessedBy(place) => (accessed_by[0], place),
            Advice::UnsetAccessedBy(place) => (accessed_by[1], place),
            _ => return Err(Status::unsupported("that kind of advice")),
        };
        // SAFETY: the caller's promise.
        self.call(|| unsafe { self.calls.advise(ptr, bytes, number, self.number_of(place)) })
    }
}

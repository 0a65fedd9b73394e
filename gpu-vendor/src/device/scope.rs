//! An opened device, and the ways to make a call on it: each enters the device, and leaves the
//! thread with whatever another library had made current.

use std::collections::HashMap;
use std::ffi::{CString, c_int};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gpu_core::ErrorKind;
use gpu_core::backend::{ModuleHandle, Outcome, Status};

use super::{AlignedBinary, Calls, Vendor};
use crate::table::{Answer, Code};

/// One opened device of the vendor `V`. All that it does is in its `GpuBackend` implementation.
pub struct VendorDevice<V> {
    pub(super) vendor: V,
    pub(super) calls: &'static Calls,
    /// The vendor's number for the device.
    pub(super) device: c_int,
    /// A runtime may point into the image of a module for as long as it is loaded.
    images: Mutex<HashMap<ModuleHandle, AlignedBinary>>,
}

impl<V: Vendor> VendorDevice<V> {
    pub(super) fn new(ordinal: usize) -> Outcome<Self> {
        let started = V::start()?;
        let device = started.device(ordinal)?;
        let vendor = V::open(ordinal)?;
        Ok(Self { vendor, calls: started.calls, device, images: Mutex::default() })
    }

    pub(super) fn images(&self) -> MutexGuard<'_, HashMap<ModuleHandle, AlignedBinary>> {
        self.images.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `body` with the device current.
    #[inline]
    pub(super) fn entered<T>(&self, body: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        self.vendor.entered(body)
    }

    /// Makes one call.
    #[inline]
    pub(super) fn call<A: Answer>(&self, call: impl FnOnce() -> A) -> Outcome<()> {
        self.entered(|| V::check(call()))
    }

    /// Makes one call that returns its result through a pointer.
    ///
    /// # Safety
    /// All zeros are a valid `T`.
    pub(super) unsafe fn output<T, A: Answer>(&self, call: impl FnOnce(*mut T) -> A) -> Outcome<T> {
        // SAFETY: the caller's promise.
        self.entered(|| unsafe { V::output(call) })
    }

    /// Makes one call that asks whether work is finished.
    pub(super) fn query(&self, call: impl FnOnce() -> Code) -> Outcome<bool> {
        self.entered(|| match call() {
            code if code == V::NUMBERS.not_ready => {
                self.vendor.forget_not_ready();
                Ok(false)
            }
            code => V::check(code).map(|()| true),
        })
    }

    /// Makes one call that destroys something.
    pub(super) fn release(&self, call: impl FnOnce() -> Code) -> Outcome<()> {
        V::released(self.call(call))
    }

    /// Makes one call that allocates.
    ///
    /// # Safety
    /// All zeros are a valid `T`.
    pub(super) unsafe fn allocate<T, A: Answer>(
        &self,
        call: impl FnOnce(*mut T) -> A,
    ) -> Outcome<T> {
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.output(call) };
        outcome.map_err(|status| match status.vendor_code() {
            // Only the size varies, and one beyond the address space is called invalid.
            Some((name, code)) if code == V::NUMBERS.invalid_value && !status.is_fatal() => {
                let name = name.to_owned();
                Status::new(ErrorKind::OutOfMemory, "out of memory").with_vendor_code(name, code)
            }
            _ => status,
        })
    }
}

impl<V> Drop for VendorDevice<V> {
    /// A module that was never unloaded outlives this value, so its image must too.
    fn drop(&mut self) {
        let images = self.images.get_mut().unwrap_or_else(PoisonError::into_inner);
        images.drain().for_each(std::mem::forget);
    }
}

impl<V: Vendor> fmt::Debug for VendorDevice<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.vendor.fmt(f)
    }
}

/// Counts one status as success.
pub(super) fn allow(harmless: Code, outcome: Outcome<()>) -> Outcome<()> {
    match outcome {
        Err(status) if status.vendor_code().is_some_and(|(_, code)| code == harmless) => Ok(()),
        outcome => outcome,
    }
}

/// The name of a kernel or a variable, for C.
pub(super) fn c_name(name: &str) -> Outcome<CString> {
    let refuse = |_| Status::new(ErrorKind::InvalidArgument, format!("{name:?} holds a NUL"));
    CString::new(name).map_err(refuse)
}

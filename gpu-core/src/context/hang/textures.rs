//! The texture hardware of a device that has a timeout.

use std::sync::{Arc, Weak};

use super::Watchdog;
use super::backlog::Task;
use crate::backend::*;

pub(super) struct WatchedUnits {
    pub units: Arc<dyn TextureUnits>,
    /// Weak, since a resource that is leaked must not keep the device open.
    pub watchdog: Weak<Watchdog>,
}

impl WatchedUnits {
    fn watchdog(&self) -> Outcome<Arc<Watchdog>> {
        self.watchdog.upgrade().ok_or_else(|| Status::unsupported("textures once it has closed"))
    }
}

// SAFETY: every call is the inner one's, or else fails having done nothing.
unsafe impl TextureUnits for WatchedUnits {
    fn create_array(&self, shape: ArrayShape, format: TexelFormat) -> Outcome<ArrayHandle> {
        self.units.create_array(shape, format)
    }

    unsafe fn copy_array(
        &self,
        array: ArrayHandle,
        copy: &PitchedCopy,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let task = Task::Other("a copy of an array");
        // SAFETY: passed on to the caller.
        unsafe {
            self.watchdog()?.enqueue(stream, task, || self.units.copy_array(array, copy, stream))
        }
    }

    unsafe fn create_texture(
        &self,
        source: TextureSource,
        format: TexelFormat,
        sampling: Sampling,
    ) -> Outcome<u64> {
        // SAFETY: passed on to the caller.
        unsafe { self.units.create_texture(source, format, sampling) }
    }

    unsafe fn create_surface(&self, array: ArrayHandle) -> Outcome<u64> {
        // SAFETY: passed on to the caller.
        unsafe { self.units.create_surface(array) }
    }

    unsafe fn destroy(&self, resource: TextureResource) -> Outcome<()> {
        // SAFETY: passed on to the caller.
        self.watchdog()?.when_idle(|| unsafe { self.units.destroy(resource) })
    }
}

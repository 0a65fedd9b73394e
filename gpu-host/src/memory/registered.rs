//! The caller's own memory that counts as pinned. The CPU needs no pinning, but strict mode has to
//! know what kernels may reach.

use std::collections::HashSet;
use std::sync::Mutex;

use gpu_core::ErrorKind;
use gpu_core::backend::{DevicePtr, MemoryType, Outcome, Status};

use super::registry::{self, Region};
use crate::sync::lock;
use crate::target::Target;

/// The start of each range that one device has registered.
#[derive(Default)]
pub(crate) struct Registered(Mutex<HashSet<usize>>);

fn invalid(message: &'static str) -> Status {
    Status::new(ErrorKind::InvalidArgument, message)
}

impl Registered {
    pub(crate) fn add(&self, start: DevicePtr, size: usize, target: Target) -> Outcome<()> {
        let start = start.address();
        if start == 0 || start.checked_add(size).is_none() {
            return Err(invalid("the range is not host memory"));
        }
        if !registry::insert_if_vacant(Region::live(start, size, MemoryType::Host, target)) {
            return Err(invalid("the host memory is already registered"));
        }
        lock(&self.0).insert(start);
        Ok(())
    }

    pub(crate) fn remove(&self, start: DevicePtr) -> Outcome<()> {
        if !lock(&self.0).remove(&start.address()) {
            return Err(invalid("the host memory is not registered"));
        }
        registry::remove(start.address());
        Ok(())
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).drain().for_each(registry::remove);
    }
}

//! What the checks of NaNs and guard bands look at around a launch, and what they remember.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8};

use super::{Flagged, Floats, Mask};
use crate::backend::{DevicePtr, KernelHandle, ModuleHandle};
use crate::lock::Lock;

/// The size of a guard band. It keeps any alignment, and holds a row of a thousand `float`s.
pub(crate) const BAND_BYTES: usize = 4096;

/// The memory of one launch.
#[derive(Debug)]
pub(crate) struct Watch {
    pub kernel: &'static str,
    pub arrays: Vec<FloatArray>,
    /// Each with the size of its buffer's items, if it has any.
    pub guards: Vec<(Guard, Option<usize>)>,
}

/// Memory that holds floats, and that a launch reads or writes.
#[derive(Debug)]
pub(crate) struct FloatArray {
    pub ptr: DevicePtr,
    pub bytes: usize,
    pub floats: Floats,
    pub is_written: bool,
    /// The parameter that points to its first item.
    pub name: Option<String>,
}

/// An allocation with a band of known bytes right before it, and another right after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    pub ptr: DevicePtr,
    pub bytes: usize,
    /// The bands repeat these bytes.
    pub pattern: [u8; 4],
}

/// A device's part in those checks.
#[derive(Default)]
pub(crate) struct WatchState {
    /// By the first byte after the front band.
    pub guards: Lock<HashMap<DevicePtr, Guard>>,
    pub guards_made: AtomicU8,
    /// How often each kernel has been launched.
    pub launches: Lock<HashMap<&'static str, u64>>,
    /// Whether a launch has been named that made a NaN from numbers.
    pub has_named_an_origin: AtomicBool,
    pub scanner: Lock<Scanner>,
}

impl WatchState {
    /// Forgets any bands around the allocation at `ptr`, and gives the address to free.
    pub fn unguard(&self, ptr: DevicePtr) -> DevicePtr {
        match self.guards.lock().remove(&ptr) {
            Some(_) => DevicePtr::from_address(ptr.address() - BAND_BYTES),
            None => ptr,
        }
    }
}

/// What spares a GPU the download of each array.
#[derive(Default)]
pub(crate) struct Scanner {
    pub has_tried_to_load: bool,
    /// None where there is no compiler.
    pub digest: Option<DigestKernel>,
    /// The floats that some recent digests stand for.
    pub known: HashMap<u64, Arc<Flagged>>,
}

pub(crate) struct DigestKernel {
    pub module: ModuleHandle,
    pub kernel: KernelHandle,
    pub instrumented: bool,
    /// Device memory: the digest, and then `masks`.
    pub scratch: DevicePtr,
    pub masks: Vec<Mask>,
}

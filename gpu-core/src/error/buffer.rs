//! How an error or a memory report describes one allocation.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use gpu_source::{Layout, Shape};

use crate::backend::{DevicePtr, MemoryType};
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub(crate) struct BufferRecord {
    pub ptr: DevicePtr,
    pub kind: MemoryType,
    pub bytes: usize,
    pub label: Option<Arc<str>>,
    pub location: &'static Location<'static>,
    /// Only the checking modes note it.
    pub item: Option<&'static ItemType>,
}

/// The type that a buffer was allocated with.
#[derive(Debug)]
pub(crate) struct ItemType {
    pub size: usize,
    name: fn() -> &'static str,
}

impl ItemType {
    pub fn of<T>() -> &'static Self {
        const { &Self { size: size_of::<T>(), name: std::any::type_name::<T> } }
    }

    /// Its layout, if it is a plain float. An allocation asks too little of its type to tell more.
    pub fn float_layout(&self) -> Option<Layout> {
        let name = (self.name)();
        matches!(name, "f32" | "f64").then(|| Layout::new(name, self.size, self.size, Shape::Float))
    }
}

impl BufferRecord {
    #[inline]
    pub fn new(
        ptr: DevicePtr,
        kind: MemoryType,
        bytes: usize,
        location: &'static Location<'static>,
    ) -> Self {
        Self { ptr, kind, bytes, label: None, location, item: None }
    }

    /// Pinned memory is the host's.
    #[inline]
    pub fn device_bytes(&self) -> usize {
        if self.kind == MemoryType::Host { 0 } else { self.bytes }
    }
}

/// One allocation, as it was when it was looked up.
#[derive(Clone, Debug)]
pub struct BufferInfo {
    pub(crate) record: BufferRecord,
    pub(crate) freed: bool,
    /// The byte of it that a fault concerns.
    pub(crate) offset: Option<usize>,
}

impl BufferInfo {
    pub(crate) fn new(record: BufferRecord, freed: bool) -> Self {
        Self { record, freed, offset: None }
    }

    /// The index of the item that a fault concerns.
    pub(crate) fn item(&self) -> Option<usize> {
        self.offset?.checked_div(self.record.item?.size)
    }

    /// The label, if it was given one.
    pub fn label(&self) -> Option<&str> {
        self.record.label.as_deref()
    }

    /// Its first byte.
    pub fn device_ptr(&self) -> DevicePtr {
        self.record.ptr
    }

    /// Its size, as asked for.
    pub fn bytes(&self) -> usize {
        self.record.bytes
    }

    /// Device, pinned or managed.
    pub fn memory_type(&self) -> MemoryType {
        self.record.kind
    }

    /// The user's call that allocated it.
    pub fn allocated_at(&self) -> &'static Location<'static> {
        self.record.location
    }
}

impl fmt::Display for BufferInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = if self.freed { "freed " } else { "" };
        match (self.item(), self.offset) {
            (Some(item), _) => write!(f, "item {item} of ")?,
            (None, Some(offset)) => write!(f, "byte {offset} of ")?,
            (None, None) => {}
        }
        match self.label() {
            Some(label) => write!(f, "the {state}buffer {label:?}")?,
            None => write!(f, "a {state}buffer")?,
        }
        write!(f, " of {}, allocated at {}", Bytes(self.bytes()), self.allocated_at())
    }
}

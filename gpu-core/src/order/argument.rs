//! One argument of a launch with its type erased, and the memory that it leads to.

use std::any::TypeId;
use std::mem::MaybeUninit;

use gpu_source::{Layout, Shape};

use super::{Access, Region};
use crate::data::DeviceCopy;

#[derive(Clone, Copy)]
pub(crate) struct RawArg<'a> {
    /// The value's bytes. For memory that is its region, which starts as a span does.
    pub address: *const u8,
    pub size: usize,
    pub kind: ArgKind<'a>,
    /// Differs between any two arguments whose layouts differ.
    pub key: TypeId,
    /// The layout of the value, or of the memory's items.
    pub layout: fn() -> Layout,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ArgKind<'a> {
    Value,
    /// A buffer or a view, which goes as a pointer or as a span.
    Memory(Access<'a>),
    /// The frame of a grid or the handle of a texture, and the memory that holds its cells.
    Grid(Access<'a>),
    /// Bytes that a generator of kernels laid out, and the memory whose addresses they hold. Only
    /// their size is checked against the parameter.
    Packed(&'a [Access<'a>]),
}

impl<'a> RawArg<'a> {
    #[inline]
    pub fn value<T: DeviceCopy>(value: &'a T) -> Self {
        let (address, size) = (std::ptr::from_ref(value).cast(), size_of::<T>());
        Self { address, size, kind: ArgKind::Value, key: TypeId::of::<T>(), layout: T::layout }
    }

    #[inline]
    pub fn memory<T: DeviceCopy>(region: &'a Region, write: bool) -> Self {
        let (address, size) = (std::ptr::from_ref(region).cast(), 2 * size_of::<usize>());
        let key = if write { TypeId::of::<*mut T>() } else { TypeId::of::<*const T>() };
        Self { address, size, kind: ArgKind::Memory(region.access(write)), key, layout: T::layout }
    }

    #[inline]
    pub fn packed(value: &'a [u8], accesses: &'a [Access<'a>]) -> Self {
        let (address, size) = (value.as_ptr(), value.len());
        let layout = || Layout::new("packed bytes", 0, 1, Shape::Struct(Vec::new()));
        Self { address, size, kind: ArgKind::Packed(accesses), key: TypeId::of::<[u8]>(), layout }
    }

    #[inline]
    pub fn bytes(&self) -> &[MaybeUninit<u8>] {
        // SAFETY: an argument borrows `size` bytes at its address.
        unsafe { std::slice::from_raw_parts(self.address.cast(), self.size) }
    }

    #[inline]
    pub fn accesses(&self) -> &[Access<'a>] {
        match &self.kind {
            ArgKind::Value => &[],
            ArgKind::Memory(access) | ArgKind::Grid(access) => std::slice::from_ref(access),
            ArgKind::Packed(accesses) => accesses,
        }
    }
}

//! Handles as arguments of C++ kernels. The textures and surfaces behind them are `texture`'s.

use std::any::TypeId;

use gpu_source::{Layout, Shape};

use super::Arg;
use crate::order::{Access, ArgKind, RawArg};

impl<'a, B> Arg<'a, B> {
    /// An `unsigned long long` that leads to the memory of `access`.
    #[inline]
    pub(crate) fn handle(handle: &'a u64, access: Access<'a>) -> Self {
        const BYTES: usize = size_of::<u64>();
        Self::new(RawArg {
            address: std::ptr::from_ref(handle).cast(),
            size: BYTES,
            kind: ArgKind::Grid(access),
            key: TypeId::of::<u64>(),
            layout: || Layout::new("a texture or a surface", BYTES, BYTES, Shape::Unsigned),
        })
    }
}

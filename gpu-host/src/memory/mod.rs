//! Device, pinned and managed memory, which are all ordinary memory with a record beside it.

mod heap;
mod registered;
pub(crate) mod registry;
mod transfer;

pub(crate) use heap::Heap;
pub(crate) use registered::Registered;
pub(crate) use transfer::Transfer;

/// What strict mode fills fresh memory with: a NaN as any float, and -1 as any signed integer.
pub(crate) const POISON: u8 = 0xff;

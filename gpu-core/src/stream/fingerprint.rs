//! Tells whether the body of a device loop queues the same work when it is called again.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use gpu_source::Shape;

use crate::error::Site;
use crate::order::{Access, Action, ArgKind, Command, RawArg, Region};
use crate::state::Transfer;

#[derive(Default)]
pub(crate) struct Fingerprint {
    hasher: DefaultHasher,
    /// The allocations that the body has made. Each call has its own, so they all count as alike.
    temporaries: BTreeSet<usize>,
}

impl Fingerprint {
    pub fn note_temporary(&mut self, region: &Region) {
        self.temporaries.insert(region.allocation_ptr().addr().get());
    }

    fn is_temporary(&self, access: &Access<'_>) -> bool {
        self.temporaries.contains(&access.region.allocation_ptr().addr().get())
    }

    pub fn add(&mut self, site: Site, command: Command<'_>) {
        site.location.hash(&mut self.hasher);
        for access in command.accesses {
            let Region { ptr, bytes, .. } = *access.region;
            (!self.is_temporary(access)).then_some((ptr, bytes)).hash(&mut self.hasher);
        }
        match command.action {
            Action::Transfer(Transfer::Fill(fill)) => fill.value.hash(&mut self.hasher),
            Action::Transfer(Transfer::Copy(copy)) => copy.extent.hash(&mut self.hasher),
            Action::Launch(launch) => {
                (launch.entry.kernel.handle, launch.size).hash(&mut self.hasher);
                launch.arguments.iter().for_each(|argument| self.add_argument(argument));
            }
        }
    }

    /// Of a C++ kernel's values only numbers count, as another may have padding or a temporary's
    /// address.
    fn add_argument(&mut self, argument: &RawArg<'_>) {
        let is_comparable = match argument.kind {
            ArgKind::Packed(accesses) => !accesses.iter().any(|it| self.is_temporary(it)),
            ArgKind::Value => matches!(
                (argument.layout)().shape,
                Shape::Bool | Shape::Signed | Shape::Unsigned | Shape::Float
            ),
            ArgKind::Memory(_) | ArgKind::Grid(_) => false,
        };
        if is_comparable {
            // SAFETY: numbers and packed bytes have no padding.
            let bytes = unsafe { std::slice::from_raw_parts(argument.address, argument.size) };
            self.add_bytes(bytes);
        }
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) {
        self.hasher.write(bytes);
    }

    /// Gives the fingerprint of the commands since the last call.
    pub fn take(&mut self) -> u64 {
        std::mem::take(&mut self.hasher).finish()
    }
}

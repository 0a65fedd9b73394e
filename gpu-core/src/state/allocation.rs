//! One allocation: where it came from, and which queued work uses it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Block, History, Queue};
use crate::backend::{
    DevicePtr, GraphHandle, MemoryType, ModuleHandle, TextureResource, TextureUnits,
};
use crate::error::Site;
use crate::lock::{Lock, ShortLock};

/// Something to destroy once the queued work that uses it is finished.
pub(crate) enum Resource {
    /// An allocation of the driver's.
    Memory(DevicePtr),
    /// A block of the pinned pool, which the host may touch as soon as it is reused.
    Pinned(Block),
    Module(ModuleHandle),
    Graph(GraphHandle),
    Texture(Arc<dyn TextureUnits>, TextureResource),
}

#[derive(Clone, Copy)]
pub(crate) enum ResourceKind {
    Memory,
    Pinned,
    Module,
    Graph,
}

impl Resource {
    pub fn kind(&self) -> ResourceKind {
        match self {
            Self::Memory(_) | Self::Texture(..) => ResourceKind::Memory,
            Self::Pinned(_) => ResourceKind::Pinned,
            Self::Module(_) => ResourceKind::Module,
            Self::Graph(_) => ResourceKind::Graph,
        }
    }
}

pub(crate) enum Origin {
    /// A block of the device's pool or of its pinned pool.
    Pool(Block),
    /// Things to destroy after the last use: an allocation of the driver's, a module's binaries or
    /// a graph's instances. Empty and foreign buffers have none.
    Parts(Lock<Vec<Resource>>),
}

pub(crate) struct Allocation {
    pub ptr: DevicePtr,
    pub kind: MemoryType,
    pub origin: Origin,
    pub history: ShortLock<History>,
    /// The queue that it was allocated on, which lists it among its buffers.
    pub queue: Arc<Queue>,
    /// Its place in that list. Modules and graphs have none.
    pub record: Option<usize>,
    /// The address of its device's `Context`, which its owners keep alive.
    pub device: usize,
    pub site: Site,
    /// How often foreign code has been lent some of it: to read, and to write.
    pub times_lent: [AtomicU32; 2],
}

/// An allocation's `times_lent` at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Lendings {
    pub reads: u32,
    pub writes: u32,
}

impl Allocation {
    pub fn lendings(&self) -> Lendings {
        let [reads, writes] = self.times_lent.each_ref().map(|it| it.load(Ordering::Relaxed));
        Lendings { reads, writes }
    }

    /// Whether it is another owner's memory.
    pub fn is_borrowed(&self) -> bool {
        self.record.is_none() && !self.ptr.is_null()
    }
}

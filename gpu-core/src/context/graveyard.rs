//! What was dropped while queued work may still use it.
//!
//! A drop never waits, and a vendor's free may wait for the whole device. So a drop only buries;
//! calls that may wait anyway reap what is proved finished. What never is, leaks.

use std::sync::Mutex;

use super::Driver;
use crate::backend::{DevicePtr, GraphHandle, ModuleHandle};
use crate::error::Site;
use crate::lock::lock;
use crate::memory::Block;
use crate::order::{Fence, Fences};

pub(crate) enum Remains {
    /// An allocation of the driver's.
    Memory(DevicePtr),
    /// A block of the pinned pool, which the host may touch as soon as it is reused.
    Pinned(Block),
    Module(ModuleHandle),
    Graph(GraphHandle),
}

struct Grave {
    remains: Remains,
    fences: Fences,
    /// The call that created it, which a failure to destroy it names.
    origin: Site,
}

#[derive(Default)]
pub(crate) struct Graveyard(Mutex<Vec<Grave>>);

impl Graveyard {
    pub fn bury(&self, remains: Remains, fences: Fences, origin: Site) {
        lock(&self.0).push(Grave { remains, fences, origin });
    }

    /// The work that buried memory is waiting for.
    pub fn memory_fences(&self) -> Fences {
        let mut all = Fences::default();
        for grave in lock(&self.0).iter() {
            if matches!(grave.remains, Remains::Memory(_) | Remains::Pinned(_)) {
                all.extend(&grave.fences);
            }
        }
        all
    }
}

impl Driver<'_> {
    /// Destroys everything buried, and every dropped stream, whose work is finished.
    pub fn reap(self) {
        self.reap_where(|_| true);
        self.reap_queues();
    }

    /// As [`reap`](Self::reap), for the remains that `wanted` picks.
    pub fn reap_where(self, wanted: impl Fn(&Remains) -> bool) {
        // The graves stay listed while they are polled, for a thread that is short of memory.
        let graves = &self.context.graveyard.0;
        let fences: Vec<Fence> = {
            let graves = lock(graves);
            let chosen = graves.iter().filter(|grave| wanted(&grave.remains));
            chosen.flat_map(|grave| grave.fences.iter()).collect()
        };
        let mut poll = self.poll();
        for fence in fences {
            poll.finished(fence);
        }
        let is_passed = |fence| self.context.queues.pending(fence).is_none();
        let is_ready =
            |grave: &mut Grave| wanted(&grave.remains) && grave.fences.iter().all(is_passed);
        let ready: Vec<Grave> = lock(graves).extract_if(.., is_ready).collect();
        for grave in ready {
            self.context.at(grave.origin).destroy(grave.remains);
        }
    }

    /// Destroys at once what no queued work uses.
    pub fn destroy(self, remains: Remains) {
        let backend = self.backend();
        // SAFETY: remains are owned by whoever passes them here, so each is destroyed once, and
        // only after its fences.
        let (outcome, call) = unsafe {
            match remains {
                Remains::Memory(ptr) => (backend.free(ptr), "free"),
                Remains::Module(module) => (backend.module_unload(module), "module_unload"),
                Remains::Graph(graph) => (backend.graph_destroy(graph), "graph_destroy"),
                Remains::Pinned(block) => return self.context.pools.return_pinned(block),
            }
        };
        self.defer(outcome, call);
    }
}

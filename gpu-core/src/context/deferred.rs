//! What was dropped while queued work may still use it.
//!
//! A drop never waits, and a vendor's free may wait for the whole device. So a drop only lists its
//! resource here, and calls that may wait anyway free what is proved finished. The rest leaks.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use super::DeviceCall;
use crate::backend::ModuleHandle;
use crate::error::Site;
use crate::lock::Lock;
use crate::state::{Fence, Fences, KeptGraph, Resource, ResourceKind, Waitlist};

pub(crate) struct DeferredFree {
    pub resource: Resource,
    fences: Fences,
    /// The call that created it, which a failure to destroy it names.
    pub origin: Site,
}

/// The dropped resources of one kind.
#[derive(Default)]
pub(crate) struct DeferredList {
    waiting: HashMap<usize, DeferredFree>,
    pub waitlist: Waitlist,
    next_key: usize,
    /// Those whose work is proved finished.
    pub ready: Vec<DeferredFree>,
}

impl DeferredList {
    fn insert(&mut self, free: DeferredFree) {
        if free.fences.is_empty() {
            return self.ready.push(free);
        }
        self.waitlist.insert(self.next_key, &free.fences);
        self.waiting.insert(self.next_key, free);
        self.next_key += 1;
    }

    /// Notes that the resource at `key`, if it is still there, need not wait for `fence` any more.
    pub fn pass(&mut self, key: usize, fence: Fence) {
        if let Some(mut free) = self.waiting.remove(&key) {
            self.waitlist.remove(key, &free.fences);
            free.fences.pass(fence);
            self.insert(free);
        }
    }
}

/// A list for each kind of resource, since most calls free only one kind.
#[derive(Default)]
pub(crate) struct DeferredFrees([Lock<DeferredList>; 4]);

impl DeferredFrees {
    pub fn of(&self, kind: ResourceKind) -> &Lock<DeferredList> {
        &self.0[kind as usize]
    }

    pub fn push(&self, resource: Resource, fences: Fences, origin: Site) {
        self.of(resource.kind()).lock().insert(DeferredFree { resource, fences, origin });
    }

    /// The work that the listed memory is waiting for.
    pub fn memory_fences(&self) -> Fences {
        let mut all = Fences::default();
        for kind in [ResourceKind::Memory, ResourceKind::Pinned] {
            self.of(kind).lock().waiting.values().for_each(|free| all.extend(&free.fences));
        }
        all
    }
}

impl DeviceCall<'_> {
    /// Destroys at once what no queued work uses.
    pub fn destroy(self, resource: Resource) {
        let backend = self.backend();
        match resource {
            Resource::Memory(_) => _ = self.context.frees.fetch_add(1, Ordering::AcqRel),
            Resource::Module(module) => self.destroy_graphs_of(module),
            Resource::Graph(_) | Resource::Pinned(_) | Resource::Texture(..) => {}
        }
        // SAFETY: a resource is owned by whoever passes it here, so it is destroyed once, and
        // only after its fences.
        let (outcome, call) = unsafe {
            match resource {
                Resource::Memory(ptr) => (backend.free(self.context.watch.unguard(ptr)), "free"),
                Resource::Module(module) => (backend.module_unload(module), "module_unload"),
                Resource::Graph(graph) => (backend.graph_destroy(graph), "graph_destroy"),
                Resource::Texture(units, made) => (units.destroy(made), "destroy"),
                Resource::Pinned(block) => return self.context.pools.return_pinned(block),
            }
        };
        self.defer(outcome, call);
    }

    /// Destroys the kept graphs that name `module`. All its launches are finished, and so theirs are.
    fn destroy_graphs_of(self, module: ModuleHandle) {
        for queue in self.context.queues.all() {
            self.destroy_kept(&mut queue.graphs.lock().graphs, |it| it.sequence.uses(module));
        }
    }

    /// Takes some of a queue's graphs out of their list, and destroys them.
    pub fn destroy_kept(
        self,
        graphs: &mut Vec<KeptGraph>,
        is_unwanted: impl Fn(&KeptGraph) -> bool,
    ) {
        for handle in graphs.extract_if(.., |graph| is_unwanted(graph)).filter_map(|it| it.handle) {
            self.destroy(Resource::Graph(handle));
        }
    }
}

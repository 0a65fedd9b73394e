//! Everything that the core keeps for one opened device.
//!
//! Nothing here is generic: the back end stands behind `dyn`, so the policy is compiled once and
//! not again in each user's crate. Every handle shares ownership of its `Context`, and a `Context`
//! owns no handle, so there are no cycles.

mod blame;
mod call;
mod deferred;
mod events;
pub(crate) mod exit;
mod findings;
mod hang;
mod log;
mod report;
mod sources;
mod timeline;

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use blame::BlameSlots;
pub(crate) use blame::open_devices;
pub use blame::report_crash;
pub(crate) use call::DeviceCall;
pub(crate) use deferred::DeferredFree;
use deferred::DeferredFrees;
use events::Events;
use findings::Findings;
pub use findings::report_finding;
pub use hang::poll_until;
use hang::{Watchdog, Watched};
use report::MemoryLedger;
pub use report::MemoryReport;
use sources::Sources;
use timeline::Timeline;
pub(crate) use timeline::Unfinished;

use crate::backend::{DeviceInfo, Erased, Status};
use crate::error::Site;
use crate::lock::Lock;
use crate::settings::Settings;
use crate::state::{Pools, Queue, Queues, Staging, WatchState};
use crate::{Error, Fault};

pub(crate) struct Context {
    /// Dropped by hand, or leaked if its work cannot be proved finished.
    pub backend: ManuallyDrop<Box<dyn Erased>>,
    /// With `ANYGPU_TIMEOUT`, this has the device's own back end, and `backend` is a wrapper.
    watchdog: Option<Arc<Watchdog>>,
    pub info: DeviceInfo,
    /// `cuda:0 NVIDIA H100`.
    pub label: Arc<str>,
    pub settings: Settings,
    /// Whether `death` is set; read on every call.
    dead: AtomicBool,
    death: Lock<Option<(Status, Option<Arc<Fault>>)>>,
    /// The first error met in a `Drop`, kept for `device_last_error`.
    cleanup_error: Lock<Option<Error>>,
    /// The streams, events, modules and graphs that the user holds.
    handles: AtomicUsize,
    /// How many of the driver's allocations have been freed.
    frees: AtomicU64,
    /// Set by the first batch.
    pub has_graphs: OnceLock<bool>,
    this: Weak<Self>,
    pub queues: Arc<Queues>,
    pub events: Events,
    pub deferred_frees: DeferredFrees,
    pub pools: Pools,
    pub ledger: MemoryLedger,
    pub staging: Staging,
    pub blame_slots: BlameSlots,
    pub findings: Findings,
    pub sources: Sources,
    pub watch: Arc<WatchState>,
    pub timeline: Timeline,
}

impl Context {
    pub fn new(backend: Box<dyn Erased>, info: DeviceInfo, mut settings: Settings) -> Arc<Self> {
        settings.pool &= !info.is_strict;
        let context = Arc::new_cyclic(|this| {
            let queues = Arc::default();
            let (backend, watchdog) = match settings.timeout {
                Some(limit) => {
                    let watchdog = Watchdog::new(backend, limit, &info, &queues, this);
                    (Box::new(Watched(Arc::clone(&watchdog))) as _, Some(watchdog))
                }
                None => (backend, None),
            };
            Self {
                backend: ManuallyDrop::new(backend),
                watchdog,
                label: format!("{}:{} {}", info.backend, info.ordinal, info.name).into(),
                info,
                settings,
                dead: AtomicBool::new(false),
                death: Lock::default(),
                cleanup_error: Lock::default(),
                handles: AtomicUsize::new(0),
                frees: AtomicU64::new(0),
                has_graphs: OnceLock::new(),
                this: Weak::clone(this),
                queues,
                events: Events::default(),
                deferred_frees: DeferredFrees::default(),
                pools: Pools::default(),
                ledger: MemoryLedger::default(),
                staging: Staging::default(),
                blame_slots: BlameSlots::default(),
                findings: Findings::default(),
                sources: Sources::default(),
                watch: Arc::default(),
                timeline: Timeline::default(),
            }
        });
        blame::watch(&context);
        exit::register_for_device();
        context
    }

    /// The device, as seen by the user's call at `site`.
    #[inline]
    pub fn at(&self, site: Site) -> DeviceCall<'_> {
        DeviceCall { context: self, site }
    }

    /// The unchecked back end, for clean-up, which goes on after a fault.
    #[inline]
    pub fn backend(&self) -> &dyn Erased {
        &**self.backend
    }

    /// The back end that the device was made from, whose waits have no timeout.
    pub fn own_backend(&self) -> &dyn Erased {
        self.watchdog.as_ref().map_or(self.backend(), |watchdog| &*watchdog.inner)
    }

    #[inline]
    pub fn is_dead(&self) -> bool {
        self.dead.load(Ordering::Acquire)
    }

    /// Forgets the fault that killed the device, after a reset.
    pub fn revive(&self) {
        *self.death.lock() = None;
        self.dead.store(false, Ordering::Release);
    }

    /// Whether the two back ends understand each other's handles and ordinals. Two values of a type
    /// that wraps any of several may not.
    pub fn is_akin_to(&self, other: &Self) -> bool {
        self.info.backend == other.info.backend
    }

    pub fn frees(&self) -> u64 {
        self.frees.load(Ordering::Acquire)
    }

    pub fn weak(&self) -> Weak<Self> {
        Weak::clone(&self.this)
    }

    pub fn live_handles(&self) -> usize {
        self.handles.load(Ordering::Acquire)
    }
}

/// A queue and its device. Buffers hold the one that they were allocated on, so that threads on
/// their own streams share no reference count.
#[repr(align(128))]
pub(crate) struct DeviceQueue {
    pub context: Arc<Context>,
    pub queue: Arc<Queue>,
}

/// Counts one stream, event, module or graph as alive, which a reset must respect.
pub(crate) struct LiveHandle(Arc<Context>);

impl LiveHandle {
    pub fn new(context: &Arc<Context>) -> Self {
        context.handles.fetch_add(1, Ordering::Relaxed);
        Self(Arc::clone(context))
    }
}

impl Drop for LiveHandle {
    fn drop(&mut self) {
        self.0.handles.fetch_sub(1, Ordering::Release);
    }
}

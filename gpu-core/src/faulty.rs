//! A back end that fails on request, for testing error paths.

use std::sync::Arc;

use crate::backend::*;
use crate::lock::Lock;

/// Wraps any back end, and fails the calls that its [`Faults`] pick.
///
/// A call that is picked does nothing, with two exceptions that keep a program sound: a wait is
/// performed before it fails, and so is a call that frees or destroys.
///
/// ```
/// # use gpu_core::{Device, ErrorKind, Faulty, GpuBackend, Result, backend::Call};
/// fn survives_a_full_device<B: GpuBackend>(backend: B) -> Result<()> {
///     let device = Device::new(Faulty::new(backend))?;
///     device.backend().faults().fail_each(Call::Malloc, ErrorKind::OutOfMemory);
///     assert_eq!(device.stream().zeros::<f32>(8).unwrap_err().kind(), ErrorKind::OutOfMemory);
///     Ok(())
/// }
/// ```
#[derive(Debug)]
pub struct Faulty<B> {
    inner: B,
    faults: Faults,
}

/// Chooses the failures of a [`Faulty`], and counts its calls. It may outlive the device.
#[derive(Clone, Debug, Default)]
pub struct Faults(Arc<Lock<FaultPlan>>);

#[derive(Debug, Default)]
struct FaultPlan {
    counts: Vec<(Call, u64)>,
    /// By the total count of calls.
    once: Vec<(u64, Status)>,
    always: Vec<(Call, Status)>,
    injected: u64,
    outstanding: usize,
    /// An injected failure that was fatal, which every later call repeats.
    death: Option<Status>,
}

impl FaultPlan {
    fn calls(&self) -> u64 {
        self.counts.iter().map(|(_, count)| count).sum()
    }
}

impl Faults {
    /// Fails the `n`th call from now, counting from 1, with an [`ErrorKind`](crate::ErrorKind) or a
    /// [`Status`]. A [`fatal`](Status::fatal) status kills the device.
    pub fn fail_nth(&self, n: u64, error: impl Into<Status>) {
        let mut plan = self.0.lock();
        let number = plan.calls().saturating_add(n);
        plan.once.push((number, error.into()));
    }

    /// Fails every `call` from now on.
    pub fn fail_each(&self, call: Call, error: impl Into<Status>) {
        self.0.lock().always.insert(0, (call, error.into()));
    }

    /// Cancels every failure that is still to come.
    pub fn heal(&self) {
        let mut plan = self.0.lock();
        plan.once.clear();
        plan.always.clear();
    }

    /// How many calls have been made.
    pub fn calls(&self) -> u64 {
        self.0.lock().calls()
    }

    /// How many of them were `call`.
    pub fn calls_of(&self, call: Call) -> u64 {
        self.0.lock().counts.iter().find(|(kind, _)| *kind == call).map_or(0, |(_, count)| *count)
    }

    /// How many calls have been failed.
    pub fn injected(&self) -> u64 {
        self.0.lock().injected
    }

    /// The allocations, streams, events, modules and graphs that were created and not destroyed.
    /// Once the device has closed, anything but 0 is a leak.
    pub fn outstanding(&self) -> usize {
        self.0.lock().outstanding
    }

    /// Counts a call, and returns its failure if it is to fail.
    fn pick(&self, call: Call) -> Option<Status> {
        let mut plan = self.0.lock();
        match plan.counts.iter_mut().find(|(kind, _)| *kind == call) {
            Some((_, count)) => *count += 1,
            None => plan.counts.push((call, 1)),
        }
        if call == Call::Reset {
            plan.death = None;
        }
        if plan.death.is_some() {
            return plan.death.clone();
        }
        let number = plan.calls();
        let once = plan.once.iter().find(|(nth, _)| *nth == number).map(|(_, status)| status);
        let status = once
            .or(plan.always.iter().find(|(kind, _)| *kind == call).map(|(_, status)| status))?
            .clone();
        plan.injected += 1;
        plan.death = status.is_fatal().then(|| status.clone());
        Some(status)
    }
}

impl<B: GpuBackend> Faulty<B> {
    /// Wraps `inner`. Nothing fails until [`faults`](Self::faults) says so.
    pub fn new(inner: B) -> Self {
        Self { inner, faults: Faults::default() }
    }

    /// The switches and counters.
    pub fn faults(&self) -> Faults {
        self.faults.clone()
    }

    fn intercept<T>(&self, call: Call, perform: impl FnOnce(&B) -> Outcome<T>) -> Outcome<T> {
        use Call::*;
        let creates = matches!(
            call,
            Malloc
                | MallocHost
                | MallocManaged
                | StreamCreate
                | EventCreate
                | ModuleLoad
                | GraphCreate
                | GraphCreateLoop
                | HostRegister
        );
        let destroys = matches!(
            call,
            Free | StreamDestroy | EventDestroy | ModuleUnload | GraphDestroy | HostUnregister
        );
        let waits = matches!(call, Sync | StreamSync | EventSync);
        let failure = self.faults.pick(call);
        // The layer above takes a fatal status as proof that nothing runs any more.
        if failure.as_ref().is_some_and(Status::is_fatal) {
            let _ = self.inner.sync();
        }
        if let Some(status) = failure.clone().filter(|_| !destroys && !waits) {
            return Err(status);
        }
        let output = perform(&self.inner)?;
        if creates || destroys {
            let mut plan = self.faults.0.lock();
            plan.outstanding = plan.outstanding.saturating_add_signed(if creates { 1 } else { -1 });
        }
        failure.map_or(Ok(output), Err)
    }
}

macro_rules! intercepted {
    ($faulty:ident, $call:ident, $inner:ident => $perform:expr) => {
        $faulty.intercept(Call::$call, |$inner| $perform)
    };
}

// SAFETY: every call is the inner back end's, or else fails having done nothing, which the trait
// allows. A fatal failure first waits for all work, and refuses all later work.
unsafe impl<B: GpuBackend> GpuBackend for Faulty<B> {
    fn init() -> Outcome<()> {
        B::init()
    }

    fn count() -> Outcome<usize> {
        B::count()
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        B::describe(ordinal)
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        B::open(ordinal).map(Self::new)
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.inner.compiler()
    }

    forward_calls!(intercepted);
}

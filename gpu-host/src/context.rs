//! All that one device holds between its opening and a reset, and the fault that killed it.
//!
//! Each stream's thread keeps the context alive, so a kernel that never ends keeps its memory.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use gpu_core::backend::{DevicePtr, EventHandle, ModuleHandle, Outcome, Status, StreamHandle};

use crate::builder::Settings;
use crate::event::Event;
use crate::memory::{Heap, Registered};
use crate::module::Module;
use crate::stream::{Mark, Stream};
use crate::strict::order;
use crate::sync::lock;

pub(crate) struct Context {
    pub(crate) settings: Settings,
    pub(crate) heap: Heap,
    pub(crate) registered: Registered,
    /// Set ahead of `fault`. From then on no operation starts, and running kernels poll it.
    pub(crate) dead: AtomicBool,
    fault: OnceLock<Status>,
    streams: Mutex<HashMap<StreamHandle, Arc<Stream>>>,
    events: Mutex<HashMap<EventHandle, Arc<Event>>>,
    modules: Mutex<HashMap<ModuleHandle, Arc<Module>>>,
}

impl Context {
    pub(crate) fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            settings,
            heap: Heap::new(&settings),
            registered: Registered::default(),
            dead: AtomicBool::new(false),
            fault: OnceLock::new(),
            streams: Mutex::default(),
            events: Mutex::default(),
            modules: Mutex::default(),
        })
    }

    /// Returns the first fault, if there has been one.
    pub(crate) fn check_alive(&self) -> Outcome<()> {
        match self.fault.get() {
            None => Ok(()),
            Some(fault) => Err(fault.clone()),
        }
    }

    /// Kills the device: queued work is dropped, and waiters wake.
    ///
    /// Nobody learns of the fault until every transfer has stopped. They would take it that nothing
    /// runs, and give back what the transfer uses: a borrowed slice, or another device's memory.
    pub(crate) fn kill(&self, cause: Status) {
        self.dead.store(true, Ordering::SeqCst);
        let fault = self.fault.get_or_init(|| {
            lock(&self.streams).values().for_each(|stream| stream.wait_for_transfer());
            cause.fatal()
        });
        for stream in lock(&self.streams).values() {
            stream.abandon(fault);
        }
    }

    /// Whether a fault has released the waiters of a kernel that still runs. What that kernel
    /// might touch then stays until the context goes.
    fn has_stragglers(&self) -> bool {
        self.fault.get().is_some() && lock(&self.streams).values().any(|stream| stream.is_running())
    }

    pub(crate) fn free(&self, pointer: DevicePtr) -> Outcome<()> {
        self.heap.free(pointer, self.has_stragglers())
    }

    pub(crate) fn create_stream(self: &Arc<Self>) -> Outcome<StreamHandle> {
        let mut streams = lock(&self.streams);
        self.check_alive()?;
        let stream = Stream::start(Arc::clone(self))?;
        let handle = stream.handle();
        streams.insert(handle, stream);
        Ok(handle)
    }

    pub(crate) fn destroy_stream(&self, stream: &Stream) {
        stream.close();
        order::note(|order| order.forget(stream.handle()));
        if !self.has_stragglers() {
            lock(&self.streams).remove(&stream.handle());
        }
    }

    /// Waits for the work that every stream has now.
    pub(crate) fn synchronize(&self) -> Outcome<()> {
        let marks: Vec<_> = lock(&self.streams).values().map(Stream::mark).collect();
        let waited = marks.iter().try_for_each(Mark::wait);
        order::note(|order| marks.iter().for_each(|mark| order.host_knows(mark.stream())));
        self.check_alive().and(waited)
    }

    pub(crate) fn running_launches(&self) -> Vec<(StreamHandle, u64)> {
        let streams = lock(&self.streams);
        streams.iter().filter_map(|(handle, it)| Some((*handle, it.running_launch()?))).collect()
    }

    /// Lets each stream's thread end once its work has, and unregisters the caller's memory.
    pub(crate) fn close(&self) {
        self.registered.clear();
        for stream in lock(&self.streams).values() {
            stream.close();
            order::note(|order| order.forget(stream.handle()));
        }
    }

    pub(crate) fn add_event(&self, event: Event) -> EventHandle {
        let event = Arc::new(event);
        let handle = EventHandle::from_raw(Arc::as_ptr(&event).cast_mut());
        lock(&self.events).insert(handle, event);
        handle
    }

    /// Queued waits hold marks of their own, and outlive the event.
    pub(crate) fn remove_event(&self, handle: EventHandle) {
        order::note(|order| order.forget(handle));
        lock(&self.events).remove(&handle);
    }

    pub(crate) fn add_module(&self, module: Arc<Module>) -> ModuleHandle {
        let handle = ModuleHandle::from_raw(Arc::as_ptr(&module).cast_mut());
        lock(&self.modules).insert(handle, module);
        handle
    }

    pub(crate) fn remove_module(&self, handle: ModuleHandle) {
        if !self.has_stragglers() {
            lock(&self.modules).remove(&handle);
        }
    }
}

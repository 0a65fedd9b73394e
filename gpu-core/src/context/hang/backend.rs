//! The back end of a device that has a timeout. It sorts the calls by how each could block.

use std::sync::{Arc, Weak};

use super::backlog::Task;
use super::textures::WatchedUnits;
use super::{RECORDED, Watchdog};
use crate::backend::*;

pub(in crate::context) struct Watched(pub Arc<Watchdog>);

impl Watchdog {
    /// Makes a `call` that queues a copy between the two `ends`.
    ///
    /// A driver waits for the stream inside a copy of ordinary memory, or of one within the host. The
    /// CPU does not, but would write that memory after a timeout had given it back to its owner. So
    /// such a copy starts on an idle stream, and is done on return.
    ///
    /// # Safety
    /// `stream` is live.
    unsafe fn copy(
        &self,
        (ends, kind): ([DevicePtr; 2], MemcpyKind),
        stream: StreamHandle,
        call: impl FnOnce() -> Outcome<()>,
    ) -> Outcome<()> {
        self.check()?;
        let is_ordinary = |end| matches!(self.inner.memory_type(end), Ok(MemoryType::Unregistered));
        let blocks = match kind {
            MemcpyKind::DeviceToDevice => false,
            MemcpyKind::HostToHost if !self.info.is_cpu => true,
            _ => ends.into_iter().any(is_ordinary),
        };
        // SAFETY: passed on to the caller.
        unsafe {
            if !blocks {
                return self.enqueue(stream, Task::Other("a copy"), call);
            }
            // The copy is queued, so a failure of the wait is left for the next call to meet.
            let copy = || call().inspect(|()| drop(self.inner.stream_sync(stream)));
            self.after(|| self.wait_for_stream(stream), copy)
        }
    }
}

/// The body of each method. `$call` makes the same call on `$inner`.
macro_rules! watch {
    ($this:ident, $name:ident, $inner:ident => $($call:tt)*) => {{
        let watchdog = &*$this.0;
        #[allow(unused_variables, reason = "a wait is replaced, and not passed on")]
        let $inner = &*watchdog.inner;
        // SAFETY: the caller of the method promises that its handles are live.
        watch!(@$name, watchdog, $($call)*)
    }};

    // Waits.
    (@StreamSync, $dog:ident, unsafe { $_:ident.stream_sync($stream:ident) }) => {
        unsafe { $dog.wait_for_stream($stream) }
    };
    (@EventSync, $dog:ident, unsafe { $_:ident.event_sync($event:ident) }) => {
        unsafe { $dog.wait_for_event($dog.stream_of($event).as_ref(), $event) }
    };
    (@Sync, $dog:ident, $call:expr) => { $dog.after(|| $dog.wait_for_all_streams(), || $call) };

    // Calls that queue work.
    (@Launch, $($rest:tt)*) => { watch!(@launch, $($rest)*) };
    (@LaunchCooperative, $($rest:tt)*) => { watch!(@launch, $($rest)*) };
    (@launch, $dog:ident, unsafe { $inner:ident.$method:ident($request:ident, $stream:ident) }) => {
        unsafe { $dog.launch($request, $stream, || $inner.$method($request, $stream)) }
    };
    (@GraphLaunch, $dog:ident, unsafe { $inner:ident.$method:ident($graph:ident, $stream:ident) }) => {
        unsafe { $dog.launch_graph($graph, $stream, || $inner.$method($graph, $stream)) }
    };
    (@MemcpyAsync, $dog:ident, unsafe {
        $inner:ident.$method:ident($dst:ident, $src:ident, $bytes:ident, $kind:ident, $stream:ident)
    }) => {
        unsafe {
            $dog.copy(([$dst, $src], $kind), $stream, || $inner.$method($dst, $src, $bytes, $kind, $stream))
        }
    };
    (@MemcpyPitchedAsync, $dog:ident, unsafe { $inner:ident.$method:ident($copy:ident, $stream:ident) }) => {
        unsafe {
            $dog.copy(([$copy.dst, $copy.src], $copy.kind), $stream, || $inner.$method($copy, $stream))
        }
    };
    (@StreamWaitEvent, $dog:ident, unsafe { $inner:ident.$method:ident($stream:ident, $event:ident) }) => {{
        let task = $dog.stream_of($event).map_or(Task::Other("a wait for an event"), Task::Behind);
        unsafe { $dog.enqueue($stream, task, || $inner.$method($stream, $event)) }
    }};
    (@EventRecord, $dog:ident, unsafe { $inner:ident.$method:ident($event:ident, $stream:ident) }) => {{
        RECORDED.lock().insert($dog.key_of($event), $dog.watched($stream));
        unsafe { $dog.enqueue($stream, Task::Other("an event"), || $inner.$method($event, $stream)) }
    }};
    (@StreamWrite, $($rest:tt)*) => { watch!(@stream_first "a store", $($rest)*) };
    (@StreamInspect, $($rest:tt)*) => { watch!(@stream_first "a check", $($rest)*) };
    (@StreamLend, $($rest:tt)*) => { watch!(@stream_first "a check", $($rest)*) };
    (@stream_first $what:literal, $dog:ident, unsafe { $inner:ident.$method:ident($stream:ident, $($more:ident),*) }) => {
        unsafe { $dog.enqueue($stream, Task::Other($what), || $inner.$method($stream, $($more),*)) }
    };
    (@MemcpyPeerAsync, $($rest:tt)*) => { watch!(@stream_last "a peer copy", $($rest)*) };
    (@MemsetAsync, $($rest:tt)*) => { watch!(@stream_last "a fill", $($rest)*) };
    (@Memset32Async, $($rest:tt)*) => { watch!(@stream_last "a fill", $($rest)*) };
    (@MemsetPitchedAsync, $($rest:tt)*) => { watch!(@stream_last "a fill", $($rest)*) };
    (@MemPrefetchAsync, $($rest:tt)*) => { watch!(@stream_last "a prefetch", $($rest)*) };
    (@stream_last $what:literal, $dog:ident, unsafe { $inner:ident.$method:ident($($argument:ident),*) }) => {{
        let (.., stream) = ($($argument),*);
        unsafe { $dog.enqueue(stream, Task::Other($what), || $inner.$method($($argument),*)) }
    }};

    // Calls with more to do.
    (@EventDestroy, $dog:ident, unsafe { $inner:ident.$method:ident($event:ident) }) => {{
        RECORDED.lock().remove(&$dog.key_of($event));
        $dog.check().and_then(|()| unsafe { $inner.$method($event) })
    }};
    (@StreamCreate, $dog:ident, { $_:ident.stream_create($priority:ident) }) => {
        $dog.create_stream($priority)
    };
    (@GraphCreate, $($rest:tt)*) => { watch!(@graph, $($rest)*) };
    (@GraphCreateLoop, $($rest:tt)*) => { watch!(@graph, $($rest)*) };
    (@graph, $dog:ident, unsafe { $inner:ident.$method:ident($nodes:ident $(, $more:ident)?) }) => {
        $dog.create_graph($nodes, || unsafe { $inner.$method($nodes $(, $more)?) })
    };
    (@GraphDestroy, $dog:ident, unsafe { $inner:ident.$method:ident($graph:ident) }) => {{
        $dog.reserves.lock().graphs.remove(&$graph);
        $dog.check().and_then(|()| unsafe { $inner.$method($graph) })
    }};
    (@ModuleUnload, $dog:ident, $call:expr) => {{
        $dog.reserves.lock().kernels.clear();
        $dog.when_idle(|| $call)
    }};
    (@Reset, $dog:ident, $call:expr) => {
        $dog.when_idle(|| {
            $dog.release();
            $call
        })
    };
    (@TextureUnits, $dog:ident, $call:expr) => {
        $call.map(|units| Arc::new(WatchedUnits { units, watchdog: Weak::clone(&$dog.this) }) as _)
    };

    // The rest either wait for the whole device, or for nothing.
    (@$name:ident, $dog:ident, $call:expr) => {
        match waits_for_the_device(Call::$name) {
            true => $dog.when_idle(|| $call),
            false => $dog.check().and_then(|()| $call),
        }
    };
}

/// Whether a GPU's driver may wait inside `call` for the work of every stream.
fn waits_for_the_device(call: Call) -> bool {
    use Call::*;
    matches!(
        call,
        Free | Memcpy
            | Memset
            | ModuleLoad
            | ModuleKernel
            | ModuleSymbol
            | HostUnregister
            | EnablePeerAccess
    )
}

fn is_only_wrapped<T>() -> Outcome<T> {
    Err(Status::unsupported("opening the wrapper of an opened device"))
}

// SAFETY: every call is the inner back end's, or else fails having done nothing. A wait succeeds only
// if the inner one has. The one fatal status that does not prove an end of the work is a timeout,
// which the core tells by its kind.
#[allow(clippy::undocumented_unsafe_blocks, reason = "`watch` has one reason for all its rules")]
unsafe impl GpuBackend for Watched {
    fn init() -> Outcome<()> {
        is_only_wrapped()
    }

    fn count() -> Outcome<usize> {
        is_only_wrapped()
    }

    fn describe(_: usize) -> Outcome<DeviceInfo> {
        is_only_wrapped()
    }

    fn open(_: usize) -> Outcome<Self> {
        is_only_wrapped()
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.0.inner.compiler()
    }

    forward_calls!(watch);
}

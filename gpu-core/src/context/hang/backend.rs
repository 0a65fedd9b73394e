//! The back end of a device that has a timeout. It sorts the calls by how each could block.

use std::sync::{Arc, Weak};

use super::backlog::Task;
use super::textures::WatchedUnits;
use super::{RECORDED, Watchdog, WatchedStream};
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
        unsafe { $dog.wait_for_event($dog.stream_of($event).map(|on| on.1), $event) }
    };
    (@Sync, $dog:ident, $call:expr) => { $dog.after(|| $dog.wait_for_all_streams(), || $call) };

    // Calls that queue work.
    (@Launch, $($rest:tt)*) => { watch!(@launch, $($rest)*) };
    (@LaunchCooperative, $($rest:tt)*) => { watch!(@launch, $($rest)*) };
    (@launch, $dog:ident, unsafe { $inner:ident.$method:ident($request:ident, $stream:ident) }) => {
        unsafe { $dog.enqueue($stream, Task::Launch($request.tag), || $inner.$method($request, $stream)) }
    };
    (@GraphLaunch, $dog:ident, unsafe { $inner:ident.$method:ident($graph:ident, $stream:ident) }) => {
        unsafe { $dog.enqueue($stream, Task::Graph, || $inner.$method($graph, $stream)) }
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
        RECORDED.lock().insert($dog.key_of($event), WatchedStream(Weak::clone(&$dog.this), $stream));
        unsafe { $dog.enqueue($stream, Task::Other("an event"), || $inner.$method($event, $stream)) }
    }};
    (@StreamWrite, $dog:ident, unsafe { $inner:ident.$method:ident($stream:ident, $($more:ident),*) }) => {
        unsafe { $dog.enqueue($stream, Task::Other("a store"), || $inner.$method($stream, $($more),*)) }
    };
    (@StreamInspect, $dog:ident, unsafe { $inner:ident.$method:ident($stream:ident, $check:ident) }) => {
        unsafe { $dog.enqueue($stream, Task::Other("a check"), || $inner.$method($stream, $check)) }
    };
    (@MemcpyPeerAsync, $($rest:tt)*) => { watch!(@queues "a peer copy", $($rest)*) };
    (@MemsetAsync, $($rest:tt)*) => { watch!(@queues "a fill", $($rest)*) };
    (@Memset32Async, $($rest:tt)*) => { watch!(@queues "a fill", $($rest)*) };
    (@MemsetPitchedAsync, $($rest:tt)*) => { watch!(@queues "a fill", $($rest)*) };
    (@MemPrefetchAsync, $($rest:tt)*) => { watch!(@queues "a prefetch", $($rest)*) };
    (@queues $what:literal, $dog:ident, unsafe { $inner:ident.$method:ident($($argument:ident),*) }) => {{
        let (.., stream) = ($($argument),*);
        unsafe { $dog.enqueue(stream, Task::Other($what), || $inner.$method($($argument),*)) }
    }};

    // Calls with more to do.
    (@EventDestroy, $dog:ident, unsafe { $inner:ident.$method:ident($event:ident) }) => {{
        RECORDED.lock().remove(&$dog.key_of($event));
        $dog.check().and_then(|()| unsafe { $inner.$method($event) })
    }};
    (@Reset, $dog:ident, $call:expr) => {
        $dog.when_idle(|| {
            $dog.destroy_events();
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
            | ModuleUnload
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

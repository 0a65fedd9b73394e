//! The CPU, made to know as little of a fault as a GPU does, so that blame has to work it out.

use std::sync::Arc;

use anygpu::Host;
use anygpu::backend::*;
use gpu_core::compile::Hidden;

/// With `ABORTS`, a fault aborts the process, as AMD's runtime may.
pub struct Simulated<const ABORTS: bool>(Host);

impl<const ABORTS: bool> Simulated<ABORTS> {
    fn disguise(mut info: DeviceInfo) -> DeviceInfo {
        info.is_cpu = false;
        info.aborts_on_fault = ABORTS;
        info
    }

    fn without_detail(status: Status) -> Status {
        if !status.is_fatal() {
            return status;
        }
        if ABORTS {
            std::process::abort();
        }
        Status::new(status.kind(), status.message().to_owned()).fatal()
    }
}

/// The CPU's kernels do not announce themselves, so their stream does it for them.
///
/// # Safety
/// As for `GpuBackend::launch`, with a kernel that the user wrote with three parameters, or
/// an instrumented one with more.
unsafe fn announce(host: &Host, request: &LaunchRequest<'_>, stream: StreamHandle) -> Outcome<()> {
    let &[hidden, _, _, _, ..] = request.arguments else { return Ok(()) };
    // SAFETY: the argument before the user's own is the hidden one, and its slot is pinned.
    unsafe {
        let Hidden { slot, number } = hidden.cast::<Hidden>().read();
        host.stream_write(stream, DevicePtr::from_address(slot), number)
    }
}

macro_rules! simulate {
    ($this:ident, Info, $host:ident => $perform:expr) => {
        $this.0.info().map(Self::disguise)
    };
    ($this:ident, Launch, $host:ident => unsafe { $_:ident.launch($request:ident, $stream:ident) }) => {
        // SAFETY: passed on to the caller.
        unsafe {
            announce(&$this.0, $request, $stream).and_then(|()| $this.0.launch($request, $stream))
        }
        .map_err(Self::without_detail)
    };
    ($this:ident, RunningLaunches, $host:ident => $perform:expr) => {
        Err(Status::unsupported("telling its launches"))
    };
    ($this:ident, $call:ident, $host:ident => $perform:expr) => {{
        let $host = &$this.0;
        // A vendor's driver waits for the whole device inside these.
        if matches!(Call::$call, Call::Free | Call::ModuleLoad | Call::ModuleUnload) {
            let _ = $host.sync();
        }
        $perform.map_err(Self::without_detail)
    }};
}

// SAFETY: every call is the CPU back end's.
unsafe impl<const ABORTS: bool> GpuBackend for Simulated<ABORTS> {
    fn init() -> Outcome<()> {
        Host::init()
    }

    fn count() -> Outcome<usize> {
        Host::count()
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        Host::describe(ordinal).map(Self::disguise)
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        Host::open(ordinal).map(Self)
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.0.compiler()
    }

    anygpu::forward_calls!(simulate);
}

//! The runtime's library, which belongs to the whole process.

use std::ffi::c_int;
use std::sync::LazyLock;

use gpu_core::backend::{Outcome, Status};
use gpu_dylib::device::{Calls, Profiler, Started};
use gpu_dylib::load::{Library, LibraryReport};

use crate::device::Amd;
use crate::search;
use crate::sys::{self, RuntimeCalls, VersionCalls};

/// ROCm 6 renumbered the memory types and laid out the device's properties anew.
const OLDEST_MAJOR: c_int = 6;

static RUNTIME: LazyLock<Outcome<Runtime>> = LazyLock::new(Runtime::load);
pub static STARTED: LazyLock<Outcome<Started>> =
    LazyLock::new(|| Started::new::<Amd>(&Runtime::get()?.shared));
pub static PROFILER: LazyLock<Outcome<Profiler>> =
    LazyLock::new(|| Profiler::load(&search::roctx(), &sys::PROFILER));

/// The loaded library, which may show no device.
#[derive(Debug)]
pub struct Runtime {
    library: Library,
    shared: Calls,
    pub own: RuntimeCalls,
    pub major: c_int,
    pub version: String,
}

impl Runtime {
    pub fn get() -> Outcome<&'static Self> {
        RUNTIME.as_ref().map_err(Status::clone)
    }

    fn load() -> Outcome<Self> {
        let library = search::runtime().open()?;
        let mut number = 0;
        // SAFETY: the call writes one number.
        let code = unsafe { VersionCalls::load(&library)?.hipRuntimeGetVersion(&mut number) };
        if code != 0 {
            return Err(library.unusable(format_args!("its version call failed with {code}")));
        }
        let major = number / 10_000_000;
        let version = format!("{major}.{}.{}", number / 100_000 % 100, number % 100_000);
        if major < OLDEST_MAJOR {
            let cause =
                format!("it is HIP {version}, and ROCm {OLDEST_MAJOR} is the oldest supported");
            return Err(library.unusable(cause));
        }
        let own = RuntimeCalls::load(&library)?;
        Ok(Self { shared: Calls::load(&library, &sys::CALLS)?, own, library, major, version })
    }

    /// Reads the thread's last error, which would otherwise stay for another library to find.
    pub fn clear_last_error(&self) {
        // SAFETY: the call takes nothing.
        unsafe { self.own.hipGetLastError() };
    }
}

pub fn report() -> LibraryReport {
    let loaded = Runtime::get().map(|hip| (hip.library.path(), Some(hip.version.clone())));
    search::runtime().report(loaded)
}

pub fn profiler_report() -> LibraryReport {
    Profiler::report(&PROFILER, search::roctx())
}

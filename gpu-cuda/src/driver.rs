//! The driver's library and its primary contexts, which belong to the whole process.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use gpu_core::ErrorKind;
use gpu_core::backend::{Outcome, Status};
use gpu_vendor::device::{Calls, Profiler, Started, Vendor};
use gpu_vendor::load::{Library, LibraryReport};
use gpu_vendor::table::{Code, owned_text};

use crate::device::Nvidia;
use crate::graph::Decider;
use crate::search;
use crate::sys::{self, CUcontext, CUdevice, DriverCalls, VersionCalls};

const OLDEST_MAJOR: c_int = 12;

static DRIVER: LazyLock<Outcome<Driver>> = LazyLock::new(Driver::load);
static RUNNING: LazyLock<Outcome<Running>> = LazyLock::new(Running::start);
pub static PROFILER: LazyLock<Outcome<Profiler>> =
    // SAFETY: it is NVIDIA's library, and these are its names for the calls.
    LazyLock::new(|| unsafe { Profiler::load(&search::nvtx(), &sys::PROFILER) });

/// The loaded library, which may not have been started.
#[derive(Debug)]
pub struct Driver {
    library: Library,
    pub shared: Calls,
    pub own: DriverCalls,
    /// The newest CUDA that it supports.
    pub major: c_int,
    minor: c_int,
}

impl Driver {
    pub fn get() -> Outcome<&'static Self> {
        DRIVER.as_ref().map_err(Status::clone)
    }

    fn load() -> Outcome<Self> {
        // SAFETY: it is NVIDIA's library, and tests compare the tables with its headers.
        let library = unsafe { search::driver().open()? };
        let mut version = 0;
        // SAFETY: the call writes one number, and needs no started driver.
        let code = unsafe { VersionCalls::load(&library)?.cuDriverGetVersion(&mut version) };
        if code == sys::CUDA_ERROR_STUB_LIBRARY {
            let message = format!("{} is a toolkit's stub, not a driver", library.path().display());
            return Err(Status::new(ErrorKind::NoDriver, message));
        }
        if code != 0 {
            return Err(library.unusable(format_args!("asked its version, it returned {code}")));
        }
        let (major, minor) = (version / 1000, version % 1000 / 10);
        if major < OLDEST_MAJOR {
            let cause = format!(
                "it is for CUDA {major}.{minor}, and {OLDEST_MAJOR} is the oldest supported"
            );
            return Err(library.unusable(cause));
        }
        let (shared, own) = (Calls::load(&library, &sys::CALLS)?, DriverCalls::load(&library)?);
        Ok(Self { library, shared, own, major, minor })
    }

    pub fn version(&self) -> String {
        format!("{}.{}", self.major, self.minor)
    }

    /// The driver's own name for a status.
    pub fn error_name(&self, code: Code) -> Option<String> {
        let mut name = ptr::null();
        // SAFETY: the call takes any number, and on success gives static text.
        unsafe { (self.own.cuGetErrorName(code, &mut name).ok()? == 0).then(|| owned_text(name)) }
    }
}

/// The started driver.
#[derive(Debug)]
pub struct Running {
    pub started: Started,
    /// One for each device.
    pub contexts: Vec<PrimaryContext>,
}

impl Running {
    pub fn get() -> Outcome<&'static Self> {
        RUNNING.as_ref().map_err(Status::clone)
    }

    fn start() -> Outcome<Self> {
        let started = Started::new::<Nvidia>(&Driver::get()?.shared)?;
        let contexts = (0..started.count()).map(|_| PrimaryContext::default()).collect();
        Ok(Self { started, contexts })
    }
}

/// Our reference to a device's primary context. It is taken on first use and kept until a reset,
/// so nothing has to be released while the process exits.
#[derive(Debug, Default)]
pub struct PrimaryContext {
    handle: AtomicPtr<c_void>,
    changing: Mutex<()>,
    decider: Mutex<Option<Decider>>,
}

impl PrimaryContext {
    /// The context, if it has been retained.
    #[inline]
    pub fn get(&self) -> Option<CUcontext> {
        Some(self.handle.load(Ordering::Acquire)).filter(|handle| !handle.is_null())
    }

    #[cold]
    pub fn retain(&self, calls: &DriverCalls, device: CUdevice) -> Outcome<CUcontext> {
        let _changing = self.changing.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(context) = self.get() {
            return Ok(context);
        }
        // SAFETY: the call writes one handle.
        let context = unsafe { Nvidia::output(|out| calls.cuDevicePrimaryCtxRetain(out, device)) }?;
        self.handle.store(context, Ordering::Release);
        Ok(context)
    }

    /// The kernel that loops need, which `load` loads on first use.
    pub fn decider(&self, load: impl FnOnce() -> Outcome<Decider>) -> Outcome<Decider> {
        let mut decider = self.decider.lock().unwrap_or_else(PoisonError::into_inner);
        match *decider {
            Some(loaded) => Ok(loaded),
            None => load().inspect(|loaded| *decider = Some(*loaded)),
        }
    }

    /// Resets the context. It then stays inactive until it is retained anew.
    ///
    /// # Safety
    /// Nothing that was created in it is used again.
    pub unsafe fn reset(&self, calls: &DriverCalls, device: CUdevice) -> Outcome<()> {
        // Without the reset, the release alone could destroy a context that is still in use.
        calls.cuDevicePrimaryCtxReset_v2.clone()?;
        *self.decider.lock().unwrap_or_else(PoisonError::into_inner) = None;
        let _changing = self.changing.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.handle.swap(ptr::null_mut(), Ordering::AcqRel).is_null() {
            // SAFETY: the reference was ours. A fault that this reports is about to be cleared.
            unsafe { calls.cuDevicePrimaryCtxRelease_v2(device) };
        }
        // SAFETY: the caller's promise.
        Nvidia::check(unsafe { calls.cuDevicePrimaryCtxReset_v2(device) })
    }
}

pub fn report() -> LibraryReport {
    let loaded = Driver::get().map(|driver| (driver.library.path(), Some(driver.version())));
    search::driver().report(loaded)
}

pub fn profiler_report() -> LibraryReport {
    Profiler::report(&PROFILER, search::nvtx())
}

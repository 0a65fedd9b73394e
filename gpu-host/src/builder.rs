//! The settings of a CPU device: from the builder, else the environment, else a default.

use std::fmt::Display;
use std::str::FromStr;

use gpu_core::backend::{DeviceAttribute, DeviceInfo, Outcome, Status};
use gpu_core::settings::{self, Checks};
use gpu_core::{Error, ErrorKind};

use crate::run::{MAX_SHARED_BYTES, MAX_THREADS};
use crate::target::Target;
use crate::{Host, system};

const MAX_DEVICES: usize = 1024;

/// Opens a CPU device with chosen settings. What is not set comes from the environment.
///
/// ```
/// let host = gpu_host::Host::builder().devices(4).warp_size(64).open(3)?;
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct HostBuilder {
    devices: Option<usize>,
    warp_size: Option<u32>,
    memory_limit: Option<usize>,
    strict: Option<bool>,
    debug: bool,
    pedantic: bool,
    seed: Option<u64>,
}

impl HostBuilder {
    /// Sets the number of virtual devices, which share the cores. The default is
    /// `ANYGPU_HOST_DEVICES`, or 1.
    pub fn devices(mut self, count: usize) -> Self {
        self.devices = Some(count);
        self
    }

    /// Sets the width of a warp: 32 or 64. The default is `ANYGPU_HOST_WARP_SIZE`, or 32.
    pub fn warp_size(mut self, threads: u32) -> Self {
        self.warp_size = Some(threads);
        self
    }

    /// Caps the device's memory, managed memory included. The default is all that the process may
    /// use.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    /// Turns on the checks of every access, barrier, copy and free. The default is
    /// `ANYGPU_STRICT`, or off.
    pub fn strict(mut self, on: bool) -> Self {
        self.strict = Some(on);
        self
    }

    /// Turns on strict mode and every other check, and makes each finding a fault rather than a
    /// warning. `ANYGPU_DEBUG=1` does so too.
    pub fn debug(mut self, on: bool) -> Self {
        self.debug = on;
        self
    }

    /// Turns on strict mode with its own warnings as faults, but no other check. It is for tests
    /// whose kernels make NaNs on purpose.
    #[doc(hidden)]
    pub fn pedantic(mut self) -> Self {
        self.pedantic = true;
        self
    }

    /// Sets the seed from which strict mode shuffles blocks and threads. The default is
    /// `ANYGPU_STRICT_SEED`, or 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Opens device `ordinal`. Each call gives a device of its own.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidArgument`] if a setting, a variable or the ordinal is out of range.
    #[track_caller]
    pub fn open(&self, ordinal: usize) -> gpu_core::Result<Host> {
        match self.settings(ordinal) {
            Ok(settings) => Ok(Host::new(settings)),
            Err(status) => Err(Error::from_status(status, "open")),
        }
    }

    pub(crate) fn settings(&self, ordinal: usize) -> Outcome<Settings> {
        let devices = DEVICES.choose(self.devices)?;
        if ordinal >= devices {
            return Err(invalid(format!("there is no device {ordinal}: the CPU shows {devices}")));
        }
        let checks = Checks::from_env(self.debug)?;
        let strict = match self.strict {
            _ if self.debug || self.pedantic => true,
            Some(on) => on,
            None => settings::switch("ANYGPU_STRICT")?.unwrap_or(checks.debug),
        };
        let lenient = checks.nan && !strict;
        let warp_size = WARP_SIZE.choose(self.warp_size)?;
        let target = Target { warp_size, strict: strict || lenient, lenient };
        let memory = self.memory_limit.unwrap_or(usize::MAX).min(system::total_memory());
        let seed = SEED.choose(self.seed)?;
        let (debug, pedantic) = (checks.debug, checks.debug || self.pedantic);
        Ok(Settings { ordinal, devices, target, memory, seed, debug, pedantic })
    }
}

fn invalid(message: String) -> Status {
    Status::new(ErrorKind::InvalidArgument, message)
}

/// A number that has both a method and a variable.
struct Number<T> {
    method: &'static str,
    variable: &'static str,
    expected: &'static str,
    default: T,
    is_valid: fn(&T) -> bool,
}

const DEVICES: Number<usize> = Number {
    method: "devices",
    variable: "ANYGPU_HOST_DEVICES",
    expected: "a number from 1 to 1024",
    default: 1,
    is_valid: |count| (1..=MAX_DEVICES).contains(count),
};

const WARP_SIZE: Number<u32> = Number {
    method: "warp_size",
    variable: "ANYGPU_HOST_WARP_SIZE",
    expected: "32 or 64",
    default: Target::DEFAULT.warp_size,
    is_valid: |width| matches!(width, 32 | 64),
};

const SEED: Number<u64> = Number {
    method: "seed",
    variable: "ANYGPU_STRICT_SEED",
    expected: "a whole number that fits 64 bits",
    default: 0,
    is_valid: |_| true,
};

impl<T: Copy + Display + FromStr> Number<T> {
    fn choose(&self, given: Option<T>) -> Outcome<T> {
        let Self { method, variable, expected, default, is_valid } = *self;
        match given {
            Some(value) if is_valid(&value) => Ok(value),
            Some(value) => Err(invalid(format!("{method} is {value}, but must be {expected}"))),
            None => {
                let parse = |text: &str| text.parse().ok().filter(is_valid);
                Ok(settings::variable(variable, expected, parse)?.unwrap_or(default))
            }
        }
    }
}

/// The checked settings of one device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) ordinal: usize,
    pub(crate) devices: usize,
    pub(crate) target: Target,
    pub(crate) memory: usize,
    pub(crate) seed: u64,
    pub(crate) debug: bool,
    /// Whether strict mode's warnings are faults.
    pub(crate) pedantic: bool,
}

impl Settings {
    /// The limits are a recent NVIDIA GPU's, so that a launch that fits here fits there.
    pub(crate) fn describe(&self) -> DeviceInfo {
        let mut info = DeviceInfo::default();
        (info.name, info.clock_khz) = system::processor();
        info.backend = "host";
        info.ordinal = self.ordinal;
        info.architecture = self.target.to_string();
        info.capability = (7, 0);
        info.driver_version = env!("CARGO_PKG_VERSION").to_owned();
        info.multiprocessors = crate::cores::count() as u32;
        info.cores = info.multiprocessors;
        info.warp_size = self.target.warp_size;
        info.max_threads_per_block = MAX_THREADS;
        info.max_threads_per_multiprocessor = MAX_THREADS;
        info.max_block = [MAX_THREADS, MAX_THREADS, 64];
        info.max_grid = [i32::MAX as u32, u16::MAX.into(), u16::MAX.into()];
        info.default_shared_memory = 48 << 10;
        info.max_shared_memory = MAX_SHARED_BYTES;
        info.max_argument_bytes = 4096;
        info.constant_memory = 64 << 10;
        info.total_memory = self.memory;
        info.supports_managed = true;
        info.is_cpu = true;
        info.is_strict = self.target.checks_accesses();
        info.is_debug = self.debug;
        info
    }
}

/// The numbers that [`Settings::describe`] leaves out.
pub(crate) fn attribute(attribute: DeviceAttribute) -> Outcome<usize> {
    use DeviceAttribute::*;
    match attribute {
        MaxSharedMemoryPerMultiprocessor => Ok(MAX_SHARED_BYTES),
        MaxRegistersPerBlock | MaxRegistersPerMultiprocessor => Ok(64 << 10),
        Integrated | CanMapHostMemory | ConcurrentKernels | CooperativeLaunch => Ok(1),
        // They are unknown.
        MemoryClockRate | GlobalMemoryBusWidth | L2CacheSize => Ok(0),
        _ => Err(Status::unsupported(&format!("the attribute {attribute:?}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_ordinal_is_an_error_on_the_callers_line() {
        let (error, line) = (Host::builder().devices(2).open(2).unwrap_err(), line!());
        assert_eq!((error.kind(), error.location().line()), (ErrorKind::InvalidArgument, line));
    }

    #[test]
    fn a_bad_setting_is_named_with_its_value() {
        let refusal = Host::builder().warp_size(16).open(0).unwrap_err();
        assert_eq!(refusal.message(), "warp_size is 16, but must be 32 or 64");
    }
}

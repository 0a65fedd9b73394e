//! The settings of a CPU device: from the builder, else the environment, else a default.

use std::ffi::OsString;

use gpu_core::backend::{DeviceInfo, Outcome, Status};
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
        self.resolve(ordinal, &|name| std::env::var_os(name))
    }

    fn resolve(&self, ordinal: usize, environment: Environment<'_>) -> Outcome<Settings> {
        let devices = DEVICES.choose(self.devices, environment)?;
        if ordinal >= devices {
            return Err(invalid(format!("there is no device {ordinal}: the CPU shows {devices}")));
        }
        let target = Target {
            warp_size: WARP_SIZE.choose(self.warp_size, environment)?,
            strict: STRICT.choose(self.strict, environment)?,
        };
        let memory = self.memory_limit.unwrap_or(usize::MAX).min(system::total_memory());
        Ok(Settings {
            ordinal,
            devices,
            target,
            memory,
            seed: SEED.choose(self.seed, environment)?,
        })
    }
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

fn invalid(message: String) -> Status {
    Status::new(ErrorKind::InvalidArgument, message)
}

/// One setting that has both a method and a variable.
struct Setting<T> {
    method: &'static str,
    variable: &'static str,
    expected: &'static str,
    default: T,
    parse: fn(&str) -> Option<T>,
}

const DEVICES: Setting<usize> = Setting {
    method: "devices",
    variable: "ANYGPU_HOST_DEVICES",
    expected: "a number from 1 to 1024",
    default: 1,
    parse: |text| text.parse().ok().filter(|count| (1..=MAX_DEVICES).contains(count)),
};

const WARP_SIZE: Setting<u32> = Setting {
    method: "warp_size",
    variable: "ANYGPU_HOST_WARP_SIZE",
    expected: "32 or 64",
    default: Target::DEFAULT.warp_size,
    parse: |text| text.parse().ok().filter(|width| matches!(width, 32 | 64)),
};

const STRICT: Setting<bool> = Setting {
    method: "strict",
    variable: "ANYGPU_STRICT",
    expected: "0 or 1",
    default: false,
    parse: |text| match text {
        "0" | "false" => Some(false),
        "1" | "true" => Some(true),
        _ => None,
    },
};

const SEED: Setting<u64> = Setting {
    method: "seed",
    variable: "ANYGPU_STRICT_SEED",
    expected: "a whole number that fits 64 bits",
    default: 0,
    parse: |text| text.parse().ok(),
};

impl<T: Copy + ToString> Setting<T> {
    fn choose(&self, given: Option<T>, environment: Environment<'_>) -> Outcome<T> {
        let (origin, text) = match (given, environment(self.variable)) {
            (Some(value), _) => (self.method, value.to_string()),
            (None, Some(text)) if !text.is_empty() => (self.variable, text.display().to_string()),
            (None, _) => return Ok(self.default),
        };
        (self.parse)(text.trim())
            .ok_or_else(|| invalid(format!("{origin} is `{text}`, but must be {}", self.expected)))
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
        info.multiprocessors = system::cores() as u32;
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
        info.is_strict = self.target.strict;
        info
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(builder: HostBuilder, variable: &str, value: &str) -> Outcome<Settings> {
        builder.resolve(0, &|name| (name == variable).then(|| value.into()))
    }

    #[test]
    fn a_malformed_variable_is_named_with_its_value() {
        for (variable, value) in [
            ("ANYGPU_HOST_DEVICES", "0"),
            ("ANYGPU_HOST_DEVICES", "many"),
            ("ANYGPU_HOST_WARP_SIZE", "48"),
            ("ANYGPU_STRICT", "maybe"),
            ("ANYGPU_STRICT_SEED", "-1"),
        ] {
            let status = with(HostBuilder::default(), variable, value).unwrap_err();
            assert!(status.message().starts_with(&format!("{variable} is `{value}`")), "{status}");
        }
    }

    #[test]
    fn a_bad_ordinal_is_an_error_on_the_callers_line() {
        let (error, line) = (Host::builder().devices(2).open(2).unwrap_err(), line!());
        assert_eq!((error.kind(), error.location().line()), (ErrorKind::InvalidArgument, line));
    }

    #[test]
    fn the_builder_wins_over_the_environment() {
        let width =
            |builder| with(builder, "ANYGPU_HOST_WARP_SIZE", "64").map(|s| s.target.warp_size);
        assert_eq!(width(HostBuilder::default()).unwrap(), 64);
        assert_eq!(width(HostBuilder::default().warp_size(32)).unwrap(), 32);
        let refusal = width(HostBuilder::default().warp_size(16)).unwrap_err();
        assert_eq!(refusal.message(), "warp_size is `16`, but must be 32 or 64");
    }
}

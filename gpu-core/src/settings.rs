//! The environment variables that the core reads when a device opens.

use std::time::Duration;

use crate::ErrorKind;
use crate::backend::{DeviceInfo, Outcome, Status};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// `ANYGPU_SYNC`: wait after every operation.
    pub sync: bool,
    /// `ANYGPU_POOL`: take buffers from the pool.
    pub pool: bool,
    /// `ANYGPU_BLAME_BINARIES`: have the stream announce launches that cannot announce themselves.
    pub blame_binaries: bool,
    /// `ANYGPU_TIMEOUT`: how long a wait may see no progress.
    pub timeout: Option<Duration>,
    pub checks: Checks,
    /// Whether any checking mode is on, which brings the check of each launch's shape.
    pub is_checking: bool,
}

impl Settings {
    pub fn from_env(info: &DeviceInfo) -> Outcome<Self> {
        let checks = Checks::from_env(info.is_debug)?;
        // Strict mode stops an overrun itself, and would take a band for a part of its buffer.
        let checks = Checks { guard: checks.guard && !info.is_strict, ..checks };
        // The CPU names a buffer only when its launch has run, so no other may take its address.
        let needs_own_allocations = checks.guard || (checks.nan && info.is_cpu);
        // A malformed `ANYGPU_CHECK` is for the compilation to report.
        let checks_bounds = matches!(switch("ANYGPU_CHECK"), Ok(Some(true)));
        Ok(Self {
            sync: switch("ANYGPU_SYNC")?.unwrap_or(false),
            pool: switch("ANYGPU_POOL")?.unwrap_or(true) && !needs_own_allocations,
            blame_binaries: switch("ANYGPU_BLAME_BINARIES")?.unwrap_or(false),
            timeout: variable("ANYGPU_TIMEOUT", "a number of seconds, or 0 for none", seconds)?
                .filter(|limit| !limit.is_zero()),
            checks,
            is_checking: info.is_strict || checks_bounds || checks != Checks::default(),
        })
    }
}

/// The checks that run beside a device's launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// `ANYGPU_DEBUG`: each check is on unless its own variable says not, and findings are faults.
    pub debug: bool,
    /// `ANYGPU_NAN=1`: name a launch that writes a NaN.
    pub nan: bool,
    /// `ANYGPU_NAN=inf`: an infinity counts too.
    pub infinity: bool,
    /// `ANYGPU_GUARD`: put guard bands around buffers.
    pub guard: bool,
}

impl Checks {
    /// Reads the variables, as if `ANYGPU_DEBUG` were set if `debug` is.
    ///
    /// # Errors
    /// `InvalidArgument` for a malformed variable.
    pub fn from_env(debug: bool) -> Outcome<Self> {
        let debug = switch("ANYGPU_DEBUG")?.unwrap_or(false) || debug;
        let (nan, infinity) =
            variable("ANYGPU_NAN", "1, inf or 0", nan_and_infinity)?.unwrap_or((debug, false));
        Ok(Self { debug, nan, infinity, guard: switch("ANYGPU_GUARD")?.unwrap_or(debug) })
    }

    /// Whether a launch's memory is looked at before and after it.
    #[inline]
    pub(crate) fn watches_memory(self) -> bool {
        self.nan || self.guard
    }
}

fn nan_and_infinity(text: &str) -> Option<(bool, bool)> {
    match text.to_ascii_lowercase().as_str() {
        "inf" | "infinity" => Some((true, true)),
        _ => Some((on_or_off(text)?, false)),
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn on_or_off(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "on" | "yes" => Some(true),
        "0" | "false" | "off" | "no" => Some(false),
        _ => None,
    }
}

/// Reads a variable that is on or off. Unset and empty give `None`.
///
/// # Errors
/// `InvalidArgument`, naming the variable and its value, if it is neither.
pub fn switch(name: &str) -> Outcome<Option<bool>> {
    variable(name, "1 or 0", on_or_off)
}

/// Reads a variable through `parse`, which gets it trimmed. Unset and empty give `None`.
///
/// # Errors
/// `InvalidArgument`, naming the variable, its value and what was `expected`.
pub fn variable<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Outcome<Option<T>> {
    parsed(name, std::env::var_os(name), expected, parse)
}

/// As [`variable`], for a `value` that has been looked up.
pub(crate) fn parsed<T>(
    name: &str,
    value: Option<std::ffi::OsString>,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Outcome<Option<T>> {
    let Some(value) = value else { return Ok(None) };
    let text = value.to_string_lossy();
    if text.trim().is_empty() {
        return Ok(None);
    }
    let message = || format!("{name} is {text:?}, but must be {expected}");
    parse(text.trim()).map(Some).ok_or_else(|| Status::new(ErrorKind::InvalidArgument, message()))
}

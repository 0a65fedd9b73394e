//! The environment variables that the core reads when a device opens.

use crate::ErrorKind;
use crate::backend::{Outcome, Status};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// `ANYGPU_SYNC`: wait after every operation.
    pub sync: bool,
    /// `ANYGPU_POOL`: take buffers from the pool.
    pub pool: bool,
    /// `ANYGPU_BLAME_BINARIES`: have the stream announce launches that cannot announce themselves.
    pub blame_binaries: bool,
}

impl Settings {
    pub fn from_env() -> Outcome<Self> {
        Ok(Self {
            sync: switch("ANYGPU_SYNC")?.unwrap_or(false),
            pool: switch("ANYGPU_POOL")?.unwrap_or(true),
            blame_binaries: switch("ANYGPU_BLAME_BINARIES")?.unwrap_or(false),
        })
    }
}

/// Reads a variable that is on or off. Unset and empty give `None`.
///
/// # Errors
/// `InvalidArgument`, naming the variable and its value, if it is neither.
pub fn switch(name: &str) -> Outcome<Option<bool>> {
    variable(name, "1 or 0", |text| match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "on" | "yes" => Some(true),
        "0" | "false" | "off" | "no" => Some(false),
        _ => None,
    })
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

//! The device that this process should use.

use std::io::Write;

use gpu_core::settings;

use crate::{Auto, Device, Error, Result};

/// Opens this process's device on the back end that [`Auto`] chooses: the one that `ANYGPU_DEVICE`
/// names, or else the first.
///
/// # Errors
/// If no back end can be used, an error with the answer of each; `InvalidArgument` for a malformed
/// `ANYGPU_*` variable or a device that is not there.
#[track_caller]
pub fn open() -> Result<Device<Auto>> {
    match settings::variable("ANYGPU_DEVICE", "the number of a device", |text| text.parse().ok()) {
        Ok(ordinal) => Device::open(ordinal.unwrap_or(0)),
        Err(status) => Err(Error::from_status(status, "open")),
    }
}

/// Tells the user on stderr of a choice that they did not make.
pub(crate) fn announce(notice: &str) {
    let _ = writeln!(std::io::stderr(), "anygpu: {notice}");
}

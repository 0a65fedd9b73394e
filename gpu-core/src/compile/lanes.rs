//! Warns of a source that looks written for warps of 32 lanes, and is compiled without `as_cuda`.

use std::io::Write;
use std::sync::{Mutex, PoisonError};

use gpu_source::unit::warning_of_32_lanes;

use super::{Image, Program};

/// What has been printed. A program may load one source on each of its devices, or many times.
static PRINTED: Mutex<Vec<String>> = Mutex::new(Vec::new());

impl Program {
    /// The warning, if the source has earned it.
    #[doc(hidden)]
    pub fn warning_of_32_lanes(&self) -> Option<String> {
        if self.options.is_as_cuda() {
            return None;
        }
        warning_of_32_lanes(&[&self.defines, self.source.text()].concat())
    }

    /// If a device's warps are wider, puts the warning in the log of `image`. Few programs read that
    /// log, so it also goes to standard error, once.
    pub(crate) fn warn_of_32_lanes(&self, warp_size: u32, image: &mut Image) {
        if warp_size <= 32 {
            return;
        }
        let Some(warning) = self.warning_of_32_lanes() else { return };
        image.log = format!("{warning}\n{}", image.log).trim_end().to_owned();
        let line = format!("anygpu: {warning}\n");
        let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
        if !printed.contains(&warning) {
            printed.push(warning);
            // One write, so that the lines of several nodes do not mix.
            let _ = std::io::stderr().write_all(line.as_bytes());
        }
    }
}

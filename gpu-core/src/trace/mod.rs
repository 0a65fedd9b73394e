//! The timeline: what each stream did and when, for a trace file, a profile and `tracing`.
//!
//! While a [`Recorder`] is on, each operation is queued between two timing events. A device's
//! [`Timeline`] holds them until they are finished, and hands their times to the `hub`, which feeds
//! every recorder. Nothing here waits for the device before a recorder stops, and nothing here can
//! fail the user's call: work that cannot be timed is recorded as untimed.

mod chrome;
mod clock;
mod entry;
mod hub;
mod log;
mod notes;
mod process;
mod profile;
mod recorder;
mod timeline;

pub(crate) use entry::Activity;
pub(crate) use hub::{is_recording, note_crash};
pub(crate) use log::is_logging;
pub use notes::RangeGuard;
pub(crate) use process::start_from_env;
pub use profile::{Profile, ProfileRow};
pub use recorder::Recorder;
pub(crate) use timeline::Timeline;

/// Whether anybody may want to hear of queued work. This is all that it costs when nobody does.
#[inline]
pub(crate) fn is_watched() -> bool {
    is_recording() || is_logging(tracing::Level::DEBUG)
}

//! Last words for a process that a kernel is about to kill.

use super::StreamHandle;

/// Prints, on stderr, which launch was running when a kernel crashed the process.
///
/// A back end calls this from its signal handler, with the stream and the
/// [`tag`](super::LaunchRequest::tag) of the launch. It takes no lock that it would wait for.
pub fn report_crash(stream: StreamHandle, tag: u64, cause: &str) {
    eprintln!("launch {tag} on {stream:?} crashed: {cause}");
}

//! The core's background threads, which are never joined.

use std::io;

/// Starts a thread. The work is boxed so that the standard library's start-up is compiled once.
pub(crate) fn spawn(name: &str, work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
    std::thread::Builder::new().name(name.to_owned()).spawn(work).map(drop)
}

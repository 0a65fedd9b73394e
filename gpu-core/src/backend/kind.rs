//! The vendor-neutral classes of failure.

use std::fmt;

/// What went wrong, in terms that are the same on every back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The back end's driver library is not installed.
    NoDriver,
    /// The driver is there, but shows no device.
    NoDevice,
    /// The call was refused before it did anything.
    InvalidArgument,
    /// The device, or the pool's limit, has no room for an allocation.
    OutOfMemory,
    /// Kernel source did not compile, or there is no compiler.
    Compile,
    /// Work on the device faulted, or failed a check.
    KernelFault,
    /// This device or back end cannot do that.
    Unsupported,
    /// The driver is there but broken, or failed in a way that has no kind of its own.
    Driver,
    /// A file could not be read or written.
    Io,
    /// A wait saw no progress for `ANYGPU_TIMEOUT` seconds. The work may still be running.
    Timeout,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoDriver => "no driver",
            Self::NoDevice => "no device",
            Self::InvalidArgument => "invalid argument",
            Self::OutOfMemory => "out of memory",
            Self::Compile => "compile error",
            Self::KernelFault => "kernel fault",
            Self::Unsupported => "unsupported",
            Self::Driver => "driver error",
            Self::Io => "input or output error",
            Self::Timeout => "timeout",
        })
    }
}

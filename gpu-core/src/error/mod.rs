//! Errors that name the caller's line.

mod buffer;
mod during;
mod excerpt;
mod fault;
mod frames;
mod outer;

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

pub use buffer::BufferInfo;
pub(crate) use buffer::{BufferRecord, ItemType};
pub use during::During;
pub(crate) use excerpt::Excerpt;
pub(crate) use fault::{Extent, Verdict};
pub use fault::{Fault, Suspect};
use frames::Frames;
pub use outer::OuterCall;

use crate::ErrorKind;
use crate::backend::Status;

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The user's call: which function, and where.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub call: &'static str,
    pub location: &'static Location<'static>,
}

impl Site {
    #[inline]
    #[track_caller]
    pub fn caller(call: &'static str) -> Self {
        OuterCall::current().unwrap_or(Self { call, location: Location::caller() })
    }

    /// An error of this call that concerns no opened device.
    #[cold]
    pub fn error(self, status: Status) -> Error {
        Error(Box::new(ErrorParts {
            status,
            site: self,
            device: None,
            backend_call: None,
            fault: None,
            notes: Vec::new(),
            trail: Vec::new(),
            frames: Frames::capture(),
        }))
    }

    /// Bad input to this call.
    #[cold]
    pub fn invalid(self, message: String) -> Error {
        self.error(Status::new(ErrorKind::InvalidArgument, message))
    }
}

/// Why a call failed, with the file and line of your code that made the call.
///
/// Print it for people, and match on its [`kind`](Self::kind) in code. A kernel runs after its
/// launch has returned, so a fault in it comes from a later call, and [`fault`](Self::fault) then
/// has the details. [`is_fatal`](Self::is_fatal) says whether the device can still be used.
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let (mut short, long) = (stream.zeros::<f32>(2)?, stream.zeros::<f32>(3)?);
///
/// let error = stream.copy(&mut short, &long).unwrap_err();
/// println!("{error}");
/// assert_eq!(error.kind(), ErrorKind::InvalidArgument);
/// assert_eq!(error.call(), "copy");
/// assert_eq!(error.location().file(), file!());
/// assert!(!error.is_fatal());
/// # Ok::<(), anygpu::Error>(())
/// ```
///
/// `Debug` prints the same text as `Display`, so an error that `main` returns is easy to read. With
/// `RUST_BACKTRACE` set, it also prints your program's frames. Under a launcher such as `mpirun`,
/// the text starts with the process's [`Rank`](crate::Rank). An `Error` is one pointer wide.
pub struct Error(Box<ErrorParts>);

struct ErrorParts {
    status: Status,
    site: Site,
    device: Option<Arc<str>>,
    backend_call: Option<String>,
    fault: Option<Arc<Fault>>,
    notes: Vec<String>,
    trail: Vec<(String, &'static Location<'static>)>,
    frames: Option<Frames>,
}

impl Error {
    /// An error at the caller's line, for libraries built on anygpu. `call` names the library's
    /// function, which should be `#[track_caller]` so that the line is its user's.
    #[cold]
    #[track_caller]
    pub fn new(kind: ErrorKind, call: &'static str, message: impl Into<String>) -> Self {
        Self::from_status(Status::new(kind, message.into()), call)
    }

    /// A back end's status as an error of `call`, at the caller's line.
    #[cold]
    #[track_caller]
    pub fn from_status(status: Status, call: &'static str) -> Self {
        Site::caller(call).error(status)
    }

    /// The class of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.status.kind()
    }

    /// The cause alone, with no location, device or vendor code.
    pub fn message(&self) -> &str {
        self.0.status.message()
    }

    /// The user's call that returned this error.
    pub fn location(&self) -> &'static Location<'static> {
        self.0.site.location
    }

    /// The name of the function called there, such as `download`.
    pub fn call(&self) -> &'static str {
        self.0.site.call
    }

    /// The back-end call that failed, with its arguments.
    pub fn backend_call(&self) -> Option<&str> {
        self.0.backend_call.as_deref()
    }

    /// The vendor's name for the failure, such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub fn vendor_name(&self) -> Option<&str> {
        self.0.status.vendor_code().map(|(name, _)| name)
    }

    /// The vendor's number for the failure.
    pub fn vendor_code(&self) -> Option<i32> {
        self.0.status.vendor_code().map(|(_, code)| code)
    }

    /// The device, as `cuda:0 NVIDIA H100`.
    pub fn device(&self) -> Option<&str> {
        self.0.device.as_deref()
    }

    /// Whether the failure killed the device, so that every later call returns it too.
    pub fn is_fatal(&self) -> bool {
        self.0.status.is_fatal()
    }

    /// Which launch faulted, if the error is a fault on the device.
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault.as_deref()
    }

    /// The user's frames, innermost first, if `RUST_BACKTRACE` was set.
    pub fn backtrace(&self) -> Option<&str> {
        self.0.frames.as_ref().map(Frames::text)
    }

    /// The same error as one of `call`, for a function that is made of other calls.
    #[doc(hidden)]
    #[must_use]
    pub fn renamed(mut self, call: &'static str) -> Self {
        self.0.site.call = call;
        self
    }

    /// The same error again, with this thread's frames.
    pub(crate) fn duplicate(&self) -> Self {
        let ErrorParts { status, site, device, backend_call, fault, notes, .. } = &*self.0;
        let mut copy = site.error(status.clone());
        (copy.0.device, copy.0.backend_call) = (device.clone(), backend_call.clone());
        (copy.0.fault, copy.0.notes) = (fault.clone(), notes.clone());
        copy
    }

    pub(crate) fn on_device(mut self, device: &Arc<str>) -> Self {
        self.0.device = Some(Arc::clone(device));
        self
    }

    pub(crate) fn in_backend_call(mut self, call: String) -> Self {
        self.0.backend_call = Some(call);
        self
    }

    pub(crate) fn with_fault(mut self, fault: Arc<Fault>) -> Self {
        self.0.fault = Some(fault);
        self
    }

    pub(crate) fn moved_to(mut self, site: Site) -> Self {
        self.0.site = site;
        self
    }

    /// Adds a line under the location.
    pub(crate) fn note(mut self, note: String) -> Self {
        self.0.notes.push(note);
        self
    }

    /// Puts the cause in other words, and keeps its kind and vendor code.
    pub(crate) fn reworded(mut self, message: String) -> Self {
        self.0.status = self.0.status.reworded(message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ErrorParts { status, site, device, backend_call, fault, notes, trail, .. } = &*self.0;
        let on_device = device.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        if let Some(rank) = crate::Rank::current() {
            write!(f, "{rank}: ")?;
        }
        if let Some(fault) = fault {
            fault.write(f, &format_args!("{status}{on_device}"))?;
            if let Some(first) = fault.noticed {
                write!(f, "\n  noticed by {} at {}", first.call, first.location)?;
                if first.location != site.location {
                    write!(f, "\n  returned again by {} at {}", site.call, site.location)?;
                }
            }
            fault.write_excerpts(f)?;
        } else {
            write!(f, "{}", status.to_string().trim_end())?;
            write!(f, "\n  in {} at {}{on_device}", site.call, site.location)?;
            if let Some(call) = backend_call {
                write!(f, "\n  from the back end's {call}")?;
            }
        }
        for note in notes {
            write!(f, "\n  {note}")?;
        }
        for (message, location) in trail {
            write!(f, "\n  while {message} at {location}")?;
        }
        match self.backtrace() {
            Some(frames) => write!(f, "\n  backtrace:{frames}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

pub(crate) fn arguments_too_large(kernel: &str, asked: usize, limit: usize) -> String {
    format!(
        "the arguments of kernel `{kernel}` are too large: asked for {asked} bytes, and the limit is {limit}"
    )
}

/// Writes a line to stderr, past its lock and any test harness's capture.
pub(crate) fn last_words(text: &str) {
    let rank = crate::Rank::current().map(|rank| format!("{rank}: ")).unwrap_or_default();
    let line = format!("anygpu: {rank}{text}\n");
    // SAFETY: the pointer and the length are those of `line`.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

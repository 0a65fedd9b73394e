//! What a back end returns when a call fails: the cause, with no location.

use std::borrow::Cow;
use std::fmt;

use super::{DevicePtr, StreamHandle};
use crate::ErrorKind;

/// The result of a back-end call.
pub type Outcome<T> = Result<T, Status>;

/// A back end's account of a failure. The layer above adds the call, the device and the caller.
#[derive(Clone, Debug)]
pub struct Status(Box<StatusParts>);

#[derive(Clone, Debug)]
struct StatusParts {
    kind: ErrorKind,
    message: Cow<'static, str>,
    vendor: Option<(Cow<'static, str>, i32)>,
    fatal: bool,
    detail: Option<FaultDetail>,
    variable: Option<&'static str>,
}

impl Status {
    /// A failure that leaves the device usable. The message is a lower-case phrase that can stand
    /// alone, such as `illegal address`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        Self(Box::new(StatusParts {
            kind,
            message,
            vendor: None,
            fatal: false,
            detail: None,
            variable: None,
        }))
    }

    /// The answer of a back end that lacks `ability`.
    #[cold]
    pub fn unsupported(ability: &str) -> Self {
        Self::new(ErrorKind::Unsupported, format!("this device does not support {ability}"))
    }

    /// Adds the vendor's name and number for the failure.
    #[must_use]
    pub fn with_vendor_code(mut self, name: impl Into<Cow<'static, str>>, code: i32) -> Self {
        self.0.vendor = Some((name.into(), code));
        self
    }

    /// Adds what the back end knows of a fault.
    #[must_use]
    pub fn with_detail(mut self, detail: FaultDetail) -> Self {
        self.0.detail = Some(detail);
        self
    }

    /// Marks a failure that killed the device: no later call can succeed, and none of its work runs
    /// any more unless [`faults_are_global`](super::DeviceInfo::faults_are_global).
    #[must_use]
    pub fn fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }

    /// Notes that a library was looked for only where the environment's `variable` says.
    #[doc(hidden)]
    #[must_use]
    pub fn with_variable(mut self, variable: Option<&'static str>) -> Self {
        self.0.variable = variable;
        self
    }

    /// See [`with_variable`](Self::with_variable).
    #[doc(hidden)]
    pub fn variable(&self) -> Option<&'static str> {
        self.0.variable
    }

    pub(crate) fn reworded(mut self, message: String) -> Self {
        self.0.message = message.into();
        self
    }

    /// The class of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The vendor's name and number for the failure.
    pub fn vendor_code(&self) -> Option<(&str, i32)> {
        self.0.vendor.as_ref().map(|(name, code)| (&**name, *code))
    }

    /// What the back end knows of a fault.
    pub fn detail(&self) -> Option<&FaultDetail> {
        self.0.detail.as_ref()
    }

    /// Whether the failure killed the device.
    pub fn is_fatal(&self) -> bool {
        self.0.fatal
    }
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        Self::new(kind, kind.to_string())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        match self.vendor_code() {
            Some((name, code)) => write!(f, " ({name}, {code})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Status {}

/// What a back end that watches its own kernels can say about a fault.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FaultDetail {
    /// The stream and [`tag`](super::LaunchRequest::tag) of the launch that faulted.
    pub launch: Option<(StreamHandle, u64)>,
    /// The file and line in the kernel's source.
    pub source: Option<(String, u32)>,
    /// The block and the thread.
    pub thread: Option<([u32; 3], [u32; 3])>,
    /// The start of the allocation, live or freed, that the fault concerns. The layer above
    /// turns it into a label and an allocation site.
    pub allocation: Option<DevicePtr>,
    /// The byte that the fault concerns. The layer above turns it into a buffer and an item.
    pub address: Option<DevicePtr>,
    /// The file and line of the other access of a race.
    pub other_source: Option<(String, u32)>,
    /// Whether it came through `report_finding`. Its memory was alive then, even if dropped since.
    pub(crate) is_finding: bool,
}

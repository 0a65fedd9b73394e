//! Assertions about errors.

use std::panic::Location;

use gpu_core::{Error, ErrorKind, Result};

/// An error that named the right line.
pub struct Failure(pub Error);

/// Asserts that `result` is an error whose location is this call's own line.
#[track_caller]
pub fn error_of<T>(result: Result<T>) -> Failure {
    let Err(error) = result else { panic!("the call succeeded, and should have failed") };
    let place = |location: &'static Location<'static>| (location.file(), location.line());
    assert_eq!(place(error.location()), place(Location::caller()), "the wrong line in: {error}");
    Failure(error)
}

impl Failure {
    #[track_caller]
    pub fn is(self, kind: ErrorKind) -> Self {
        assert_eq!(self.0.kind(), kind, "the wrong kind of: {}", self.0);
        self
    }

    #[track_caller]
    pub fn says(self, words: impl AsRef<str>) -> Self {
        let (text, words) = (self.0.to_string(), words.as_ref());
        assert!(text.contains(words), "{words:?} is missing from: {text}");
        self
    }

    /// It refuses bad input with these words, and the device lives.
    #[track_caller]
    pub fn refuses(self, words: impl AsRef<str>) -> Self {
        assert!(!self.0.is_fatal(), "bad input killed the device: {}", self.0);
        self.is(ErrorKind::InvalidArgument).says(words)
    }
}

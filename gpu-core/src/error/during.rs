//! An error's trail through the libraries above it.

use std::fmt::Display;
use std::panic::Location;

use super::Result;

/// Adds what the program was doing to an error.
pub trait During: Sized + sealed::Sealed {
    /// On an error, adds `while <activity> at <this line>` to it. Its kind and location stay.
    ///
    /// `activity` is formatted only then, so `format_args!` costs nothing on success.
    #[track_caller]
    #[must_use]
    fn during(self, activity: impl Display) -> Self;
}

impl<T> During for Result<T> {
    #[inline]
    fn during(mut self, activity: impl Display) -> Self {
        if let Err(error) = &mut self {
            error.0.trail.push((activity.to_string(), Location::caller()));
        }
        self
    }
}

mod sealed {
    pub trait Sealed {}
    impl<T> Sealed for super::Result<T> {}
}

//! Errors.

mod kind;

pub use kind::ErrorKind;

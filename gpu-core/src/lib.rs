//! The back-end trait of anygpu, and all the policy written once above it.

pub mod backend;
mod error;

pub use backend::GpuBackend;
pub use error::ErrorKind;

//! Kernel source as data for anygpu: its language, signatures, includes and instrumentation.
//!
//! The macros use this crate at build time and `gpu-core` at run time. It is an internal part of
//! `anygpu`, with no stable API of its own.

mod conditions;
pub mod edit;
mod include;
pub mod language;
mod layout;
pub mod lex;
mod mismatch;
mod own_names;
mod prune;
pub mod ptx;
pub mod scan;
pub mod sort;
mod source;
pub mod unit;

pub use layout::{Field, Layout, Shape};
pub use mismatch::mismatch;
pub use prune::{Pruned, prune};
pub use scan::{Scan, scan};
pub use source::{Source, SourceError};

/// A hash of this crate's code and headers. It stands in a cache's key for all that the crate does
/// to a source, so that none of that work is needed to find an entry.
pub const DIGEST: &str = env!("GPU_SOURCE_DIGEST");

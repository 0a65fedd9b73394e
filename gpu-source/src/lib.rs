//! Kernel source as data for anygpu: signatures, includes, instrumentation and the prelude.
//!
//! The macros use this crate at build time and `gpu-core` at run time. It is an internal part of
//! `anygpu`, with no stable API of its own.

mod layout;
mod mismatch;

pub use layout::{Field, Layout, Shape};
pub use mismatch::mismatch;

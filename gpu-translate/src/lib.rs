//! Translates Rust to anygpu's kernel language. It serves anygpu's other crates, and may change.
//!
//! The macros turn a function's syntax into a [`tree`], and have rustc work out the facts that
//! syntax does not show: types, constants and callees. [`describe`] gathers those facts at run
//! time, and [`translate`] lowers the tree with them. `docs/internals/translator.md` explains the method.

#[cfg(feature = "lower")]
pub mod describe;
#[cfg(feature = "lower")]
mod lower;
mod stored;
pub mod tree;
#[cfg(feature = "lower")]
pub mod types;

#[cfg(feature = "lower")]
pub use lower::{Translation, translate};

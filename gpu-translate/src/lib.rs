//! Translates Rust to anygpu's kernel language. It serves anygpu's other crates, and may change.
//!
//! The macros turn a function's syntax into a [`tree`], and have rustc work out the facts that
//! syntax does not show: types, constants and callees. [`describe`] gathers those facts at run
//! time, and [`translate`] lowers the tree with them. `docs/internals/translator.md` explains the method.

pub mod describe;
mod lower;
mod stored;
pub mod tree;
pub mod types;

pub use lower::{Translation, translate};

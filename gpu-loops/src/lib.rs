//! Kernels in safe Rust.
//!
//! A loop zips *producers*, such as buffers, [grids](Grid) and [`indices`], and runs a closure from
//! [`kernel!`] at each of their points. The closure reads what it captures, and writes only what the
//! loop hands it, so it cannot race. [`Loops`] has the loops, and [`macro@device`] makes functions and
//! types usable in them. The manual's page `docs/rust-kernels.md` is the place to start.

// The macros name their support by this path, here as in users' crates.
extern crate self as anygpu;

#[doc(hidden)]
#[path = "support/mod.rs"]
pub mod __device;
mod atomic;
mod chain;
mod closure;
mod floats;
mod for_each;
mod grid;
mod launch;
mod macros;
mod memory;
mod pointer;
mod producer;
pub mod random;
mod reduce;
mod reducer;
mod scalar;
mod scan;
mod select;
mod stream;
mod target;
mod team;

/// What `gpu-algo` shares with this crate. It is not public API.
#[doc(hidden)]
pub mod __algo {
    pub use crate::chain::CHAIN_HEADERS;
    pub use crate::launch::kept::{Kept, Mailboxes, Posts};
}

pub use atomic::{Atomic, Atomics, atomic};
pub use closure::{Closure, ClosureCode};
pub use floats::Float;
pub use gpu_macros::device;
pub use gpu_translate::describe::{AtomicNumber, Number, Value};
pub use grid::{
    AsGrid, Chunks, Colour, Coloured, Field, Ghosts, Grid, GridView, GridViewMut, Rows, Run,
    RunMut, Runs, Side, Window, Windows, edge,
};
pub use launch::use_bundle;
pub use pointer::PtrAccess;
pub use producer::{Indices, Producer, indices};
pub use reducer::{All, Any, Combine, Max, Min, Product, Reducer, Sum, combine};
pub use scalar::Scalar;
pub use stream::Loops;
pub use target::{allow_races, on_cpu};
pub use team::{
    Brick, Line, Part, Points, Private, Scratch, Shape, Shared, SharedArray, Team, TeamAtomics,
    Tile, private, raw, shared, shared_array,
};

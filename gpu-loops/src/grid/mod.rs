//! Grids of one to four axes, and the producers that walk them.
//!
//! Grids are row-major, so the last axis is contiguous. Every view keeps that, and gives distinct
//! points distinct cells, which is what makes a loop over one free of races.
#![allow(clippy::needless_range_loop, reason = "a loop over the axes indexes several arrays")]

mod argument;
mod colour;
mod convert;
mod field;
mod ghosts;
mod owned;
mod parts;
mod run;
mod strided;
mod view;
mod window;

pub use colour::{Colour, Coloured};
pub use field::Field;
pub(crate) use field::Gridded;
pub use ghosts::Ghosts;
pub use owned::Grid;
pub use parts::{Chunks, Rows};
pub use run::{Run, RunMut, Runs};
pub use view::{AsGrid, GridView, GridViewMut, Side};
pub use window::{Window, Windows, edge};

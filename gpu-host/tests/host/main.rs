//! The CPU back end, through the back-end trait alone.

mod language;
mod memory;
mod modules;
mod rig;
mod streams;

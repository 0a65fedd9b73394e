//! The CPU back end, through the back-end trait alone.

mod language;
mod memory;
mod modules;
mod process;
mod rig;
mod streams;
mod strict;

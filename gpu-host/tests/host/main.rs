//! The CPU back end, through the back-end trait alone.

mod language;
mod memory;
mod modules;
mod process;
mod processors;
mod rig;
mod settings;
mod splitting;
mod streams;
mod strict;

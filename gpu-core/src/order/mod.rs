//! Ordering between streams.
//!
//! Each stream's `Queue` numbers its operations. Each allocation's `History` remembers which
//! positions touched which bytes. An operation that conflicts with another queue's waits for a
//! *mark*, an event recorded at or after that position. On one stream none of this calls the driver.

mod access;
mod argument;
mod batch;
mod checks;
mod command;
mod detour;
mod handle;
mod kept;
mod nodes;
mod progress;
mod signature;
mod submit;

pub use access::{Access, Region};
pub(crate) use argument::{ArgKind, RawArg};
pub(crate) use command::{Action, Command, EntryPoint, KernelLaunch, MOST_ARGUMENTS};
pub(crate) use detour::LoopRecording;
pub(crate) use nodes::Tags;
pub(crate) use signature::Signature;
pub(crate) use submit::{Operation, Ticket};

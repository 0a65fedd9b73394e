//! Exchange of buffers between MPI ranks. Programs reach this crate as `anygpu::mpi`.
//!
//! Every call is in stream order: it sends what the work queued before it leaves, and the work
//! queued after it sees what arrived. MPI is finished with the memory when the call returns.
#![cfg(feature = "mpi")]

mod collective;
mod decomposition;
mod halo;
mod job;
mod messages;
mod ranks;
mod route;
mod wire;

pub use collective::{Reducible, Reduction};
pub use decomposition::Decomposition;
pub use halo::{Halo, Neighbours};
pub use job::run;
/// The `mpi` crate, for all that needs no device.
pub use mpi as rsmpi;
pub use ranks::Ranks;

//! Exchange of buffers between MPI ranks. Programs reach this crate as `anygpu::mpi`.
//!
//! Every call is in stream order: it sends what the work queued before it leaves, and the work
//! queued after it sees what arrived. MPI is finished with the memory when the call returns.
//!
//! ```no_run
//! # use gpu_core::{GpuBackend, Result};
//! # use gpu_mpi::{Ranks, Reduction};
//! fn count<B: GpuBackend>(ranks: &Ranks) -> Result<()> {
//!     let device = ranks.open::<B>()?;
//!     let mut ones = device.stream().upload(&[1u64])?;
//!     ranks.all_reduce(device.stream(), &mut ones, Reduction::Sum)?;
//!     assert_eq!(device.stream().download(&ones)?, [ranks.size() as u64]);
//!     Ok(())
//! }
//! ```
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

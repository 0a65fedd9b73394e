//! The processes that share the mesh: just this one, or with the feature `mpi` any number.

#[cfg_attr(feature = "mpi", path = "ranks.rs")]
#[cfg_attr(not(feature = "mpi"), path = "alone.rs")]
mod chosen;

pub use chosen::{Job, Team};

//! `anygpu::mpi` under a real `mpirun`, on the default device. Each test starts a job of itself.

// As a required feature, this would make Cargo refuse `--test '*'`.
#![cfg(feature = "mpi")]

#[path = "../suite/address_space.rs"]
mod address_space;
mod failures;
mod halos;
mod job;
mod messages;

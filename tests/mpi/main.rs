//! `anygpu::mpi` under a real `mpirun`, on the default device. Each test starts a job of itself.

mod failures;
mod halos;
mod job;
mod messages;

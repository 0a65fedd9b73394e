//! The start and the end of a job. One rank's failure ends them all.

use std::fmt::Display;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};

use gpu_core::{Error, ErrorKind};
use mpi::Threading;
use mpi::topology::{Communicator, SimpleCommunicator};

use crate::Ranks;
use crate::ranks::may_call_mpi;

/// The exit status of a job that failed.
const FAILURE: i32 = 1;

/// Starts MPI, runs `program` on this rank, and shuts MPI down. Call it once, from `main`.
///
/// If `program` returns an error or panics, this prints the error with its rank and ends the whole
/// job with status 1, so no other rank is left waiting. So does a second call, as MPI starts only
/// once in a process.
#[track_caller]
pub fn run<T, E: Display>(program: impl FnOnce(&Ranks) -> Result<T, E>) -> T {
    // Back ends and large copies have threads of their own, which never call MPI.
    let Some((universe, _)) = mpi::initialize_with_threading(Threading::Funneled) else {
        let message = "MPI was started before; hand its communicator to `Ranks::new`";
        end_job(&Error::new(ErrorKind::InvalidArgument, "mpi::run", message));
    };
    let ranks = Ranks::new(&universe.world()).unwrap_or_else(|error| end_job(&error));
    // Nothing is used after a panic. Unwinding further would wait for all ranks, in `MPI_Finalize`.
    match panic::catch_unwind(AssertUnwindSafe(|| program(&ranks))) {
        Ok(Ok(value)) => value,
        Ok(Err(error)) => end_job(&error),
        Err(_) => end_job(&"ending the job after the panic above"),
    }
}

/// Prints `reason`, and ends every rank's process. Where MPI may not be called, it ends this one and
/// leaves the others to the launcher.
pub(crate) fn end_job(reason: &dyn Display) -> ! {
    let world = may_call_mpi().is_ok().then(SimpleCommunicator::world);
    let rank = world.as_ref().map(|world| format!("rank {}: ", world.rank())).unwrap_or_default();
    // A `Display` that panics must not stop the job from ending.
    let text = panic::catch_unwind(AssertUnwindSafe(|| reason.to_string())).unwrap_or_default();
    // anygpu's own errors name their rank already.
    let line = format!("{rank}{}\n", text.strip_prefix(&rank).unwrap_or(&text));
    let _ = std::io::stdout().flush();
    let _ = std::io::stderr().write_all(line.as_bytes());
    match world {
        Some(world) => world.abort(FAILURE),
        None => std::process::exit(FAILURE),
    }
}

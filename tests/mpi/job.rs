//! Runs the current test again under Open MPI's `mpirun`, on this machine alone.

use std::ffi::c_int;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anygpu::mpi::rsmpi::ffi;
use anygpu::mpi::{self, Ranks};
use anygpu::prelude::*;

const IS_RANK: &str = "ANYGPU_TEST_RANK";
const PASSED: &str = "this rank has passed";
const SECONDS: &str = "60";

/// The status of a job that was aborted from a thread which may not call MPI.
const WRONG_THREAD: c_int = 99;

unsafe extern "C" {
    fn PMPI_Abort(communicator: ffi::MPI_Comm, status: c_int) -> c_int;
}

/// Takes the place of the library's own, as MPI's profiling interface allows.
///
/// # Safety
/// MPI is running, and the communicator is live.
#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Abort(communicator: ffi::MPI_Comm, status: c_int) -> c_int {
    let mut is_main = 0;
    // SAFETY: passed on to the caller.
    unsafe {
        ffi::MPI_Is_thread_main(&mut is_main);
        PMPI_Abort(communicator, if is_main == 0 { WRONG_THREAD } else { status })
    }
}

/// How messages travel.
#[derive(Clone, Copy)]
pub enum Route {
    Best,
    Staged,
}

/// The exit status of a job of `ranks` that runs `body`, and all that it printed. In a rank, this
/// runs `body` and does not return.
pub fn run(
    ranks: usize,
    route: Route,
    body: impl Fn(&Ranks, &Device<Auto>) -> anygpu::Result<()>,
) -> (Option<i32>, String) {
    static TURN: Mutex<()> = Mutex::new(());
    if std::env::var_os(IS_RANK).is_some() {
        mpi::run(|ranks| body(ranks, &ranks.open()?));
        println!("{PASSED}");
        std::process::exit(0);
    }
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut command = Command::new("timeout");
    command.args([
        SECONDS,
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
    ]);
    command.args(["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-n", &ranks.to_string()]);
    command.arg(std::env::current_exe().unwrap());
    command.args([&test, "--exact", "--include-ignored", "--nocapture", "--quiet"]);
    command.env(IS_RANK, "1").env("ANYGPU_HOST_DEVICES", "2").env("RUST_BACKTRACE", "0");
    command.env("ANYGPU_MPI_STAGE", if matches!(route, Route::Staged) { "on" } else { "0" });

    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.code(), text)
}

/// Asserts that `body` passes on every rank, by each route.
pub fn passes(ranks: usize, body: impl Fn(&Ranks, &Device<Auto>) -> anygpu::Result<()>) {
    for route in [Route::Best, Route::Staged] {
        let (status, text) = run(ranks, route, &body);
        assert_eq!((status, text.matches(PASSED).count()), (Some(0), ranks), "{text}");
    }
}

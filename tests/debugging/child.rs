//! Runs a test's body in a process of its own, since a fault kills the device for good and
//! variables are read once.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, PoisonError};

pub const IS_CHILD: &str = "ANYGPU_TEST_CHILD";
/// The variables that a child gets only if its test sets them.
const INHERITED: &str =
    "STRICT SYNC CHECK BLAME BLAME_BINARIES TRACE PROFILE TIMEOUT SIGNAL DEBUG NAN GUARD GDB";
const FINISHED: &str = "the child's test is finished";

/// How a child ended.
pub struct Ending {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Ending {
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.status.success() && self.stdout.contains(FINISHED), "{}", self.status);
    }

    pub fn died_of(&self, signal: i32) -> bool {
        self.status.signal() == Some(signal)
    }
}

pub fn is_child() -> bool {
    std::env::var_os(IS_CHILD).is_some()
}

/// Runs the current test again in a child with these variables. There it calls `body` and gives
/// `None`. Children run one at a time.
pub fn run(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Ending> {
    static TURN: Mutex<()> = Mutex::new(());
    if is_child() {
        forbid_core_dumps();
        body();
        println!("{FINISHED}");
        return None;
    }
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([&test, "--exact", "--include-ignored", "--nocapture", "--quiet"]);
    for inherited in INHERITED.split(' ') {
        command.env_remove(format!("ANYGPU_{inherited}"));
    }
    command.env(IS_CHILD, "1").env("RUST_BACKTRACE", "0").envs(variables.iter().copied());

    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    println!("\n--- {test}\n{stderr}");
    Some(Ending { status: output.status, stdout, stderr })
}

fn forbid_core_dumps() {
    let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the limit is a valid value.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &none) };
}

//! What shows only from outside the process: a kernel's output, and its crash.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use crate::rig::{line, runtime};

const KERNEL: &str = "GPU_HOST_TEST_KERNEL";

/// Runs `kernel` in a copy of this process, which is running the test `name`.
fn in_a_child(name: &str, kernel: &str) -> Output {
    if let Ok(kernel) = std::env::var(KERNEL) {
        let no_core_file = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the limit is valid.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &no_core_file) };
        runtime().run(&kernel, line(2, 2), &[0]).unwrap();
        // SAFETY: it ends the process, and flushes nothing.
        unsafe { libc::_exit(0) };
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([name, "--nocapture"]).env(KERNEL, kernel).output().unwrap()
}

#[test]
fn printf_is_flushed_when_its_launch_ends() {
    let output = in_a_child("printf_is_flushed", "greet");
    assert!(String::from_utf8_lossy(&output.stdout).contains("hello from 1.1\n"));
}

#[test]
fn a_crash_is_reported_before_the_signal_ends_the_process() {
    for (kernel, cause) in [("increment", "illegal address"), ("recurse", "stack overflow")] {
        let output = in_a_child("a_crash_is_reported", kernel);
        let report = String::from_utf8_lossy(&output.stderr);
        assert_eq!(report.matches(cause).count(), 1, "{report}");
        assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
    }
}

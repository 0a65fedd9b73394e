//! What shows only from outside the process: a kernel's output, its crash, and its cores.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use gpu_core::GpuBackend;

use crate::rig::{Rig, compile, line, plain, runtime};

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

#[test]
fn ranks_on_one_machine_keep_to_their_own_cores() {
    if std::env::var_os(KERNEL).is_some() {
        let source = "extern \"C\" int sched_getaffinity(int, size_t, void*);
            __global__ void cores(size_t* sets) { sched_getaffinity(0, 128, sets + 16 * blockIdx.x); }";
        let rig = Rig::new(&plain(), &compile(&plain(), source, &["cores"], &[]).unwrap());
        let sets = rig.upload(&[[0u64; 16]; 64]);
        rig.run("cores", line(64, 1), &[sets.address()]).unwrap();
        let sets = rig.download::<[u64; 16]>(sets, 64);
        let is_used = |core: &usize| sets.iter().any(|set| set[core / 64] >> (core % 64) & 1 == 1);
        (0..1024).filter(is_used).for_each(|core| println!("\ncore {core}"));
        return println!("threads {}", rig.host.info().unwrap().multiprocessors);
    }
    let [first, second] = ["0", "1"].map(|rank| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["ranks_on_one_machine", "--nocapture"]).env(KERNEL, "cores");
        let output = child.envs([("LOCAL_RANK", rank), ("LOCAL_WORLD_SIZE", "2")]).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    });
    let values = |text: &str, key| -> Vec<usize> {
        text.lines().filter_map(|line| line.strip_prefix(key)?.parse().ok()).collect()
    };
    let usable = std::thread::available_parallelism().unwrap().get();
    // SAFETY: the call only reads a setting.
    let is_unbound = usable as i64 == unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
    let threads = values(&first, "threads ")[0] + values(&second, "threads ")[0];
    assert!(threads >= 2 && !values(&first, "core ").is_empty(), "{first}");
    if is_unbound && usable > 1 {
        assert_eq!(threads, usable);
        assert!(values(&first, "core ").iter().all(|it| !values(&second, "core ").contains(it)));
    }
}

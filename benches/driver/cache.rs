//! Loading a module in a new process, with the kernel cache warm and with it empty.

use std::process::Command;
use std::time::Instant;

use anygpu::prelude::*;

use crate::support::{Result, interleave, row};
use crate::{Bench, kernels};

const CHILD: &str = "--time-one-load";

/// In the child, prints the seconds of one load and whether it loaded the compiler.
pub fn run_as_child() -> Result<bool> {
    if !std::env::args().any(|argument| argument == CHILD) {
        return Ok(false);
    }
    let device = device_bind::<Cuda>(0)?;
    let start = Instant::now();
    kernels::load(&device)?.saxpy_kernel()?;
    let seconds = start.elapsed().as_secs_f64();
    println!("{seconds} {}", std::fs::read_to_string("/proc/self/maps")?.contains("libnvrtc"));
    Ok(true)
}

pub fn run(_: &Bench) -> Result {
    let load = |cache: &tempfile::TempDir| -> Result<(f64, bool)> {
        let child = Command::new(std::env::current_exe()?)
            .arg(CHILD)
            .env("ANYGPU_CACHE_DIR", cache.path().join("cache"))
            .output()?;
        let output = String::from_utf8(child.stdout)?;
        let (seconds, compiler) =
            output.trim().split_once(' ').ok_or_else(|| String::from_utf8_lossy(&child.stderr))?;
        Ok((seconds.parse()?, compiler.parse()?))
    };
    let warm = tempfile::tempdir()?;
    load(&warm)?;
    let [cached, cold] = interleave(
        3,
        [
            &mut || match load(&warm)? {
                (seconds, false) => Ok(seconds),
                (_, true) => Err("a cached module loaded the compiler".into()),
            },
            &mut || Ok(load(&tempfile::tempdir()?)?.0),
        ],
    )?;
    row("Loading a cached module in a new process", cached, "compiling it", cold);
    Ok(())
}

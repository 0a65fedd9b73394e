//! What tests and debuggers get: a private device, and kernels that gdb can step through.

use std::process::Command;

use anygpu::prelude::*;
use anygpu::{Result, test_device};

use crate::child;

anygpu::kernels!(mod stepped, file = "tests/debugging/gdb.cu");

#[test]
fn a_test_device_keeps_its_fault_to_itself() -> Result<()> {
    let (careless, careful) = (test_device()?, test_device()?);
    let run = |device: &Device<Auto>, items: &[f32]| {
        let mut x = device.stream().upload(items)?;
        // SAFETY: the device stops a thread that is past the end.
        unsafe { stepped::load(device)?.mirror(device.stream(), Launch::new(1, 4), &mut x)? };
        device.stream().download(&x)
    };
    assert!(careless.info().is_strict && careless.info().is_debug);
    assert_eq!(run(&careless, &[1.0; 3]).unwrap_err().kind(), ErrorKind::KernelFault);
    assert_eq!(run(&careful, &[1.0, 2.0, 3.0, 4.0])?, [40.0, 30.0, 20.0, 10.0]);
    Ok(())
}

/// Where a GPU is the process's choice, the two devices have one type and different drivers.
#[cfg(feature = "cuda")]
mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn a_test_device_shares_no_handle_with_a_gpu() -> Result<()> {
        let (gpu, cpu) = (anygpu::open()?, test_device()?);
        let refusal = gpu.stream().wait(&cpu.stream().record()?).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidArgument);
        assert!(!gpu.can_access_peer(&cpu)?);
        let (there, mut here) = (gpu.stream().upload(&[1, 2])?, cpu.stream().zeros::<i32>(2)?);
        cpu.stream().copy_from_peer(&mut here, gpu.stream(), &there)?;
        assert_eq!(cpu.stream().download(&here)?, [1, 2]);
        Ok(())
    }
}

#[device]
fn halve(whole: f32) -> f32 {
    let half = whole / 2.0;
    half + 1.0 // in a Rust function
}

fn run_both_kernels() -> Result<()> {
    let device = Device::<Host>::open(0)?;
    let (stream, factor) = (device.stream(), 3.0f32);
    let mut x = stream.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    // SAFETY: the kernel touches four items.
    unsafe { stepped::load(&device)?.mirror(stream, Launch::new(1, 4), &mut x)? };
    stream.for_each(
        &mut x,
        kernel!(|x| {
            let scaled = *x * factor;
            *x = halve(scaled); // in a Rust kernel
        }),
    )?;
    assert_eq!(stream.download(&x)?, [61.0, 46.0, 31.0, 16.0]);
    Ok(())
}

/// `file:line` of the line that ends with this comment.
fn place_of(comment: &str) -> String {
    let files = [("gdb.cu", include_str!("gdb.cu")), ("tools.rs", include_str!("tools.rs"))];
    let find = |(file, text): (&str, &str)| {
        let index = text.lines().position(|line| line.ends_with(&format!("// {comment}")))?;
        Some(format!("{file}:{}", index + 1))
    };
    files.into_iter().find_map(find).unwrap()
}

fn step_through(strict: &str) {
    if child::is_child() {
        return run_both_kernels().unwrap();
    }
    let commands = [
        "set breakpoint pending on".to_owned(),
        "set language c++".to_owned(),
        format!("tbreak {} if threadIdx.x == 1", place_of("after a barrier")),
        "run".to_owned(),
        "info locals".to_owned(),
        format!("tbreak {}", place_of("in a function")),
        "continue".to_owned(),
        "backtrace 2".to_owned(),
        "info locals".to_owned(),
        format!("tbreak {} -force-condition if v3_scaled == 90", place_of("in a Rust kernel")),
        "continue".to_owned(),
        "info locals".to_owned(),
        format!("tbreak {} -force-condition if blockDim.x", place_of("in a Rust function")),
        "continue".to_owned(),
        "backtrace 2".to_owned(),
        "info locals".to_owned(),
        "continue".to_owned(),
    ];
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off"]);
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
    gdb.arg("--args").arg(std::env::current_exe().unwrap());
    gdb.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored"]);
    gdb.envs([(child::IS_CHILD, "1"), ("ANYGPU_GDB", "1"), ("ANYGPU_STRICT", strict)]);
    let output = gdb.output().expect("gdb is installed");
    let session = String::from_utf8_lossy(&output.stdout);
    println!("{session}{}", String::from_utf8_lossy(&output.stderr));
    for shown in [
        "x[own] = weigh(opposite, 10);",
        "own = 1\n",
        "opposite = 3\n",
        "weigh (value=3, weight=10)",
        "weighted = 30\n",
        "*x = halve(scaled);",
        "scaled = 90\n",
        "half = 45\n",
        "exited normally",
    ] {
        assert!(session.contains(shown), "gdb did not show `{shown}`");
    }
}

#[test]
#[ignore = "needs gdb"]
fn gdb_stops_on_the_users_lines_and_shows_their_locals() {
    step_through("0");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_works_in_strict_mode_too() {
    step_through("1");
}

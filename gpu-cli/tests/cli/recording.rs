//! Rust kernels: recorded by a program, checked and bundled by `anygpu check`, and then deployed.

use std::path::{self, Path};
use std::process::Command;
use std::{env, fs, thread};

use anygpu::__device::{Tuning, tune};
use anygpu::Result;
use anygpu::loops::{Line, Max, PtrAccess, Sum, atomic, on_cpu, private, raw, use_bundle};
use anygpu::prelude::*;

use crate::{Run, Sandbox};

const STEPS: &str = "ANYGPU_TEST_STEPS";
const NO_COMPILER: (&str, &str) = ("CXX", "/no/such/compiler");

/// The user's program, which does the steps that its parent names.
fn program(steps: &str) -> Result<()> {
    let device = Device::<Host>::open(0)?;
    let mut len = 10;
    for step in steps.split(' ') {
        match step {
            "large" => len = 100_000,
            "lanes" => {
                let usual = Tuning::of(device.info());
                assert!(tune(&device, Tuning { is_serial: false, filling_threads: 256, ..usual }));
            }
            // SAFETY: the parent had the bundle made from this program's kernels.
            "embed" => unsafe { use_bundle(&fs::read("kernels.bundle").unwrap())? },
            "f32" => double(device.stream(), len, 3.0f32)?,
            "f64" => double(device.stream(), len, 3.0f64)?,
            "all" => use_every_header(device.stream())?,
            other => panic!("there is no step `{other}`"),
        }
    }
    Ok(())
}

fn double<T: Real + anygpu::loops::Number>(
    stream: &Stream<Host>,
    len: usize,
    value: T,
) -> Result<()> {
    let mut values = stream.upload(&vec![value; len])?;
    stream.for_each(&mut values, kernel!(|item| *item = value + value))?;
    assert_eq!(stream.download(&values)?, vec![value + value; len]);
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
enum Wall {
    Open,
    Held(f64),
}

fn use_every_header(stream: &Stream<Host>) -> Result<()> {
    let (now, mut next) = (stream.upload(&[1.5f64; 64])?, stream.zeros::<f64>(64)?);
    let (mut counts, mut sums) = (stream.zeros::<u32>(4)?, stream.zeros::<f32>(2)?);
    stream.for_each(
        (next.grid_mut([8, 8])?.interior(1), now.grid([8, 8])?.windows::<1>()),
        kernel!(|(next, u)| *next = u[[-1, 0]].mul_add(0.5, u[[0, 1]].sqrt().exp())),
    )?;
    stream.for_each(
        (0..64, atomic(&mut counts), atomic(&mut sums)),
        kernel!(|(index, counts, sums)| {
            counts.add(index % 4, (index as u32).rotate_left(3).count_ones());
            sums.add(0, (index as f32).powi(2));
            sums.max(1, (index as f32).sin());
        }),
    )?;
    let (total, _) = stream.reduce(
        (0..64, &next),
        (Sum, Max),
        kernel!(|(index, value)| {
            let earlier: f64 = now[..index].iter().rev().step_by(2).map(|item| item * 2.0).sum();
            let wall = if index == 0 { Wall::Open } else { Wall::Held(earlier) };
            let Wall::Held(held) = wall else { return (0, value) };
            if held < 0.0 {
                anygpu::kernel_println!("{index}: {held:.2}");
            }
            ([held, 1.0].map(|item| item as i64)[index % 2], now.get(index).unwrap().min(value))
        }),
    )?;
    assert!(total > 0);
    stream.for_each(&mut counts, kernel!(|count| *count = on_cpu() as u32))?;
    stream.inclusive_scan(&mut next, &now, Sum, kernel!(|item| item))?;
    stream.select(&mut counts, 0..4, kernel!(|index| (index > 1).then_some(index as u32)))?;
    let random = anygpu::random::Philox::new(1);
    random.fill_normal(stream, &mut sums, 0, 0.0, 1.0)?;
    stream.for_each(
        (0..64, &mut next),
        kernel!(|(index, item)| {
            let [uniform, _] = random.uniforms::<f64, 2>(random.integer(index, 0..9));
            *item = uniform + random.normal::<f64>(random.bits(index) as usize);
        }),
    )?;
    let first = next.ptr();
    // SAFETY: each point has an item of its own.
    stream.for_each(0..64, kernel!(|index| unsafe { first.add(index).write(0.0) }))?;
    stream.for_each_team(
        Line::<64>,
        &mut next,
        private(1.0f64),
        kernel!(|(team, next, ones)| {
            let lanes = team.scan(ones, Sum);
            team.each((next.own(), ones.own()), |_, (next, rank)| {
                // SAFETY: the one tile is full, so every lane of its whole warps is here.
                *next = lanes + unsafe { raw::shuffle(*rank, 0) };
            });
        }),
    )?;
    Ok(())
}

/// In the child that `Sandbox::program` starts, this runs the program and exits.
fn start() -> Sandbox {
    if let Ok(steps) = env::var(STEPS) {
        let result = program(&steps).inspect_err(|error| eprintln!("{:?}: {error}", error.kind()));
        std::process::exit(result.is_err().into());
    }
    Sandbox::new()
}

impl Sandbox {
    /// The current test again, as the user's program.
    fn program(&self, steps: &str, variables: &[(&str, &str)]) -> Command {
        // `current_exe` would be the loader through which ROCm 7's tests run.
        let mut command = Command::new(path::absolute(env::args_os().next().unwrap()).unwrap());
        let test = thread::current().name().unwrap().to_owned();
        command.args([&test, "--exact", "--include-ignored", "--nocapture"]).env(STEPS, steps);
        for inherited in ["ANYGPU_RECORD", "ANYGPU_BUNDLE", "ANYGPU_STRICT"] {
            command.env_remove(inherited);
        }
        command.env("ANYGPU_CACHE_DIR", self.path("cache")).envs(variables.iter().copied());
        command.current_dir(self.path(""));
        command
    }

    fn run_program(&self, steps: &str, variables: &[(&str, &str)]) -> Run {
        Run::of(&mut self.program(steps, variables))
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort_unstable();
        names
    }
}

#[test]
fn processes_record_each_instance_and_variant_at_once() {
    let sandbox = start();
    let mut command = sandbox.program("f32 f64", &[("ANYGPU_RECORD", "a b/kernels")]);
    command.stdout(std::process::Stdio::null());
    for mut child in [(); 3].map(|()| command.spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    sandbox.run("cache").exits(0).says("double_line_").says("2 entries");
    let names = sandbox.names_in("a b/kernels");
    let count = |ending| names.iter().filter(|name| name.ends_with(ending)).count();
    // On a GPU, a short loop has one item for each thread and a long one has several.
    assert_eq!((count(".cpu.cu"), count(".gpu.cu"), names.len()), (2, 4, 6), "{names:?}");
    for name in names {
        assert!(name.starts_with("double_line_"), "{name}");
        let text = fs::read_to_string(sandbox.path("a b/kernels").join(name)).unwrap();
        assert!(text.contains(file!()) && text.contains("\"gpu-loops/src/for_each.rs\""));
        assert!(!text.lines().any(|line| line.starts_with("#line") && line.contains("\"/")));
    }
}

#[test]
fn a_recorded_program_runs_with_no_compiler() {
    let sandbox = start();
    sandbox.run_program("f32", &[("ANYGPU_RECORD", "kernels")]).exits(0);
    let run = sandbox.run("check kernels --target host --emit kernels.bundle").exits(0);
    assert_eq!((run.stderr.as_str(), run.stdout.matches(".cu ").count()), ("", 1), "{run:?}");

    let deployed = [NO_COMPILER, ("ANYGPU_BUNDLE", "kernels.bundle")];
    sandbox.run_program("f32", &[NO_COMPILER]).exits(1);
    sandbox.run_program("large f32", &deployed).exits(0);
    sandbox.run_program("embed large f32", &[NO_COMPILER]).exits(0);
    let missing = sandbox.run_program("f64", &deployed).exits(1);
    missing.says("lacks the Rust kernel `double_line_").says(NO_COMPILER.1).says(file!());

    // What the bundle lacks is compiled where that is possible, and the check finds it anywhere.
    let verify = |targets: &str| {
        let arguments = format!("check kernels --target {targets} --verify kernels.bundle");
        Run::of(sandbox.command(&arguments).envs([NO_COMPILER]))
    };
    verify("host").exits(0).says("serves 1 of 1 targets");
    verify("host,sm_90").exits(1).says("sm_90: kernels.bundle lacks double_line_");
    sandbox.run_program("f64", &[deployed[1], ("ANYGPU_RECORD", "kernels")]).exits(0);
    let stale = verify("host").exits(1);
    assert_eq!(stale.stderr.matches("lacks").count(), 1, "{stale:?}");
}

#[test]
fn a_short_run_records_what_a_gpu_chooses_for_a_long_one() {
    let sandbox = start();
    sandbox.run_program("f32", &[("ANYGPU_RECORD", "kernels")]).exits(0);
    fs::create_dir(sandbox.path("lanes")).unwrap();
    for name in sandbox.names_in("kernels").iter().filter(|name| name.ends_with(".gpu.cu")) {
        // As an editor on Windows might save it.
        let text = fs::read_to_string(sandbox.path("kernels").join(name)).unwrap();
        let path = sandbox.path("lanes").join(name.replace(".gpu.", ".cpu."));
        fs::write(path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    }
    let report =
        sandbox.run("check lanes --target host --emit lanes.bundle --json").exits(0).json();
    let kernels = report["targets"][0]["kernels"].as_array().unwrap();
    let files: Vec<_> = kernels.iter().map(|kernel| kernel["file"].as_str().unwrap()).collect();
    assert_eq!(files, sandbox.names_in("lanes"));
    let deployed = [NO_COMPILER, ("ANYGPU_BUNDLE", "lanes.bundle")];
    sandbox.run_program("lanes f32 large f32", &deployed).exits(0);
    sandbox.run_program("f32", &deployed).exits(1).says("lacks the Rust kernel");
    sandbox.run("check lanes --target sm_90").exits(1).says("no kernel for sm_90");
}

#[test]
fn bad_folders_and_bundles_are_clear_errors() {
    let sandbox = start();
    let failure = |steps, variable| sandbox.run_program(steps, &[variable]).exits(1).says(file!());
    failure("f32", ("ANYGPU_RECORD", "kernels.cu/folder"))
        .says("Io: ")
        .says("in kernels.cu/folder (ANYGPU_RECORD)");
    failure("f32", ("ANYGPU_BUNDLE", "absent")).says("absent (ANYGPU_BUNDLE) cannot be read");
    failure("f32", ("ANYGPU_BUNDLE", "kernels.cu")).says("is some other kind of file");
    fs::write(sandbox.path("kernels.bundle"), "ANYGPU-B").unwrap();
    failure("embed", NO_COMPILER).says("the bundle is damaged");

    fs::create_dir(sandbox.path("kernels")).unwrap();
    let check = |more: &str| sandbox.run(&format!("check kernels --target host {more}"));
    check("").exits(1).says("holds no kernels");
    check("--fast-math").exits(1).says("Rust kernels have options of their own");
    check("--verify kernels.bundle --emit other").exits(2);
    let older = "// A Rust kernel from anygpu 0.0.1, whose text has the hash 0.\n";
    fs::write(sandbox.path("kernels/old.1x1.cpu.cu"), older).unwrap();
    check("").exits(1).says("old.1x1.cpu.cu is not a Rust kernel that anygpu");
}

#[test]
#[ignore = "needs NVRTC"]
fn recorded_kernels_compile_with_nvrtc() {
    compiles_cleanly("sm_80,sm_90", None);
}

#[test]
#[ignore = "needs NVRTC 12 in ANYGPU_TEST_NVRTC_12"]
fn recorded_kernels_compile_with_nvrtc_12() {
    compiles_cleanly("sm_75,sm_90", Some(env::var("ANYGPU_TEST_NVRTC_12").unwrap().as_ref()));
}

#[test]
#[ignore = "needs hipRTC"]
fn recorded_kernels_compile_with_hiprtc() {
    let chosen = env::var("ANYGPU_TEST_HIP_TARGETS");
    compiles_cleanly(chosen.as_deref().unwrap_or("gfx942,gfx1100"), None);
}

fn compiles_cleanly(targets: &str, nvrtc: Option<&Path>) {
    let sandbox = start();
    sandbox.run_program("f32 all", &[("ANYGPU_RECORD", "kernels")]).exits(0);
    let read = |name: &String| fs::read_to_string(sandbox.path("kernels").join(name)).unwrap();
    let texts: String = sandbox.names_in("kernels").iter().map(read).collect();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    for folder in ["gpu-translate/include", "gpu-loops/src/kernels", "gpu-loops/src/kernels/chain"]
    {
        let paths = fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path());
        for header in paths.filter(|path| path.is_file()) {
            let is_used = texts.contains(&fs::read_to_string(&header).unwrap());
            assert!(is_used, "add a loop that needs {} to `use_every_header`", header.display());
        }
    }
    let check = |more: &str| sandbox.command(&format!("check kernels --target {targets} {more}"));
    let nvrtc = nvrtc.map(|folder| ("ANYGPU_NVRTC", folder));
    let run = Run::of(check("--emit kernels.bundle").envs(nvrtc)).exits(0);
    assert!(run.stderr.is_empty() && !run.stdout.contains(".cpu.cu"), "{}", run.stderr);
    let absent = [("ANYGPU_NVRTC", "/absent"), ("ANYGPU_HIPRTC", "/absent")];
    Run::of(check("--verify kernels.bundle").envs(absent)).exits(0);
}

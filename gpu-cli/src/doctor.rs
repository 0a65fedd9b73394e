//! `anygpu doctor`: what each back end finds on this machine, and the fix for each problem.

use std::io;
use std::path::Path;

use anygpu::{
    Auto, Cuda, Device, DeviceInfo, ErrorKind, GpuBackend, Hip, Host, Launch, Module, Placement,
    Rank,
};
use gpu_core::backend::{Compiler, Outcome};
use gpu_core::units::Bytes;
use gpu_cuda::LibraryReport;
use serde_json::{Value, json};

use crate::{Verdict, cache, output};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// What to do about each of a back end's problems.
struct Advice {
    backend: &'static str,
    no_driver: &'static str,
    no_device: &'static str,
    broken: &'static str,
    no_compiler: &'static str,
}

const CUDA: Advice = Advice {
    backend: "cuda",
    no_driver: "for an NVIDIA GPU, install a driver for CUDA 12 or later; in a container, pass the \
                GPU in",
    no_device: "check CUDA_VISIBLE_DEVICES, that `nvidia-smi` lists a GPU, and that the job asked \
                for one",
    broken: "run `nvidia-smi`; after a driver update, reboot",
    no_compiler: "install NVRTC (`pip install nvidia-cuda-nvrtc`, or a CUDA toolkit), or set \
                  ANYGPU_NVRTC to its library",
};

const HIP: Advice = Advice {
    backend: "hip",
    no_driver: "for an AMD GPU, install ROCm 6 or 7, or set ROCM_PATH to it",
    no_device: "check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and that you may open /dev/kfd \
                (group `render`)",
    broken: "run `rocminfo`, and check that ROCM_PATH holds a whole ROCm 6 or 7",
    no_compiler: "install ROCm's hipRTC and comgr, or set ROCM_PATH to a ROCm that has them",
};

const HOST_SETTINGS: &str = "correct or unset the variable that the problem names";
const HOST: Advice = Advice {
    backend: "host",
    no_driver: HOST_SETTINGS,
    no_device: HOST_SETTINGS,
    broken: HOST_SETTINGS,
    no_compiler: "install g++ or clang++, or set CXX to a C++17 compiler",
};

struct Problem {
    cause: String,
    fix: &'static str,
}

/// What one back end answered.
struct Findings {
    name: &'static str,
    /// Each with the way to install it, if only some programs need it and it is not usable.
    libraries: Vec<(LibraryReport, Option<&'static str>)>,
    devices: Result<Vec<DeviceInfo>, Problem>,
    compiler: Result<String, Problem>,
}

struct Report {
    backends: [Findings; 3],
    /// The device that `anygpu::open()` gives, if it can also build and run kernels.
    default_device: Result<DeviceInfo, Problem>,
    /// The cache in a line, and as JSON.
    cache: Result<(String, Value), Problem>,
    /// This rank's placement in the same two forms, under a launcher.
    placement: Option<(String, Value)>,
}

pub fn run(arguments: &Arguments) -> Verdict {
    // The order is a program's own. NVRTC brings in the system's C++ library, which may be too old
    // for a HIP runtime that comes with its own and is loaded afterwards.
    let default_device = default_device();
    let hip = examine::<Hip>(&HIP, &*gpu_hip::compiler(), gpu_hip::libraries());
    let cuda = examine::<Cuda>(&CUDA, &*gpu_cuda::compiler(), gpu_cuda::libraries());
    let host = examine::<Host>(&HOST, &*gpu_host::compiler(), Vec::new());
    let (cache, placement) = (examine_cache(), examine_placement());
    let report = Report { backends: [cuda, hip, host], default_device, cache, placement };
    if arguments.json {
        output::json(&document(&report))?;
    } else {
        print(&report)?;
    }
    Ok(report.default_device.is_ok())
}

fn examine<B: GpuBackend>(
    advice: &Advice,
    compiler: &dyn Compiler,
    libraries: Vec<LibraryReport>,
) -> Findings {
    let devices: Outcome<_> = B::count().and_then(|count| (0..count).map(B::describe).collect());
    let devices = devices.map_err(|status| {
        let fix = match status.kind() {
            ErrorKind::NoDriver => advice.no_driver,
            ErrorKind::NoDevice => advice.no_device,
            _ => advice.broken,
        };
        Problem { cause: status.to_string(), fix }
    });
    // A compiler's identity is found without loading it, so only its library's report knows of damage.
    let problems = libraries.iter().filter_map(|library| library.problem.clone());
    let damage = problems.into_iter().find(|status| status.kind() == ErrorKind::Compile);
    let compiler = damage.map_or_else(|| compiler.identity(), Err);
    let compiler =
        compiler.map_err(|status| Problem { cause: status.to_string(), fix: advice.no_compiler });
    let essential = libraries.into_iter().map(|library| (library, None));
    let libraries = essential.chain(gpu_math::libraries(advice.backend)).collect();
    Findings { name: advice.backend, libraries, devices, compiler }
}

/// Opens the default device and runs a kernel there, as a program would.
fn default_device() -> Result<DeviceInfo, Problem> {
    let problem =
        |fix| move |error: anygpu::Error| Problem { cause: error.message().to_owned(), fix };
    let fix = "fix that back end or variable, or choose another back end with ANYGPU_BACKEND";
    let device = anygpu::open().map_err(problem(fix))?;
    let fix = "fix this back end's compiler, or deploy with a bundle from `anygpu check --emit`";
    let module = Module::compile(&device, "__global__ void doctor() {}").map_err(problem(fix))?;
    let fix = if device.info().is_cpu {
        "set TMPDIR to a folder that you can write and that is not mounted noexec, and check CXX"
    } else {
        "check that the driver suits the compiler's version and that the GPU is free, then run \
         `anygpu selftest`"
    };
    run_kernel(&device, &module).map_err(problem(fix))?;
    Ok(device.info().clone())
}

/// A back end may open a kernel's code only at its first launch.
fn run_kernel(device: &Device<Auto>, module: &Module<Auto>) -> anygpu::Result<()> {
    // SAFETY: the kernel does nothing.
    unsafe { module.kernel("doctor")?.launch(device.stream(), Launch::over(1), ())? };
    device.stream().synchronize()
}

fn examine_cache() -> Result<(String, Value), Problem> {
    let fix = "set ANYGPU_CACHE_DIR to a folder of your own with mode 700, and ANYGPU_CACHE_MIB, if \
               at all, to a number; until then every run compiles";
    let cache = cache::locate().map_err(|error| Problem { cause: error.to_string(), fix })?;
    let folder = cache.folder();
    let entries = cache.require_writable().and_then(|()| cache.entries()).map_err(|error| {
        Problem { cause: format!("cannot use {}: {error}", folder.display()), fix }
    })?;
    let document = json!({
        "folder": text(folder),
        "entries": entries.len(),
        "bytes": cache::total_bytes(&entries),
        "limit_bytes": cache.limit(),
    });
    Ok((cache::summary(&cache, &entries), document))
}

/// None also where placement fails, since that is the default device's problem too.
fn examine_placement() -> Option<(String, Value)> {
    let rank = Rank::from_env().ok()??;
    let placement = Placement::from_env(Auto::count().ok()?).ok()?;
    let sharers: Option<Vec<_>> = rank.local_size().map(|_| placement.sharers().collect());
    let company = match &sharers {
        Some(sharers) => format!(" of {}, placed with local ranks {sharers:?}", placement.ranks()),
        None => String::new(),
    };
    let (launcher, local, device) = (rank.launcher(), rank.local(), placement.device());
    let document = json!({
        "launcher": launcher,
        "rank": rank.number(),
        "local_rank": local,
        "local_size": rank.local_size(),
        "device": device,
        "sharers": sharers,
    });
    let summary =
        format!("{rank} under {launcher}: local rank {local}{company} on device {device}");
    Some((summary, document))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn print(report: &Report) -> io::Result<()> {
    output::line(format_args!("anygpu {}", env!("CARGO_PKG_VERSION")))?;
    for backend in &report.backends {
        output::line(format_args!("\n{}", backend.name))?;
        for (library, fix) in &backend.libraries {
            let found = library.path.as_deref().map_or("not loaded".to_owned(), text);
            let version = library.version.as_ref().map(|version| format!(", version {version}"));
            field("library", &format!("{}: {found}{}", library.name, version.unwrap_or_default()))?;
            if let Some((fix, problem)) = fix.zip(library.problem.as_ref()) {
                if problem.kind() != ErrorKind::Unsupported {
                    field("", problem.message())?;
                }
                field("", &format!("fix: {fix}"))?;
            }
        }
        match &backend.devices {
            Ok(devices) => {
                devices.iter().try_for_each(|device| field("device", &describe(device)))?
            }
            Err(problem) => print_problem("device", problem)?,
        }
        print_finding("compiler", backend.compiler.as_ref().map(String::clone))?;
    }
    output::line("\nthis process")?;
    print_finding("cache", report.cache.as_ref().map(|(summary, _)| summary.clone()))?;
    if let Some((summary, _)) = &report.placement {
        field("placement", summary)?;
    }
    print_finding("runs on", report.default_device.as_ref().map(describe))
}

fn print_finding(label: &str, finding: Result<String, &Problem>) -> io::Result<()> {
    finding.map_or_else(|problem| print_problem(label, problem), |found| field(label, &found))
}

fn print_problem(label: &str, problem: &Problem) -> io::Result<()> {
    field(label, &format!("none: {}\nfix: {}", problem.cause.trim_end(), problem.fix))
}

/// Prints a value of any number of lines beside its label.
fn field(label: &str, value: &str) -> io::Result<()> {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels
        .zip(value.lines())
        .try_for_each(|(label, line)| output::line(format!("  {label:10}{line}")))
}

fn describe(device: &DeviceInfo) -> String {
    let DeviceInfo { backend, ordinal, name, architecture, warp_size, .. } = device;
    let memory = Bytes(device.total_memory);
    format!("{backend}:{ordinal} {name} ({architecture}, {memory}, warps of {warp_size})")
}

fn document(report: &Report) -> Value {
    let problems = [report.default_device.as_ref().err(), report.cache.as_ref().err()];
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "ok": report.default_device.is_ok(),
        "default_device": report.default_device.as_ref().ok().map(device_document),
        "cache": report.cache.as_ref().ok().map(|(_, document)| document),
        "placement": report.placement.as_ref().map(|(_, document)| document),
        "problems": problems_document(problems),
        "backends": report.backends.iter().map(backend_document).collect::<Value>(),
    })
}

fn backend_document(backend: &Findings) -> Value {
    let library = |(library, fix): &(LibraryReport, Option<&str>)| {
        json!({
            "name": library.name,
            "path": library.path.as_deref().map(text),
            "version": library.version,
            "searched": library.searched.iter().map(|path| text(path)).collect::<Value>(),
            "problem": library.problem.as_ref().map(ToString::to_string),
            "fix": fix,
        })
    };
    json!({
        "name": backend.name,
        "libraries": backend.libraries.iter().map(library).collect::<Value>(),
        "devices": backend.devices.iter().flatten().map(device_document).collect::<Value>(),
        "compiler": backend.compiler.as_ref().ok(),
        "problems": problems_document([backend.devices.as_ref().err(), backend.compiler.as_ref().err()]),
    })
}

fn device_document(device: &DeviceInfo) -> Value {
    json!({
        "backend": device.backend,
        "ordinal": device.ordinal,
        "name": device.name,
        "architecture": device.architecture,
        "driver_version": device.driver_version,
        "multiprocessors": device.multiprocessors,
        "warp_size": device.warp_size,
        "total_memory": device.total_memory,
        "pci_id": device.pci_id,
    })
}

fn problems_document(problems: [Option<&Problem>; 2]) -> Value {
    let describe = |problem: &Problem| json!({ "cause": problem.cause, "fix": problem.fix });
    problems.into_iter().flatten().map(describe).collect()
}

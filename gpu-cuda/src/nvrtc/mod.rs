//! NVRTC as a `Compiler`. It makes cubins, since a driver refuses the PTX of a newer NVRTC.

mod target;
mod usage;

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gpu_core::ErrorKind;
use gpu_core::backend::{CompileRequest, Compiled, Compiler, Outcome, Status};
use gpu_vendor::load::{Library, LibraryReport};
use gpu_vendor::rtc::{self, Dialect, RtcCalls};

use crate::driver::Driver;
use crate::info::MAX_ARGUMENT_BYTES;
use crate::search;
use crate::sys::{self, NvrtcCalls};

const WARP_SIZE: u32 = 32;
const OLDEST: (c_int, c_int) = (12, 0);
/// From this version on NVRTC starts the driver to use its cache, unless told not to.
const CACHING: (c_int, c_int) = (12, 9);

const DIALECT: Dialect = Dialect {
    backend: "cuda",
    flag_variables: &["NVRTC_APPEND_FLAGS"],
    folder_variables: &[],
    other_variables: &[],
    is_clang: false,
};

static PATH: LazyLock<Outcome<PathBuf>> = LazyLock::new(locate);
static LOADED: LazyLock<Outcome<Loaded>> = LazyLock::new(Loaded::load);

/// The process's NVRTC.
#[derive(Debug)]
pub struct Nvrtc;

impl Compiler for Nvrtc {
    fn claims(&self, target: &str) -> bool {
        target.starts_with("sm_")
    }

    fn runs_on(&self, built_for: &str, device: &str) -> bool {
        target::runs_on(built_for, device)
    }

    fn identity(&self) -> Outcome<String> {
        rtc::identity(PATH.as_ref().map_err(Status::clone)?, &DIALECT)
    }

    fn prelude(&self, _target: &str) -> String {
        rtc::prelude("ANYGPU_CUDA", WARP_SIZE, include_str!("hooks.h"))
    }

    fn compile(&self, request: &CompileRequest<'_>) -> Outcome<Compiled> {
        let nvrtc = LOADED.as_ref().map_err(Status::clone)?;
        let mut compiled = nvrtc.calls.run(request, &DIALECT, nvrtc.options(request)?)?;
        usage::move_from_log(&mut compiled);
        Ok(compiled)
    }

    fn oversized_arguments<'a>(&self, failure: &'a Status) -> Option<(&'a str, usize, usize)> {
        let (_, rest) = failure.message().split_once("Formal parameter space overflowed (")?;
        let (bytes, rest) = rest.split_once(" bytes required")?;
        let kernel = rest.split_once(" in function ")?.1.split_whitespace().next()?;
        Some((kernel, bytes.parse().ok()?, MAX_ARGUMENT_BYTES))
    }
}

/// Chooses the file, preferring one whose cubins the driver can load.
fn locate() -> Outcome<PathBuf> {
    let suits_driver = |path: &Path| match (rtc::file_version(path).first(), Driver::get()) {
        (Some(&major), _) if major.cast_signed() < OLDEST.0 => false,
        (Some(&major), Ok(driver)) => major.cast_signed() <= driver.major,
        _ => true,
    };
    Ok(search::nvrtc().locate(suits_driver)?.to_owned())
}

struct Loaded {
    library: Library,
    calls: RtcCalls,
    version: (c_int, c_int),
    /// The targets that it knows, from the oldest on.
    targets: Vec<String>,
}

impl Loaded {
    fn load() -> Outcome<Self> {
        let path = PATH.as_ref().map_err(Status::clone)?;
        // SAFETY: it is NVIDIA's library, and tests compare the tables with its headers.
        let library = unsafe { search::nvrtc().open_file(path)? };
        let own = NvrtcCalls::load(&library)?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the calls write the numbers, and the last as many as the one before it said.
        let (codes, mut architectures) = unsafe {
            let versioned = own.nvrtcVersion(&mut major, &mut minor);
            let counted = own.nvrtcGetNumSupportedArchs(&mut count);
            let mut architectures = vec![0; usize::try_from(count).unwrap_or(0)];
            let listed = match counted {
                0 => own.nvrtcGetSupportedArchs(architectures.as_mut_ptr()),
                failure => failure,
            };
            ([versioned, listed], architectures)
        };
        if let Some(code) = codes.into_iter().find(|code| *code != 0) {
            let cause = format!("asked its version and its targets, it returned {code}");
            return Err(library.unusable(cause));
        }
        gpu_source::sort::by(&mut architectures, Ord::cmp);
        let targets = architectures.iter().map(|number| format!("sm_{number}")).collect();
        if (major, minor) < OLDEST {
            let cause = format!("it is {major}.{minor}, and {} is the oldest supported", OLDEST.0);
            return Err(library.unusable(cause));
        }
        let calls = RtcCalls::load(&library, &sys::RTC)?;

        // NVRTC asks the loader for its builtins by soname, which fails outside the loader's path
        // unless they are loaded already.
        let name = format!("libnvrtc-builtins.so.{major}.{minor}");
        let beside = [path.clone(), path.canonicalize().unwrap_or_default()];
        let mut builtins = beside.iter().map(|path| path.with_file_name(&name));
        if let Some(builtins) = builtins.find(|path| path.is_absolute() && path.is_file()) {
            // SAFETY: it is the library that NVRTC itself loads.
            unsafe { Library::open("NVRTC's builtins", &builtins, ErrorKind::Compile)? };
        }
        Ok(Self { library, calls, version: (major, minor), targets })
    }

    fn options(&self, request: &CompileRequest<'_>) -> Outcome<Vec<String>> {
        let chosen = request.options;
        let target = target::choose(request, self.library.path(), &self.targets)?;
        let mut options = vec![format!("--gpu-architecture={target}")];
        let switches = [
            ("--std=c++17", true),
            // Helpers that were written for both sides often carry no `__device__`.
            ("--device-as-default-execution-space", true),
            ("--device-int128", true),
            // It changes no code, and lets sanitizers and profilers name the user's line.
            ("--generate-line-info", true),
            ("--ptxas-options=--verbose", true),
            ("--no-cache", self.version >= CACHING),
            ("--use_fast_math", chosen.fast_math),
            ("--fmad=false", chosen.no_fused_multiply_add),
        ];
        options.extend(switches.iter().filter(|switch| switch.1).map(|switch| switch.0.to_owned()));
        options.extend(chosen.max_registers.map(|most| format!("--maxrregcount={most}")));
        Ok(options)
    }
}

pub fn report() -> LibraryReport {
    search::nvrtc().report(LOADED.as_ref().map_err(Status::clone).map(|nvrtc| {
        let (major, minor) = nvrtc.version;
        (nvrtc.library.path(), Some(format!("{major}.{minor}")))
    }))
}

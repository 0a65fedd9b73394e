//! hipRTC as a `Compiler`. It ends the process when it meets a target that it does not know, so
//! targets are checked before it sees them.

mod as_cuda;
mod target;
mod usage;

use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::LazyLock;

use gpu_core::backend::{CompileRequest, Compiled, Compiler, Outcome, Status};
use gpu_core::compile::file_identity;
use gpu_vendor::load::{Library, LibraryReport};
use gpu_vendor::rtc::{self, Dialect, RtcCalls};
use gpu_vendor::table::owned_text;

use crate::search;
use crate::sys::{self, ComgrCalls};

/// What NVRTC's fast math gives up. `-ffast-math` would also assume that no NaN or infinity occurs.
const FAST_MATH: [&str; 4] = [
    "-fapprox-func",
    "-freciprocal-math",
    "-fgpu-flush-denormals-to-zero",
    "-fno-hip-fp32-correctly-rounded-divide-sqrt",
];

/// Without it, `#pragma clang __debug crash` does as it says.
const NO_CRASH_PRAGMAS: [&str; 2] = ["-Xclang", "-disable-pragma-debug-crash"];

const DIALECT: Dialect = Dialect {
    backend: "hip",
    flag_variables: &["HIPRTC_COMPILE_OPTIONS_APPEND", "AMD_COMGR_DRIVER_OPTIONS_APPEND"],
    folder_variables: &["CPATH", "CPLUS_INCLUDE_PATH"],
    other_variables: &[
        "HIPRTC_LINK_OPTIONS_APPEND",
        "HIP_DEVICE_LIB_PATH",
        "HIP_PATH",
        "LLVM_PATH",
        "ROCM_PATH",
    ],
    is_clang: true,
};

static PATH: LazyLock<Outcome<PathBuf>> =
    LazyLock::new(|| Ok(search::hiprtc().locate(|path| objection(path).is_none())?.to_owned()));
static COMGR: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let hiprtc = PATH.as_ref().ok()?.canonicalize().ok()?;
    search::comgr(&hiprtc).locate(|_| true).ok().map(Path::to_owned)
});
static LOADED: LazyLock<Outcome<Loaded>> = LazyLock::new(Loaded::load);

/// The process's hipRTC.
#[derive(Debug)]
pub struct Hiprtc;

impl Compiler for Hiprtc {
    fn claims(&self, target: &str) -> bool {
        target.starts_with("gfx")
    }

    fn runs_on(&self, built_for: &str, device: &str) -> bool {
        target::runs_on(built_for, device)
    }

    fn identity(&self) -> Outcome<String> {
        let hiprtc = rtc::identity(PATH.as_ref().map_err(Status::clone)?, &DIALECT)?;
        // hipRTC is a thin layer, and the compiler itself is in comgr.
        let comgr = COMGR.as_deref().and_then(|path| file_identity(path).ok());
        Ok(format!("{hiprtc}, over {}", comgr.as_deref().unwrap_or("its own comgr")))
    }

    fn prelude(&self, target: &str) -> String {
        let warp_size = target::warp_size(target);
        let processor = target.split(|letter: char| !letter.is_ascii_alphanumeric()).next();
        let as_cuda = as_cuda::hooks(processor.unwrap_or_default());
        let hooks = [include_str!("lanes.h"), include_str!("hooks.h"), &as_cuda];
        as_cuda::opening() + &rtc::prelude("ANYGPU_HIP", warp_size, &hooks.concat())
    }

    fn compile(&self, request: &CompileRequest<'_>) -> Outcome<Compiled> {
        let path = PATH.as_ref().map_err(Status::clone)?;
        target::check_traps(request.target, path)?;
        let hiprtc = LOADED.as_ref().map_err(Status::clone)?;
        target::check(request, hiprtc.library.path(), hiprtc.processors.as_deref())?;
        let mut compiled = hiprtc.calls.run(request, &DIALECT, options(request))?;
        compiled.usage = usage::read(&compiled.binary, &compiled.kernels).unwrap_or_default();
        Ok(compiled)
    }
}

fn options(request: &CompileRequest<'_>) -> Vec<String> {
    let chosen = request.options;
    let target = target::with_known_features(request.target);
    let mut options = vec![format!("--offload-arch={target}"), "-std=c++17".to_owned()];
    options.extend(NO_CRASH_PRAGMAS.map(str::to_owned));
    if chosen.is_as_cuda() {
        options.extend(as_cuda::options());
    }
    if chosen.fast_math {
        options.extend(FAST_MATH.map(str::to_owned));
    }
    if chosen.no_fused_multiply_add {
        options.push("-ffp-contract=off".to_owned());
    }
    options.extend(chosen.max_registers.map(|most| format!("-DANYGPU_MAX_REGISTERS={most}")));
    options
}

/// The version in a file's name. hipRTC's own call answers 9.0 in every ROCm 6.
fn version(path: &Path) -> Option<String> {
    let numbers: Vec<_> = rtc::file_version(path).iter().map(u32::to_string).collect();
    (!numbers.is_empty()).then(|| numbers.join("."))
}

/// Why a hipRTC must not be called, if its file's name shows a reason.
fn objection(path: &Path) -> Option<&'static str> {
    // AMD's own packages, which alone hold this file, are built on AMD's LLVM.
    let is_from_amd = || {
        let file = path.canonicalize().unwrap_or_default();
        file.ancestors().nth(2).is_some_and(|rocm| rocm.join(".info/version").is_file())
    };
    match rtc::file_version(path)[..] {
        [0..=5, ..] => Some("it is older than ROCm 6"),
        [6, 0 | 1, ..] if !is_from_amd() => Some(
            "hipRTC 6.0 and 6.1 end the process unless they were built by AMD; install 6.2 or later",
        ),
        _ => None,
    }
}

struct Loaded {
    library: Library,
    calls: RtcCalls,
    /// The processors that it can compile for, if it can be asked.
    processors: Option<Vec<String>>,
}

impl Loaded {
    fn load() -> Outcome<Self> {
        let path = PATH.as_ref().map_err(Status::clone)?;
        // SAFETY: it is AMD's library, and tests compare the tables with its headers.
        let library = unsafe { search::hiprtc().open_file(path)? };
        if let Some(cause) = objection(path) {
            return Err(library.unusable(cause));
        }
        Ok(Self {
            calls: RtcCalls::load(&library, &sys::RTC)?,
            library,
            processors: processors(path)?,
        })
    }
}

/// Asks the code generator beside hipRTC for its processors. Loading it here also lets hipRTC,
/// which asks the loader for it by soname, work outside the loader's path.
fn processors(hiprtc: &Path) -> Outcome<Option<Vec<String>>> {
    let search = search::comgr(&hiprtc.canonicalize().unwrap_or_else(|_| hiprtc.to_owned()));
    let Ok(path) = search.locate(|_| true) else {
        return Ok(None);
    };
    // SAFETY: it is the library that hipRTC itself loads.
    let comgr = ComgrCalls::load(&unsafe { search.open_file(path)? })?;
    let mut count = 0;
    // SAFETY: the call writes one number.
    unsafe { comgr.amd_comgr_get_isa_count(&mut count) };
    let processor = |index| {
        let mut name = ptr::null();
        // SAFETY: the call leaves null or gives static text, such as `amdgcn-amd-amdhsa--gfx90a`.
        let name = unsafe {
            comgr.amd_comgr_get_isa_name(index, &mut name);
            owned_text(name)
        };
        Some(name.split_once("--")?.1.to_owned())
    };
    // A generic target needs a newer kind of code object, and without it LLVM ends the process.
    let specific = (0..count).filter_map(processor).filter(|name| !name.ends_with("-generic"));
    Ok(Some(specific.collect()))
}

pub fn report() -> LibraryReport {
    let path = LOADED.as_ref().map(|hiprtc| hiprtc.library.path()).map_err(Status::clone);
    search::hiprtc().report(path.map(|path| (path, version(path))))
}

#[cfg(test)]
mod tests {
    use super::objection;

    #[test]
    fn an_early_hiprtc_is_called_only_if_amd_built_it() {
        let rocm = tempfile::tempdir().unwrap();
        let library = rocm.path().join("lib/libhiprtc.so.6.1.60102");
        let create = |file: &std::path::Path| {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        };
        create(&library);
        assert!(objection(&library).is_some());
        create(&rocm.path().join(".info/version"));
        assert_eq!(objection(&library), None);
    }
}

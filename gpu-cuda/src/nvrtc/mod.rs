//! NVRTC as a `Compiler`. It makes cubins, since a driver refuses the PTX of a newer NVRTC.

mod usage;

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gpu_core::ErrorKind;
use gpu_core::backend::{CompileRequest, Compiled, Compiler, Outcome, Status};
use gpu_dylib::load::{Library, LibraryReport};
use gpu_dylib::rtc::{self, RtcCalls};

use crate::driver::Driver;
use crate::search;
use crate::sys::{self, NvrtcCalls};

const WARP_SIZE: u32 = 32;
const OLDEST: (c_int, c_int) = (12, 0);
/// From this version on NVRTC starts the driver to use its cache, unless told not to.
const CACHING: (c_int, c_int) = (12, 9);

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
        let capability = |target: &str| target.strip_prefix("sm_")?.parse::<c_int>().ok();
        // A cubin runs on later devices of its major version, unless an `a` ties it to one.
        match (capability(built_for.strip_suffix('f').unwrap_or(built_for)), capability(device)) {
            (Some(built), Some(device)) => built / 10 == device / 10 && built <= device,
            _ => built_for.strip_suffix('a') == Some(device),
        }
    }

    fn identity(&self) -> Outcome<String> {
        rtc::identity(PATH.as_ref().map_err(Status::clone)?)
    }

    fn prelude(&self, _target: &str) -> String {
        rtc::prelude("ANYGPU_CUDA", WARP_SIZE, include_str!("prelude.h"))
    }

    fn compile(&self, request: &CompileRequest<'_>) -> Outcome<Compiled> {
        let nvrtc = LOADED.as_ref().map_err(Status::clone)?;
        let mut compiled = nvrtc.calls.run(request, &nvrtc.options(request)?)?;
        usage::move_from_log(&mut compiled);
        Ok(compiled)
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
    /// Compute capabilities, as ten times the major plus the minor, in rising order.
    architectures: Vec<c_int>,
}

impl Loaded {
    fn load() -> Outcome<Self> {
        let path = PATH.as_ref().map_err(Status::clone)?;
        let library = search::nvrtc().open_file(path)?;
        let own = NvrtcCalls::load(&library)?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the calls write the numbers, and the last as many as the one before it said.
        let mut architectures = unsafe {
            own.nvrtcVersion(&mut major, &mut minor);
            own.nvrtcGetNumSupportedArchs(&mut count);
            let mut architectures = vec![0; usize::try_from(count).unwrap_or(0)];
            own.nvrtcGetSupportedArchs(architectures.as_mut_ptr());
            architectures
        };
        architectures.sort_unstable();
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
            Library::open("NVRTC's builtins", &builtins, ErrorKind::Compile)?;
        }
        Ok(Self { library, calls, version: (major, minor), architectures })
    }

    fn options(&self, request: &CompileRequest<'_>) -> Outcome<Vec<String>> {
        let chosen = request.options;
        let mut options = vec![format!("--gpu-architecture={}", self.architecture(request)?)];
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
        options.extend(chosen.flags_for("cuda").map(str::to_owned));
        Ok(options)
    }

    fn architecture(&self, request: &CompileRequest<'_>) -> Outcome<String> {
        let target = request.target;
        choose_architecture(target, request.target_is_from_device, &self.architectures).ok_or_else(
            || {
                let known: Vec<_> =
                    self.architectures.iter().map(|number| format!("sm_{number}")).collect();
                if request.target_is_from_device {
                    rtc::unsupported_device(self.library.path(), target, &known)
                } else {
                    rtc::unknown_target(target, &known)
                }
            },
        )
    }
}

/// What to compile for. A device that is newer than NVRTC runs the cubins of its older siblings.
fn choose_architecture(target: &str, is_from_device: bool, known: &[c_int]) -> Option<String> {
    // `sm_90a` and `sm_100f` add features of one device or family.
    let plain = target.strip_suffix(['a', 'f']).unwrap_or(target);
    if known.iter().any(|number| plain == format!("sm_{number}")) {
        return Some(target.to_owned());
    }
    let wanted: c_int = target.strip_prefix("sm_").filter(|_| is_from_device)?.parse().ok()?;
    let sibling = known.iter().rfind(|&&number| number / 10 == wanted / 10 && number < wanted)?;
    Some(format!("sm_{sibling}"))
}

pub fn report() -> LibraryReport {
    search::nvrtc().report(LOADED.as_ref().map_err(Status::clone).map(|nvrtc| {
        let (major, minor) = nvrtc.version;
        (nvrtc.library.path(), Some(format!("{major}.{minor}")))
    }))
}

#[cfg(test)]
mod tests {
    use gpu_core::backend::Compiler;

    #[test]
    fn a_cubin_runs_on_later_siblings() {
        let runs_on_86 = |built_for| super::Nvrtc.runs_on(built_for, "sm_86");
        assert_eq!(["sm_80", "sm_86", "sm_86a", "sm_80f"].map(runs_on_86), [true; 4]);
        assert_eq!(["sm_75", "sm_89", "sm_80a", "gfx90a"].map(runs_on_86), [false; 4]);
    }

    #[test]
    fn only_a_device_falls_back_to_an_older_sibling() {
        let choose = |target, from_device| {
            super::choose_architecture(target, from_device, &[80, 86, 90, 100]).unwrap_or_default()
        };
        assert_eq!(choose("sm_90a", false), "sm_90a");
        assert_eq!(choose("sm_89", true), "sm_86");
        assert_eq!(choose("sm_103", true), "sm_100");
        for (target, from_device) in [("sm_89", false), ("sm_120", true), ("sm_", true)] {
            assert_eq!(choose(target, from_device), "");
        }
    }
}

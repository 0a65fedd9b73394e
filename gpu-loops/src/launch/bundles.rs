//! The bundles that a process takes its Rust kernels from, ahead of the cache and the compiler.

use std::fs;
use std::sync::{Mutex, OnceLock, PoisonError};

use gpu_core::backend::Status;
use gpu_core::compile::Bundle;
use gpu_core::{CompileOptions, Device, Error, ErrorKind, GpuBackend, Module, Result, Source};

use super::recording::path_in;

static EMBEDDED: Mutex<Vec<Bundle>> = Mutex::new(Vec::new());

/// Has the loops of this process take their kernels from `bundle`, so that they need no compiler.
///
/// `anygpu check FOLDER --emit FILE` makes the bundle from a folder that `ANYGPU_RECORD` has filled,
/// and `include_bytes!` can embed it. Each call adds to the bundles in use, for kernels that are not
/// loaded yet. A kernel that none of them holds is compiled as usual. `ANYGPU_BUNDLE=FILE` does the
/// same with no `unsafe`.
///
/// # Safety
/// The bundle's binaries are run as they are, so they must be what a compiler made of the recorded
/// source. Use only a bundle that you trust: its checksum shows damage, but not forgery.
///
/// # Errors
/// `InvalidArgument` if it is damaged, or is no bundle.
#[track_caller]
pub unsafe fn use_bundle(bundle: &[u8]) -> Result<()> {
    match Bundle::from_bytes(bundle) {
        Ok(bundle) => {
            EMBEDDED.lock().unwrap_or_else(PoisonError::into_inner).push(bundle);
            Ok(())
        }
        Err(problem) => {
            let message = format!("the bundle {problem}");
            Err(Error::new(ErrorKind::InvalidArgument, "use_bundle", message))
        }
    }
}

/// The options of every Rust kernel. Rust fuses a multiply and an add only in `mul_add`.
pub fn compile_options() -> CompileOptions {
    CompileOptions::new().fused_multiply_add(false)
}

/// Loads a Rust kernel from a bundle, or else compiles it.
#[track_caller]
pub(super) fn load<B: GpuBackend>(device: &Device<B>, source: Source) -> Result<Module<B>> {
    let entries = match entries_for(&source) {
        Ok(Some(entries)) => entries,
        Ok(None) => return Module::compile_with(device, source, &compile_options()),
        Err(status) => return Err(Error::from_status(status, "kernel!")),
    };
    if entries == Bundle::default()
        && let Err(no_compiler) = device.backend().compiler().identity()
    {
        let message = format!(
            "the bundle lacks the Rust kernel `{}` for this device, and {}\nRecord it again \
             (ANYGPU_RECORD) with the same code, release of anygpu and overflow checks, in a run \
             that reaches this loop, and emit it for {}",
            source.name(),
            no_compiler.message(),
            device.info().architecture
        );
        return Err(Error::new(no_compiler.kind(), "kernel!", message));
    }
    // SAFETY: the caller of `use_bundle` vouched for its entries. Whoever sets the environment
    // vouches for the others, as for the drivers and compilers that it can name.
    unsafe { Module::compile_bundled(device, source, &compile_options(), &entries.to_bytes()) }
}

/// The entries that were made from `source`, or `None` if no bundle is in use. A module keeps the
/// bundle that it is given, so it must not be given those of all the other kernels.
fn entries_for(source: &Source) -> Result<Option<Bundle>, Status> {
    static FROM_FILE: OnceLock<Result<Option<Bundle>, Status>> = OnceLock::new();
    let from_file = FROM_FILE.get_or_init(read_file).as_ref().map_err(Status::clone)?;
    let embedded = EMBEDDED.lock().unwrap_or_else(PoisonError::into_inner);
    let parts = embedded.iter().chain(from_file).map(|bundle| bundle.made_from(source));
    Ok(parts.reduce(|mut all, part| {
        all.merge(&part);
        all
    }))
}

fn read_file() -> Result<Option<Bundle>, Status> {
    let Some(path) = path_in("ANYGPU_BUNDLE") else { return Ok(None) };
    let failure = |kind, problem: String| {
        Status::new(kind, format!("the bundle {} (ANYGPU_BUNDLE) {problem}", path.display()))
    };
    let bytes = fs::read(&path)
        .map_err(|error| failure(ErrorKind::Io, format!("cannot be read: {error}")))?;
    let bundle = Bundle::from_bytes(&bytes);
    bundle.map(Some).map_err(|problem| failure(ErrorKind::InvalidArgument, problem))
}

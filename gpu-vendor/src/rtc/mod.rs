//! Run-time compilation: the steps that NVRTC and hipRTC share, and the headers given to both.

mod flags;
mod headers;
mod inputs;
mod program;

use std::path::Path;

use gpu_core::ErrorKind;
use gpu_core::backend::{Outcome, Status};
use gpu_core::compile::{environment_identity, file_identity};

pub use gpu_source::language::prelude;
pub use inputs::Dialect;
pub use program::{ProgramHandle, RtcCalls, RtcNames};

/// Text that changes with the compiler at `path`, with its environment, and with what this version
/// of anygpu gives it.
///
/// # Errors
/// `Compile`, if the file cannot be examined.
pub fn identity(path: &Path, dialect: &Dialect) -> Outcome<String> {
    let file = file_identity(path).map_err(|cause| {
        Status::new(ErrorKind::Compile, format!("cannot read {}: {cause}", path.display()))
    })?;
    let version = env!("CARGO_PKG_VERSION");
    let variables = [dialect.flag_variables, dialect.folder_variables, dialect.other_variables];
    let environment = environment_identity(variables.into_iter().flatten());
    Ok(format!("{file}, anygpu {version}{environment}"))
}

/// The numbers that follow `.so.` in the name of the file that `path` leads to.
pub fn file_version(path: &Path) -> Vec<u32> {
    let file = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let version = name.split_once(".so.").map_or("", |(_, version)| version);
    version.split(['.', '-']).map_while(|number| number.parse().ok()).collect()
}

/// The error for a target that the compiler does not know.
pub fn unknown_target(target: &str, known: &[String]) -> Status {
    let message = format!("unknown target {target:?}; the known ones are {}", known.join(", "));
    Status::new(ErrorKind::InvalidArgument, message)
}

/// The error for a real device that the installed compiler has no code generator for.
pub fn unsupported_device(compiler: &Path, target: &str, known: &[String]) -> Status {
    let message = format!(
        "the compiler at {} cannot compile for this {target} device, only for {}; install one that can",
        compiler.display(),
        known.join(", "),
    );
    Status::new(ErrorKind::Compile, message)
}

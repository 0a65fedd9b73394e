//! The C++ that stands around a user's source, and the headers that it may include.

use std::fmt::Write;

use gpu_core::ErrorKind;
use gpu_core::backend::{CompileRequest, Outcome, Status};

use crate::run::SCRATCH_BYTES;
use crate::strict::SHADOW_BYTES;
use crate::target::Target;

/// How diagnostics and line tables spell the folder of the prelude's files.
const FOLDER: &str = "<anygpu-host>/";
const EXPORTS: &str = "exports";

macro_rules! files {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../include/", $folder, "/", $name)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

const PRELUDE: Files = files!("prelude":
    "language.h", "launch.h", "scheduler.h", "warp.h", "atomics.h", "math.h", "intrinsics.h",
    "strict.h", "watch.h", "wrappers.h",
);

const HEADERS: Files = files!("headers":
    "anygpu_half.h", "assert.h", "cooperative_groups.h", "cuda_bf16.h", "cuda_fp16.h",
    "math_constants.h",
);

/// Other names for those headers.
const ALIASES: Files = &[
    ("cassert", "#include <assert.h>\n"),
    ("cooperative_groups/reduce.h", "#include <cooperative_groups.h>\n"),
    ("cooperative_groups/scan.h", "#include <cooperative_groups.h>\n"),
    ("hip/hip_cooperative_groups.h", "#include <cooperative_groups.h>\n"),
    ("hip/hip_fp16.h", "#include <cuda_fp16.h>\n"),
];

/// Headers whose device side the prelude already gives.
const COVERED: &[&str] = &[
    "builtin_types.h",
    "cuda.h",
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "device_atomic_functions.h",
    "device_functions.h",
    "device_launch_parameters.h",
    "driver_types.h",
    "hip/hip_runtime.h",
    "hip/hip_runtime_api.h",
    "math_functions.h",
    "vector_functions.h",
    "vector_types.h",
];

/// Whether a file, as a line marker names it, is part of this prelude. The exports are not, as
/// they hold the user's template arguments.
pub(super) fn owns(file: &str) -> bool {
    file.split_once(FOLDER).is_some_and(|(_, name)| name != EXPORTS)
}

/// Whether a file is part of the prelude that all back ends have.
pub(super) fn is_common(file: &str) -> bool {
    file.starts_with("<anygpu/")
}

fn marked(name: &str, text: &str) -> String {
    format!("#line 1 \"{FOLDER}{name}\"\n{text}")
}

pub(super) fn text(target: Target) -> String {
    let settings = format!(
        "#define ANYGPU_WARP_SIZE {}\n#define ANYGPU_STRICT {}\n\
         #define ANYGPU_SCRATCH_BYTES {SCRATCH_BYTES}\n#define ANYGPU_SHADOW_BYTES {SHADOW_BYTES}\n",
        target.warp_size,
        u8::from(target.strict),
    );
    let files = PRELUDE.iter().map(|(name, text)| marked(name, text));
    // What follows is not the prelude's, even if it names no file of its own.
    settings + &files.collect::<String>() + "#line 1 \"<source>\"\n"
}

/// Each header's name and text.
pub(super) fn headers() -> impl Iterator<Item = (&'static str, String)> {
    let files = HEADERS.iter().chain(ALIASES).map(|(name, text)| (*name, marked(name, text)));
    files.chain(COVERED.iter().map(|name| (*name, String::new())))
}

/// The records that make the requested kernels and variables reachable.
pub(super) fn epilogue(request: &CompileRequest<'_>, target: Target) -> Outcome<String> {
    let mut text = format!("ANYGPU_EXPORT const char anygpu_target[] = \"{target}\";\n");
    for (kind, names) in [("KERNEL", request.kernels), ("VARIABLE", request.symbols)] {
        for (number, name) in names.iter().enumerate() {
            let allowed =
                |letter: char| letter.is_alphanumeric() || "_:<>,()*&+-. []".contains(letter);
            if name.is_empty() || !name.chars().all(allowed) {
                let message = format!("{name:?} is not the C++ name of a kernel or a variable");
                return Err(Status::new(ErrorKind::InvalidArgument, message));
            }
            // Writing to a string cannot fail.
            let _ = writeln!(text, "ANYGPU_HOST_{kind}({number}, \"{name}\", {name})");
        }
    }
    Ok(format!("\n\n{}", marked(EXPORTS, &text)))
}

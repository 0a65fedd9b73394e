//! The C++ that stands around a user's source, and the headers that it may include.

use std::fmt::Write;

use gpu_core::ErrorKind;
use gpu_core::backend::{CompileRequest, Outcome, Status};
use gpu_source::language;
use gpu_source::unit::VECTORS;

use crate::memory::POISON;
use crate::processor::EXTENSIONS;
use crate::run::SCRATCH_BYTES;
use crate::strict::SHADOW_BYTES;
use crate::target::Target;

/// How diagnostics and line tables spell the folder of the prelude's files.
const FOLDER: &str = "<anygpu-host>/";
const EXPORTS: &str = "exports";

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../include/", $name)))),*]
    };
}

/// The hooks of the kernel language, with the runtime under them and all that a GPU's compiler has
/// built in.
const BUILT_IN: &[(&str, &str)] = files![
    "language.h",
    "unfused.h",
    "launch.h",
    "scheduler.h",
    "hooks.h",
    "split.h",
    "atomics.h",
    "private_sums.h",
    "math.h",
    "intrinsics.h",
];
const STRICT: &[(&str, &str)] = files![
    "strict/checker.h",
    "strict/unwritten.h",
    "strict/global.h",
    "strict/shared.h",
    "strict/accesses.h",
    "strict/events.h",
    "strict/calls.h"
];
const LAST: &[(&str, &str)] = files!["watch.h", "wrappers.h"];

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
        "#define ANYGPU_STRICT {}\n#define ANYGPU_LENIENT {}\n#define ANYGPU_POISON {POISON}\n\
         #define ANYGPU_SCRATCH_BYTES {SCRATCH_BYTES}\n#define ANYGPU_SHADOW_BYTES {SHADOW_BYTES}\n",
        u8::from(target.strict),
        u8::from(target.lenient),
    );
    let strict = if target.strict { STRICT } else { &[] };
    let files = [("vectors.h", VECTORS)].iter().chain(BUILT_IN).chain(strict).chain(LAST);
    let files: String = files.map(|(name, text)| marked(name, text)).collect();
    language::prelude("ANYGPU_HOST", target.warp_size, &(settings + &files))
}

/// The records that make the requested kernels and variables reachable.
pub(super) fn epilogue(request: &CompileRequest<'_>, target: Target) -> Outcome<String> {
    let mut text = format!("ANYGPU_EXPORT const char anygpu_target[] = \"{target}\";\n");
    text += "ANYGPU_EXPORT const char anygpu_needs[] = \"\"\n";
    for extension in EXTENSIONS {
        text += &format!("#ifdef {}\n\"{} \"\n#endif\n", extension.symbol, extension.name);
    }
    text += ";\n#ifdef ANYGPU_NO_SPLIT\nnamespace anygpu_not_split {}\n#endif\n";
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

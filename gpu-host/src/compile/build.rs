//! The steps of one build and their flags, in a private folder that is removed afterwards.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::{fs, io};

use gpu_core::ErrorKind;
use gpu_core::backend::{CompileOptions, Outcome, Status};
use tempfile::TempDir;

use super::prelude;
use super::rewrite::{Rewritten, rewrite};
use super::toolchain::Toolchain;
use crate::target::Target;

/// For preprocessing too, since some of them define macros.
const LANGUAGE: &[&str] = &[
    "-std=gnu++17",
    "-O2",
    "-fPIC",
    "-fsigned-char",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-math-errno",
    "-U_FORTIFY_SOURCE",
];

const CODE: &[&str] = &[
    // Hidden variables stay in registers across a block's loop, which makes it 5 times as fast.
    "-fvisibility=hidden",
    "-ffp-contract=off",
    // Kernels read one array as another type all the time.
    "-fno-strict-aliasing",
    "-fno-threadsafe-statics",
    "-fno-stack-protector",
    // A large frame must touch its stack's guard page, not jump over it.
    "-fstack-clash-protection",
    // Each variable keeps its own relocations, from which a kernel's attributes are read.
    "-fdata-sections",
    "-fno-asynchronous-unwind-tables",
    "-Wno-attributes",
    "-Wno-narrowing",
    "-Werror=return-type",
    "-pipe",
];

/// The whole-program flag drops each kernel's own copy once it is inlined into its loop.
const GCC: &[&str] = &["-fwhole-program", "-fmax-errors=10", "-fno-diagnostics-show-caret"];
const CLANG: &[&str] = &["-Qunused-arguments", "-Wno-pass-failed", "-fno-caret-diagnostics"];

/// The part of fast math that leaves the process's floating-point mode and NaN tests alone.
const FAST_MATH: &[&str] = &["-freciprocal-math", "-fno-trapping-math"];

const LINK: &[&str] = &[
    "-shared",
    "-nodefaultlibs",
    // A missing function is an error now, not at the first launch.
    "-Wl,-z,defs,-z,norelro,--emit-relocs,--as-needed",
    "-lm",
    "-lc",
    "-lgcc",
];

pub(super) struct Build<'a> {
    toolchain: Toolchain,
    folder: TempDir,
    target: Target,
    options: &'a CompileOptions,
}

fn io_failure(error: io::Error) -> Status {
    let folder = std::env::temp_dir();
    let message = format!("cannot keep the compiler's files in {}: {error}", folder.display());
    Status::new(ErrorKind::Io, message)
}

impl<'a> Build<'a> {
    pub(super) fn new(target: Target, options: &'a CompileOptions) -> Outcome<Self> {
        let toolchain = Toolchain::find()?;
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("anygpu-").permissions(private).tempdir();
        Ok(Self { toolchain, folder: folder.map_err(io_failure)?, target, options })
    }

    /// Gives the library and the compiler's warnings.
    pub(super) fn run(&self, source: &str) -> Outcome<(Vec<u8>, String)> {
        self.write("source.cpp", source)?;
        if source.contains("include") {
            for (name, text) in prelude::headers() {
                self.write(&format!("include/{name}"), &text)?;
            }
        }
        let (rewritten, mut log) = self.preprocess()?;
        self.write("kernels.ii", &rewritten.text)?;
        let is_clang = rewritten.text.contains("namespace anygpu_compiled_by_clang");
        let fast_math = if self.options.fast_math { FAST_MATH } else { &[] };
        let family = if is_clang { CLANG } else { GCC };
        let user: Vec<_> = self.options.flags_for("host").collect();
        let flags = [&["-c"], LANGUAGE, CODE, family, fast_math, &user].concat();
        log += &self.step("kernels.ii", "kernels.o", &flags)?;
        log += &self.step("kernels.o", "kernels.so", LINK)?;
        Ok((self.read("kernels.so")?, log))
    }

    fn preprocess(&self) -> Outcome<(Rewritten, String)> {
        let headers = format!("-I{}", self.folder.path().join("include").display());
        let user: Vec<_> = self.options.flags_for("host").collect();
        let flags = [&["-E", &headers], LANGUAGE, &user].concat();
        let log = self.step("source.cpp", "source.ii", &flags)?;
        let rewritten = rewrite(&String::from_utf8_lossy(&self.read("source.ii")?));
        Ok((rewritten.map_err(|refusal| Status::new(ErrorKind::Compile, refusal))?, log))
    }

    fn step(&self, input: &str, output: &str, flags: &[&str]) -> Outcome<String> {
        let folder = self.folder.path();
        let (input, output) = (folder.join(input), folder.join(output));
        let mut arguments = vec![input.as_os_str(), "-o".as_ref(), output.as_os_str()];
        arguments.extend(flags.iter().map(OsStr::new));
        self.toolchain.run(folder, &arguments)
    }

    fn write(&self, name: &str, text: &str) -> Outcome<()> {
        let path = self.folder.path().join(name);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.and_then(|()| fs::write(&path, text)).map_err(io_failure)
    }

    fn read(&self, name: &str) -> Outcome<Vec<u8>> {
        fs::read(self.folder.path().join(name)).map_err(|error| {
            let message = format!("the C++ compiler succeeded, but wrote no {name}: {error}");
            Status::new(ErrorKind::Compile, message)
        })
    }
}

//! The steps of one build, in a private folder that is removed afterwards.

use std::path::{Path, PathBuf};
use std::{fs, io};

use gpu_core::ErrorKind;
use gpu_core::backend::{CompileRequest, Compiled, Inputs, Outcome, Status};
use gpu_core::compile::HeaderSearch;
use gpu_source::language;

use super::flags::{self, CLANG, Flags, GCC, Watch};
use super::process::{self, Folder};
use super::rewrite::{Rewritten, rewrite};
use super::split::Splitting;
use super::toolchain::Toolchain;
use super::user_flags::ALLOWED;
use crate::processor;
use crate::strict::BUILD_FOLDER;
use crate::target::Target;

pub(super) const VECTOR_EXP: &str = include_str!("../../include/vector_exp.cpp");

pub(super) struct Build<'a> {
    toolchain: Toolchain,
    folder: Folder,
    target: Target,
    for_gdb: bool,
    request: &'a CompileRequest<'a>,
}

fn io_failure(error: io::Error) -> Status {
    let folder = std::env::temp_dir();
    let message = format!("cannot keep the compiler's files in {}: {error}", folder.display());
    Status::new(ErrorKind::Io, message)
}

impl<'a> Build<'a> {
    pub(super) fn new(target: Target, request: &'a CompileRequest<'a>) -> Outcome<Self> {
        let (toolchain, for_gdb) = (Toolchain::find()?, flags::is_for_gdb()?);
        Ok(Self { toolchain, folder: Folder::new().map_err(io_failure)?, target, for_gdb, request })
    }

    /// Gives the library, the compiler's warnings and its inputs.
    pub(super) fn run(&self, source: &str) -> Outcome<Compiled> {
        let stepped = self.for_gdb.then(|| without_inlined_rust(source));
        let source = stepped.as_deref().unwrap_or(source);
        self.write("source.cpp", source)?;
        let search =
            HeaderSearch { folders: Vec::new(), forced: self.forced(), built_in: &self.headers() };
        for (name, text) in search.needed(source) {
            self.write(&format!("include/{name}"), text)?;
        }
        let mut flags = self.flags();
        let mut compiled = Compiled::default();
        let mut text = self.preprocess(source, &flags, &mut compiled)?;
        let rewritten = self.rewrite(&text)?;
        let needed = match (rewritten.has_volatile, rewritten.has_shared) {
            (false, _) => Watch::Nothing,
            (true, false) => Watch::Accesses,
            (true, true) => Watch::Steps,
        };
        if needed > flags.watch {
            flags.watch = needed;
            text = self.preprocess(source, &flags, &mut compiled)?;
        }
        compiled.log += &self.split_and_compile(&text, &mut flags)?;
        compiled.log += &self.link(&flags)?;
        compiled.binary = self.read("kernels.so")?;
        Ok(compiled)
    }

    /// What the user gives with either of two flags.
    fn operands(&self, flags: [&str; 2]) -> impl Iterator<Item = &'a str> {
        let all = ALLOWED.check(self.request.options.flags_for("host")).unwrap_or_default();
        all.into_iter().filter(move |(flag, _)| flags.contains(flag)).map(|(_, operand)| operand)
    }

    fn forced(&self) -> Vec<&'a str> {
        self.operands(["-include", "-imacros"]).collect()
    }

    /// The built-in headers, but for those that give way to a file in one of the user's folders.
    fn headers(&self) -> Vec<(&'static str, &'static str)> {
        let mut folders = Vec::from_iter(self.operands(["-I", "-isystem"]).map(PathBuf::from));
        for list in ["CPATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(std::env::var_os) {
            folders.extend(std::env::split_paths(&list));
        }
        let is_replaced = |name: &str| {
            language::gives_way(name) && folders.iter().any(|folder| folder.join(name).is_file())
        };
        language::headers().filter(|(name, _)| !is_replaced(name)).collect()
    }

    /// A device's kernels are compiled for this processor, and those for a target that a user typed
    /// for any, unless a flag names one.
    fn flags(&self) -> Flags<'a> {
        let (options, strict) = (self.request.options, self.target.strict);
        let has_flag = |starts: &[&str]| {
            let mut flags = options.flags_for("host").chain(self.toolchain.arguments());
            flags.any(|flag| starts.iter().any(|start| flag.starts_with(start)))
        };
        let is_native = self.request.target_is_from_device && !has_flag(&["-march=", "-mno-"]);
        Flags {
            options,
            strict,
            refuses: self.target.checks_accesses(),
            for_gdb: self.for_gdb,
            watch: if strict { Watch::Accesses } else { Watch::Nothing },
            processor: if is_native && !strict { processor::flags() } else { Vec::new() },
            may_fuse: has_flag(&["-ffp-contract=fast", "-ffast-math", "-Ofast"]),
            has_loops: false,
            avoids_fused_instructions: false,
        }
    }

    fn rewrite(&self, text: &str) -> Outcome<Rewritten> {
        rewrite(text, self.target.strict)
            .map_err(|refusal| Status::new(ErrorKind::Compile, refusal))
    }

    /// Splits the kernels that still compile then. So any error is of the source as it was written.
    fn split_and_compile(&self, text: &str, flags: &mut Flags<'_>) -> Outcome<String> {
        let ban = match flags.watch {
            _ if flags.strict => Some("strict mode watches each thread"),
            _ if flags.for_gdb => Some("a debugger follows each thread"),
            Watch::Accesses | Watch::Steps => Some("the source uses `volatile`"),
            _ => text
                .contains("namespace anygpu_not_split")
                .then_some("`ANYGPU_NO_SPLIT` is defined"),
        };
        let mut splitting = Splitting::new(text, ban);
        loop {
            let unit =
                self.rewrite(&splitting.text())?.text + &splitting.records(self.request.kernels);
            flags.has_loops = splitting.has_loops();
            match self.compile(&unit, flags) {
                Err(failure) if splitting.splits_any() => splitting.retreat(failure.message()),
                outcome => return outcome,
            }
        }
    }

    /// Makes the object file, and gives the warnings.
    fn compile(&self, text: &str, flags: &mut Flags<'_>) -> Outcome<String> {
        self.write("kernels.ii", text)?;
        let is_clang = text.contains("namespace anygpu_compiled_by_clang");
        let mut words = flags.compile(if is_clang { &CLANG } else { &GCC });
        let folder = self.folder.path();
        words.push(format!("-fdebug-prefix-map={}={BUILD_FOLDER}", folder.display()));
        match self.step("kernels.ii", "kernels.o", &words, Some(folder)) {
            Err(failure)
                if failure.message().contains("anygpu_fused")
                    && !flags.avoids_fused_instructions =>
            {
                flags.avoids_fused_instructions = true;
                self.compile(text, flags)
            }
            outcome => outcome,
        }
    }

    /// Makes the library, with the vector forms of `expf` only if the kernels call them.
    fn link(&self, flags: &Flags<'_>) -> Outcome<String> {
        let (folder, mut words) = (Some(self.folder.path()), flags.link());
        let suffix = b"v_expf\0";
        if cfg!(target_arch = "x86_64")
            && self.read("kernels.o")?.windows(suffix.len()).any(|name| name == suffix)
        {
            self.write("vector_exp.cpp", VECTOR_EXP)?;
            self.step("vector_exp.cpp", "vector_exp.o", &flags::vector_exp(), folder)?;
            words.insert(0, "vector_exp.o".to_owned());
        }
        self.step("kernels.o", "kernels.so", &words, folder)
    }

    /// Sets the log and the inputs of `compiled`. It runs in the caller's working folder, which the
    /// user's `-I` flags may count from.
    fn preprocess(
        &self,
        source: &str,
        flags: &Flags<'_>,
        compiled: &mut Compiled,
    ) -> Outcome<String> {
        let folder = self.folder.path().display();
        let own =
            [&format!("-I{folder}/include"), "-MD", &format!("-MF{folder}/source.d"), "-Wp,-v"];
        let flags = [own.map(str::to_owned).into(), flags.preprocess()].concat();
        let log = self.step("source.cpp", "source.ii", &flags, None).map_err(|failure| {
            Status::new(failure.kind(), split_search_list(failure.message()).1)
        })?;
        let folders;
        (folders, compiled.log) = split_search_list(&log);
        compiled.inputs = self.inputs(source, folders).unwrap_or(Inputs::Unknown);
        Ok(String::from_utf8_lossy(&self.read("source.ii")?).into_owned())
    }

    /// `None` if the compiler did not tell where it looked, or what it read.
    fn inputs(&self, source: &str, folders: Option<Vec<PathBuf>>) -> Option<Inputs> {
        let mut read = prerequisites(&String::from_utf8(self.read("source.d").ok()?).ok()?);
        // The rule starts with the source, unless it was not understood.
        read.first()?;
        read.retain(|file| !file.starts_with(self.folder.path()));
        let search =
            HeaderSearch { folders: folders?, forced: self.forced(), built_in: &self.headers() };
        Some(search.confirm(source, &read))
    }

    fn step(
        &self,
        input: &str,
        output: &str,
        flags: &[String],
        working_folder: Option<&Path>,
    ) -> Outcome<String> {
        let folder = self.folder.path();
        let mut command = self.toolchain.command();
        command.arg(folder.join(input)).arg("-o").arg(folder.join(output)).args(flags);
        if let Some(working_folder) = working_folder {
            command.current_dir(working_folder).env("PWD", working_folder);
        }
        command.env("TMPDIR", folder).env("LC_ALL", "C");
        let program = self.toolchain.program().display();
        let failure = |message: String| Status::new(ErrorKind::Compile, message);
        let (status, log) = process::run(&mut command)
            .map_err(|error| failure(format!("cannot run the C++ compiler {program}: {error}")))?;
        // In the list of folders, ours must not pass for one in the working folder.
        let log = log.replace(&format!(" {}/include\n", folder.display()), "");
        let log = log.replace(&format!("{}/", folder.display()), "");
        match log.trim_end() {
            _ if status == 0 => Ok(log),
            "" => {
                Err(failure(format!("the C++ compiler {program} failed (exit status: {status})")))
            }
            diagnostics => Err(failure(diagnostics.to_owned())),
        }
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

/// Lets each function that was translated from Rust be called. Where one is inlined, gdb puts a
/// breakpoint on its caller's line behind the call. Each such function follows a `#line`.
fn without_inlined_rust(source: &str) -> String {
    source.replace(".rs\"\nRS_FN ", ".rs\"\n__device__ inline ")
}

/// Splits the log of `-Wp,-v` into the folders that are searched, or would be if they were there,
/// and the diagnostics.
fn split_search_list(log: &str) -> (Option<Vec<PathBuf>>, String) {
    let Some((list, rest)) = log.split_once("End of search list.") else {
        return (None, log.to_owned());
    };
    let (mut folders, mut diagnostics) = (Vec::new(), String::new());
    for line in list.lines() {
        let ignored =
            line.strip_prefix("ignoring ").and_then(|it| it.split_once('"')?.1.strip_suffix('"'));
        if let Some(folder) = ignored.or(line.strip_prefix(' ')) {
            folders.push(folder.into());
        } else if line.contains("warning: ") || line.contains("error: ") {
            diagnostics.extend([line, "\n"]);
        }
    }
    (Some(folders), diagnostics + rest.trim_start_matches('\n'))
}

/// The prerequisites of the rule for `make` that a compiler writes under `-MD`, the source first.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    // No path holds a NUL, so it can stand for a blank that is part of one.
    let rule =
        rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let files = rule.lines().next().and_then(|line| line.split_once(": ")).unwrap_or_default().1;
    files.split_ascii_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}

//! `anygpu check`: compiles a file, or a folder of recorded Rust kernels, for several targets, and
//! may keep the binaries as a bundle.

mod report;
mod verify;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io, process};

use anygpu::__device::{Recorded, compile_options};
use anygpu::{Checked, CompileOptions, Source};
use rayon::prelude::*;

use crate::{Verdict, output};

/// Compilers recurse deeply, so their threads get the stack that a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The kernel source, or a folder that a run with ANYGPU_RECORD=FOLDER has filled
    #[arg(value_name = "FILE.cu|FOLDER")]
    file: PathBuf,
    /// Targets, such as sm_90,gfx942,host [default: those three, where their compilers are installed]
    #[arg(long, short, value_delimiter = ',')]
    target: Vec<String>,
    /// Give the source CUDA's world on every target: warps of 32, and the macros of nvcc
    #[arg(long)]
    as_cuda: bool,
    /// Define a macro; its value defaults to 1
    #[arg(long, short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Look for headers in this folder too
    #[arg(long, short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Also compile a template instance, such as 'step<float, 2>', or a kernel that a macro makes
    #[arg(long, short, value_name = "NAME")]
    kernel: Vec<String>,
    /// Trade IEEE accuracy for speed
    #[arg(long)]
    fast_math: bool,
    /// Round each multiplication and addition separately
    #[arg(long)]
    no_fused_multiply_add: bool,
    /// The most registers that a thread may use
    #[arg(long, value_name = "COUNT")]
    max_registers: Option<u32>,
    /// Have gpu::Span check its bounds
    #[arg(long)]
    bounds_checks: bool,
    /// Pass a flag to one back end's compiler
    #[arg(long, value_name = "BACKEND=FLAG", value_parser = backend_flag)]
    flag: Vec<(String, String)>,
    /// If every target compiles, write the binaries as a bundle, for a program with no compiler
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    /// Compile nothing, but fail unless this bundle holds every kernel for every target
    #[arg(long, value_name = "FILE", requires = "target", conflicts_with_all = ["emit", "json"])]
    verify: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

fn backend_flag(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((backend @ ("cuda" | "hip" | "host"), flag)) => Ok((backend.into(), flag.into())),
        _ => Err("it must start with cuda=, hip= or host="),
    }
}

/// A target, and the sources that suit it.
type Work<'a> = (&'a str, Vec<Source>);

impl Arguments {
    fn options(&self) -> CompileOptions {
        if self.file.is_dir() {
            return compile_options().bounds_checks(self.bounds_checks);
        }
        let mut options = CompileOptions::new()
            .as_cuda(self.as_cuda)
            .fast_math(self.fast_math)
            .fused_multiply_add(!self.no_fused_multiply_add)
            .bounds_checks(self.bounds_checks);
        options.max_registers = self.max_registers;
        options.flags.clone_from(&self.flag);
        self.define.iter().fold(options, |options, define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            options.define(name, value)
        })
    }

    fn work(&self) -> Result<Vec<Work<'_>>, Box<dyn Error>> {
        if !self.file.is_dir() {
            let source = Source::from_file_with(&self.file, &self.include)?;
            self.protect(source.files())?;
            return Ok(self.targets()?.into_iter().map(|it| (it, vec![source.clone()])).collect());
        }
        let has_lists = !(self.define.is_empty() && self.kernel.is_empty() && self.flag.is_empty());
        let is_for_cpp = self.as_cuda || !self.include.is_empty();
        if has_lists || is_for_cpp || self.fast_math || self.max_registers.is_some() {
            return Err("Rust kernels have options of their own, so a folder takes no --define, \
                        --include, --kernel, --flag, --as-cuda, --fast-math or --max-registers"
                .into());
        }
        let recorded = Recorded::read_all(&self.file)?;
        self.protect(&Vec::from_iter(recorded.iter().map(|it| self.file.join(it.source.name()))))?;
        let with_sources = |target| {
            let is_cpu = gpu_host::compiler().claims(target);
            let suitable = recorded.iter().filter(|kernel| kernel.is_for_cpu == is_cpu);
            let sources: Vec<_> = suitable.map(|kernel| kernel.source.clone()).collect();
            if sources.is_empty() {
                return Err(format!("{} holds no kernel for {target}", self.file.display()).into());
            }
            Ok((target, sources))
        };
        self.targets()?.into_iter().map(with_sources).collect()
    }

    fn protect(&self, sources: &[PathBuf]) -> Result<(), String> {
        match &self.emit {
            Some(path) if sources.iter().any(|file| is_same_file(file, path)) => {
                Err(format!("{} is kernel source, which --emit would destroy", path.display()))
            }
            _ => Ok(()),
        }
    }

    fn targets(&self) -> Result<Vec<&str>, &'static str> {
        if !self.target.is_empty() {
            return Ok(self.target.iter().map(|target| target.trim()).collect());
        }
        let defaults = [
            ("sm_90", gpu_cuda::compiler()),
            ("gfx942", gpu_hip::compiler()),
            ("host", gpu_host::compiler()),
        ];
        let mut targets = Vec::new();
        for (target, compiler) in defaults {
            match compiler.identity() {
                Ok(_) => targets.push(target),
                Err(_) => output::note(format_args!("skipping {target}: its compiler is absent")),
            }
        }
        if targets.is_empty() {
            Err("there is no compiler; see `anygpu doctor`")
        } else {
            Ok(targets)
        }
    }
}

/// A target, and what its compiler answered for each source.
struct Answer<'a> {
    target: &'a str,
    /// Each with the name of its file, if that is one of a folder's.
    results: Vec<(Option<String>, anygpu::Result<Checked>)>,
}

impl Answer<'_> {
    fn compiled(&self) -> impl Iterator<Item = &Checked> {
        self.results.iter().flat_map(|(_, result)| result)
    }

    fn is_ok(&self) -> bool {
        self.results.iter().all(|(_, result)| result.is_ok())
    }
}

pub fn run(arguments: &Arguments) -> Verdict {
    if let Some(bundle) = &arguments.verify {
        return verify::run(arguments, bundle);
    }
    let answers = match compile(arguments) {
        Ok(answers) => answers,
        Err(error) if arguments.json => {
            output::json(&report::document(&arguments.file, &[], Some(error.to_string())))?;
            return Ok(false);
        }
        Err(error) => return Err(error),
    };
    if arguments.json {
        output::json(&report::document(&arguments.file, &answers, None))?;
    } else {
        report::print(&answers)?;
    }
    Ok(answers.iter().all(Answer::is_ok))
}

fn compile(arguments: &Arguments) -> Result<Vec<Answer<'_>>, Box<dyn Error>> {
    let (work, options) = (arguments.work()?, arguments.options());
    let kernels: Vec<_> = arguments.kernel.iter().map(String::as_str).collect();
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
    let mut answers = Vec::new();
    for (target, sources) in work {
        let check = |source: &Source| {
            let file = arguments.file.is_dir().then(|| source.name().to_owned());
            (file, anygpu::check_with(source, target, &options, &kernels))
        };
        let results = threads.install(|| sources.par_iter().with_max_len(1).map(check).collect());
        answers.push(Answer { target, results });
    }
    if let Some(path) = arguments.emit.as_ref().filter(|_| answers.iter().all(Answer::is_ok)) {
        let bundle = Checked::bundle(answers.iter().flat_map(Answer::compiled));
        replace(path, &bundle)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(answers)
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    matches!((first.canonicalize(), second.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// Writes a file so that a build running beside this never embeds half of it.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming would put a file in the place of a link, a pipe or `/dev/null`.
    if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let partial = path.with_extension(format!("{}.partial", process::id()));
    let result = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path));
    result.inspect_err(|_| drop(fs::remove_file(&partial)))
}

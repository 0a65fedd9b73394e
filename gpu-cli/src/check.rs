//! `anygpu check`: compiles a file for several targets, and may keep the binaries as a bundle.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use anygpu::{Checked, CompileOptions, Source};
use serde_json::{Value, json};

use crate::{Verdict, output};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The kernel source
    #[arg(value_name = "FILE.cu")]
    file: PathBuf,
    /// Targets, such as sm_90,gfx942,host [default: those three, where their compilers are installed]
    #[arg(long, short, value_delimiter = ',')]
    target: Vec<String>,
    /// Define a macro; its value defaults to 1
    #[arg(long, short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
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
    /// If every target compiles, write the binaries as a bundle that `kernels!` can embed
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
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

impl Arguments {
    fn options(&self) -> CompileOptions {
        let mut options = CompileOptions::new()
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

/// A target, and what its compiler answered.
type Answer<'a> = (&'a str, anygpu::Result<Checked>);

pub fn run(arguments: &Arguments) -> Verdict {
    let answers = match compile(arguments) {
        Ok(answers) => answers,
        Err(error) if arguments.json => {
            output::json(&document(&arguments.file, &[], Some(error.to_string())))?;
            return Ok(false);
        }
        Err(error) => return Err(error),
    };
    if arguments.json {
        output::json(&document(&arguments.file, &answers, None))?;
    } else {
        print(&answers)?;
    }
    Ok(all_compiled(&answers))
}

fn compile(arguments: &Arguments) -> Result<Vec<Answer<'_>>, Box<dyn std::error::Error>> {
    let source = Source::from_file(&arguments.file)?;
    if let Some(path) = &arguments.emit
        && source.files().iter().any(|file| is_same_file(file, path))
    {
        return Err(
            format!("{} is kernel source, which --emit would destroy", path.display()).into()
        );
    }
    let kernels: Vec<_> = arguments.kernel.iter().map(String::as_str).collect();
    let check =
        |target| (target, anygpu::check_with(&source, target, &arguments.options(), &kernels));
    let answers: Vec<_> = arguments.targets()?.into_iter().map(check).collect();
    if let Some(path) = arguments.emit.as_ref().filter(|_| all_compiled(&answers)) {
        let bundle = Checked::bundle(answers.iter().flat_map(|(_, answer)| answer));
        replace(path, &bundle)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(answers)
}

fn all_compiled(answers: &[Answer<'_>]) -> bool {
    answers.iter().all(|(_, answer)| answer.is_ok())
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

fn print(answers: &[Answer<'_>]) -> io::Result<()> {
    let cell = |count: Option<usize>| count.map_or("-".to_owned(), |count| count.to_string());
    let mut rows = Vec::new();
    for (target, answer) in answers {
        let checked = match answer {
            Ok(checked) => checked,
            Err(error) => {
                output::note(format_args!("{target} failed:\n{}\n", error.message().trim_end()));
                continue;
            }
        };
        if !checked.warnings().is_empty() {
            output::note(format_args!("{target} warns:\n{}", checked.warnings()));
        }
        rows.extend(checked.kernels().iter().map(|kernel| {
            let usage = kernel.usage;
            let registers = cell(usage.registers.map(|count| count as usize));
            let (shared, spilled) = (cell(usage.shared_bytes), cell(usage.spill_bytes));
            [(*target).to_owned(), kernel.name.clone(), registers, shared, spilled]
        }));
    }
    output::table(["target", "kernel", "registers", "shared bytes", "spilled bytes"], &rows)?;

    let compiled: Vec<_> = answers.iter().flat_map(|(_, answer)| answer).collect();
    for name in compiled.iter().take(1).flat_map(|checked| checked.unchecked_templates()) {
        output::note(format_args!("template `{name}` is unchecked: add --kernel '{name}<...>'"));
    }
    output::line(format_args!("{} of {} targets compiled", compiled.len(), answers.len()))
}

fn document(file: &Path, answers: &[Answer<'_>], error: Option<String>) -> Value {
    let target = |(target, answer): &Answer<'_>| {
        let checked = answer.as_ref().ok();
        let kernels = checked.into_iter().flat_map(Checked::kernels).map(|kernel| {
            json!({
                "name": kernel.name,
                "registers": kernel.usage.registers,
                "shared_bytes": kernel.usage.shared_bytes,
                "spill_bytes": kernel.usage.spill_bytes,
            })
        });
        json!({
            "target": target,
            "ok": answer.is_ok(),
            "error": answer.as_ref().err().map(anygpu::Error::message),
            "warnings": checked.map_or("", Checked::warnings),
            "kernels": kernels.collect::<Value>(),
            "unchecked_templates": checked.map_or(&[][..], Checked::unchecked_templates),
        })
    };
    json!({
        "file": file.to_string_lossy(),
        "ok": error.is_none() && all_compiled(answers),
        "error": error,
        "targets": answers.iter().map(target).collect::<Value>(),
    })
}

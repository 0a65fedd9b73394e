//! What `anygpu check` prints, for people and as JSON.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anygpu::{Checked, CheckedKernel};
use serde_json::{Value, json};

use super::Answer;
use crate::output;

impl Answer<'_> {
    /// Each kernel, with the name of its file if that is one of a folder's.
    fn kernels(&self) -> impl Iterator<Item = (Option<&str>, &CheckedKernel)> {
        self.results.iter().flat_map(|(file, result)| {
            result.iter().flat_map(Checked::kernels).map(|kernel| (file.as_deref(), kernel))
        })
    }

    /// How each kernel's threads run on the CPU.
    fn schedules(&self) -> impl Iterator<Item = (&str, &str)> {
        self.kernels().filter_map(|(file, kernel)| {
            Some((file.unwrap_or(&kernel.name), kernel.schedule.as_deref()?))
        })
    }

    fn error(&self) -> Option<String> {
        let errors = self.results.iter().filter_map(|(_, result)| result.as_ref().err());
        (!self.is_ok()).then(|| distinct(errors.map(anygpu::Error::message)))
    }

    fn warnings(&self) -> String {
        distinct(self.compiled().map(Checked::warnings))
    }

    /// The warnings, less the one that [`shared_warnings`] gives once for all targets.
    fn own_warnings(&self) -> String {
        let shared = self.compiled().filter_map(Checked::warning_of_32_lanes);
        shared.fold(self.warnings(), |all, shared| all.replace(&format!("{shared}\n"), ""))
    }

    /// The kernels of a file. Those of a folder differ between targets by design.
    fn kernel_names(&self) -> BTreeSet<&str> {
        self.kernels().filter(|(file, _)| file.is_none()).map(|(_, it)| &*it.name).collect()
    }

    fn unchecked_templates(&self) -> Vec<&String> {
        self.compiled().flat_map(Checked::unchecked_templates).collect()
    }
}

/// Joins texts, each once: a kernel's variants share its faults, and all share a missing compiler.
fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut kept = Vec::new();
    for text in texts {
        if !text.is_empty() && !kept.contains(&text) {
            kept.push(text);
        }
    }
    kept.join("\n")
}

/// The warnings that are about the source as a whole: it would not do the same on every target.
fn shared_warnings(answers: &[Answer<'_>]) -> Vec<String> {
    let lanes = answers.iter().flat_map(Answer::compiled).find_map(Checked::warning_of_32_lanes);
    let all: BTreeSet<_> = answers.iter().flat_map(Answer::kernel_names).collect();
    let lacks = |answer: &Answer<'_>| {
        let names = answer.kernel_names();
        let missing: Vec<_> = all.difference(&names).map(|name| format!("`{name}`")).collect();
        (!missing.is_empty()).then(|| {
            format!(
                "warning: {} has only {} of {} kernels, and lacks {}. An `#if` hides them there; \
                 `--as-cuda` gives every target nvcc's macros, such as `__CUDA_ARCH__`.",
                answer.target,
                names.len(),
                all.len(),
                missing.join(", ")
            )
        })
    };
    let fewer = answers.iter().filter(|answer| answer.is_ok()).filter_map(lacks);
    lanes.map(str::to_owned).into_iter().chain(fewer).collect()
}

pub(super) fn print(answers: &[Answer<'_>]) -> io::Result<()> {
    let cell = |count: Option<usize>| count.map_or("-".to_owned(), |count| count.to_string());
    let mut rows = Vec::new();
    for answer in answers {
        let (target, warnings) = (answer.target, answer.own_warnings());
        if let Some(error) = answer.error() {
            output::note(format_args!("{target} failed:\n{}\n", error.trim_end()));
        }
        if !warnings.is_empty() {
            output::note(format_args!("{target} warns:\n{warnings}"));
        }
        rows.extend(answer.kernels().map(|(file, CheckedKernel { name, usage, .. })| {
            let registers = cell(usage.registers.map(|count| count as usize));
            let (shared, spilled) = (cell(usage.shared_bytes), cell(usage.spill_bytes));
            [target.to_owned(), file.unwrap_or(name).to_owned(), registers, shared, spilled]
        }));
    }
    output::table(["target", "kernel", "registers", "shared bytes", "spilled bytes"], &rows)?;

    for answer in answers {
        for (name, schedule) in answer.schedules() {
            output::line(format_args!("on {}, `{name}` runs as: {schedule}", answer.target))?;
        }
    }

    let compiled: Vec<_> = answers.iter().filter(|answer| answer.is_ok()).collect();
    for name in compiled.iter().take(1).flat_map(|answer| answer.unchecked_templates()) {
        output::note(format_args!("template `{name}` is unchecked: add --kernel '{name}<...>'"));
    }
    for answer in compiled.iter().filter(|answer| answer.kernels().next().is_none()) {
        output::line(format_args!("{} has no kernel to list", answer.target))?;
    }
    output::line(format_args!("{} of {} targets compiled", compiled.len(), answers.len()))?;
    // They come last, where they cannot scroll out of sight.
    shared_warnings(answers).iter().for_each(|warning| output::note(format_args!("\n{warning}")));
    Ok(())
}

pub(super) fn document(file: &Path, answers: &[Answer<'_>], error: Option<String>) -> Value {
    let kernel = |(file, kernel): (Option<&str>, &CheckedKernel)| {
        let mut fields = json!({
            "name": kernel.name,
            "registers": kernel.usage.registers,
            "shared_bytes": kernel.usage.shared_bytes,
            "spill_bytes": kernel.usage.spill_bytes,
        });
        if let Some(file) = file {
            fields["file"] = file.into();
        }
        fields
    };
    let target = |answer: &Answer<'_>| {
        json!({
            "target": answer.target,
            "ok": answer.is_ok(),
            "error": answer.error(),
            "warnings": answer.warnings(),
            "kernels": answer.kernels().map(kernel).collect::<Value>(),
            "schedules": answer.schedules().collect::<Value>(),
            "unchecked_templates": answer.unchecked_templates(),
        })
    };
    json!({
        "file": file.to_string_lossy(),
        "ok": error.is_none() && answers.iter().all(Answer::is_ok),
        "error": error,
        "warnings": shared_warnings(answers),
        "targets": answers.iter().map(target).collect::<Value>(),
    })
}

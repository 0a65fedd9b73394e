//! Each kernel's resources, read from the assembler's part of the log.

use std::collections::HashMap;

use gpu_core::backend::{Compiled, KernelUsage};

/// Fills in `usage`, and leaves only the warnings in the log.
pub fn move_from_log(compiled: &mut Compiled) {
    let mut found: HashMap<&str, KernelUsage> = HashMap::new();
    let mut warnings = Vec::new();
    // The kernel being assembled, and the function (it or a callee) whose frame comes next.
    let (mut kernel, mut function) = ("", "");
    for line in compiled.log.lines() {
        if let Some(spilled) = number_before(line, " bytes spill stores") {
            found.entry(function).or_default().spill_bytes = Some(spilled);
        } else if !line.starts_with("ptxas info") {
            warnings.push(line);
        } else if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            kernel = rest.split('\'').next().unwrap_or(rest);
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            function = name.trim();
        } else if let Some(registers) = number_before(line, " registers") {
            let usage = found.entry(kernel).or_default();
            usage.registers = u32::try_from(registers).ok();
            usage.shared_bytes = Some(number_before(line, " bytes smem").unwrap_or(0));
        }
    }
    let usage = compiled.kernels.iter().map(|name| found.get(name.as_str()).copied());
    compiled.usage = usage.collect::<Option<_>>().unwrap_or_default();
    compiled.log = warnings.join("\n").trim().to_owned();
}

fn number_before(line: &str, unit: &str) -> Option<usize> {
    line.split_once(unit)?.0.rsplit(' ').next()?.parse().ok()
}

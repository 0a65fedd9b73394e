//! `anygpu selftest`: the conformance checks on the user's own device, as a report for a bug tracker.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anygpu::{Auto, Device, GpuBackend};
use gpu_conformance::Check;
use gpu_core::units::Bytes;
use serde_json::{Value, json};

use crate::{Verdict, output};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Run only the checks whose names contain one of these
    filters: Vec<String>,
    /// Also run the checks that need gigabytes of memory
    #[arg(long)]
    heavy: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// The panics of the running check, on any of its threads, each with its place.
static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

enum Finding {
    Passed,
    Skipped(&'static str),
    Failed(String),
}

impl Finding {
    fn word(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Skipped(_) => "skipped",
            Self::Failed(_) => "failed",
        }
    }

    fn detail(&self) -> Option<&str> {
        match self {
            Self::Passed => None,
            Self::Skipped(reason) => Some(reason),
            Self::Failed(account) => Some(account),
        }
    }
}

pub fn run(arguments: &Arguments) -> Verdict {
    let mut checks = gpu_conformance::checks::<Auto>();
    let Arguments { filters, .. } = arguments;
    checks.retain(|check| filters.is_empty() || filters.iter().any(|it| check.name().contains(it)));
    if checks.is_empty() {
        return Err(format!("no check's name contains any of {filters:?}").into());
    }
    let device = anygpu::open()?;
    let setting = setting(&device);
    if !arguments.json {
        setting
            .iter()
            .try_for_each(|(key, value)| output::line(format_args!("{key:13}{value}")))?;
        output::line("")?;
    }

    panic::set_hook(Box::new(|panic| {
        PANICS.lock().unwrap_or_else(PoisonError::into_inner).push(panic.to_string());
    }));
    let (started, mut findings) = (Instant::now(), Vec::new());
    for check in checks {
        let finding = match reason_to_skip(&check, &device, arguments.heavy) {
            Some(reason) => Finding::Skipped(reason),
            None => perform(&check, device.info().ordinal),
        };
        // Line by line, so that a driver that kills the process still leaves most of a report.
        if !arguments.json {
            output::line(format_args!("{:9}{}", finding.word(), check.name()))?;
            for line in finding.detail().unwrap_or_default().lines() {
                output::line(format_args!("{:11}{line}", ""))?;
            }
        }
        findings.push((check.name(), finding));
    }
    drop(panic::take_hook());

    let count = |word| findings.iter().filter(|(_, finding)| finding.word() == word).count();
    let [passed, failed, skipped] = ["passed", "failed", "skipped"].map(count);
    let seconds = started.elapsed().as_secs_f64();
    if arguments.json {
        let entry = |(name, finding): &(&str, Finding)| json!({ "name": name, "result": finding.word(), "detail": finding.detail() });
        let checks: Value = findings.iter().map(entry).collect();
        let totals = json!({ "passed": passed, "failed": failed, "skipped": skipped });
        let setting: Value = setting.into_iter().collect();
        output::json(
            &json!({ "setting": setting, "checks": checks, "totals": totals, "seconds": seconds }),
        )?;
    } else {
        output::line(format_args!(
            "\n{passed} passed, {failed} failed, {skipped} skipped, in {seconds:.1} s"
        ))?;
    }
    Ok(failed == 0)
}

/// What a reader of the report needs to know about the machine.
fn setting(device: &Device<Auto>) -> [(&'static str, String); 7] {
    let info = device.info();
    let compiler = device.backend().compiler().identity();
    let mut variables: Vec<_> = std::env::vars_os()
        .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ANYGPU_"))
        .map(|(name, value)| format!("{}={value:?}", name.display()))
        .collect();
    variables.sort();
    let memory = Bytes(info.total_memory);
    [
        ("anygpu", env!("CARGO_PKG_VERSION").to_owned()),
        ("system", format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)),
        ("device", format!("{device}, {memory}, warps of {}", info.warp_size)),
        ("target", info.architecture.clone()),
        ("driver", info.driver_version.clone()),
        ("compiler", compiler.unwrap_or_else(|status| status.to_string()).replace('\n', "; ")),
        ("variables", variables.join(" ")),
    ]
}

fn reason_to_skip(check: &Check<Auto>, device: &Device<Auto>, heavy: bool) -> Option<&'static str> {
    let switch = |name| gpu_core::settings::switch(name).ok().flatten();
    let checks = gpu_core::settings::Checks::from_env(false).unwrap_or_default();
    let info = device.info();
    let checks_skip_the_pool = info.is_strict || checks.guard || checks.nan && info.is_cpu;
    let is_unpooled = checks_skip_the_pool || switch("ANYGPU_POOL") == Some(false);
    let checks_wait = !info.is_cpu && (checks.nan || checks.guard);
    let topic = check.name().split("::").next();
    match topic {
        _ if check.is_heavy() && !heavy => Some("needs --heavy"),
        Some("pool" | "gated_order") if is_unpooled => Some("needs the pool"),
        Some("order" | "gated_order") if checks_wait || switch("ANYGPU_SYNC") == Some(true) => {
            Some("needs calls that do not wait")
        }
        _ => None,
    }
}

fn perform(check: &Check<Auto>, ordinal: usize) -> Finding {
    // A check's second device is the next one, or the same again if there is no other.
    let open = |nth| Auto::open((ordinal + nth) % Auto::count()?);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| check.run(open)));
    let panics = std::mem::take(&mut *PANICS.lock().unwrap_or_else(PoisonError::into_inner));
    match outcome {
        Ok(Ok(())) => Finding::Passed,
        Ok(Err(error)) => Finding::Failed(error.to_string()),
        Err(_) => Finding::Failed(panics.join("\n")),
    }
}

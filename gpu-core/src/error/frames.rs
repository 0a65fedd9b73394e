//! A backtrace, trimmed to the user's frames and resolved only when it is shown.

use std::backtrace::Backtrace;
use std::fmt::Write;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Crates whose frames tell a user nothing.
const TOOLCHAIN_CRATES: &[&str] = &["alloc", "core", "std", "test"];
const OWN_PACKAGES: &[&str] = &[
    "anygpu",
    "gpu-algo",
    "gpu-conformance",
    "gpu-core",
    "gpu-cuda",
    "gpu-hip",
    "gpu-host",
    "gpu-loops",
    "gpu-math",
    "gpu-mpi",
    "gpu-vendor",
];

/// The frame below `main` and below each thread's closure.
const RUNTIME_ENTRY: &str = "__rust_begin_short_backtrace";

pub(super) struct Frames {
    unresolved: AssertUnwindSafe<Backtrace>,
    text: OnceLock<String>,
}

impl Frames {
    pub fn capture() -> Option<Self> {
        std::env::var_os("RUST_BACKTRACE").filter(|value| value != "0")?;
        let unresolved = AssertUnwindSafe(Backtrace::force_capture());
        Some(Self { unresolved, text: OnceLock::new() })
    }

    /// One frame a line, each line preceded by a line break.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| users_frames(&self.unresolved.to_string()))
    }
}

/// The standard library gives its frames only as text. Each is a line with a number and a name, and
/// then perhaps one with `at file:line:column`.
fn users_frames(printed: &str) -> String {
    let mut text = String::new();
    let mut lines = printed.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        let name = line.split_once(": ").map_or(line, |(_, name)| name);
        let place = lines.next_if(|line| line.starts_with("at ")).and_then(file_and_line);
        if name.contains(RUNTIME_ENTRY) {
            break;
        }
        if is_hidden_name(name) || place.as_ref().is_some_and(|(file, _)| is_hidden_file(file)) {
            continue;
        }
        let _ = write!(text, "\n    {name}");
        if let Some((file, line)) = place {
            let _ = write!(text, " at {}:{line}", file.display());
        }
    }
    text
}

/// A file under the working folder is printed from there, which may cut off its package's name.
fn file_and_line(line: &str) -> Option<(PathBuf, u32)> {
    fn last_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let without_column = last_number(line.strip_prefix("at ")?)?;
    let (file, line) = last_number(without_column.0).unwrap_or(without_column);
    Some((std::path::absolute(file).ok()?, line))
}

fn is_hidden_name(name: &str) -> bool {
    let is_hidden = |(root, _): (&str, _)| {
        TOOLCHAIN_CRATES.contains(&root) || OWN_PACKAGES.contains(&&*root.replace('_', "-"))
    };
    name == "<unknown>" || name.trim_start_matches('<').split_once("::").is_some_and(is_hidden)
}

/// With line tables alone, an inlined frame has no crate in its name, and only its file tells. That
/// is under `gpu-core/src` in a checkout, and under `gpu-core-1.2.3/src` from a registry.
fn is_hidden_file(file: &Path) -> bool {
    let is_own = |folder: &str| {
        let mut endings = OWN_PACKAGES.iter().filter_map(|package| folder.strip_prefix(package));
        endings.any(|ending| {
            ending.trim_start_matches(|c| matches!(c, '-' | '.' | '0'..='9')).is_empty()
        })
    };
    let package = file.ancestors().find(|folder| folder.ends_with("src")).and_then(Path::parent);
    file.starts_with("/rustc")
        || package.and_then(|it| it.file_name()?.to_str()).is_some_and(is_own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_frames_are_kept() {
        let printed = "   0: gpu_core::error::Error::new
   1: zeros<f32>
             at /git/gpu-core/src/stream/mod.rs:10:5
   2: solver::step
             at /home/a: b/src/step.rs:20:9
   3: <unknown>
   4: solver::run
   5: solver::main
             at /home/src/main.rs:7
   6: std::sys::backtrace::__rust_begin_short_backtrace
   7: main
";
        let kept = [
            "solver::step at /home/a: b/src/step.rs:20",
            "solver::run",
            "solver::main at /home/src/main.rs:7",
        ];
        assert_eq!(users_frames(printed), format!("\n    {}", kept.join("\n    ")));
    }

    #[test]
    fn files_are_hidden_by_their_package() {
        let hidden = |file| is_hidden_file(Path::new(file));
        assert!(hidden("/git/anygpu/gpu-core/src/error/mod.rs"));
        assert!(hidden("/registry/src/index/gpu-core-0.1.0/src/raw.rs"));
        assert!(!hidden("/home/anygpu-solver/src/main.rs"));
        assert!(!hidden("/home/anygpu/examples/stream.rs"));
    }
}

//! A backtrace, trimmed to the user's frames and resolved only when it is shown.

use std::fmt::Write;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::OnceLock;

use backtrace::Backtrace;

/// Crates whose frames tell a user nothing.
const TOOLCHAIN_CRATES: &[&str] = &["alloc", "core", "std", "test"];
const OWN_PACKAGES: &[&str] = &[
    "anygpu",
    "backtrace",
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
        let unresolved = AssertUnwindSafe(Backtrace::new_unresolved());
        Some(Self { unresolved, text: OnceLock::new() })
    }

    /// One frame a line, each line preceded by a line break.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let mut trace = self.unresolved.clone();
            trace.resolve();
            let mut text = String::new();
            for symbol in trace.frames().iter().flat_map(|frame| frame.symbols()) {
                let Some(name) = symbol.name().map(|name| format!("{name:#}")) else { continue };
                if name.contains(RUNTIME_ENTRY) {
                    break;
                }
                if is_hidden_name(&name) || symbol.filename().is_some_and(is_hidden_file) {
                    continue;
                }
                let _ = write!(text, "\n    {name}");
                if let (Some(file), Some(line)) = (symbol.filename(), symbol.lineno()) {
                    let _ = write!(text, " at {}:{line}", file.display());
                }
            }
            text
        })
    }
}

fn is_hidden_name(name: &str) -> bool {
    name.trim_start_matches('<').split_once("::").is_some_and(|(root, _)| {
        TOOLCHAIN_CRATES.contains(&root) || OWN_PACKAGES.contains(&&*root.replace('_', "-"))
    })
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
    fn files_are_hidden_by_their_package() {
        let hidden = |file| is_hidden_file(Path::new(file));
        assert!(hidden("/git/anygpu/gpu-core/src/error/mod.rs"));
        assert!(hidden("/registry/src/index/gpu-core-0.1.0/src/raw.rs"));
        assert!(!hidden("/home/anygpu-solver/src/main.rs"));
        assert!(!hidden("/home/anygpu/examples/stream.rs"));
    }
}

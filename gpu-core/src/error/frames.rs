//! A backtrace, trimmed to the user's frames and resolved only when it is shown.

use std::fmt::Write;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;

use backtrace::Backtrace;

/// Crates whose frames tell a user nothing.
const HIDDEN: &[&str] = &[
    "alloc::",
    "anygpu::",
    "backtrace::",
    "core::",
    "gpu_algo::",
    "gpu_core::",
    "gpu_host::",
    "gpu_mpi::",
    "std::",
    "test::",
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
                let in_toolchain = symbol.filename().is_some_and(|file| file.starts_with("/rustc"));
                let path = name.trim_start_matches('<');
                if in_toolchain || HIDDEN.iter().any(|prefix| path.starts_with(prefix)) {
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

//! Checks an error of the gallery against the source lines that it names.

use std::panic::Location;

use anygpu::{Error, ErrorKind, Result};

const RUST: &str = include_str!("gallery.rs");
const KERNELS: &str = include_str!("gallery.cu");
const MANUAL: &str = include_str!("../../docs/debugging.md");

pub struct Caught {
    error: Error,
    /// The line that checks it. The bug is above that, in the same test.
    checked_at: usize,
}

#[track_caller]
pub fn faulted<T>(result: Result<T>, words: &str) -> Caught {
    refused(result, ErrorKind::KernelFault, words)
}

#[track_caller]
pub fn refused<T>(result: Result<T>, kind: ErrorKind, words: &str) -> Caught {
    let Err(error) = result else { panic!("the bug went unnoticed") };
    let caught = Caught { error, checked_at: Location::caller().line() as usize };
    println!("{}\n", caught.text());
    assert_eq!(caught.error.kind(), kind);
    assert!(caught.text().contains(words));
    caught
}

impl Caught {
    /// The fault is certain, and names this kernel, its launch, and its line that holds `code`.
    #[track_caller]
    pub fn in_kernel(self, kernel: &str, code: &str) -> Self {
        let fault = self.error.fault().unwrap();
        assert!(fault.is_certain() && fault.block_and_thread().is_some());
        assert_eq!(fault.kernel(), kernel);
        self.assert_line_holds(fault.launched_at(), &format!("bugs.{kernel}("));
        let (file, line) = fault.source_line().unwrap();
        assert_eq!(file, "tests/debugging/gallery.cu");
        assert!(KERNELS.lines().nth(line as usize - 1).unwrap().contains(code));
        self
    }

    /// The error is that of the call on the line that holds `code`.
    #[track_caller]
    pub fn in_call(self, code: &str) -> Self {
        self.assert_line_holds(self.error.location(), code);
        self
    }

    /// The error names the buffer with this label, and its allocation.
    #[track_caller]
    pub fn on_buffer(self, label: &str) -> Self {
        assert!(self.text().contains(&format!("buffer {label:?} of")));
        self.on_memory_from(&format!("with_label({label:?})"))
    }

    /// The error names memory that was allocated on the line that holds `code`.
    #[track_caller]
    pub fn on_memory_from(self, code: &str) -> Self {
        let line = self.line_above_with(code);
        assert!(self.text().contains(&format!("allocated at tests/debugging/gallery.rs:{line}:")));
        self
    }

    /// The manual shows this very message, but for its numbers and the processor's name.
    #[track_caller]
    pub fn is_in_the_manual(&self) {
        assert!(outline(MANUAL).contains(&outline(&self.text())), "update docs/debugging.md");
    }

    fn text(&self) -> String {
        self.error.to_string().split("\n  backtrace:").next().unwrap().to_owned()
    }

    #[track_caller]
    fn assert_line_holds(&self, location: &Location<'_>, code: &str) {
        let found = (location.file(), location.line() as usize);
        assert_eq!(found, ("tests/debugging/gallery.rs", self.line_above_with(code)));
    }

    fn line_above_with(&self, code: &str) -> usize {
        let above: Vec<_> = RUST.lines().take(self.checked_at - 1).collect();
        above.iter().rposition(|line| line.contains(code)).unwrap() + 1
    }
}

/// The words of `text` that have no digit, up to the device's name on each line.
fn outline(text: &str) -> String {
    let lines = text.lines().filter_map(|line| line.split(" on host:").next());
    let words = lines.flat_map(str::split_whitespace);
    words.filter(|word| !word.contains(char::is_numeric)).collect::<Vec<_>>().join(" ")
}

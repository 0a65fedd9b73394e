//! Finding the text of the lines that a fault names.
//!
//! C++ comes from the text that was compiled, so it is right wherever the program runs. Rust is not
//! kept in a program, and comes from its file if that is still as it was built.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use gpu_source::Source;
use gpu_source::lex::Lexer;

use crate::Fault;
use crate::error::Excerpt;
use crate::lock::Lock;

/// A module may be dropped before its fault is met, so sources are kept until this much is newer.
const MOST_BYTES: usize = 8 << 20;

/// The sources that a device has compiled.
#[derive(Default)]
pub(crate) struct Sources(Lock<Kept>);

#[derive(Default)]
struct Kept {
    /// Newest first.
    sources: VecDeque<Source>,
    bytes: usize,
}

impl Sources {
    pub fn add(&self, source: &Source) {
        let kept = &mut *self.0.lock();
        kept.sources.push_front(source.clone());
        kept.bytes += source.text().len();
        while kept.bytes - source.text().len() > MOST_BYTES {
            kept.bytes -= kept.sources.pop_back().map_or(0, |oldest| oldest.text().len());
        }
    }

    /// Gives `fault` the text of its lines in the kernel, or with none that of its launch. A process
    /// that is `dying` waits for no lock.
    pub fn quote(&self, fault: &mut Fault, dying: bool) {
        let Some(kept) = (if dying { self.0.try_lock() } else { Some(self.0.lock()) }) else {
            return;
        };
        let in_kernel = |(file, line): &(String, u32)| {
            let text = kept.line(fault.kernel(), file, *line).or_else(|| rust_line(file, *line))?;
            Excerpt::new(file, *line, &text)
        };
        let lines = fault.source.iter().chain(&fault.other_source);
        let mut excerpts: Vec<_> = lines.filter_map(in_kernel).collect();
        excerpts.dedup();
        if fault.source.is_none() && fault.certain {
            let (file, line) = (fault.launched_at().file(), fault.launched_at().line());
            excerpts.extend(rust_line(file, line).and_then(|text| Excerpt::new(file, line, &text)));
        }
        fault.excerpts = excerpts;
    }
}

impl Kept {
    /// The line, if all the sources that may hold `kernel` agree on it. Many are called `<source>`.
    fn line(&self, kernel: &str, file: &str, line: u32) -> Option<String> {
        // C++ that was made from Rust has that file's line numbers, but not its text.
        let is_verbatim = |source: &&Source| !is_rust(file) || source.name() == file;
        let name = crate::compile::bare_name(kernel);
        let has_kernel = |source: &&Source| source.text().contains(name);
        // A macro may have pasted the name together.
        let is_written = self.sources.iter().any(|source| has_kernel(&source));
        let candidates = self
            .sources
            .iter()
            .filter(is_verbatim)
            .filter(|source| !is_written || has_kernel(source));
        let mut texts = candidates.filter_map(|source| line_in(source.text(), file, line));
        let first = texts.next()?;
        texts.all(|text| text == first).then(|| first.to_owned())
    }
}

/// The part of `text` that its `#line` directives call `line` of `file`.
fn line_in<'a>(text: &'a str, file: &str, line: u32) -> Option<&'a str> {
    let mut lexer = Lexer::new(text);
    while let Some(token) = lexer.next() {
        let is_code = token.directive_words().next().is_none_or(|word| word.text != "line");
        if is_code && token.line == line && lexer.file().is_some_and(|name| **name == *file) {
            let start = text[..token.offset].rfind('\n').map_or(0, |newline| newline + 1);
            return text[start..].lines().next();
        }
    }
    None
}

fn is_rust(file: &str) -> bool {
    Path::new(file).extension().is_some_and(|ending| ending == "rs")
}

/// A line of a Rust file, unless the file is newer than the program.
fn rust_line(file: &str, line: u32) -> Option<String> {
    let program = std::env::current_exe().ok().filter(|_| is_rust(file))?;
    // The name starts at the workspace, which usually holds the package and the program.
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let folders = package.iter().chain([&program]).flat_map(|path| path.ancestors());
    let path = folders.chain([Path::new("")]).map(|it| it.join(file)).find(|it| it.is_file())?;
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    if modified(&path)? > modified(&program)? {
        return None;
    }
    let text = std::fs::read_to_string(path).ok()?;
    text.lines().nth(usize::try_from(line).ok()?.checked_sub(1)?).map(str::to_owned)
}

//! A kernel source as one text, whose `#line` directives lead back to the user's files.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::include;
use crate::lex::{UNNAMED, line_directive};

/// The C++ source of a module, with its local includes already in place. It is cheap to clone.
///
/// Diagnostics name the file and line that each part came from.
#[derive(Clone)]
pub struct Source(Arc<Inner>);

struct Inner {
    name: Cow<'static, str>,
    text: Cow<'static, str>,
    files: Vec<PathBuf>,
}

impl Source {
    /// The most bytes that a source may have, with its includes.
    pub const MAX_BYTES: usize = 16 << 20;

    /// Source text, which diagnostics call `<source>`.
    pub fn new(text: impl AsRef<str>) -> Self {
        Self::named(UNNAMED, 1, text)
    }

    /// Source text that starts at `first_line` of the file `file_name`. No file is read.
    pub fn named(file_name: &str, first_line: u32, text: impl AsRef<str>) -> Self {
        let text = line_directive(file_name, first_line) + &normalize(text.as_ref());
        Self::assemble(file_name, text, Vec::new())
    }

    /// Reads a file, and in place of each `#include "..."` the file that it names, relative to the
    /// including one. An include that is not found there is left to the compiler.
    ///
    /// # Errors
    /// If a file cannot be read or ends inside a comment, if files include each other without a
    /// guard, or if the whole is over [`MAX_BYTES`](Self::MAX_BYTES).
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SourceError> {
        Self::from_file_in(Path::new(""), path.as_ref())
    }

    /// As [`from_file`](Self::from_file), and looks in each of `include_folders` in turn for a
    /// header that is not beside the including file, or that is named as `<header>`. The CUDA
    /// headers that anygpu has itself are not looked for there, nor are those of Thrust or OpenGL.
    ///
    /// # Errors
    /// As for [`from_file`](Self::from_file), and if one of the folders does not exist.
    pub fn from_file_with(
        path: impl AsRef<Path>,
        include_folders: &[PathBuf],
    ) -> Result<Self, SourceError> {
        Self::from_file_searching(Path::new(""), Path::new(""), path.as_ref(), include_folders)
    }

    /// As [`from_file`](Self::from_file) for `path` in `folder`, which diagnostics leave out.
    #[doc(hidden)]
    pub fn from_file_in(folder: &Path, path: &Path) -> Result<Self, SourceError> {
        Self::from_file_shown_in(folder, Path::new(""), path)
    }

    /// As [`from_file_in`](Self::from_file_in), for a `folder` that diagnostics call `shown`.
    #[doc(hidden)]
    pub fn from_file_shown_in(
        folder: &Path,
        shown: &Path,
        path: &Path,
    ) -> Result<Self, SourceError> {
        Self::from_file_searching(folder, shown, path, &[])
    }

    /// As [`from_file_shown_in`](Self::from_file_shown_in), with include folders that count from
    /// `folder`.
    #[doc(hidden)]
    pub fn from_file_searching(
        folder: &Path,
        shown: &Path,
        path: &Path,
        include_folders: &[PathBuf],
    ) -> Result<Self, SourceError> {
        check_folders(folder, include_folders)?;
        let (text, files) = include::flatten_file(folder, shown, path, include_folders)?;
        Ok(Self::assemble(&shown.join(path).to_string_lossy(), text, files))
    }

    /// As [`from_file`](Self::from_file), for a program that holds the path and text of each file.
    #[doc(hidden)]
    pub fn from_embedded(files: &[(PathBuf, &str)], path: &Path) -> Result<Self, SourceError> {
        let (text, files) = include::flatten_embedded(files, path)?;
        Ok(Self::assemble(&path.to_string_lossy(), text, files))
    }

    /// Puts in place the local includes of a source that was made from text, from a `folder` that
    /// diagnostics call `shown`.
    #[doc(hidden)]
    pub fn with_includes_from(&self, folder: &Path, shown: &Path) -> Result<Self, SourceError> {
        self.with_includes_searching(folder, shown, &[])
    }

    /// As [`with_includes_from`](Self::with_includes_from), with include folders that count from
    /// `folder`.
    #[doc(hidden)]
    pub fn with_includes_searching(
        &self,
        folder: &Path,
        shown: &Path,
        include_folders: &[PathBuf],
    ) -> Result<Self, SourceError> {
        self.check_size()?;
        check_folders(folder, include_folders)?;
        let (text, files) = include::flatten_text(folder, shown, self.text(), include_folders)?;
        Ok(Self::assemble(self.name(), text, files))
    }

    /// The source whose [`name`](Self::name) and [`text`](Self::text) a macro has embedded.
    #[doc(hidden)]
    pub fn embedded(name: &'static str, text: &'static str) -> Self {
        Self(Arc::new(Inner { name: name.into(), text: text.into(), files: Vec::new() }))
    }

    fn assemble(name: &str, text: String, files: Vec<PathBuf>) -> Self {
        Self(Arc::new(Inner { name: name.to_owned().into(), text: text.into(), files }))
    }

    /// What diagnostics call the outermost file.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The whole text. It starts with a `#line` directive and its lines all end in `\n`.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The files that were read to make it, each once, the outermost first.
    pub fn files(&self) -> &[PathBuf] {
        &self.0.files
    }

    /// Refuses a source over [`MAX_BYTES`](Self::MAX_BYTES), which text can be and files cannot.
    #[doc(hidden)]
    pub fn check_size(&self) -> Result<(), SourceError> {
        if self.text().len() > Self::MAX_BYTES {
            return Err(SourceError::too_large(self.name()));
        }
        Ok(())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut source = f.debug_struct("Source");
        source.field("name", &self.name()).field("bytes", &self.text().len()).finish()
    }
}

impl From<&str> for Source {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Source {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&String> for Source {
    fn from(text: &String) -> Self {
        Self::new(text)
    }
}

impl From<&Source> for Source {
    fn from(source: &Source) -> Self {
        source.clone()
    }
}

/// A mistyped folder would otherwise show only as headers that are missing, which is no error.
fn check_folders(base: &Path, include_folders: &[PathBuf]) -> Result<(), SourceError> {
    match include_folders.iter().find(|folder| !base.join(folder).join(".").is_dir()) {
        Some(folder) => Err(SourceError::new(folder.display(), "there is no such include folder")),
        None => Ok(()),
    }
}

/// Drops a byte-order mark, and ends every line with a `\n` that nothing after it can join.
pub(crate) fn normalize(text: &str) -> String {
    let unix = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // Blanks after a backslash do not stop GCC and Clang from joining the lines, but do stop NVRTC.
    let lines = unix.split('\n').map(|line| match line.trim_end_matches([' ', '\t']) {
        joined if joined.ends_with('\\') => joined,
        _ => line,
    });
    let mut text = lines.collect::<Vec<_>>().join("\n");
    while !text.ends_with('\n') || text.ends_with("\\\n") {
        text.push('\n');
    }
    text
}

/// Why a [`Source`] could not be made. It displays the file and line at fault.
#[derive(Clone, PartialEq, Eq)]
pub struct SourceError(String);

impl SourceError {
    pub(crate) fn new(place: impl fmt::Display, problem: impl fmt::Display) -> Self {
        Self(format!("{place}: {problem}"))
    }

    pub(crate) fn too_large(place: impl fmt::Display) -> Self {
        let limit = Source::MAX_BYTES >> 20;
        Self::new(place, format_args!("the kernel source is over the limit of {limit} MiB"))
    }
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SourceError {}

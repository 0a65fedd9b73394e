//! Reads the C++ that `kernels!` was given, so that its lines are those of the user's files.

use std::path::{Path, PathBuf};

use gpu_source::Source;
use gpu_source::lex::line_directive;
use syn::{Error, LitStr, Result};

use super::input::{Input, Origin};

/// The folder of the `Cargo.toml` of the crate being built.
fn crate_root() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into()
}

/// The file that `path` names from the crate's root.
pub(super) fn locate(path: &LitStr) -> Result<PathBuf> {
    let file = crate_root().join(path.value());
    if !file.is_file() {
        let message = "there is no such file; the path starts at the folder of `Cargo.toml`";
        return Err(Error::new(path.span(), message));
    }
    Ok(file)
}

pub(super) fn read(input: &Input) -> Result<Source> {
    let origin = &input.origin;
    let (root, span) = (crate_root(), origin.literal().span().unwrap());
    let shown =
        span.local_file().and_then(|file| shown_root(&root, &file, Path::new(&span.file())));
    let shown = shown.unwrap_or_default();
    if let Some(folder) = input.include.iter().find(|folder| !root.join(folder.value()).is_dir()) {
        let message = "there is no such folder; the path starts at the folder of `Cargo.toml`";
        return Err(Error::new(folder.span(), message));
    }
    let folders: Vec<PathBuf> = input.include.iter().map(|folder| folder.value().into()).collect();
    let source = match origin {
        Origin::File(path) => {
            locate(path)?;
            Source::from_file_searching(&root, &shown, Path::new(&path.value()), &folders)
        }
        Origin::Inline(text) => inline(text).with_includes_searching(&root, &shown, &folders),
    };
    source.map_err(|error| Error::new(origin.literal().span(), error))
}

/// The crate's `root` as rustc spells it, given that it spells `file` as `shown`. In a workspace it
/// is the member's folder, and an editor can then open the kernels' lines as it does Rust's.
fn shown_root(root: &Path, file: &Path, shown: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    let inside = file.strip_prefix(root).ok().filter(|inside| shown.ends_with(inside))?;
    shown.ancestors().nth(inside.components().count()).map(Path::to_owned)
}

fn inline(literal: &LitStr) -> Source {
    let span = literal.span().unwrap();
    let (file, first_line) = (span.file(), u32::try_from(span.line()).unwrap_or(1));
    let spelling = literal.token().to_string();
    if spelling.starts_with('r') {
        return Source::named(&file, first_line, literal.value());
    }

    // Escapes add and remove line ends, so each line that has drifted is put right.
    let mut text = String::new();
    let mut expected = first_line;
    let mut is_continued = false;
    let mut starts = line_starts(&spelling).into_iter().map(|start| first_line + start);
    for line in literal.value().split_inclusive('\n') {
        if let Some(start) = starts.next().filter(|it| *it != expected && !is_continued) {
            text += &line_directive(&file, start);
            expected = start;
        }
        text += line;
        expected += 1;
        is_continued = line.trim_end().ends_with('\\');
    }
    Source::named(&file, first_line, text)
}

/// For each line of a plain string literal's value, how many lines into its spelling it starts.
fn line_starts(spelling: &str) -> Vec<u32> {
    let mut starts = Vec::new();
    let mut line = 0;
    let mut is_line_new = true;
    let mut characters = spelling.chars().skip(1).peekable();
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        if escaped == Some('\n') {
            line += 1;
            while let Some(blank) = characters.next_if(char::is_ascii_whitespace) {
                line += u32::from(blank == '\n');
            }
            continue;
        }
        if is_line_new {
            starts.push(line);
        }
        is_line_new = character == '\n' || escaped == Some('n');
        line += u32::from(character == '\n');
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_is_spelled_as_rustc_spells_the_file() {
        let root = |shown: &str| {
            shown_root("/all/flow".as_ref(), "/all/flow/src/lib.rs".as_ref(), shown.as_ref())
        };
        for folder in ["", "flow", "/all/flow", "/remapped"] {
            assert_eq!(
                root(&Path::new(folder).join("src/lib.rs").to_string_lossy()),
                Some(folder.into())
            );
        }
        assert_eq!(root("renamed.rs"), None);
    }

    #[test]
    fn escapes_move_the_lines_of_a_plain_literal() {
        assert_eq!(line_starts("\"a\nb\""), [0, 1]);
        assert_eq!(line_starts("\"\\\n\n  a\\nb\\\\n\\\n c\nd\""), [2, 2, 4]);
    }
}

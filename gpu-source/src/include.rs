//! Puts the user's included files in place, so that a source is one text.
//!
//! The compiler still decides every `#if`. A guarded file is therefore left out only where an
//! earlier copy is certain to have been compiled.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::conditions::{Conditions, guard_name};
use crate::language::is_built_in;
use crate::lex::{Lexer, Token, TokenKind, UNNAMED, count_lines, line_directive};
use crate::prune::is_in_host_folder;
use crate::source::{Source, SourceError, normalize};

/// How deep includes may nest: the limit of GCC and Clang.
const MAX_DEPTH: usize = 200;

/// How many includes may be put in place. It stops small files that multiply each other long
/// before the limit on bytes would.
const MAX_INCLUDES: usize = 10_000;

/// The whole text, and the files that were read for it.
type Flattened = Result<(String, Vec<PathBuf>), SourceError>;

/// Flattens the file `path` of `folder`, which diagnostics call `shown`. Headers are also looked
/// for in the folders `searched`, which count from `folder`.
pub(crate) fn flatten_file(
    folder: &Path,
    shown: &Path,
    path: &Path,
    searched: &[PathBuf],
) -> Flattened {
    let mut flattener = Flattener { shown, searched, ..Flattener::new(folder) };
    flattener.include(path, &shown.join(path).display().to_string())?;
    Ok((flattener.output, flattener.paths))
}

/// Flattens a text that names itself with a `#line` directive, as if it were a file of `folder`.
pub(crate) fn flatten_text(
    folder: &Path,
    shown: &Path,
    text: &str,
    searched: &[PathBuf],
) -> Flattened {
    let mut flattener = Flattener { shown, searched, ..Flattener::new(folder) };
    flattener.copy(text, UNNAMED, Path::new(""))?;
    Ok((flattener.output, flattener.paths))
}

/// Flattens the file `path`, whose text and includes are among `files`.
pub(crate) fn flatten_embedded(files: &[(PathBuf, &str)], path: &Path) -> Flattened {
    let mut flattener = Flattener::new(Path::new(""));
    for (path, text) in files {
        flattener.files.insert(path.clone(), Rc::new(File::new(path, normalize(text))));
    }
    flattener.include(path, &path.display().to_string())?;
    Ok((flattener.output, flattener.paths))
}

/// A file that has been read.
struct File {
    text: String,
    /// The macro whose being defined makes the file empty.
    guard: Option<String>,
    /// Whether the guard stands for `#pragma once`, and so is not yet in the text.
    is_once: bool,
}

struct Flattener<'a> {
    folder: &'a Path,
    /// What diagnostics call the folder. It shows only in `#line` directives, which bundles ignore.
    shown: &'a Path,
    /// The include folders.
    searched: &'a [PathBuf],
    output: String,
    conditions: Conditions,
    /// By canonical path, or by the path that an embedded file was given.
    files: HashMap<PathBuf, Rc<File>>,
    paths: Vec<PathBuf>,
    /// The files being copied, the outermost first, with their names.
    open: Vec<(Rc<File>, String)>,
    includes: usize,
}

impl<'a> Flattener<'a> {
    fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            shown: Path::new(""),
            searched: &[],
            output: String::new(),
            conditions: Conditions::new(),
            files: HashMap::new(),
            paths: Vec::new(),
            open: Vec::new(),
            includes: 0,
        }
    }

    /// Appends the file at `path`, unless its guard would empty it. Errors are put at `place`.
    fn include(&mut self, path: &Path, place: &str) -> Result<(), SourceError> {
        let name = self.shown.join(path).display().to_string();
        let file = self.read(path, place)?;
        let guard = file.guard.as_deref();
        if guard.is_some_and(|guard| self.conditions.is_defined(guard) == Some(true)) {
            return Ok(());
        }
        self.check_limits(&file, &name, place)?;

        let once = guard.filter(|_| file.is_once);
        if let Some(guard) = once {
            self.output += &format!("#ifndef {guard}\n#define {guard}\n");
            self.conditions.define_opaque(guard);
        }
        self.output += &line_directive(&name, 1);
        self.open.push((Rc::clone(&file), name.clone()));
        self.copy(&file.text, &name, path.parent().unwrap_or(Path::new("")))?;
        self.open.pop();
        if once.is_some() {
            self.output += "#endif\n";
        }
        if self.output.len() > Source::MAX_BYTES {
            return Err(SourceError::too_large(place));
        }
        Ok(())
    }

    fn check_limits(
        &mut self,
        file: &Rc<File>,
        name: &str,
        place: &str,
    ) -> Result<(), SourceError> {
        // A guard on the way round ends a cycle at its second turn.
        let unguarded = self.open.iter().rev().take_while(|(open, _)| open.guard.is_none());
        let cycle = unguarded.map(|(open, _)| open).position(|open| Rc::ptr_eq(open, file));
        self.includes += 1;
        let problem = if let Some(length) = cycle {
            let cycle = &self.open[self.open.len() - 1 - length..];
            let names: Vec<&str> = cycle.iter().map(|(_, name)| name.as_str()).collect();
            format!("include cycle: {} -> {name}; add `#pragma once`", names.join(" -> "))
        } else if self.open.len() >= MAX_DEPTH {
            format!("includes nest more than {MAX_DEPTH} deep")
        } else if self.includes > MAX_INCLUDES {
            format!("more than {MAX_INCLUDES} files are included; add `#pragma once` to them")
        } else {
            return Ok(());
        };
        Err(SourceError::new(place, problem))
    }

    fn read(&mut self, path: &Path, place: &str) -> Result<Rc<File>, SourceError> {
        if let Some(file) = self.files.get(path) {
            return Ok(Rc::clone(file));
        }
        let full = self.folder.join(path);
        let is_outermost = self.output.is_empty();
        let unreadable = |cause: io::Error| {
            let action = format!("cannot read {}", path.display());
            SourceError::new(
                if is_outermost { action } else { format!("{place}: {action}") },
                cause,
            )
        };
        let canonical = full.canonicalize().map_err(unreadable)?;
        if let Some(file) = self.files.get(&canonical) {
            return Ok(Rc::clone(file));
        }
        let mut bytes = Vec::new();
        let opened = std::fs::File::open(&canonical).map_err(unreadable)?;
        opened.take(Source::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if self.output.len() + bytes.len() > Source::MAX_BYTES {
            return Err(SourceError::too_large(place));
        }
        if bytes.contains(&0) {
            return Err(unreadable(io::Error::other("it has NUL bytes; save it as UTF-8 text")));
        }
        // Old sources have Latin-1 in their comments, which compilers let pass.
        let file = Rc::new(File::new(path, normalize(&String::from_utf8_lossy(&bytes))));
        self.files.insert(canonical, Rc::clone(&file));
        self.paths.push(full);
        Ok(file)
    }

    /// Appends `text`, whose includes are relative to `folder`.
    fn copy(&mut self, text: &str, name: &str, folder: &Path) -> Result<(), SourceError> {
        let mut lexer = Lexer::new(text);
        let mut copied = 0;
        let mut has_included = false;
        while let Some(token) = lexer.next() {
            if token.kind != TokenKind::Directive {
                continue;
            }
            self.conditions.apply(&token, lexer.clone().next().as_ref());
            let file = lexer.file().map_or(name, |file| file);
            match directive_head(&token) {
                ("include", _) => {
                    let Some(path) = self.local_file(folder, &token) else { continue };
                    self.output += &text[copied..token.offset];
                    self.output += "\n";
                    self.include(&path, &format!("{file}:{}", token.line))?;
                    has_included = true;
                }
                ("pragma", "once") => {
                    self.output += &text[copied..token.offset];
                    self.output += "\n";
                }
                // A compiler that skipped a branch also skipped the `#line` directives in it.
                ("else" | "elif" | "elifdef" | "elifndef" | "endif", _) if has_included => {
                    self.output += &text[copied..token.end()];
                    self.output += "\n";
                }
                _ => continue,
            }
            let next_line = token.line.saturating_add(count_lines(token.text) + 1);
            self.output += &line_directive(file, next_line);
            copied = text.len().min(token.end() + 1);
            if self.output.len() > Source::MAX_BYTES {
                return Err(SourceError::too_large(format_args!("{file}:{}", token.line)));
            }
        }
        // In one text it would run on into the including file, and silently hide a part of that.
        if let Some(line) = lexer.unclosed() {
            let place = format!("{}:{line}", lexer.file().map_or(name, |file| file));
            return Err(SourceError::new(place, "this comment or raw string is never closed"));
        }
        self.output += &text[copied..];
        Ok(())
    }

    /// The file that an `#include` names, if it is one of the user's and may be compiled.
    fn local_file(&self, folder: &Path, directive: &Token<'_>) -> Option<PathBuf> {
        self.conditions.branch()?;
        let header = directive.included_header()?;
        let beside = header.is_quoted.then_some(folder);
        // A project's folders often hold the toolkit's headers, which only NVIDIA's compiler takes,
        // and copies of large libraries that only the host uses.
        let is_foreign = || is_built_in(header.name) || is_in_host_folder(header.name);
        let searched = self.searched.iter().filter(|_| !is_foreign());
        let folders = beside.into_iter().chain(searched.map(PathBuf::as_path));
        let exists =
            |path: &PathBuf| self.files.contains_key(path) || self.folder.join(path).is_file();
        folders.map(|folder| folder.join(header.name)).find(exists)
    }
}

impl File {
    fn new(path: &Path, text: String) -> Self {
        let is_once = Lexer::new(&text).any(|token| directive_head(&token) == ("pragma", "once"));
        let guard = if is_once {
            let mut hasher = DefaultHasher::new();
            (path, &text).hash(&mut hasher);
            Some(format!("ANYGPU_ONCE_{:016X}", hasher.finish()))
        } else {
            whole_file_guard(&text).map(str::to_owned)
        };
        Self { text, guard, is_once }
    }
}

/// The first two words of a directive, or empty strings.
fn directive_head<'a>(token: &Token<'a>) -> (&'a str, &'a str) {
    let mut words = token.directive_words().map(|word| word.text);
    (words.next().unwrap_or(""), words.next().unwrap_or(""))
}

/// The macro of an include guard that encloses all of `text`.
fn whole_file_guard(text: &str) -> Option<&str> {
    let mut tokens = Lexer::new(text);
    let guard = guard_name(&tokens.next()?, &tokens.next()?)?;
    let mut depth = 1usize;
    while depth > 0 {
        match directive_head(&tokens.next()?).0 {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "endif" => depth -= 1,
            "else" | "elif" | "elifdef" | "elifndef" if depth == 1 => return None,
            _ => {}
        }
    }
    tokens.next().is_none().then_some(guard)
}

//! Works out which files a compilation depends on: those that it reads, and those that it looks for.
//!
//! No `#if` is decided, and every folder is tried for every name. So the answer may hold too much,
//! which costs a compile now and then, but never too little.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use gpu_source::lex::{Lexer, Token, TokenKind};

use super::names::has_word;
use crate::backend::Inputs;

const INCLUDE_DIRECTIVES: [&str; 4] = ["include", "include_next", "import", "embed"];
const INCLUDE_TESTS: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];
/// With these, the same files never give the same binary twice.
const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
/// With these in an `asm`, the assembler reads a file that no preprocessor knows of.
const ASSEMBLER_INCLUDES: [&str; 2] = [".incbin", ".include \\\""];

/// Where a compiler looks for headers.
#[derive(Debug, Default)]
pub struct HeaderSearch<'a> {
    /// The folders, in any order.
    pub folders: Vec<PathBuf>,
    /// The headers that flags include.
    pub forced: Vec<&'a str>,
    /// The name and text of each header that anygpu gives the compiler.
    pub built_in: &'a [(&'a str, &'a str)],
}

impl<'a> HeaderSearch<'a> {
    /// Whether `text` names no header but the built-in ones.
    pub fn is_self_contained(&self, text: &str) -> bool {
        let is_built_in = |name: &String| self.built_in.iter().any(|header| header.0 == name);
        let walk = Walk::start(self, text);
        walk.computed_in.is_empty() && walk.names.iter().all(is_built_in)
    }

    /// The built-in headers that a compiler may ask for: those that `text` leads to, or all if it
    /// names any other.
    #[doc(hidden)]
    pub fn needed(&self, text: &str) -> Vec<(&'a str, &'a str)> {
        let walk = Walk::start(self, text);
        let is_known = !walk.is_unknown && self.is_self_contained(text);
        let is_needed = |header: &(&str, &str)| !is_known || walk.names.contains(header.0);
        self.built_in.iter().copied().filter(is_needed).collect()
    }

    /// The inputs of `text`, for a compiler that does not tell what it read. They are unknown if a
    /// macro gives the name of a header.
    pub fn predict(&self, text: &str) -> Inputs {
        let mut walk = Walk::start(self, text);
        // Through `..` or a link, one file has endless names.
        let mut scanned = HashSet::new();
        while let Some(path) = walk.pending.pop() {
            let folder = path.parent().unwrap_or(&path).join(".").canonicalize();
            if path.is_file() && scanned.insert(folder.ok().zip(path.canonicalize().ok())) {
                walk.scan_file(&path);
            }
        }
        walk.is_unknown |= !walk.computed_in.is_empty();
        walk.finish()
    }

    /// The inputs of `text`, for a compiler that has `read` these files besides the built-in ones.
    pub fn confirm(&self, text: &str, read: &[PathBuf]) -> Inputs {
        let mut walk = Walk::start(self, text);
        read.iter().for_each(|file| walk.scan_file(file));
        // A name that a macro gave is what follows one of the folders in the path of some file.
        for beside in walk.computed_in.clone() {
            for folder in &self.folders {
                for name in read.iter().flat_map(|file| file.strip_prefix(folder)) {
                    walk.add(beside.join(name));
                    walk.look_for(&name.to_string_lossy());
                }
            }
        }
        walk.paths.extend(read.iter().cloned());
        walk.finish()
    }
}

struct Walk<'a> {
    search: &'a HeaderSearch<'a>,
    names: HashSet<String>,
    paths: HashSet<PathBuf>,
    /// Those of `paths` that have not been scanned.
    pending: Vec<PathBuf>,
    /// The folders of the files in which an `#include` takes its name from a macro.
    computed_in: HashSet<PathBuf>,
    is_unknown: bool,
}

impl<'a> Walk<'a> {
    fn start(search: &'a HeaderSearch<'a>, text: &str) -> Self {
        let (names, paths, pending, computed_in) = Default::default();
        let mut walk = Self { search, names, paths, pending, computed_in, is_unknown: false };
        for name in &search.forced {
            walk.add(name.into());
            walk.look_for(name);
        }
        walk.scan(text, Path::new(""));
        walk
    }

    fn finish(self) -> Inputs {
        let mut paths = Vec::from_iter(self.paths);
        gpu_source::sort::by(&mut paths, Ord::cmp);
        if self.is_unknown { Inputs::Unknown } else { Inputs::Paths(paths) }
    }

    fn scan_file(&mut self, path: &Path) {
        // A pipe or a device would not give the same bytes again.
        match path.is_file().then(|| fs::read(path)) {
            Some(Ok(bytes)) => {
                self.scan(&String::from_utf8_lossy(&bytes), path.parent().unwrap_or(path))
            }
            _ => self.is_unknown = true,
        }
    }

    /// Takes in the headers that `text` names, which is a file of `folder`.
    fn scan(&mut self, text: &str, folder: &Path) {
        let text = &text.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
        self.is_unknown |= has_word(text, &CLOCK_MACROS)
            || ASSEMBLER_INCLUDES.iter().any(|word| text.contains(word));
        for directive in Lexer::new(text).filter(may_name_header) {
            let words: Vec<_> = directive.directive_words().map(|word| word.text).collect();
            let is_computed = |name: &str| !name.starts_with(['<', '"']);
            // A macro such as `HAS_INCLUDE(name)` is given its names where it is used.
            let is_wrapper = matches!(words[..], ["define", name, ..] if mentions_include(name));
            if let [head, name, ..] = words[..]
                && INCLUDE_DIRECTIVES.contains(&head)
                && is_computed(name)
            {
                self.computed_in.insert(folder.to_owned());
            }
            self.is_unknown |= !is_wrapper
                && words.windows(3).any(|call| {
                    INCLUDE_TESTS.contains(&call[0]) && call[1] == "(" && is_computed(call[2])
                });
            for name in words.iter().filter_map(|word| word.strip_prefix('"')?.strip_suffix('"')) {
                self.add(folder.join(name));
                self.look_for(name);
            }
            for (name, _) in directive.text.split('<').skip(1).filter_map(|it| it.split_once('>')) {
                self.look_for(name);
            }
        }
    }

    fn look_for(&mut self, name: &str) {
        if !self.names.insert(name.to_owned()) {
            return;
        }
        let search = self.search;
        search.folders.iter().for_each(|folder| self.add(folder.join(name)));
        if Path::new(name).is_absolute() {
            self.add(name.into());
        }
        if let Some((_, text)) = search.built_in.iter().find(|header| header.0 == name) {
            self.scan(text, Path::new(""));
        }
    }

    fn add(&mut self, path: PathBuf) {
        if self.paths.insert(path.clone()) {
            self.pending.push(path);
        }
    }
}

fn mentions_include(text: &str) -> bool {
    text.contains("include") || text.contains("INCLUDE")
}

fn may_name_header(token: &Token<'_>) -> bool {
    token.kind == TokenKind::Directive
        && token.directive_words().next().is_some_and(|head| match head.text {
            "if" | "elif" | "define" => {
                mentions_include(token.text) || token.text.contains("__has_embed")
            }
            head => INCLUDE_DIRECTIVES.contains(&head),
        })
}

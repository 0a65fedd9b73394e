//! The kernel language: the prelude that goes around a back end's hooks, and the headers that a
//! source may include.

use std::collections::{BTreeSet, HashSet};

use crate::lex::{Lexer, Token, TokenKind, UNNAMED, line_directive};

/// The text of a file in `include/`, under the name that diagnostics give it.
macro_rules! header_text {
    ($path:literal) => {
        concat!(
            concat!("#line 1 \"<anygpu/", $path, ">\"\n"),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/include/", $path))
        )
    };
}
pub(crate) use header_text;

/// One header, which a source includes by any of its names.
struct Header {
    path: &'static str,
    names: &'static str,
    text: &'static str,
    /// If a word of a source starts with one of these, the source gets the header with no `#include`.
    /// One that ends in `(` stands for a call of just that word. Every source could get every
    /// header, but then each would take longer to compile. Each has at least two letters.
    prefixes: &'static str,
}

/// Rows of `"file": "its names", ` or of `"file": "its names" for "prefixes", `, with spaces between words.
macro_rules! headers {
    ($($path:literal: $names:literal $(for $prefixes:literal)?,)*) => {
        &[$(Header {
            path: $path,
            names: $names,
            text: header_text!($path),
            prefixes: concat!($($prefixes)?),
        }),*]
    };
}

mod libraries;
mod numbers;
mod ptx;
mod resources;
mod runtime;

pub use libraries::gives_way;

/// The headers of every target.
fn own() -> impl Iterator<Item = &'static Header> {
    [runtime::OWN, numbers::OWN, libraries::OWN, resources::OWN, ptx::OWN].into_iter().flatten()
}

/// The standard headers, for the compilers that come with none.
fn standard() -> impl Iterator<Item = &'static Header> {
    [runtime::STANDARD, libraries::STANDARD].into_iter().flatten()
}

/// Each name under which a header is included, with its text.
fn by_name(
    table: impl Iterator<Item = &'static Header>,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.flat_map(|header| header.names.split(' ').map(|name| (name, header.text)))
}

/// The name and text of each header that every back end gives its compiler.
pub fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    by_name(own())
}

/// The name and text of each standard header, for a compiler that has none of its own.
pub fn standard_headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    by_name(standard())
}

/// The name and text of each header that a source may include on every target.
pub(crate) fn every_header() -> impl Iterator<Item = (&'static str, &'static str)> {
    by_name(own().chain(standard()))
}

/// The name of each header that a source may get with no `#include`.
pub(crate) fn implied_headers<'a>() -> impl Iterator<Item = &'a str> {
    own().filter(|it| !it.prefixes.is_empty()).filter_map(|it| it.names.split(' ').next())
}

/// Whether every back end has a header of this name.
pub(crate) fn is_built_in(name: &str) -> bool {
    headers().any(|header| header.0 == name)
}

/// The prelude of a back end. `hooks` is C++ that gives what `include/prelude/warp.h` lists, and
/// may use `include/prelude/types.h`.
pub fn prelude(target_macro: &str, warp_size: u32, hooks: &str) -> String {
    let parts = [
        &format!("#define {target_macro} 1\n#define ANYGPU_WAVE_SIZE {warp_size}\n"),
        header_text!("prelude/types.h"),
        header_text!("prelude/constants.h"),
        &line_directive("<anygpu/hooks.h>", 1),
        hooks,
        header_text!("prelude/warp.h"),
        header_text!("prelude/common_names.h"),
        header_text!("prelude/cuda_names.h"),
        // What follows is not the prelude's, even if it names no file of its own.
        &line_directive(UNNAMED, 1),
    ];
    parts.concat()
}

/// An `#include` for each header that `texts` use without asking for it, as CUDA's own compiler
/// lets them. A back end that does not claim the whole language has none of these.
pub(crate) fn implied_includes(texts: &[&str]) -> String {
    let mut tokens = Vec::new();
    for token in texts.iter().flat_map(|text| Lexer::new(text)) {
        match token.kind {
            TokenKind::Directive => tokens.extend(token.directive_words().map(|word| word.text)),
            _ => tokens.push(token.text),
        }
    }
    // Sorting is slow, so it gets only the words that start as some prefix does.
    let start =
        |word: &str| word.as_bytes().first_chunk().map(|two| usize::from(u16::from_le_bytes(*two)));
    let prefixes = own().flat_map(|header| header.prefixes.split_whitespace());
    let mut is_start = vec![false; 1 << u16::BITS];
    prefixes.filter_map(start).for_each(|start| is_start[start] = true);
    let may_match = |word: &&str| start(word).is_some_and(|start| is_start[start]);
    let mut words = BTreeSet::new();
    words.extend(tokens.iter().copied().filter(may_match));
    let calls = tokens.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]);
    let called: HashSet<_> = calls.filter(may_match).collect();
    let own_types = own_types(&tokens);
    let is_used = |prefix: &str| match prefix.strip_suffix('(') {
        Some(function) => called.contains(function),
        None => (words.range(prefix..).take_while(|word| word.starts_with(prefix)))
            .any(|word| !own_types.contains(word)),
    };
    let used = own().filter(|header| header.prefixes.split_whitespace().any(is_used));
    let names = used.filter_map(|header| header.names.split(' ').next());
    names.map(|name| format!("#if ANYGPU_LANGUAGE\n#include <{name}>\n#endif\n")).collect()
}

/// The types that `words` define in the plainest ways. A header must not define them again.
fn own_types<'a>(words: &[&'a str]) -> HashSet<&'a str> {
    let is_typedef = |statement: &&[&str]| statement.contains(&"typedef");
    let typedefs = words.split(|word| matches!(*word, ";" | "{")).filter(is_typedef);
    let others = words.windows(3).filter_map(|three| match *three {
        ["struct" | "class" | "enum", name, "{"] | ["using", name, "="] => Some(name),
        _ => None,
    });
    typedefs.filter_map(|statement| statement.last().copied()).chain(others).collect()
}

/// Whether the compiler may see words that `text` does not spell out: in a header that it finds by
/// itself, in one of anygpu's own library, or pasted together by a macro.
pub fn may_hide_words(text: &str) -> bool {
    let is_plain = |header: &str| {
        let mut plain = own().chain(standard()).filter(|it| !it.path.starts_with("gpu/"));
        plain.any(|it| it.names.split(' ').any(|name| name == header))
    };
    let hides = |directive: Token<'_>| {
        let mut words = directive.directive_words().map(|word| word.text);
        match words.next() {
            Some("include" | "include_next" | "import") => {
                !is_plain(words.collect::<String>().trim_matches(['<', '>', '"']))
            }
            _ => words.any(|word| word == "##"),
        }
    };
    Lexer::new(text).filter(|token| token.kind == TokenKind::Directive).any(hides)
}

/// Whether `text` declares a type called `name`.
pub(crate) fn declares_type(text: &str, name: &str) -> bool {
    let words = || Lexer::new(text).map(|token| token.text);
    let declares = |(word, next)| word == name && matches!(next, ";" | "=" | "{");
    text.contains(name) && words().zip(words().skip(1)).any(declares)
}

//! Dropping host code: what stays is where it was, and the preprocessor is told the same.

#![no_main]

use std::collections::HashSet;

use anygpu_fuzz as _; // For its allocator.
use gpu_source::lex::{Lexer, Token, TokenKind};
use gpu_source::{Source, prune};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let source = Source::new(String::from_utf8_lossy(input));
    let text = source.text();
    let Some(pruned) = prune(text, "", "", &|_| false) else { return };
    let first_line = text.lines().next().unwrap();
    let kept = &pruned.text[pruned.text.find(first_line).unwrap()..];
    assert_eq!(kept.lines().count(), text.lines().count());
    assert!(lasting_directives(kept).eq(lasting_directives(text)));

    // The call of a macro may be spelled out.
    if !text.contains("define") {
        let written: HashSet<_> = code(text).collect();
        let is_new = |token: &(&str, u32)| !written.contains(token);
        assert!(code(kept).filter(is_new).all(|(word, _)| matches!(word, ";" | "constexpr")));
    }
});

fn code(text: &str) -> impl Iterator<Item = (&str, u32)> {
    let tokens = Lexer::new(text).filter(|token| token.kind != TokenKind::Directive);
    tokens.map(|token| (token.text, token.line))
}

/// The directives that must not change, with their lines.
fn lasting_directives(text: &str) -> impl Iterator<Item = (&str, u32)> {
    let lasts = |token: &Token<'_>| {
        let head = token.directive_words().next();
        head.is_some_and(|head| !matches!(head.text, "include" | "pragma" | "warning"))
    };
    Lexer::new(text).filter(lasts).map(|token| (token.text, token.line))
}

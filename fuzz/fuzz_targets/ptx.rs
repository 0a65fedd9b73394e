//! The translation of inline PTX, and the expansion of macros that it shares with the scan: no line
//! and no directive may move, and the output stays in proportion to the text.

#![no_main]

use anygpu_fuzz as _; // For its allocator.
use gpu_source::lex::Lexer;
use gpu_source::scan::with_literal_extents;
use gpu_source::{Source, ptx, scan};

const PRELUDE: &str = "#define ANYGPU_HIP 1\n#define ANYGPU_LANGUAGE 1\n";

/// The lines that a translation puts before the text.
const OWN_LINES: usize = 3;

/// A bound on the output for each byte that is read or that macros copy, of which there are fewer.
const GROWTH: usize = 256;
const MOST_COPIED_BYTES: usize = 4 << 20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    check(Source::new(&text).text());
    // Few mutations keep a statement whole, so the input is also tried as the PTX of one.
    let operands = r#""+r"(a), "=l"(b) : "f"(c), "n"(4), "h"(e)"#;
    let ptx = text.replace(['"', '\\', '\r'], " ").replace('\n', "\\n");
    check(Source::new(format!("asm(\"{ptx}\" : {operands});")).text());
});

fn check(text: &str) {
    scan(&with_literal_extents(text));
    let whole = ptx::translate(text, PRELUDE);
    if whole == text {
        return;
    }
    assert!(whole.len() <= GROWTH * (text.len() + MOST_COPIED_BYTES));
    let translated = whole.splitn(OWN_LINES + 1, '\n').last().unwrap();
    assert_eq!(translated.matches('\n').count(), text.matches('\n').count());
    assert!(directives(translated).eq(directives(text)));
}

/// The name and the line of each directive.
fn directives(text: &str) -> impl Iterator<Item = (&str, u32)> {
    Lexer::new(text).filter_map(|token| Some((token.directive_words().next()?.text, token.line)))
}

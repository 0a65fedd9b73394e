//! Kernel source, from its files to the text that is compiled: every offset and line must be true.
//!
//! The input is `main.cu`, then `a.h` and `b.h`, with an `@` between them.

#![no_main]

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use anygpu_fuzz as _; // For its allocator.
use gpu_source::lex::{Lexer, Token, TokenKind};
use gpu_source::unit::{Detail, Export, KernelName, Unit, define_directives};
use gpu_source::{Scan, Source, scan};
use tempfile::TempDir;

const FILES: [&str; 3] = ["main.cu", "a.h", "b.h"];
/// Includes that multiply each other give megabytes, which would slow the search to a crawl.
const MOST_FLATTENED_BYTES: usize = 1 << 15;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    let source = Source::new(&text);
    let found = scan(source.text());
    check_tokens(&text);
    check_scan(source.text(), &found);
    check_unit(source.text(), &found);
    check_options(text.lines().next().unwrap_or_default());
    if !text.contains('\r') {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(Source::new(windows).text(), source.text());
    }
    // An include must not lead out of the folder.
    if text.contains("include") && !text.contains("\"/") && !text.contains("../") {
        check_includes(&text);
    }
});

/// Whether a `#line` directive of the text's own may have renumbered it.
fn is_renumbered(text: &str) -> bool {
    let mut heads = Lexer::new(text).filter_map(|token| token.directive_words().next());
    heads.any(|head| head.text == "line" || head.kind == TokenKind::Number)
}

/// The text of a source, less the `#line` directive that it starts with.
fn body(source: &str) -> &str {
    source.split_once('\n').unwrap().1
}

fn check_tokens(text: &str) {
    let has_true_lines = !is_renumbered(text);
    let (mut previous, mut end, mut line) = (0, 0, 1);
    for token in Lexer::new(text) {
        assert!(token.offset >= end && token.end() > token.offset);
        assert_eq!(&text[token.offset..token.end()], token.text);
        line += text[previous..token.offset].matches('\n').count();
        assert!(!has_true_lines || token.line as usize == line);
        (previous, end) = (token.offset, token.end());
    }
}

fn check_scan(text: &str, found: &Scan) {
    let parentheses: HashSet<usize> =
        Lexer::new(text).filter(|token| token.text == "(").map(|token| token.end()).collect();
    for list in &found.parameter_lists {
        assert!(list.macro_end.is_some() || parentheses.contains(&list.offset));
        assert!(list.void.clone().is_none_or(|void| &text[void] == "void"));
    }
    let names: HashSet<&str> = found.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    assert_eq!(names.len(), found.kernels.len());

    let parameters = found.kernels.iter().flat_map(|kernel| kernel.parameters.iter().flatten());
    let mut locations = (found.kernels.iter().map(|kernel| &kernel.location))
        .chain(parameters.map(|parameter| &parameter.location))
        .chain(found.symbols.iter().map(|symbol| &symbol.location))
        .chain(&found.unread_kernels);
    let lines = 1..=body(text).lines().count();
    assert!(is_renumbered(body(text)) || locations.all(|it| lines.contains(&(it.line as usize))));
}

/// With all its edits, a source keeps each line where it was.
fn check_unit(text: &str, found: &Scan) {
    let export = |name: &String| Export { name: name.clone(), is_conditional: true };
    let unit = Unit {
        source: text,
        scan: found,
        defines: "",
        reports: false,
        bounds_checks: false,
        instrumented: true,
        detail: Detail::Members,
        kernels: found.kernels.iter().map(|kernel| export(&kernel.name)).collect(),
        symbols: found.symbols.iter().map(|symbol| export(&symbol.name)).collect(),
    };
    let whole = unit.text("");
    let start = whole.find(text.lines().next().unwrap()).unwrap();
    let edited = &whole[start..whole.rfind("#line 1 \"<anygpu/types>\"").unwrap()];
    assert_eq!(edited.lines().count(), text.lines().count());
    // A kernel that a macro makes is edited in that macro's definition.
    if found.parameter_lists.iter().all(|list| list.macro_end.is_none()) {
        assert!(verbatim(edited).eq(verbatim(text)), "an edit is in a literal or a directive");
    }
    unit.read_types(body(text).as_bytes());
}

/// The tokens that no edit may touch, with their lines.
fn verbatim(text: &str) -> impl Iterator<Item = (&str, u32)> {
    let is_kept = |token: &Token| matches!(token.kind, TokenKind::Literal | TokenKind::Directive);
    Lexer::new(text).filter(is_kept).map(|token| (token.text, token.line))
}

/// What a user gives beside the source: a kernel's name, and the value of a define.
fn check_options(text: &str) {
    if let Ok(name) = KernelName::parse(text) {
        assert_eq!(KernelName::parse(&name.to_string()), Ok(name));
    }
    if let Ok(defines) = define_directives(&[("A".to_owned(), text.to_owned())]) {
        let after = defines + "after";
        assert_eq!(Lexer::new(&after).last().map(|it| (it.text, it.line)), Some(("after", 2)));
    }
}

/// Each token of the flattened text is on the line of the file that it is said to come from.
fn check_includes(text: &str) {
    let mut parts = text.splitn(FILES.len(), '@');
    let files = FILES.map(|name| {
        let part = parts.next().unwrap_or_default();
        fs::write(FOLDER.path().join(name), part).unwrap();
        (name, Source::new(part))
    });
    let source = match Source::from_file_in(FOLDER.path(), Path::new(FILES[0])) {
        Ok(source) => source,
        Err(error) => return assert!(error.to_string().contains(": ")),
    };
    let flattened = source.text();
    assert!(flattened.len() <= Source::MAX_BYTES && flattened.ends_with('\n'));
    if flattened.len() > MOST_FLATTENED_BYTES
        || files.iter().any(|(_, file)| is_renumbered(body(file.text())))
    {
        return;
    }
    let mut lexer = Lexer::new(flattened);
    while let Some(token) = lexer.next() {
        if token.kind != TokenKind::Directive {
            let named = lexer.file().unwrap();
            let (_, file) = files.iter().find(|(name, _)| named.ends_with(name)).unwrap();
            let line = body(file.text()).lines().nth(token.line as usize - 1);
            assert!(line.is_some_and(|line| line.contains(token.text.lines().next().unwrap())));
        }
    }
}

//! Cuts the words of a scope into declarations, without yet understanding them.

use super::words::{Word, Words};

/// One declaration of a namespace or a struct.
pub(super) struct Declaration<'w, 'a> {
    pub header: Header<'w, 'a>,
    /// What follows the header, without a final `;` or the body of a function.
    pub words: &'w [Word<'a>],
    pub is_function: bool,
    /// Whether it ended with `;`, which for a function means that it has no body.
    pub has_semicolon: bool,
}

/// What stands before a declaration to make it a template's.
#[derive(Clone, Copy)]
pub(super) enum Header<'w, 'a> {
    None,
    /// `template`, with no brackets.
    Instantiation,
    /// `template <words>`, which with no words starts a specialisation.
    Template(&'w [Word<'a>]),
    /// `template <`, and no end that could be found.
    Unclosed,
}

impl<'w, 'a> Declaration<'w, 'a> {
    /// Takes the first declaration, and at least one word, off the front of `rest`.
    pub fn take(rest: &mut &'w [Word<'a>]) -> Self {
        let (header, start) = header(rest);
        let words = &rest[start..];
        let (end, is_function) = find_end(words);
        let has_semicolon = words.text(end) == ";";
        let next = match words.text(end) {
            "{" => after_body(words, end),
            ";" | "}" => end + 1,
            _ => end,
        };
        *rest = &words[next..];
        Self { header, words: &words[..end], is_function, has_semicolon }
    }
}

/// Whether `words` start with `NAME(...)`, which at the start of a declaration is a macro's use.
pub(super) fn starts_with_call(words: &[Word<'_>]) -> bool {
    words.after_attributes(0) == 0 && words.is_name(0) && opens_parameters(words, 1)
}

/// Whether the word at `index` opens a function's parameters rather than a part of a type.
pub(super) fn opens_parameters(words: &[Word<'_>], index: usize) -> bool {
    words.text(index) == "("
        && !matches!(words.text(index + 1), "*" | "&")
        && !matches!(words.text(index.wrapping_sub(1)), "decltype" | "typeof" | "__typeof__" | ")")
}

fn header<'w, 'a>(words: &'w [Word<'a>]) -> (Header<'w, 'a>, usize) {
    let start = usize::from(words.text(0) == "extern");
    match (words.text(start), words.text(start + 1)) {
        ("template", "<") => match words.after_angles(start + 1) {
            Ok(end) => (Header::Template(&words[start + 2..end - 1]), end),
            Err(end) => (Header::Unclosed, end),
        },
        ("template", _) => (Header::Instantiation, start + 1),
        _ => (Header::None, 0),
    }
}

/// The index of the `;` or the body that ends a declaration, and whether it is a function's.
fn find_end(words: &[Word<'_>]) -> (usize, bool) {
    let mut is_function = false;
    let mut is_kernel = false;
    let mut has_initializer = false;
    for index in words.outer() {
        let previous = words.text(index.wrapping_sub(1));
        // Something new starts here: a macro stood before it, or another branch of an `#if`.
        let is_cut_short = match words.text(index) {
            "__global__" => is_kernel,
            "template" => index > 0 && !matches!(previous, "::" | "." | "->"),
            "namespace" => index > 0 && !matches!(previous, "using" | "inline" | "::"),
            _ => false,
        };
        match words.text(index) {
            ";" | "}" => return (index, is_function),
            "{" if is_function => return (index, true),
            _ if is_cut_short => return (index, is_function),
            "__global__" => is_kernel = true,
            "=" => has_initializer = true,
            "operator" if !has_initializer => is_function = true,
            _ => is_function |= !has_initializer && opens_parameters(words, index),
        }
    }
    (words.len(), is_function)
}

/// The index after a function's body, whose first brace may only be that of `: a{1}, b{2} {}`.
fn after_body(words: &[Word<'_>], brace: usize) -> usize {
    let rest = &words[brace..];
    let is_last = |index: &usize| {
        rest.text(*index) == "{" && !matches!(rest.text(rest.after(*index)), "," | "{")
    };
    rest.outer().find(is_last).map_or(words.len(), |index| brace + rest.after(index))
}

//! Writes the user's defines as directives, each of which stays on its own line.

use crate::lex::{Lexer, TokenKind, line_directive};

/// The define that stands for the option `as_cuda`. Being one, it is part of every key and label.
pub const AS_CUDA: &str = "ANYGPU_AS_CUDA";

/// Whether `directives`, which [`define_directives`] wrote, hold [`AS_CUDA`].
pub(super) fn is_as_cuda(directives: &str) -> bool {
    directives.lines().any(|line| line.split(' ').nth(1) == Some(AS_CUDA))
}

/// A `#define` for each name and value. A name may have parameters, as in `SQUARE(x)`.
///
/// # Errors
/// A name that is no macro's, or a value that would reach into the text after it.
pub fn define_directives(defines: &[(String, String)]) -> Result<String, String> {
    let mut text = line_directive("<defines>", 1);
    for (name, value) in defines {
        if !is_macro_name(name) {
            return Err(format!("cannot define {name:?}: it is not the name of a macro"));
        }
        if let Some(problem) = problem_with(value) {
            return Err(format!("cannot define `{name}` as {value:?}: the value {problem}"));
        }
        text += &format!("#define {name} {value}\n");
    }
    Ok(text)
}

pub(super) fn is_identifier(text: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphabetic() || letter == '_';
    text.starts_with(is_letter) && text.chars().all(|next| is_letter(next) || next.is_ascii_digit())
}

fn is_macro_name(text: &str) -> bool {
    let Some((name, rest)) = text.split_once('(') else { return is_identifier(text) };
    let is_parameter = |word: &str| matches!(word, "" | "...") || is_identifier(word);
    let list = rest.strip_suffix(')');
    is_identifier(name)
        && list.is_some_and(|list| list.split(',').all(|word| is_parameter(word.trim_matches(' '))))
}

fn problem_with(value: &str) -> Option<&'static str> {
    if value.contains(|letter: char| letter.is_control() && letter != '\t') {
        return Some("has a line break or another control character");
    }
    // `??/` is a backslash to a compiler that is told to read trigraphs.
    if value.trim_end().ends_with('\\') || value.trim_end().ends_with("??/") {
        return Some("ends in a backslash");
    }
    // An open literal would take in the `;`, and a comment would leave a gap between tokens.
    let closed = format!("{value} ;");
    let mut end = 0;
    let mut last = None;
    for token in Lexer::fragment(&closed) {
        if !closed[end..token.offset].trim().is_empty() {
            break;
        }
        (end, last) = (token.end(), Some(token.kind));
    }
    match (end == closed.len(), last) {
        (true, Some(TokenKind::Punctuation)) => None,
        (true, _) => Some("has a quote that is not closed"),
        (false, _) => Some("has a comment"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn define(name: &str, value: &str) -> Result<String, String> {
        define_directives(&[(name.to_owned(), value.to_owned())])
    }

    #[test]
    fn ordinary_values_stay_as_they_are() {
        for value in ["", "16", "(a / b) * 1'000", r#""http://x/*""#, r"'\\'", "# x"] {
            assert!(define("F(x, ...)", value).unwrap().ends_with(&format!(") {value}\n")));
        }
    }

    #[test]
    fn values_that_reach_past_their_line_are_refused() {
        let values = [
            "1\n#error",
            "1\r",
            "\0",
            "a\\",
            "a\\ ",
            "??/",
            "/* x",
            "1 /**/",
            "// x",
            "\"a",
            "R\"(a",
        ];
        for value in values {
            assert!(define("A", value).unwrap_err().contains("`A`"), "{value:?}");
        }
    }

    #[test]
    fn names_are_identifiers() {
        for name in ["", "1A", "A B", "A=1", "A\nB", "F(x", "F(x)y", "F(/*)", "F(\n)"] {
            assert!(define(name, "1").unwrap_err().contains("not the name"), "{name:?}");
        }
    }
}

//! nvcc takes `__shared__ alignas(16) float tile[64]`, where C++ allows `alignas` only at the start
//! of the declaration. This moves it there.

use crate::edit::Edits;
use crate::lex::{Lexer, Token};

const SPECIFIERS: [&str; 8] = [
    "__shared__",
    "__constant__",
    "__device__",
    "__managed__",
    "extern",
    "static",
    "const",
    "volatile",
];

/// The specifiers move behind the `alignas`, so that no line's number changes.
pub(super) fn hoist_alignas(source: &str, edits: &mut Edits) {
    if !source.contains("alignas") {
        return;
    }
    let (mut tokens, mut specifiers) = (Lexer::new(source), Vec::<Token<'_>>::new());
    while let Some(token) = tokens.next() {
        if SPECIFIERS.contains(&token.text) {
            specifiers.push(token);
            continue;
        }
        if token.text == "alignas" && specifiers.iter().any(|word| word.text.starts_with("__")) {
            let mut depth = 0;
            let close = tokens.find(|next| {
                depth += i32::from(next.text == "(") - i32::from(next.text == ")");
                depth <= 0
            });
            let Some(close) = close else { return };
            let mut moved = String::new();
            // A `static` that another pass has taken away must not come back.
            specifiers.retain(|word| !edits.replaces(word.offset..word.end()));
            for word in &specifiers {
                edits.replace(word.offset..word.end(), "");
                moved.extend([" ", word.text]);
            }
            edits.insert(close.end(), moved + " ");
        }
        specifiers.clear();
    }
}

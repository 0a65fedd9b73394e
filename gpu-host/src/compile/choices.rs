//! Keeps g++ from miscompiling `(a ? x : y)[i / 2]` in strict mode.
//!
//! g++ 12 copies the index into both branches, but evaluates what the check of a division saved
//! in only one of them, so the other reads a wrong address. A call around the choice stops that.

use gpu_source::edit::Edits;
use gpu_source::lex::{Token, TokenKind};

/// A bracket that is open, and what stands directly inside it.
struct Group {
    open: usize,
    has_choice: bool,
    has_comma: bool,
}

/// Puts `anygpu_chosen`, of `language.h`, around each choice that is indexed.
pub(super) fn wrap_indexed_choices(tokens: &[Token<'_>], edits: &mut Edits) {
    let mut groups = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match (token.text, groups.last_mut()) {
            ("(" | "[" | "{", _) => {
                groups.push(Group { open: at, has_choice: false, has_comma: false });
            }
            ("?", Some(group)) => group.has_choice = true,
            (",", Some(group)) => group.has_comma = true,
            (")" | "]" | "}", _) => {
                let Some(group) = groups.pop().filter(|it| it.has_choice && !it.has_comma) else {
                    continue;
                };
                let next = tokens[at..].iter().find(|next| next.text != ")");
                let is_call = tokens[..group.open].last().is_some_and(|before| {
                    before.kind == TokenKind::Identifier
                        && !matches!(before.text, "return" | "else")
                });
                if !is_call && next.is_some_and(|next| next.text == "[") {
                    edits.insert(tokens[group.open].end(), "::anygpu_chosen(");
                    edits.insert(token.offset, ")");
                }
            }
            _ => {}
        }
    }
}

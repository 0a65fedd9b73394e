//! Reads the C++ side of an `asm` statement: its text and its operands.

use crate::lex::TokenKind;
use crate::scan::macros::Piece;

const QUALIFIERS: [&str; 4] = ["volatile", "__volatile__", "__volatile", "inline"];

pub(super) fn is_keyword(word: &str) -> bool {
    matches!(word, "asm" | "__asm" | "__asm__")
}

/// The index of the `(`, if `words` start a statement.
pub(super) fn opening<'w>(mut words: impl Iterator<Item = &'w str>) -> Option<usize> {
    is_keyword(words.next()?).then_some(())?;
    let mut rest = (1..).zip(words).take(QUALIFIERS.len());
    let (index, word) = rest.find(|(_, word)| !QUALIFIERS.contains(word))?;
    (word == "(").then_some(index)
}

/// How many of `pieces`, which start with the keyword, belong to its statement.
pub(super) fn extent(pieces: &[Piece<'_>]) -> usize {
    let open = opening(pieces.iter().map(|piece| &*piece.text));
    open.map_or(1, |open| group(&pieces[open..]).map_or(pieces.len(), |length| open + length))
}

/// The length of the group in parentheses that `pieces` start with.
fn group(pieces: &[Piece<'_>]) -> Option<usize> {
    (pieces.first()?.text == "(").then_some(())?;
    let mut depth = 0_isize;
    let last = pieces.iter().position(|piece| {
        depth += isize::from(piece.text == "(") - isize::from(piece.text == ")");
        depth == 0
    });
    Some(last? + 1)
}

pub(super) struct Operand {
    /// Such as `=r`.
    pub constraint: String,
    /// The user's C++, with its parentheses.
    pub expression: String,
    pub is_output: bool,
}

impl Operand {
    /// The kind of its register, if the constraint names just one.
    pub fn letter(&self) -> Option<char> {
        self.constraint.trim_start_matches(['=', '+', '&']).parse().ok()
    }
}

pub(super) struct Statement {
    /// The assembly, with its literals joined and their escapes undone.
    pub text: String,
    /// The outputs and then the inputs, as `%0` and so on number them.
    pub operands: Vec<Operand>,
}

impl Statement {
    /// `None` unless `pieces` are one statement that needs no macro to be understood.
    pub fn read(pieces: &[Piece<'_>]) -> Option<Self> {
        let open = opening(pieces.iter().map(|piece| &*piece.text))?;
        let mut rest = pieces[open + 1..].split_last().filter(|(last, _)| last.text == ")")?.1;
        let text = take_string(&mut rest)?;
        let (mut operands, mut section) = (Vec::new(), 0);
        // The third section lists clobbers, which say nothing that C++ does not.
        while let ([first, after @ ..], 0..3) = (rest, section) {
            match &*first.text {
                ":" | "::" => section += first.text.len(),
                "," if section > 0 => {}
                _ if section > 0 => {
                    let constraint = take_string(&mut rest)?;
                    let (expression, after) = rest.split_at(group(rest)?);
                    let expression = Piece::spell(expression);
                    operands.push(Operand { constraint, expression, is_output: section == 1 });
                    rest = after;
                    continue;
                }
                _ => return None,
            }
            rest = after;
        }
        Some(Self { text, operands })
    }
}

/// Takes one or more string literals off the front of `rest`, and gives their joined value.
fn take_string(rest: &mut &[Piece<'_>]) -> Option<String> {
    let count = rest.iter().take_while(|piece| piece.kind == TokenKind::Literal).count();
    let literals = rest.split_off(..count).filter(|literals| !literals.is_empty())?;
    literals.iter().map(|literal| value(&literal.text)).collect()
}

fn value(literal: &str) -> Option<String> {
    if let Some(raw) = literal.strip_prefix("R\"") {
        return Some(raw.split_once('(')?.1.rsplit_once(')')?.0.to_owned());
    }
    let mut letters = literal.strip_prefix('"')?.strip_suffix('"')?.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()) {
            None => text.push(letter),
            Some(Some('\n')) => {}
            Some(Some('n')) => text.push('\n'),
            Some(Some('t' | 'r')) => text.push(' '),
            Some(Some(quoted @ ('"' | '\\' | '\''))) => text.push(quoted),
            Some(_) => return None,
        }
    }
    Some(text)
}

//! Works out the simple integer constants that enumerators and the extents of arrays are made of.

use std::collections::HashMap;
use std::ops::Range;

use super::macros::{Piece, Walk};
use crate::edit::Edits;
use crate::lex::integer_value;

/// The longest expression that is evaluated. It bounds the recursion.
const MAX_WORDS: usize = 48;

/// The most words between `const` and the `=` of its declaration.
const MAX_SPECIFIERS: usize = 6;

/// The binary operators, from the one that binds least.
const LEVELS: [&[&str]; 4] = [&["|"], &["<<"], &["+", "-"], &["*"]];

/// The value of an expression of literals and `known` names. It is `None` wherever the types of C++
/// could give another value than plain arithmetic does.
pub(super) fn evaluate(words: &[&str], known: &HashMap<String, i128>) -> Option<i128> {
    (words.len() <= MAX_WORDS).then_some(())?;
    value(words, known)
}

/// The values that an expression of these words is certain to have without wrapping.
fn range_of(words: &[&str], known: &HashMap<String, i128>) -> Range<i128> {
    let bits = |word: &&str| {
        let literal = integer_value(word).map(i128::from);
        let value = literal.or(known.get(*word).copied()).unwrap_or(0);
        let has_suffix = |letters: [char; 2]| literal.is_some() && word.contains(letters);
        if value > u32::MAX.into() || has_suffix(['l', 'L']) {
            Some(u64::BITS)
        } else {
            (value > i32::MAX.into() || has_suffix(['u', 'U'])).then_some(u32::BITS)
        }
    };
    let of_int = i128::from(i32::MIN)..1 << (i32::BITS - 1);
    words.iter().filter_map(bits).max().map_or(of_int, |bits| 0..1 << bits)
}

fn value(words: &[&str], known: &HashMap<String, i128>) -> Option<i128> {
    let part = |words| value(words, known);
    let operator = LEVELS.iter().find_map(|level| last_operator(words, level));
    // A shift has the type of its left side.
    let typed = operator.filter(|at| words[*at] == "<<").map_or(words, |at| &words[..at]);
    let result = match (operator, words) {
        (Some(at), _) => {
            let (left, right) = (part(&words[..at])?, part(&words[at + 1..])?);
            match words[at] {
                "|" => left | right,
                "<<" => left << u8::try_from(right).ok().filter(|by| u32::from(*by) < u64::BITS)?,
                "+" => left + right,
                "-" => left - right,
                _ => left.checked_mul(right)?,
            }
        }
        (None, ["-", operand @ ..]) => -part(operand)?,
        (None, ["(", inner @ .., ")"]) => part(inner)?,
        (None, [word]) => integer_value(word).map(i128::from).or(known.get(*word).copied())?,
        _ => return None,
    };
    range_of(typed, known).contains(&result).then_some(result)
}

/// The index of the last of `operators` that is outside parentheses and follows an operand.
fn last_operator(words: &[&str], operators: &[&str]) -> Option<usize> {
    let mut depth = 0;
    (1..words.len()).rev().find(|&at| {
        depth += i32::from(words[at] == ")") - i32::from(words[at] == "(");
        let follows_operand = !LEVELS.iter().any(|level| level.contains(&words[at - 1]));
        depth == 0 && follows_operand && operators.contains(&words[at])
    })
}

/// `text` with a literal for each extent that its macros and constants settle. It does not follow
/// scopes, so whatever is made of the result must be checked against the compiler's layout.
pub fn with_literal_extents(text: &str) -> String {
    let mut walk = Walk::new(text);
    let (mut known, mut edits) = (HashMap::new(), Edits::default());
    while let Some(index) = walk.advance() {
        let before = &walk.tokens[index.saturating_sub(MAX_SPECIFIERS)..index];
        let is_constant = before.iter().any(|word| matches!(word.text, "const" | "constexpr"));
        let closer = match walk.tokens[index].text {
            "[" => "]",
            "=" if is_constant => ";",
            _ => continue,
        };
        let mut after = walk.tokens[index + 1..].iter().take(MAX_WORDS);
        let length = after.position(|word| word.text == closer).unwrap_or(0);
        let tokens = index + 1..index + 1 + length;
        let pieces = walk.expand(&Piece::list(&walk.tokens[tokens.clone()])).unwrap_or_default();
        let words: Vec<&str> = pieces.iter().map(|piece| &*piece.text).collect();
        let Some(value) = evaluate(&words, &known) else { continue };
        match closer {
            "]" => edits.replace(walk.bytes(&tokens), value.to_string()),
            _ => drop(known.insert(walk.tokens[index - 1].text.to_owned(), value)),
        }
    }
    edits.apply(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_wrap_has_a_value() {
        let known = HashMap::from([("A".to_owned(), 4)]);
        let value = |text: &str| evaluate(&text.split(' ').collect::<Vec<_>>(), &known);
        assert_eq!(value("1 << 2 + 1 | A"), Some(12));
        assert_eq!(value("9 - 2 - ( A + 1 ) * - 3"), Some(22));
        assert_eq!(value("1u << 31"), Some(1 << 31));
        assert_eq!(value("0xffull << 28"), Some(0xff << 28));
        for text in [
            "0xffu << 28",
            "0xffffffff + 1 | 1ull",
            "1 << 31ull",
            "1 << 31",
            "- 1u",
            "B",
            "~ 0",
            "4 / 2",
            "( 1 ) ( 2 )",
            "1 +",
        ] {
            assert_eq!(value(text), None, "{text}");
        }
    }

    #[test]
    fn extents_follow_macros_and_constants() {
        let start = "#define N 3\nconstexpr int m = N + 1; ";
        let text = format!("{start}float a[N * m][k][];");
        assert_eq!(with_literal_extents(&text), format!("{start}float a[12][k][];"));
    }
}

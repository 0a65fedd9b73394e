//! The words of an expanded source, in which each bracket knows its partner.

use std::borrow::Cow;
use std::ops::Range;

use crate::lex::{Token, TokenKind};

/// The keywords that a type may end with.
const TYPE_WORDS: [&str; 16] = [
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "auto",
    "const",
    "volatile",
    "__restrict__",
    "__restrict",
    "size_t",
];

/// A token after expansion.
#[derive(Clone, Debug)]
pub(crate) struct Word<'a> {
    pub kind: TokenKind,
    pub text: Cow<'a, str>,
    /// The offset of the token, or of the outermost call of a macro that made it.
    pub start: usize,
    /// The offset just after that token or call.
    pub end: usize,
    /// Whether the compiler is certain to expand that call to the same words, all on one line.
    pub is_exact: bool,
    /// Whether it is written right after the word before it in that call, as in `+=`.
    pub is_joined: bool,
}

impl<'a> Word<'a> {
    pub fn new(token: &Token<'a>) -> Self {
        Self {
            kind: token.kind,
            text: token.text.into(),
            start: token.offset,
            end: token.end(),
            is_exact: true,
            is_joined: false,
        }
    }

    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Identifier
    }
}

/// Words whose brackets all close.
pub(crate) struct Words<'w> {
    words: &'w [Word<'w>],
    /// For each word, the index after it, or after the bracket that closes it.
    ends: Vec<usize>,
}

impl<'w> Words<'w> {
    /// `None` if the brackets do not pair. A `<` after a name counts as one if a `>` closes it.
    pub fn new(words: &'w [Word<'w>]) -> Option<Self> {
        let mut paired = Self { words, ends: (1..=words.len()).collect() };
        let mut open: Vec<usize> = Vec::new();
        for index in 0..words.len() {
            let text = paired.text(index);
            if matches!(text, ")" | "]" | "}" | ";" | "{") {
                while open.pop_if(|last| paired.text(*last) == "<").is_some() {}
            }
            let follows_name =
                paired.is_name(index.wrapping_sub(1)) && paired.before(index) != "operator";
            match (open.last().map_or("", |last| paired.text(*last)), text) {
                (_, "(" | "[" | "{") => open.push(index),
                (_, "<") if follows_name => open.push(index),
                ("(", ")") | ("[", "]") | ("{", "}") | ("<", ">") => {
                    paired.ends[open.pop()?] = index + 1;
                }
                (_, ")" | "]" | "}") => return None,
                _ => {}
            }
        }
        open.iter().all(|index| paired.text(*index) == "<").then_some(paired)
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// The word at `index`, or an empty one beyond the ends.
    pub fn text(&self, index: usize) -> &'w str {
        self.words.get(index).map_or("", |word| &word.text)
    }

    pub fn before(&self, index: usize) -> &'w str {
        self.text(index.wrapping_sub(1))
    }

    pub fn is_name(&self, index: usize) -> bool {
        self.words.get(index).is_some_and(Word::is_name)
    }

    pub fn is_type_word(&self, index: usize) -> bool {
        TYPE_WORDS.contains(&self.text(index))
    }

    pub fn is_class_key(&self, index: usize) -> bool {
        matches!(self.text(index), "struct" | "class" | "union" | "enum")
    }

    /// Whether the word is the name of a member, after a `.` or a `->`.
    pub fn is_member(&self, index: usize) -> bool {
        let index = index - usize::from(self.before(index) == "template");
        matches!(self.before(index), "." | "->")
    }

    /// The index after the word at `index`, and after the brackets that it opens.
    pub fn after(&self, index: usize) -> usize {
        self.ends.get(index).copied().unwrap_or(index + 1)
    }

    /// The indices in `range` that are not inside brackets.
    pub fn outer(&self, range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        let indices = std::iter::successors(Some(range.start), |index| Some(self.after(*index)));
        indices.take_while(move |index| *index < range.end)
    }

    /// Whether a `<<<` starts at `index`.
    pub fn is_launch(&self, index: usize) -> bool {
        (self.text(index), self.text(index + 1)) == ("<<", "<")
    }
}

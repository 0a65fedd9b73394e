//! The parser's view of tokens: slices in which a bracket knows where it closes, so that stepping
//! over a group of any size takes one step.

use crate::conditions::Branch;
use crate::lex::{Token, TokenKind};

/// Words that take arguments in parentheses and say nothing about a type or a name.
const ATTRIBUTES: [&str; 16] = [
    "__attribute__",
    "__declspec",
    "__launch_bounds__",
    "__maxnreg__",
    "__cluster_dims__",
    "__block_size__",
    "__align__",
    "__builtin_align__",
    "alignas",
    "_Alignas",
    "_Pragma",
    "noexcept",
    "throw",
    "asm",
    "__asm",
    "__asm__",
];

/// How much of a piece of source is quoted in a result.
const MAX_SPELLING_BYTES: usize = 200;

/// A token that reaches the parser.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// Its offset, or that of the macro or directive that it comes from.
    pub offset: usize,
    pub line: u32,
    pub branch: Branch,
    /// For a bracket that is closed, the words up to and with its partner; otherwise 1.
    pub width: usize,
    /// Whether it stands in the text at `offset`.
    pub is_written: bool,
    /// Whether it may be a macro that was not expanded.
    pub is_macro: bool,
    /// Whether it is `__global__`, or a macro that may declare a kernel.
    pub marks_kernel: bool,
}

impl<'a> Word<'a> {
    pub fn new(token: Token<'a>, branch: Branch) -> Self {
        let Token { kind, text, offset, line } = token;
        Self {
            kind,
            text,
            offset,
            line,
            branch,
            width: 1,
            is_written: true,
            is_macro: false,
            marks_kernel: false,
        }
    }

    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Identifier
    }

    pub fn is_conditional(&self) -> bool {
        self.branch != Branch::ALWAYS
    }
}

/// Reading a slice of words. Every method takes any index, in bounds or not.
pub(super) trait Words<'a> {
    fn words(&self) -> &[Word<'a>];

    /// The spelling of the word at `index`, or `""`.
    fn text(&self, index: usize) -> &'a str {
        self.words().get(index).map_or("", |word| word.text)
    }

    fn is_name(&self, index: usize) -> bool {
        self.words().get(index).is_some_and(Word::is_name)
    }

    /// The words from `index` on.
    fn tail(&self, index: usize) -> &[Word<'a>] {
        self.words().get(index..).unwrap_or(&[])
    }

    /// The index after the word or the bracketed group at `index`.
    fn after(&self, index: usize) -> usize {
        let words = self.words();
        words.get(index).map_or(words.len(), |word| words.len().min(index + word.width))
    }

    /// The words between the bracket at `index` and its partner.
    fn inside(&self, index: usize) -> &[Word<'a>] {
        self.words().get(index + 1..self.after(index).saturating_sub(1)).unwrap_or(&[])
    }

    /// The first index from `index` on that is not part of an attribute.
    fn after_attributes(&self, mut index: usize) -> usize {
        loop {
            index = match (self.text(index), self.text(index + 1)) {
                ("[", "[") => self.after(index),
                (name, "(") if ATTRIBUTES.contains(&name) => self.after(index + 1),
                _ => return index,
            };
        }
    }

    /// The index of each word and group that is neither within brackets nor an attribute.
    fn outer(&self) -> impl Iterator<Item = usize> {
        let next = |index: &usize| Some(self.after_attributes(self.after(*index)));
        std::iter::successors(Some(self.after_attributes(0)), next)
            .take_while(|index| *index < self.words().len())
    }

    /// The index of the first outer word with this spelling.
    fn find(&self, text: &str) -> Option<usize> {
        self.outer().find(|index| self.text(*index) == text)
    }

    fn has(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// The index after the `>` that closes the `<` at `index`; failing that, `Err` of the index
    /// where a template's brackets can no longer be open.
    fn after_angles(&self, index: usize) -> Result<usize, usize> {
        let rest = self.tail(index);
        let mut depth = 0usize;
        for at in rest.outer() {
            match rest.text(at) {
                "<" => depth += 1,
                ">" if depth <= 1 => return Ok(index + at + 1),
                ">" => depth -= 1,
                ";" | "{" | "__global__" => return Err(index + at),
                _ => {}
            }
        }
        Err(self.words().len())
    }

    /// The pieces between outer commas that are not among a template's arguments.
    fn split_commas(&self) -> Vec<&[Word<'a>]> {
        // A `<` that is never closed was a comparison, and gives back the commas after it.
        let mut commas = Vec::new();
        let mut commas_before_angle = Vec::new();
        for index in self.outer() {
            match self.text(index) {
                "," => commas.push(index),
                "<" => commas_before_angle.push(commas.len()),
                ">" => commas.truncate(commas_before_angle.pop().unwrap_or(usize::MAX)),
                _ => {}
            }
        }
        let words = self.words();
        let starts = std::iter::once(0).chain(commas.iter().map(|comma| comma + 1));
        let ends = commas.iter().copied().chain([words.len()]);
        let pieces = starts.zip(ends).map(|(start, end)| &words[start..end]);
        if words.is_empty() { Vec::new() } else { pieces.collect() }
    }

    /// What is declared, and the text of the default after its `=`.
    fn split_default(&self) -> (&[Word<'a>], Option<String>) {
        match self.find("=") {
            Some(equals) => (&self.words()[..equals], Some(self.tail(equals + 1).spell())),
            None => (self.words(), None),
        }
    }

    /// Whether no `#if` divides these words from `branch` or from each other.
    fn is_all_in(&self, branch: Branch) -> bool {
        self.words().iter().all(|word| word.branch == branch)
    }

    /// The words as one line of text, cut short if it is long.
    fn spell(&self) -> String {
        let mut text = String::new();
        let mut previous: Option<&Word<'_>> = None;
        for word in self.words() {
            if text.len() + word.text.len() > MAX_SPELLING_BYTES {
                return text + "…";
            }
            if previous.is_some_and(|previous| previous.offset + previous.text.len() != word.offset)
            {
                text.push(' ');
            }
            text += word.text;
            previous = Some(word);
        }
        text
    }
}

impl<'a> Words<'a> for [Word<'a>] {
    fn words(&self) -> &[Word<'a>] {
        self
    }
}

//! The tokens of preprocessed source, with whole operators and matched brackets.

use std::ops::Range;
use std::sync::Arc;

use gpu_source::lex::TokenKind;

use crate::compile::rewrite::users_tokens;

/// A range of positions in [`Words`].
pub(super) type Span = Range<usize>;

pub(super) const ASSIGNMENTS: &str = "= += -= *= /= %= &= |= ^= <<= >>=";
const STEPS: &str = "++ --";
const SIGNS_OF_DEVICE_CODE: &str = "threadIdx blockIdx __lane_id __syncthreads __syncwarp __shfl \
    __ballot __any_sync __all_sync __match_a __reduce_ __activemask __threadfence __nanosleep __ldc \
    atomicAdd atomicCAS atomicExch atomicOr atomicAnd gpu:: cooperative_groups";

/// Whether `word` is one of those in `list`, which has single spaces between them.
pub(super) fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[derive(Clone, Debug)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) kind: TokenKind,
    pub(super) offset: usize,
    pub(super) file: Arc<str>,
    pub(super) line: u32,
}

impl Word<'_> {
    pub(super) fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

#[derive(Default)]
pub(super) struct Words<'a> {
    pub(super) list: Vec<Word<'a>>,
    /// The other bracket of each bracket, and any other word itself.
    partners: Vec<usize>,
    /// Whether a system header, which is not read, may tie a thread to its block.
    pub(super) has_hidden_device_code: bool,
}

impl<'a> Words<'a> {
    /// The words outside system headers and the CPU's own prelude. `None` if brackets do not match.
    pub(super) fn read(source: &'a str) -> Option<Self> {
        let mut has_hidden_device_code = false;
        let (tokens, files) = users_tokens(source, |text| {
            has_hidden_device_code |=
                SIGNS_OF_DEVICE_CODE.split(' ').any(|sign| text.contains(sign));
        });
        let mut list: Vec<Word<'a>> = Vec::with_capacity(tokens.len());
        for (token, file) in tokens.into_iter().zip(files) {
            if let Some(last) = list.last_mut()
                && last.kind == TokenKind::Punctuation
                && last.end() == token.offset
            {
                let joined = &source[last.offset..token.end()];
                if among(joined, ASSIGNMENTS) || among(joined, STEPS) {
                    last.text = joined;
                    continue;
                }
            }
            let (text, kind) = (token.text, token.kind);
            list.push(Word { text, kind, offset: token.offset, file, line: token.line });
        }
        Some(Self { has_hidden_device_code, ..Self::new(list)? })
    }

    pub(super) fn new(list: Vec<Word<'a>>) -> Option<Self> {
        let (mut partners, mut open) = (Vec::from_iter(0..list.len()), Vec::new());
        for (at, word) in list.iter().enumerate() {
            let opener = match word.text {
                "(" | "[" | "{" => {
                    open.push(at);
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => continue,
            };
            let start = open.pop().filter(|&start| list[start].text == opener)?;
            partners.swap(start, at);
        }
        open.is_empty().then_some(Self { list, partners, has_hidden_device_code: false })
    }

    /// Empty beyond the ends.
    pub(super) fn text(&self, at: usize) -> &'a str {
        self.list.get(at).map_or("", |word| word.text)
    }

    pub(super) fn before(&self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    pub(super) fn is(&self, at: usize, list: &str) -> bool {
        among(self.text(at), list)
    }

    pub(super) fn kind(&self, at: usize) -> TokenKind {
        self.list.get(at).map_or(TokenKind::Punctuation, |word| word.kind)
    }

    pub(super) fn is_name(&self, at: usize) -> bool {
        self.kind(at) == TokenKind::Identifier
    }

    /// Whether the word is a name that no object or scope qualifies.
    pub(super) fn is_bare_name(&self, at: usize) -> bool {
        self.is_name(at) && !among(self.before(at), ". -> ::") && self.text(at + 1) != "::"
    }

    pub(super) fn is_step(&self, at: usize) -> bool {
        self.is(at, STEPS)
    }

    pub(super) fn partner(&self, at: usize) -> usize {
        self.partners.get(at).copied().unwrap_or(at)
    }

    /// The next word that is not inside the bracket at `at`.
    pub(super) fn after(&self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    pub(super) fn inside(&self, open: usize) -> Span {
        open + 1..self.partner(open)
    }

    /// The words of `span` that are in none of its brackets. An opening bracket stands for the pair.
    pub(super) fn outermost(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |&at| Some(self.after(at)))
            .take_while(move |&at| at < span.end)
    }

    /// The parts of `span` between its outermost `separator`s.
    pub(super) fn parts(&self, span: Span, separator: &str) -> Vec<Span> {
        let ends = self.outermost(span.clone()).filter(|&at| self.text(at) == separator);
        let mut start = span.start;
        ends.chain([span.end]).map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
    }

    /// The bracket that is open at `at`.
    pub(super) fn enclosing(&self, mut at: usize) -> Option<usize> {
        loop {
            at = at.checked_sub(1)?;
            if self.partner(at) > at {
                return Some(at);
            }
            at = self.partner(at);
        }
    }

    /// The word after the template's arguments that open at `open`.
    pub(super) fn after_arguments(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        for at in self.outermost(open..self.list.len()) {
            match self.text(at) {
                "<" => depth += 1,
                ">" if depth == 1 => return Some(at + 1),
                ">" => depth -= 1,
                ";" | "{" | ")" | "]" | "}" => break,
                _ => {}
            }
        }
        None
    }

    pub(super) fn has(&self, mut span: Span, list: &str) -> bool {
        span.any(|at| self.is(at, list))
    }

    /// The end of `phrase`, which has spaces between its words, if it stands at `at`.
    pub(super) fn after_phrase(&self, at: usize, phrase: &str) -> Option<usize> {
        phrase.split(' ').try_fold(at, |at, word| (self.text(at) == word).then_some(at + 1))
    }

    /// Whether an operator at `at` has an operand before it. A parenthesis may end a cast, so it
    /// does not count.
    pub(super) fn follows_operand(&self, at: usize) -> bool {
        let last = at.wrapping_sub(1);
        let is_keyword = self.is(last, "return else do case sizeof");
        self.text(last) == "]" || (self.kind(last) != TokenKind::Punctuation && !is_keyword)
    }
}

//! Writes a kernel's words again, under the lines that they came from.

use std::fmt::Write;

use super::effects::grid_place;
use super::tree::{Mode, Shuffle, Tree};
use super::words::{Span, Word, Words};

/// How a thread's place in the grid is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Places {
    AsWritten,
    /// From the counter of the loop over threads.
    Counted,
    /// The same, in a grid whose places are all below 2^31. Any wider grid runs the original body.
    Small,
}

pub(super) struct Printer<'a> {
    pub(super) text: String,
    tree: &'a Tree<'a>,
    places: Places,
    line: Option<(&'a str, u32)>,
}

/// A line marker. As a system header, the split kernel repeats none of the original's warnings.
pub(super) fn marker(word: &Word<'_>, is_system: bool) -> String {
    let file = word.file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    format!("\n# {} \"{file}\"{}\n", word.line, if is_system { " 3" } else { "" })
}

impl<'a> Printer<'a> {
    pub(super) fn new(tree: &'a Tree<'a>, places: Places) -> Self {
        Self { text: String::new(), tree, places, line: None }
    }

    pub(super) fn put(&mut self, text: impl std::fmt::Display) -> &mut Self {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{text}");
        self
    }

    pub(super) fn word(&mut self, at: usize) -> &mut Self {
        self.word_of(self.tree.words, at)
    }

    pub(super) fn word_of(&mut self, words: &'a Words<'a>, at: usize) -> &mut Self {
        let list = &words.list;
        let word = &list[at];
        if self.line != Some((&word.file, word.line)) {
            self.line = Some((&word.file, word.line));
            self.text += &marker(word, true);
        }
        // The lexer leaves `>>` in two pieces, which a space would part.
        let is_joined =
            at > 0 && list[at - 1].end() == word.offset && self.text.ends_with(list[at - 1].text);
        self.put(if is_joined { "" } else { " " }).put(word.text)
    }

    /// Code that runs once for the block, or is only a type.
    pub(super) fn plain(&mut self, span: Span) -> &mut Self {
        for at in span {
            self.word(at);
        }
        self.put(" ")
    }

    /// Code in a loop over threads.
    pub(super) fn inner(&mut self, span: Span) -> &mut Self {
        let (tree, mut at) = (self.tree, span.start);
        while at < span.end {
            if tree.starts_test_of_gathering_loop(at) {
                self.put(" ::anygpu_host::stay_scalar(),");
            }
            let place = grid_place(tree.words, at).filter(|_| self.places != Places::AsWritten);
            if let Some((end, is_wide)) = place.filter(|&(end, _)| end <= span.end) {
                self.put(match (self.places, is_wide) {
                    (Places::Small, true) => " ::size_t(anygpu_thread.small_place())",
                    (Places::Small, false) => " anygpu_thread.small_place()",
                    (_, true) => " anygpu_thread.index()",
                    (_, false) => " anygpu_thread.place()",
                });
                at = end;
            } else if let Some(number) = tree.shuffles.iter().position(|it| it.call.start == at) {
                let Shuffle { call, mode, value, rest, .. } = tree.shuffles[number].clone();
                self.put(format!(" anygpu_offers_{number}.template take<"));
                if let Mode::Take(name) = mode {
                    self.put(format!("::gpu::detail::Shuffle::{name}, "));
                }
                self.put("decltype(::anygpu_host::copy_of(").plain(value).put("))>(anygpu_thread");
                self.put(if rest.is_empty() { "" } else { "," }).inner(rest).put(")");
                at = call.end;
            } else {
                self.put(if tree.is_unshared_atomic(at) {
                    " ::anygpu_host::unshared::"
                } else {
                    ""
                });
                self.word(at);
                at += 1;
            }
        }
        self.put(" ")
    }

    /// An operand for `decltype`, whose subscripts need name no variables.
    pub(super) fn operand(&mut self, span: Span) -> &mut Self {
        let words = self.tree.words;
        for at in words.outermost(span) {
            if words.text(at) == "[" {
                self.put("[0]")
            } else {
                self.word(at)
            };
        }
        self
    }
}

//! Writes a kernel's words again, under the lines that they came from.

use std::fmt::Write;

use super::effects::grid_place;
use super::tree::{Shuffle, Tree};
use super::words::{Span, Word, Words};

pub(super) struct Printer<'a> {
    pub(super) text: String,
    tree: &'a Tree<'a>,
    /// Whether a thread's place in the grid is taken from the loop over threads.
    knows_places: bool,
    line: Option<(&'a str, u32)>,
}

/// A line marker. As a system header, the split kernel repeats none of the original's warnings.
pub(super) fn marker(word: &Word<'_>, is_system: bool) -> String {
    let file = word.file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    format!("\n# {} \"{file}\"{}\n", word.line, if is_system { " 3" } else { "" })
}

impl<'a> Printer<'a> {
    pub(super) fn new(tree: &'a Tree<'a>, knows_places: bool) -> Self {
        Self { text: String::new(), tree, knows_places, line: None }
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
            let place = grid_place(tree.words, at).filter(|_| self.knows_places);
            if let Some((end, is_wide)) = place.filter(|&(end, _)| end <= span.end) {
                self.put(if is_wide { " anygpu_thread.index()" } else { " anygpu_thread.place()" });
                at = end;
            } else if let Some(number) = tree.shuffles.iter().position(|it| it.call.start == at) {
                let Shuffle { call, mode, value, rest, .. } = tree.shuffles[number].clone();
                self.put(format!(" anygpu_offers_{number}.take<::gpu::detail::Shuffle::{mode}, "));
                self.put("decltype(::anygpu_host::copy_of(")
                    .plain(value)
                    .put("))>(anygpu_thread, ");
                self.inner(rest).put(")");
                at = call.end;
            } else {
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

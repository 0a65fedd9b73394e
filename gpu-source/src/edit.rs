//! Changes to a text, which are gathered in any order and made at once.

use std::collections::BTreeMap;
use std::ops::Range;

/// Replacements of byte ranges. Of two that overlap, the one that starts first is made, and of two
/// for the same range, the one that was given first.
#[derive(Debug, Default)]
pub struct Edits(BTreeMap<(usize, usize), String>);

impl Edits {
    /// Puts `text` in the place of `range`.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.add(range, text.into());
    }

    fn add(&mut self, range: Range<usize>, text: String) {
        self.0.entry((range.start, range.end)).or_insert(text);
    }

    /// Puts `text` before the byte at `offset`.
    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    /// Whether just this range is replaced already.
    pub(crate) fn replaces(&self, range: Range<usize>) -> bool {
        self.0.contains_key(&(range.start, range.end))
    }

    /// The edited text.
    pub fn apply(&self, text: &str) -> String {
        let mut edited = String::with_capacity(text.len());
        let mut copied = 0;
        for (&(start, end), replacement) in &self.0 {
            if start >= copied {
                edited.extend([&text[copied..start], replacement]);
                copied = end;
            }
        }
        edited + &text[copied..]
    }
}

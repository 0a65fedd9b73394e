//! Makes `constexpr` of constants that are computed from others, as in `const float b = -a;`.
//!
//! nvcc folds those, where NVRTC refuses them as dynamic initialisation.

use std::collections::{BTreeSet, HashMap};

use super::declaration::Declaration;
use super::words::Words;

#[derive(Default)]
pub(super) struct Constants<'w> {
    /// The word `const` of each constant whose value is plain arithmetic, in any branch of an `#if`.
    plain: HashMap<&'w str, Vec<usize>>,
    /// The words that are to become `constexpr`.
    pub promoted: BTreeSet<usize>,
}

impl<'w> Constants<'w> {
    /// Takes in a variable of a namespace.
    pub fn add(&mut self, words: &Words<'w>, declaration: &Declaration) {
        let Some(&first) = declaration.names.first() else { return };
        let mut specifiers = declaration.words.start..first;
        let is_specifier = |it: usize| words.is_name(it) && !words.text(it).starts_with("__");
        let is_plain = specifiers.clone().all(is_specifier)
            && words.text(first + 1) == "="
            && !["constexpr", "extern", "volatile"].iter().any(|it| declaration.has(words, it));
        let Some(keyword) = specifiers.find(|it| is_plain && words.text(*it) == "const") else {
            return;
        };

        let is_operand = |index: &usize| {
            words.is_name(*index)
                && !words.is_type_word(*index)
                && !words.text(*index).starts_with("M_")
                && declaration.names.binary_search(index).is_err()
        };
        let operands = (first..declaration.words.end).filter(is_operand).map(|it| words.text(it));
        if !operands.clone().all(|name| self.plain.contains_key(name)) {
            return;
        }
        for name in operands {
            self.promoted.insert(keyword);
            self.promoted.extend(self.plain.get_mut(name).map(std::mem::take).unwrap_or_default());
        }
        for name in &declaration.names {
            self.plain.entry(words.text(*name)).or_default().push(keyword);
        }
    }
}

//! Finds the kernels that macros with arguments make, by scanning the text again with those macros
//! expanded.
//!
//! An option may define a name that such a macro pastes, so each of these kernels is conditional.

use std::collections::{HashMap, HashSet};

use super::macros::{Guess, Piece, Walk};
use super::preprocess::Preprocessed;
use super::words::{Word, Words};
use super::{Kernel, Origin, ParameterList, Scan, scan_as_written};
use crate::lex::Token;

const GLOBAL: &str = "__global__";

/// Whether a macro may hold a `__global__` or stand in a kernel's heading. If none does, the search
/// is not needed, and it would triple the time of a scan.
pub(super) fn may_make_kernels(text: &str, words: &[Word<'_>]) -> bool {
    let (mut index, mut markers, mut is_in_heading) = (0, 0, false);
    while let Some(word) = words.get(index) {
        is_in_heading = continues_heading(is_in_heading, word.text);
        if is_in_heading && (word.is_macro || !word.is_written) {
            return true;
        }
        markers += usize::from(word.text == GLOBAL);
        index = if is_in_heading { words.after_attributes(index + 1) } else { index + 1 };
    }
    markers != text.matches(GLOBAL).count()
}

/// Adds to the scan of `text` the kernels that it lacks.
pub(super) fn add_made_kernels(text: &str, found: &mut Scan) {
    // A macro often has two definitions, in the branches of an `#if`. Either may be the real one.
    let mut previous: Option<String> = None;
    for is_earliest in [true, false] {
        let mut walk = Walk::new(text);
        let expansion = Expansion::new(text, &mut walk, is_earliest);
        let Some(expansion) = expansion.filter(|it| previous.as_ref() != Some(&it.text)) else {
            continue;
        };
        if previous.is_none() {
            found.unread_kernels.clear();
        }
        add_from(&expansion, &walk, found);
        previous = Some(expansion.text);
    }
    let mut seen = HashSet::new();
    found.unread_kernels.retain(|place| seen.insert((place.file.clone(), place.line)));
}

fn add_from(expansion: &Expansion, walk: &Walk<'_>, found: &mut Scan) {
    let again = scan_as_written(&Preprocessed::new(&expansion.text));
    let written = found.kernels.iter().filter(|kernel| kernel.origin == Origin::Written);
    let written: HashSet<_> = written.map(|kernel| kernel.name.clone()).collect();
    let known: HashSet<_> = found.kernels.iter().map(|kernel| kernel.name.clone()).collect();
    let is_new =
        |kernel: &Kernel| kernel.origin == Origin::Written && !known.contains(&kernel.name);
    let made = again.kernels.into_iter().filter(is_new);
    found.kernels.extend(made.map(|it| Kernel {
        origin: Origin::Macro,
        is_conditional: true,
        ..it
    }));
    let lists = again.parameter_lists.into_iter().filter(|list| !written.contains(&list.kernel));
    found.parameter_lists.extend(lists.filter_map(|list| expansion.in_definition(list, walk)));
    found.unread_kernels.extend(again.unread_kernels);
}

/// A text with the macros expanded that may make kernels. Its lines are those of the original.
struct Expansion {
    text: String,
    /// For the offset of each `(` and `void` that a macro gave, its offset in the original.
    origins: HashMap<usize, usize>,
}

impl Expansion {
    /// `None` if there is no such macro.
    fn new<'a>(original: &'a str, walk: &mut Walk<'a>, is_earliest: bool) -> Option<Self> {
        let makers = walk.holders(|body| body.iter().any(|word| word.text == GLOBAL));
        walk.guess = Some(Guess { is_earliest, plain: makers.clone() });
        let mut expansion = Self { text: String::new(), origins: HashMap::new() };
        let (mut copied, mut is_in_heading) = (0, false);
        while let Some(index) = walk.advance() {
            let Some(tokens) = walk.macro_use(index) else {
                is_in_heading = continues_heading(is_in_heading, walk.tokens[index].text);
                continue;
            };
            walk.skip_to(tokens.end);
            let (written, bytes) = (&walk.tokens[tokens.clone()], walk.bytes(&tokens));
            let marks = |word: &Token<'_>| word.text == GLOBAL || makers.contains(word.text);
            if !is_in_heading && !written.iter().any(marks) {
                continue;
            }
            let Some(pieces) = walk.expand(&Piece::list(written)) else { continue };
            is_in_heading =
                pieces.iter().map(|it| &*it.text).fold(is_in_heading, continues_heading);
            expansion.text += &original[copied..bytes.start];
            expansion.append(&pieces);
            copied = bytes.end;
            expansion.text.extend(original[bytes].matches('\n'));
        }
        expansion.text += &original[copied..];
        (copied > 0).then_some(expansion)
    }

    fn append(&mut self, pieces: &[Piece<'_>]) {
        for (index, piece) in pieces.iter().enumerate() {
            if index == 0 || !piece.touches(&pieces[index - 1]) {
                self.text.push(' ');
            }
            if let ("(" | "void", Some(offset)) = (&*piece.text, piece.offset) {
                self.origins.insert(self.text.len(), offset);
            }
            // A stray `#` could start a directive, and a line break would move the lines.
            let is_harmless = !piece.text.starts_with('#') && !piece.text.contains('\n');
            self.text += if is_harmless { &piece.text } else { "0" };
        }
        self.text.push(' ');
    }

    /// The place of a parameter list of this text, if the original has it in a `#define`.
    fn in_definition(&self, list: ParameterList, walk: &Walk<'_>) -> Option<ParameterList> {
        let open = *self.origins.get(&(list.offset - 1))?;
        let end = walk.end_of_directive(open)?;
        let void = match list.void {
            Some(void) => {
                let start = *self.origins.get(&void.start).filter(|at| (open..end).contains(at))?;
                Some(start..start + void.len())
            }
            None => None,
        };
        Some(ParameterList {
            name_offset: None,
            offset: open + 1,
            void,
            macro_end: Some(end),
            ..list
        })
    }
}

/// Whether what follows `word` lies between a `__global__` and its kernel's body.
fn continues_heading(is_in_heading: bool, word: &str) -> bool {
    word == GLOBAL || (is_in_heading && !matches!(word, "{" | ";"))
}

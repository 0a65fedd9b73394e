//! Takes the dropped parts out of the text, and moves no line.

use std::collections::HashSet;
use std::ops::Range;

use super::expand::Expanded;
use super::graph::Need;
use super::outline::Part;
use super::words::Word;
use crate::edit::Edits;
use crate::lex::Token;

/// What becomes of one word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Dropped,
    /// It ends a dropped body, and gives way to the `;` that the heading needs.
    Semicolon,
}

/// `text` with blanks for the `parts` that were not `reached`. Every offset in it stays true, so
/// what needs more room goes into `edits`.
pub(super) fn blank(
    text: &str,
    expanded: &Expanded<'_>,
    parts: &[Part],
    reached: &HashSet<Need<'_>>,
    edits: &mut Edits,
) -> Option<String> {
    let mut bytes = text.as_bytes().to_vec();
    let mut fates = vec![Fate::Kept; expanded.words.len()];
    for part in parts.iter().filter(|part| !reached.contains(&Need::Item(part.item))) {
        let extent = expanded.extent(part.words.clone());
        let first_word = expanded.words[part.words.start].start;
        let first = expanded.directives.partition_point(|(it, _)| it.offset < extent.start);
        let inside = expanded.directives[first..].iter().map(|(directive, _)| directive);
        let mut start = extent.start;
        for directive in inside.take_while(|it| it.offset < extent.end) {
            if !is_local_pragma(directive, first_word) {
                clear(&mut bytes, start..directive.offset);
                start = directive.end();
            }
        }
        clear(&mut bytes, start..extent.end);
        fates[part.words.clone()].fill(Fate::Dropped);
        if part.heading.is_some_and(|heading| reached.contains(&Need::Item(heading))) {
            bytes[extent.end - 1] = b';';
            fates[part.words.end - 1] = Fate::Semicolon;
        }
    }
    let words: Vec<_> = expanded.words.iter().zip(fates).collect();
    for call in words.chunk_by(|(one, _), (next, _)| one.start == next.start) {
        spell_out(text, call, edits);
    }
    String::from_utf8(bytes).ok()
}

fn clear(bytes: &mut [u8], range: Range<usize>) {
    bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// Whether it is a pragma about the declaration at `first_word` alone, such as `#pragma unroll`.
fn is_local_pragma(directive: &Token<'_>, first_word: usize) -> bool {
    let words: Vec<_> = directive.directive_words().take(2).map(|word| word.text).collect();
    match words[..] {
        ["pragma", "pack" | "push_macro" | "pop_macro"] => false,
        ["pragma", "nv_exec_check_disable" | "hd_warning_disable" | "omp" | "acc"] => true,
        ["pragma", _] => directive.offset > first_word,
        _ => false,
    }
}

/// Where a macro makes both a kernel and its launcher, puts what is kept in the place of its call.
fn spell_out(text: &str, call: &[(&Word<'_>, Fate)], edits: &mut Edits) {
    let kept = call.iter().filter(|(_, fate)| *fate == Fate::Kept).count();
    if kept == 0 || kept == call.len() {
        return;
    }
    let spelled = call.iter().flat_map(|(word, fate)| match fate {
        Fate::Kept => [if word.is_joined { "" } else { " " }, &word.text],
        Fate::Dropped => ["", ""],
        Fate::Semicolon => ["", ";"],
    });
    let bytes = call[0].0.start..call[0].0.end;
    let line_ends = text[bytes.clone()].matches('\n');
    edits.replace(bytes, spelled.chain([" "]).chain(line_ends).collect::<String>());
}

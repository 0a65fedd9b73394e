//! Drops from a whole `.cu` file what no kernel reaches: the host's functions, classes, variables
//! and headers.
//!
//! What is dropped becomes blanks, so the rest keeps its lines and columns, and every `#if` and
//! `#define` stays for the compiler. Names are matched without scopes or types, which errs towards
//! keeping. The pass takes any text, never panics, and takes time in proportion to the text.

mod data;
mod declaration;
mod expand;
mod functions;
mod graph;
mod headers;
mod macros;
mod names;
mod outline;
mod words;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use self::expand::{Expanded, expand};
use self::graph::Need;
use self::names::Names;
use self::outline::Outline;
use self::words::Words;
use crate::edit::Edits;
use crate::lex::{Lexer, Token, line_directive};

/// What the compiler calls with no name in the source: in a range `for`, or a structured binding.
const IMPLICIT_NAMES: [&str; 5] = ["begin", "end", "get", "tuple_size", "tuple_element"];

/// A source without its host code.
#[derive(Debug)]
pub struct Pruned {
    /// The text, with the lines of the original.
    pub text: String,
    /// Whether anything was dropped that is not marked as code for the device.
    pub had_host_code: bool,
    /// Whether a `<<<>>>` was dropped.
    pub had_launches: bool,
    /// The headers that were left out, each once, in order.
    pub headers: Vec<String>,
}

/// Prunes the [text](crate::Source::text) of a source, which is compiled after the directives
/// `defines`. The names in `wanted`, such as a template's arguments, are kept too, and so are the
/// headers that the compiler `finds` by itself.
///
/// `None` if the source defines no kernel, or if its brackets or macros cannot be followed.
pub fn prune(
    text: &str,
    defines: &str,
    wanted: &str,
    finds: &dyn Fn(&str) -> bool,
) -> Option<Pruned> {
    let whole = format!("{defines}{text}");
    let expanded = expand(&whole)?;
    let words = Words::new(&expanded.words)?;
    let live = expanded.directives.iter().filter(|(_, is_live)| *is_live).map(|(it, _)| it);
    let includes: Vec<_> = live.filter_map(|it| Some((it, it.included_header()?.name))).collect();
    let supplied = headers::supplied_names(includes.iter().map(|it| it.1));
    let mut outline = Outline::new(&words, Names { supplied, ..Names::default() });
    if !outline.has_kernels {
        return None;
    }
    let roots = Lexer::fragment(wanted).map(|word| word.text).chain(IMPLICIT_NAMES);
    outline.graph.link(
        Need::Root,
        roots
            .flat_map(Need::all)
            .filter(|need| !matches!(need, Need::Global(name) if IMPLICIT_NAMES.contains(name))),
    );
    let extents = link_macros(&mut outline, &words, &expanded);
    let reached = outline.graph.reached();

    let mut edits = Edits::default();
    let (mut had_host_code, mut had_launches) = (false, false);
    let mut standard = BTreeSet::new();
    for (part, extent) in outline.parts.iter().zip(extents) {
        let pairs = part.words.clone().map(|index| (words.before(index), words.text(index), index));
        if reached.contains(&Need::Item(part.item)) {
            let qualified = pairs.filter(|(before, word, _)| (*before, *word) == ("std", "::"));
            standard.extend(qualified.map(|(.., index)| words.text(index + 1)));
            continue;
        }
        had_host_code |= part.is_host_code;
        had_launches |= pairs.into_iter().any(|(before, word, _)| (before, word) == ("<<", "<"));
        let first_word = words.bytes(part.words.start).start;
        let needs_semicolon = part.heading.is_some_and(|it| reached.contains(&Need::Item(it)));
        blank(&whole, extent, first_word, needs_semicolon, &expanded, &mut edits);
    }

    let (mut headers, mut seen) = (Vec::new(), HashSet::new());
    for (directive, name) in includes {
        let Some(replacement) = headers::replacement(name, finds) else { continue };
        let line_ends = directive.text.matches('\n').collect::<String>();
        edits.replace(directive.offset..directive.end(), replacement + &line_ends);
        headers.extend(seen.insert(name).then(|| name.to_owned()));
    }
    let opening = line_directive("<anygpu/standard headers>", 1)
        + &headers::indirect_includes(&reached, &standard);
    let text = opening + edits.apply(&whole).get(defines.len()..)?;
    had_host_code |= !headers.is_empty();
    Some(Pruned { text, had_host_code, had_launches, headers })
}

/// Adds to the graph what macros hide, and gives the bytes of each part. They start where the part
/// before ends, since a macro that expands to nothing may stand there.
fn link_macros<'w>(
    outline: &mut Outline<'_, 'w>,
    words: &Words<'w>,
    expanded: &'w Expanded<'w>,
) -> Vec<Range<usize>> {
    let graph = &mut outline.graph;
    for (name, inside) in &expanded.macro_names {
        graph.link(Need::Name(name), inside.iter().flat_map(|name| Need::all(name)));
    }
    let mut unread = expanded.unread.iter().peekable();
    let (mut extents, mut previous, mut start) = (Vec::new(), None, 0);
    for part in &outline.parts {
        let item = Need::Item(part.item);
        // One call of a macro is kept or dropped whole, whatever it declares.
        if let Some(previous) = previous.filter(|_| words.bytes(part.words.start).start < start) {
            graph.link(item, [previous]);
            graph.link(previous, [item]);
        }
        let end = words.bytes(part.words.end - 1).end.max(start);
        while let Some((_, name)) = unread.next_if(|(offset, _)| *offset < end) {
            graph.link(item, Need::all(name));
            if name == "__global__" {
                graph.link(Need::Root, [item]);
            }
        }
        extents.push(start..end);
        (previous, start) = (Some(item), end);
    }
    extents
}

/// Makes blanks of `extent` but for its directives. Its declaration starts at `first_word`.
fn blank(
    text: &str,
    extent: Range<usize>,
    first_word: usize,
    needs_semicolon: bool,
    expanded: &Expanded<'_>,
    edits: &mut Edits,
) {
    let blanks = |range: Range<usize>| -> String {
        text[range].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
    };
    let first = expanded.directives.partition_point(|(it, _)| it.offset < extent.start);
    let inside = expanded.directives[first..].iter().take_while(|(it, _)| it.offset < extent.end);
    let mut start = extent.start;
    for (directive, _) in inside.filter(|(it, _)| !is_local_pragma(it, first_word)) {
        edits.replace(start..directive.offset, blanks(start..directive.offset));
        start = directive.end();
    }
    if start < extent.end {
        let ending = if needs_semicolon { ";" } else { " " };
        let mut rest = blanks(start..extent.end);
        rest.pop();
        edits.replace(start..extent.end, rest + ending);
    }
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

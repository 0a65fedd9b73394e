//! Drops from a whole `.cu` file what no kernel reaches: the host's functions, classes, variables
//! and headers.
//!
//! What is dropped becomes blanks, so the rest keeps its lines and columns, and every `#if` and
//! `#define` stays for the compiler. Names are matched without scopes or types, which errs towards
//! keeping. The pass takes any text, never panics, and takes time in proportion to the text.

mod blank;
mod constants;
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

pub(crate) use self::declaration::{Declaration, frame_end};
use std::collections::BTreeSet;

use self::expand::{Expanded, expand};
use self::graph::Need;
pub(crate) use self::headers::{Supplied, is_in_host_folder};
use self::names::Names;
use self::outline::Outline;
pub(crate) use self::words::{Word, Words};
use crate::edit::Edits;
use crate::lex::Lexer;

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
    let supplied = Supplied::by(includes.iter().map(|it| it.1));
    let mut outline = Outline::new(&words, Names { supplied, ..Names::default() });
    link_macros(&mut outline, &expanded);
    if !outline.has_kernels {
        return None;
    }
    let arguments = Lexer::fragment(wanted).flat_map(|word| Need::all(word.text));
    let implicit = IMPLICIT_NAMES.into_iter().flat_map(|it| [Need::Name(it), Need::Member(it)]);
    outline.graph.link(Need::Root, arguments.chain(implicit));
    let reached = outline.graph.reached();

    let mut edits = Edits::default();
    let blanked = blank::blank(&whole, &expanded, &outline.parts, &reached, &mut edits)?;
    let keywords = outline.constants.promoted.iter().map(|it| &expanded.words[*it]);
    for keyword in keywords.filter(|it| &blanked[it.start..it.end] == "const") {
        edits.replace(keyword.start..keyword.end, "constexpr");
    }
    let headers = headers::replace(&includes, finds, &mut edits);

    let (kept, dropped): (Vec<_>, Vec<_>) =
        outline.parts.iter().partition(|part| reached.contains(&Need::Item(part.item)));
    let is_standard = |index: &usize| (words.before(*index), words.text(*index)) == ("std", "::");
    let qualifiers = kept.iter().flat_map(|part| part.words.clone()).filter(is_standard);
    let mut standard = BTreeSet::new();
    standard.extend(qualifiers.map(|index| words.text(index + 1)));
    let opening = headers::indirect_includes(&reached, &standard);
    Some(Pruned {
        text: opening + edits.apply(&blanked).get(defines.len()..)?,
        had_host_code: !headers.is_empty() || dropped.iter().any(|part| part.is_host_code),
        had_launches: dropped.iter().flat_map(|it| it.words.clone()).any(|it| words.is_launch(it)),
        headers,
    })
}

/// Adds to the graph what macros hide.
fn link_macros<'w>(outline: &mut Outline<'_, 'w>, expanded: &'w Expanded<'w>) {
    let graph = &mut outline.graph;
    for (name, inside) in &expanded.macro_names {
        graph.link(Need::Name(name), inside.iter().flat_map(|name| Need::all(name)));
    }
    // Whatever may be a kernel stays, even if its macro could not be followed.
    let markers = expanded.leading_to("__global__");
    for part in &outline.parts {
        let item = Need::Item(part.item);
        for (_, name) in expanded.unread_in(expanded.extent(part.words.clone())) {
            graph.link(item, Need::all(name));
            if markers.contains(&**name) {
                outline.has_kernels = true;
                graph.link(Need::Root, [item]);
            }
        }
    }
    for (one, next) in outline.parts.iter().zip(outline.parts.iter().skip(1)) {
        // One call of a macro stays or goes whole, unless it has host code and can be spelled out.
        let word = &expanded.words[next.words.start];
        let before = &expanded.words[one.words.end - 1];
        let may_part = (one.is_host_code || next.is_host_code) && word.is_exact;
        if word.start == before.start && !may_part {
            graph.link(Need::Item(one.item), [Need::Item(next.item)]);
            graph.link(Need::Item(next.item), [Need::Item(one.item)]);
        }
    }
}

//! Finds the shuffles that can be split into two loops: one in which each lane offers its value,
//! and one in which it takes another's.

use super::outline::{Outline, callee};
use super::tree::Shuffle;
use super::words::{ASSIGNMENTS, Span, Words};

const MODES: [(&str, &str); 4] =
    [("shfl", "index"), ("shfl_up", "up"), ("shfl_down", "down"), ("shfl_xor", "butterfly")];

/// The first shuffle in `expression`, if it surely runs, and nothing that could change its value
/// has to run before it.
pub(super) fn find(words: &Words<'_>, outline: &Outline<'_>, expression: Span) -> Option<Shuffle> {
    let (start, name, mode) = expression.clone().find_map(|at| {
        let (name, stem) = match words.after_phrase(at, "gpu ::") {
            Some(name) => (name, words.text(name)),
            None => (at, words.text(at).strip_prefix("__")?.strip_suffix("_sync")?),
        };
        Some((at, name, MODES.iter().find(|(known, _)| *known == stem)?.1))
    })?;
    let assignments =
        expression.clone().filter(|&at| words.is(at, ASSIGNMENTS) || words.is_step(at));
    let is_plain = comes_first(words, expression.start..start)
        && assignments.enumerate().all(|(number, at)| number == 0 && at < start)
        && !words.is(start.wrapping_sub(1), ":: . ->")
        && words.text(name + 1) == "("
        && outline.users_functions(words.text(name)).next().is_none();
    if !is_plain {
        return None;
    }
    let mut arguments = words.parts(words.inside(name + 1), ",");
    let mask = (start == name).then(|| arguments.remove(0));
    let [value, operand, ..] = &arguments[..] else { return None };
    // With a `<`, a comma may belong to a template.
    if words.outermost(value.clone()).any(|at| words.text(at) == "<") {
        return None;
    }
    let end = words.partner(name + 1);
    Some(Shuffle {
        call: start..end + 1,
        mode,
        mask,
        value: value.clone(),
        rest: operand.start..end,
    })
}

/// Whether what follows `prefix` in a statement surely runs, and may run before all of `prefix`.
pub(super) fn comes_first(words: &Words<'_>, prefix: Span) -> bool {
    let is_argument = |at| words.enclosing(at).and_then(|open| callee(words, open)).is_some();
    // An assignment's target is found after its value, so what its brackets hold does not matter.
    let sign = words.outermost(prefix.clone()).find(|&at| words.is(at, ASSIGNMENTS));
    let sign = sign.unwrap_or(prefix.start);
    words.outermost(prefix.start..sign).chain(sign..prefix.end).all(|at| match words.text(at) {
        "," => is_argument(at),
        _ => !words.is(at, "? && || and or ) { << > sizeof alignof noexcept ++ --"),
    })
}

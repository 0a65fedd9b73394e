//! Finds the warp operations that can be split into two loops: one in which each lane offers its
//! value, and one in which it takes its result.

use super::outline::{Outline, callee};
use super::tree::{Mode, Shuffle};
use super::words::{ASSIGNMENTS, Span, Words};

/// Each name follows `gpu::`, or stands between `__` and `_sync`.
const MODES: [(&str, Mode); 13] = [
    ("shfl", Mode::Take("index")),
    ("shfl_up", Mode::Take("up")),
    ("shfl_down", Mode::Take("down")),
    ("shfl_xor", Mode::Take("butterfly")),
    ("ballot", Mode::Pool("Ballot")),
    ("any", Mode::Pool("Any")),
    ("all", Mode::Pool("All")),
    ("reduce_add", Mode::Pool("Add")),
    ("reduce_min", Mode::Pool("Min")),
    ("reduce_max", Mode::Pool("Max")),
    ("reduce_and", Mode::Pool("And")),
    ("reduce_or", Mode::Pool("Or")),
    ("reduce_xor", Mode::Pool("Xor")),
];

/// Whether a statement is only a meeting of a warp. Any mask will do, since no value passes.
pub(super) fn is_meeting(words: &Words<'_>, outline: &Outline<'_>, statement: Span) -> bool {
    let is = |phrase| words.after_phrase(statement.start, phrase) == Some(statement.end);
    let is_call = words.after_phrase(statement.start, "__syncwarp (").is_some()
        && statement.len() <= 4
        && outline.users_functions("__syncwarp").next().is_none();
    is_call || is("gpu :: sync_warp ( )")
}

/// The first warp operation in `expression`, if it surely runs, and nothing that could change its value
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
    let end = words.partner(name + 1);
    let (value, rest, mode) = match (&arguments[..], mode) {
        ([value, operand, ..], Mode::Take(_)) => (value, operand.start..end, mode),
        // Ours has 64 bits at either width.
        ([value], Mode::Pool("Ballot")) if mask.is_none() => {
            (value, end..end, Mode::Pool("WideBallot"))
        }
        ([value], Mode::Pool(_)) if mask.is_some() => (value, end..end, mode),
        _ => return None,
    };
    // With a `<`, a comma may belong to a template.
    if !rest.is_empty() && words.outermost(value.clone()).any(|at| words.text(at) == "<") {
        return None;
    }
    Some(Shuffle { call: start..end + 1, mode, mask, value: value.clone(), rest })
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

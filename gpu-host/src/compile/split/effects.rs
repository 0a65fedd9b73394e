//! What code can do that ties a thread to the others, directly or in the functions that it calls.
//!
//! The answer errs towards more. An effect of code that runs without being named, such as an
//! operator or a function whose address is taken, counts for every kernel.

use std::collections::{HashMap, HashSet};

use super::outline::Outline;
use super::words::{Span, Words, among};
use crate::compile::prelude;

/// A set of the constants below.
pub(super) type Effects = u8;

/// Waits at a barrier or for its warp.
pub(super) const WAITS: Effects = 1;
/// Reads what another thread may be changing, and so could spin.
pub(super) const POLLS: Effects = 2;
/// Depends on its block, beyond its place in the whole grid.
pub(super) const KNOWS_BLOCK: Effects = 4;
/// Prints, in an order that is best kept.
pub(super) const PRINTS: Effects = 8;

/// The ways to write a thread's place along x in the whole grid, and whether each has 64 bits.
const PLACES: &[(&str, bool)] = &[
    ("blockIdx . x * blockDim . x + threadIdx . x", false),
    ("blockDim . x * blockIdx . x + threadIdx . x", false),
    ("threadIdx . x + blockIdx . x * blockDim . x", false),
    ("threadIdx . x + blockDim . x * blockIdx . x", false),
    ("size_t ( blockIdx . x ) * blockDim . x + threadIdx . x", true),
    ("( size_t ) blockIdx . x * blockDim . x + threadIdx . x", true),
    ("blockIdx . x * ( size_t ) blockDim . x + threadIdx . x", true),
    ("gpu :: index ( )", true),
];

/// The end of a whole operand at `at` that is one of [`PLACES`], and whether it has 64 bits.
pub(super) fn grid_place(words: &Words<'_>, at: usize) -> Option<(usize, bool)> {
    if !among(words.before(at), "= ( [ , ? : return") {
        return None;
    }
    let found = PLACES.iter().find_map(|&(text, wide)| Some((words.after_phrase(at, text)?, wide)));
    found.filter(|&(end, _)| words.is(end, "; , ) ] : + - < >="))
}

pub(super) fn is_atomic(name: &str) -> bool {
    let operation = name.strip_prefix("atomic").and_then(|rest| rest.split('_').next());
    operation.is_some_and(|it| among(it, "Add Sub Exch Min Max Inc Dec And Or Xor CAS"))
}

pub(super) struct Reach<'a> {
    of_names: HashMap<&'a str, Effects>,
    users_names: HashSet<&'a str>,
    /// The effects of the code that runs unnamed.
    pub(super) ambient: Effects,
}

impl<'a> Reach<'a> {
    pub(super) fn new(words: &Words<'a>, outline: &Outline<'a>) -> Self {
        // A failed check never returns, so its polling holds up no other thread.
        let is_check = |at: usize| words.list[at].file.ends_with("anygpu/prelude/checks.h>");
        let functions = outline.functions.iter().filter(|it| !is_check(it.head.start));
        let users = functions.clone().filter(|it| it.is_users && !it.is_kernel);
        let users_names = users.flat_map(|function| &function.names).copied().collect();
        let mut reach = Self { of_names: HashMap::new(), users_names, ambient: 0 };
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for function in functions.clone().filter(|function| !function.is_kernel) {
                let end = words.after(function.head.end).min(words.list.len());
                let effects = reach.within(words, function.head.start..end);
                if function.names.is_empty() {
                    reach.ambient |= effects;
                }
                for name in function.names.iter().filter(|_| effects != 0) {
                    let known = reach.of_names.entry(name).or_default();
                    has_grown |= effects & !*known != 0;
                    *known |= effects;
                }
            }
        }
        for span in &outline.loose {
            reach.ambient |= reach.within(words, span.clone());
        }
        let kernels = outline.functions.iter().filter(|function| function.is_kernel);
        let kernels: HashSet<_> = kernels.flat_map(|kernel| &kernel.names).collect();
        for at in (0..words.list.len()).filter(|&at| !words.is(at + 1, "(")) {
            // The exports name each kernel, which may be called `shuffle` as one of our functions is.
            let is_kernel =
                kernels.contains(&words.text(at)) && !words.is(at.wrapping_sub(2), "gpu detail");
            let is_function = (words.before(at) == "::" && !is_kernel)
                || reach.users_names.contains(words.text(at));
            let is_called = words.text(at + 1) == "<"
                && words.after_arguments(at + 1).is_some_and(|after| words.text(after) == "(");
            // The language's own headers take no function's address, but do share names.
            if is_function && !is_called && !prelude::is_common(&words.list[at].file) {
                reach.ambient |= reach.of_names.get(words.text(at)).unwrap_or(&0);
            }
        }
        reach
    }

    pub(super) fn within(&self, words: &Words<'_>, span: Span) -> Effects {
        let (mut effects, mut at) = (0, span.start);
        while at < span.end {
            if let Some((end, _)) = grid_place(words, at) {
                at = end;
                continue;
            }
            effects |= self.of_word(words, at);
            at += 1;
        }
        effects
    }

    pub(super) fn of_word(&self, words: &Words<'_>, at: usize) -> Effects {
        if !words.is_name(at) {
            // After an `asm` with this, the compiler reads memory again.
            return if words.text(at) == "\"memory\"" { POLLS } else { 0 };
        }
        let name = words.text(at);
        let defined = match self.of_names.get(name) {
            // The language's own atomics on narrow floats retry only when another core interferes.
            Some(_) if is_atomic(name) && !self.users_names.contains(name) => 0,
            Some(&effects) if words.is(at + 1, "( <") => effects,
            _ => 0,
        };
        defined | built_in(words, at)
    }

    /// Whether the user has a function of this name.
    pub(super) fn is_users(&self, name: &str) -> bool {
        self.users_names.contains(name)
    }

    /// Whether the word is an atomic that the user has not defined.
    pub(super) fn is_plain_atomic(&self, name: &str) -> bool {
        is_atomic(name) && !self.users_names.contains(name)
    }
}

/// The effects of a name from the CPU's own prelude.
fn built_in(words: &Words<'_>, at: usize) -> Effects {
    match words.text(at) {
        "__syncthreads"
        | "__syncthreads_count"
        | "__syncthreads_or"
        | "__syncthreads_and"
        | "shuffle_word"
        | "sync_block"
        | "sync_lanes"
        | "active_lanes" => WAITS,
        "vote" | "match" | "reduce" if words.text(at.wrapping_sub(2)) == "detail" => WAITS,
        "before_poll" | "maybe_spinning" | "__nanosleep" | "clock" | "clock64" => POLLS,
        "threadIdx" | "blockIdx" if words.text(at + 1) == "." && words.is(at + 2, "y z") => 0,
        "threadIdx" | "blockIdx" | "__shared__" | "__lane_id" => KNOWS_BLOCK,
        "blockDim" if words.text(at + 1) != "." => KNOWS_BLOCK,
        "volatile"
            if !words.before(at).contains("asm") && !prelude::is_common(&words.list[at].file) =>
        {
            POLLS
        }
        "printf" => PRINTS,
        name if is_atomic(name) => {
            // A thread that drops the result learns nothing to wait on.
            let is_statement = among(words.before(at), "; { } else")
                || (words.before(at) == ")"
                    && among(words.before(words.partner(at - 1)), "if for while"));
            let is_in_block = words.enclosing(at).is_some_and(|open| words.text(open) == "{");
            let is_dropped = is_statement && is_in_block && words.text(words.after(at + 1)) == ";";
            if is_dropped { 0 } else { POLLS }
        }
        name if name.starts_with("__") => {
            let starts = ["__threadfence", "__atomic_", "__sync_", "__c11_atomic"];
            if starts.iter().any(|start| name.starts_with(start)) { POLLS } else { 0 }
        }
        // The standard library's atomics, whose bodies are not read.
        "atomic" | "atomic_ref" | "atomic_flag" if words.before(at) == "::" => POLLS,
        _ => 0,
    }
}

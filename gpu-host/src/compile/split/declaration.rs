//! Reads the declaration of a variable, and tells it from an expression.

use super::outline::{Outline, SCALAR_KEYWORDS};
use super::tree::{Attempt, Class, Variable, obstacle};
use super::words::{Span, Words};

const STORAGE: &str = "static extern constexpr __shared__ thread_local";
const QUALIFIERS: &str = "const __restrict__ __restrict";
pub(super) const UNREADABLE: &str = "the splitter cannot read a declaration";

/// The words before the first declarator, if those at `start` can only be such. `is_variable` says
/// whether a word names a variable.
pub(super) fn specifiers(
    words: &Words<'_>,
    start: usize,
    is_variable: impl Fn(usize) -> bool,
) -> Attempt<Option<Span>> {
    let (mut at, mut has_type, mut is_certain) = (start, false, false);
    loop {
        if words.is(at, STORAGE) || words.is(at, "const typename struct register") {
            (at, is_certain) = (at + 1, true);
        } else if words.is(at, "__attribute__ alignas") {
            (at, is_certain) = (words.after(at + 1), true);
        } else if words.after_phrase(at, "[ [").is_some() {
            at = words.after(at);
        } else if words.is(at, SCALAR_KEYWORDS) || words.is(at, "auto void") {
            (at, has_type, is_certain) = (at + 1, true, true);
        } else if let Some(end) = type_name(words, at).filter(|_| !has_type && !is_variable(at)) {
            (at, has_type) = (end, true);
        } else {
            break;
        }
    }
    match has_type && starts_declarator(words, at) {
        true => Ok(Some(start..at)),
        false if is_certain => obstacle(start, UNREADABLE),
        false => Ok(None),
    }
}

/// The end of the parameter at `start`, if it is a type alone.
pub(super) fn unnamed_parameter(words: &Words<'_>, start: usize) -> Option<usize> {
    let mut at = start + usize::from(words.text(start) == "const");
    if !words.is(at, SCALAR_KEYWORDS) {
        at = type_name(words, at)?;
    }
    while words.is(at, SCALAR_KEYWORDS) {
        at += 1;
    }
    Some(after_pointers(words, at)).filter(|&end| words.is(end, ", )"))
}

/// The end of a name with its scopes and template arguments.
fn type_name(words: &Words<'_>, mut at: usize) -> Option<usize> {
    at += usize::from(words.text(at) == "::");
    loop {
        if !words.is_name(at) || words.is(at, "new delete sizeof throw") {
            return None;
        }
        at += 1;
        if words.text(at) == "<" {
            at = words.after_arguments(at)?;
        }
        if words.text(at) != "::" {
            return Some(at);
        }
        at += 1;
    }
}

fn after_pointers(words: &Words<'_>, mut at: usize) -> usize {
    while words.is(at, "* & &&") || words.is(at, QUALIFIERS) {
        at += 1;
    }
    at
}

fn starts_declarator(words: &Words<'_>, at: usize) -> bool {
    let name = after_pointers(words, at);
    words.is_name(name) && words.is(name + 1, "= , ; [ ( { ) : __attribute__")
}

/// Reads the declarator at `start` and its initialiser, which end before `limit`. The word after
/// them is a comma, or is at `limit`.
pub(super) fn variable(
    words: &Words<'_>,
    outline: &Outline<'_>,
    specifiers: Span,
    Span { start, end: limit }: Span,
    is_parameter: bool,
) -> Attempt<Variable> {
    let name = after_pointers(words, start);
    let mut end = name + 1;
    while words.is(end, "[ __attribute__") {
        end = words.after(end + usize::from(words.text(end) != "["));
    }
    // A comma between a template's arguments is followed by no declarator, or by a broken one.
    let separates =
        |&at: &usize| words.text(at) == "," && (is_parameter || starts_declarator(words, at + 1));
    let finish = match words.text(end) {
        "=" => words.outermost(end..limit).find(separates).unwrap_or(limit),
        "(" | "{" => words.after(end),
        _ => end,
    };
    if !words.is_name(name) || finish > limit || (finish < limit && words.text(finish) != ",") {
        return obstacle(start, UNREADABLE);
    }

    let has = |list| words.outermost(specifiers.clone()).any(|at| words.is(at, list));
    let is_type = |&at: &usize| !words.is(at, STORAGE) && !words.is(at, "const register std ::");
    let mut type_words = specifiers.clone().filter(is_type);
    let last_pointer = (start..name).rfind(|&at| words.text(at) == "*");
    let is_array = words.text(name + 1) == "[";
    let class = match () {
        () if words.has(start..name, "& &&") => Class::Reference,
        () if is_array && !is_parameter => Class::Array,
        () if has("auto") => Class::Auto,
        () if is_array || last_pointer.is_some() => Class::Scalar,
        () if type_words.clone().all(|at| outline.is_scalar_type(words.text(at))) => Class::Scalar,
        () if type_words
            .next()
            .and_then(|at| words.after_phrase(at, "gpu :: Span <"))
            .is_some()
            && words.before(specifiers.end) == ">" =>
        {
            Class::View
        }
        () => Class::Unknown,
    };
    let first_argument = specifiers.clone().find(|&at| words.text(at) == "<");
    let is_const = match last_pointer {
        Some(pointer) => words.has(pointer..name, "const"),
        None => {
            let outer = specifiers.start..first_argument.unwrap_or(specifiers.end);
            !is_array && words.has(outer, "const")
        }
    };
    Ok(Variable {
        name,
        declaration: None,
        is_static: has(STORAGE),
        specifiers,
        declarator: start..end,
        initialiser: end..finish,
        class,
        is_const,
        shadows: false,
        mentions: Vec::new(),
    })
}

//! What a translation unit declares outside its functions' bodies.
//!
//! Nothing is resolved: a name stands for everything that has it, in any scope.

use std::collections::{HashMap, HashSet};

use super::words::{Span, Words, among};
use crate::compile::prelude;

pub(super) const SCALAR_KEYWORDS: &str = "bool char short int long signed unsigned float double";
const SCALAR_ALIASES: &str = "size_t ptrdiff_t intptr_t uintptr_t int8_t int16_t int32_t int64_t \
                              uint8_t uint16_t uint32_t uint64_t ushort uint ulong";
/// These take parentheses, but are no functions.
const NOT_FUNCTIONS: &str = "__attribute__ __launch_bounds__ alignas alignof decltype noexcept \
                             sizeof static_assert void";

/// A function's definition, or its prototype.
pub(super) struct Function<'a> {
    /// Each word of its head that could be its name. It has none if it may be called unnamed, as an
    /// operator or a constructor is.
    pub(super) names: Vec<&'a str>,
    pub(super) head: Span,
    /// The parentheses around its parameters, and the brace of its body.
    pub(super) parameters: usize,
    pub(super) body: Option<usize>,
    pub(super) is_kernel: bool,
    /// Whether it is the user's, and not the kernel language's.
    pub(super) is_users: bool,
    /// The brace of the namespace or the class around it.
    pub(super) scope: Option<usize>,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub(super) functions: Vec<Function<'a>>,
    /// All that is not in a function.
    pub(super) loose: Vec<Span>,
    pub(super) types: HashSet<&'a str>,
    /// For each alias, whether all its definitions are of numbers.
    aliases: HashMap<&'a str, bool>,
    /// The constants, with the values of those that are plain numbers.
    pub(super) constants: HashMap<&'a str, Option<u64>>,
    pub(super) variables: HashSet<&'a str>,
    /// The variables and members that are arrays.
    pub(super) arrays: HashSet<&'a str>,
    /// The functions that take any argument by reference.
    pub(super) borrowers: HashSet<&'a str>,
}

impl<'a> Outline<'a> {
    pub(super) fn new(words: &Words<'a>) -> Self {
        let mut outline = Self::default();
        let (mut start, mut scopes) = (0, Vec::new());
        while start < words.list.len() {
            start = outline.read_item(words, start, &mut scopes);
        }
        for function in &mut outline.functions {
            // A method may share its name with a type, but only a constructor has no type before it.
            let has_type = callee(words, function.parameters).is_some_and(|name| {
                words.is_name(name.wrapping_sub(1))
                    && !words.is(name - 1, "explicit inline constexpr consteval")
                    && !words.before(name).starts_with("__")
            });
            let is_constructor =
                |name| outline.types.contains(name) && !(has_type && function.names.len() == 1);
            let is_implicit = |name| is_constructor(name) || among(name, "begin end get swap");
            if words.has(words.inside(function.parameters), "& &&") {
                outline.borrowers.extend(&function.names);
            }
            if function.names.iter().copied().any(is_implicit) {
                function.names.clear();
            }
        }
        outline.borrowers.extend(["swap", "tie", "exchange", "ref", "move", "addressof"]);
        outline
    }

    pub(super) fn is_scalar_type(&self, name: &str) -> bool {
        among(name, SCALAR_KEYWORDS)
            || among(name, SCALAR_ALIASES)
            || self.aliases.get(name) == Some(&true)
    }

    pub(super) fn users_functions(&self, name: &str) -> impl Iterator<Item = &Function<'a>> {
        self.functions.iter().filter(move |it| it.is_users && it.names.contains(&name))
    }

    /// Reads up to the end of a declaration, or into a namespace or a class. Gives the next start.
    fn read_item(
        &mut self,
        words: &Words<'a>,
        start: usize,
        scopes: &mut Vec<Option<usize>>,
    ) -> usize {
        let mut first = start;
        while words.is(first, "public private protected") && words.text(first + 1) == ":" {
            first += 2;
        }
        while let Some(open) = words.after_phrase(first, "template <") {
            let Some(after) = words.after_arguments(open - 1) else { break };
            first = after;
        }
        let is_end = |&at: &usize| words.is(at, "; { }");
        let end = words.outermost(first..words.list.len()).find(is_end).unwrap_or(words.list.len());
        let head = Vec::from_iter(words.outermost(first..end));
        let has = |list| head.iter().any(|&at| words.is(at, list));
        let calls = head.iter().filter_map(|&open| Some((callee(words, open)?, open)));
        let calls = Vec::from_iter(calls);
        let is_operator = has("operator");
        let has_body = words.text(end) == "{";
        let after = words.after(end);

        if is_operator || (!calls.is_empty() && !has("= typedef using")) {
            // A class may have a call in the template arguments of its base.
            let is_named = !is_operator && !has("struct class union");
            let names = calls.iter().filter(|_| is_named).map(|&(at, _)| words.text(at));
            self.functions.push(Function {
                names: names.collect(),
                head: start..end,
                parameters: calls.last().map_or(end, |&(_, open)| open),
                body: has_body.then_some(end),
                is_kernel: has("__global__"),
                is_users: !prelude::is_common(&words.list[start].file),
                scope: scopes.last().copied().flatten(),
            });
            return after;
        }
        self.note_names(words, &head, end);
        let is_scope = has("namespace struct class union") || words.text(first) == "extern";
        let enters = has_body && is_scope && !has("= enum");
        if enters {
            let is_linkage = words.text(first) == "extern";
            scopes.push(if is_linkage { scopes.last().copied().flatten() } else { Some(end) });
        } else if words.text(end) == "}" {
            scopes.pop();
        }
        let next = if enters { end + 1 } else { after };
        self.loose.push(start..next.min(words.list.len()));
        next
    }

    /// Notes the types, constants and arrays in a declaration whose outermost words are `head`.
    fn note_names(&mut self, words: &Words<'a>, head: &[usize], end: usize) {
        let has = |list| head.iter().any(|&at| words.is(at, list));
        let names = || head.iter().copied().filter(|&at| words.is_name(at));
        self.arrays.extend(names().filter(|at| words.text(at + 1) == "[").map(|at| words.text(at)));
        let variables = names().filter(|at| words.is(at + 1, "[ = , ;"));
        self.variables.extend(variables.map(|at| words.text(at)));
        if has("typedef using") && !has("namespace") {
            let name = if has("=") { names().nth(1) } else { names().next_back() };
            let Some(name) = name.filter(|_| has("typedef =")) else { return };
            let is_scalar = head.iter().all(|&at| {
                at == name || words.is(at, "typedef using =") || self.is_scalar_type(words.text(at))
            });
            *self.aliases.entry(words.text(name)).or_insert(true) &= is_scalar;
            self.types.insert(words.text(name));
        } else if has("enum") && words.text(end) == "{" {
            for part in words.parts(words.inside(end), ",") {
                self.constants.insert(words.text(part.start), None);
            }
        } else if has("struct class union") && !has("=") {
            let is_keyword = |name: &&str| among(name, "struct class union alignas public final");
            self.types.extend(names().map(|at| words.text(at)).filter(|name| !is_keyword(name)));
        } else if has("const constexpr") && !has("*") {
            for at in names().filter(|at| words.text(at + 1) == "=") {
                let value = words.text(at + 2).parse().ok().filter(|_| words.is(at + 3, ", ;"));
                self.constants.insert(words.text(at), value);
            }
        }
    }
}

/// The name before the parenthesis at `open`, and before any template arguments.
pub(super) fn callee(words: &Words<'_>, open: usize) -> Option<usize> {
    let mut name = open.checked_sub(1).filter(|_| words.text(open) == "(")?;
    if words.text(name) == ">" {
        let mut earlier = (0..name).rev().take_while(|&at| !words.is(at, "; { }"));
        let opens = |&at: &usize| words.text(at) == "<" && words.after_arguments(at) == Some(open);
        name = earlier.find(opens)?.checked_sub(1)?;
    }
    let is_keyword = words.is(name, NOT_FUNCTIONS) || words.is(name, SCALAR_KEYWORDS);
    (words.is_name(name) && !is_keyword).then_some(name)
}

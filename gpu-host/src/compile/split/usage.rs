//! What the words around a variable's name can do to it.
//!
//! A use counts as a read only in the forms that are listed here. The split kernel also declares
//! `const` what it takes to be unchanged, so the compiler catches an overloaded operator that writes.

use gpu_source::lex::TokenKind;

use super::outline::callee;
use super::tree::{Class, Kind, Tree, VariableId};
use super::words::{ASSIGNMENTS, Span, among};

const ARITHMETIC: &str = "+ - * / % < > <= >= == != ! ~ && || | ^ & <<";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Write,
    /// Its address may be taken.
    Escape,
}

impl Tree<'_> {
    /// How the word at `at` uses its variable.
    pub(super) fn use_at(&self, variable: VariableId, at: usize) -> Use {
        let words = self.words;
        let is_parameter = self.variables[variable].declaration.is_none();
        let part = self.part_at(variable, at);
        match self.variables[variable].class {
            Class::View if words.is(at + 1, "[ .") => Use::Read,
            Class::Scalar | Class::View => self.use_of(part, is_parameter),
            Class::Array | Class::Reference | Class::Alias => Use::Escape,
            Class::Auto | Class::Unknown => {
                let is_array = self.outline.arrays.contains(words.before(part.end));
                let may_call = words.is(part.end, "( <")
                    && part.len() > 1
                    && (words.text(part.end) == "(" || self.is_instance(part.end));
                if is_array || may_call || (part.len() == 1 && words.is(part.end, "( [ ->")) {
                    return Use::Escape;
                }
                self.use_of(part, is_parameter)
            }
        }
    }

    /// Whether the word starts an atomic on a number in the kernel's own shared memory.
    pub(super) fn is_unshared_atomic(&self, at: usize) -> bool {
        let words = self.words;
        let is_atomic = words.is(at, "atomicAdd atomicMin atomicMax atomicOr")
            && words.is_bare_name(at)
            && words.after_phrase(at + 1, "( &").is_some()
            && !self.bindings.contains_key(&at)
            && self.outline.users_functions(words.text(at)).next().is_none();
        let Some(&id) = self.bindings.get(&(at + 3)).filter(|_| is_atomic) else { return false };
        let variable = &self.variables[id];
        let is_plain = |at| {
            words.is(at, "__shared__ static extern") || self.outline.is_scalar_type(words.text(at))
        };
        words.has(variable.specifiers.clone(), "__shared__")
            && variable.specifiers.clone().all(is_plain)
            && variable.declarator.start == variable.name
            && words.text(self.chain(at + 3).end) == ","
    }

    fn is_instance(&self, open: usize) -> bool {
        self.words.after_arguments(open).is_some_and(|after| self.words.text(after) == "(")
    }

    /// The variable at `at`, with the members and the items of member arrays that follow it.
    pub(super) fn part_at(&self, variable: VariableId, at: usize) -> Span {
        let (words, mut end, mut is_array) = (self.words, at + 1, false);
        if matches!(self.variables[variable].class, Class::Scalar | Class::View) {
            return at..end;
        }
        loop {
            if words.text(end) == "." {
                (end, is_array) = (end + 2, self.outline.arrays.contains(words.text(end + 1)));
            } else if words.text(end) == "[" && is_array {
                end = words.after(end);
            } else {
                return at..end;
            }
        }
    }

    /// How the object that `span` names is used.
    fn use_of(&self, mut span: Span, is_parameter: bool) -> Use {
        let words = self.words;
        loop {
            let (last, next) = (span.start.wrapping_sub(1), span.end);
            if words.is(next, "[ ->") {
                return Use::Read;
            }
            if words.is_step(next) || words.is_step(last) {
                return Use::Write;
            }
            if words.is(next, ASSIGNMENTS) {
                return if words.text(last) == "*" { Use::Read } else { Use::Write };
            }
            match (words.text(last), words.text(next)) {
                ("&", _) if !self.is_binary(last) => return Use::Escape,
                (")", _) if words.is(last - 1, "& &&") => return Use::Escape,
                (_, "." | "(") => return Use::Escape,
                (before, after) if among(before, ARITHMETIC) || among(after, ARITHMETIC) => {
                    return Use::Read;
                }
                ("[", "]") | (_, "?") | (";", ";") => return Use::Read,
                (")", _) if self.is_scalar_cast(last) => return Use::Read,
                ("?" | ":", _) => span = self.around(span),
                ("=", _) => return self.use_in_assignment(last, is_parameter),
                (before, _) if among(before, ASSIGNMENTS) => return Use::Read,
                ("(" | ",", ")" | ",") => {
                    let Some(open) = words.enclosing(span.start) else { return Use::Escape };
                    if words.text(open) != "(" {
                        return Use::Escape;
                    }
                    if words.follows_operand(open) || among(words.before(open), "> )") {
                        return self.use_in_call(open);
                    }
                    span = open..words.after(open);
                }
                _ => return Use::Escape,
            }
        }
    }

    /// Whether the `&` at `at` surely has two operands.
    pub(super) fn is_binary(&self, at: usize) -> bool {
        let words = self.words;
        let inner = at.wrapping_sub(2);
        let ends_value = words.kind(inner) == TokenKind::Number
            || words.before(inner) == "."
            || words.text(inner) == "("
            || self
                .bindings
                .get(&inner)
                .is_some_and(|&id| self.variables[id].class != Class::Alias);
        words.follows_operand(at) || (words.before(at) == ")" && ends_value)
    }

    pub(super) fn is_scalar_cast(&self, close: usize) -> bool {
        let last = self.words.before(close - usize::from(self.words.before(close) == "const"));
        last == "*" || self.outline.is_scalar_type(last)
    }

    /// The conditional expression of which `span` is an operand. It is always longer.
    fn around(&self, Span { mut start, mut end }: Span) -> Span {
        let words = self.words;
        while start > 0 && !words.is(start - 1, "( [ { , ; }") && !words.is(start - 1, ASSIGNMENTS)
        {
            start = words.partner(start - 1);
        }
        while end < words.list.len() && !words.is(end, ") ] } , ;") {
            end = words.after(end);
        }
        start..end
    }

    /// An initialiser may be bound to a reference, or be kept by a constructor. That does no harm
    /// to a parameter, which outlives every thread.
    fn use_in_assignment(&self, sign: usize, is_parameter: bool) -> Use {
        let Kind::Declaration(id) = *self.kind(self.owner(sign)) else { return Use::Read };
        match self.variables[id].class {
            Class::Reference => Use::Escape,
            Class::Unknown if !is_parameter => Use::Escape,
            _ => Use::Read,
        }
    }

    fn use_in_call(&self, open: usize) -> Use {
        let words = self.words;
        let last = words.before(open);
        let is_keyword = among(last, "if while switch sizeof constexpr");
        if is_keyword
            || self.outline.is_scalar_type(last)
            || (last == ")" && self.is_scalar_cast(open - 1))
        {
            return Use::Read;
        }
        let Some(name) = callee(words, open) else { return Use::Escape };
        let is_declared_here = self.variables.iter().any(|variable| variable.name == name);
        let is_unknown = self.bindings.contains_key(&name)
            || is_declared_here
            || words.has(name..open, "& &&")
            || among(words.before(name), ". ->")
            || words.text(name.wrapping_sub(2)) == "std"
            || self.outline.types.contains(words.text(name));
        if is_unknown || self.outline.borrowers.contains(words.text(name)) {
            return Use::Escape;
        }
        Use::Read
    }
}

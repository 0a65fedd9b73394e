//! Follows `#if` and `#define` as far as the source alone decides them.
//!
//! The compiler and the user's options define macros that are not seen here, so a name that the
//! source has not set is unknown, never undefined.

use std::collections::HashMap;
use std::ops::Range;

use crate::lex::{Token, integer_value};

/// The longest condition that is evaluated. It bounds the recursion on parentheses.
const MAX_CONDITION_WORDS: usize = 64;

/// A stretch of source that is compiled either whole or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Branch(usize);

impl Branch {
    /// What is compiled whatever the defines are.
    pub const ALWAYS: Self = Self(0);
}

/// True, false, or `None` where the source does not decide.
type Truth = Option<bool>;

/// What the latest `#define` or `#undef` of a name did. It holds while its branch is open.
#[derive(Debug)]
struct Macro {
    branch: Branch,
    is_defined: bool,
    /// Whether it is other than zero, if it is an integer.
    truth: Truth,
    /// The bytes of its replacement, if it takes no arguments and cannot have been overridden.
    body: Option<Range<usize>>,
}

/// One `#if` that has not met its `#endif`.
#[derive(Debug)]
struct Group {
    outer: Option<Branch>,
    /// Whether one of its earlier branches was taken.
    taken: Truth,
}

/// The preprocessor's state at one place in a source.
#[derive(Debug)]
pub(crate) struct Conditions {
    /// `None` in text that is certainly skipped.
    current: Option<Branch>,
    groups: Vec<Group>,
    /// The offset where each branch ended, or `usize::MAX`.
    ends: Vec<usize>,
    macros: HashMap<String, Macro>,
    /// Whether the directive before was the `#ifndef` of an include guard.
    in_guard_opening: bool,
}

impl Conditions {
    pub fn new() -> Self {
        Self {
            current: Some(Branch::ALWAYS),
            groups: Vec::new(),
            ends: vec![usize::MAX],
            macros: HashMap::new(),
            in_guard_opening: false,
        }
    }

    /// The branch that the next token is in, or `None` if it is certainly skipped.
    pub fn branch(&self) -> Option<Branch> {
        self.current
    }

    /// Whether the text at `offset`, which comes after the start of `branch`, lies within it.
    pub fn covers(&self, branch: Branch, offset: usize) -> bool {
        offset < self.ends[branch.0]
    }

    /// Whether `name` is a macro here.
    pub fn is_defined(&self, name: &str) -> Truth {
        if name == "__cplusplus" { Some(true) } else { Some(self.known(name)?.is_defined) }
    }

    /// Whether the source has defined `name` in any branch so far.
    pub fn may_be_macro(&self, name: &str) -> bool {
        self.macros.contains_key(name) && self.is_defined(name) != Some(false)
    }

    /// The bytes of the text that `name` certainly expands to.
    pub fn replacement(&self, name: &str) -> Option<Range<usize>> {
        self.known(name)?.body.clone()
    }

    fn known(&self, name: &str) -> Option<&Macro> {
        self.macros.get(name).filter(|known| self.ends[known.branch.0] == usize::MAX)
    }

    /// Takes in one directive. `next` is the token after it, which tells an include guard.
    pub fn apply(&mut self, directive: &Token<'_>, next: Option<&Token<'_>>) {
        let tokens: Vec<Token<'_>> = directive.directive_words().collect();
        let words: Vec<&str> = tokens.iter().map(|token| token.text).collect();
        let opens_guard = std::mem::take(&mut self.in_guard_opening);
        match words[..] {
            ["if" | "ifdef" | "ifndef", ..] => {
                self.groups.push(Group { outer: self.current, taken: Some(false) });
                match next.and_then(|next| guard_name(directive, next)) {
                    Some(guard) => self.enter_guard(guard),
                    None => self.enter(self.evaluate(&words)),
                }
            }
            ["elif" | "elifdef" | "elifndef" | "else", ..] => {
                self.leave(directive.offset);
                self.enter(self.evaluate(&words));
            }
            ["endif", ..] => {
                self.leave(directive.offset);
                self.groups.pop();
            }
            // This may be a default that an option overrides, so its value is not known.
            ["define", name, ..] if opens_guard => self.define_opaque(name),
            ["define", name, ..] => self.define(name, &tokens[1..]),
            ["undef", name, ..] => self.set(name, false, Some(false), None),
            _ => {}
        }
    }

    /// Defines `name` without saying as what.
    pub fn define_opaque(&mut self, name: &str) {
        self.set(name, true, None, None);
    }

    fn define(&mut self, name: &str, tokens: &[Token<'_>]) {
        let start = tokens[0].end();
        match &tokens[1..] {
            [open, ..] if open.text == "(" && open.offset == start => self.define_opaque(name),
            body => {
                let value = if let [only] = body { integer_value(only.text) } else { None };
                let end = body.last().map_or(start, Token::end);
                self.set(name, true, value.map(|value| value != 0), Some(start..end));
            }
        }
    }

    fn set(&mut self, name: &str, is_defined: bool, truth: Truth, body: Option<Range<usize>>) {
        if let Some(branch) = self.current {
            self.macros.insert(name.to_owned(), Macro { branch, is_defined, truth, body });
        }
    }

    /// What a guard protects exists after it, whether this copy or an earlier one was compiled.
    fn enter_guard(&mut self, guard: &str) {
        let is_repeat = self.is_defined(guard) == Some(true);
        self.enter(Some(!is_repeat));
        self.in_guard_opening = true;
        if let Some(group) = self.groups.last_mut().filter(|_| !is_repeat) {
            group.taken = None;
        }
    }

    fn enter(&mut self, condition: Truth) {
        let Some(group) = self.groups.last_mut() else { return };
        let is_chosen = and(not(group.taken), condition);
        group.taken = or(group.taken, condition);
        self.current = group.outer.and_then(|outer| match is_chosen {
            Some(chosen) => chosen.then_some(outer),
            None => {
                self.ends.push(usize::MAX);
                Some(Branch(self.ends.len() - 1))
            }
        });
    }

    fn leave(&mut self, offset: usize) {
        let Some(group) = self.groups.last() else { return };
        if let Some(branch) = self.current.filter(|branch| Some(*branch) != group.outer) {
            self.ends[branch.0] = offset;
        }
        self.current = group.outer;
    }

    fn evaluate(&self, words: &[&str]) -> Truth {
        match words {
            ["else", ..] => Some(true),
            ["ifdef" | "elifdef", name, ..] => self.is_defined(name),
            ["ifndef" | "elifndef", name, ..] => not(self.is_defined(name)),
            ["if" | "elif", condition @ ..] => self.evaluate_condition(condition),
            _ => None,
        }
    }

    /// Follows `!`, `&&`, `||` and parentheses; a term with any other operator is undecided.
    fn evaluate_condition(&self, condition: &[&str]) -> Truth {
        if condition.len() > MAX_CONDITION_WORDS || condition.contains(&"?") {
            return None;
        }
        let all = |terms: &[&str]| {
            operands(terms, "&&").map(|term| self.evaluate_term(term)).fold(Some(true), and)
        };
        operands(condition, "||").map(all).fold(Some(false), or)
    }

    fn evaluate_term(&self, term: &[&str]) -> Truth {
        let negations = term.iter().take_while(|word| **word == "!").count();
        let truth = match term[negations..] {
            ["defined", name] | ["defined", "(", name, ")"] => self.is_defined(name)?,
            ["(", ref inner @ .., ")"] if is_balanced(inner) => self.evaluate_condition(inner)?,
            ["true"] => true,
            ["false"] => false,
            [word] => match integer_value(word) {
                Some(value) => value != 0,
                None => self.known(word)?.truth?,
            },
            _ => return None,
        };
        Some(truth ^ (negations % 2 == 1))
    }
}

/// The macro of an include guard, if these two tokens open one.
pub(crate) fn guard_name<'a>(first: &Token<'a>, second: &Token<'a>) -> Option<&'a str> {
    let words = |token: &Token<'a>| -> Vec<&'a str> {
        token.directive_words().map(|word| word.text).collect()
    };
    let tested = match words(first)[..] {
        ["ifndef", name] | ["if", "!", "defined", name] => name,
        ["if", "!", "defined", "(", name, ")"] => name,
        _ => return None,
    };
    matches!(words(second)[..], ["define", name] | ["define", name, "1"] if name == tested)
        .then_some(tested)
}

/// The pieces between the uses of `operator` that are outside parentheses.
fn operands<'w>(words: &'w [&'w str], operator: &str) -> impl Iterator<Item = &'w [&'w str]> {
    let mut depth = 0;
    words.split(move |word| {
        depth += nesting(word);
        depth == 0 && *word == operator
    })
}

/// Whether no `)` among `words` closes a `(` before them, as one does within `(a) + (b)`.
fn is_balanced(words: &[&str]) -> bool {
    let mut depth = 0;
    words.iter().all(|word| {
        depth += nesting(word);
        depth >= 0
    })
}

fn nesting(word: &str) -> i32 {
    i32::from(word == "(") - i32::from(word == ")")
}

fn not(truth: Truth) -> Truth {
    truth.map(|truth| !truth)
}

fn and(left: Truth, right: Truth) -> Truth {
    match (left, right) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        (Some(true), Some(true)) => Some(true),
        _ => None,
    }
}

fn or(left: Truth, right: Truth) -> Truth {
    not(and(not(left), not(right)))
}

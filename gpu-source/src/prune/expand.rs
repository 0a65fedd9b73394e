//! Expands a source's macros, and remembers where in the text each word came from.
//!
//! The compiler decides most `#if`s, so every branch that may be taken is read. Where that leaves a
//! macro's definition in doubt, one is expanded, and the names in the others count as mentioned.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::words::{Word, Words};
use crate::conditions::Conditions;
use crate::lex::{Lexer, Token, TokenKind};

/// Sources define these away for the host's compiler, but they say what a declaration is for.
const SPECIFIERS: [&str; 6] =
    ["__global__", "__device__", "__constant__", "__managed__", "__shared__", "__host__"];

/// The words that expansion may handle: this many, and one more for each byte of source.
const LEAST_BUDGET: usize = 1 << 20;

/// How deep calls of macros may nest in each other's arguments.
const MAX_DEPTH: usize = 64;

/// How many of a macro's latest definitions are weighed at each use.
const MOST_DEFINITIONS: usize = 8;

/// A source after expansion.
#[derive(Default)]
pub(super) struct Expanded<'a> {
    pub words: Vec<Word<'a>>,
    /// Names that the compiler may see though `words` lack them, with their offsets, in order.
    pub unread: Vec<(usize, Cow<'a, str>)>,
    /// The names in all the definitions of each macro.
    pub macro_names: HashMap<&'a str, Vec<&'a str>>,
    /// Every directive, and whether the compiler may obey it.
    pub directives: Vec<(Token<'a>, bool)>,
    /// The offsets of the undecided `#if`s that open or close a bracket in their only branch.
    lopsided: HashSet<usize>,
}

/// `None` if macros multiply without bound, or a `#` stands outside a directive.
pub(super) fn expand(text: &str) -> Option<Expanded<'_>> {
    let first = expand_without(text, HashSet::new())?;
    // Two such `#if`s may open the same bracket. Leaving all of them out keeps the rest in pairs.
    let may_help = !first.lopsided.is_empty() && Words::new(&first.words).is_none();
    if may_help { expand_without(text, first.lopsided) } else { Some(first) }
}

fn expand_without(text: &str, left_out: HashSet<usize>) -> Option<Expanded<'_>> {
    let mut expander = Expander {
        left_out,
        expanded: Expanded::default(),
        conditions: Conditions::new(),
        groups: Vec::new(),
        definitions: HashMap::new(),
        active: HashSet::new(),
        brackets: Vec::new(),
        budget: LEAST_BUDGET + text.len(),
    };
    let (mut lexer, mut run) = (Lexer::new(text), Vec::new());
    while let Some(token) = lexer.next() {
        if token.kind == TokenKind::Directive {
            expander.take_run(std::mem::take(&mut run))?;
            expander.directive(token, lexer.clone().next().as_ref());
        } else if expander.conditions.branch().is_some() {
            run.push(Word::new(&token));
        }
    }
    expander.take_run(run)?;
    expander.expanded.unread.sort_by_key(|(offset, _)| *offset);
    Some(expander.expanded)
}

struct Definition<'a> {
    name: &'a str,
    offset: usize,
    /// The place of each parameter, if it is called with arguments.
    parameters: Option<HashMap<&'a str, usize>>,
    is_variadic: bool,
    body: Vec<Token<'a>>,
    /// Whether it leads to a word that marks code for the device.
    marks_device: bool,
}

/// An `#if` that has not met its `#endif`.
struct Group {
    start: usize,
    branch_start: usize,
    /// The innermost open bracket at its start.
    bracket: Option<usize>,
    /// Whether this branch is not read, as when an earlier one has opened or closed a bracket, which
    /// this one would do again.
    is_unread: bool,
    /// Whether the compiler decides it, and it has neither an `#else` nor a lopsided `#if` in it.
    may_be_lopsided: bool,
}

enum Pending<'a> {
    Word(Word<'a>),
    /// The end of this macro's replacement.
    End(&'a str),
}

struct Expander<'a> {
    expanded: Expanded<'a>,
    conditions: Conditions,
    /// The offsets of the `#if`s that are not to be read.
    left_out: HashSet<usize>,
    groups: Vec<Group>,
    definitions: HashMap<&'a str, Vec<Rc<Definition<'a>>>>,
    /// The macros being expanded, which do not expand within themselves.
    active: HashSet<&'a str>,
    /// The index of each bracket among the words that is not yet closed.
    brackets: Vec<usize>,
    budget: usize,
}

impl<'a> Expander<'a> {
    fn directive(&mut self, directive: Token<'a>, next: Option<&Token<'a>>) {
        let branch = self.conditions.branch();
        let is_live = branch.is_some();
        self.expanded.directives.push((directive, is_live));
        self.conditions.apply(&directive, next);
        let words: Vec<_> = directive.directive_words().collect();
        let (start, bracket) = (directive.offset, self.brackets.last().copied());
        match words.first().map(|word| word.text) {
            Some("if" | "ifdef" | "ifndef") => {
                let is_unread = self.is_unread() || self.left_out.contains(&start);
                let may_be_lopsided = self.conditions.branch() != branch;
                self.groups.push(Group {
                    start,
                    branch_start: start,
                    bracket,
                    is_unread,
                    may_be_lopsided,
                });
            }
            Some("else" | "elif" | "elifdef" | "elifndef") => {
                if let Some(group) = self.groups.last_mut() {
                    group.branch_start = start;
                    group.is_unread |= group.bracket != bracket;
                    group.may_be_lopsided = false;
                }
            }
            Some("endif") => {
                let Some(group) = self.groups.pop().filter(|it| it.bracket != bracket) else {
                    return;
                };
                self.expanded.lopsided.extend(group.may_be_lopsided.then_some(group.start));
                if let Some(outer) = self.groups.last_mut() {
                    outer.may_be_lopsided = false;
                }
            }
            Some("define") if is_live && words.len() > 1 => self.define(&words[1], &words[2..]),
            Some("undef") if is_live && words.len() > 1 => {
                self.definitions.remove(words[1].text);
            }
            _ => {}
        }
    }

    fn is_unread(&self) -> bool {
        self.groups.last().is_some_and(|group| group.is_unread)
    }

    fn define(&mut self, name: &Token<'a>, rest: &[Token<'a>]) {
        if SPECIFIERS.contains(&name.text) {
            return;
        }
        let has_list = rest.first().is_some_and(|it| it.text == "(" && it.offset == name.end());
        let close = rest.iter().position(|word| word.text == ")").filter(|_| has_list);
        let list = close.map(|close| &rest[1..close]);
        let body = &rest[close.map_or(0, |close| close + 1)..];
        let parameter = |(place, words): (usize, &[Token<'a>])| {
            words.first().map(|it| (if it.text == "..." { "__VA_ARGS__" } else { it.text }, place))
        };
        let parameters: Option<HashMap<_, _>> = list.map(|list| {
            list.split(|it| it.text == ",").enumerate().filter_map(parameter).collect()
        });

        let names = body.iter().filter(|it| it.kind == TokenKind::Identifier).map(|it| it.text);
        let names =
            names.filter(|name| parameters.as_ref().is_none_or(|it| !it.contains_key(name)));
        self.expanded.macro_names.entry(name.text).or_default().extend(names);
        let marks_device = body.iter().any(|word| {
            (SPECIFIERS.contains(&word.text) && word.text != "__host__")
                || self.definition(word.text).is_some_and(|inner| inner.marks_device)
        });
        self.definitions.entry(name.text).or_default().push(Rc::new(Definition {
            name: name.text,
            offset: name.offset,
            parameters,
            is_variadic: list.and_then(<[_]>::last).is_some_and(|last| last.text == "..."),
            body: body.to_vec(),
            marks_device,
        }));
    }

    /// Of the definitions that may hold here, the one that says the most.
    fn definition(&self, name: &str) -> Option<Rc<Definition<'a>>> {
        let is_in_other_branch = |offset: usize| {
            let around = self.groups.partition_point(|group| group.start < offset);
            self.groups[..around].last().is_some_and(|group| offset < group.branch_start)
        };
        let latest = self.definitions.get(name)?.iter().rev().take(MOST_DEFINITIONS);
        let possible = latest.filter(|definition| !is_in_other_branch(definition.offset));
        possible.max_by_key(|it| (it.marks_device, it.body.len(), it.offset)).cloned()
    }

    /// Takes in the words between two directives.
    fn take_run(&mut self, run: Vec<Word<'a>>) -> Option<()> {
        if run.iter().any(|word| matches!(&*word.text, "#" | "##")) {
            return None;
        }
        let words = self.expand(run, 0)?;
        if !self.is_unread() {
            for word in words {
                match &*word.text {
                    "(" | "[" | "{" => self.brackets.push(self.expanded.words.len()),
                    ")" | "]" | "}" => drop(self.brackets.pop()),
                    _ => {}
                }
                self.expanded.words.push(word);
            }
        } else if let Some(last) = self.expanded.words.last_mut() {
            // The branch stays or goes with the last word that was read.
            last.end = words.last().map_or(last.end, |word| word.end);
            self.expanded.unread.extend(words.into_iter().map(|word| (word.start, word.text)));
        }
        Some(())
    }

    fn expand(&mut self, words: Vec<Word<'a>>, depth: usize) -> Option<Vec<Word<'a>>> {
        let mut pending: Vec<_> = words.into_iter().rev().map(Pending::Word).collect();
        let mut output = Vec::new();
        while let Some(next) = pending.pop() {
            let word = match next {
                Pending::Word(word) => word,
                Pending::End(name) => {
                    self.active.remove(name);
                    continue;
                }
            };
            let definition = self.definition(&word.text);
            let Some(definition) = definition.filter(|it| !self.active.contains(it.name)) else {
                output.push(word);
                continue;
            };
            let call = match definition.parameters {
                Some(_) => self.take_call(&mut pending)?,
                None => Vec::new(),
            };
            let is_called = definition.parameters.is_none() || !call.is_empty();
            let is_certain = self.conditions.is_defined(definition.name) == Some(true);
            if !is_certain || !is_called {
                let names = call.iter().chain([&word]).filter(|it| it.is_name());
                self.expanded.unread.extend(names.map(|it| (word.start, it.text.clone())));
            }
            if !is_called {
                output.push(word);
                continue;
            }
            let (start, end) = (word.start, call.last().map_or(word.end, |close| close.end));
            let replacement = self.substitute(&definition, &call, depth)?;
            self.active.insert(definition.name);
            pending.push(Pending::End(definition.name));
            let placed = replacement.into_iter().map(|word| Word { start, end, ..word });
            pending.extend(placed.rev().map(Pending::Word));
        }
        Some(output)
    }

    /// Takes the arguments that come next, with their parentheses. There may be none.
    fn take_call(&mut self, pending: &mut Vec<Pending<'a>>) -> Option<Vec<Word<'a>>> {
        let (mut open, mut start) = (0, None);
        for (index, next) in pending.iter().enumerate().rev() {
            self.spend(1)?;
            let Pending::Word(word) = next else { continue };
            match &*word.text {
                "(" => open += 1,
                _ if open == 0 => break,
                ")" if open == 1 => {
                    start = Some(index);
                    break;
                }
                ")" => open -= 1,
                _ => {}
            }
        }
        let mut call = Vec::new();
        for next in pending.drain(start.unwrap_or(pending.len())..).rev() {
            match next {
                Pending::Word(word) => call.push(word),
                Pending::End(name) => drop(self.active.remove(name)),
            }
        }
        Some(call)
    }

    fn substitute(
        &mut self,
        definition: &Definition<'a>,
        call: &[Word<'a>],
        depth: usize,
    ) -> Option<Vec<Word<'a>>> {
        let arguments = arguments(definition, call);
        let body = &definition.body;
        let mut output: Vec<Word<'a>> = Vec::new();
        // Whether the operand on the left of a `##` has any word.
        let mut has_left = false;
        for (index, token) in body.iter().enumerate() {
            self.spend(1)?;
            let before = index.checked_sub(1).map_or("", |before| body[before].text);
            let is_pasted = before == "##" || body.get(index + 1).is_some_and(|it| it.text == "##");
            let place = definition.parameters.as_ref().and_then(|it| it.get(token.text));
            let argument = place.map(|&place| arguments.get(place).copied().unwrap_or_default());
            self.spend(argument.map_or(0, <[_]>::len))?;
            let mut words = match argument {
                _ if matches!(token.text, "#" | "##") => continue,
                None => vec![Word::new(token)],
                Some(_) if before == "#" => {
                    vec![Word::new(&Token { kind: TokenKind::Literal, text: "\"\"", ..*token })]
                }
                Some(argument) if is_pasted => argument.to_vec(),
                Some(_) if depth == MAX_DEPTH => return None,
                Some(argument) => self.expand(argument.to_vec(), depth + 1)?,
            };
            let joins = before == "##" && has_left;
            has_left = joins || !words.is_empty();
            let is_word = |word: &Word<'_>| word.kind != TokenKind::Punctuation;
            if let Some(left) = output.last_mut().filter(|left| joins && is_word(left))
                && words.first().is_some_and(is_word)
            {
                left.text += words.remove(0).text;
                self.spend(left.text.len())?;
            }
            self.spend(words.len())?;
            output.extend(words);
        }
        Some(output)
    }

    fn spend(&mut self, words: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(words)?;
        Some(())
    }
}

/// Cuts a call into its arguments. The last of a variadic macro's has all that are left.
fn arguments<'w, 'a>(definition: &Definition<'a>, call: &'w [Word<'a>]) -> Vec<&'w [Word<'a>]> {
    let ([_, inside @ .., _], Some(parameters)) = (call, &definition.parameters) else {
        return Vec::new();
    };
    let most = if definition.is_variadic { parameters.len() } else { usize::MAX };
    let mut open = 0;
    let is_separator = |word: &Word<'_>| {
        open += i32::from(word.text == "(") - i32::from(word.text == ")");
        open == 0 && word.text == ","
    };
    inside.splitn(most, is_separator).collect()
}

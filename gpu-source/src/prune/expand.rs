//! Expands a source's macros, and remembers where in the text each word came from.
//!
//! The compiler decides most `#if`s, so every branch that may be taken is read. Where that leaves a
//! macro's definition in doubt, one is expanded, and the names in the others count as mentioned.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::graph::{Graph, Need};
use super::macros::Macros;
use super::words::{Word, Words};
use crate::conditions::Conditions;
use crate::lex::{Lexer, Token, TokenKind};
use crate::scan::macros::Piece;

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

impl<'a> Expanded<'a> {
    /// The bytes that some words came from, after those of the word before them. A macro that
    /// expands to nothing may stand at their start.
    pub fn extent(&self, words: Range<usize>) -> Range<usize> {
        let start = words.start.checked_sub(1).map_or(0, |before| self.words[before].end);
        start..self.words[words.end - 1].end.max(start)
    }

    /// `word`, and the macros that have it or one of these in any of their definitions.
    pub fn leading_to(&self, word: &'a str) -> HashSet<&'a str> {
        let mut graph = Graph::default();
        graph.link(Need::Root, [Need::Name(word)]);
        for (name, inside) in &self.macro_names {
            inside.iter().for_each(|inner| graph.link(Need::Name(inner), [Need::Name(name)]));
        }
        graph.reached().iter().filter_map(Need::name).collect()
    }

    pub fn unread_in(&self, bytes: Range<usize>) -> &[(usize, Cow<'a, str>)] {
        let place = |limit| self.unread.partition_point(|(offset, _)| *offset < limit);
        &self.unread[place(bytes.start)..place(bytes.end)]
    }
}

/// `None` if macros multiply without bound, or a `#` stands outside a directive.
pub(super) fn expand(text: &str) -> Option<Expanded<'_>> {
    let first = expand_without(text, HashSet::new())?;
    // Two such `#if`s may open the same bracket. Leaving all of them out keeps the rest in pairs.
    let may_help = !first.lopsided.is_empty() && Words::new(&first.words).is_none();
    if may_help { expand_without(text, first.lopsided) } else { Some(first) }
}

fn expand_without(text: &str, left_out: HashSet<usize>) -> Option<Expanded<'_>> {
    let mut reader = Reader {
        expanded: Expanded::default(),
        conditions: Conditions::new(),
        macros: Macros::new(text),
        left_out,
        groups: Vec::new(),
        brackets: Vec::new(),
    };
    let (mut lexer, mut run) = (Lexer::new(text), Vec::new());
    while let Some(token) = lexer.next() {
        if token.kind == TokenKind::Directive {
            reader.take_run(&std::mem::take(&mut run))?;
            reader.directive(token, lexer.clone().next().as_ref());
        } else if reader.conditions.branch().is_some() {
            run.push(token);
        }
    }
    reader.take_run(&run)?;
    crate::sort::by_key(&mut reader.expanded.unread, |(offset, _)| *offset);
    Some(Expanded { macro_names: reader.macros.names, ..reader.expanded })
}

/// An `#if` that has not met its `#endif`.
struct Group {
    offset: usize,
    /// The innermost open bracket at its start.
    bracket: Option<usize>,
    /// Whether this branch is not read, as when an earlier one has opened or closed a bracket, which
    /// this one would do again.
    is_unread: bool,
    /// Whether the compiler decides it, and it has neither an `#else` nor a lopsided `#if` in it.
    may_be_lopsided: bool,
}

struct Reader<'a> {
    expanded: Expanded<'a>,
    conditions: Conditions,
    macros: Macros<'a>,
    /// The offsets of the `#if`s that are not to be read.
    left_out: HashSet<usize>,
    groups: Vec<Group>,
    /// The index of each bracket among the words that is not yet closed.
    brackets: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn directive(&mut self, directive: Token<'a>, next: Option<&Token<'a>>) {
        let branch = self.conditions.branch();
        self.expanded.directives.push((directive, branch.is_some()));
        self.conditions.apply(&directive, next);
        let words: Vec<_> = directive.directive_words().collect();
        let (offset, bracket) = (directive.offset, self.brackets.last().copied());
        let [head, rest @ ..] = &words[..] else { return };
        match (head.text, rest) {
            ("if" | "ifdef" | "ifndef", _) => {
                let is_unread = self.is_unread() || self.left_out.contains(&offset);
                let may_be_lopsided = self.conditions.branch() != branch;
                self.groups.push(Group { offset, bracket, is_unread, may_be_lopsided });
                self.macros.branches.push((offset, offset));
            }
            ("else" | "elif" | "elifdef" | "elifndef", _) => {
                let Some(group) = self.groups.last_mut() else { return };
                group.is_unread |= group.bracket != bracket;
                group.may_be_lopsided = false;
                self.macros.branches.pop();
                self.macros.branches.push((group.offset, offset));
            }
            ("endif", _) => {
                self.macros.branches.pop();
                let Some(group) = self.groups.pop().filter(|it| it.bracket != bracket) else {
                    return;
                };
                self.expanded.lopsided.extend(group.may_be_lopsided.then_some(group.offset));
                if let Some(outer) = self.groups.last_mut() {
                    outer.may_be_lopsided = false;
                }
            }
            ("define", [name, rest @ ..]) if branch.is_some() => self.macros.define(name, rest),
            ("undef", [name, ..]) if branch.is_some() => self.macros.undefine(name.text),
            _ => {}
        }
    }

    fn is_unread(&self) -> bool {
        self.groups.last().is_some_and(|group| group.is_unread)
    }

    /// Takes in the tokens between two directives.
    fn take_run(&mut self, run: &[Token<'a>]) -> Option<()> {
        let (mut closings, mut open) = (HashMap::new(), Vec::new());
        for (index, token) in run.iter().enumerate() {
            match token.text {
                "(" => open.push(index),
                ")" => closings.extend(open.pop().map(|opening| (opening, index))),
                "#" | "##" => return None,
                _ => {}
            }
        }
        let mut index = 0;
        while let Some(token) = run.get(index) {
            if self.macros.has(token.text) {
                // Even a macro with no parameters may end in the name of one that has some.
                let last = closings.get(&(index + 1)).copied().unwrap_or(index);
                self.take_call(&run[index..=last])?;
                index = last;
            } else {
                self.push(Word::new(token));
            }
            index += 1;
        }
        Some(())
    }

    fn take_call(&mut self, call: &[Token<'a>]) -> Option<()> {
        let (start, end) = (call.first()?.offset, call.last()?.end());
        let (pieces, mut doubtful) = self.macros.expand(call);
        // A macro that is left as it is may still be called, with a directive among its arguments.
        let is_final =
            |piece: &Piece<'_>| !self.macros.has(&piece.text) && !piece.text.contains('\n');
        if pieces.as_ref().is_some_and(|pieces| pieces.iter().all(is_final)) {
            doubtful.retain(|name| self.conditions.is_defined(name) != Some(true));
        }
        let is_exact = doubtful.is_empty();
        if !is_exact {
            let written =
                call.iter().filter(|it| it.kind == TokenKind::Identifier).map(|it| it.text);
            self.expanded.unread.extend(written.chain(doubtful).map(|name| (start, name.into())));
        }
        let pieces = pieces.unwrap_or_else(|| Piece::list(call));
        for (index, piece) in pieces.iter().enumerate() {
            let is_joined = index > 0 && piece.touches(&pieces[index - 1]);
            self.push(Word {
                kind: piece.kind,
                text: piece.text.clone(),
                start,
                end,
                is_exact,
                is_joined,
            });
        }
        (self.macros.budget > 0).then_some(())
    }

    fn push(&mut self, word: Word<'a>) {
        if self.is_unread() {
            // The branch stays or goes with the last word that was read.
            if let Some(last) = self.expanded.words.last_mut() {
                last.end = word.end;
            }
            return self.expanded.unread.push((word.start, word.text));
        }
        match &*word.text {
            "(" | "[" | "{" => self.brackets.push(self.expanded.words.len()),
            ")" | "]" | "}" => drop(self.brackets.pop()),
            _ => {}
        }
        self.expanded.words.push(word);
    }
}

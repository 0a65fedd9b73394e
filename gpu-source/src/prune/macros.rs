//! The macros that may be in force at a place, and what a use of one gives.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::lex::{Token, TokenKind};
use crate::scan::macros::{Definition, Expander, Piece};

/// Sources define these away for the host's compiler, but they say what a declaration is for.
const DEVICE_MARKS: [&str; 5] =
    ["__global__", "__device__", "__constant__", "__managed__", "__shared__"];

/// How many of a macro's latest definitions are weighed at each use.
const MOST_DEFINITIONS: usize = 8;

/// The bytes that expansion may copy for each byte of text, and besides.
const BUDGET_RATIO: usize = 4;
const BUDGET_BASE: usize = 8 << 20;

struct Candidate<'a> {
    name: Token<'a>,
    definition: Definition<'a>,
    /// Whether it leads to a word that marks code for the device.
    marks_device: bool,
}

#[derive(Default)]
pub(super) struct Macros<'a> {
    candidates: HashMap<&'a str, Vec<Candidate<'a>>>,
    /// For each open `#if`, its offset and that of its latest branch.
    pub branches: Vec<(usize, usize)>,
    /// The names in all the definitions of each macro.
    pub names: HashMap<&'a str, Vec<&'a str>>,
    /// The bytes that may still be copied.
    pub budget: usize,
}

impl<'a> Macros<'a> {
    pub fn new(text: &str) -> Self {
        Self { budget: text.len() * BUDGET_RATIO + BUDGET_BASE, ..Self::default() }
    }

    pub fn define(&mut self, name: &Token<'a>, rest: &[Token<'a>]) {
        let is_mark = DEVICE_MARKS.contains(&name.text) || name.text == "__host__";
        let definition = Definition::read(name, rest);
        let Some(definition) =
            definition.filter(|_| name.kind == TokenKind::Identifier && !is_mark)
        else {
            return;
        };
        let list = rest.iter().take_while(|it| definition.takes_arguments() && it.text != ")");
        let parameters: HashSet<_> = list.map(|word| word.text).collect();
        let names = rest.iter().filter(|it| it.kind == TokenKind::Identifier).map(|it| it.text);
        let names: Vec<_> = names.filter(|name| !parameters.contains(name)).collect();
        let marks_device = names.iter().any(|name| {
            DEVICE_MARKS.contains(name) || self.find(name).is_some_and(|it| it.marks_device)
        });
        self.names.entry(name.text).or_default().extend(names);
        let candidate = Candidate { name: *name, definition, marks_device };
        self.candidates.entry(name.text).or_default().push(candidate);
    }

    pub fn undefine(&mut self, name: &str) {
        self.candidates.remove(name);
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Of the definitions that may hold here, the one that says the most: the others are mostly stubs.
    fn find(&self, name: &str) -> Option<&Candidate<'a>> {
        let is_in_other_branch = |offset: usize| {
            let around = self.branches.partition_point(|(start, _)| *start < offset);
            self.branches[..around].last().is_some_and(|(_, branch)| offset < *branch)
        };
        let latest = self.candidates.get(name)?.iter().rev().take(MOST_DEFINITIONS);
        let possible = latest.filter(|candidate| !is_in_other_branch(candidate.name.offset));
        possible.max_by_key(|it| (it.marks_device, it.definition.len(), it.name.offset))
    }

    /// What `call` expands to, if it is well formed, and the macros that were met on the way.
    pub fn expand(&mut self, call: &[Token<'a>]) -> (Option<Vec<Piece<'a>>>, Vec<&'a str>) {
        let (met, mut budget) = (RefCell::new(Vec::new()), self.budget);
        let find = |name: &str| {
            let candidate = self.find(name)?;
            met.borrow_mut().push(candidate.name.text);
            Some(&candidate.definition)
        };
        let mut expander = Expander { find: &find, budget: &mut budget, active: HashSet::new() };
        let pieces = expander.expand(&Piece::list(call), 0);
        self.budget = budget;
        (pieces, met.into_inner())
    }
}

//! Lifts more than the barriers need, where that lets the loops over threads use vectors.
//!
//! These are guesses at what pays. None can change a result, as each goes through the plan's checks.

use super::effects::is_atomic;
use super::plan::{Plan, Role};
use super::tree::{Kind, StatementId, Tree, obstacle};
use super::values::{is_repeatable, is_strided};
use super::words::Span;

/// The compiler unrolls a loop with this many rounds, and then the loop around it uses vectors.
const MOST_UNROLLED: u64 = 16;
/// Each loop over threads takes time to compile.
const MOST_LIFTS: usize = 8;

impl Plan<'_> {
    pub(super) fn lift_for_speed(&mut self) {
        let tree = self.tree;
        let mut lifts = 0;
        for id in 0..tree.statements.len() {
            let is_loop = self.is_inner(id) && self.is_worth_moving_out(id);
            if lifts == MOST_LIFTS || !(is_loop || self.is_worth_guarding(id)) {
                continue;
            }
            let lifted = self.attempt(|plan| {
                let ends_kernel = tree.parent(id).is_some_and(|block| tree.is_last(block));
                match tree.exit_condition(id) {
                    Some(_) if ends_kernel => plan.lift_exit(id),
                    _ => plan.lift(id)?,
                }
                plan.settle()?;
                plan.homes()?;
                // Threads that part at each round would be sorted more often than they work.
                let parts = |at: usize| {
                    plan.roles[at] == Role::Guard && tree.span(id).contains(&tree.span(at).start)
                };
                if is_loop && (0..plan.roles.len()).any(parts) { obstacle(0, "") } else { Ok(()) }
            });
            lifts += usize::from(lifted.is_ok());
        }
    }

    /// Whether a condition is known from the thread's place, and so holds for long runs of threads.
    pub(super) fn is_positional(&self, condition: Span) -> bool {
        let Some(mut inputs) = self.tree.inputs(condition) else { return false };
        // A lifted variable changes only between loops over threads.
        let is_lifted = |id: usize| {
            self.tree.variables[id].declaration.is_some_and(|statement| !self.is_inner(statement))
        };
        inputs.variables.retain(|&id| !is_lifted(id));
        is_repeatable(self.facts, &inputs)
    }

    /// An `if` that comes first in its loop over threads, and picks runs of them by their places.
    fn is_worth_guarding(&self, id: StatementId) -> bool {
        let tree = self.tree;
        let (Kind::If { condition, is_constexpr: false, .. }, Some(block)) =
            (tree.kind(id), tree.parent(id))
        else {
            return false;
        };
        let is_free = |&earlier: &StatementId| match tree.kind(earlier) {
            Kind::Declaration(it) => self.facts[*it].is_formula || tree.variables[*it].is_static,
            kind => matches!(kind, Kind::Empty),
        };
        let earlier = tree.children(block).iter().copied().filter(|&earlier| earlier < id);
        let mut earlier = earlier.rev().take_while(|&earlier| self.is_inner(earlier));
        self.is_inner(id)
            && !self.is_inner(block)
            && earlier.all(|earlier| is_free(&earlier))
            && self.is_positional(condition.clone())
            && !tree.words.has(condition.clone(), "% & ==")
    }

    /// A long loop whose rounds read the same or neighbouring items in neighbouring threads.
    fn is_worth_moving_out(&self, id: StatementId) -> bool {
        let (tree, words) = (self.tree, self.tree.words);
        let Kind::Loop { condition, header, body } = tree.kind(id) else { return false };
        let bound = condition.end.wrapping_sub(1);
        let is_short =
            condition.len() == 3 && self.value_of(bound).is_some_and(|it| it <= MOST_UNROLLED);
        let scatters =
            |at: usize| words.text(at) == "[" && is_strided(tree, self.facts, words.inside(at));
        !header.is_empty()
            && !is_short
            && !tree.span(*body).any(|at| is_atomic(words.text(at)) || scatters(at))
    }

    fn value_of(&self, at: usize) -> Option<u64> {
        let (tree, text) = (self.tree, self.tree.words.text(at));
        match tree.bindings.get(&at) {
            Some(&id) => {
                let value = tree.initial_value(id);
                let is_literal = tree.variables[id].is_static && value.len() == 1;
                tree.words.text(value.start).parse().ok().filter(|_| is_literal)
            }
            None => text.parse().ok().or_else(|| *tree.outline.constants.get(text)?),
        }
    }
}

impl Tree<'_> {
    /// Whether the word starts the condition of a loop, of no fixed length, that looks up its indices,
    /// as one over a sparse row does. g++ would fill vectors for it item by item, which is slower.
    pub(super) fn starts_test_of_gathering_loop(&self, at: usize) -> bool {
        let words = self.words;
        if words.before(at) != ";" {
            return false;
        }
        let Kind::Loop { condition, body, .. } = self.kind(self.owner(at)) else { return false };
        let gathers = |open| words.text(open) == "[" && words.has(words.inside(open), "[");
        let is_fixed = words.before(condition.end).parse::<u64>().is_ok();
        condition.start == at && !condition.is_empty() && !is_fixed && self.span(*body).any(gathers)
    }
}

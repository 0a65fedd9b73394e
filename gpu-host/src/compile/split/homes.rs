//! Decides where each variable lives once a kernel is cut into loops over threads.

use super::plan::{Plan, Role};
use super::tree::{Attempt, BODY, Class, Kind, StatementId, VariableId, obstacle};

/// The stack has room for so many tables of 8 KiB. A shuffle takes one, and a guard up to four.
const MOST_TABLES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// One for the block, outside the loops.
    Block,
    /// Each loop that needs it computes it again.
    Formula,
    /// In an array, with an item for each thread.
    Stored,
    /// Inside one loop. A parameter is copied there.
    Local,
}

impl Plan<'_> {
    pub(super) fn homes(&self) -> Attempt<Vec<Home>> {
        let tree = self.tree;
        let sets =
            self.roles.iter().filter(|role| matches!(role, Role::Guard | Role::Exit)).count();
        if 4 * sets + tree.shuffles.len() > MOST_TABLES {
            return obstacle(tree.span(BODY).start, "it has too many branches and shuffles");
        }
        let mut homes = Vec::from_iter((0..tree.variables.len()).map(|id| self.home(id)));
        for (id, variable) in tree.variables.iter().enumerate().rev() {
            if homes[id] != Home::Stored {
                continue;
            }
            if variable.class == Class::Reference {
                return obstacle(variable.name, "a reference lives across a barrier or a shuffle");
            }
            let words = variable.specifiers.clone().chain(variable.declarator.clone());
            if words.into_iter().any(|at| tree.words.is(at, "__attribute__ alignas")) {
                return obstacle(
                    variable.name,
                    "a variable with an attribute lives across a barrier",
                );
            }
            // Its type is found outside the loop, from its initialiser.
            if tree.words.has(variable.specifiers.clone(), "auto") {
                for input in tree.variables_in(variable.initialiser.clone()) {
                    if homes[input] == Home::Local {
                        homes[input] = Home::Stored;
                    }
                }
            }
        }
        Ok(homes)
    }

    fn home(&self, id: VariableId) -> Home {
        let (tree, facts) = (self.tree, &self.facts[id]);
        let variable = &tree.variables[id];
        let Some(declaration) = variable.declaration else {
            let last_lifted = tree.children(BODY).iter().rfind(|&&it| !self.is_inner(it));
            let last_loop = last_lifted.map_or(0, |&statement| tree.span(statement).end);
            // A shuffle's meeting stands at its call, so the words of its value come after it.
            let last_loop = tree.shuffles.iter().map(|it| it.call.end).fold(last_loop, usize::max);
            return match facts.never_changes() {
                true => Home::Block,
                false if variable.mentions.iter().all(|&at| at >= last_loop) => Home::Local,
                false => Home::Stored,
            };
        };
        if tree
            .parent(declaration)
            .is_some_and(|scope| self.is_inner(scope) || self.roles[scope] == Role::Exit)
        {
            return Home::Local;
        }
        if variable.is_static || !self.is_inner(declaration) {
            return Home::Block;
        }
        if facts.is_formula {
            return Home::Formula;
        }
        let Some(end) = self.end_of_loop(declaration) else { return Home::Local };
        // An object may be reached through a pointer, and has its destructor at the scope's end.
        let is_plain = variable.class == Class::Scalar && !facts.escapes;
        let is_named_later = variable.mentions.iter().any(|&at| at >= end);
        if is_named_later || !is_plain { Home::Stored } else { Home::Local }
    }

    /// The first word after the loop over threads that has `statement`, unless it ends its block.
    fn end_of_loop(&self, statement: StatementId) -> Option<usize> {
        let later = self.tree.later(statement);
        let lifted = later.iter().position(|&it| !self.is_inner(it))?;
        // The statement after a shuffle's meeting starts before it.
        let next = match self.tree.kind(later[lifted]) {
            Kind::Meeting if self.tree.span(later[lifted]).is_empty() => later[lifted + 1],
            _ => later[lifted],
        };
        Some(self.tree.span(next).start)
    }
}

//! Decides which statements run once for all the threads of a block, between loops over them.
//!
//! Such a statement is *lifted*. A barrier is lifted, and so is all that steers a lifted statement:
//! the statements around it, the variables in their conditions, and each assignment to those. All of
//! that must be the same for every thread, but for a *guard*: an `if` that is lifted by sorting the
//! threads into those that take it and those that do not.
//!
//! Every plan gives an order of the threads' steps that a GPU could also have taken. That is only
//! enough for threads that do not spin on each other, which the caller has checked.

use super::tree::{Attempt, BODY, Class, Kind, StatementId, Tree, VariableId, obstacle};
use super::values::{Facts, Inputs};
use super::words::{ASSIGNMENTS, Span};

const DIVERGES: &str = "threads may differ on the way to a barrier or a shuffle";
/// It bounds the recursion from a variable to those that it is made from.
const MOST_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Each thread runs it.
    Inner,
    /// It runs once.
    Lifted,
    Guard,
    /// An `if` whose threads return, so that the rest of its block has fewer.
    Exit,
}

#[derive(Clone)]
pub(super) struct Plan<'a> {
    pub(super) tree: &'a Tree<'a>,
    pub(super) facts: &'a [Facts],
    pub(super) roles: Vec<Role>,
    /// The inputs of each lifted statement's expressions, for the compiler to confirm.
    pub(super) claims: Vec<(StatementId, Inputs)>,
    depth: usize,
}

impl<'a> Plan<'a> {
    /// The least that has to be lifted.
    pub(super) fn new(tree: &'a Tree<'a>, facts: &'a [Facts]) -> Attempt<Self> {
        let roles = vec![Role::Inner; tree.statements.len()];
        let mut plan = Self { tree, facts, roles, claims: Vec::new(), depth: 0 };
        plan.roles[BODY] = Role::Lifted;
        for id in 0..tree.statements.len() {
            if matches!(tree.kind(id), Kind::Barrier | Kind::Meeting) {
                plan.lift(id)?;
            }
        }
        plan.settle()?;
        Ok(plan)
    }

    pub(super) fn is_inner(&self, statement: StatementId) -> bool {
        self.roles[statement] == Role::Inner
    }

    /// Makes a change if it succeeds whole.
    pub(super) fn attempt(&mut self, change: impl FnOnce(&mut Self) -> Attempt) -> Attempt {
        let mut changed = self.clone();
        change(&mut changed)?;
        *self = changed;
        Ok(())
    }

    pub(super) fn lift(&mut self, id: StatementId) -> Attempt {
        if !self.is_inner(id) {
            return Ok(());
        }
        let (tree, span) = (self.tree, self.tree.span(id));
        if self.depth == MOST_DEPTH {
            return obstacle(span.start, "its conditions depend on too many variables");
        }
        self.depth += 1;
        self.roles[id] = Role::Lifted;
        self.lift(tree.parent(id).unwrap_or(BODY))?;
        match tree.kind(id) {
            Kind::If { condition, is_constexpr, then, otherwise } => {
                if let Err(reason) = self.attempt(|plan| plan.share(id, condition.clone())) {
                    if !is_constexpr {
                        self.roles[id] = Role::Guard;
                    } else if tree
                        .variables_in(condition.clone())
                        .any(|it| !tree.variables[it].is_static)
                    {
                        return Err(reason);
                    }
                }
                otherwise.iter().chain([then]).try_for_each(|&branch| self.lift(branch))?;
            }
            Kind::Loop { condition, header, body } => {
                self.share(id, condition.clone())?;
                header.iter().chain([body]).try_for_each(|&part| self.lift(part))?;
            }
            Kind::Declaration(variable) => self.lift_variable(id, *variable)?,
            Kind::Expression => {
                for part in tree.words.parts(span, ",") {
                    self.lift_assignment(id, part)?;
                }
            }
            Kind::Jump { target } => self.lift(*target)?,
            Kind::Opaque => return obstacle(span.start, "a `switch` holds a barrier or a shuffle"),
            Kind::Offer(_) => return obstacle(span.start, DIVERGES),
            Kind::Block(_) | Kind::Return | Kind::Barrier | Kind::Meeting | Kind::Empty => {}
        }
        self.depth -= 1;
        Ok(())
    }

    fn lift_variable(&mut self, statement: StatementId, id: VariableId) -> Attempt {
        let (tree, facts) = (self.tree, &self.facts[id]);
        let variable = &tree.variables[id];
        if facts.escapes || !matches!(variable.class, Class::Scalar | Class::Auto) {
            return obstacle(variable.name, DIVERGES);
        }
        self.share(statement, tree.initial_value(id))?;
        facts.writes.iter().try_for_each(|&write| match tree.kind(tree.owner(write)) {
            Kind::Expression => self.lift(tree.owner(write)),
            _ => obstacle(write, DIVERGES),
        })
    }

    fn lift_assignment(&mut self, statement: StatementId, Span { start, end }: Span) -> Attempt {
        let (tree, words) = (self.tree, self.tree.words);
        let (target, value) = match end - start {
            2 if words.is_step(start) => (start + 1, end..end),
            2 if words.is_step(start + 1) => (start, end..end),
            _ if words.is(start + 1, ASSIGNMENTS) => (start, start + 2..end),
            _ => return obstacle(start, DIVERGES),
        };
        match tree.bindings.get(&target).map(|&id| &tree.variables[id]) {
            Some(variable) if !variable.is_static && variable.declaration.is_some() => {
                self.share(statement, target..target + 1)?;
                self.share(statement, value)
            }
            _ => obstacle(target, DIVERGES),
        }
    }

    /// Makes sure that an expression of a lifted statement has one value for all threads. It may
    /// read memory, since no thread writes while it does.
    fn share(&mut self, statement: StatementId, expression: Span) -> Attempt {
        let tree = self.tree;
        let inputs = tree.inputs(expression.clone()).filter(|inputs| !inputs.uses_thread);
        let Some(inputs) = inputs else { return obstacle(expression.start, DIVERGES) };
        for &id in &inputs.variables {
            match tree.variables[id].declaration {
                _ if tree.variables[id].is_static => {}
                Some(declaration) => self.lift(declaration)?,
                None if self.facts[id].never_changes() => {}
                None => return obstacle(expression.start, DIVERGES),
            }
        }
        self.claims.push((statement, inputs));
        Ok(())
    }

    /// Lifts the jumps that leave lifted statements, and checks the whole.
    pub(super) fn settle(&mut self) -> Attempt {
        let tree = self.tree;
        let statements = 0..tree.statements.len();
        while let Some(id) = statements.clone().find(|&id| self.leaves_its_loop(id)) {
            let top = self.outermost_inner(id);
            let ends_kernel = tree.parent(top).is_some_and(|block| tree.is_last(block));
            if ends_kernel && tree.exit_condition(top).is_some() {
                self.lift_exit(top);
            } else {
                self.lift(id)?;
            }
        }
        statements.filter(|&id| !self.is_inner(id)).try_for_each(|id| self.check(id))
    }

    /// Lifts `if (condition) return;` in a block that ends the kernel.
    pub(super) fn lift_exit(&mut self, statement: StatementId) {
        let inside = |&id: &StatementId| self.tree.ancestors(id).any(|outer| outer == statement);
        let inside = Vec::from_iter((0..self.roles.len()).filter(inside));
        let lifted = self.attempt(|plan| {
            inside.iter().try_for_each(|&id| plan.lift(id))?;
            let is_shared = plan.roles[statement] == Role::Lifted;
            if is_shared { plan.check_path(statement, BODY) } else { obstacle(0, DIVERGES) }
        });
        if lifted.is_err() {
            self.roles[statement] = Role::Exit;
        }
    }

    /// The statement of a lifted block that holds this inner one.
    fn outermost_inner(&self, id: StatementId) -> StatementId {
        self.tree.ancestors(id).take_while(|&outer| self.is_inner(outer)).last().unwrap_or(id)
    }

    /// Whether this is a thread's own jump past the end of its loop over threads.
    fn leaves_its_loop(&self, id: StatementId) -> bool {
        let tree = self.tree;
        match tree.kind(id) {
            Kind::Jump { target } => self.is_inner(id) && !self.is_inner(*target),
            Kind::Return if self.is_inner(id) => {
                let top = self.outermost_inner(id);
                let block = tree.parent(top).unwrap_or(BODY);
                let is_final =
                    tree.is_last(block) && tree.later(top).iter().all(|&it| self.is_inner(it));
                !is_final && self.roles[block] != Role::Exit
            }
            _ => false,
        }
    }

    /// Checks that a lifted statement affects only threads that are at it.
    fn check(&self, id: StatementId) -> Attempt {
        let tree = self.tree;
        match tree.kind(id) {
            Kind::Barrier | Kind::Return => self.check_path(id, BODY),
            Kind::Meeting => self.check_meeting(id),
            Kind::Jump { target } => self.check_path(id, *target),
            Kind::Declaration(variable) => {
                let scope = tree.parent(id).unwrap_or(BODY);
                let mut writes = self.facts[*variable].writes.iter();
                writes.try_for_each(|&write| self.check_path(tree.owner(write), scope))
            }
            Kind::Block(children) | Kind::Loop { header: children, .. } => {
                children.iter().try_for_each(|&child| self.check_name(child))
            }
            _ => Ok(()),
        }
    }

    /// Checks that every thread that reaches `outer` either reaches `inner` or has returned.
    fn check_path(&self, inner: StatementId, outer: StatementId) -> Attempt {
        let tree = self.tree;
        let parts_threads = |&id: &StatementId| {
            let has_else = matches!(tree.kind(id), Kind::If { otherwise: Some(_), .. });
            self.roles[id] == Role::Guard && (has_else || !tree.is_last(id))
        };
        match tree.ancestors(inner).take_while(|&id| id != outer).find(parts_threads) {
            Some(guard) => obstacle(tree.span(guard).start, DIVERGES),
            None => Ok(()),
        }
    }

    /// Checks that no thread that misses a meeting could be at another meanwhile, where the two
    /// might count as one. So `if (threadIdx.x < 32)` may hold a block's last shuffles.
    fn check_meeting(&self, meeting: StatementId) -> Attempt {
        let tree = self.tree;
        let meets_inside = |outer: StatementId| {
            let is_inside = |id| id == outer || tree.ancestors(id).any(|it| it == outer);
            let may_meet = |id| matches!(tree.kind(id), Kind::Meeting | Kind::Jump { .. });
            (outer..tree.statements.len()).any(|id| may_meet(id) && is_inside(id))
        };
        let is_safe = |guard: StatementId| {
            if let Kind::If { then, otherwise: Some(otherwise), .. } = *tree.kind(guard)
                && meets_inside(then)
                && meets_inside(otherwise)
            {
                return false;
            }
            // The others must come to a barrier of the block, or to the end, before any meeting.
            for id in [guard].into_iter().chain(tree.ancestors(guard)) {
                if matches!(tree.kind(id), Kind::Loop { .. }) {
                    return false;
                }
                for &later in tree.later(id) {
                    if matches!(tree.kind(later), Kind::Barrier) {
                        return true;
                    } else if meets_inside(later) {
                        return false;
                    }
                }
            }
            true
        };
        let mut guards = tree.ancestors(meeting).filter(|&id| self.roles[id] == Role::Guard);
        guards.find(|&id| !is_safe(id)).map_or(Ok(()), |id| obstacle(tree.span(id).start, DIVERGES))
    }

    /// A declaration in a lifted block moves, or is repeated, so its name must mean one thing.
    fn check_name(&self, statement: StatementId) -> Attempt {
        let tree = self.tree;
        let &Kind::Declaration(id) = tree.kind(statement) else { return Ok(()) };
        let variable = &tree.variables[id];
        if variable.shadows {
            return obstacle(variable.name, "a variable hides another name");
        }
        let whole = variable.specifiers.clone().chain(variable.name + 1..variable.initialiser.end);
        let mut inputs = whole.filter_map(|at| tree.bindings.get(&at));
        if variable.is_static && inputs.any(|&input| !tree.variables[input].is_static) {
            return obstacle(variable.name, "a static declaration names a thread's variable");
        }
        Ok(())
    }
}

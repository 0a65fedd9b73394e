//! A kernel as a tree of statements, with its variables.

use std::collections::HashMap;

use super::outline::Outline;
use super::words::{Span, Words};

pub(super) type StatementId = usize;
pub(super) type VariableId = usize;

/// Why a kernel is not split, and the word that shows it.
#[derive(Clone, Debug)]
pub(super) struct Obstacle {
    pub(super) at: usize,
    pub(super) reason: &'static str,
}

pub(super) type Attempt<T = ()> = Result<T, Obstacle>;

pub(super) fn obstacle<T>(at: usize, reason: &'static str) -> Attempt<T> {
    Err(Obstacle { at, reason })
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Block(Vec<StatementId>),
    /// Its branches are blocks.
    If {
        condition: Span,
        is_constexpr: bool,
        then: StatementId,
        otherwise: Option<StatementId>,
    },
    /// A `for`, `while` or `do`. `header` has the statements in a `for`'s parentheses.
    Loop {
        condition: Span,
        header: Vec<StatementId>,
        body: StatementId,
    },
    /// A `switch`, or a `for` over a range.
    Opaque,
    Return,
    /// A `break` or a `continue`.
    Jump {
        target: StatementId,
    },
    Barrier,
    /// Of a warp: at `__syncwarp`, or with no words between an `Offer` and the call that takes it.
    Meeting,
    /// Shows the value of the shuffle with this number to the other lanes.
    Offer(usize),
    /// Of one variable.
    Declaration(VariableId),
    Expression,
    Empty,
}

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub(super) span: Span,
    pub(super) parent: Option<StatementId>,
    pub(super) kind: Kind,
}

/// What a declaration's words tell of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// A number or a pointer.
    Scalar,
    Auto,
    /// A `gpu::Span`, which no method changes.
    View,
    Array,
    Reference,
    /// It is a type's name, and no variable.
    Alias,
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    /// The word that names it.
    pub(super) name: usize,
    /// A parameter has none.
    pub(super) declaration: Option<StatementId>,
    pub(super) specifiers: Span,
    pub(super) declarator: Span,
    /// With its `=` or its brackets. It may be empty.
    pub(super) initialiser: Span,
    pub(super) class: Class,
    pub(super) is_const: bool,
    /// Whether all threads have the same one: shared memory, a constant or an alias.
    pub(super) is_static: bool,
    /// Whether its name also means something else in the kernel, before or around it.
    pub(super) shadows: bool,
    /// The words that name it afterwards.
    pub(super) mentions: Vec<usize>,
}

/// What a warp does with the values that its lanes offer.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mode {
    /// Each lane takes another's. The name is as `gpu::detail::Shuffle` spells it.
    Take(&'static str),
    /// All get one result. The name is that of its rule in `anygpu_host::pooled`.
    Pool(&'static str),
}

/// A warp operation, such as `__shfl_down_sync(mask, value, delta)` or `__any_sync(mask, value)`.
#[derive(Clone, Debug)]
pub(super) struct Shuffle {
    pub(super) call: Span,
    pub(super) mode: Mode,
    pub(super) mask: Option<Span>,
    pub(super) value: Span,
    /// A shuffle's operand, and its width if it has one.
    pub(super) rest: Span,
}

pub(super) struct Tree<'a> {
    /// The kernel's head and body alone.
    pub(super) words: &'a Words<'a>,
    pub(super) outline: &'a Outline<'a>,
    /// The first is the body. A statement comes after those around it and before it.
    pub(super) statements: Vec<Statement>,
    pub(super) variables: Vec<Variable>,
    pub(super) shuffles: Vec<Shuffle>,
    /// The variable that each word names.
    pub(super) bindings: HashMap<usize, VariableId>,
    /// The names of the template's parameters that are values.
    pub(super) template_values: Vec<&'a str>,
}

pub(super) const BODY: StatementId = 0;

impl Tree<'_> {
    pub(super) fn kind(&self, statement: StatementId) -> &Kind {
        &self.statements[statement].kind
    }

    pub(super) fn span(&self, statement: StatementId) -> Span {
        self.statements[statement].span.clone()
    }

    pub(super) fn parent(&self, statement: StatementId) -> Option<StatementId> {
        self.statements[statement].parent
    }

    pub(super) fn children(&self, block: StatementId) -> &[StatementId] {
        match self.kind(block) {
            Kind::Block(children) => children,
            _ => &[],
        }
    }

    /// The statements around this one, from the inside.
    pub(super) fn ancestors(&self, statement: StatementId) -> impl Iterator<Item = StatementId> {
        std::iter::successors(self.parent(statement), |&inner| self.parent(inner))
    }

    /// The statements that follow this one in its block.
    pub(super) fn later(&self, statement: StatementId) -> &[StatementId] {
        let siblings = self.parent(statement).map_or(&[][..], |block| self.children(block));
        siblings.iter().position(|&it| it == statement).map_or(&[], |at| &siblings[at + 1..])
    }

    /// The innermost statement that holds a word.
    pub(super) fn owner(&self, at: usize) -> StatementId {
        self.statements.iter().rposition(|statement| statement.span.contains(&at)).unwrap_or(BODY)
    }

    pub(super) fn variables_in(&self, span: Span) -> impl Iterator<Item = VariableId> {
        span.filter_map(|at| self.bindings.get(&at).copied())
    }

    /// Whether a thread that has finished the statement has finished the kernel.
    pub(super) fn is_last(&self, statement: StatementId) -> bool {
        let Some(parent) = self.parent(statement) else { return true };
        let is_idle = |&later: &StatementId| matches!(self.kind(later), Kind::Empty);
        matches!(self.kind(parent), Kind::Block(_) | Kind::If { .. })
            && self.later(statement).iter().all(is_idle)
            && self.is_last(parent)
    }

    /// The condition of `if (condition) return;`.
    pub(super) fn exit_condition(&self, statement: StatementId) -> Option<Span> {
        match self.kind(statement) {
            Kind::If { condition, is_constexpr: false, then, otherwise: None } => {
                let &[only] = self.children(*then) else { return None };
                matches!(self.kind(only), Kind::Return).then(|| condition.clone())
            }
            _ => None,
        }
    }
}

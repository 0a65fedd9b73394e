//! What an expression's value depends on, and which variables never change.

use gpu_source::lex::TokenKind;

use super::tree::{Class, Kind, Tree, VariableId};
use super::usage::Use;
use super::words::{ASSIGNMENTS, Span, among};

const PURE_FUNCTIONS: &str = "min max abs __mul24 __umul24";
const CASTS: &str = "static_cast reinterpret_cast const sizeof true false nullptr";

/// The inputs of an expression that has no effects.
#[derive(Clone, Debug, Default)]
pub(super) struct Inputs {
    pub(super) variables: Vec<VariableId>,
    /// Whether it uses the launch's shape or the block's place.
    pub(super) uses_launch: bool,
    pub(super) uses_thread: bool,
    pub(super) uses_thread_x: bool,
    pub(super) reads_memory: bool,
    /// Whether it divides by anything but a literal or a constant.
    pub(super) divides: bool,
    /// The operands whose types are not known, and must be built-in for all this to hold.
    pub(super) operands: Vec<Span>,
    /// The names that are taken to be constants.
    pub(super) constants: Vec<Span>,
}

impl Tree<'_> {
    /// `None` if the expression may have an effect.
    pub(super) fn inputs(&self, span: Span) -> Option<Inputs> {
        let (words, mut inputs, mut at) = (self.words, Inputs::default(), span.start);
        while at < span.end {
            if words.is(at, ASSIGNMENTS) || words.is_step(at) || words.is(at, "{ ;") {
                return None;
            }
            match words.text(at) {
                "&" if !self.is_binary(at) => return None,
                "*" if words.is(at + 1, ") >") || self.is_product(at) => {}
                "*" => {
                    let end =
                        self.bindings.contains_key(&(at + 1)).then(|| self.chain(at + 1).end)?;
                    inputs.operands.push(at..end);
                    inputs.reads_memory = true;
                }
                // A chain that starts with a name has been seen whole.
                "[" | "->" | "." if words.before(at) == ")" => return None,
                "[" | "->" => inputs.reads_memory = true,
                "/" | "%" => inputs.divides |= !self.is_constant(at + 1),
                "(" if words.before(at) == ")"
                    && !self.outline.is_scalar_type(words.text(at - 2)) =>
                {
                    return None;
                }
                _ if words.is_name(at) && !among(words.before(at), ". ->") => {
                    at = self.note_name(at, &mut inputs)?;
                    continue;
                }
                _ => {}
            }
            at += 1;
        }
        Some(inputs)
    }

    /// Whether the `*` at `at` has two operands, in an expression whose casts are to scalars.
    fn is_product(&self, at: usize) -> bool {
        let words = self.words;
        let is_cast = || self.is_scalar_cast(at - 1) && !words.is_name(words.partner(at - 1) - 1);
        words.follows_operand(at) || (words.before(at) == ")" && !is_cast())
    }

    pub(super) fn is_constant(&self, at: usize) -> bool {
        let name = self.words.text(at);
        match self.bindings.get(&at) {
            Some(&id) => self.variables[id].is_static && self.is_named_constant(id),
            None => {
                self.words.kind(at) == TokenKind::Number
                    || name == "warpSize"
                    || self.template_values.contains(&name)
                    || self.outline.constants.contains_key(name)
            }
        }
    }

    fn is_named_constant(&self, id: VariableId) -> bool {
        let variable = &self.variables[id];
        let is_fixed =
            variable.is_const || self.words.has(variable.specifiers.clone(), "constexpr");
        is_fixed && matches!(variable.class, Class::Scalar | Class::Auto)
    }

    /// A name with the members and subscripts that follow it.
    pub(super) fn chain(&self, start: usize) -> Span {
        let mut end = start + 1;
        loop {
            match self.words.text(end) {
                "." | "->" | "::" => end += 2,
                "[" => end = self.words.after(end),
                _ => return start..end,
            }
        }
    }

    /// Notes the name at `at`, and gives the next word to look at.
    fn note_name(&self, at: usize, inputs: &mut Inputs) -> Option<usize> {
        let (words, name) = (self.words, self.words.text(at));
        if let Some(&id) = self.bindings.get(&at) {
            inputs.variables.push(id);
            let class = self.variables[id].class;
            if class == Class::View && words.after_phrase(at + 1, ". size ( )").is_some() {
                return Some(at + 5);
            }
            let is_memory = self.variables[id].is_static && !self.is_named_constant(id);
            inputs.reads_memory |= is_memory && class != Class::Array;
            let is_number = matches!(class, Class::Scalar) && !words.is(at + 1, "[ -> (");
            return match class {
                Class::Alias | Class::Reference => None,
                _ if is_number => Some(at + 1),
                _ => self.note_chain(at, inputs),
            };
        }
        if among(name, "threadIdx blockIdx blockDim gridDim") && words.text(at + 1) == "." {
            inputs.uses_launch = true;
            inputs.uses_thread |= name == "threadIdx";
            inputs.uses_thread_x |= name == "threadIdx" && words.text(at + 2) == "x";
            return Some(at + 3);
        }
        if let Some(function) = words.after_phrase(at, "gpu ::") {
            let is_place = words.is(function, "index index_y index_z lane");
            let is_stride = words.is(function, "stride stride_y stride_z");
            inputs.uses_launch |= is_place || is_stride;
            inputs.uses_thread |= is_place;
            inputs.uses_thread_x |= words.is(function, "index lane");
            return match words.text(function) {
                "warp_size" => Some(function + 1),
                _ => words.after_phrase(function + 1, "( )").filter(|_| is_place || is_stride),
            };
        }
        let is_pure_call = among(name, PURE_FUNCTIONS)
            && words.text(at + 1) == "("
            && self.outline.users_functions(name).next().is_none();
        if is_pure_call || among(name, CASTS) || self.outline.is_scalar_type(name) {
            return Some(at + 1);
        }
        if words.before(at) == "::" || self.outline.types.contains(name) {
            return None;
        }
        if self.is_constant(at) && self.chain(at).len() == 1 {
            inputs.constants.push(at..at + 1);
        } else if self.outline.variables.contains(name) {
            inputs.reads_memory = true;
        } else {
            return None;
        }
        self.note_chain(at, inputs)
    }

    fn note_chain(&self, start: usize, inputs: &mut Inputs) -> Option<usize> {
        let chain = self.chain(start);
        if self.words.text(chain.end) == "(" || self.words.has(chain.clone(), "::") {
            return None;
        }
        for at in self.words.outermost(chain.clone()).filter(|&at| self.words.is(at, "[ ->")) {
            inputs.operands.push(start..at);
        }
        inputs.operands.push(chain);
        Some(start + 1)
    }

    /// The value of an initialiser, without its `=` or its brackets.
    pub(super) fn initial_value(&self, id: VariableId) -> Span {
        let Span { start, end } = self.variables[id].initialiser;
        match self.words.text(start) {
            _ if start == end => start..end,
            "=" => start + 1..end,
            _ => self.words.inside(start),
        }
    }
}

/// What is known of a variable, however the kernel is split.
#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    /// The words that assign to it.
    pub(super) writes: Vec<usize>,
    pub(super) escapes: bool,
    /// Whether it has one value wherever a thread's own code can see it: it is a formula, a
    /// parameter that never changes, or the counter of a `for`.
    is_stable: bool,
    /// Whether it can be computed again wherever it is needed, from the thread's place and from
    /// stable variables.
    pub(super) is_formula: bool,
    uses_thread_x: bool,
    /// Whether it may grow by more than one from a thread to the next.
    is_strided: bool,
}

impl Facts {
    pub(super) fn never_changes(&self) -> bool {
        self.writes.is_empty() && !self.escapes
    }
}

/// The facts of each variable. It also marks as static the constants that a type could name.
pub(super) fn study(tree: &mut Tree<'_>) -> Vec<Facts> {
    let mut all: Vec<Facts> = Vec::new();
    for id in 0..tree.variables.len() {
        let inputs = tree.inputs(tree.initial_value(id));
        let inputs = inputs.filter(|inputs| inputs.variables.iter().all(|&input| input < id));
        let variable = &tree.variables[id];
        let has_value = !variable.initialiser.is_empty();
        let is_scalar = |id: VariableId| tree.variables[id].class == Class::Scalar;
        let is_plain = has_value && matches!(variable.class, Class::Scalar | Class::Auto);
        let formula = inputs.as_ref().filter(|it| is_plain && !it.reads_memory && !it.divides);
        // An operand of an unknown type is welcome only as a member of something.
        let formula = formula.filter(|inputs| {
            let is_known = |id: VariableId| tree.variables[id].class == Class::Array;
            inputs
                .operands
                .iter()
                .all(|it| it.len() > 1 || tree.variables_in(it.clone()).all(is_known))
        });
        let is_constant = formula.is_some_and(|inputs| {
            variable.is_const
                && !inputs.uses_launch
                && inputs.variables.iter().all(|&it| tree.variables[it].is_static && is_scalar(it))
        });
        let is_formula = formula.is_some_and(|inputs| is_repeatable(&all, inputs));
        let uses_thread_x = match &inputs {
            Some(it) => it.uses_thread_x || it.variables.iter().any(|&it| all[it].uses_thread_x),
            None => true,
        };

        let variable = &mut tree.variables[id];
        variable.is_static |= is_constant;
        if variable.class == Class::Auto && is_formula {
            variable.class = Class::Scalar;
        }
        let variable = &tree.variables[id];
        let mut facts = Facts { uses_thread_x, ..Facts::default() };
        let is_fixed = variable.is_const && variable.declaration.is_none();
        for &at in variable.mentions.iter().filter(|_| !variable.is_static && !is_fixed) {
            match tree.use_at(id, at) {
                Use::Read => {}
                Use::Write => facts.writes.push(at),
                Use::Escape => facts.escapes = true,
            }
        }
        facts.is_formula = is_formula && facts.never_changes() && !variable.is_static;
        facts.is_strided = !facts.is_formula || is_strided(tree, &all, tree.initial_value(id));
        let scope = variable.declaration.and_then(|statement| tree.parent(statement));
        facts.is_stable = match scope.map(|scope| tree.kind(scope)) {
            None => facts.never_changes(),
            Some(Kind::Loop { body, .. }) => {
                facts.is_formula = false;
                !facts.escapes && facts.writes.iter().all(|&at| at < tree.span(*body).start)
            }
            Some(_) => facts.is_formula || variable.is_static,
        };
        all.push(facts);
    }
    all
}

/// Whether an expression with these inputs has the same value each time that a thread finds it.
pub(super) fn is_repeatable(facts: &[Facts], inputs: &Inputs) -> bool {
    !inputs.reads_memory && inputs.variables.iter().all(|&id| facts[id].is_stable)
}

/// Whether an index may grow by more than one from a thread to the next, as far as its words tell.
pub(super) fn is_strided(tree: &Tree<'_>, facts: &[Facts], mut index: Span) -> bool {
    let words = tree.words;
    index.any(|at| {
        let variable = tree.bindings.get(&at).map(|&id| &facts[id]).filter(|it| it.uses_thread_x);
        let end = variable.map(|_| at + 1).or_else(|| words.after_phrase(at, "threadIdx . x"));
        variable.is_some_and(|it| it.is_strided)
            || end.is_some_and(|end| words.before(at) == "*" || words.is(end, "* <<"))
    })
}

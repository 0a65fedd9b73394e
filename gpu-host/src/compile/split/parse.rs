//! Reads a kernel into a [`Tree`]. What it cannot be sure of is an obstacle.

use std::collections::{HashMap, HashSet};

use super::declaration::{self, UNREADABLE};
use super::outline::Outline;
use super::shuffle;
use super::tree::{
    Attempt, Class, Kind, Statement, StatementId, Tree, Variable, VariableId, obstacle,
};
use super::words::{Span, Words};

/// It bounds the recursion of every pass.
const MOST_DEPTH: usize = 64;

/// Words whose meaning would change as code moves, or that hide names or jumps.
const REFUSED: &[(&str, &str)] = &[
    ("goto", "it has a `goto`"),
    ("class union enum", "it declares a type"),
    ("decltype __typeof__ typeof __decltype", "it uses `decltype`"),
    ("__func__ __FUNCTION__ __PRETTY_FUNCTION__ __builtin_FUNCTION", "it uses its own name"),
    ("asm __asm __asm__ alloca __builtin_alloca const_cast ...", "it uses a rare construct"),
    ("and_eq or_eq xor_eq bitand", "it uses a rare construct"),
];

/// What makes a statement more than an expression or a declaration.
const CONTROL: &str = "{ return break continue if for while do switch case default";

struct Parser<'a> {
    tree: Tree<'a>,
    words: &'a Words<'a>,
    visible: Vec<VariableId>,
    /// The names so far that are not the kernel's variables.
    outer_names: HashSet<&'a str>,
    /// The statements that are open.
    path: Vec<StatementId>,
}

/// `words` are a kernel's head and body, and `parameters` its parenthesis.
pub(super) fn parse<'a>(
    words: &'a Words<'a>,
    outline: &'a Outline<'a>,
    parameters: usize,
) -> Attempt<Tree<'a>> {
    let body = words.partner(words.list.len() - 1);
    for at in words.inside(body) {
        if let Some((_, reason)) = REFUSED.iter().find(|(list, _)| words.is(at, list)) {
            return obstacle(at, reason);
        }
        // The lexer reads `n-->0` as a minus and an arrow, which would hide the write.
        if words.after_phrase(at, "- ->").is_some() {
            return obstacle(at, "it has `-->`");
        }
        let is_subscript = words.follows_operand(at) || words.before(at) == ")";
        let is_attribute = words.text(at + 1) == "[" || words.before(at) == "[";
        let is_lambda = words.text(at) == "[" && !is_subscript && !is_attribute;
        if is_lambda || words.after_phrase(at, "( {").is_some() {
            return obstacle(at, "it has a lambda, or statements inside an expression");
        }
    }
    let tree = Tree {
        words,
        outline,
        statements: Vec::new(),
        variables: Vec::new(),
        shuffles: Vec::new(),
        bindings: HashMap::new(),
        template_values: template_values(words, outline),
    };
    let mut parser =
        Parser { tree, words, visible: Vec::new(), outer_names: HashSet::new(), path: Vec::new() };
    parser.parameters(words.inside(parameters))?;
    parser.block(body)?;
    Ok(parser.tree)
}

fn template_values<'a>(words: &Words<'a>, outline: &Outline<'_>) -> Vec<&'a str> {
    let end = words.after_phrase(0, "template <").and_then(|_| words.after_arguments(1));
    let is_value = |&at: &usize| outline.is_scalar_type(words.before(at)) && words.is_name(at);
    (0..end.unwrap_or(0)).filter(is_value).map(|at| words.text(at)).collect()
}

impl Parser<'_> {
    fn parameters(&mut self, list: Span) -> Attempt {
        let mut at = list.start;
        while at < list.end {
            if let Some(end) = declaration::unnamed_parameter(self.words, at) {
                at = end + 1;
                continue;
            }
            let Some(specifiers) = declaration::specifiers(self.words, at, |_| false)? else {
                return obstacle(at, UNREADABLE);
            };
            let (outline, rest) = (self.tree.outline, specifiers.end..list.end);
            let mut variable = declaration::variable(self.words, outline, specifiers, rest, true)?;
            if variable.class == Class::Reference {
                return obstacle(at, "it takes a reference");
            }
            at = variable.initialiser.end + 1;
            variable.initialiser.end = variable.initialiser.start;
            self.declare(variable)?;
        }
        Ok(())
    }

    fn find(&self, at: usize) -> Option<VariableId> {
        let is_it =
            |id: &VariableId| self.words.text(self.tree.variables[*id].name) == self.words.text(at);
        self.visible.iter().copied().rfind(is_it)
    }

    fn declare(&mut self, mut variable: Variable) -> Attempt<VariableId> {
        let (id, name) = (self.tree.variables.len(), variable.name);
        if self.words.is(name, "threadIdx blockIdx blockDim gridDim warpSize gpu size_t") {
            return obstacle(name, "it reuses a built-in name");
        }
        variable.shadows =
            self.find(name).is_some() || self.outer_names.contains(self.words.text(name));
        self.tree.variables.push(variable);
        self.visible.push(id);
        Ok(id)
    }

    /// Ties each name in `span` to its variable.
    fn resolve(&mut self, span: Span) {
        for at in span.filter(|&at| self.words.is_bare_name(at)) {
            if let Some(id) = self.find(at) {
                self.tree.bindings.insert(at, id);
                self.tree.variables[id].mentions.push(at);
            } else {
                self.outer_names.insert(self.words.text(at));
            }
        }
    }

    fn add(&mut self, span: Span, kind: Kind) -> StatementId {
        self.tree.statements.push(Statement { span, parent: self.path.last().copied(), kind });
        self.tree.statements.len() - 1
    }

    /// Reads a statement that holds others, and has a scope. `read` gives its kind and its end.
    fn nest(
        &mut self,
        start: usize,
        kind: Kind,
        read: impl FnOnce(&mut Self) -> Attempt<(Kind, usize)>,
    ) -> Attempt<(StatementId, usize)> {
        if self.path.len() == MOST_DEPTH {
            return obstacle(start, "its statements nest too deeply");
        }
        let (id, visible) = (self.add(start..start, kind), self.visible.len());
        self.path.push(id);
        let (kind, end) = read(self)?;
        self.path.pop();
        self.visible.truncate(visible);
        let statement = &mut self.tree.statements[id];
        (statement.kind, statement.span.end) = (kind, end);
        Ok((id, end))
    }

    /// Reads the statement at `start` as a block, whether or not it has braces.
    fn block(&mut self, start: usize) -> Attempt<(StatementId, usize)> {
        self.nest(start, Kind::Empty, |parser| {
            let mut children = Vec::new();
            let end = if parser.words.text(start) == "{" {
                let mut at = start + 1;
                while at < parser.words.partner(start) {
                    at = parser.statement(at, &mut children)?;
                }
                parser.words.after(start)
            } else {
                parser.statement(start, &mut children)?
            };
            Ok((Kind::Block(children), end))
        })
    }

    /// Adds what the statement at `start` stands for to `list`, and gives its end.
    fn statement(&mut self, start: usize, list: &mut Vec<StatementId>) -> Attempt<usize> {
        let (id, end) = match self.words.text(start) {
            "{" => self.block(start)?,
            "if" => self.nest(start, Kind::Empty, |parser| parser.branch(start))?,
            "for" | "while" | "do" | "switch" => {
                self.nest(start, Kind::Opaque, |parser| parser.repetition(start))?
            }
            "case" | "default" => {
                let end = self.end_at(start, ":")? + 1;
                self.resolve(start..end);
                (self.add(start..end, Kind::Empty), end)
            }
            _ => {
                let end = self.end_at(start, ";")?;
                // An attribute such as `[[unlikely]]` can hide what kind of statement this is.
                let is_attributed = self.words.is(start, "[ __attribute__")
                    && self.words.outermost(start..end).any(|at| self.words.is(at, CONTROL));
                if is_attributed {
                    return obstacle(start, "a statement has an attribute");
                }
                self.simple(start..end, list)?;
                return Ok(end + 1);
            }
        };
        list.push(id);
        Ok(end)
    }

    fn end_at(&self, start: usize, mark: &str) -> Attempt<usize> {
        let words = self.words;
        let mut ends = words.outermost(start..words.list.len());
        match ends.find(|&at| words.text(at) == mark || words.is(at, ") ] }")) {
            Some(end) if words.text(end) == mark => Ok(end),
            _ => obstacle(start, "the splitter cannot read a statement"),
        }
    }

    /// The inside of the parentheses at `open`, which hold one expression.
    fn condition(&mut self, open: usize) -> Attempt<Span> {
        if self.words.text(open) != "(" {
            return obstacle(open, "the splitter cannot read a statement");
        }
        self.test(self.words.inside(open))
    }

    fn test(&mut self, span: Span) -> Attempt<Span> {
        let is_declaration = self.specifiers(span.start).is_ok_and(|found| {
            found.is_some() && self.words.outermost(span.clone()).any(|at| self.words.is(at, "= {"))
        });
        if is_declaration || self.words.has(span.clone(), ";") {
            return obstacle(span.start, "it declares a variable in a condition");
        }
        self.resolve(span.clone());
        Ok(span)
    }

    fn specifiers(&self, start: usize) -> Attempt<Option<Span>> {
        declaration::specifiers(self.words, start, |at| {
            let variable = self.find(at).filter(|_| self.words.is_bare_name(at));
            variable.is_some_and(|id| self.tree.variables[id].class != Class::Alias)
        })
    }

    fn branch(&mut self, start: usize) -> Attempt<(Kind, usize)> {
        let is_constexpr = self.words.text(start + 1) == "constexpr";
        let condition = self.condition(start + 1 + usize::from(is_constexpr))?;
        let (then, mut end) = self.block(condition.end + 1)?;
        let mut otherwise = None;
        if self.words.text(end) == "else" {
            let block;
            (block, end) = self.block(end + 1)?;
            otherwise = Some(block);
        }
        Ok((Kind::If { condition, is_constexpr, then, otherwise }, end))
    }

    fn repetition(&mut self, start: usize) -> Attempt<(Kind, usize)> {
        let (words, mut header) = (self.words, Vec::new());
        if words.text(start) == "do" {
            let (body, end) = self.block(start + 1)?;
            let condition = self.condition(end + 1)?;
            let end = condition.end + 2;
            return Ok((Kind::Loop { condition, header, body }, end));
        }
        let condition = match (words.text(start), &words.parts(words.inside(start + 1), ";")[..]) {
            ("for", [first, condition, step]) => {
                self.simple(first.clone(), &mut header)?;
                let condition = self.test(condition.clone())?;
                self.simple(step.clone(), &mut header)?;
                condition
            }
            ("for", _) => return obstacle(start, "it has a `for` over a range"),
            _ => self.condition(start + 1)?,
        };
        let (body, end) = self.block(words.after(start + 1))?;
        match words.text(start) {
            "switch" => Ok((Kind::Opaque, end)),
            _ => Ok((Kind::Loop { condition, header, body }, end)),
        }
    }

    /// Reads a statement that holds no other. `span` is without its semicolon.
    fn simple(&mut self, span: Span, list: &mut Vec<StatementId>) -> Attempt {
        let (words, start) = (self.words, span.start);
        let is = |phrase| words.after_phrase(start, phrase) == Some(span.end);
        let kind = match words.text(start) {
            // The note of a launch does nothing on the CPU.
            _ if span.is_empty() || is(":: gpu :: anygpu_note ( anygpu_launch )") => Kind::Empty,
            _ if is("__syncthreads ( )") => Kind::Barrier,
            _ if shuffle::is_meeting(words, self.tree.outline, span.clone()) => Kind::Meeting,
            "return" => Kind::Return,
            "break" | "continue" => Kind::Jump { target: self.target(start)? },
            "using" | "typedef" => return self.alias(span, list),
            _ if words.is_name(start) && words.text(start + 1) == ":" => {
                return obstacle(start, "it has a label");
            }
            _ => match self.specifiers(start)? {
                Some(specifiers) => return self.declarations(specifiers, span.end, list),
                // `T (name);` declares a variable.
                None if words.text(start + 1) == "(" && !self.is_function(start) => {
                    return obstacle(start, UNREADABLE);
                }
                None => Kind::Expression,
            },
        };
        if matches!(kind, Kind::Expression) {
            self.meet(span.clone(), list);
        }
        if matches!(kind, Kind::Expression | Kind::Return) {
            self.resolve(span.clone());
        }
        list.push(self.add(span, kind));
        Ok(())
    }

    fn is_function(&self, at: usize) -> bool {
        let name = self.words.text(at);
        let is_alias =
            self.find(at).is_some_and(|id| self.tree.variables[id].class == Class::Alias);
        let is_type_parameter = (1..at).any(|earlier| {
            self.words.text(earlier) == name && self.words.is(earlier - 1, "class typename")
        });
        !(self.tree.outline.types.contains(name) || is_alias || is_type_parameter)
    }

    /// The loop or `switch` that the jump at `at` leaves. While they are open, both are `Opaque`.
    fn target(&self, at: usize) -> Attempt<StatementId> {
        let is_target = |&id: &StatementId| {
            let is_switch = self.words.text(self.tree.span(id).start) == "switch";
            matches!(self.tree.kind(id), Kind::Opaque) && (!is_switch || self.words.is(at, "break"))
        };
        self.path.iter().copied().rfind(is_target).map_or(obstacle(at, "it has a stray jump"), Ok)
    }

    fn alias(&mut self, span: Span, list: &mut Vec<StatementId>) -> Attempt {
        let name = match self.words.text(span.start) {
            "using" if self.words.text(span.start + 2) == "=" => span.start + 1,
            "typedef" if self.words.is_bare_name(span.end - 1) => span.end - 1,
            _ => return obstacle(span.start, "it brings in names with `using` or `typedef`"),
        };
        self.resolve(span.start..name);
        self.resolve(name + 1..span.end);
        let id = self.declare(Variable {
            name,
            declaration: Some(self.tree.statements.len()),
            specifiers: span.start..name,
            declarator: name..span.end,
            initialiser: span.end..span.end,
            class: Class::Alias,
            is_const: true,
            is_static: true,
            shadows: false,
            mentions: Vec::new(),
        })?;
        list.push(self.add(span, Kind::Declaration(id)));
        Ok(())
    }

    fn declarations(
        &mut self,
        specifiers: Span,
        end: usize,
        list: &mut Vec<StatementId>,
    ) -> Attempt {
        self.resolve(specifiers.clone());
        let (mut start, mut at) = (specifiers.start, specifiers.end);
        while at < end {
            let (words, outline) = (self.words, self.tree.outline);
            let mut variable =
                declaration::variable(words, outline, specifiers.clone(), at..end, false)?;
            let initialiser = variable.initialiser.clone();
            self.resolve(variable.name + 1..variable.declarator.end);
            self.meet(initialiser.clone(), list);
            variable.declaration = Some(self.tree.statements.len());
            let id = self.declare(variable)?;
            self.resolve(initialiser.clone());
            list.push(self.add(start..initialiser.end, Kind::Declaration(id)));
            (start, at) = (initialiser.end + 1, initialiser.end + 1);
        }
        Ok(())
    }

    /// Adds the offer and the meeting of a shuffle in the expression that comes next.
    fn meet(&mut self, expression: Span, list: &mut Vec<StatementId>) {
        let is_in_block = |&id: &StatementId| !matches!(self.tree.kind(id), Kind::Opaque);
        let found = shuffle::find(self.words, self.tree.outline, expression);
        if let Some(shuffle) = found.filter(|_| self.path.last().is_some_and(is_in_block)) {
            let number = self.tree.shuffles.len();
            list.push(self.add(shuffle.value.clone(), Kind::Offer(number)));
            list.push(self.add(shuffle.call.start..shuffle.call.start, Kind::Meeting));
            self.tree.shuffles.push(shuffle);
        }
    }
}

//! The state of one function or closure while it is lowered, and the writing of its statements.

use std::collections::{BTreeMap, HashMap};

use super::closure::{Hazards, Usage};
use super::control::Target;
use super::names::{identifier, quoted};
use super::place::Place;
use super::program::Program;
use super::{Flow, Operand, Stop};
use crate::describe::{Callee, Fact, Implementation};
use crate::tree::{FactId, LabelId, VariableId};
use crate::types::Type;

/// What a function shares with the closures inside it.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub file: &'a str,
    pub facts: &'a [Fact],
    pub checks_overflow: bool,
}

pub(super) struct Frame<'a> {
    pub program: &'a mut Program,
    pub origin: Origin<'a>,
    /// Whether faults name the place in the parameter `caller`.
    pub tracks_caller: bool,
    pub output: Type,
    pub line: u32,
    pub variables: HashMap<VariableId, Place>,
    /// How each variable has been used. A closure captures those that are not its own.
    pub usage: BTreeMap<VariableId, Usage>,
    pub hazards: Hazards,
    pub targets: HashMap<LabelId, Target>,
    pub weight: usize,
    declarations: Vec<String>,
    statements: Vec<(u32, String)>,
    labels: usize,
}

impl<'a> Frame<'a> {
    pub fn new(program: &'a mut Program, origin: Origin<'a>, output: Type, line: u32) -> Self {
        Self {
            program,
            origin,
            tracks_caller: false,
            output,
            line,
            variables: HashMap::new(),
            usage: BTreeMap::new(),
            hazards: Hazards::default(),
            targets: HashMap::new(),
            weight: 0,
            declarations: Vec::new(),
            statements: Vec::new(),
            labels: 0,
        }
    }

    /// The function's text, from its `heading` on. The statements of one Rust line share a line.
    pub fn finish(&self, heading: &str, line: u32) -> String {
        self.finish_with(heading, "", line)
    }

    /// As [`finish`](Self::finish), with declarations of the caller's own first.
    pub fn finish_with(&self, heading: &str, prologue: &str, line: u32) -> String {
        let file = quoted(self.origin.file);
        let mut text = format!("#line {line} {file}\n{heading} {{\n   {prologue}");
        for declaration in &self.declarations {
            text += &format!(" {declaration};");
        }
        let mut current = None;
        for (line, statement) in &self.statements {
            if current.replace(*line) != Some(*line) {
                text += &format!("\n#line {line}\n   ");
            }
            text += &format!(" {statement}");
        }
        text + "\n}\n"
    }

    pub fn say(&mut self, statement: String) {
        self.statements.push((self.line, statement));
    }

    /// Leaves room for a statement that is only known later.
    pub fn reserve(&mut self) -> usize {
        self.say(String::new());
        self.statements.len() - 1
    }

    pub fn fill(&mut self, reserved: usize, statement: String) {
        self.statements[reserved].1 = statement;
    }

    pub fn new_label(&mut self, stem: &str) -> String {
        self.labels += 1;
        format!("{stem}_{}", self.labels)
    }

    pub fn place_label(&mut self, label: &str) {
        self.say(format!("{label}:;"));
    }

    pub fn type_name(&mut self, ty: &Type) -> Flow<String> {
        self.program.type_name(ty).map_err(|reason| self.refusal(&reason))
    }

    /// A new C++ variable with no value.
    pub fn declare(&mut self, ty: &Type) -> Flow<String> {
        let name = format!("t{}", self.declarations.len());
        self.declare_as(&name, ty)?;
        Ok(name)
    }

    fn declare_as(&mut self, name: &str, ty: &Type) -> Flow<()> {
        let declaration = format!("{} {name}", self.type_name(ty)?);
        self.declarations.push(declaration);
        Ok(())
    }

    /// The C++ variable of a binding. The alternatives of a pattern share one.
    pub fn declare_variable(&mut self, id: VariableId, name: &str, ty: &Type) -> Flow<&mut Place> {
        if !self.variables.contains_key(&id) {
            let cpp = format!("v{id}_{}", identifier(name));
            self.declare_as(&cpp, ty)?;
            self.variables.insert(id, Place { root: Some(id), ..Place::new(cpp, ty.clone()) });
        }
        Ok(self.variables.get_mut(&id).expect("it was just added"))
    }

    /// Makes a binding another name for the C++ variable `temporary`.
    pub fn declare_alias(&mut self, id: VariableId, name: &str, temporary: Place) -> Flow<()> {
        let (cpp, ty) = (format!("v{id}_{}", identifier(name)), temporary.ty);
        self.declarations.push(format!("auto& {cpp} = {}", temporary.cpp));
        self.variables.insert(id, Place { root: Some(id), ..Place::new(cpp, ty) });
        Ok(())
    }

    /// Evaluates `cpp` now. A temporary has only one reader, so it is not copied into another.
    pub fn temporary(&mut self, cpp: String, ty: Type) -> Flow<Operand> {
        if cpp.strip_prefix('t').is_some_and(|number| number.parse::<usize>().is_ok()) {
            return Ok(Operand { cpp, ty });
        }
        let name = self.declare(&ty)?;
        self.say(format!("{name} = {cpp};"));
        Ok(Operand { cpp: name, ty })
    }

    /// An `rs::At` for a fault here.
    pub fn here(&self) -> String {
        let checks = self.origin.checks_overflow;
        match self.tracks_caller {
            true => format!("rs::At{{caller.file, caller.line, {checks}}}"),
            false => format!("RS_HERE({checks})"),
        }
    }

    pub fn refusal(&self, reason: &str) -> Stop {
        Stop::Refused(format!("{}:{}: {reason}", self.origin.file, self.line))
    }

    /// For a value of a type that this place should never meet.
    pub fn unexpected(&self, what: &str, ty: &Type) -> Stop {
        self.refusal(&format!("device code cannot {what} `{ty}`"))
    }

    pub fn fact<T>(&self, id: FactId, pick: impl FnOnce(&'a Fact) -> Option<T>) -> Flow<T> {
        let fact = self.origin.facts.get(id);
        if let Some(Fact::Refusal(reason)) = fact {
            return Err(self.refusal(reason));
        }
        fact.and_then(pick)
            .ok_or_else(|| self.refusal("the stored syntax does not match its facts"))
    }

    pub fn type_fact(&self, id: FactId) -> Flow<Type> {
        self.fact(id, |fact| if let Fact::Type(ty) = fact { Some(ty.clone()) } else { None })
    }

    pub fn callee_fact(&self, id: FactId) -> Flow<Callee> {
        self.fact(id, |fact| if let Fact::Callee(callee) = fact { Some(*callee) } else { None })
    }

    pub fn operator_fact(&self, id: FactId) -> Flow<Implementation> {
        self.fact(id, |fact| if let Fact::Operator(how) = fact { Some(*how) } else { None })
    }
}

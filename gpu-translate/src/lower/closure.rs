//! Closures, each of which becomes a struct of its captures with a call operator.
//!
//! rustc does not say how a closure captures, so that is worked out from its uses. A variable that
//! the closure neither writes nor borrows cannot change while the closure lives, and is copied. The
//! others are pointed to, unless the closure is `move`.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::frame::Frame;
use super::place::Place;
use super::program::OWN_NAME;
use super::{Flow, Operand};
use crate::describe::Callee;
use crate::tree::{Expr, Pattern, VariableId};
use crate::types::{Opaque, Type};

/// What has been done with a variable.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// It, or a part, has been written or borrowed.
    is_pinned: bool,
    /// It, or a part that is more than a number, has been read whole, which may be a move.
    may_move: bool,
}

/// Finds the one case in which a pointer differs from Rust's capture. Rust may have moved the value
/// into the closure, or borrowed what it refers to, and then allows the variable a new value that
/// the closure must not see.
#[derive(Default)]
pub(super) struct Hazards {
    /// The variables at risk in each closure that has been made or named so far.
    met: Vec<VariableId>,
    /// Those in the closure or iterator that each variable holds.
    held: HashMap<VariableId, HashSet<VariableId>>,
    /// The holders of a variable that has been assigned since.
    stale: HashSet<VariableId>,
}

impl Hazards {
    pub fn mark(&self) -> usize {
        self.met.len()
    }
}

impl Frame<'_> {
    pub fn note_mention(&mut self, variable: VariableId) -> Flow<()> {
        self.usage.entry(variable).or_default();
        self.hazards.met.extend(self.hazards.held.get(&variable).into_iter().flatten());
        match self.hazards.stale.contains(&variable) {
            true => {
                Err(self.refusal("a capture of this closure has been assigned; make it `move`"))
            }
            false => Ok(()),
        }
    }

    pub fn note_read(&mut self, place: &Place) {
        if let Some(root) = place.root {
            self.usage.entry(root).or_default().may_move |= !place.ty.is_scalar();
        }
    }

    pub fn note_borrow(&mut self, place: &Place) {
        if let Some(root) = place.root {
            self.usage.entry(root).or_default().is_pinned = true;
        }
    }

    pub fn note_write(&mut self, place: &Place) {
        self.note_borrow(place);
        let Hazards { held, stale, .. } = &mut self.hazards;
        let holds_it = |at_risk: &HashSet<_>| place.root.is_some_and(|it| at_risk.contains(&it));
        stale.extend(held.iter().filter(|(_, it)| holds_it(it)).map(|(holder, _)| *holder));
    }

    /// Notes a `let`, whose value was lowered since `mark`.
    pub fn note_holder(&mut self, pattern: &Pattern, mark: usize) {
        if let Pattern::Bind { variable, .. } = pattern
            && self.variables[variable].ty.holds(|ty| matches!(ty, Type::Opaque(_)))
        {
            self.hazards.held.insert(*variable, self.hazards.met[mark..].iter().copied().collect());
            self.hazards.stale.remove(variable);
        }
    }

    pub fn closure(
        &mut self,
        patterns: &[Pattern],
        (inputs, output): (Type, Type),
        is_move: bool,
        body: &Expr,
    ) -> Flow<Operand> {
        let (line, inputs) = (self.line, inputs.parts().into_iter().cloned().collect::<Vec<_>>());
        let mut inner = Frame::new(self.program, self.origin, output.clone(), line);
        for (&id, outer) in &self.variables {
            inner.variables.insert(id, Place { cpp: format!("c{id}"), ..outer.clone() });
        }
        let list = inner.parameters(patterns, &inputs)?.join(", ");
        let result = inner.body(body)?;
        let captured = inner.usage.iter().filter(|(id, _)| self.variables.contains_key(id));
        let captured: Vec<_> = captured.map(|(id, usage)| (*id, *usage)).collect();

        let (mut fields, mut prologue, mut by_pointer) = (String::new(), String::new(), Vec::new());
        for (id, usage) in &captured {
            let ty = &self.variables[id].ty;
            // Copying an array that is only indexed would cost, and gain nothing.
            let is_table = ty.holds(|ty| matches!(ty, Type::Array(..))) && !ty.holds_address();
            let is_pointer = !is_move && (usage.is_pinned || (is_table && !usage.may_move));
            let (name, star) = (inner.type_name(ty)?, if is_pointer { "*" } else { "" });
            fields += &format!(" {name}{star} f{id};");
            prologue += &format!(" {name}& c{id} = {star}f{id};");
            by_pointer.push(is_pointer);
        }
        let heading = format!("RS_FN {result} operator()({list})");
        let operator = inner.finish_with(&heading, &prologue, line);
        self.weight += inner.weight;

        let mut values = Vec::new();
        for ((id, usage), is_pointer) in captured.into_iter().zip(by_pointer) {
            self.note_mention(id)?;
            let outer = self.variables[&id].clone();
            if is_pointer {
                self.note_borrow(&outer);
                self.hazards.met.extend(usage.may_move.then_some(id));
            } else {
                self.note_read(&outer);
            }
            values.push(format!("{}{}", if is_pointer { "&" } else { "" }, outer.cpp));
        }
        self.line = line;
        self.instantiate(&fields, &operator, &values.join(", "), (inputs, output))
    }

    /// A closure that calls a function.
    pub fn function_as_closure(&mut self, callee: Callee) -> Flow<Operand> {
        let definition = callee.define();
        let (inputs, output) = (definition.parameters, definition.output);
        let mut inner = Frame::new(self.program, self.origin, output.clone(), self.line);
        let wild = vec![Pattern::Wild; inputs.len()];
        let list = inner.parameters(&wild, &inputs)?.join(", ");
        let argument =
            |(index, ty): (usize, &Type)| Operand { cpp: format!("a{index}"), ty: ty.clone() };
        let value = inner.call(callee, inputs.iter().enumerate().map(argument).collect())?;
        inner.say(format!("return {};", value.cpp));
        let heading = format!("RS_FN {} operator()({list})", inner.type_name(&output)?);
        let operator = inner.finish(&heading, self.line);
        self.weight += inner.weight;
        self.instantiate("", &operator, "", (inputs, output))
    }

    fn instantiate(
        &mut self,
        fields: &str,
        operator: &str,
        values: &str,
        signature: (Vec<Type>, Type),
    ) -> Flow<Operand> {
        let text = format!("struct {OWN_NAME} {{{fields}\n{operator}}};\n");
        let cpp = self.program.define("T", "closure", text);
        let value = format!("{cpp}{{{values}}}");
        self.temporary(value, Type::Opaque(Rc::new(Opaque { cpp, signature: Some(signature) })))
    }

    pub fn call_closure(&mut self, closure: &Expr, arguments: &[Expr]) -> Flow<Operand> {
        let closure = self.place(closure, false)?;
        let closure = self.innermost(closure, false)?;
        let signature = match &closure.ty {
            Type::Opaque(opaque) => opaque.signature.clone(),
            _ => None,
        };
        let (inputs, output) = signature.ok_or_else(|| self.unexpected("call", &closure.ty))?;
        // A call may change the closure's own state, as a `move` closure's counter.
        self.note_borrow(&closure);
        let values = arguments.iter().zip(&inputs).map(|(it, ty)| Ok(self.value_as(it, ty)?.cpp));
        let list = values.collect::<Flow<Vec<_>>>()?.join(", ");
        self.temporary(format!("{}({list})", closure.cpp), output)
    }
}

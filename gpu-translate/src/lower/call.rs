//! Calls, and the functions that they bring into the source.

use std::rc::Rc;

use super::frame::{Frame, Origin};
use super::place::Place;
use super::program::{Instance, OWN_NAME};
use super::{Flow, Operand, reached};
use crate::describe::{Body, Callee, Definition, Foreign};
use crate::tree::{Expr, Function, Pattern};
use crate::types::{Opaque, Type};

/// What a function of the library weighs: most are an instruction or two, and a few are dozens.
const LIBRARY_WEIGHT: usize = 3;

impl Frame<'_> {
    pub fn call_expression(
        &mut self,
        callee: Callee,
        is_method: bool,
        arguments: &[Expr],
        line: u32,
    ) -> Flow<Operand> {
        let definition = callee.define();
        let mut values = Vec::new();
        for (argument, wanted) in arguments.iter().zip(&definition.parameters) {
            // A receiver that is taken by value is copied before the arguments are evaluated.
            let value = if is_method && values.is_empty() {
                let mutable = matches!(wanted, Type::Reference { mutable: true, .. });
                let receiver = self.place(argument, mutable)?;
                self.adjust(receiver, wanted)?
            } else {
                self.value(argument)?
            };
            values.push(self.coerce(value, wanted)?);
        }
        self.line = line;
        self.call_defined(callee, definition, values)
    }

    pub fn call(&mut self, callee: Callee, arguments: Vec<Operand>) -> Flow<Operand> {
        self.call_defined(callee, callee.define(), arguments)
    }

    fn call_defined(
        &mut self,
        callee: Callee,
        Definition { parameters, output, body }: Definition,
        arguments: Vec<Operand>,
    ) -> Flow<Operand> {
        if arguments.len() != parameters.len() {
            return Err(self.refusal("this call does not match its function"));
        }
        let coerced = arguments.into_iter().zip(&parameters).map(|(it, ty)| self.coerce(it, ty));
        let arguments = coerced.collect::<Flow<Vec<_>>>()?;
        let (bytes, facts, checks_overflow) = match body {
            Body::Constant(value) => return self.constant(&value, &output),
            Body::Foreign(foreign) => return self.call_foreign(foreign, &arguments, output),
            Body::Tree { bytes, facts, checks_overflow } => (bytes, facts, checks_overflow),
        };
        let key = (callee.key(), arguments.iter().map(|it| it.ty.clone()).collect::<Vec<_>>());
        let instance = match self.program.instances.get(&key) {
            Some(instance) => Rc::clone(instance),
            None => {
                let function =
                    Function::from_bytes(bytes).map_err(|reason| self.refusal(&reason))?;
                let origin = Origin { file: &function.file, facts: &facts, checks_overflow };
                self.enter(callee, &function.name)?;
                let frame = Frame::new(self.program, origin, output.clone(), function.line);
                let instance = Rc::new(frame.function(&function, &key.1)?);
                self.program.active.pop();
                self.program.instances.insert(key, Rc::clone(&instance));
                instance
            }
        };
        self.weight += instance.weight;
        let caller = instance.tracks_caller.then(|| self.here());
        let list: Vec<_> =
            caller.into_iter().chain(arguments.into_iter().map(|it| it.cpp)).collect();
        self.temporary(format!("{}({})", instance.name, list.join(", ")), output)
    }

    /// Refuses a call of a function that is already being lowered.
    fn enter(&mut self, callee: Callee, name: &str) -> Flow<()> {
        let active = &mut self.program.active;
        let first = active.iter().position(|(key, _)| *key == callee.key());
        active.push((callee.key(), name.to_owned()));
        let Some(first) = first else { return Ok(()) };
        let cycle: Vec<_> = active[first..].iter().map(|(_, name)| name.as_str()).collect();
        let reason = format!("device code cannot recurse: {}; use a loop", cycle.join(" -> "));
        Err(self.refusal(&reason))
    }

    /// Lowers `function`, of which this is the frame, for arguments of these types.
    fn function(mut self, function: &Function, mut types: &[Type]) -> Flow<Instance> {
        self.tracks_caller = function.tracks_caller;
        let mut list = Vec::from_iter(function.tracks_caller.then(|| "rs::At caller".to_owned()));
        if let (Some(captures), [tuple, others @ ..]) = (&function.captures, types) {
            list.push(format!("{} captures", self.type_name(tuple)?));
            let tuple = Place::new("captures".to_owned(), tuple.clone());
            for (index, (variable, name)) in captures.iter().enumerate() {
                self.alias(*variable, name, &self.field(&tuple, 0, &index.to_string())?)?;
            }
            types = others;
        }
        list.extend(self.parameters(&function.parameters, types)?);
        let weight_before = self.program.weight;
        let output = self.body(&function.body)?;
        if function.is_cold {
            (self.program.weight, self.weight) = (weight_before, 0);
        }
        let inlining = if function.is_outlined { "__device__ __noinline__" } else { "RS_FN" };
        let heading = format!("{inlining} {output} {OWN_NAME}({})", list.join(", "));
        let text = self.finish(&heading, function.line);
        if function.captures.is_some() {
            self.program.weight += self.weight;
        }
        Ok(Instance {
            name: self.program.define("fn", &function.name, text),
            tracks_caller: function.tracks_caller,
            // Such a function is an accessor, whose checks and loops fold away.
            weight: if function.tracks_caller { LIBRARY_WEIGHT } else { self.weight },
        })
    }

    /// Makes a variable stand for the target of `reference`, so that a large capture is not copied.
    fn alias(&mut self, variable: usize, name: &str, reference: &Place) -> Flow<()> {
        let holder = self.declare_variable(variable, name, &reference.ty)?;
        holder.is_frozen = true;
        let holder = holder.clone();
        self.say(format!("{} = {};", holder.cpp, reference.cpp));
        let target = self.deref(&holder)?;
        self.variables.insert(variable, Place { is_frozen: true, root: Some(variable), ..target });
        Ok(())
    }

    /// Binds the parameters, and gives their declarations.
    pub fn parameters(&mut self, patterns: &[Pattern], types: &[Type]) -> Flow<Vec<String>> {
        let mut list = Vec::new();
        for (index, (pattern, ty)) in patterns.iter().zip(types).enumerate() {
            list.push(format!("{} a{index}", self.type_name(ty)?));
            self.bind(pattern, Place::new(format!("a{index}"), ty.clone()))?;
        }
        Ok(list)
    }

    /// Lowers a function's body, and gives the name of its result's type.
    pub fn body(&mut self, body: &Expr) -> Flow<String> {
        reached(self.value(body).and_then(|value| self.return_value::<()>(value)))?;
        self.say("__builtin_unreachable();".to_owned());
        self.type_name(&self.output.clone())
    }

    pub fn call_foreign(
        &mut self,
        Foreign { name, header, takes_call }: Foreign,
        arguments: &[Operand],
        mut output: Type,
    ) -> Flow<Operand> {
        header.into_iter().for_each(|header| self.program.include(header));
        self.weight += LIBRARY_WEIGHT;
        if output.target().unwrap_or(&output) == &Type::Any {
            // An iterator, or a reference to one, has whichever type its C++ function gives it.
            let mut samples = vec!["rs::some<rs::Call<void>>()".to_owned()];
            for argument in arguments {
                samples.push(format!("rs::some<{}>()", self.type_name(&argument.ty)?));
            }
            let target = if output.target().is_some() { "rs::target" } else { "" };
            let sample = format!("{target}({name}({}))", samples.join(", "));
            let alias = format!("using {OWN_NAME} = decltype({sample});\n");
            let cpp = self.program.define("T", "iterator", alias);
            let iterator = Type::Opaque(Rc::new(Opaque { cpp, signature: None }));
            output = match output {
                Type::Reference { mutable, .. } => iterator.borrowed(mutable),
                _ => iterator,
            };
        }
        let is_opaque = matches!(output.target().unwrap_or(&output), Type::Opaque(_));
        let result = if is_opaque { "void".into() } else { self.type_name(&output)? };
        let call = takes_call.then(|| format!("rs::Call<{result}>{{{}}}", self.here()));
        let list: Vec<_> =
            call.into_iter().chain(arguments.iter().map(|it| it.cpp.clone())).collect();
        let cpp = format!("{name}({})", list.join(", "));
        if !output.is_unit() {
            return self.temporary(cpp, output);
        }
        self.say(cpp + ";");
        Ok(Operand::unit())
    }
}

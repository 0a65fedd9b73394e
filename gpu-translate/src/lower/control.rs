//! Blocks, branches, loops and jumps.

use super::frame::Frame;
use super::pattern::alternatives;
use super::place::Place;
use super::{Flow, Operand, Stop, reached};
use crate::describe::{Foreign, Header};
use crate::tree::{Arm, Expr, Kind, LabelId, Pattern, Statement};
use crate::types::Type;

/// What a loop adds to a function's weight, however short its body is.
const LOOP_WEIGHT: usize = 32;

/// The end of a construct that several paths may reach, each with a value.
pub(super) struct Target {
    end: String,
    /// Where `continue` goes.
    next_round: String,
    /// Each path's value, and the statement that is to store it.
    arrivals: Vec<(Operand, usize)>,
}

impl Frame<'_> {
    fn new_target(&mut self) -> Target {
        let (end, next_round) = (self.new_label("end"), self.new_label("next"));
        Target { end, next_round, arrivals: Vec::new() }
    }

    /// Evaluates one path, and has it arrive at `target` unless it jumps away.
    fn arrive(&mut self, target: &mut Target, value: Flow<Operand>) -> Flow<()> {
        if let Some(value) = reached(value)? {
            target.arrivals.push((value, self.reserve()));
            self.say(format!("goto {};", target.end));
        }
        Ok(())
    }

    /// The value of the path that was taken, in the type to which all the paths' values coerce.
    fn join(&mut self, Target { end, arrivals, .. }: Target) -> Flow<Operand> {
        let mut types = arrivals.iter().map(|(value, _)| value.ty.clone());
        let first = types.next().ok_or(Stop::Diverged)?;
        let ty = types.fold(first, |ty, other| common_type(&ty, &other));
        self.place_label(&end);
        if ty.is_unit() {
            return Ok(Operand::unit());
        }
        let result = self.declare(&ty)?;
        for (value, statement) in arrivals {
            let Some(coerced) = self.coerced(&value, &ty)? else {
                return Err(self.unexpected(&format!("choose between `{ty}` and"), &value.ty));
            };
            self.fill(statement, format!("{result} = {};", coerced.cpp));
        }
        Ok(Operand { cpp: result, ty })
    }

    /// Lowers `body`, inside which `break` can leave by `label`.
    fn labelled(
        &mut self,
        label: LabelId,
        body: impl FnOnce(&mut Self) -> Flow<Operand>,
    ) -> Flow<Operand> {
        let target = self.new_target();
        self.targets.insert(label, target);
        let value = body(self);
        let mut target = self.targets.remove(&label).expect("only this removes it");
        self.arrive(&mut target, value)?;
        self.join(target)
    }

    pub fn block(
        &mut self,
        label: Option<LabelId>,
        statements: &[Statement],
        tail: Option<&Expr>,
    ) -> Flow<Operand> {
        let body = |frame: &mut Self| {
            statements.iter().try_for_each(|statement| frame.statement(statement))?;
            frame.value_or_unit(tail)
        };
        match label {
            Some(label) => self.labelled(label, body),
            None => body(self),
        }
    }

    fn statement(&mut self, statement: &Statement) -> Flow<()> {
        match statement {
            Statement::Expr(expr) => self.value(expr).map(drop),
            Statement::Declare { variable, name, ty } => {
                self.declare_variable(*variable, name, &self.type_fact(*ty)?).map(drop)
            }
            Statement::Let { pattern, ty, value, otherwise } => {
                let mark = self.hazards.mark();
                let mut subject = self.subject(value, [pattern])?;
                if let Some(ty) = ty {
                    let ty = self.type_fact(*ty)?;
                    if subject.ty != ty {
                        let value = self.read(&subject)?;
                        let value = self.coerce(value, &ty)?;
                        subject = self.store(value)?;
                    }
                }
                match otherwise {
                    None if matches!(*value.kind, Kind::Repeat(..)) => {
                        self.bind_fresh(pattern, subject)?;
                    }
                    None => self.bind(pattern, subject)?,
                    Some(otherwise) => {
                        let (refuted, matched) = (self.new_label("else"), self.new_label("then"));
                        self.test_pattern(pattern, subject, &refuted)?;
                        self.say(format!("goto {matched};"));
                        self.place_label(&refuted);
                        reached(self.value(otherwise))?;
                        self.place_label(&matched);
                    }
                }
                self.note_holder(pattern, mark);
                Ok(())
            }
        }
    }

    /// Goes on if `condition` holds, and otherwise jumps to `refuted`.
    fn test(&mut self, condition: &Expr, refuted: &str) -> Flow<()> {
        match &*condition.kind {
            Kind::And(left, right) => {
                self.test(left, refuted)?;
                self.test(right, refuted)
            }
            Kind::Or(left, right) => {
                let (second, holds) = (self.new_label("or"), self.new_label("then"));
                let first = reached(self.test(left, &second))?;
                self.say(format!("goto {holds};"));
                self.place_label(&second);
                let second = reached(self.test(right, refuted))?;
                self.place_label(&holds);
                first.or(second).ok_or(Stop::Diverged)
            }
            Kind::Matches(pattern, subject) => {
                let subject = self.subject(subject, [pattern])?;
                self.test_pattern(pattern, subject, refuted)
            }
            _ => {
                let holds = self.value_as(condition, &Type::Bool)?;
                self.say(format!("if (!{}) goto {refuted};", holds.cpp));
                Ok(())
            }
        }
    }

    pub fn condition_value(&mut self, condition: &Expr) -> Flow<Operand> {
        let (result, refuted) =
            (self.temporary("false".into(), Type::Bool)?, self.new_label("end"));
        reached(self.test(condition, &refuted))?;
        self.say(format!("{} = true;", result.cpp));
        self.place_label(&refuted);
        Ok(result)
    }

    pub fn branch(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<&Expr>,
    ) -> Flow<Operand> {
        let (mut target, refuted) = (self.new_target(), self.new_label("else"));
        let value = self.test(condition, &refuted).and_then(|()| self.value(then));
        self.arrive(&mut target, value)?;
        self.place_label(&refuted);
        let value = self.value_or_unit(otherwise);
        self.arrive(&mut target, value)?;
        self.join(target)
    }

    pub fn match_arms(&mut self, subject: &Expr, arms: &[Arm]) -> Flow<Operand> {
        let subject = self.subject(subject, arms.iter().map(|arm| &arm.pattern))?;
        let mut target = self.new_target();
        for Arm { pattern, guard, body } in arms {
            let (chosen, passed) = (self.new_label("arm"), self.new_label("else"));
            // A guard is tried with each alternative that matches, as their bindings may differ.
            let patterns =
                if guard.is_some() { alternatives(pattern) } else { vec![pattern.clone()] };
            let mut is_reached = false;
            for pattern in &patterns {
                let refuted = self.new_label("else");
                self.test_pattern(pattern, subject.clone(), &refuted)?;
                let guarded = guard.as_ref().map_or(Ok(()), |guard| self.test(guard, &refuted));
                is_reached |= reached(guarded)?.is_some();
                self.say(format!("goto {chosen};"));
                self.place_label(&refuted);
            }
            self.say(format!("goto {passed};"));
            self.place_label(&chosen);
            let value = if is_reached { self.value(body) } else { Err(Stop::Diverged) };
            self.arrive(&mut target, value)?;
            self.place_label(&passed);
        }
        self.say("__builtin_unreachable();".to_owned());
        self.join(target)
    }

    /// A loop whose `round` leaves it by jumping.
    fn rounds(
        &mut self,
        label: LabelId,
        round: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<Operand> {
        self.weight += LOOP_WEIGHT;
        self.labelled(label, |frame| {
            frame.say("for (;;) {".to_owned());
            reached(round(frame))?;
            frame.place_label(&frame.targets[&label].next_round.clone());
            frame.say("}".to_owned());
            Err(Stop::Diverged)
        })
    }

    pub fn endless_loop(&mut self, label: LabelId, body: &Expr) -> Flow<Operand> {
        self.rounds(label, |frame| {
            frame.say("rs::keep_looping();".to_owned());
            frame.value(body).map(drop)
        })
    }

    pub fn for_loop(
        &mut self,
        label: LabelId,
        pattern: &Pattern,
        item: Type,
        iterable: &Expr,
        body: &Expr,
    ) -> Flow<Operand> {
        let iterable = self.value(iterable)?;
        let start =
            Foreign { name: "rs::into_iter", header: Some(Header::ITERATORS), takes_call: true };
        let iterator = self.call_foreign(start, &[iterable], Type::Any)?.cpp;
        let item = Place::new(self.declare(&item)?, item);
        self.rounds(label, |frame| {
            let here = frame.here();
            frame.say(format!("if (!rs::next_round({here}, {iterator}, {})) {{", item.cpp));
            reached(frame.break_out(label, None))?;
            frame.say("}".to_owned());
            frame.bind(pattern, item)?;
            frame.value(body).map(drop)
        })
    }

    pub fn break_out(&mut self, label: LabelId, value: Option<&Expr>) -> Flow<Operand> {
        let value = self.value_or_unit(value)?;
        let mut target =
            self.targets.remove(&label).ok_or_else(|| self.refusal("a stray `break`"))?;
        self.arrive(&mut target, Ok(value))?;
        self.targets.insert(label, target);
        Err(Stop::Diverged)
    }

    pub fn continue_loop(&mut self, label: LabelId) -> Flow<Operand> {
        let target = self.targets.get(&label).ok_or_else(|| self.refusal("a stray `continue`"))?;
        self.say(format!("goto {};", target.next_round));
        Err(Stop::Diverged)
    }

    pub fn return_value<T>(&mut self, value: Operand) -> Flow<T> {
        let value = self.coerce(value, &self.output.clone())?;
        self.say(format!("return {};", value.cpp));
        Err(Stop::Diverged)
    }

    /// `?`, on an `Option`, or on a `Result` whose error needs no conversion.
    pub fn question_mark(&mut self, operand: &Expr) -> Flow<Operand> {
        let subject = self.place(operand, false)?;
        let subject = self.settle(subject, false)?;
        let is_option = matches!(&subject.ty, Type::Record(record) if record.name == "Option");
        let (good, bad) = if is_option { ("Some", "None") } else { ("Ok", "Err") };
        let (good, bad) = (self.variant(&subject.ty, good)?, self.variant(&subject.ty, bad)?);
        self.say(format!("if ({}.tag == {bad}) {{", subject.cpp));
        let failure = self.blank(self.output.clone(), bad)?;
        if !is_option {
            let error = self.read(&self.field(&subject, bad, "0")?)?;
            self.write(self.field(&failure, bad, "0")?, error)?;
        }
        reached(self.return_value::<()>(Operand { cpp: failure.cpp, ty: failure.ty }))?;
        self.say("}".to_owned());
        self.read(&self.field(&subject, good, "0")?)
    }
}

/// The type to which both coerce, if there is one. Only references and tuples of them coerce.
fn common_type(first: &Type, second: &Type) -> Type {
    let depth = |ty: &Type| std::iter::successors(Some(ty), |ty| ty.target()).count();
    match (first, second) {
        (Type::Tuple(ours), Type::Tuple(theirs)) => {
            Type::tuple(ours.iter().zip(theirs.iter()).map(|(a, b)| common_type(a, b)).collect())
        }
        (Type::Reference { mutable, to }, Type::Reference { mutable: other, to: theirs }) => {
            let target = match (depth(first).cmp(&depth(second)), &**to, &**theirs) {
                (std::cmp::Ordering::Less, ..) => return common_type(first, theirs),
                (std::cmp::Ordering::Greater, ..) => return common_type(to, second),
                (_, Type::Array(item, _), unlike) if unlike != &**to => Type::Slice(item.clone()),
                (_, ours, theirs) => common_type(ours, theirs),
            };
            target.borrowed(*mutable && *other)
        }
        (Type::Reference { .. }, Type::Pointer(_)) => second.clone(),
        _ => first.clone(),
    }
}

//! Arithmetic and bitwise operators.

use super::frame::Frame;
use super::{Flow, Operand};
use crate::describe::{Fact, Implementation};
use crate::tree::{Expr, FactId, Operator};
use crate::types::Type;

/// Follows references, as the standard library's operators do.
pub(super) fn without_references(mut value: Operand) -> Operand {
    while let Some(target) = value.ty.target().cloned() {
        let cpp = if let Type::Slice(_) = target { value.cpp } else { format!("(*{})", value.cpp) };
        value = Operand { cpp, ty: target };
    }
    value
}

impl Frame<'_> {
    pub fn unary(&mut self, sign: char, operand: &Expr, how: FactId, line: u32) -> Flow<Operand> {
        let operand = self.value(operand)?;
        self.line = line;
        if let Implementation::Method(callee) = self.operator_fact(how)? {
            return self.call(callee, vec![operand]);
        }
        self.standard_unary(sign, without_references(operand))
    }

    pub(super) fn standard_unary(&mut self, sign: char, operand: Operand) -> Flow<Operand> {
        if sign == '-' && matches!(operand.ty, Type::Record(_)) {
            return self.negate_parts(&operand);
        }
        let Operand { cpp, ty } = operand;
        let cpp = match (sign, &ty) {
            ('-', Type::Float { .. }) | ('!', Type::Bool) => format!("{sign}{cpp}"),
            ('-', Type::Integer { .. }) => format!("rs::neg({}, {cpp})", self.here()),
            ('!', Type::Integer { .. }) => format!("rs::{ty}(~{cpp})"),
            _ => return Err(self.unexpected(&format!("apply `{sign}` to"), &ty)),
        };
        self.temporary(cpp, ty)
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: Operand,
        right: Operand,
        how: FactId,
    ) -> Flow<Operand> {
        if let Implementation::Method(callee) = self.operator_fact(how)? {
            return self.call(callee, vec![left, right]);
        }
        self.standard_binary(operator, without_references(left), without_references(right))
    }

    pub(super) fn standard_binary(
        &mut self,
        operator: Operator,
        left: Operand,
        right: Operand,
    ) -> Flow<Operand> {
        if matches!(left.ty, Type::Record(_)) || matches!(right.ty, Type::Record(_)) {
            return self.algebra(operator, &left, &right);
        }
        let Operand { cpp: a, ty } = left;
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr);
        if !ty.is_scalar() || (ty != right.ty && !is_shift) {
            return Err(self.unexpected(&format!("combine `{}` with", right.ty), &ty));
        }
        let (sign, function) = match operator {
            Operator::Add => (Some('+'), "add"),
            Operator::Sub => (Some('-'), "sub"),
            Operator::Mul => (Some('*'), "mul"),
            Operator::Div => (Some('/'), "div"),
            Operator::Rem => (None, "rem"),
            Operator::Shl => (None, "shl"),
            Operator::Shr => (None, "shr"),
            Operator::BitAnd => (Some('&'), ""),
            Operator::BitOr => (Some('|'), ""),
            Operator::BitXor => (Some('^'), ""),
        };
        let b = right.cpp;
        let cpp = match sign {
            Some(sign) if matches!(ty, Type::Float { .. }) => format!("{a} {sign} {b}"),
            Some(sign) if function.is_empty() => {
                format!("{}({a} {sign} {b})", self.type_name(&ty)?)
            }
            _ => format!("rs::{function}({}, {a}, {b})", self.here()),
        };
        self.weight += 1;
        self.temporary(cpp, ty)
    }

    /// `left += right` and its kin. Rust evaluates the right first if both are plain numbers, and
    /// otherwise the left.
    pub fn update(
        &mut self,
        operator: Operator,
        [left, right]: [&Expr; 2],
        how: FactId,
        is_scalar: Option<FactId>,
        line: u32,
    ) -> Flow<Operand> {
        let flag = |fact: &Fact| if let Fact::Flag(flag) = fact { Some(*flag) } else { None };
        let right_first = is_scalar.map_or(Ok(false), |fact| self.fact(fact, flag))?;
        let early = if right_first { Some(self.value(right)?) } else { None };
        let place = self.place(left, true)?;
        let value = early.map_or_else(|| self.value(right), Ok)?;
        self.line = line;
        if let Implementation::Method(callee) = self.operator_fact(how)? {
            let target = self.borrow(place, true)?;
            return self.call(callee, vec![target, value]);
        }
        let old = Operand { cpp: place.cpp.clone(), ty: place.ty.clone() };
        let new = self.binary(operator, old, value, how)?;
        self.write(place, new).map(|()| Operand::unit())
    }
}

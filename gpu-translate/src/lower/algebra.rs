//! The operators of complex numbers, vectors and matrices, as arithmetic on their parts.
//!
//! No other struct has a standard operator. Each formula rounds in the order that the type's crate
//! does, so that a device gives the host's bits.

use super::frame::Frame;
use super::names::member;
use super::place::Place;
use super::{Flow, Operand};
use crate::tree::Operator::{self, Add, Div, Mul, Sub};
use crate::types::{Constant, Type};

/// The fields of a struct. A number has none.
fn parts(whole: &Operand) -> Vec<Operand> {
    let Type::Record(record) = &whole.ty else { return Vec::new() };
    let part = |(name, ty): &(&str, Type)| Operand {
        cpp: format!("({}).{}", whole.cpp, member(record, 0, name)),
        ty: ty.clone(),
    };
    record.variants[0].fields.iter().map(part).collect()
}

fn is_complex(value: &Operand) -> bool {
    matches!(&value.ty, Type::Record(record) if record.name == "Complex")
}

/// The parts of a matrix are its columns.
fn is_matrix(value: &Operand) -> bool {
    parts(value).first().is_some_and(|part| !part.ty.is_scalar())
}

impl Frame<'_> {
    pub(super) fn negate_parts(&mut self, whole: &Operand) -> Flow<Operand> {
        let negated = parts(whole).into_iter().map(|part| self.standard_unary('-', part));
        let negated = negated.collect::<Flow<Vec<_>>>()?;
        self.join_parts(&whole.ty, &negated)
    }

    /// `vector[index]`. It is a choice among the fields, which keeps the vector in registers.
    pub(super) fn component(&mut self, vector: &Place, index: &Operand) -> Flow<Place> {
        let parts = parts(&Operand { cpp: vector.cpp.clone(), ty: vector.ty.clone() });
        let Some((last, others)) = parts.split_last() else {
            return Err(self.unexpected("index", &vector.ty));
        };
        let (here, at) = (self.here(), &index.cpp);
        self.say(format!("rs::check_index({here}, {at}, {});", parts.len()));
        let choice = |(axis, part): (usize, &Operand)| format!("{at} == {axis} ? {} : ", part.cpp);
        let choices: String = others.iter().enumerate().map(choice).collect();
        Ok(Place { cpp: format!("({choices}{})", last.cpp), ty: last.ty.clone(), ..vector.clone() })
    }

    /// An operator of which at least one operand is a struct.
    pub(super) fn algebra(&mut self, sign: Operator, a: &Operand, b: &Operand) -> Flow<Operand> {
        let ty = if b.ty.is_scalar() { &a.ty } else { &b.ty };
        let results = match (sign, &parts(a)[..], &parts(b)[..]) {
            (Mul, [re, im], [other_re, other_im]) if is_complex(a) => vec![
                self.two_products([re, other_re], Sub, [im, other_im])?,
                self.two_products([re, other_im], Add, [im, other_re])?,
            ],
            (Div, [re, im], [other_re, other_im]) if is_complex(a) => {
                let square = self.two_products([other_re, other_re], Add, [other_im, other_im])?;
                let along = self.two_products([re, other_re], Add, [im, other_im])?;
                let across = self.two_products([im, other_re], Sub, [re, other_im])?;
                vec![self.apply(&along, Div, &square)?, self.apply(&across, Div, &square)?]
            }
            (Add | Sub, [re, im], []) if is_complex(a) => {
                vec![self.apply(re, sign, b)?, im.clone()]
            }
            (Add, [], [re, im]) if is_complex(b) => vec![self.apply(a, Add, re)?, im.clone()],
            (Sub, [], [re, im]) if is_complex(b) => {
                vec![self.apply(a, Sub, re)?, self.subtract_from_zero(im)?]
            }
            (Div, [], [re, im]) if is_complex(b) => {
                let square = self.two_products([re, re], Add, [im, im])?;
                let (along, across) = (self.apply(a, Mul, re)?, self.apply(a, Mul, im)?);
                let across = self.apply(&across, Div, &square)?;
                vec![self.apply(&along, Div, &square)?, self.subtract_from_zero(&across)?]
            }
            (Mul, _, columns) if is_matrix(a) && is_matrix(b) => {
                columns.iter().map(|column| self.apply(a, Mul, column)).collect::<Flow<_>>()?
            }
            (Mul, [first, columns @ ..], [weight, weights @ ..]) if is_matrix(a) => {
                let mut sum = self.apply(first, Mul, weight)?;
                for (column, weight) in columns.iter().zip(weights) {
                    let term = self.apply(column, Mul, weight)?;
                    sum = self.apply(&sum, Add, &term)?;
                }
                return Ok(sum);
            }
            // All else goes part by part, and a number stands for each part.
            (_, lefts, rights) => (0..lefts.len().max(rights.len()))
                .map(|at| self.apply(lefts.get(at).unwrap_or(a), sign, rights.get(at).unwrap_or(b)))
                .collect::<Flow<_>>()?,
        };
        self.join_parts(ty, &results)
    }

    fn apply(&mut self, left: &Operand, sign: Operator, right: &Operand) -> Flow<Operand> {
        self.standard_binary(sign, left.clone(), right.clone())
    }

    /// `a * b + c * d`, or their difference.
    fn two_products(
        &mut self,
        [a, b]: [&Operand; 2],
        sign: Operator,
        [c, d]: [&Operand; 2],
    ) -> Flow<Operand> {
        let (first, second) = (self.apply(a, Mul, b)?, self.apply(c, Mul, d)?);
        self.apply(&first, sign, &second)
    }

    /// It differs from a negation in the sign of a zero.
    fn subtract_from_zero(&mut self, value: &Operand) -> Flow<Operand> {
        let zero = self.constant(&Constant::Bits(0), &value.ty)?;
        self.apply(&zero, Sub, value)
    }

    fn join_parts(&mut self, ty: &Type, parts: &[Operand]) -> Flow<Operand> {
        let list: Vec<_> = parts.iter().map(|part| part.cpp.as_str()).collect();
        let cpp = format!("{}{{{}}}", self.type_name(ty)?, list.join(", "));
        self.temporary(cpp, ty.clone())
    }
}

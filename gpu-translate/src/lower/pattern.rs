//! Patterns: their tests and their bindings, with Rust's default binding modes.

use super::frame::Frame;
use super::place::Place;
use super::{Flow, Operand};
use crate::tree::{BindingMode, Comparison, Expr, Limit, Pattern};
use crate::types::Type;

/// How a plain name binds: by value, or by a reference that is mutable or not.
type DefaultMode = Option<bool>;

impl Frame<'_> {
    /// The place that `patterns` are matched against.
    pub fn subject<'p>(
        &mut self,
        expr: &Expr,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) -> Flow<Place> {
        let borrows_mutably = patterns.into_iter().any(has_ref_mut);
        self.place(expr, borrows_mutably)
    }

    /// Binds a pattern that always matches.
    pub fn bind(&mut self, pattern: &Pattern, subject: Place) -> Flow<()> {
        self.walk(pattern, subject, None, None)
    }

    /// As [`bind`](Self::bind), for a temporary that nothing else names. A mutable variable takes
    /// over its memory, since g++ would really copy a large array.
    pub fn bind_fresh(&mut self, pattern: &Pattern, subject: Place) -> Flow<()> {
        match pattern {
            Pattern::Bind { variable, name, mode: BindingMode::Mut, inner: None } => {
                self.declare_alias(*variable, name, subject)
            }
            _ => self.bind(pattern, subject),
        }
    }

    /// Binds a pattern, or jumps to `refuted`.
    pub fn test_pattern(&mut self, pattern: &Pattern, subject: Place, refuted: &str) -> Flow<()> {
        self.walk(pattern, subject, None, Some(refuted))
    }

    fn require(&mut self, condition: &str, refuted: Option<&str>) {
        if let Some(refuted) = refuted {
            self.say(format!("if (!({condition})) goto {refuted};"));
        }
    }

    fn walk(
        &mut self,
        pattern: &Pattern,
        mut place: Place,
        mut default: DefaultMode,
        refuted: Option<&str>,
    ) -> Flow<()> {
        match pattern {
            Pattern::Wild => return Ok(()),
            Pattern::Bind { variable, name, mode, inner } => {
                if let Some(inner) = inner {
                    self.walk(inner, place.clone(), default, refuted)?;
                }
                let by_reference = match mode {
                    BindingMode::Plain => default,
                    BindingMode::Mut => None,
                    BindingMode::Ref => Some(false),
                    BindingMode::RefMut => Some(true),
                };
                let value = match by_reference {
                    Some(mutable) => self.borrow(place, mutable)?,
                    None => self.read(&Place { is_frozen: true, ..place })?,
                };
                let bound = self.declare_variable(*variable, name, &value.ty)?;
                bound.is_frozen = *mode != BindingMode::Mut;
                let statement = format!("{} = {};", bound.cpp, value.cpp);
                self.say(statement);
                return Ok(());
            }
            Pattern::Reference(inner) => {
                let target = self.deref(&place)?;
                return self.walk(inner, target, None, refuted);
            }
            Pattern::Or(choices) => {
                let matched = self.new_label("matched");
                for choice in choices {
                    let next = self.new_label("or");
                    self.walk(choice, place.clone(), default, Some(&next))?;
                    self.say(format!("goto {matched};"));
                    self.place_label(&next);
                }
                self.say(
                    refuted.map_or("__builtin_unreachable();".into(), |to| format!("goto {to};")),
                );
                self.place_label(&matched);
                return Ok(());
            }
            _ => {}
        }
        while let Type::Reference { mutable, .. } = place.ty {
            default = Some(mutable && default != Some(false));
            place = self.deref(&place)?;
        }
        let place = self.settle(place, has_ref_mut(pattern))?;
        let parts = self.open(pattern, &place, refuted)?;
        parts.into_iter().try_for_each(|(pattern, part)| self.walk(pattern, part, default, refuted))
    }

    /// Makes a pattern's own test, and pairs the patterns inside it with their places.
    fn open<'p>(
        &mut self,
        pattern: &'p Pattern,
        place: &Place,
        refuted: Option<&str>,
    ) -> Flow<Vec<(&'p Pattern, Place)>> {
        match pattern {
            Pattern::Equal(value) => self.limit(place, Comparison::Eq, value, refuted)?,
            Pattern::Range { low, high, is_inclusive } => {
                let below = if *is_inclusive { Comparison::Le } else { Comparison::Lt };
                for (comparison, end) in [(Comparison::Ge, low), (below, high)] {
                    end.iter().try_for_each(|end| self.limit(place, comparison, end, refuted))?;
                }
            }
            Pattern::Unit(name) => {
                self.test_variant(place, name, refuted)?;
                if Self::tag(&place.ty, 0).is_none() && !place.ty.parts().is_empty() {
                    return Err(self.refusal(&format!("write the constant `{name}` in capitals")));
                }
            }
            Pattern::Named { variant, fields } => {
                let variant = self.test_variant(place, variant, refuted)?;
                let field = |(name, pattern): &'p (String, _)| {
                    Ok((pattern, self.field(place, variant, name)?))
                };
                return fields.iter().map(field).collect();
            }
            Pattern::Positional { variant, before, after } => {
                let variant = match variant {
                    Some(name) => self.test_variant(place, name, refuted)?,
                    None => 0,
                };
                let count = match &place.ty {
                    Type::Record(record) => record.variants[variant].fields.len(),
                    tuple => tuple.parts().len(),
                };
                let last = after.iter().zip(count.saturating_sub(after.len())..);
                let field = |(pattern, index): (_, usize)| {
                    Ok((pattern, self.field(place, variant, &index.to_string())?))
                };
                return before.iter().zip(0..).chain(last).map(field).collect();
            }
            Pattern::Slice { before, rest, after } => {
                return self.open_slice(place, before, rest.as_deref(), after, refuted);
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    fn open_slice<'p>(
        &mut self,
        place: &Place,
        before: &'p [Pattern],
        rest: Option<&'p Pattern>,
        after: &'p [Pattern],
        refuted: Option<&str>,
    ) -> Flow<Vec<(&'p Pattern, Place)>> {
        let Some((items, len, item)) = place.as_items() else {
            return Err(self.unexpected("match the items of", &place.ty));
        };
        let named = before.len() + after.len();
        let relation = if rest.is_some() { ">=" } else { "==" };
        self.require(&format!("rs::i64({len}) {relation} {named}"), refuted);
        let at = |index: String| place.part(&format!(".items[{index}]"), item);
        let mut parts: Vec<_> =
            before.iter().zip((0..).map(|i: usize| at(i.to_string()))).collect();
        if let Some(rest @ Pattern::Bind { .. }) = rest {
            let mut middle = self.subslice(place, before.len(), after.len())?;
            if let Type::Array(item, len) = &place.ty {
                middle.ty = Type::Array(item.clone(), len - named);
                middle.cpp = match len - named {
                    0 => self.empty_array(&middle.ty)?,
                    _ => {
                        format!("(*({}*)({items} + {}))", self.type_name(&middle.ty)?, before.len())
                    }
                };
            }
            parts.push((rest, middle));
        }
        let from_end = (1..=after.len()).rev().map(|back| at(format!("{len} - {back}")));
        parts.extend(after.iter().zip(from_end));
        Ok(parts)
    }

    fn test_variant(&mut self, place: &Place, name: &str, refuted: Option<&str>) -> Flow<usize> {
        let variant = self.variant(&place.ty, name)?;
        if let Some(tag) = Self::tag(&place.ty, variant) {
            self.require(&format!("{}.tag == {tag}", place.cpp), refuted);
        }
        Ok(variant)
    }

    fn limit(
        &mut self,
        place: &Place,
        comparison: Comparison,
        limit: &Limit,
        refuted: Option<&str>,
    ) -> Flow<()> {
        let (ty, value) = match limit {
            Limit::Literal(literal) => (place.ty.clone(), self.literal(literal, &place.ty)?),
            Limit::Constant(fact) => self.constant_fact(*fact)?,
        };
        let limit = super::operator::without_references(self.constant(&value, &ty)?);
        let subject = Operand { cpp: place.cpp.clone(), ty: place.ty.clone() };
        let condition = self.standard_comparison(comparison, subject, limit)?;
        self.require(&condition, refuted);
        Ok(())
    }
}

impl Pattern {
    /// The patterns directly inside this one.
    fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Wild | Self::Unit(_) | Self::Equal(_) | Self::Range { .. } => Vec::new(),
            Self::Bind { inner, .. } => inner.as_deref_mut().into_iter().collect(),
            Self::Reference(inner) => vec![inner],
            Self::Positional { before, after, .. } => before.iter_mut().chain(after).collect(),
            Self::Named { fields, .. } => fields.iter_mut().map(|(_, field)| field).collect(),
            Self::Slice { before, rest, after } => {
                before.iter_mut().chain(rest.as_deref_mut()).chain(after).collect()
            }
            Self::Or(choices) => choices.iter_mut().collect(),
        }
    }

    /// This pattern or the first inside it that passes `test`.
    fn find_mut(&mut self, test: &impl Fn(&Self) -> bool) -> Option<&mut Self> {
        if test(self) {
            return Some(self);
        }
        self.parts_mut().into_iter().find_map(|part| part.find_mut(test))
    }
}

fn has_ref_mut(pattern: &Pattern) -> bool {
    let is_ref_mut = |it: &Pattern| matches!(it, Pattern::Bind { mode: BindingMode::RefMut, .. });
    pattern.clone().find_mut(&is_ref_mut).is_some()
}

/// Patterns with no `|` that together match as `pattern` does, in the order that Rust tries them.
pub(super) fn alternatives(pattern: &Pattern) -> Vec<Pattern> {
    let is_choice = |it: &Pattern| matches!(it, Pattern::Or(_));
    let mut whole = pattern.clone();
    let Some(Pattern::Or(choices)) = whole.find_mut(&is_choice).cloned() else {
        return vec![whole];
    };
    let with_choice = |choice| {
        let mut chosen = pattern.clone();
        *chosen.find_mut(&is_choice).expect("it was found before") = choice;
        alternatives(&chosen)
    };
    choices.into_iter().flat_map(with_choice).collect()
}

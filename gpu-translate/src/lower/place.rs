//! Places: variables and their fields, items and targets, and the coercions between references.

use super::frame::Frame;
use super::names::member;
use super::{Flow, Operand};
use crate::describe::{Fact, Implementation};
use crate::tree::{Expr, Kind, VariableId};
use crate::types::{Constant, Type};

/// Somewhere that holds a value. Its text names the same memory whatever is evaluated later. The
/// text of a slice is an `rs::Slice`.
#[derive(Clone)]
pub(super) struct Place {
    pub cpp: String,
    pub ty: Type,
    /// The variable that it is a part of, if it is reached through no reference.
    pub root: Option<VariableId>,
    /// Whether it is reached through no `&`. rustc has checked that, and this checks rustc's
    /// reading of the code against ours.
    pub is_writable: bool,
    /// Whether it keeps its value while it is in scope, and so needs no copy when it is read.
    pub is_frozen: bool,
    /// Its value, if it is a constant that is not in memory yet.
    pub constant: Option<Constant>,
}

impl Place {
    pub fn new(cpp: String, ty: Type) -> Self {
        Self { cpp, ty, root: None, is_writable: true, is_frozen: false, constant: None }
    }

    /// The part of this place that `path` leads to.
    pub fn part(&self, path: &str, ty: &Type) -> Self {
        Self { cpp: format!("{}{path}", self.cpp), ty: ty.clone(), ..self.clone() }
    }

    /// An array or a slice as its first item's address, its length and the type of its items.
    pub fn as_items(&self) -> Option<(String, String, &Type)> {
        let items = format!("{}.items", self.cpp);
        match &self.ty {
            Type::Array(item, len) => Some((items, len.to_string(), item)),
            Type::Slice(item) => Some((items, format!("{}.length", self.cpp), item)),
            _ => None,
        }
    }
}

impl Frame<'_> {
    /// The place that `expr` names, or a temporary that holds its value.
    pub fn place(&mut self, expr: &Expr, mutable: bool) -> Flow<Place> {
        self.line = expr.line;
        match &*expr.kind {
            Kind::Variable(id) => self.variable(*id),
            Kind::Shadowed(fact) => {
                let pick =
                    |fact: &Fact| if let Fact::Variable(id) = fact { Some(*id) } else { None };
                self.variable(self.fact(*fact, pick)?)
            }
            Kind::Literal(literal, ty) => {
                let ty = self.literal_type(*ty)?;
                self.constant_place(self.literal(literal, &ty)?, ty)
            }
            Kind::Constant(fact) => {
                let (ty, value) = self.constant_fact(*fact)?;
                self.constant_place(value, ty)
            }
            Kind::Deref(pointer) => {
                let pointer = self.place(pointer, mutable)?;
                self.deref(&pointer)
            }
            Kind::Field(base, name) => {
                let base = self.place(base, mutable)?;
                let base = self.innermost(base, mutable)?;
                self.field(&base, 0, name)
            }
            Kind::Index { base, index, operator } => {
                let base = self.place(base, mutable)?;
                let base = self.innermost(base, mutable)?;
                let index = self.value(index)?;
                self.line = expr.line;
                match self.operator_fact(*operator)? {
                    Implementation::Index(shared, exclusive) => {
                        let callee = exclusive.filter(|_| mutable).unwrap_or(shared);
                        let base = self.borrow(base, mutable && exclusive.is_some())?;
                        let item = self.call(callee, vec![base, index])?;
                        self.deref(&Place::new(item.cpp, item.ty))
                    }
                    _ if matches!(base.ty, Type::Record(_)) => self.component(&base, &index),
                    _ => self.index(&base, &index),
                }
            }
            _ => {
                let value = self.value(expr)?;
                self.store(value)
            }
        }
    }

    /// A temporary of its own that holds `value`, which may be written or borrowed.
    pub fn store(&mut self, value: Operand) -> Flow<Place> {
        let Operand { cpp, ty } = self.temporary(value.cpp, value.ty)?;
        Ok(Place::new(cpp, ty))
    }

    fn variable(&mut self, id: VariableId) -> Flow<Place> {
        self.note_mention(id)?;
        let place = self.variables.get(&id).cloned();
        place.ok_or_else(|| self.refusal("this variable has no value here"))
    }

    fn constant_place(&mut self, value: Constant, ty: Type) -> Flow<Place> {
        let cpp = self.constant(&value, &ty)?.cpp;
        Ok(Place { is_frozen: true, constant: Some(value), ..Place::new(cpp, ty) })
    }

    /// Puts a constant in memory. As in Rust, each mutable use has a copy of its own.
    pub fn settle(&mut self, place: Place, mutable: bool) -> Flow<Place> {
        match &place.constant {
            None => Ok(place),
            Some(value) if !mutable => {
                let table = format!("(*{})", self.table(value, &place.ty)?);
                Ok(Place { is_writable: false, ..Place::new(table, place.ty) })
            }
            Some(_) if matches!(place.ty, Type::Array(_, 0)) => {
                Ok(Place::new(self.empty_array(&place.ty)?, place.ty))
            }
            Some(_) => self.store(Operand { cpp: place.cpp, ty: place.ty }),
        }
    }

    /// The place of an array of no items, to which a reference may outlast any function.
    pub fn empty_array(&mut self, ty: &Type) -> Flow<String> {
        Ok(format!("rs::empty_array<{}>()", self.type_name(ty)?))
    }

    /// Follows every reference.
    pub fn innermost(&mut self, mut place: Place, mutable: bool) -> Flow<Place> {
        while place.ty.target().is_some() {
            place = self.deref(&place)?;
        }
        self.settle(place, mutable)
    }

    pub fn deref(&mut self, pointer: &Place) -> Flow<Place> {
        let (target, is_writable) = match &pointer.ty {
            Type::Reference { mutable, to } => (to, *mutable && pointer.is_writable),
            Type::Pointer(to) => (to, true),
            other => return Err(self.unexpected("dereference", other)),
        };
        let address = self.read(pointer)?.cpp;
        let cpp = if let Type::Slice(_) = **target { address } else { format!("(*{address})") };
        Ok(Place { is_writable, ..Place::new(cpp, Type::clone(target)) })
    }

    /// A field of a tuple, or of a struct or an enum's `variant`.
    pub fn field(&self, base: &Place, variant: usize, name: &str) -> Flow<Place> {
        let found = match &base.ty {
            Type::Tuple(items) => (name.parse().ok())
                .and_then(|index: usize| items.get(index))
                .map(|ty| (format!("f_{name}"), ty)),
            Type::Record(record) => (record.variants[variant].fields.iter())
                .find(|(field, _)| *field == name)
                .map(|(_, ty)| (member(record, variant, name), ty)),
            _ => None,
        };
        let Some((member, ty)) = found else {
            return Err(self.unexpected(&format!("find the field `{name}` of"), &base.ty));
        };
        Ok(base.part(&format!(".{member}"), ty))
    }

    fn index(&mut self, base: &Place, index: &Operand) -> Flow<Place> {
        let Some((_, len, item)) = base.as_items() else {
            return Err(self.unexpected("index", &base.ty));
        };
        let (here, at) = (self.here(), &index.cpp);
        if index.ty == Type::USIZE {
            self.say(format!("rs::check_index({here}, {at}, {len});"));
            return Ok(base.part(&format!(".items[{at}]"), item));
        }
        let whole = self.subslice(base, 0, 0)?;
        let part = format!("rs::subslice({here}, {}, {at})", whole.cpp);
        Ok(Place { cpp: self.temporary(part, whole.ty.clone())?.cpp, ..whole })
    }

    /// An array or a slice as a slice, less so many items at each end.
    pub fn subslice(&mut self, base: &Place, before: usize, after: usize) -> Flow<Place> {
        let Some((items, len, item)) = base.as_items() else {
            return Err(self.unexpected("take a slice of", &base.ty));
        };
        self.note_borrow(base);
        let ty = Type::Slice(item.clone().into());
        let name = self.type_name(&ty)?;
        let cpp = format!("{name}{{{items} + {before}, {len} - {}}}", before + after);
        Ok(Place { is_writable: base.is_writable, ..Place::new(cpp, ty) })
    }

    pub fn read(&mut self, place: &Place) -> Flow<Operand> {
        self.note_read(place);
        let (cpp, ty) = (place.cpp.clone(), place.ty.clone());
        if place.is_frozen { Ok(Operand { cpp, ty }) } else { self.temporary(cpp, ty) }
    }

    pub fn write(&mut self, place: Place, value: Operand) -> Flow<()> {
        let place = self.settle(place, true)?;
        self.require_writable(&place)?;
        self.note_write(&place);
        let value = self.coerce(value, &place.ty)?;
        self.say(format!("{} = {};", place.cpp, value.cpp));
        Ok(())
    }

    pub fn borrow(&mut self, place: Place, mutable: bool) -> Flow<Operand> {
        let place = self.settle(place, mutable)?;
        if mutable {
            self.require_writable(&place)?;
        }
        self.note_borrow(&place);
        let cpp = if let Type::Slice(_) = place.ty { place.cpp } else { format!("&{}", place.cpp) };
        self.temporary(cpp, place.ty.borrowed(mutable))
    }

    fn require_writable(&self, place: &Place) -> Flow<()> {
        if place.is_writable {
            return Ok(());
        }
        Err(self.refusal(
            "this writes through a shared reference; if it uses `IndexMut`, put `#[device]` on \
             that `impl`",
        ))
    }

    /// `value` as a `wanted`, by the coercions that rustc has already allowed.
    pub fn coerce(&mut self, value: Operand, wanted: &Type) -> Flow<Operand> {
        let Some(coerced) = self.coerced(&value, wanted)? else {
            return Err(self.unexpected(&format!("use `{}` as", value.ty), wanted));
        };
        if coerced.cpp == value.cpp { Ok(coerced) } else { self.temporary(coerced.cpp, coerced.ty) }
    }

    /// As [`coerce`](Self::coerce), as one expression, or `None` if there is no such coercion.
    pub fn coerced(&mut self, value: &Operand, wanted: &Type) -> Flow<Option<Operand>> {
        let Operand { cpp, ty } = value;
        if ty.fits(wanted) {
            let is_open = wanted.target().unwrap_or(wanted).holds(|ty| *ty == Type::Any);
            let ty = if is_open { ty } else { wanted }.clone();
            return Ok(Some(Operand { cpp: cpp.clone(), ty }));
        }
        let step = match (ty, wanted) {
            (Type::Reference { to, .. }, Type::Pointer(_)) => {
                Operand { cpp: cpp.clone(), ty: Type::Pointer(to.clone()) }
            }
            (Type::Reference { mutable, to }, Type::Reference { .. }) => match &**to {
                Type::Array(item, len) => {
                    let ty = Type::Slice(item.clone()).borrowed(*mutable);
                    Operand {
                        cpp: format!("{}{{({cpp})->items, {len}}}", self.type_name(&ty)?),
                        ty,
                    }
                }
                Type::Reference { mutable: inner, to } => {
                    let ty = Type::Reference { mutable: *mutable && *inner, to: to.clone() };
                    Operand { cpp: format!("(*{cpp})"), ty }
                }
                _ => return Ok(None),
            },
            (Type::Tuple(items), Type::Tuple(types)) if items.len() == types.len() => {
                let mut parts = Vec::new();
                for (index, (ty, wanted)) in items.iter().zip(types.iter()).enumerate() {
                    let part = Operand { cpp: format!("{cpp}.f_{index}"), ty: ty.clone() };
                    let Some(part) = self.coerced(&part, wanted)? else { return Ok(None) };
                    parts.push(part);
                }
                return self.tuple(parts).map(Some);
            }
            _ => return Ok(None),
        };
        self.coerced(&step, wanted)
    }

    /// Borrows or dereferences a receiver until it is a `wanted`, in the order of method lookup.
    pub fn adjust(&mut self, mut place: Place, wanted: &Type) -> Flow<Operand> {
        loop {
            if place.ty.fits(wanted) {
                return self.read(&place);
            }
            if let Type::Reference { mutable, to } = wanted {
                let unsizes = matches!((&place.ty, &**to), (Type::Array(..), Type::Slice(_)));
                if place.ty.fits(to) || unsizes {
                    return self.borrow(place, *mutable);
                }
            }
            if place.ty.target().is_none() {
                return Err(self.unexpected(&format!("call a method of `{wanted}` on"), &place.ty));
            }
            place = self.deref(&place)?;
        }
    }
}

//! Lays out a struct of plain numbers as C++ does, to find the gaps that keep it from being `Pod`.

use std::cell::RefCell;
use std::collections::HashMap;

use gpu_source::scan::{Enum, Scalar, Struct, Type, TypeKind};

use super::type_map::{TypeMap, same_layout};

/// The largest alignment of a vector type.
const VECTOR_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
}

pub(super) struct Packing<'t, 'a> {
    types: &'t TypeMap<'a>,
    /// Whether gaps may be filled, and flags and enums held as integers.
    may_adapt: bool,
    /// The structs that have been met. One that is still being laid out has no extent.
    known: RefCell<HashMap<String, Option<Extent>>>,
}

impl<'t, 'a> Packing<'t, 'a> {
    pub fn new(types: &'t TypeMap<'a>, may_adapt: bool) -> Self {
        Self { types, may_adapt, known: RefCell::default() }
    }

    /// The unused bytes after each member; `None` if the struct cannot be `Pod` in any case.
    pub fn gaps(&self, definition: &Struct) -> Option<Vec<u64>> {
        self.lay_out(definition).map(|(_, gaps)| gaps)
    }

    fn lay_out(&self, definition: &Struct) -> Option<(Extent, Vec<u64>)> {
        let (mut end, mut alignment) = (0_u64, definition.alignment.unwrap_or(1));
        let mut gaps = Vec::new();
        for member in &definition.members {
            let extent = self.extent(&member.ty)?;
            let start = end.checked_next_multiple_of(extent.alignment)?;
            gaps.push(start - end);
            (end, alignment) = (start.checked_add(extent.size)?, alignment.max(extent.alignment));
        }
        let size = end.checked_next_multiple_of(alignment)?;
        gaps.push(size - end);
        gaps.remove(0);
        let is_pod = self.may_adapt || gaps.iter().all(|gap| *gap == 0);
        is_pod.then_some((Extent { size, alignment }, gaps))
    }

    fn extent(&self, ty: &Type) -> Option<Extent> {
        match &ty.kind {
            TypeKind::Scalar(Scalar::Bool) if !self.may_adapt => None,
            TypeKind::Scalar(scalar) => Some(scalar_extent(*scalar)),
            TypeKind::Array(item, Some(count)) => {
                let item = self.extent(item)?;
                Some(Extent { size: item.size.checked_mul(*count)?, ..item })
            }
            TypeKind::Declared(name, _) | TypeKind::External(name, _)
                if self.types.mapping(name).is_some() =>
            {
                None
            }
            TypeKind::Declared(name, _) => self.declared(name),
            TypeKind::External(name, arguments) => {
                library_extent(same_layout(name, arguments).unwrap_or(name))
            }
            _ => None,
        }
    }

    fn declared(&self, name: &str) -> Option<Extent> {
        let (input, scan) = (self.types.input, self.types.scan);
        if let Some(definition) = scan.enums.iter().find(|it| it.name == name) {
            return enum_integer(definition).filter(|_| self.may_adapt).map(scalar_extent);
        }
        if let Some(known) = self.known.borrow().get(name) {
            return *known;
        }
        self.known.borrow_mut().insert(name.to_owned(), None);
        let definition = scan.structs.iter().find(|it| it.name == name && input.twins.has(name))?;
        let extent = self.lay_out(definition).map(|(extent, _)| extent);
        self.known.borrow_mut().insert(name.to_owned(), extent);
        extent
    }
}

/// The integer that holds an enum, if it is one that Rust's `repr` takes.
pub(super) fn enum_integer(definition: &Enum) -> Option<Scalar> {
    use Scalar::{Bool, Char, F32, F64, I8, I32, I64, I128, U32, U128};
    match definition.underlying.as_ref().map(|ty| &ty.kind) {
        Some(TypeKind::Scalar(Char)) => Some(I8),
        Some(TypeKind::Scalar(Bool | F32 | F64 | I128 | U128)) => None,
        Some(TypeKind::Scalar(scalar)) => Some(*scalar),
        Some(_) => None,
        None => {
            let values = || definition.enumerators.iter().flatten().map(|(_, value)| *value);
            let fits_signed = values().all(|value| i32::try_from(value).is_ok());
            let fits_unsigned = values().all(|value| u32::try_from(value).is_ok());
            Some(if fits_signed {
                I32
            } else if fits_unsigned {
                U32
            } else {
                I64
            })
        }
    }
}

fn scalar_extent(scalar: Scalar) -> Extent {
    use Scalar::{
        Bool, Char, F32, F64, I8, I16, I32, I64, I128, Isize, U8, U16, U32, U64, U128, Usize,
    };
    let size = match scalar {
        Bool | Char | I8 | U8 => 1,
        I16 | U16 => 2,
        I32 | U32 | F32 => 4,
        I64 | U64 | Isize | Usize | F64 => 8,
        I128 | U128 => 16,
    };
    Extent { size, alignment: size }
}

/// That of a vector type or a 16-bit float.
fn library_extent(name: &str) -> Option<Extent> {
    let name = name.trim_end_matches("_16a").trim_start_matches(['_', 'u']);
    let count = name.chars().last()?.to_digit(5).map_or(1, u64::from);
    let item = match name.trim_end_matches(['2', '3', '4']) {
        "char" => 1,
        "short" | "half" | "nv_bfloat16" | "hip_bfloat16" => 2,
        "int" | "float" => 4,
        "longlong" | "double" => 8,
        _ => return None,
    };
    let alignment = if count == 3 { item } else { VECTOR_ALIGNMENT.min(item * count) };
    Some(Extent { size: item * count, alignment })
}

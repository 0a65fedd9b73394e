//! The types of PTX, and how C++ holds their values.
//!
//! In the C++ of this folder, `$` stands for the namespace of the headers in `include/ptx/`.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// Untyped bits, which compute as unsigned.
    Bits,
    Unsigned,
    Signed,
    Float,
    /// One or two floats of 16 bits, which compute as `double`.
    Narrow,
    Predicate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Type {
    pub name: &'static str,
    pub class: Class,
    pub bits: u32,
    /// The C++ type, or for a narrow float its format.
    pub cpp: &'static str,
}

const fn row(name: &'static str, class: Class, bits: u32, cpp: &'static str) -> Type {
    Type { name, class, bits, cpp }
}

pub(super) const U32: Type = row("u32", Class::Unsigned, 32, "unsigned");
pub(super) const U64: Type = row("u64", Class::Unsigned, 64, "unsigned long long");
pub(super) const PREDICATE: Type = row("pred", Class::Predicate, 1, "bool");

const TYPES: [Type; 19] = [
    row("b8", Class::Bits, 8, "unsigned char"),
    row("b16", Class::Bits, 16, "unsigned short"),
    row("b32", Class::Bits, 32, "unsigned"),
    row("b64", Class::Bits, 64, "unsigned long long"),
    row("u8", Class::Unsigned, 8, "unsigned char"),
    row("u16", Class::Unsigned, 16, "unsigned short"),
    U32,
    U64,
    row("s8", Class::Signed, 8, "signed char"),
    row("s16", Class::Signed, 16, "short"),
    row("s32", Class::Signed, 32, "int"),
    row("s64", Class::Signed, 64, "long long"),
    row("f32", Class::Float, 32, "float"),
    row("f64", Class::Float, 64, "double"),
    row("f16", Class::Narrow, 16, "$half_"),
    row("f16x2", Class::Narrow, 32, "$half_"),
    row("bf16", Class::Narrow, 16, "$bfloat_"),
    row("bf16x2", Class::Narrow, 32, "$bfloat_"),
    PREDICATE,
];

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        TYPES.into_iter().find(|ty| ty.name == name)
    }

    /// The integer of the same sign that has `bits`.
    pub fn resized(self, bits: u32) -> Option<Self> {
        TYPES.into_iter().find(|ty| ty.class == self.class && ty.bits == bits && ty.is_integer())
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class, Class::Bits | Class::Unsigned | Class::Signed)
    }

    pub fn is_pair(self) -> bool {
        self.class == Class::Narrow && self.bits == 32
    }

    /// Whether it is one of `names`, which have spaces between them.
    pub fn is_among(self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.name)
    }

    /// The value of this type that the low end of `bits` holds.
    pub fn value_of(self, bits: &str) -> String {
        let function = if self.class == Class::Narrow { "widened_" } else { "as_" };
        format!("${function}<{}>({bits})", self.cpp)
    }
}

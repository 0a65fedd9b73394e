//! Types and constants as a device sees them.
//!
//! A value on a device is laid out as C would lay out its fields in their written order. An enum is
//! its tag, and then the fields of every variant side by side, which keeps them in registers.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

/// A type with no generics left in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants and fields have Rust's own names")]
pub enum Type {
    Bool,
    Integer {
        bytes: u8,
        signed: bool,
    },
    Float {
        bytes: u8,
    },
    Reference {
        mutable: bool,
        to: Rc<Type>,
    },
    Pointer(Rc<Type>),
    Array(Rc<Type>, usize),
    Slice(Rc<Type>),
    Tuple(Rc<[Type]>),
    Record(Rc<Record>),
    /// A closure or an iterator, whose type only the lowering knows.
    Opaque(Rc<Opaque>),
    /// In a signature, whichever [`Opaque`](Self::Opaque) type the call brings.
    Any,
    /// A type that holds a reference to itself, which is refused when it is lowered.
    Recursive(&'static str),
}

/// A struct or an enum.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// Its name in Rust, without a path.
    pub name: &'static str,
    /// For a type that the headers define as `rs::name`, its template arguments.
    pub template: Option<Vec<Type>>,
    /// The alignment that `#[repr(align)]` asks for, or 1.
    pub align: usize,
    /// The integer that tells an enum's variants apart. A struct has none, and one variant.
    pub tag: Option<Type>,
    /// The variants, in their written order.
    pub variants: Vec<Variant>,
}

/// A variant of an enum, or all of a struct.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// The bits of its tag.
    pub discriminant: u64,
    /// The fields, in their written order. Those of a tuple are named by their numbers.
    pub fields: Vec<(&'static str, Type)>,
}

/// A type that the lowering made.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    pub(crate) cpp: String,
    /// For a closure, its parameters and its result.
    pub(crate) signature: Option<(Vec<Type>, Type)>,
}

/// A value that rustc has worked out. Its [`Type`] says how to read it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A `bool`, an address, or a number. An integer is extended by its sign.
    Bits(u64),
    /// The items of an array, a slice or a tuple.
    Items(Vec<Constant>),
    /// The number of a variant, and its fields.
    Variant(usize, Vec<Constant>),
    /// What a reference points to.
    Reference(Box<Constant>),
}

impl Type {
    pub(crate) const USIZE: Self = Self::Integer { bytes: 8, signed: false };

    /// `()`.
    pub fn unit() -> Self {
        Self::tuple(Vec::new())
    }

    /// A tuple of `items`.
    pub fn tuple(items: Vec<Self>) -> Self {
        Self::Tuple(items.into())
    }

    /// A reference to this type.
    #[must_use]
    pub fn borrowed(self, mutable: bool) -> Self {
        Self::Reference { mutable, to: Rc::new(self) }
    }

    /// The struct or enum `T`, which `describe` spells out.
    pub fn record<T: ?Sized>(describe: impl Fn() -> Record) -> Self {
        Self::named_record(std::any::type_name::<T>(), &describe)
    }

    fn named_record(name: &'static str, describe: &dyn Fn() -> Record) -> Self {
        thread_local!(static OPEN: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) });
        if OPEN.with_borrow(|open| open.contains(&name)) {
            return Self::Recursive(name);
        }
        OPEN.with_borrow_mut(|open| open.push(name));
        let record = describe();
        OPEN.with_borrow_mut(Vec::pop);
        Self::Record(Rc::new(record))
    }

    pub(crate) fn is_unit(&self) -> bool {
        matches!(self, Self::Tuple(items) if items.is_empty())
    }

    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Integer { .. } | Self::Float { .. })
    }

    /// What a reference points to.
    pub(crate) fn target(&self) -> Option<&Self> {
        match self {
            Self::Reference { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The types that a value of this one holds in its own bytes.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Array(item, _) => vec![item],
            Self::Tuple(items) => items.iter().collect(),
            Self::Record(record) => {
                let fields = record.variants.iter().flat_map(|variant| &variant.fields);
                record.tag.iter().chain(fields.map(|(_, ty)| ty)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether this type, or one in its own bytes, passes `test`.
    pub(crate) fn holds(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.holds(test))
    }

    pub(crate) fn holds_address(&self) -> bool {
        self.holds(|ty| matches!(ty, Self::Reference { .. } | Self::Pointer(_) | Self::Opaque(_)))
    }

    /// The alignment that its parts alone would give it.
    pub(crate) fn natural_align(&self) -> usize {
        let align = |part: &Self| match part {
            Self::Record(record) => record.align.max(part.natural_align()),
            _ => part.natural_align(),
        };
        match self {
            Self::Integer { bytes, .. } | Self::Float { bytes } => usize::from(*bytes),
            Self::Reference { .. } | Self::Pointer(_) => size_of::<usize>(),
            _ => self.parts().into_iter().map(align).max().unwrap_or(1),
        }
    }

    /// Whether a value of this type can stand where `wanted` is asked for, just as it is. A `&mut`
    /// can stand for a `&`, but not the other way round.
    pub(crate) fn fits(&self, wanted: &Self) -> bool {
        let all_fit = |ours: &[&Self], theirs: &[&Self]| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.fits(b))
        };
        match (self, wanted) {
            (_, Self::Any) => true,
            (Self::Reference { mutable, to }, Self::Reference { mutable: needed, to: wanted }) => {
                mutable >= needed && to.fits(wanted)
            }
            (Self::Array(item, len), Self::Array(wanted, count)) => {
                len == count && item.fits(wanted)
            }
            (Self::Slice(item), Self::Slice(wanted)) => item.fits(wanted),
            (Self::Tuple(_), Self::Tuple(_)) => all_fit(&self.parts(), &wanted.parts()),
            // An iterator has a name for each way of making it, and rustc has compared the types.
            (Self::Opaque(ours), Self::Opaque(theirs)) if ours.signature.is_none() => {
                theirs.signature.is_none()
            }
            _ => self == wanted,
        }
    }
}

impl Record {
    /// A struct with these fields, as `#[device]` would describe it.
    pub fn plain(name: &'static str, align: usize, fields: Vec<(&'static str, Type)>) -> Type {
        let variants = vec![Variant { name, discriminant: 0, fields }];
        Type::Record(Rc::new(Self { name, template: None, align, tag: None, variants }))
    }

    /// A struct of the headers, with these template arguments and fields.
    pub fn supplied(
        name: &'static str,
        template: Vec<Type>,
        fields: Vec<(&'static str, Type)>,
    ) -> Type {
        let variants = vec![Variant { name, discriminant: 0, fields }];
        Type::Record(Rc::new(Self {
            name,
            template: Some(template),
            align: 1,
            tag: None,
            variants,
        }))
    }
}

/// Prints it much as Rust would.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Integer { bytes, signed: true } => write!(f, "i{}", 8 * bytes),
            Self::Integer { bytes, signed: false } => write!(f, "u{}", 8 * bytes),
            Self::Float { bytes } => write!(f, "f{}", 8 * bytes),
            Self::Reference { mutable: true, to } => write!(f, "&mut {to}"),
            Self::Reference { mutable: false, to } => write!(f, "&{to}"),
            Self::Pointer(to) => write!(f, "*mut {to}"),
            Self::Array(item, len) => write!(f, "[{item}; {len}]"),
            Self::Slice(item) => write!(f, "[{item}]"),
            Self::Tuple(items) => {
                let items: Vec<_> = items.iter().map(ToString::to_string).collect();
                write!(f, "({})", items.join(", "))
            }
            Self::Record(record) => f.write_str(record.name),
            Self::Opaque(_) | Self::Any => f.write_str("{closure or iterator}"),
            Self::Recursive(name) => f.write_str(name),
        }
    }
}

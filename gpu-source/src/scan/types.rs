//! C++ types as a scan sees them, with the aliases that are certain already replaced.

use std::fmt;

/// A C++ type. It displays as C++, for messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    /// What it is.
    pub kind: TypeKind,
    /// Whether it is `const`. For an array, that is said of its items.
    pub is_const: bool,
}

/// The forms of a [`Type`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// `void`.
    Void,
    /// A built-in number or `bool`.
    Scalar(Scalar),
    /// A struct or an enum that the source declares, by its qualified name.
    Declared(String, Vec<TemplateArgument>),
    /// A name that the source does not settle, as written: `float4`, `gpu::Span<T>`, a macro that
    /// an option defines, or an alias under an undecided `#if`.
    External(String, Vec<TemplateArgument>),
    /// A type parameter of the enclosing template.
    Parameter(String),
    /// A pointer to this.
    Pointer(Box<Type>),
    /// An array of this, with its extent if that is a literal.
    Array(Box<Type>, Option<u64>),
    /// Anything else, as written: a reference, a function pointer, a dependent name.
    Unknown(String),
}

/// One argument in the name of a template's instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TemplateArgument {
    /// A type, or a lone name that may be a constant.
    Type(Type),
    /// An integer literal.
    Integer(u64),
    /// Any other expression, as written.
    Expression(String),
}

macro_rules! scalars {
    ($($variant:ident = $cpp:literal $(| $alias:literal)*,)*) => {
        /// A built-in type, by its meaning on the 64-bit targets that kernels are compiled for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar {
            $(
                #[doc = concat!("`", $cpp, "`", $(", `", $alias, "`",)* ".")]
                $variant,
            )*
        }

        impl Scalar {
            /// The scalar that one name stands for in the language or its standard headers.
            pub(super) fn named(name: &str) -> Option<Self> {
                match name {
                    $($cpp $(| $alias)* => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn cpp_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $cpp,)*
                }
            }
        }
    };
}

scalars! {
    Bool = "bool",
    Char = "char",
    I8 = "int8_t",
    U8 = "uint8_t" | "uchar",
    I16 = "short" | "int16_t",
    U16 = "uint16_t" | "ushort" | "char16_t",
    I32 = "int" | "int32_t",
    U32 = "uint32_t" | "uint" | "char32_t",
    I64 = "int64_t",
    U64 = "uint64_t" | "ulong",
    I128 = "__int128" | "__int128_t",
    U128 = "__uint128_t",
    Isize = "ptrdiff_t" | "intptr_t" | "ssize_t",
    Usize = "size_t" | "uintptr_t",
    F32 = "float",
    F64 = "double",
}

impl Type {
    pub(super) fn new(kind: TypeKind) -> Self {
        Self { kind, is_const: false }
    }

    pub(super) fn pointer_to(self) -> Self {
        Self::new(TypeKind::Pointer(Box::new(self)))
    }

    pub(super) fn array_of(self, extent: Option<u64>) -> Self {
        Self { is_const: self.is_const, kind: TypeKind::Array(Box::new(self), extent) }
    }

    pub(super) fn make_const(&mut self) {
        self.is_const = true;
        if let TypeKind::Array(item, _) = &mut self.kind {
            item.make_const();
        }
    }

    /// Roughly the bytes that it takes to spell.
    pub(super) fn weight(&self) -> usize {
        const PART: usize = 16;
        let of_argument = |argument: &TemplateArgument| match argument {
            TemplateArgument::Type(ty) => ty.weight(),
            TemplateArgument::Integer(_) => PART,
            TemplateArgument::Expression(text) => PART + text.len(),
        };
        PART + match &self.kind {
            TypeKind::Void | TypeKind::Scalar(_) => 0,
            TypeKind::Declared(name, arguments) | TypeKind::External(name, arguments) => {
                name.len() + arguments.iter().map(of_argument).sum::<usize>()
            }
            TypeKind::Parameter(text) | TypeKind::Unknown(text) => text.len(),
            TypeKind::Pointer(item) | TypeKind::Array(item, _) => item.weight(),
        }
    }

    /// The type of a parameter that is declared with this type.
    pub(super) fn decayed(self) -> Self {
        match self.kind {
            TypeKind::Array(item, _) => item.pointer_to(),
            kind => Self::new(kind),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifier = if self.is_const { "const " } else { "" };
        match &self.kind {
            TypeKind::Void => write!(f, "{qualifier}void"),
            TypeKind::Scalar(scalar) => write!(f, "{qualifier}{}", scalar.cpp_name()),
            TypeKind::Declared(name, arguments) | TypeKind::External(name, arguments) => {
                write!(f, "{qualifier}{name}")?;
                for (index, argument) in arguments.iter().enumerate() {
                    write!(f, "{}{argument}", if index == 0 { "<" } else { ", " })?;
                }
                f.write_str(if arguments.is_empty() { "" } else { ">" })
            }
            TypeKind::Parameter(name) => write!(f, "{qualifier}{name}"),
            TypeKind::Pointer(item) if self.is_const => write!(f, "{item}* const"),
            TypeKind::Pointer(item) => write!(f, "{item}*"),
            TypeKind::Array(..) => {
                let mut item = self;
                let mut extents = String::new();
                while let TypeKind::Array(inner, extent) = &item.kind {
                    extents += &extent.map_or("[]".to_owned(), |extent| format!("[{extent}]"));
                    item = inner;
                }
                write!(f, "{item}{extents}")
            }
            TypeKind::Unknown(text) => f.write_str(text),
        }
    }
}

impl fmt::Display for TemplateArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(ty) => ty.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Expression(text) => f.write_str(text),
        }
    }
}

//! What a scan finds. Names are qualified from file scope, as in `flow::step`; anonymous and inline
//! namespaces add nothing to them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Type;

/// The declarations of a source, each list in source order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scan {
    /// The kernels that are defined, one for each name. Those of [`Origin::Written`] come first.
    pub kernels: Vec<Kernel>,
    /// The parameter list of every `__global__` declaration, of whatever form.
    pub parameter_lists: Vec<ParameterList>,
    /// Where a kernel may be declared that is in neither list: the use of a macro that holds
    /// `__global__` and could not be expanded, or a declaration that was not understood.
    pub unread_kernels: Vec<Location>,
    /// The outermost `{` that is never closed, unless an `#if` has a say in the braces.
    pub unclosed_brace: Option<Location>,
    /// The variables in device memory, one for each name.
    pub symbols: Vec<Symbol>,
    /// The structs, classes and unions that are defined, one for each name.
    pub structs: Vec<Struct>,
    /// The named enums.
    pub enums: Vec<Enum>,
    /// The `typedef` and `using` names.
    pub aliases: Vec<Alias>,
}

/// A line of the user's source. It displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as diagnostics name it.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A `__global__` function or function template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Its qualified name.
    pub name: String,
    /// Where its name stands in its first definition.
    pub location: Location,
    /// Empty unless it is a template.
    pub template: Vec<TemplateParameter>,
    /// Its parameters, or why they cannot be told.
    pub parameters: Result<Vec<Parameter>, String>,
    /// Whether it is under an `#if` that the source does not decide, and so may not exist.
    pub is_conditional: bool,
    /// Whether several kernels share the name, which then names none of them.
    pub is_overloaded: bool,
    /// How it comes by its name.
    pub origin: Origin,
}

/// How a [`Kernel`] comes by its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The source declares it so.
    Written,
    /// A macro with arguments declares it.
    Macro,
    /// It is one definition of an overloaded kernel, and is compiled under a name of its own.
    Overload {
        /// The qualified name that it shares.
        shared: String,
        /// The byte offset just after that name, in this definition.
        name_end: usize,
    },
}

/// One parameter of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Its type. An array has become a pointer.
    pub ty: Type,
    /// The text of its default argument.
    pub default: Option<String>,
    /// Where it starts.
    pub location: Location,
}

/// One parameter of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TemplateParameter {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// What it stands for.
    pub kind: TemplateKind,
    /// The text of its default argument.
    pub default: Option<String>,
}

/// What a [`TemplateParameter`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TemplateKind {
    /// A type.
    Type,
    /// A value of this type.
    Value(Type),
    /// A pack, a template, or something that was not understood.
    Other,
}

/// Where a parameter can be put first in one declaration of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParameterList {
    /// The kernel's qualified name, with no template arguments.
    pub kernel: String,
    /// The byte offset of the last word of that name, unless a macro gives it.
    pub name_offset: Option<usize>,
    /// The byte offset just after the `(`.
    pub offset: usize,
    /// Whether there are no parameters: `()` or `(void)`.
    pub is_empty: bool,
    /// The bytes of the `void` in `(void)`.
    pub void: Option<Range<usize>>,
    /// The byte offset of the end of the `#define` that it stands in, if it does.
    pub macro_end: Option<usize>,
}

/// A `__constant__`, `__device__` or `__managed__` variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its qualified name.
    pub name: String,
    /// Where its name stands.
    pub location: Location,
    /// Its type, with its array extents.
    pub ty: Type,
    /// Whether it is in `__constant__` memory.
    pub is_constant: bool,
    /// Whether it is `const` or `constexpr`, so that the compiler may have folded it away.
    pub is_const: bool,
    /// Whether its declaration's initialiser names something, and so may hold an address.
    pub is_initialised_by_name: bool,
    /// Whether it is under an `#if` that the source does not decide, and so may not exist.
    pub is_conditional: bool,
}

/// A struct, class or union.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    /// Its qualified name; for `typedef struct { .. } Name`, that name.
    pub name: String,
    /// Empty unless it is a template.
    pub template: Vec<TemplateParameter>,
    /// The alignment that an attribute gives it as a literal.
    pub alignment: Option<u64>,
    /// Its public data members, in order.
    pub members: Vec<Member>,
    /// Whether `members` is certainly all that it holds, and `offsetof` takes each of them. It is
    /// not with bases, virtual functions, bit-fields, unions, references, private data, macros that
    /// are not known, `#if` inside, specialisations or definitions that differ.
    pub is_complete: bool,
    /// Whether it is under an `#if` that the source does not decide, and so may not exist.
    pub is_conditional: bool,
}

/// A data member of a [`Struct`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// An enum, scoped or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enum {
    /// Its qualified name.
    pub name: String,
    /// The integer type that it is declared with, if any.
    pub underlying: Option<Type>,
    /// The name and value of each enumerator; `None` unless all of them are certain.
    pub enumerators: Option<Vec<(String, i128)>>,
    /// Whether it is under an `#if` that the source does not decide, and so may not exist.
    pub is_conditional: bool,
}

/// A `typedef` or a `using` name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// Its qualified name.
    pub name: String,
    /// The type that it stands for.
    pub ty: Type,
    /// Whether it is under an `#if` that the source does not decide, and so may not exist.
    pub is_conditional: bool,
}

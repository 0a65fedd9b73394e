//! A function's syntax, as the macros store it in the user's program.
//!
//! Names are resolved and sugar is gone: `while`, ranges and `assert!` are written in terms of what
//! is here. Whatever only rustc knows is a [`FactId`].

use crate::stored::Stored;

/// An index into a definition's facts.
pub type FactId = usize;
/// A binding's number within its function.
pub type VariableId = usize;
/// A loop's or a labelled block's number within its function.
pub type LabelId = usize;

/// A device function, or the closure of a kernel.
#[derive(Debug)]
pub struct Function {
    /// Its name in Rust.
    pub name: String,
    /// The file, as `file!()` gives it.
    pub file: String,
    /// The line on which it starts.
    pub line: u32,
    /// For a kernel, the variables that stand for its captures. A tuple of references to their
    /// values is then an extra first argument.
    pub captures: Option<Vec<(VariableId, String)>>,
    /// The parameters, with `self` first.
    pub parameters: Vec<Pattern>,
    /// The body.
    pub body: Expr,
    /// Whether it has `#[track_caller]`, so that its faults name the caller's line.
    pub tracks_caller: bool,
    /// Whether it has `#[inline(never)]`.
    pub is_outlined: bool,
    /// Whether it has `#[cold]`, so that what it calls adds nothing to a kernel's weight.
    pub is_cold: bool,
}

impl Function {
    /// The stored form.
    #[inline]
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    /// Reads the stored form.
    ///
    /// # Errors
    /// If the bytes are not one.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, String> {
        Self::read(&mut bytes).ok_or_else(|| "the stored syntax is bad".to_owned())
    }
}

/// An expression and its line.
#[derive(Debug)]
pub struct Expr {
    /// The line that a fault here names.
    pub line: u32,
    /// What it is.
    pub kind: Box<Kind>,
}

/// The kinds of expression.
#[derive(Debug)]
#[allow(missing_docs, reason = "the variants and fields have the names of Rust's own syntax")]
pub enum Kind {
    Literal(Literal, LiteralType),
    Constant(FactId),
    Variable(VariableId),
    /// A name with several bindings in scope, among which macro hygiene decides.
    Shadowed(FactId),
    /// A function that is named and not called.
    Function(FactId),
    Field(Expr, String),
    Index {
        base: Expr,
        index: Expr,
        operator: FactId,
    },
    Deref(Expr),
    Borrow {
        mutable: bool,
        of: Expr,
    },
    Negate(Expr, FactId),
    Not(Expr, FactId),
    Binary {
        operator: Operator,
        left: Expr,
        right: Expr,
        implementation: FactId,
    },
    Compare {
        comparison: Comparison,
        left: Expr,
        right: Expr,
        implementation: FactId,
    },
    /// `left += right` and its kin. `is_scalar` says whether rustc sees two plain numbers,
    /// which decides the order of evaluation; it is absent where the order cannot matter.
    Update {
        operator: Operator,
        left: Expr,
        right: Expr,
        implementation: FactId,
        is_scalar: Option<FactId>,
    },
    And(Expr, Expr),
    Or(Expr, Expr),
    Assign(Expr, Expr),
    /// The `_` of a destructuring assignment.
    Discard,
    Cast(Expr, FactId),
    Tuple(Vec<Expr>),
    /// An array. One on the left of an assignment has no type.
    Array(Vec<Expr>, Option<FactId>),
    Repeat(Expr, FactId),
    /// A struct, a variant of an enum, or a range.
    Record {
        ty: FactId,
        variant: String,
        fields: Vec<(String, Expr)>,
        rest: Option<Expr>,
    },
    /// With `is_method`, the first argument is borrowed or dereferenced as the callee needs.
    Call {
        callee: FactId,
        is_method: bool,
        arguments: Vec<Expr>,
    },
    CallClosure(Expr, Vec<Expr>),
    Closure {
        parameters: Vec<Pattern>,
        inputs: FactId,
        output: FactId,
        is_move: bool,
        body: Expr,
    },
    Block {
        label: Option<LabelId>,
        statements: Vec<Statement>,
        tail: Option<Expr>,
    },
    If {
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
    },
    /// `let` in a condition.
    Matches(Pattern, Expr),
    Match(Expr, Vec<Arm>),
    Loop(LabelId, Expr),
    For {
        label: LabelId,
        pattern: Pattern,
        item: FactId,
        iterable: Expr,
        body: Expr,
    },
    Break(LabelId, Option<Expr>),
    Continue(LabelId),
    Return(Option<Expr>),
    Try(Expr),
    Panic(String),
    Print(Vec<Piece>, Vec<Expr>),
}

/// A literal, with its minus sign if it has one.
#[derive(Clone, Debug)]
pub enum Literal {
    /// `true` or `false`.
    Bool(bool),
    /// Decimal digits, which are read only once the type is known.
    Number(String),
}

/// Where a literal's type comes from.
#[derive(Clone, Copy, Debug)]
pub enum LiteralType {
    /// It is a `bool`.
    Bool,
    /// This fact holds it.
    Inferred(FactId),
    /// It is cast at once to the type in this fact. It has that type if both are integers or both
    /// are floats, and otherwise `i32` or `f64`.
    #[allow(missing_docs)]
    CastTo { target: FactId, is_float: bool },
}

/// The arithmetic and bitwise operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they have the names of the traits in `std::ops`")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
}

/// The comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they have the names of the methods in `std::cmp`")]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A statement of a block.
#[derive(Debug)]
#[allow(missing_docs, reason = "the fields have the names of Rust's own syntax")]
pub enum Statement {
    /// `ty` is there if the user wrote one, as the value may be coerced to it.
    Let {
        pattern: Pattern,
        ty: Option<FactId>,
        value: Expr,
        otherwise: Option<Expr>,
    },
    /// A variable that is assigned later.
    Declare {
        variable: VariableId,
        name: String,
        ty: FactId,
    },
    Expr(Expr),
}

/// An arm of a `match`.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

/// A pattern.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the variants and fields have the names of Rust's own syntax")]
pub enum Pattern {
    Wild,
    Bind {
        variable: VariableId,
        name: String,
        mode: BindingMode,
        inner: Option<Box<Pattern>>,
    },
    Equal(Limit),
    Range {
        low: Option<Limit>,
        high: Option<Limit>,
        is_inclusive: bool,
    },
    Reference(Box<Pattern>),
    /// A variant with no fields.
    Unit(String),
    /// A tuple, or with a `variant` a tuple struct or variant. `after` follows a `..`.
    Positional {
        variant: Option<String>,
        before: Vec<Pattern>,
        after: Vec<Pattern>,
    },
    Named {
        variant: String,
        fields: Vec<(String, Pattern)>,
    },
    /// An array or a slice. `rest` is the pattern of a `..`.
    Slice {
        before: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
        after: Vec<Pattern>,
    },
    Or(Vec<Pattern>),
}

/// What stands before a binding's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BindingMode {
    Plain,
    Mut,
    Ref,
    RefMut,
}

/// A value in a pattern.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Limit {
    Literal(Literal),
    Constant(FactId),
}

/// A part of a format string.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Piece {
    Text(String),
    Value { argument: usize, width: Option<u16>, precision: Option<u16>, has_exponent: bool },
}

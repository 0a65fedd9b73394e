//! The bytes as which the macros store a [`tree`](crate::tree) in the user's program.
//!
//! One build writes and reads them, so the form may change freely. It does without `serde`, which
//! every user would have to build twice: for the macros, and for the program.

use crate::tree::{
    Arm, BindingMode, Comparison, Expr, Function, Kind, Limit, Literal, LiteralType, Operator,
    Pattern, Piece, Statement,
};

/// A part of a tree.
pub(crate) trait Stored: Sized {
    /// Appends the value's bytes. Each is inline, so that only the macros compile it.
    fn write(&self, bytes: &mut Vec<u8>);

    /// Takes a value off the front of `bytes`, if they start with one.
    fn read(bytes: &mut &[u8]) -> Option<Self>;
}

/// A number takes seven bits a byte, lowest first. This bit says that another byte follows.
const MORE: u8 = 0x80;

impl Stored for usize {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= MORE.into() {
            bytes.push(rest as u8 | MORE);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let mut number = 0;
        for shift in (0..Self::BITS).step_by(7) {
            let byte = *bytes.split_off_first()?;
            number |= Self::from(byte & !MORE) << shift;
            if byte < MORE {
                return Some(number);
            }
        }
        None
    }
}

macro_rules! stored_as_number {
    ($($number:ty),*) => {$(
        impl Stored for $number {
            #[inline]
            fn write(&self, bytes: &mut Vec<u8>) {
                (*self as usize).write(bytes);
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                usize::read(bytes)?.try_into().ok()
            }
        }
    )*};
}

stored_as_number!(u16, u32);

impl Stored for bool {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(*bytes.split_off_first()? != 0)
    }
}

impl Stored for String {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        self.len().write(bytes);
        bytes.extend_from_slice(self.as_bytes());
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let len = usize::read(bytes)?;
        Some(str::from_utf8(bytes.split_off(..len)?).ok()?.to_owned())
    }
}

impl<T: Stored> Stored for Box<T> {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        T::write(self, bytes);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        T::read(bytes).map(Box::new)
    }
}

impl<T: Stored> Stored for Option<T> {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        self.is_some().write(bytes);
        if let Some(value) = self {
            value.write(bytes);
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(if bool::read(bytes)? { Some(T::read(bytes)?) } else { None })
    }
}

impl<T: Stored> Stored for Vec<T> {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        self.len().write(bytes);
        for item in self {
            item.write(bytes);
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let mut items = Vec::new();
        for _ in 0..usize::read(bytes)? {
            items.push(T::read(bytes)?);
        }
        Some(items)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
        self.1.write(bytes);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::read(bytes)?, B::read(bytes)?))
    }
}

/// Stores a struct as its fields, or an enum as its variant's number and then its fields. To leave
/// out a variant or a field does not compile.
macro_rules! stored {
    (struct $name:ident { $($field:ident),* $(,)? }) => {
        impl Stored for $name {
            #[inline]
            fn write(&self, bytes: &mut Vec<u8>) {
                $(self.$field.write(bytes);)*
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Stored::read(bytes)?),* })
            }
        }
    };
    (enum $name:ident {
        $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)?
    }) => {
        const _: () = {
            enum Tag { $($variant),* }

            impl Stored for $name {
                #[inline]
                fn write(&self, bytes: &mut Vec<u8>) {
                    match self {
                        $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                            bytes.push(Tag::$variant as u8);
                            $($($item.write(bytes);)*)?
                            $($($field.write(bytes);)*)?
                        })*
                    }
                }

                fn read(bytes: &mut &[u8]) -> Option<Self> {
                    match *bytes.split_off_first()? {
                        $(tag if tag == Tag::$variant as u8 => {
                            $($(let $item = Stored::read(bytes)?;)*)?
                            $($(let $field = Stored::read(bytes)?;)*)?
                            Some(Self::$variant $(($($item),*))? $({ $($field),* })?)
                        })*
                        _ => None,
                    }
                }
            }
        };
    };
}

stored! {
    struct Function {
        name, file, line, captures, parameters, body, tracks_caller, is_outlined, is_cold,
    }
}
stored! { struct Expr { line, kind } }
stored! { struct Arm { pattern, guard, body } }

stored! {
    enum Kind {
        Literal(literal, ty),
        Constant(fact),
        Variable(variable),
        Shadowed(fact),
        Function(fact),
        Field(base, name),
        Index { base, index, operator },
        Deref(operand),
        Borrow { mutable, of },
        Negate(operand, implementation),
        Not(operand, implementation),
        Binary { operator, left, right, implementation },
        Compare { comparison, left, right, implementation },
        Update { operator, left, right, implementation, is_scalar },
        And(left, right),
        Or(left, right),
        Assign(left, right),
        Discard,
        Cast(operand, ty),
        Tuple(items),
        Array(items, ty),
        Repeat(item, ty),
        Record { ty, variant, fields, rest },
        Call { callee, is_method, arguments },
        CallClosure(closure, arguments),
        Closure { parameters, inputs, output, is_move, body },
        Block { label, statements, tail },
        If { condition, then, otherwise },
        Matches(pattern, value),
        Match(value, arms),
        Loop(label, body),
        For { label, pattern, item, iterable, body },
        Break(label, value),
        Continue(label),
        Return(value),
        Try(operand),
        Panic(message),
        Print(pieces, arguments),
    }
}

stored! {
    enum Statement {
        Let { pattern, ty, value, otherwise },
        Declare { variable, name, ty },
        Expr(expression),
    }
}

stored! {
    enum Pattern {
        Wild,
        Bind { variable, name, mode, inner },
        Equal(limit),
        Range { low, high, is_inclusive },
        Reference(inner),
        Unit(variant),
        Positional { variant, before, after },
        Named { variant, fields },
        Slice { before, rest, after },
        Or(choices),
    }
}

stored! { enum Literal { Bool(value), Number(digits) } }
stored! { enum LiteralType { Bool, Inferred(fact), CastTo { target, is_float } } }
stored! { enum Operator { Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor } }
stored! { enum Comparison { Eq, Ne, Lt, Le, Gt, Ge } }
stored! { enum BindingMode { Plain, Mut, Ref, RefMut } }
stored! { enum Limit { Literal(literal), Constant(fact) } }
stored! { enum Piece { Text(text), Value { argument, width, precision, has_exponent } } }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_comes_back_whole_or_not_at_all() {
        let at = |line, kind| Expr { line, kind: Box::new(kind) };
        let pieces = vec![
            Piece::Text("Δt = ".to_owned()),
            Piece::Value {
                argument: 0,
                width: Some(u16::MAX),
                precision: None,
                has_exponent: true,
            },
        ];
        let variables = [0, 127, 128, 1 << 14, usize::MAX].map(|id| at(300, Kind::Variable(id)));
        let function = Function {
            name: "step".to_owned(),
            file: "src/main.rs".to_owned(),
            line: u32::MAX,
            captures: Some(vec![(128, "dt".to_owned())]),
            parameters: vec![Pattern::Wild, Pattern::Reference(Box::new(Pattern::Wild))],
            body: at(1, Kind::Print(pieces, variables.into())),
            tracks_caller: true,
            is_outlined: false,
            is_cold: true,
        };
        let bytes = function.to_bytes();
        assert_eq!(format!("{:?}", Function::from_bytes(&bytes).unwrap()), format!("{function:?}"));
        for len in 0..bytes.len() {
            assert!(Function::from_bytes(&bytes[..len]).is_err(), "{len} bytes");
        }
    }
}

//! A C interface as Rust tables. Each macro makes the items that run, and beside them a
//! description from which `HeaderCheck` writes C++ assertions.

mod codes;
#[cfg(any(test, feature = "header-check"))]
mod header_check;
mod macros;
mod text;

use gpu_core::backend::Outcome;

pub use codes::{ErrorCode, ErrorCodes};
#[cfg(any(test, feature = "header-check"))]
pub use header_check::HeaderCheck;
pub use text::{owned_text, text_of};

/// The status that a vendor's function returns; 0 is success. It is never a Rust enum, since a
/// newer library returns values that no list has.
pub type Code = std::ffi::c_int;

/// What a function of a table returns: its status, or for an optional one perhaps its absence.
pub trait Answer {
    /// The status.
    ///
    /// # Errors
    /// `Unsupported` if the library lacks the function.
    fn code(self) -> Outcome<Code>;
}

impl Answer for Code {
    #[inline]
    fn code(self) -> Outcome<Code> {
        Ok(self)
    }
}

impl Answer for Outcome<Code> {
    #[inline]
    fn code(self) -> Outcome<Code> {
        self
    }
}

/// A type as a table spells it.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    /// The Rust text.
    pub text: &'static str,
    /// Its size in Rust.
    pub bytes: usize,
}

/// One function of a table.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Its name in the library.
    pub symbol: &'static str,
    /// Its parameters.
    pub parameters: &'static [Type],
    /// Its result.
    pub result: Type,
}

/// A constant's name in the header, and its value here.
pub type Constant = (&'static str, i64);

/// The layout of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Its name and size.
    pub whole: Type,
    /// Its alignment.
    pub alignment: usize,
    /// Each field's name, offset and type. A name that starts with `_` covers unused fields.
    pub fields: &'static [(&'static str, usize, Type)],
}

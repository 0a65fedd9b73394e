//! Lowers a function, and all that it calls, to one C++ source.
//!
//! Types flow forwards from the facts, and wherever two meet they are compared, so a case that is
//! not understood is an error and never a wrong kernel. Every value gets a variable at the top of
//! its function, which gives Rust's order of evaluation and lets `goto` serve for all its jumps.

mod algebra;
mod call;
mod closure;
mod compare;
mod constant;
mod control;
mod entry;
mod expression;
mod frame;
mod names;
mod operator;
mod pattern;
mod place;
mod print;
mod program;

use crate::describe::Callee;
use crate::types::Type;

/// A kernel in the kernel language.
#[derive(Debug)]
pub struct Translation {
    /// The source. It needs `RS_THREADS` defined as the threads in a block, and `RS_BOUNDS` as the
    /// arguments of `__launch_bounds__`.
    pub text: String,
    /// A rough count of the operations in the user's closures.
    pub weight: usize,
}

/// Makes the device function `entry` a kernel called `name`.
///
/// The kernel has a parameter for each *piece* of the function's arguments, in order. A pointer is a
/// piece, and so is any other value with no address in it, unless it is a tuple. A slice is its
/// pointer and its length, and a reference is the pieces of its target, with a tuple whole. Other
/// values are the pieces of their fields. A pointer is `__restrict__`, unless it is inside an
/// array, which is one piece.
///
/// # Errors
/// A sentence that starts with a file and a line, for recursion and the few other things that only
/// show once types are known.
pub fn translate(name: &str, entry: Callee) -> Result<Translation, String> {
    entry::kernel(name, entry)
}

/// A value that has been evaluated. Its text means the same until the statement ends.
#[derive(Clone)]
struct Operand {
    cpp: String,
    ty: Type,
}

impl Operand {
    fn unit() -> Self {
        Self { cpp: "rs::Unit{}".to_owned(), ty: Type::unit() }
    }
}

/// Why an expression has no value.
enum Stop {
    /// It jumped away or panicked, so what follows is not reached.
    Diverged,
    /// It cannot be translated, for this reason.
    Refused(String),
}

type Flow<T> = Result<T, Stop>;

/// Makes a jump an ordinary outcome, for the constructs that go on after one.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(refusal) => Err(refusal),
    }
}

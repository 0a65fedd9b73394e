//! Reduce, scan, select, sort and parallel loops, on every back end.
//!
//! Programs reach this crate as `anygpu::algo`. Each function queues its work on a stream and
//! compiles its kernel on first use. Those that return a value to the host wait for it, and have a
//! twin named `*_into` that leaves it on the device, does not wait, and can be captured in a graph.
//! A function is `unsafe` only if it runs the caller's C++.

mod call;
mod code;
mod library;
mod operator;
mod reduce;
mod scratch;
mod source;
#[doc(hidden)]
pub mod tuning;
mod types;

pub use code::Code;
pub use operator::Operator;
pub use reduce::{
    argmax, argmax_into, argmin, argmin_into, dot, dot_into, map_reduce, map_reduce_into, max,
    max_into, min, min_into, reduce, reduce_into, sum, sum_into,
};
pub use types::{Index, Key, Number};

//! Reduce, scan, select, sort, search, histograms and parallel loops, on every back end.
//!
//! Programs reach this crate as `anygpu::algo`. Each function queues its work on a stream and
//! compiles its kernel on first use. Those that return a value to the host wait for it, and have a
//! twin named `*_into` that leaves it on the device, does not wait, and can be captured in a graph.
//! A function is `unsafe` only if it runs the caller's C++. `docs/primitives.md` is the manual.

mod call;
mod code;
mod flags;
mod functor;
mod histogram;
mod library;
mod loops;
mod operator;
mod permute;
mod reduce;
mod runs;
mod scan;
mod scratch;
mod search;
mod segmented;
mod select;
mod sort;
mod source;
mod sparse;
mod transpose;
#[doc(hidden)]
pub mod tuning;
mod types;

pub use code::Code;
pub use flags::{all, all_into, any, any_into, count, count_into};
pub use functor::{Functor, for_each};
pub use histogram::{histogram, histogram_even};
pub use loops::{Extent, map, parallel_for};
pub use operator::Operator;
pub use permute::{gather, gather_no_wait, iota, scatter, scatter_no_wait};
pub use reduce::{
    argmax, argmax_into, argmax_or_nan, argmax_or_nan_into, argmin, argmin_into, argmin_or_nan,
    argmin_or_nan_into, dot, dot_into, map_reduce, map_reduce_into, max, max_into, max_or_nan,
    max_or_nan_into, min, min_into, min_or_nan, min_or_nan_into, reduce, reduce_into, sum,
    sum_into, widening_sum, widening_sum_into,
};
pub use runs::{
    max_by_key, max_by_key_into, min_by_key, min_by_key_into, reduce_by_key, reduce_by_key_into,
    run_lengths, run_lengths_into, sum_by_key, sum_by_key_into, unique, unique_into,
};
pub use scan::{exclusive_scan, exclusive_sum, inclusive_scan, inclusive_sum};
pub use search::{lower_bound, upper_bound};
pub use segmented::{
    segmented_max, segmented_max_or_nan, segmented_min, segmented_min_or_nan, segmented_reduce,
    segmented_sum,
};
pub use select::{
    partition, partition_if, partition_if_into, partition_into, select, select_if, select_if_into,
    select_into,
};
pub use sort::{Order, sort, sort_by_key, sort_by_key_with, sort_with};
pub use sparse::{Csr, spmv};
pub use transpose::transpose;
pub use types::{Flag, Index, IntegerKey, Key, Narrow, Number};

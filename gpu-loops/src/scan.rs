//! The loop that gives each point the combination of what its closure has returned so far.

use gpu_core::{GpuBackend, Result};
use gpu_translate::describe::Value;
use gpu_translate::describe::probe::never;

use crate::chain::{Chain, SCANS};
use crate::closure::Callable;
use crate::launch::{Arguments, Call, entry_of};
use crate::producer::{Cursor, Producer};
use crate::reduce::Destination;
use crate::{Closure, ClosureCode, Reducer, device};

/// Calls `term` and then `store` once for each point.
#[device]
#[unsafe(cpp = "algo::scan_terms")]
#[unsafe(header = SCANS)]
unsafe fn scan_terms<T>(
    _points: usize,
    _posts: *mut u64,
    _identity: T,
    _is_inclusive: bool,
    _term: impl Fn(usize) -> T,
    _combine: impl Fn(T, T) -> T,
    _store: impl Fn(usize, T),
) {
    never()
}

/// The posts are in an array because blocks share them, so they must not be `__restrict__`.
#[device]
#[allow(dead_code, reason = "only a device runs it")]
unsafe fn entry<C, F, O, D>(
    cursor: C,
    kernel: F,
    reducer: &O,
    out: D,
    is_inclusive: bool,
    points: usize,
    [posts]: [*mut u64; 1],
) where
    C: Cursor<1>,
    F: Callable<C::Item>,
    O: Reducer<F::Output>,
    D: Cursor<1, Item: Destination<F::Output>>,
{
    // SAFETY: both cursors have `points` points, and each is asked for a point once.
    unsafe {
        scan_terms(
            points,
            posts,
            reducer.identity(),
            is_inclusive,
            |point| kernel.call(cursor.at([point])),
            |a, b| reducer.combine(a, b),
            |point, total| out.at([point]).store(total),
        );
    }
}

impl<B: GpuBackend> Call<'_, B> {
    #[track_caller]
    pub fn scan<P: Producer<1>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        out: &D,
        (producers, reducer, kernel): (&P, &O, &Closure<P::Item, T, K>),
        is_inclusive: bool,
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>,
    {
        let mut arguments = Arguments::default();
        let points = self.pack_line(producers, &mut arguments)?;
        kernel.pack(&mut arguments);
        arguments.value(reducer);
        let len = self.pack_line(out, &mut arguments)?;
        if len != points {
            return Err(self.invalid(format!("the length of `out` is {len}, and must be {points}")));
        }
        arguments.value(&is_inclusive);
        let entry = entry_of!(
            entry::on_device::<P::Cursor, Closure<P::Item, T, K>, O, D::Cursor>,
            _,
            _,
            _,
            _,
            _,
            _,
            _
        );
        let chain = Chain {
            entry,
            name: Closure::<P::Item, T, K>::name,
            points,
            total_size: T::ANYGPU_EXTENT.size,
        };
        // SAFETY: the pieces are in the entry's order, and `out` has an item for each point.
        unsafe { self.launch_chain::<T>(chain, &arguments) }
    }
}

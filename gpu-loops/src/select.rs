//! The loop that keeps what its closure returns in `Some`, in order.

use gpu_core::{GpuBackend, Result};
use gpu_translate::describe::probe::never;
use gpu_translate::describe::{DeviceType, Value};

use crate::chain::{Chain, SCANS};
use crate::closure::Callable;
use crate::launch::{Arguments, Call, entry_of};
use crate::memory::ItemsMut;
use crate::producer::{Cursor, Producer};
use crate::reduce::Destination;
use crate::{Closure, ClosureCode, device};

/// Calls `term` once for each point, `store` at most once for each place below `capacity`, and
/// `report` once.
#[device]
#[unsafe(cpp = "algo::select_terms")]
#[unsafe(header = SCANS)]
unsafe fn select_terms<T>(
    _points: usize,
    _posts: *mut u64,
    _capacity: usize,
    _term: impl Fn(usize) -> Option<T>,
    _store: impl Fn(usize, T),
    _report: impl Fn(usize),
) {
    never()
}

/// The posts are in an array because blocks share them, so they must not be `__restrict__`.
#[device]
#[allow(dead_code, reason = "only a device runs it")]
unsafe fn entry<T, C, F, D, A>(
    cursor: C,
    kernel: F,
    out: D,
    capacity: usize,
    answer: A,
    points: usize,
    [posts]: [*mut u64; 1],
) where
    C: Cursor<1>,
    F: Callable<C::Item, Output = Option<T>>,
    D: Cursor<1, Item: Destination<T>>,
    A: Cursor<1, Item: Destination<usize>>,
{
    // SAFETY: the cursors have `points`, `capacity` and one item, and each item is asked for once.
    unsafe {
        select_terms(
            points,
            posts,
            capacity,
            |point| kernel.call(cursor.at([point])),
            |place, value| out.at([place]).store(value),
            |count| answer.at([0]).store(count),
        );
    }
}

/// Whether `out` may be shorter than the loop, which only a caller that sees the count can allow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Any,
    ForEveryPoint,
}

impl<B: GpuBackend> Call<'_, B> {
    /// Queues a selection, and gives the length of `out`. `answer` has the pieces of an `A` with one
    /// item.
    #[track_caller]
    fn queue_selection<P: Producer<1>, T: Value, K: ClosureCode, D, A>(
        &self,
        (out, room): (&D, Room),
        (producers, kernel): (&P, &Closure<P::Item, Option<T>, K>),
        answer: &Arguments<'_>,
    ) -> Result<usize>
    where
        D: Producer<1, Item: Destination<T>>,
        A: Cursor<1, Item: Destination<usize>> + DeviceType,
    {
        let mut arguments = Arguments::default();
        let points = self.pack_line(producers, &mut arguments)?;
        kernel.pack(&mut arguments);
        let capacity = self.pack_line(out, &mut arguments)?;
        if room == Room::ForEveryPoint && capacity < points {
            return Err(self.invalid(format!(
                "the length of `out` is {capacity}, and must be at least {points}, as any point \
                 may be chosen; `select` takes a shorter one"
            )));
        }
        arguments.value(&capacity);
        arguments.append(answer);
        let entry = entry_of!(
            entry::on_device::<T, P::Cursor, Closure<P::Item, Option<T>, K>, D::Cursor, A>,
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
            name: Closure::<P::Item, Option<T>, K>::name,
            points,
            total_size: size_of::<u64>(),
        };
        // SAFETY: the pieces are in the entry's order, and `out` has `capacity` items.
        unsafe { self.launch_chain::<T>(chain, &arguments)? };
        Ok(capacity)
    }

    #[track_caller]
    pub fn select<P: Producer<1>, T: Value, K: ClosureCode, D>(
        &self,
        out: &D,
        work: (&P, &Closure<P::Item, Option<T>, K>),
    ) -> Result<usize>
    where
        D: Producer<1, Item: Destination<T>>,
    {
        let mut capacity = 0;
        let count = self.with_answer(|answer| {
            let out = (out, Room::Any);
            capacity =
                self.queue_selection::<P, T, K, D, ItemsMut<'_, usize>>(out, work, answer)?;
            Ok(())
        })?;
        if count > capacity {
            return Err(self.invalid(format!(
                "the kernel chose {count} values, and `out` has room for only the first {capacity}"
            )));
        }
        Ok(count)
    }

    #[track_caller]
    pub fn select_into<P: Producer<1>, T: Value, K: ClosureCode, C, D>(
        &self,
        count: &C,
        out: &D,
        work: (&P, &Closure<P::Item, Option<T>, K>),
    ) -> Result<()>
    where
        C: Producer<1, Item: Destination<usize>>,
        D: Producer<1, Item: Destination<T>>,
    {
        let mut answer = Arguments::default();
        self.pack_point("count", count, &mut answer)?;
        self.queue_selection::<P, T, K, D, C::Cursor>((out, Room::ForEveryPoint), work, &answer)?;
        Ok(())
    }
}

//! The loop that combines what its closure returns.

use gpu_core::{GpuBackend, Result};
use gpu_translate::describe::probe::never;
use gpu_translate::describe::{DeviceType, Value};

use crate::closure::Callable;
use crate::for_each::TILES;
use crate::launch::{Arguments, Call, Family, Geometry, Recipe, Space, entry_of};
use crate::memory::ItemsMut;
use crate::producer::{Cursor, Producer};
use crate::{Closure, ClosureCode, Reducer, device};

/// Where the blocks' results start in the scratch memory, after the count of finished blocks.
const PARTIALS_START: usize = 256;

/// The results that fit in a block's shared memory, with one for each warp.
const LARGEST_RESULT: usize = 2048;

/// Where a reduction's result can be stored: `&mut T`, or for a tuple a tuple of places.
#[device]
#[diagnostic::on_unimplemented(message = "a result of `{T}` cannot be stored in `{Self}`")]
pub trait Destination<T> {
    fn store(self, value: T);
}

#[device]
impl<T> Destination<T> for &mut T {
    fn store(self, value: T) {
        *self = value;
    }
}

macro_rules! destinations {
    ($(($($place:ident $value:ident $number:tt),*))*) => {$(
        #[device]
        impl<$($value, $place: Destination<$value>),*> Destination<($($value,)*)> for ($($place,)*) {
            fn store(self, value: ($($value,)*)) {
                $(self.$number.store(value.$number);)*
            }
        }
    )*};
}

crate::reducer::for_each_pairing!(destinations);

/// What one thread does with a reduction's total.
#[device]
trait Ending<T> {
    /// # Safety
    /// It is called once in a launch.
    unsafe fn end(&self, total: T);
}

/// Stores the total at the one point of a cursor.
#[device]
struct Store<A>(A);

#[device]
impl<T, A: Cursor<1, Item: Destination<T>>> Ending<T> for Store<A> {
    unsafe fn end(&self, total: T) {
        // SAFETY: the cursor has one point, which nothing else asks for.
        unsafe { self.0.at([0]) }.store(total);
    }
}

/// Gives the total and the one point of a cursor to a closure.
#[device]
struct Then<A, F>(A, F);

#[device]
impl<T, A: Cursor<1>, F: Callable<(T, A::Item), Output = ()>> Ending<T> for Then<A, F> {
    #[cold]
    unsafe fn end(&self, total: T) {
        // SAFETY: as for `Store`.
        self.1.call((total, unsafe { self.0.at([0]) }));
    }
}

/// Combines the terms of all the points, and has one thread store the total.
#[device]
#[unsafe(cpp = "loops::reduce")]
#[unsafe(header = TILES)]
unsafe fn combine_all<const N: usize, T>(
    _geometry: &Geometry<N>,
    _scratch: *mut u8,
    _identity: T,
    _term: impl Fn([usize; N]) -> T,
    _combine: impl Fn(T, T) -> T,
    _store: impl Fn(T),
) {
    never()
}

/// The scratch memory is in an array because blocks share it, so it must not be `__restrict__`.
#[device]
#[allow(dead_code, reason = "only a device runs it")]
unsafe fn entry<const N: usize, C, F, O, E>(
    cursor: C,
    kernel: F,
    reducer: &O,
    geometry: &Geometry<N>,
    [scratch]: [*mut u8; 1],
    ending: E,
) where
    C: Cursor<N>,
    F: Callable<C::Item>,
    O: Reducer<F::Output>,
    E: Ending<F::Output>,
{
    // SAFETY: the geometry is the cursor's, each point has one term, and one thread stores.
    unsafe {
        let term = |index| match geometry.point::<C>(index) {
            Some(point) => kernel.call(cursor.at(point)),
            None => reducer.identity(),
        };
        let store = |total| ending.end(total);
        combine_all(
            geometry,
            scratch,
            reducer.identity(),
            term,
            |a, b| reducer.combine(a, b),
            store,
        );
    }
}

impl<B: GpuBackend> Call<'_, B> {
    /// Queues a reduction. `ending` has the pieces of an `E` whose cursor has one point.
    #[track_caller]
    fn queue_reduction<const N: usize, P, T, O, K, E>(
        &self,
        (producers, reducer, kernel): (&P, &O, &Closure<P::Item, T, K>),
        ending: &Arguments<'_>,
    ) -> Result<()>
    where
        P: Producer<N>,
        T: Value,
        O: Reducer<T>,
        K: ClosureCode,
        E: Ending<T> + DeviceType,
    {
        const {
            let extent = T::ANYGPU_EXTENT;
            assert!(
                extent.size <= LARGEST_RESULT && extent.align <= PARTIALS_START,
                "a reduction's result has at most 2,048 bytes"
            );
        };
        let mut partials;
        let (mut space, mut arguments) = (Space::default(), Arguments::default());
        producers.pack(&mut space, &mut arguments);
        kernel.pack(&mut arguments);
        arguments.value(reducer);
        let entry = entry_of!(
            entry::on_device::<N, P::Cursor, Closure<P::Item, T, K>, O, E>,
            _,
            _,
            _,
            _,
            _,
            _
        );
        let name = Closure::<P::Item, T, K>::name;
        let program = self.program(Recipe { entry, name, family: Family::Reduction })?;
        let (variant, geometry) = self.plan(program, &mut space)?;
        let (library, tuning) = (&self.scratch.library, self.scratch.library.tuning());
        let geometry = match tuning.is_serial {
            true => geometry.for_reduction(),
            false => {
                geometry.in_waves(library.kernel(self.stream, program, variant)?.resident, tuning)
            }
        };
        arguments.value(&geometry);
        let bytes = PARTIALS_START + geometry.blocks as usize * T::ANYGPU_EXTENT.size;
        partials = self.scratch.partials();
        arguments.memory(partials.at_least(self.stream, bytes)?, 0, true);
        arguments.append(ending);
        // SAFETY: the pieces are in the entry's order, and there is a partial result for each block.
        unsafe { self.launch(program, variant, geometry.blocks, &arguments) }
    }

    #[track_caller]
    pub fn reduce<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode>(
        &self,
        work: (&P, &O, &Closure<P::Item, T, K>),
    ) -> Result<T> {
        self.with_answer(|answer| {
            self.queue_reduction::<N, P, T, O, K, Store<ItemsMut<'_, T>>>(work, answer)
        })
    }

    #[track_caller]
    pub fn reduce_into<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        result: &D,
        work: (&P, &O, &Closure<P::Item, T, K>),
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>,
    {
        let mut ending = Arguments::default();
        self.pack_point("result", result, &mut ending)?;
        self.queue_reduction::<N, P, T, O, K, Store<D::Cursor>>(work, &ending)
    }

    #[track_caller]
    pub fn reduce_then<
        const N: usize,
        P: Producer<N>,
        T: Value,
        O: Reducer<T>,
        K: ClosureCode,
        D,
        L,
    >(
        &self,
        work: (&P, &O, &Closure<P::Item, T, K>),
        results: &D,
        finish: &Closure<(T, D::Item), (), L>,
    ) -> Result<()>
    where
        D: Producer<1>,
        L: ClosureCode,
    {
        let mut ending = Arguments::default();
        self.pack_point("results", results, &mut ending)?;
        finish.pack(&mut ending);
        self.queue_reduction::<N, P, T, O, K, Then<D::Cursor, Closure<(T, D::Item), (), L>>>(
            work, &ending,
        )
    }

    /// Adds the pieces of `producers`, which must have one point. An error calls them `name`.
    #[inline]
    #[track_caller]
    pub fn pack_point<'s, P: Producer<1>>(
        &self,
        name: &str,
        producers: &'s P,
        arguments: &mut Arguments<'s>,
    ) -> Result<()> {
        let mut space = Space::default();
        producers.pack(&mut space, arguments);
        if space.shape() != Ok([1]) || P::Cursor::IS_COLOURED {
            return Err(self.invalid(format!("each buffer of `{name}` must be one item long")));
        }
        Ok(())
    }
}

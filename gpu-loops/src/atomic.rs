//! Atomics, by which a kernel writes where its data says.

use std::marker::PhantomData;

use gpu_core::Slice;
use gpu_translate::describe::probe::never;
use gpu_translate::describe::{AtomicNumber, Header, Value};

use crate::__device::Standard;
use crate::device;
use crate::launch::{Arguments, Space};
use crate::producer::{Cursor, Producer};

const ATOMICS: Header = Header::new("loops/atomics.h", include_str!("kernels/atomics.h"));

/// Lends all of a buffer to every point of a loop, for atomic updates alone. The item is [`Atomics`].
///
/// ```
/// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
/// # use gpu_loops::{Loops, atomic, kernel};
/// fn count<B: GpuBackend>(
///     stream: &Stream<B>,
///     keys: &Buffer<u8, B>,
///     bins: &mut Buffer<u32, B>,
/// ) -> Result<()> {
///     stream.for_each((keys, atomic(bins)), kernel!(|(key, bins)| bins.add(key as usize, 1)))
/// }
/// ```
pub fn atomic<T: Value, B>(memory: &mut Slice<T, B>) -> Atomic<'_, T, B> {
    Atomic(memory)
}

/// The producer that [`atomic`] makes. It fits a loop of any shape.
#[derive(Debug)]
pub struct Atomic<'a, T, B>(&'a mut Slice<T, B>);

impl<T: Value, B> Atomic<'_, T, B> {
    #[inline]
    pub(crate) fn pack_items<'s>(&'s self, arguments: &mut Arguments<'s>) {
        arguments.memory(self.0, 0, true);
        arguments.value(&self.0.len());
    }
}

impl<'a, T: Value, B, const N: usize> Producer<N> for Atomic<'a, T, B> {
    type Item = Atomics<'a, T>;
    type Cursor = Atomics<'a, T>;

    #[inline]
    fn pack<'s>(&'s self, space: &mut Space<N>, arguments: &mut Arguments<'s>) {
        space.meet_any();
        self.pack_items(arguments);
    }
}

/// Items that many threads update at once. It exists only on a device.
///
/// Each method checks its index, and acts on one item as a relaxed atomic. Integers wrap. Floats are
/// added in whichever order the threads come, so their last bits may differ between runs.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Atomics<'a, T> {
    /// In an array, so that it is not `__restrict__`.
    pub(crate) items: [*mut T; 1],
    pub(crate) len: usize,
    pub(crate) borrow: PhantomData<&'a T>,
}

#[device]
#[doc(hidden)]
impl<'a, T: Value, const N: usize> Cursor<N> for Atomics<'a, T> {
    type Item = Self;

    unsafe fn at(&self, _: [usize; N]) -> Self {
        *self
    }
}

#[device]
#[unsafe(cpp = "atomics::store")]
#[unsafe(header = ATOMICS)]
unsafe fn store<T>(_: *mut T, _: T) {
    never()
}

#[device]
#[unsafe(cpp = "atomics::add_to_item")]
#[unsafe(header = ATOMICS)]
unsafe fn add_to_item<T>(_items: *mut T, _len: usize, _index: usize, _: T) {
    never()
}

#[device]
impl<T: Value> Atomics<'_, T> {
    /// The number of items.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[track_caller]
    fn place(self, index: usize) -> *mut T {
        if index >= self.len {
            Standard::refuse_index(index, self.len);
        }
        // SAFETY: the index is within the items.
        unsafe { self.items[0].add(index) }
    }

    /// Sets an item, which may be any plain data. If two threads set one struct or array, it may
    /// get parts of both.
    #[track_caller]
    pub fn store(self, index: usize, value: T) {
        // SAFETY: the place is an item, which is only ever reached atomically.
        unsafe { store(self.place(index), value) }
    }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident = $cpp:literal($($argument:ident),*) -> $output:ty;)*) => {
        mod foreign {
            use super::*;

            $(
                #[device]
                #[unsafe(cpp = $cpp)]
                #[unsafe(header = ATOMICS)]
                #[allow(unused_variables)]
                pub unsafe fn $name<T>(place: *mut T, $($argument: T),*) -> $output {
                    never()
                }
            )*
        }

        #[device]
        impl<T: AtomicNumber> Atomics<'_, T> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(self, index: usize, $($argument: T),*) -> $output {
                // SAFETY: the place is an item, which is only ever reached atomically.
                unsafe { foreign::$name(self.place(index), $($argument),*) }
            }
        )*}
    };
}

operations! {
    /// Reads an item.
    load = "atomics::load"() -> T;
    /// Sets an item, and returns what it was.
    swap = "atomics::swap"(value) -> T;
    /// Adds to an item, and returns what it was.
    fetch_add = "atomics::fetch_add"(value) -> T;
    /// Subtracts from an item, and returns what it was.
    fetch_sub = "atomics::fetch_sub"(value) -> T;
    /// As [`max`](Self::max), and returns what the item was.
    fetch_max = "atomics::fetch_max"(value) -> T;
    /// As [`min`](Self::min), and returns what the item was.
    fetch_min = "atomics::fetch_min"(value) -> T;
    /// Sets an item to `new` if it has the bits of `current`. It returns what the item was, as `Ok`
    /// if it was set.
    compare_exchange = "atomics::compare_exchange"(current, new) -> Result<T, T>;
}

#[device]
impl<T: AtomicNumber> Atomics<'_, T> {
    /// Adds to an item. On the CPU it is much quicker than [`fetch_add`](Self::fetch_add).
    #[track_caller]
    #[allow(clippy::should_implement_trait)]
    pub fn add(self, index: usize, value: T) {
        self.place(index);
        // SAFETY: `place` has checked the index, and the items are only ever reached atomically.
        unsafe { add_to_item(self.items[0], self.len, index, value) }
    }

    /// Raises an item to at least `value`. A NaN wins over any number.
    #[track_caller]
    pub fn max(self, index: usize, value: T) {
        self.fetch_max(index, value);
    }

    /// Lowers an item to at most `value`. A NaN wins over any number.
    #[track_caller]
    pub fn min(self, index: usize, value: T) {
        self.fetch_min(index, value);
    }
}

//! Buffers and views, as captures and as producers.

use std::marker::PhantomData;

use gpu_core::{Borrowed, Buffer, Managed, Pinned, Slice, View, ViewMut};
use gpu_translate::describe::Value;

use crate::closure::{Capture, InArguments};
use crate::device;
use crate::launch::{Arguments, Space};
use crate::producer::{Cursor, Producer};

/// A buffer or a view, or a reference to one.
pub trait Memory {
    type Item: Value;
    type Backend;

    fn slice(&self) -> &Slice<Self::Item, Self::Backend>;
}

/// Memory that an exclusive borrow may write.
pub trait Writable: Memory {}

macro_rules! memories {
    ($($memory:ty $(: $writable:ident)?),*) => {$(
        impl<T: Value, B> Memory for $memory {
            type Item = T;
            type Backend = B;

            #[inline]
            fn slice(&self) -> &Slice<T, B> {
                self
            }
        }

        $(impl<T: Value, B> $writable for $memory {})?
    )*};
}

memories!(Slice<T, B>: Writable, Buffer<T, B>: Writable, Borrowed<T, B>: Writable);
memories!(Pinned<T, B>: Writable, Managed<T, B>: Writable, ViewMut<'_, T, B>: Writable, View<'_, T, B>);

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<M: Memory + ?Sized> Memory for $reference {
            type Item = M::Item;
            type Backend = M::Backend;

            #[inline]
            fn slice(&self) -> &Slice<M::Item, M::Backend> {
                M::slice(self)
            }
        }
    )*};
}

references!(&M, &mut M);

impl<M: Writable + ?Sized> Writable for &mut M {}

#[derive(Debug)]
pub enum AsSlice {}

#[diagnostic::do_not_recommend]
impl<M: Memory + ?Sized> Capture<AsSlice> for M {
    type Seen<'a>
        = &'a [M::Item]
    where
        Self: 'a;
    type Passed = InArguments;

    #[inline]
    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.memory(self.slice(), 0, false);
        arguments.value(&self.slice().len());
    }
}

/// The cursor that reads a buffer's items.
#[device]
#[derive(Debug)]
pub struct Items<T>(*const T);

/// The cursor that lends a buffer's items.
#[device]
#[derive(Debug)]
pub struct ItemsMut<'a, T>(*mut T, PhantomData<&'a T>);

#[device]
impl<T: Value> Cursor<1> for Items<T> {
    type Item = T;

    unsafe fn at(&self, [index]: [usize; 1]) -> T {
        // SAFETY: the index is within the buffer.
        unsafe { *self.0.add(index) }
    }
}

#[device]
impl<'a, T: Value> Cursor<1> for ItemsMut<'a, T> {
    type Item = &'a mut T;

    unsafe fn at(&self, [index]: [usize; 1]) -> &'a mut T {
        // SAFETY: the index is within the buffer, and is this thread's alone.
        unsafe { &mut *self.0.add(index) }
    }
}

macro_rules! producers {
    ($([$($generics:tt)*] $producer:ty => $item:ty, $cursor:ty, $write:literal;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> Producer<1> for $producer {
            type Item = $item;
            type Cursor = $cursor;

            #[inline]
            fn pack<'s>(&'s self, space: &mut Space<1>, arguments: &mut Arguments<'s>) {
                let memory = Memory::slice(self);
                space.meet([memory.len()]);
                arguments.memory(memory, 0, $write);
            }
        }
    )*};
}

producers! {
    [M: Memory + ?Sized] &'a M => M::Item, Items<M::Item>, false;
    [M: Writable + ?Sized] &'a mut M => &'a mut M::Item, ItemsMut<'a, M::Item>, true;
    [T: Value, B] View<'a, T, B> => T, Items<T>, false;
    [T: Value, B] ViewMut<'a, T, B> => &'a mut T, ItemsMut<'a, T>, true;
}

//! The iterators that a device has, and the twins of their methods.

use std::cmp::Ordering;
// Under its own name, the macro would add the bound `Number` to it.
use std::iter::Sum as Total;
use std::iter::{
    Chain, Cloned, Copied, Enumerate, Filter, FilterMap, Map, Rev, Skip, StepBy, Take, TakeWhile,
    Zip,
};
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, Windows};

use gpu_macros::intrinsics;

use super::probe::Slot;
use super::{DeviceType, Header, Integer, Number, Operand, Summable};

#[intrinsics("rs::iterators", Header::ITERATORS)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an iterator that a device has",
    note = "a device iterates over ranges, arrays and slices, and their usual adaptors"
)]
pub trait DeviceIterator: Iterator<Item: DeviceType> + DeviceType + Sized {
    fn next(&mut self) -> Option<Self::Item>;
    fn next_back(&mut self) -> Option<Self::Item>
    where
        Self: DoubleEndedIterator;
    fn nth(&mut self, count: usize) -> Option<Self::Item>;
    fn len(&self) -> usize
    where
        Self: ExactSizeIterator;
    fn by_ref(&mut self) -> &mut Self;
    fn clone(&self) -> Self
    where
        Self: Clone;

    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator;
    fn enumerate(self) -> Enumerate<Self>;
    fn step_by(self, step: usize) -> StepBy<Self>;
    fn take(self, count: usize) -> Take<Self>;
    fn skip(self, count: usize) -> Skip<Self>;
    fn zip<U: DeviceIntoIterator>(self, other: U) -> Zip<Self, U::IntoIter>;
    fn chain<U: DeviceIntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter>;
    fn map<U, F: FnMut(Self::Item) -> U>(self, change: F) -> Map<Self, F>;
    fn filter<F: FnMut(&Self::Item) -> bool>(self, test: F) -> Filter<Self, F>;
    fn filter_map<U, F: FnMut(Self::Item) -> Option<U>>(self, change: F) -> FilterMap<Self, F>;
    fn take_while<F: FnMut(&Self::Item) -> bool>(self, test: F) -> TakeWhile<Self, F>;
    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>;
    fn cloned<'a, T: Copy + 'a>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &'a T>;

    fn for_each<F: FnMut(Self::Item)>(self, visit: F);
    fn fold<T, F: FnMut(T, Self::Item) -> T>(self, start: T, combine: F) -> T;
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        self,
        combine: F,
    ) -> Option<Self::Item>;
    fn sum<T: Summable + Total<Self::Item>>(self) -> T;
    fn product<T: Number + std::iter::Product<Self::Item>>(self) -> T;
    fn count(self) -> usize;
    fn last(self) -> Option<Self::Item>;
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool;
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool;
    fn find<F: FnMut(&Self::Item) -> bool>(&mut self, test: F) -> Option<Self::Item>;
    fn position<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> Option<usize>;
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord + Operand;
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord + Operand;
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        compare: F,
    ) -> Option<Self::Item>;
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        compare: F,
    ) -> Option<Self::Item>;
}

#[intrinsics("rs::iterators", Header::ITERATORS)]
#[diagnostic::on_unimplemented(
    message = "a device cannot iterate over `{Self}`",
    note = "a device iterates over ranges, arrays and slices, and their usual adaptors"
)]
pub trait DeviceIntoIterator:
    IntoIterator<Item: DeviceType, IntoIter: DeviceIterator> + DeviceType + Sized
{
    fn into_iter(self) -> Self::IntoIter;
}

#[intrinsics("rs::iterators", Header::ITERATORS)]
pub trait SliceIterators<T: DeviceType>: DeviceType {
    fn iter(&self) -> Iter<'_, T>;
    fn iter_mut(&mut self) -> IterMut<'_, T>;
    fn windows(&self, size: usize) -> Windows<'_, T>;
    fn chunks(&self, size: usize) -> Chunks<'_, T>;
    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T>;
    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T>;
    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T>;
}

impl<T: DeviceType> SliceIterators<T> for [T] {}

/// Gives a slot the type of a loop's item.
pub fn iterable<I: DeviceIntoIterator>(_: Slot<I::Item>, items: I) -> I {
    items
}

macro_rules! iterators {
    ($([$($generics:tt)*] $iterator:ty;)*) => {$(
        impl<$($generics)*> DeviceIterator for $iterator where Self: Iterator<Item: DeviceType> {}
        impl<$($generics)*> DeviceIntoIterator for $iterator where Self: DeviceIterator {}
    )*};
}

iterators! {
    [T: Integer] Range<T>;
    [T: Integer] RangeFrom<T>;
    [T: Integer] RangeInclusive<T>;
    [T, const N: usize] std::array::IntoIter<T, N>;
    ['a, T] Iter<'a, T>;
    ['a, T] IterMut<'a, T>;
    ['a, T] Windows<'a, T>;
    ['a, T] Chunks<'a, T>;
    ['a, T] ChunksMut<'a, T>;
    ['a, T] ChunksExact<'a, T>;
    ['a, T] ChunksExactMut<'a, T>;
    [I: DeviceIterator] &mut I;
    [I: DeviceIterator] Rev<I>;
    [I: DeviceIterator] Enumerate<I>;
    [I: DeviceIterator] StepBy<I>;
    [I: DeviceIterator] Take<I>;
    [I: DeviceIterator] Skip<I>;
    [I: DeviceIterator] Copied<I>;
    [I: DeviceIterator] Cloned<I>;
    [I: DeviceIterator, F] Map<I, F>;
    [I: DeviceIterator, F] Filter<I, F>;
    [I: DeviceIterator, F] FilterMap<I, F>;
    [I: DeviceIterator, F] TakeWhile<I, F>;
    [A: DeviceIterator, B: DeviceIterator] Zip<A, B>;
    [A: DeviceIterator, B: DeviceIterator] Chain<A, B>;
}

impl<T: DeviceType, const N: usize> DeviceIntoIterator for [T; N] {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for &[T; N] {}
impl<T: DeviceType, const N: usize> DeviceIntoIterator for &mut [T; N] {}
impl<T: DeviceType> DeviceIntoIterator for &[T] {}
impl<T: DeviceType> DeviceIntoIterator for &mut [T] {}

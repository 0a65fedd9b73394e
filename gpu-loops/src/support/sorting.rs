//! The twins of a slice's sorts. They sort by insertion, which needs no memory and suits the few
//! items that one thread holds.
//!
//! A stable sort has only one answer, so it is the host's. So has any sort of integers.

use std::cmp::Ordering;

use gpu_macros::device;

use super::data::OrdTwins;
use super::{Describe, Integer, Value};

pub trait SortTwins<T: Value>: AsMut<[T]> {
    fn sort_by_on_device<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        compare: F,
    ) -> ((), impl Describe) {
        insertion_sort::on_device(self.as_mut(), compare)
    }

    fn sort_on_device(&mut self) -> ((), impl Describe)
    where
        T: OrdTwins,
    {
        sort_ascending::on_device(self.as_mut())
    }

    fn sort_unstable_on_device(&mut self) -> ((), impl Describe)
    where
        T: Integer,
    {
        self.sort_on_device()
    }
}

impl<T: Value> SortTwins<T> for [T] {}

#[device]
#[allow(dead_code, reason = "only a device runs it")]
fn insertion_sort<T, F: FnMut(&T, &T) -> Ordering>(items: &mut [T], mut compare: F) {
    for end in 1..items.len() {
        let mut at = end;
        while at > 0 && matches!(compare(&items[at], &items[at - 1]), Ordering::Less) {
            items.swap(at - 1, at);
            at -= 1;
        }
    }
}

#[device]
#[allow(dead_code, reason = "only a device runs it")]
fn sort_ascending<T: Ord>(items: &mut [T]) {
    insertion_sort(items, |a, b| if *a < *b { Ordering::Less } else { Ordering::Greater });
}

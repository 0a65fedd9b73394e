//! A stable radix sort on rayon's threads.
//!
//! A long array is dealt into buckets by its highest digit that varies. A bucket that fits a cache
//! is then sorted from its lowest digit up, if it has few digits left.

use std::slice::IterMut;

use super::cpu_threads::for_each;
use crate::types::sealed::Bits;

/// With these widths, keys of 32 bits move three times.
const HIGH_BITS: u32 = 10;
const LOW_BITS: u32 = 11;
const BUCKETS: usize = 1 << HIGH_BITS;
const MOST_PASSES: u32 = 3;
/// Up to so many items, comparisons are quicker than counting.
const MOST_COMPARED: usize = 1024;
/// An array of so many bytes stays in a core's second cache, and is one thread's work.
const CACHED_BYTES: usize = 384 << 10;

/// What can be sorted.
pub(super) trait Item: Copy + Send + Sync {
    type Key: Bits;
    type Place: Ord;

    fn key(self) -> Self::Key;

    /// It rises along the unsorted items, or else items with one key cannot be told apart.
    fn place(self) -> Self::Place;
}

/// Some neighbouring bits of a key.
#[derive(Clone, Copy)]
struct Digit {
    shift: u32,
    mask: usize,
}

impl Digit {
    /// Those of `width` bits from `shift` on that are in `counting`.
    fn new(shift: u32, width: u32, counting: u128) -> Self {
        Self { shift, mask: (counting >> shift) as usize % (1 << width) }
    }

    /// The digit, which the compiler then knows to be below `LIMIT`.
    fn of<const LIMIT: usize, T: Item>(self, item: T) -> usize {
        let bits: u128 = item.key().into();
        // A shift of 128 bits takes several instructions.
        let is_wide = size_of::<T::Key>() > size_of::<u64>();
        let shifted = if is_wide { (bits >> self.shift) as u64 } else { bits as u64 >> self.shift };
        shifted as usize & (self.mask % LIMIT)
    }
}

/// Sorts the items in `from` by the bits of their keys in `mask`. They end there if they `stay`,
/// and otherwise in `other`, which is as long.
pub(super) fn sort<T: Item>(from: &mut [T], other: &mut [T], mask: T::Key, stay: bool) {
    let is_cached = size_of_val(from) <= CACHED_BYTES;
    let varying = if from.len() > MOST_COMPARED {
        varying_bits(from) & mask.into()
    } else {
        from.sort_unstable_by_key(|item| (item.key() & mask, item.place()));
        0
    };
    let (lowest, end) = (varying.trailing_zeros(), u128::BITS - varying.leading_zeros());
    let passes = end.saturating_sub(lowest).div_ceil(LOW_BITS);
    if passes == 0 || (is_cached && passes <= MOST_PASSES) {
        let (mut from, mut to, mut stay) = (from, other, stay);
        for number in 0..passes {
            let width = (end - lowest).div_ceil(passes);
            pass(from, to, Digit::new(lowest + number * width, width, varying));
            (from, to, stay) = (to, from, !stay);
        }
        if !stay {
            to.copy_from_slice(from);
        }
        return;
    }

    let sizes = deal(from, other, Digit::new(end.saturating_sub(HIGH_BITS), HIGH_BITS, varying));
    let mut buckets = Vec::from_iter(cut(other, &sizes).zip(cut(from, &sizes)));
    let finish = |(bucket, room): &mut (&mut [T], &mut [T])| sort(bucket, room, mask, !stay);
    match is_cached {
        true => buckets.iter_mut().for_each(finish),
        false => for_each(&mut buckets, finish),
    }
}

fn varying_bits<T: Item>(items: &[T]) -> u128 {
    let first = items[0].key();
    let mut parts = Vec::from_iter(items.chunks(CACHED_BYTES / size_of::<T>()).map(|it| (it, 0)));
    for_each(&mut parts, |(part, varying)| {
        *varying = part.iter().fold(0u128, |bits, item| bits | (item.key() ^ first).into());
    });
    parts.iter().fold(0, |bits, (_, varying)| bits | varying)
}

fn cut<'a, T>(mut items: &'a mut [T], sizes: &[usize]) -> impl Iterator<Item = &'a mut [T]> {
    sizes.iter().map_while(move |&size| items.split_off_mut(..size))
}

/// Moves the items in the order of a high digit, and gives how many have each.
#[inline(never)]
fn deal<T: Item>(from: &[T], mut to: &mut [T], digit: Digit) -> Vec<usize> {
    let chunk = from.len().div_ceil(2 * rayon_core::current_num_threads());
    let chunks = from.chunks(chunk.max(CACHED_BYTES / size_of::<T>()));
    let mut parts =
        Vec::from_iter(chunks.map(|part| (part, Vec::new(), Vec::with_capacity(BUCKETS))));
    for_each(&mut parts, |(part, counts, _)| *counts = count::<BUCKETS, T>(part, digit).to_vec());
    // Each chunk gets its own stretch of each bucket.
    for bucket in 0..BUCKETS {
        for (_, counts, rooms) in &mut parts {
            rooms.push(to.split_off_mut(..counts[bucket]).unwrap_or_default().iter_mut());
        }
    }
    for_each(&mut parts, |(part, _, rooms)| fill(part, rooms, digit));
    (0..BUCKETS).map(|bucket| parts.iter().map(|(_, counts, _)| counts[bucket]).sum()).collect()
}

// The inner loops stay functions, so that their tables are not in the frames of the recursion.

#[inline(never)]
fn count<const LIMIT: usize, T: Item>(items: &[T], digit: Digit) -> [usize; LIMIT] {
    let mut counts = [0; LIMIT];
    items.iter().for_each(|&item| counts[digit.of::<LIMIT, T>(item)] += 1);
    counts
}

#[inline(never)]
fn fill<T: Item>(items: &[T], rooms: &mut [IterMut<'_, T>], digit: Digit) {
    let rooms = &mut rooms[..BUCKETS];
    for &item in items {
        if let Some(place) = rooms[digit.of::<BUCKETS, T>(item)].next() {
            *place = item;
        }
    }
}

/// Moves the items in the order of a low digit.
#[inline(never)]
fn pass<T: Item>(from: &[T], to: &mut [T], digit: Digit) {
    const LIMIT: usize = 1 << LOW_BITS;
    let (mut places, mut end) = (count::<LIMIT, T>(from, digit), 0);
    for place in &mut places[..=digit.mask] {
        (*place, end) = (end, end + *place);
    }
    for &item in from {
        let place = &mut places[digit.of::<LIMIT, T>(item)];
        let taken = std::mem::replace(place, *place + 1);
        to[taken] = item;
    }
}

//! A stable radix sort on rayon's threads.
//!
//! A long array is dealt into buckets by its highest digit that varies. A bucket that fits a cache
//! is then sorted from its lowest digit up, if it has few digits left.

use rayon::prelude::*;

use super::plan::DIGIT_BITS;
use crate::types::sealed::Bits;

const DIGITS: usize = 1 << DIGIT_BITS;
/// Up to so many items, comparisons are quicker than counting.
const MOST_COMPARED: usize = 400;
/// An array of so many bytes stays in a core's second cache, and is one thread's work.
const CACHED_BYTES: usize = 384 << 10;
const MOST_PASSES: u32 = 4;

type Counts = [usize; DIGITS];

/// What can be sorted.
pub(super) trait Item: Copy + Send + Sync {
    type Key: Bits;
    type Place: Ord;

    fn key(self) -> Self::Key;

    /// It rises along the unsorted items, or else items with one key cannot be told apart.
    fn place(self) -> Self::Place;
}

fn digit<T: Item>(item: T, shift: u32, mask: T::Key) -> usize {
    let bits: u128 = (item.key() & mask).into();
    // A shift of 128 bits takes several instructions.
    let shifted =
        if size_of::<T::Key>() > 8 { (bits >> shift) as u64 } else { bits as u64 >> shift };
    shifted as usize % DIGITS
}

/// Sorts the items in `from` by the bits of their keys in `mask`. They end there if they `stay`,
/// and otherwise in `other`, which is as long.
pub(super) fn sort<T: Item>(from: &mut [T], other: &mut [T], mask: T::Key, stay: bool) {
    let is_cached = size_of_val(from) <= CACHED_BYTES;
    let varying =
        if from.len() <= MOST_COMPARED { 0 } else { varying_bits(from, is_cached) & mask.into() };
    if varying == 0 {
        if from.len() <= MOST_COMPARED {
            from.sort_unstable_by_key(|item| (item.key() & mask, item.place()));
        }
        if !stay {
            other.copy_from_slice(from);
        }
        return;
    }
    let (lowest, end) = (varying.trailing_zeros(), varying.ilog2() + 1);
    if is_cached && end - lowest <= MOST_PASSES * DIGIT_BITS {
        let (mut from, mut to, mut stay) = (from, other, stay);
        for shift in (lowest..end).step_by(DIGIT_BITS as usize) {
            deal(from, to, shift, mask, usize::MAX);
            (from, to, stay) = (to, from, !stay);
        }
        if !stay {
            to.copy_from_slice(from);
        }
        return;
    }

    let chunk = from.len().div_ceil(4 * rayon::current_num_threads());
    let chunk = chunk.max(CACHED_BYTES / size_of::<T>());
    let sizes = deal(from, other, end.saturating_sub(DIGIT_BITS), mask, chunk);
    let buckets = Vec::from_iter(cut(other, &sizes).zip(cut(from, &sizes)));
    let buckets = buckets.into_par_iter().with_min_len(if is_cached { DIGITS } else { 1 });
    buckets.for_each(|(bucket, room)| sort(bucket, room, mask, !stay));
}

fn varying_bits<T: Item>(items: &[T], is_cached: bool) -> u128 {
    let first = items[0].key();
    let differences =
        |part: &[T]| part.iter().fold(0u128, |bits, item| bits | (item.key() ^ first).into());
    if is_cached {
        return differences(items);
    }
    items.par_chunks(CACHED_BYTES / size_of::<T>()).map(differences).reduce(|| 0, |a, b| a | b)
}

fn cut<'a, T>(mut items: &'a mut [T], sizes: &Counts) -> impl Iterator<Item = &'a mut [T]> {
    sizes.iter().map_while(move |&size| items.split_off_mut(..size))
}

/// Moves the items in the order of one digit, with a task for each `chunk` of them. It gives how many
/// have each digit.
fn deal<T: Item>(from: &[T], mut to: &mut [T], shift: u32, mask: T::Key, chunk: usize) -> Counts {
    let count = |part: &[T]| {
        let mut counts = [0; DIGITS];
        part.iter().for_each(|&item| counts[digit(item, shift, mask)] += 1);
        counts
    };
    let counts: Vec<Counts> = from.par_chunks(chunk).map(count).collect();
    // Each chunk gets its own stretch of each bucket.
    let mut rooms = Vec::from_iter(counts.iter().map(|_| [(); DIGITS].map(|()| [].iter_mut())));
    for digit in 0..DIGITS {
        for (rooms, counts) in rooms.iter_mut().zip(&counts) {
            rooms[digit] = to.split_off_mut(..counts[digit]).unwrap_or_default().iter_mut();
        }
    }
    from.par_chunks(chunk).zip(&mut rooms).for_each(|(part, rooms)| {
        for &item in part {
            if let Some(place) = rooms[digit(item, shift, mask)].next() {
                *place = item;
            }
        }
    });
    std::array::from_fn(|digit| counts.iter().map(|counts| counts[digit]).sum())
}

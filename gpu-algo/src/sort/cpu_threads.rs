//! The few parallel loops that the CPU's sorts need. They use rayon's threads but not its iterators,
//! which every user would have to build.

/// Shorter runs of light work are not worth a thread.
const RUN: usize = 1 << 14;

/// Calls `work` with each item, on any thread.
pub(super) fn for_each<T: Send>(items: &mut [T], work: impl Fn(&mut T) + Sync) {
    for_runs(items, 1, 0, &|_, run| run.iter_mut().for_each(&work));
}

/// Calls `work` with each item and its place. Neighbours stay on one thread.
pub(super) fn for_places<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    for_runs(items, RUN, 0, &|start, run| {
        (start..).zip(run).for_each(|(place, item)| work(place, item));
    });
}

/// As [`for_places`], for items that are `size` bytes each.
pub(super) fn for_chunks(bytes: &mut [u8], size: usize, work: impl Fn(usize, &mut [u8]) + Sync) {
    for_runs(bytes, RUN.next_multiple_of(size), 0, &|start, run| {
        (start / size..)
            .zip(run.chunks_exact_mut(size))
            .for_each(|(place, item)| work(place, item));
    });
}

/// Calls `work` with each run of `len` items and the place of its first, counted from `start`.
fn for_runs<T: Send>(
    items: &mut [T],
    len: usize,
    start: usize,
    work: &(impl Fn(usize, &mut [T]) + Sync),
) {
    if items.len() <= len {
        return work(start, items);
    }
    let half = items.len().div_ceil(len) / 2 * len;
    let (low, high) = items.split_at_mut(half);
    rayon_core::join(
        || for_runs(low, len, start, work),
        || for_runs(high, len, start + half, work),
    );
}

/// An unstable sort that needs no memory.
pub(super) fn sort_in_place<T: Send, K: Ord>(items: &mut [T], key: &(impl Fn(&T) -> K + Sync)) {
    if items.len() <= RUN {
        return items.sort_unstable_by_key(key);
    }
    let (low, _, high) = items.select_nth_unstable_by_key(items.len() / 2, key);
    rayon_core::join(|| sort_in_place(low, key), || sort_in_place(high, key));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_is_visited_once_at_its_place() {
        for len in [0, 1, RUN, RUN + 1, 5 * RUN - 1] {
            let mut items = vec![0; len];
            for_places(&mut items, |place, item| *item += place + 1);
            assert!(items.into_iter().eq(1..=len));

            let mut bytes = vec![0; 3 * len];
            for_chunks(&mut bytes, 3, |place, item| {
                item.copy_from_slice(&place.to_le_bytes()[..3])
            });
            assert!(bytes.chunks(3).enumerate().all(|(at, item)| *item == at.to_le_bytes()[..3]));
        }
    }

    #[test]
    fn a_long_array_is_sorted_in_place() {
        let len = 5 * RUN;
        let mut items = Vec::from_iter((0..len).map(|place| place * 7919 % len / 3));
        sort_in_place(&mut items, &|item| *item);
        assert!(items.into_iter().eq((0..len).map(|place| place / 3)));
    }
}

//! Stable sorts for short lists.
//!
//! The standard library compiles its sort anew for each type and order, which takes a tenth of a
//! second each in a user's release build. These share one sort, of positions.

use std::cmp::Ordering;

/// As `items.sort_by(compare)`.
pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let partners = swaps(items.len(), &|first, second| compare(&items[first], &items[second]));
    for (place, partner) in partners.into_iter().enumerate() {
        items.swap(place, partner);
    }
}

/// As `items.sort_by_key(key)`.
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |first, second| key(first).cmp(&key(second)));
}

/// For each place in turn, the place to swap it with.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources = Vec::from_iter(0..len);
    sources.sort_by(|first, second| compare(*first, *second));
    for place in 0..len {
        // An earlier swap has sent the item on.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_that_of_the_standard_librarys_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..200 {
            let mut items = Vec::from_iter((0..len).map(|place| (random.u8(..20), place)));
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}

//! A cache of the plans that were used last.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Enough for both directions on each level of a deep multigrid.
const MOST_KEPT: usize = 32;

/// No panic can leave the values behind this crate's locks half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The latest entry is last.
pub struct Recent<K, V>(Mutex<Vec<(K, V)>>);

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn get(&self, key: &K) -> Option<V> {
        let mut entries = lock(&self.0);
        let place = entries.iter().rposition(|(known, _)| known == key)?;
        entries[place..].rotate_left(1);
        entries.last().map(|(_, value)| value.clone())
    }

    /// Returns the value that has made room, so that it drops with no lock held.
    pub fn insert(&self, key: K, value: V) -> Option<V> {
        let mut entries = lock(&self.0);
        entries.push((key, value));
        (entries.len() > MOST_KEPT).then(|| entries.remove(0).1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_that_was_used_longest_ago_goes_first() {
        let recent = Recent::new();
        assert!((0..MOST_KEPT).all(|key| recent.insert(key, key).is_none()));
        assert_eq!(recent.get(&0), Some(0));
        assert_eq!(recent.insert(MOST_KEPT, MOST_KEPT), Some(1));
        assert_eq!([0, 1, 2].map(|key| recent.get(&key)), [Some(0), None, Some(2)]);
    }
}

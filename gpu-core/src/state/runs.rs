//! Where a batch cuts its commands into runs, and which runs have earned a graph.
//!
//! A command is known by its key, and a run by the hash of its keys. The tables have a fixed size
//! and forget by overwriting, as a wrong guess costs only time.

use std::time::{Duration, Instant};

use super::mix;

/// On an H200, a kernel in a graph of 32 takes 4% longer than in one of 128, and one of 8 a quarter.
const SHORTEST_FULL_RUN: usize = 32;
const LONGEST_RUN: usize = 128;

/// A graph costs about as much to build as so many plain launches.
const LAUNCHES_FOR_A_GRAPH: usize = 24;

/// A host that takes longer than this between calls is not held back by launches, and the device
/// should work in the meantime. Unoptimised, the calls themselves are slow.
const PAUSE: Duration = Duration::from_micros(if cfg!(debug_assertions) { 300 } else { 15 });

const TABLE_BITS: u32 = 10;

pub(crate) struct Runs {
    first_key: u64,
    hash: u64,
    len: usize,
    /// The run up to the last command, and when that was added. The next call clears it.
    last: Option<(u64, Instant)>,
    /// The beginnings of runs after which the host paused the last time.
    pauses: Box<[u64]>,
    /// Runs with no graph, and the commands that have been sent in them.
    sightings: Box<[(u64, usize)]>,
}

fn place(hash: u64) -> usize {
    (hash >> (u64::BITS - TABLE_BITS)) as usize
}

impl Default for Runs {
    fn default() -> Self {
        let (pauses, sightings) = (vec![0; 1 << TABLE_BITS], vec![(0, 0); 1 << TABLE_BITS]);
        let (pauses, sightings) = (pauses.into(), sightings.into());
        Self { first_key: 0, hash: 0, len: 0, last: None, pauses, sightings }
    }
}

impl Runs {
    /// Notes a call, and returns whether the host has paused since the last command.
    #[inline]
    pub fn note_call(&mut self, now: Instant) -> bool {
        let Some((hash, then)) = self.last.take() else { return false };
        let (has_paused, known) = (now.duration_since(then) > PAUSE, &mut self.pauses[place(hash)]);
        if has_paused || *known == hash {
            *known = if has_paused { hash } else { 0 };
        }
        has_paused
    }

    /// Whether the run should be sent before a command with `key` is added. A full run ends where
    /// its first command comes again, so that the next run of a loop is the same one.
    #[inline]
    pub fn ends_before(&mut self, key: u64, now: Instant) -> bool {
        let is_full =
            self.len >= if key == self.first_key { SHORTEST_FULL_RUN } else { LONGEST_RUN };
        (self.note_call(now) || is_full) && self.len > 0
    }

    /// Adds a command, and returns whether the run should be sent now, as a pause is likely.
    #[inline]
    pub fn add(&mut self, key: u64, now: Instant) -> bool {
        if self.len == 0 {
            self.first_key = key;
        }
        (self.hash, self.len) = (mix(self.hash, key), self.len + 1);
        self.last = Some((self.hash, now));
        self.pauses[place(self.hash)] == self.hash
    }

    /// Keeps the time that sending took from counting as a pause.
    pub fn resume(&mut self, now: Instant) {
        self.last = self.last.map(|(hash, _)| (hash, now));
    }

    /// Ends the run, and gives its hash.
    pub fn end(&mut self) -> u64 {
        self.len = 0;
        std::mem::take(&mut self.hash)
    }

    /// Counts a run of `len` commands that has no graph. It earns one when launching it has cost
    /// as much as building would, so building never more than doubles the cost.
    pub fn earns_a_graph(&mut self, hash: u64, len: usize) -> bool {
        let sighting = &mut self.sightings[place(hash)];
        let sent = if sighting.0 == hash { sighting.1 } else { 0 };
        let has_earned = sent >= LAUNCHES_FOR_A_GRAPH;
        *sighting = (hash, if has_earned { 0 } else { sent + len });
        has_earned
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hash and the length of each run. The host pauses after each key that is `pauses_after`.
    fn cut(keys: impl Iterator<Item = u64>, pauses_after: u64) -> Vec<(u64, usize)> {
        let (mut runs, mut now, mut sent) = (Runs::default(), Instant::now(), Vec::new());
        let mut send = |runs: &mut Runs| {
            let len = runs.len;
            sent.push((runs.end(), len));
        };
        for key in keys {
            if runs.ends_before(key, now) {
                send(&mut runs);
            }
            if runs.add(key, now) {
                send(&mut runs);
            }
            now += if key == pauses_after { 2 * PAUSE } else { PAUSE / 10 };
        }
        sent
    }

    #[test]
    fn a_loop_of_any_short_period_gives_one_run_over_and_over() {
        for period in 1..=LONGEST_RUN {
            let sent = cut((1..=period as u64).cycle().take(1000), 0);
            assert_eq!(sent[0].1, SHORTEST_FULL_RUN.next_multiple_of(period));
            assert!(sent.iter().all(|run| *run == sent[0]), "with a period of {period}");
        }
    }

    #[test]
    fn a_run_is_sent_ahead_of_the_pause_that_followed_it_before() {
        let lengths =
            |keys: &[u64]| Vec::from_iter(cut(keys.iter().copied(), 3).iter().map(|it| it.1));
        assert_eq!(lengths(&[1, 2, 3]), []);
        assert_eq!(lengths(&[1, 2, 3, 1, 2, 3]), [3, 3]);
    }

    #[test]
    fn a_pause_that_does_not_come_again_is_forgotten() {
        let (mut runs, start) = (Runs::default(), Instant::now());
        let mut is_sent_at_once = |now| {
            runs.note_call(now);
            runs.end();
            runs.add(1, now)
        };
        let later = start + 2 * PAUSE;
        assert_eq!([start, later, later].map(&mut is_sent_at_once), [false, true, false]);
    }

    #[test]
    fn a_short_run_must_come_more_often_to_earn_a_graph() {
        let sightings = |len| {
            let mut runs = Runs::default();
            (1..).find(|_| runs.earns_a_graph(7, len))
        };
        assert_eq!([32, 2].map(sightings), [Some(2), Some(13)]);
    }
}
